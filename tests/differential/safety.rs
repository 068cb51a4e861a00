//! A run harms nothing outside itself, passes nothing that it did not compare, and loses nothing that it found.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{LAST_COMMIT, Repo, causes, texts, wait_for};
use crate::support::fixture;

/// Keeps each note as a file in `$NOTES`.
const NOTES: &str = "import os
notes = os.path.expandvars(os.environ['NOTES'])
os.makedirs(notes, exist_ok=True)
if not os.listdir(notes):
    for seed in '123':
        open(f'{notes}/{seed}', 'w').close()
def answer(method, path, body, user):
    ids, id = sorted(map(int, os.listdir(notes))), path.split('/')[-1]
    if path == '/notes' and method == 'POST':
        open(f'{notes}/{max(ids + [3]) + 1}', 'w').close()
        return 201, {'id': max(ids + [3]) + 1}
    if path == '/notes':
        return 200, [{'id': id} for id in ids]
    if id not in map(str, ids):
        return 404, {}
    if method == 'DELETE':
        os.remove(f'{notes}/{id}')
        return 200, {'seeded': int(id) <= 3}
    return 200, {'id': int(id)}
";
const ALL_OF_NOTES: [&str; 4] = ["GET /notes", "POST /notes", "GET /notes/{id}", "DELETE /notes/{id}"];

