//! What a probe's output is worth.

use serde_json::{Value, json};

use super::{LAST_COMMIT, Repo, assert_notes, texts};
use crate::support::Run;

const NOISY: &str = r#"
echo "in $PWD as $$ at $(date -u +%Y-%m-%dT%H:%M:%SZ), job $(python3 -c 'import uuid; print(uuid.uuid4())'): 3 rows"
python3 -c 'import random; print(f"took {random.random() * 200:.4f}ms")' >&2
"#;

fn differences(base: &str, head: &str) -> String {
    Repo::probing_twice(base, head).report(&[], 1)["results"][0]["differences"].to_string()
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
fn both_sides_run_again_only_after_a_difference_and_as_often_as_they_may() {
    let probe = |keys: Value| {
        let mut probe = json!({"name": "p", "command": "sh p.sh"});
        probe.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        probe
    };
    for (keys, head, runs) in [
        (json!({}), "echo a", 2),
        (json!({}), "echo b", 16),
        (json!({"rerun": 3}), "echo b", 6),
        (json!({"rerun": false}), "echo b", 2),
        (json!({"timeoutMs": 2000}), "sleep 600", 2),
    ] {
        let repo = counting(probe(keys), "echo a", head);
        repo.report(&[], i32::from(head != "echo a"));
        assert_eq!(repo.outside("runs").lines().count(), runs, "{head}");
    }
}

#[test]
fn a_duration_that_came_out_equal_gets_more_runs() {
    let script = "case $(wc -l < \"$OUTSIDE/runs\" | tr -d ' ') in 2) n=13;; 5) n=11;; *) n=12;; esac; echo \"took ${n}ms\"";
    let report = counting(json!({"name": "p", "command": "sh p.sh"}), script, script).report(&[], 0);
    assert!(report.get("unsettled").is_none(), "{:#}", report["unsettled"]);
}

#[test]
fn progress_names_what_is_being_settled_and_the_report_how_often_it_showed() {
    let repo = Repo::probing("echo '{\"n\": 1}'", "echo '{\"n\": 2}'");
    for format in ["text", "markdown", "html", "junit", "sarif"] {
        let run = repo.run(&[&LAST_COMMIT[..4], &["--format", format]].concat()).exits(1);
        assert!(run.stdout.contains("in 8 of 8 starts"), "{}", run.stdout);
        assert!(run.stderr.contains("start 8 of head: probe p, to settle n"), "{}", run.stderr);
    }
}

#[test]
fn a_place_that_one_run_showed_is_listed_as_unsettled() {
    let script = "[ $(wc -l < \"$OUTSIDE/runs\") -eq 2 ] && echo odd || echo usual";
    for format in ["text", "markdown", "html", "junit"] {
        let repo = counting(json!({"name": "p", "command": "sh p.sh"}), script, script);
        let run = repo.run(&[&LAST_COMMIT[..4], &["--format", format]].concat()).exits(0);
        run.says("1 place unsettled")
            .says("usual → odd")
            .says("in 0 of 8 starts of base, and 1 of 8 of head");
    }
}

#[test]
fn a_fresh_start_has_what_setup_left_and_what_earlier_probes_built() {
    let probes = json!([
        {"name": "quiet", "command": "echo ran >> \"$OUTSIDE/quiet\""},
        {"name": "build", "command": "cat made >> built"},
        {"name": "use", "command": "cat built; echo spoilt > made; cat side"},
    ]);
    let setup = "echo once >> made; echo ran >> \"$OUTSIDE/setups\"";
    let repo = Repo::with(json!({"setup": setup, "probes": probes}), &[("side", "old", "new")]);
    let report = repo.report(&[], 1);
    let folder = report["results"][2]["artifacts"]["directory"].as_str().unwrap();
    assert_eq!(repo.read(&format!("{folder}/head.8.stdout.txt")), "once\nnew");
    assert_eq!(["setups", "quiet"].map(|file| repo.outside(file).lines().count()), [2, 2]);
}

#[test]
fn what_setup_drew_at_random_is_no_change() {
    let setup = "python3 -c 'import uuid; print(uuid.uuid4())' > seed";
    let report = Repo::with(json!({"setup": setup, "probes": [{"name": "p", "command": "cat seed"}]}), &[])
        .report(&[], 0);
    assert!(report.get("unsettled").is_none(), "{:#}", report["unsettled"]);
}

#[test]
fn a_setup_that_installs_outside_its_worktree_hides_no_change() {
    let config = json!({"setup": "cp side \"$OUTSIDE\"", "probes": [{"name": "p", "command": "cat \"$OUTSIDE/side\""}]});
    let run = Repo::with(config, &[("side", "old", "new")]).run(&super::LAST_COMMIT);
    assert_eq!(run.exits(1).says("installs outside its worktree").summaries(), ["text: old → new"]);
}

#[test]
fn an_install_that_leaves_no_copy_outside_is_found_by_its_effect() {
    let config = json!({"setup": "cat side > \"$OUTSIDE/kept\"", "probes": [{"name": "p", "command": "cat \"$OUTSIDE/kept\""}]});
    let report = Repo::with(config, &[("side", "old", "new")]).report(&[], 1);
    assert_eq!(texts(&report["causes"], "summary"), ["text: old → new"]);
    assert_notes(&report, "install outside its worktree");
}

#[test]
fn a_daemon_that_setup_starts_serves_every_start_of_its_own_side() {
    let setup = "mkfifo pipe; (while :; do cat side > pipe; done) > /dev/null 2>&1 &";
    let config = json!({"setup": setup, "probes": [{"name": "p", "command": "head -c 3 pipe", "rerun": 3}]});
    let report = Repo::with(config, &[("side", "old", "new")]).report(&[], 1);
    assert_eq!(report["causes"][0]["starts"]["head"], json!({"seen": 3, "of": 3}));
}

#[test]
fn a_later_run_that_fails_is_named_and_is_no_evidence() {
    let script = "[ $(wc -l < \"$OUTSIDE/runs\") -eq 3 ] && exit 127; echo pid $$";
    let report = counting(json!({"name": "p", "command": "sh p.sh"}), script, script).report(&[], 0);
    assert_notes(&report, "start 2 of head failed, and is no evidence");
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
    let late = |word| format!("(sleep 0.1; echo {word}) & echo started");
    let config = |timeout: u32| json!({"probes": [{"name": "p", "command": "sh p.sh", "timeoutMs": timeout, "rerun": 1}]});
    let report = Repo::with(config(60_000), &[("p.sh", &late("one"), &late("two"))]).report(&[], 1);
    assert_eq!(report["results"][0]["head"]["stdout"], "started\ntwo\n");

    let report = Repo::with(config(1500), &[("p.sh", "true", "sleep 600 &")]).report(&[], 0);
    assert_notes(&report, "later output was not compared");
}
