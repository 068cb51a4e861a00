//! The time limit, and where the report says that the time went.

use serde_json::json;

use super::{LAST_COMMIT, Repo, texts};

#[test]
fn a_time_limit_ends_a_run_that_hangs_with_a_report() {
    let script = "echo $$ >> \"$OUTSIDE/pids\"; exec sleep 3600";
    for (limit, flags) in [("2s", &[][..]), ("1h", &["--time-limit", "2s"])] {
        let probe = json!({"name": "p", "command": script, "timeoutMs": 3_000_000});
        let report = Repo::with(json!({"timeLimit": limit, "probes": [probe]}), &[]).report(flags, 1);
        assert_eq!(report["verdict"], "not-checked");
        assert!(texts(&report["items"], "reason").contains(&"the time limit of 2s stopped the run"));
    }
}

#[test]
fn a_time_limit_needs_a_unit_and_a_sane_size() {
    for limit in [json!(90), json!("0s"), json!("-5m"), json!("1:30:00"), json!("9999999h")] {
        let run = Repo::with(json!({"timeLimit": limit}), &[]).run(&LAST_COMMIT).exits(2);
        assert!(
            run.stderr.contains("samediff.yml") && run.stderr.contains("such as `90s`"),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn the_shares_of_the_time_add_up_and_every_format_shows_them() {
    let logic = "def answer(path, body): return 1";
    let repo = Repo::serving(json!({"routes": [{"path": "/"}]}), logic, logic);
    let report = repo.report(&["--time-limit", "1h"], 0);
    let shares =
        ["setupMs", "startsMs", "repliesMs", "samediffMs"].map(|key| report["time"][key].as_u64().unwrap());
    assert_eq!(report["summary"]["durationMs"], shares.iter().sum::<u64>());
    assert!(shares[0] == 0 && shares[1] > 0, "{shares:?}");

    for format in ["text", "markdown", "html"] {
        let run = repo.run(&["--base", "HEAD~1", "--head", "HEAD", "--format", format]).exits(0);
        assert!(run.stdout.contains("(setup 0.0s, starts "), "{format}");
    }
}
