//! Starting ahead on a machine with cores to spare.

use std::collections::BTreeSet;

use super::*;

/// Notes where it starts, and answers with how many starts its worktree has seen.
const LOGIC: &str = "import os
print(os.getcwd(), file=open(os.environ['OUTSIDE'] + '/starts', 'a'), flush=True)
print(os.getpid(), file=open(os.environ['OUTSIDE'] + '/pids', 'a'), flush=True)
print('x', file=open('seen', 'a'), flush=True)
def answer(path, body): return {'seen': len(open('seen').read()), 'where': os.getcwd(), 'total': 1}";

fn repo(setup: Value, command: &str) -> Repo {
    let service = json!({"name": "app", "command": command, "routes": [{"path": "/"}]});
    let app = std::fs::read_to_string(fixture("around/app.py")).unwrap();
    let head = with_edits(LOGIC, &[("'total': 1", "'total': 2")]);
    Repo::with(
        json!({"setup": setup, "services": [service]}),
        &[("app.py", &app, &app), ("logic.py", LOGIC, &head)],
    )
}

/// What the report says, and in how many worktrees the service started.
fn run_on(cores: &str, repo: &Repo) -> (Value, usize) {
    repo.sandbox.write("outside/starts", "");
    let report =
        Run::of(repo.command(&LAST_COMMIT).arg("--no-cache").env("SAMEDIFF_CORES", cores)).exits(1).json();
    repo.assert_tidy();
    let starts = repo.outside("starts");
    let worktrees = BTreeSet::from_iter(starts.lines());
    // Whether the `Date` headers differ depends on when a second ends.
    let mut noise = texts(&report["noise"], "why");
    noise.retain(|why| !why.contains("transport"));
    (json!([report["causes"], noise, report["notes"], report["services"][0]["starts"]]), worktrees.len())
}

#[test]
fn eight_cores_give_the_report_of_two() {
    for (setup, command) in [
        (Value::Null, "python3 -S app.py"),
        (json!("mkdir built; cp app.py built; ln -s built link"), "python3 -S link/app.py"),
    ] {
        let repo = repo(setup, command);
        let (on_two, on_eight) = (run_on("2", &repo), run_on("8", &repo));
        assert_eq!(on_two.0, on_eight.0);
        assert_eq!((on_two.1, on_eight.1), (2, 8));
    }
}

#[test]
fn a_side_that_is_tied_to_one_place_gets_no_spares() {
    for (setup, command) in [
        (json!("pwd > home"), "python3 -S app.py"),
        (json!("ln -s \"$PWD/app.py\" link.py"), "python3 -S link.py"),
        (Value::Null, "DATA=$SAMEDIFF_SIDE.db python3 -S app.py"),
    ] {
        assert_eq!(run_on("8", &repo(setup, command)).1, 2, "{command}");
    }
}
