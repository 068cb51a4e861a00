//! A service's `env` and `companions`.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{LAST_COMMIT, Repo, causes, posts, wait_for};

const ANY: &str = "def answer(path, body): return body";
const LISTENS: &str = r#"echo $$ >> "$OUTSIDE/pids"; exec python3 -Sm http.server -b 127.0.0.1 $PORT"#;

fn with_companion(companion: Value, logic: &str) -> Repo {
    Repo::serving(json!({"companions": [companion], "routes": posts(&["/"])}), logic, logic)
}

fn error(repo: &Repo) -> String {
    repo.report(&[], 1)["services"][0]["error"].as_str().unwrap().to_owned()
}

#[test]
fn each_command_gets_the_env_and_companions_are_ready_in_order_and_end_last() {
    let mut keys = json!({
        "env": {"A_URL": "{{env.FILES}}/logic.py", "FILES": "{{companions.files.url}}", "PATH": "{{env.PATH}}:/x", "N": 5, "API_KEY": "k3y-in-the-config"},
        "companions": [
            {"name": "files", "command": LISTENS, "ready": "/app.py"},
            {"name": "worker", "command": "curl -sf $A_URL > fetched; echo $API_KEY; sleep 600", "ready": {"command": "test -s fetched"}},
            {"name": "idle", "command": r#"trap 'curl -s $SELF || echo after >> "$OUTSIDE/ends"' TERM; sleep 600"#, "ready": false},
        ],
        "reset": r#"echo "$SAMEDIFF_SIDE $N" >> "$OUTSIDE/resets"; test -d "$SAMEDIFF_CHECKOUT/.git" && cmp fetched logic.py"#,
        "routes": [{"method": "POST", "path": "/", "body": {"n": "{{env.N}}", "port": "{{env.PORT}}"}}],
    });
    keys["env"]["SELF"] = json!("http://127.0.0.1:{{env.PORT}}");
    let repo = Repo::serving(keys, ANY, "def answer(path, body): return {**body, 'n': body['n'] + '0'}");
    let report = repo.report(&[], 1);
    assert_eq!(causes(&report), ["app: POST / n: 5 → 50"]);
    assert!(repo.outside("resets").starts_with("base 5\nhead 5\n"));
    assert_eq!(repo.outside("ends").lines().count(), repo.outside("resets").lines().count());
    let folder = report["services"][0]["artifactsDirectory"].as_str().unwrap();
    assert!(repo.read(&format!("{folder}/head.files.log")).contains("GET /logic.py"));
    assert!(repo.read(&format!("{folder}/base.worker.log")).starts_with("[secret:text]"));
}

#[test]
fn a_companion_that_fails_makes_the_service_not_checked_with_its_own_log() {
    let never_ready = with_companion(json!({"name": "db", "command": "echo disk full; exit 4"}), ANY);
    assert!(error(&never_ready).starts_with(
        "on base: the companion `db`: it exited with code 4 before it was ready. The end of its log:\ndisk full"
    ));
    let slow = json!({"name": "db", "command": LISTENS, "ready": {"command": "echo not yet; false"}, "timeoutMs": 200});
    assert!(error(&with_companion(slow, ANY)).contains("after 200ms: `ready` exited with code 1 (not yet)"));

    let dies = json!({"name": "db", "command": "until test -e die; do sleep 0.01; done; echo $$ > pid; echo oom; exit 9", "ready": false});
    let kills = "import os, time\ndef answer(path, body):\n open('die', 'w').close()\n \
        while os.system('test -s pid && ! kill -0 $(cat pid)'): time.sleep(0.01)";
    assert!(
        error(&with_companion(dies, kills))
            .contains("`db` exited with code 9 while the service needed it. The end of its log:\noom")
    );
}

#[test]
fn an_interrupt_ends_the_companions() {
    let hangs = "import os, time\ndef answer(path, body):\n open(os.environ['OUTSIDE'] + '/asked', 'w').write('yes')\n time.sleep(600)";
    let repo = with_companion(json!({"name": "db", "command": LISTENS}), hangs);
    let child = repo.command(&LAST_COMMIT).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_for("the request", || !repo.outside("asked").is_empty());
    repo.paste(&format!("kill -s INT {}", child.id())).exits(0);
    assert!(!child.wait_with_output().unwrap().status.success());
    repo.assert_tidy();
}

#[test]
fn a_config_that_cannot_work_names_its_fix() {
    let (repo, mail) = (Repo::serving(json!({}), ANY, ANY), json!({"MAIL": "{{upstreams.mail.url}}"}));
    for (mut service, fix) in [
        (
            json!({"env": {"A": "{{companions.bd.port}}"}}),
            "`{{companions.bd.port}}` is not the `host`, `port` or `url`",
        ),
        (json!({"env": {"PORT": 80}}), "`env` cannot set `PORT`"),
        (json!({"companions": [{"name": "a", "command": "x", "ready": "pg_isready"}]}), "`{command: …}`"),
        (json!({"companions": [{"name": "../a", "command": "x"}]}), "may have only letters"),
        (
            json!({"env": mail, "upstreams": [{"name": "mail"}]}),
            "exactly one of `command`, `url`, `replies` and `smtp: true`",
        ),
        (json!({"databases": [{"name": "main", "sqllite": "a"}]}), "`sqlite`"),
    ] {
        (service["name"], service["command"], service["routes"]) = (json!("app"), json!("x"), posts(&["/"]));
        repo.write("samediff.yml", &json!({"services": [service]}).to_string());
        repo.run(&LAST_COMMIT).exits(2).says(fix);
    }
    let unused = json!({"upstreams": [{"name": "mail", "replies": []}], "routes": posts(&["/"])});
    assert!(error(&Repo::serving(unused, ANY, ANY)).contains("give it `{{upstreams.mail.url}}`"));
    let circle = json!({"env": {"A": "{{env.B}}", "B": "{{env.A}}"}, "routes": posts(&["/"])});
    assert!(error(&Repo::serving(circle, ANY, ANY)).contains("name each other in a circle"));
}
