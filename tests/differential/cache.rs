//! Reusing a side's `setup` between runs.

use std::fs;

use super::*;

const BUILD: &str = "echo \"$PWD\" > home; cp side built";
/// It fails if the folder was moved, or holds what an earlier run wrote.
const PROBE: &str =
    "test \"$(cat home)\" = \"$PWD\" && test ! -e left && touch left && git diff --quiet && cat built";

fn built_by(setup: &str) -> Repo {
    let probes = json!([{"name": "p", "command": PROBE, "rerun": 2}]);
    Repo::with(json!({"setup": setup, "probes": probes}), &[("side", "old", "new")])
}

/// How often `setup` ran in a run that must see the change.
#[track_caller]
fn setups(repo: &Repo, command: &mut Command) -> usize {
    let run = Run::of(command).exits(1);
    let result = &run.json()["results"][0];
    assert_eq!([&result["base"]["stdout"], &result["head"]["stdout"]], ["old", "new"], "{run:?}");
    repo.assert_tidy();
    run.stderr.lines().filter(|line| line.ends_with(": setup")).count()
}

fn plain_setups(repo: &Repo) -> usize {
    setups(repo, &mut repo.command(&LAST_COMMIT))
}

fn cached_worktrees(repo: &Repo) -> Vec<PathBuf> {
    let slots = fs::read_dir(repo.sandbox.path("cache/samediff/setups")).into_iter().flatten();
    slots.map(|slot| slot.unwrap().path().join("work").join(FOLDER)).filter(|it| it.exists()).collect()
}

#[test]
fn a_setup_is_reused_as_it_was_left() {
    let repo = built_by(BUILD);
    assert_eq!([(); 3].map(|()| plain_setups(&repo)), [2, 0, 0]);
    assert_eq!(Vec::from_iter(cached_worktrees(&repo).iter().map(|it| it.join("left").exists())), [false; 2]);
    assert_eq!(setups(&repo, repo.command(&LAST_COMMIT).arg("--no-cache")), 2);

    repo.git(&["commit", "-q", "--amend", "-m", "Another head"]);
    assert_eq!(plain_setups(&repo), 1);
    repo.run(&["--base", "HEAD", "--head", "HEAD"]).exits(0);
}

#[test]
fn a_portable_cache_is_reused_after_it_was_packed_unless_a_file_differs() {
    let repo = built_by(BUILD);
    let in_job = |number: &str| {
        let mut command = repo.command(&LAST_COMMIT);
        command
            .env("SAMEDIFF_PORTABLE_CACHE", repo.sandbox.path("outside/setups"))
            .env("GITHUB_RUN_ID", number);
        setups(&repo, &mut command)
    };
    assert_eq!(in_job("1"), 2);
    repo.paste("cd \"$OUTSIDE\" && tar -cf all.tar setups && rm -r setups && tar -xpf all.tar").exits(0);
    assert_eq!(in_job("2"), 0);
    repo.paste("for file in \"$OUTSIDE\"/setups/*/work/*/built; do echo bad > \"$file\"; done").exits(0);
    assert_eq!(in_job("3"), 2);
}

#[test]
fn a_damaged_unfinished_or_locked_folder_is_not_used() {
    let repo = built_by(BUILD);
    plain_setups(&repo);
    let worktree = cached_worktrees(&repo).remove(0);
    let slot = worktree.ancestors().nth(2).unwrap();

    fs::write(worktree.join("built"), "bad").unwrap();
    assert_eq!(plain_setups(&repo), 1);
    fs::remove_file(slot.join("seal.json")).unwrap();
    assert_eq!(plain_setups(&repo), 1);

    let lock = fs::File::open(slot).unwrap();
    lock.lock().unwrap();
    assert_eq!(plain_setups(&repo), 1);
    lock.unlock().unwrap();
    assert_eq!(plain_setups(&repo), 0);
}

#[test]
fn a_setup_runs_again_when_a_variable_a_program_or_a_named_file_changes() {
    let repo = built_by(&format!("{BUILD}; cp \"$SAMEDIFF_CHECKOUT/local.env\" ."));
    repo.write("local.env", "A=1");
    repo.sandbox.write("bin/tool", "1");
    let path = format!("{}:{}", repo.sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let with = |mode: &str| setups(&repo, repo.command(&LAST_COMMIT).env("PATH", &path).env("MODE", mode));
    assert_eq!(["debug", "debug", "release"].map(with), [2, 0, 2]);
    repo.sandbox.write("bin/tool", "2");
    assert_eq!(with("release"), 2);
    repo.write("local.env", "A=2");
    assert_eq!(["release"; 2].map(with), [2, 0]);
}

#[test]
fn a_setup_that_is_more_than_its_files_is_not_kept() {
    for setup in [
        format!("{BUILD}; false"),
        format!("{BUILD}; sleep 60 > /dev/null 2>&1 &"),
        format!("{BUILD}; cat side > \"$OUTSIDE/kept\""),
        format!("{BUILD}; touch ../beside"),
        "true".to_owned(),
    ] {
        let repo = built_by(&setup);
        repo.run(&LAST_COMMIT).says("base: setup");
        assert_eq!(cached_worktrees(&repo), [] as [PathBuf; 0], "{setup}");
    }
}

#[test]
fn a_framework_that_refuses_hidden_folders_does_not_run_in_one() {
    let probes = json!([{"name": "p", "command": "pwd | grep -c /.cache/", "rerun": 1}]);
    let manifests = [("package.json", "{}", r#"{"dependencies": {"express": "5"}}"#)];
    let repo = Repo::with(json!({"setup": "touch built", "probes": probes}), &manifests);
    let run = Run::of(repo.command(&LAST_COMMIT).env("XDG_CACHE_HOME", repo.sandbox.path(".cache")));
    let result = &run.json()["results"][0];
    assert_eq!([&result["base"]["stdout"], &result["head"]["stdout"]], ["1\n", "0\n"]);
}

#[test]
fn what_a_cached_setup_drew_at_random_is_drawn_again() {
    let setup = "cp side built; test -s side && python3 -c 'import uuid; print(uuid.uuid4())' > seed; true";
    let probes = json!([{"name": "p", "command": "cat seed"}]);
    let repo = Repo::with(json!({"setup": setup, "probes": probes}), &[("side", "old", "new")]);
    repo.report(&["--strict"], 1);
    assert_eq!(cached_worktrees(&repo).len(), 2);
    repo.run(&LAST_COMMIT).exits(0).says("base: reusing").says("base: setup");
}

#[test]
fn setups_that_kept_inside_run_at_once_until_one_does_not() {
    let repo = built_by("sh build.sh");
    let change_build = |script: &str| {
        repo.write("build.sh", &format!("{BUILD}; {script}"));
        for side in ["old", "new"] {
            repo.write("side", side);
            repo.commit();
        }
    };
    change_build("");
    assert_eq!(plain_setups(&repo), 2);

    // Each end of a pipe waits for the other.
    Run::of(Command::new("mkfifo").arg(repo.sandbox.path("pipe"))).exits(0);
    change_build("case $SAMEDIFF_SIDE in base) : > $OUTSIDE/../pipe;; *) : < $OUTSIDE/../pipe;; esac");
    assert_eq!(plain_setups(&repo), 2);

    change_build("cp side $OUTSIDE; ln -sf $OUTSIDE/side built");
    assert!(plain_setups(&repo) > 2);
}
