//! What a probe's output is worth.

use serde_json::{Value, json};

use super::{LAST_COMMIT, Repo, assert_notes, texts};
use crate::support::Run;

const NOISY: &str = r#"
echo "in $PWD as $$ at $(date -u +%Y-%m-%dT%H:%M:%SZ), job $(python3 -c 'import uuid; print(uuid.uuid4())'): 3 rows"
python3 -c 'import random; print(f"took {random.random() * 200:.4f}ms")' >&2
"#;

fn differences(base: &str, head: &str) -> String {
    Repo::probing(base, head).report(&[], 1)["results"][0]["differences"].to_string()
}

fn counting(probe: Value, base: &str, head: &str) -> Repo {
    let count = |script| format!("echo ran >> \"$OUTSIDE/runs\"; {script}");
    Repo::with(json!({"probes": [probe]}), &[("p.sh", &count(base), &count(head))])
}

#[test]
fn noise_is_no_change_and_a_change_beside_it_is_named() {
    let quiet = Repo::probing(NOISY, NOISY).report(&[], 0);
    assert!(texts(&quiet["noise"], "evidence").contains(&"varied"));
    let report = Repo::probing(NOISY, &NOISY.replace("3 rows", "4 rows")).report(&[], 1);
    let place = &report["causes"][0]["places"][0];
    assert_eq!(report["causes"].as_array().unwrap().len(), 1, "{:#}", report["causes"]);
    assert_eq!([&place["item"], &place["before"], &place["after"]], ["Probe: p", "3", "4"]);
}

#[test]
fn all_output_is_compared_exactly() {
    assert!(differences("echo first; seq 100000", "echo FIRST; seq 100000").contains("FIRST"));
    assert!(
        differences("echo '{\"n\": 9007199254740992}'", "echo '{\"n\": 9007199254740993}'")
            .contains("at n: 9007199254740992 -> 9007199254740993")
    );
    assert!(differences(r"printf 'a\377'", r"printf 'a\376'").contains("xfe"));
    assert!(
        differences("echo '{\"password\": \"abc\"}'", "echo '{\"password\": \"abd\"}'")
            .contains("at password")
    );
    Repo::probing(r"printf 'a\r\nb\r\n'; echo $CI; cat", r"printf 'a\nb\n1'").report(&[], 0);
}

#[test]
fn base_runs_again_only_after_a_difference_and_only_if_it_may() {
    let probe = json!({"name": "p", "command": "sh p.sh"});
    for (probe, head, runs) in [
        (probe.clone(), "echo a", 2),
        (probe, "echo b", 3),
        (json!({"name": "p", "command": "sh p.sh", "rerun": false}), "echo b", 2),
        (json!({"name": "p", "command": "sh p.sh", "timeoutMs": 2000}), "sleep 600", 2),
    ] {
        let repo = counting(probe, "echo a", head);
        repo.report(&[], i32::from(head != "echo a"));
        assert_eq!(repo.outside("runs").lines().count(), runs, "{head}");
    }
}

#[test]
fn a_duration_that_came_out_equal_gets_more_reruns() {
    let script = "case $(wc -l < \"$OUTSIDE/runs\" | tr -d ' ') in 2) n=13;; 5) n=11;; *) n=12;; esac; echo \"took ${n}ms\"";
    counting(json!({"name": "p", "command": "sh p.sh"}), script, script).report(&[], 0);
}

#[test]
fn a_rerun_has_a_fresh_worktree_with_setup_and_what_earlier_probes_built() {
    let probes = json!([{"name": "build", "command": "cp made built"}, {"name": "use", "command": "cat built && echo pid $$"}]);
    let repo = Repo::with(
        json!({"setup": "echo once >> made; echo ran >> \"$OUTSIDE/setups\"", "probes": probes}),
        &[],
    );
    assert!(repo.report(&[], 0)["results"][1]["head"]["stdout"].as_str().unwrap().starts_with("once\npid"));
    assert_eq!(repo.outside("setups").lines().count(), 3);
}

#[test]
fn a_failed_setup_fails_the_run_and_shows_its_log() {
    let repo = Repo::with(
        json!({"setup": "sh setup.sh", "probes": [{"name": "p", "command": "true"}]}),
        &[("setup.sh", "", "echo no lockfile; exit 3")],
    );
    assert_eq!(
        repo.report(&[], 1)["items"][0]["reason"],
        "on head: `setup` exited with code 3. The end of its log:\nno lockfile"
    );
}

#[test]
fn a_probe_that_fails_alike_is_counted() {
    assert_notes(
        &Repo::probing("exit 3", "exit 3").report(&[], 0),
        "1 probe failed alike on both sides: p (exit code 3)",
    );
}

#[test]
fn no_two_probes_share_an_id() {
    let probes = ["a b", "A/b", "a b", "a-b-2", "日本"].map(|name| json!({"name": name, "command": "true"}));
    let report = Repo::with(json!({"probes": probes}), &[]).report(&[], 0);
    assert_eq!(
        texts(&report["results"], "id"),
        ["probe-a-b", "probe-a-b-2", "probe-a-b-3", "probe-a-b-2-2", "probe"]
    );
}

#[test]
fn jobs_run_probes_at_once() {
    let meet = |own, other| json!({"name": own, "command": format!("touch {own}; until [ -e {other} ]; do sleep 0.02; done")});
    Repo::with(json!({"probes": [meet("a", "b"), meet("b", "a")]}), &[]).report(&["--jobs", "2"], 0);
}

#[test]
fn a_secret_from_the_environment_is_in_no_artifact() {
    let repo = Repo::probing("echo $DEPLOY_TOKEN; echo $DATABASE_URL >&2", "echo got $DEPLOY_TOKEN");
    let mut command = repo.command(&LAST_COMMIT);
    command.env("DEPLOY_TOKEN", "hush-1234").env("DATABASE_URL", "postgres://ada:hush@db/shop");
    let run = Run::of(&mut command).exits(1).says("got [secret:text:env.DEPLOY_TOKEN]");
    assert!(!format!("{run:?}").contains("hush"));
    repo.paste("grep -r hush .codedecay").exits(1);
}

#[test]
fn late_output_is_compared_or_named_as_missing() {
    let late = |word| format!("(sleep 1.3; echo {word}) & echo started");
    let config = |timeout: u32| json!({"probes": [{"name": "p", "command": "sh p.sh", "timeoutMs": timeout, "rerun": 1}]});
    let report = Repo::with(config(60_000), &[("p.sh", &late("one"), &late("two"))]).report(&[], 1);
    assert_eq!(report["results"][0]["head"]["stdout"], "started\ntwo\n");

    let report = Repo::with(config(1500), &[("p.sh", "true", "sleep 600 &")]).report(&[], 0);
    assert_notes(&report, "later output was not compared");
}
