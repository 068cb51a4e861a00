//! Runs that go wrong leave no process and no worktree behind.

use std::process::{Child, Stdio};

use serde_json::json;

use super::{LAST_COMMIT, Repo, is_running, wait_for};
use crate::support::Run;

/// Starts a grandchild that ignores SIGTERM and, on Linux, one in a session of its own.
const STUBBORN: &str = r#"
[ -e "$OUTSIDE/behave" ] && exit
(trap '' TERM; sleep 600 & echo $! >> "$OUTSIDE/pids"; wait) &
if command -v setsid; then setsid sleep 600 > /dev/null 2>&1 & else sleep 600 & fi
echo $! >> "$OUTSIDE/pids"
wait
"#;

fn started(repo: &Repo) -> Child {
    let child = repo.command(&LAST_COMMIT).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_for("the probe's children", || repo.outside("pids").lines().count() == 2);
    child
}

#[test]
fn a_timeout_ends_grandchildren_too() {
    let repo = Repo::with(
        json!({"probes": [{"name": "p", "command": "sh p.sh", "timeoutMs": 2000}]}),
        &[("p.sh", "", STUBBORN)],
    );
    assert_eq!(repo.report(&[], 1)["results"][0]["head"]["status"], "timed_out");
    assert_eq!(repo.outside("pids").lines().count(), 2);
}

#[test]
fn ctrl_c_and_sigterm_end_every_process_and_remove_every_worktree() {
    for signal in ["INT", "TERM"] {
        let repo = Repo::probing(STUBBORN, STUBBORN);
        let child = started(&repo);
        repo.paste(&format!("kill -s {signal} {}", child.id())).exits(0);
        let output = child.wait_with_output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stdout).contains("stopped the run")
        );
        repo.assert_tidy();
    }
}

#[test]
fn what_a_probe_leaves_behind_is_cleared() {
    let script =
        "mkdir -p locked/in; chmod 500 locked; sleep 600 > /dev/null 2>&1 & echo $! >> \"$OUTSIDE/pids\"";
    Repo::probing(script, script).report(&[], 0);
}

#[cfg(target_os = "linux")]
#[test]
fn the_next_run_clears_what_a_killed_run_left_and_nothing_else() {
    let repo = Repo::probing(STUBBORN, STUBBORN);
    repo.git(&["worktree", "add", "-q", "--detach", "../on a drive"]);
    std::fs::remove_dir_all(repo.sandbox.path("on a drive")).unwrap();
    let mut child = started(&repo);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(repo.outside("pids").lines().all(is_running));
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 4);

    repo.sandbox.write("outside/behave", "");
    repo.run(&LAST_COMMIT).exits(0);
    repo.git(&["worktree", "remove", "../on a drive"]);
    repo.assert_tidy();
}

#[test]
fn runs_at_once_all_succeed() {
    let meet = "echo >> \"$OUTSIDE/here\"; until [ $(wc -l < \"$OUTSIDE/here\") -ge 4 ]; do sleep 0.02; done; cat p.sh";
    let repo = Repo::probing(meet, meet);
    let folders: std::collections::BTreeSet<_> = std::thread::scope(|scope| {
        let runs = [(); 4].map(|()| scope.spawn(|| repo.run(&LAST_COMMIT).exits(0).json()));
        runs.map(|run| run.join().unwrap()["artifactsDirectory"].to_string()).into()
    });
    assert_eq!(folders.len(), 4);
    repo.assert_tidy();
}

#[test]
fn a_command_that_is_not_found_fails_on_both_sides_too() {
    let probes = ["no-such-tool", "no-such-tool | sort", "sh no-such.sh", "./samediff.yml"];
    let probes = probes.map(|command| json!({"name": command, "command": command}));
    let report = Repo::with(json!({"probes": probes}), &[]).report(&[], 1);
    assert_eq!((&report["summary"]["failed"], &report["verdict"]), (&json!(4), &json!("not-checked")));
}

#[test]
fn a_probe_that_prints_for_ever_is_stopped_at_the_limit() {
    let report = Repo::probing("yes", "yes >&2").report(&[], 1);
    assert_eq!(report["items"][0]["reason"], "on both sides: Command printed more than the limit of 64 MiB.");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_none() {
    let repo = Repo::probing("echo 1", "echo 2");
    repo.run(&[&LAST_COMMIT[..], &["--output", "/dev/full"]].concat()).exits(2).says("No space left");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Run::of(repo.command(&LAST_COMMIT).stdout(writer.try_clone().unwrap()).stderr(writer)).exits(1);
    repo.assert_tidy();
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_of_base_is_gone_before_head_runs() {
    let base = r#"setsid -f sh -c 'echo $$; exec sleep 600 > /dev/null 2>&1' | head -1 > "$OUTSIDE/pids""#;
    Repo::probing(base, "ps -o stat= -p $(cat \"$OUTSIDE/pids\") | grep -v Z; true").report(&[], 0);
}

#[test]
fn deep_brackets_in_an_output_are_compared_as_text() {
    let print = |leaf: u8| format!("echo '{}{leaf}{}'", "[".repeat(200_000), "]".repeat(200_000));
    assert_eq!(
        Repo::probing_twice(&print(1), &print(2)).report(&[], 1)["causes"][0]["summary"],
        "text: 1 → 2"
    );
}

#[test]
fn an_output_with_too_many_lines_is_not_checked_unless_it_is_the_same() {
    let lines = "yes | head -n 3000002";
    Repo::probing(lines, lines).report(&[], 0);
    let report = Repo::probing(lines, "echo y").report(&[], 1);
    assert_eq!(
        report["items"][0]["reason"],
        "it differs, but has more than the limit of 3000000 values or lines"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_without_group_or_environment_is_gone_before_head_runs() {
    let base =
        r#"env -i setsid -f sh -c 'echo $$; exec sleep 600 > /dev/null 2>&1' | head -1 > "$OUTSIDE/pids""#;
    Repo::probing(base, "ps -o stat= -p $(cat \"$OUTSIDE/pids\"); true").report(&[], 0);
}

#[test]
fn a_script_sees_the_end_of_a_daemon_that_it_stops() {
    let script = "(sleep 600 > /dev/null 2>&1 & echo $! > pid); kill $(cat pid)
        while kill -0 $(cat pid) 2> /dev/null; do sleep 0.02; done";
    Repo::probing(script, script).report(&[], 0);
}

#[test]
fn a_hang_up_that_is_ignored_ends_nothing_and_a_file_size_limit_is_an_error() {
    let script = "kill -HUP $(cat \"$OUTSIDE/own\"); seq 40000";
    let repo = Repo::probing(script, script);
    let run = "echo $$ > \"$OUTSIDE/own\"; exec nohup samediff differential --base HEAD~1 --head HEAD";
    repo.paste(run).exits(0);
    repo.paste(&format!("ulimit -f 100; {run}")).exits(2).says("cannot write the file");
    repo.assert_tidy();
}

#[test]
fn a_line_break_in_a_name_starts_no_line_of_the_log() {
    let repo = Repo::with(json!({"probes": [{"name": "a\n::error::b", "command": "true"}]}), &[]);
    repo.run(&super::LAST_COMMIT).exits(0).says("probe a\\n::error::b");
}