/// A write takes each of the `fields`.
pub(super) fn contract(operations: &[&str], fields: &Value) -> String {
    let mut paths = json!({});
    for (method, path) in operations.iter().map(|name| name.split_once(' ').unwrap()) {
        let id = json!({"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}});
        let required = Vec::from_iter(fields.as_object().unwrap().keys());
        let schema = json!({"type": "object", "required": required, "properties": fields});
        let operation = &mut paths[path][method.to_lowercase()];
        *operation = json!({"parameters": Vec::from_iter(path.contains("{id}").then_some(id))});
        if method == "POST" {
            operation["requestBody"] =
                json!({"required": true, "content": {"application/json": {"schema": schema}}});
        }
    }
    json!({"openapi": "3.1.0", "paths": paths}).to_string()
}

pub(super) fn explored(keys: Value, contracts: [&str; 2], [base, head]: [&str; 2]) -> Repo {
    let mut service = json!({"name": "app", "command": "exec python3 -S plain.py", "openapi": "api.json", "explore": {"requests": 80}, "rerun": 3});
    service.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let setup = service.as_object_mut().unwrap().remove("setup");
    let server = std::fs::read_to_string(fixture("explore/plain.py")).unwrap();
    let files = [
        ("plain.py", &*server, &*server),
        ("api.json", contracts[0], contracts[1]),
        ("logic.py", base, head),
    ];
    Repo::with(json!({"services": [service], "setup": setup}), &files)
}

fn with_operations(keys: Value, operations: &[&str], logic: [&str; 2]) -> Repo {
    explored(keys, [&contract(operations, &json!({})); 2].map(String::as_str), logic)
}

fn gaps(report: &Value) -> Vec<String> {
    let items = report["items"].as_array().unwrap().iter();
    items.filter_map(|item| Some(format!("{} {}", item["gap"].as_str()?, item["name"].as_str()?))).collect()
}

#[test]
fn data_that_outlasts_a_start_is_only_read() {
    let repo = with_operations(json!({"env": {"NOTES": "$OUTSIDE/notes"}}), &ALL_OF_NOTES, [NOTES; 2]);
    repo.run(&LAST_COMMIT);
    assert!(["1", "2", "3"].iter().all(|seed| repo.sandbox.path("outside/notes").join(seed).exists()));
}

#[test]
fn what_could_only_change_such_data_is_not_checked_and_names_the_fix() {
    let repo = with_operations(
        json!({"env": {"NOTES": "$OUTSIDE/notes"}}),
        &["GET /notes", "DELETE /notes/{id}"],
        [NOTES; 2],
    );
    let report = repo.run(&LAST_COMMIT).exits(1).says("Give the service a `reset`").json();
    assert_eq!(gaps(&report), ["protected-data app: DELETE /notes/{id}"]);
}

#[test]
fn a_changed_write_that_only_got_made_up_ids_is_not_checked() {
    let base = "def answer(method, path, body, user):
    id = path.split('/')[-1]
    if method == 'DELETE' and path.startswith('/notes/'):
        return 200, {'was_there': id.isdigit()}
    return (200, []) if path == '/notes' else (404, {})
";
    let (head, operations) = (base.replace("id.isdigit()", "False"), ["GET /notes", "DELETE /notes/{id}"]);
    with_operations(json!({}), &operations, [base; 2]).report(&[], 0);

    let report = with_operations(json!({}), &operations, [base, &head]).report(&[], 1);
    assert_eq!(gaps(&report), ["protected-data app: DELETE /notes/{id}"]);

    let keys = json!({"explore": {"requests": 80, "writes": true}});
    let report = with_operations(keys, &operations, [base, &head]).report(&[], 1);
    assert_eq!(causes(&report), ["app: DELETE /notes/{id} was_there: true → false"]);
}

#[test]
fn seeded_data_is_deleted_once_a_start_was_seen_to_undo_a_write() {
    let head = NOTES.replace("int(id) <= 3", "False");
    let repo = with_operations(
        json!({"env": {"NOTES": "notes"}, "explore": {"requests": 300}}),
        &ALL_OF_NOTES,
        [NOTES, &head],
    );
    assert_eq!(causes(&repo.report(&[], 1)), ["app: DELETE /notes/{id} seeded: true → false"]);
}

#[test]
fn data_that_was_used_up_before_head_got_to_it_does_not_pass() {
    let once = NOTES.replace(
        "if not os.listdir(notes):",
        "if not os.path.exists(notes + '.seeded'):\n    open(notes + '.seeded', 'w').close()",
    );
    let once = once.replace("method == 'POST':", "method != 'GET':\n        return 405, {}\n    if False:");
    let keys = json!({"env": {"NOTES": "$OUTSIDE/notes"}, "explore": {"requests": 80, "writes": true}});
    let report = with_operations(keys, &["GET /notes", "DELETE /notes/{id}"], [&once; 2]).report(&[], 1);
    assert!(gaps(&report).contains(&"used-up-data app: DELETE /notes/{id}".to_owned()), "{report:#}");
}

#[test]
fn sides_that_write_to_the_same_data_do_not_pass() {
    let keys = json!({"env": {"NOTES": "$OUTSIDE/notes"}, "explore": {"requests": 80, "writes": true}});
    let report = with_operations(keys, &ALL_OF_NOTES[..2], [NOTES; 2]).report(&[], 1);
    assert!(report.to_string().contains("so the sides share their data"), "{report:#}");
}

#[test]
fn no_value_from_the_contract_or_the_diff_reaches_anybody() {
    let logic = "import os\ndef answer(method, path, body, user):
    print(*body.values(), sep='\\n', file=open(os.environ['OUTSIDE'] + '/sent', 'a'))
    return 200, {}\n";
    let examples = [
        ("hook", "https://hooks.shop.com/a"),
        ("to", "ann@shop.com"),
        ("mobile", "+14158675309"),
        ("path", "/srv"),
    ];
    let fields = Value::from_iter(
        examples.map(|(name, example)| (name, json!({"type": "string", "example": example}))),
    );
    let head = format!("{logic}PLACES = ['../up', 'db.shop.com', '10.1.2.3']\n");
    let contract = contract(&["POST /alerts"], &fields);
    let repo = explored(json!({"explore": {"requests": 300}}), [&contract, &contract], [logic, &head]);
    repo.report(&[], 0);
    let sent = repo.outside("sent");
    let is_real = |line: &&str| {
        line.starts_with('/')
            || line.starts_with("..")
            || line.ends_with("shop.com")
            || ["shop.com/", "8675309", "10.1."].iter().any(|it| line.contains(it))
    };
    assert_eq!(sent.lines().find(is_real), None);
    assert!(sent.contains("https://samediff.invalid/a") && sent.contains("+12025550109"), "{sent}");
}

#[test]
fn a_user_who_is_turned_away_in_any_way_is_not_checked() {
    for (denial, words) in
        [("403, {}", "got 403"), ("302, {}, ('Location', '/sign-in')", "got a redirect to the login page")]
    {
        let logic = format!(
            "def answer(method, path, body, user):\n    return (200, {{}}) if path == '/health' else ({denial})\n"
        );
        let users = json!([{"name": "ada", "headers": {"Authorization": "Bearer stale-token"}}]);
        let operations = ["GET /health", "GET /orders", "GET /cards", "GET /me"];
        let routes =
            ["/orders", "/cards", "/me"].map(|path| json!({"path": path, "as": "ada", "follow": false}));
        for keys in [json!({"users": users}), json!({"users": users, "explore": false, "routes": routes})] {
            let report =
                with_operations(keys, &operations, [&logic; 2]).run(&LAST_COMMIT).exits(1).says(words).json();
            assert_eq!(gaps(&report), ["access Service: app"]);
        }
    }
}

#[test]
fn a_rate_limit_that_never_lifts_is_not_checked() {
    let logic = "asked = []\ndef answer(method, path, body, user):\n    asked.append(1)\n    return (200 if len(asked) < 4 else 429), {}\n";
    let report = with_operations(json!({}), &["GET /a", "GET /b", "GET /c", "GET /d", "GET /e"], [logic; 2])
        .report(&[], 1);
    assert!(gaps(&report).contains(&"rate-limit Service: app".to_owned()), "{report:#}");
    let typed = json!({"explore": false, "routes": [{"path": "/a"}, {"path": "/b"}]});
    with_operations(typed, &["GET /a"], [logic; 2])
        .run(&LAST_COMMIT)
        .exits(1)
        .says("both sides answered only 429");
}

#[test]
fn a_write_that_fails_by_chance_on_head_is_a_change() {
    let logic = "import random\ndef answer(method, path, body, user):\n    return (500 if random.random() < RATE else 200), {}\n";
    let [base, head] = ["0", "0.4"].map(|rate| logic.replace("RATE", rate));
    let contract = contract(&["POST /quotes"], &json!({"count": {"type": "integer"}}));
    let report = explored(json!({"rerun": 8}), [&contract, &contract], [&base, &head]).report(&[], 1);
    assert!(causes(&report).iter().any(|cause| cause.ends_with("200 → 500")), "{report:#}");
}

#[test]
fn a_new_operation_that_never_works_fails_the_run() {
    let logic = "import os\ndef answer(method, path, body, user):\n    return EXPORT if path == '/export' else (200, {})\n";
    let contracts =
        [&["GET /orders"][..], &["GET /orders", "GET /export"]].map(|it| contract(it, &json!({})));
    for (export, code) in [("(200, [])", 0), ("(500, {})", 1), ("os._exit(1)", 1)] {
        let logic = ["(404, {})", export].map(|it| logic.replace("EXPORT", it));
        let report = explored(
            json!({}),
            contracts.each_ref().map(String::as_str),
            logic.each_ref().map(String::as_str),
        )
        .report(&[], code);
        assert_eq!(causes(&report).iter().any(|cause| cause.starts_with("app: GET /export ")), code == 1);
    }
}

#[test]
fn a_setup_that_installs_outside_its_worktree_does_not_hide_what_exploring_finds() {
    let logic = "def answer(method, path, body, user):\n    return 200, {'total': 1}\n";
    let keys = json!({"setup": "cp logic.py \"$OUTSIDE\"", "command": "LOGIC=$OUTSIDE/logic.py exec python3 -S plain.py"});
    let report = with_operations(keys, &["GET /quote"], [logic, &logic.replace('1', "2")]).report(&[], 1);
    assert_eq!(causes(&report), ["app: GET /quote total: 1 → 2"]);
}

#[test]
fn a_signal_ends_in_a_report_of_what_was_settled_and_of_what_was_not() {
    let wait = "[ $SAMEDIFF_SIDE = base ] || { echo $$ > \"$OUTSIDE/pids\"; exec sleep 600; }";
    let probes = json!([
        {"name": "settled", "command": "cat roast", "rerun": false},
        {"name": "open", "command": "cat roast; echo again"},
        {"name": "slow", "command": wait},
    ]);
    let repo = Repo::with(json!({"probes": probes}), &[("roast", "mild", "burnt")]);
    let child = repo.command(&LAST_COMMIT).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_for("the slow probe", || !repo.outside("pids").is_empty());
    repo.paste(&format!("kill -TERM {}", child.id())).exits(0);

    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(15));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (texts(&report["causes"], "summary").len(), texts(&report["unsettled"], "summary").len()),
        (1, 1)
    );
    assert_eq!(texts(&report["items"], "verdict"), ["changed", "not-checked", "not-checked", "not-checked"]);
    assert!(
        repo.read(&format!("{}/report.md", report["artifactsDirectory"].as_str().unwrap())).contains("burnt")
    );
    repo.assert_tidy();
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_cannot_be_saved_is_printed() {
    let repo = Repo::probing_twice("echo mild", "echo burnt");
    repo.run(&[&LAST_COMMIT[..], &["--output", "/dev/full"]].concat()).exits(2).says("burnt");
    repo.paste("ulimit -f 12; samediff differential --base HEAD~1 --head HEAD")
        .exits(2)
        .says("burnt")
        .says("cannot write");
    repo.paste("find .codedecay -name report.html | wc -l").exits(0).says("1");
}

#[test]
fn the_login_of_the_config_is_compared_though_no_start_is_seen_to_undo_a_write() {
    let logic = "def answer(method, path, body, user):
    if path != '/sign-in':
        return (200, {'name': 'ada'}) if user else (401, {})
    return (200, {'token': 'ticket-of-ada', 'lifetime': 3600}) if body == {'pin': 'rhubarb-9'} else (400, {})\n";
    let login = json!({"method": "POST", "path": "/sign-in", "body": {"pin": "rhubarb-9"}, "extract": {"token": "$.token"}});
    let user =
        json!({"name": "ada", "login": [login], "headers": {"Authorization": "Bearer {{vars.token}}"}});
    let contract = contract(&["GET /me", "POST /sign-in"], &json!({"pin": {"type": "string"}}));
    let keys = json!({"users": [user], "explore": {"requests": 40}, "rerun": 2});
    let report = explored(keys, [&contract; 2], [logic, &logic.replace("3600", "1")]).report(&[], 1);
    assert_eq!(causes(&report), ["app: POST /sign-in lifetime: 3600 → 1"]);
}
