//! Which commits are compared, and what becomes of the user's checkout.

use serde_json::json;

use super::{FOLDER, LAST_COMMIT, Repo, assert_notes};

#[test]
fn uncommitted_edits_are_left_out_unless_asked_for_and_the_checkout_is_untouched() {
    let repo = Repo::probing("echo old", "echo old");
    repo.write("p.sh", "echo stashed");
    repo.git(&["stash"]);
    repo.write("p.sh", "echo staged");
    repo.git(&["add", "p.sh"]);
    repo.write("p.sh", "cat new");
    repo.write("new", "untracked");
    let state = || {
        let index = std::fs::read(repo.root().join(".git/index")).unwrap();
        (
            index,
            repo.git(&["--no-optional-locks", "status", "--porcelain"]),
            repo.git(&["for-each-ref"]),
            repo.read(".git/config"),
        )
    };
    let before = state();
    assert_notes(&repo.report(&[], 0), "uncommitted edits, which were left out");
    assert_eq!(repo.report(&["--include-uncommitted"], 1)["results"][0]["head"]["stdout"], "untracked");
    assert_eq!(state(), before);
    repo.run(&["--base", "HEAD", "--head", "HEAD~1", "--include-uncommitted"]).exits(2).says("checked out");
}

#[test]
fn merge_base_compares_against_the_fork_point() {
    let repo = Repo::probing("echo forked", "echo main moved on");
    repo.git(&["checkout", "-q", "-b", "topic", "HEAD~1"]);
    repo.write("README", "words");
    repo.commit();
    repo.run(&["--base", "main", "--head", "topic"]).exits(1);
    let report = repo.run(&["--base", "main", "--head", "topic", "--merge-base", "--json"]).exits(0).json();
    assert_eq!(report["baseCommit"], repo.git(&["rev-parse", "main~1"]));
}

#[test]
fn the_rerun_command_works_when_pasted_after_the_refs_moved() {
    let probes = json!([{"name": "it's $x", "command": "cat 'a b/n'"}, {"name": "other", "command": "true"}]);
    let repo = Repo::with(json!({"probes": probes}), &[("a b/n", "1", "2")]);
    let report = repo.report(&["--cwd", "a b", "--only", "it's $x"], 1);
    repo.commit();
    for command in [&report["rerunCommand"], &report["results"][0]["rerunCommand"]] {
        let again = repo.paste(&format!("{} --json", command.as_str().unwrap())).exits(1).json();
        assert_eq!((&again["causes"], &again["summary"]["total"]), (&report["causes"], &json!(1)));
    }
}

#[test]
fn a_bad_ref_is_refused() {
    let repo = Repo::probing("true", "true");
    repo.run(&["--base=--output=x", "--head", "HEAD"]).exits(2).says("cannot start with a dash");
    repo.run(&["--base", "HEAD", "--head", "nope"]).exits(2).says("--head: `nope` names no commit");
    repo.run(&["--base", "HEAD"]).exits(2);
    repo.run(&[&LAST_COMMIT[..], &["--cwd", "../outside"]].concat()).exits(2).says("not a git repository");
}

#[test]
fn a_shallow_clone_is_told_the_fetch_that_helps() {
    let origin = Repo::probing("true", "true");
    origin.git(&["branch", "release", "HEAD~1"]);
    for base in ["origin/release", "release", "HEAD~1", &origin.git(&["rev-parse", "HEAD~1"])] {
        let clone = Repo::empty();
        clone.git(&["clone", "-q", "--depth=1", &format!("file://{}", origin.root().display()), "."]);
        let args = ["--base", base, "--head", "HEAD"];
        let refusal = clone.run(&args).exits(2).says("run `git fetch").stderr;
        clone.paste(refusal.split('`').nth(3).unwrap()).exits(0);
        clone.run(&args).exits(0);
    }
}

#[test]
fn submodules_come_from_the_users_own_clones() {
    let library = Repo::with(json!({}), &[("version", "one", "two")]);
    let repo = Repo::probing("cat lib/version", "cat lib/version");
    repo.git(&["submodule", "add", "-q", library.root().to_str().unwrap(), "lib"]);
    for commit in ["main~1", "main"] {
        repo.git(&["-C", "lib", "checkout", "-q", commit]);
        repo.commit();
    }
    drop(library);
    let settings = || [repo.read(".git/config"), repo.read(".git/modules/lib/config")];
    let before = settings();
    let result = &repo.report(&[], 1)["results"][0];
    assert_eq!([&result["base"]["stdout"], &result["head"]["stdout"]], ["one", "two"]);
    assert_eq!((settings(), repo.git(&["status", "--porcelain"])), (before, String::new()));
}

#[test]
fn a_worktree_is_whole_and_runs_no_hook() {
    let repo = Repo::probing("cat deep/file; basename \"$PWD\"", "cat deep/file; basename \"$PWD\"");
    repo.write("deep/file", "found in ");
    repo.commit();
    repo.commit();
    repo.git(&["sparse-checkout", "set", "elsewhere"]);
    repo.write(".git/hooks/post-checkout", "#!/bin/sh\necho ran > \"$OUTSIDE/hook\"");
    repo.paste("chmod +x .git/hooks/post-checkout").exits(0);
    assert_eq!(repo.report(&[], 0)["results"][0]["head"]["stdout"], format!("found in {FOLDER}\n"));
    assert_eq!(repo.outside("hook"), "");
}

#[test]
fn a_commit_hook_can_run_it_and_no_other_hook_runs() {
    let repo = Repo::probing("git ls-files", "git ls-files");
    let run =
        "samediff differential --base HEAD --head HEAD --include-uncommitted --json >\"$OUTSIDE/report\"";
    repo.write(".git/hooks/pre-commit", &format!("#!/bin/sh\nIN_RUN=1 {run}; true"));
    repo.write(".git/hooks/post-index-change", "#!/bin/sh\nprintf \"$IN_RUN\" >>\"$OUTSIDE/hook\"");
    repo.write("new", "");
    repo.paste(
        "chmod +x .git/hooks/* && git add new && git -c user.name=A -c user.email=a@b.test commit -am new",
    )
    .exits(0);
    let report: serde_json::Value = repo.outside("report").parse().unwrap();
    assert_eq!(report["results"][0]["base"]["stdout"], "p.sh\nsamediff.yml\n");
    assert_eq!(report["results"][0]["head"]["stdout"], "new\np.sh\nsamediff.yml\n");
    assert_eq!(repo.git(&["show", "--format=", "--name-only"]), "new");
    assert_eq!(repo.outside("hook"), "");
}

#[test]
fn it_runs_in_a_locked_worktree_of_the_users_and_applies_their_filters() {
    let repo = Repo::with(
        json!({"probes": [{"name": "p", "command": "cat large"}]}),
        &[("large", "one", "two"), (".gitattributes", "large filter=store", "large filter=store")],
    );
    repo.git(&["worktree", "add", "-q", "--lock", "--detach", "../linked"]);
    repo.git(&["config", "filter.store.smudge", "tr a-z A-Z"]);
    let report = repo.run(&[&LAST_COMMIT[..], &["--cwd", "../linked"]].concat()).exits(1).json();
    assert_eq!(report["results"][0]["head"]["stdout"], "TWO");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 2);
}

#[test]
fn base_runs_while_head_is_checked_out_and_takes_that_for_no_leftover() {
    let probes = json!([{"name": "p", "command": "touch $OUTSIDE/ran; cat $SAMEDIFF_SIDE.txt", "rerun": 2}]);
    let repo = Repo::with(
        json!({"setup": "echo $SAMEDIFF_SIDE >> $OUTSIDE/setups", "probes": probes}),
        &[("base.txt", "one", ""), ("head.txt", "", "two"), (".gitattributes", "", "head.txt filter=late")],
    );
    // It waits for base's first start, and fails if that never comes.
    let late = "for _ in $(seq 600); do test -e $OUTSIDE/ran && exec cat; sleep 0.1; done; exit 1";
    repo.git(&["config", "filter.late.smudge", late]);
    repo.git(&["config", "filter.late.clean", "cat"]);
    repo.git(&["config", "filter.late.required", "true"]);
    assert_eq!(repo.report(&[], 1)["results"][0]["head"]["stdout"], "two");
    assert_eq!(repo.outside("setups"), "base\nhead\n");
}

#[test]
fn artifacts_are_not_written_through_a_committed_link() {
    let repo = Repo::probing("true", "true");
    repo.sandbox.write("outside/mine", "mine");
    let links = "ln -s \"$OUTSIDE/mine\" differential/.gitignore && ln -s \"$OUTSIDE/mine\" .gitignore";
    repo.paste(&format!("mkdir -p .codedecay/local/differential && cd .codedecay/local && {links}")).exits(0);
    repo.report(&[], 0);
    assert_eq!(repo.outside("mine"), "mine");
}

#[test]
fn a_contract_in_a_submodule_is_read_at_the_pinned_commits() {
    let contract = |path: &str| json!({"openapi": "3.1.0", "paths": {path: {"get": {}}}}).to_string();
    let library = Repo::with(json!({}), &[("api.json", &contract("/old"), &contract("/new"))]);
    let repo = Repo::with(json!({"apiContracts": {"openapi": "specs/api.json"}}), &[]);
    repo.git(&["submodule", "add", "-q", library.root().to_str().unwrap(), "specs"]);
    for commit in ["main~1", "main"] {
        repo.git(&["-C", "specs", "checkout", "-q", commit]);
        repo.commit();
    }
    assert_eq!(repo.report(&[], 1)["causes"][0]["summary"], "/old: removed");
    repo.git(&["submodule", "deinit", "-q", "specs"]);
    repo.run(&super::LAST_COMMIT).says("git submodule update --init");
}

#[test]
fn a_submodule_that_git_does_not_update_is_left_alone() {
    let repo = Repo::probing("echo a", "echo a");
    repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},private", "1234abcd".repeat(5))]);
    std::fs::create_dir(repo.root().join("private")).unwrap();
    repo.write(".gitmodules", "[submodule \"private\"]\npath = private\nurl = ./nowhere\nupdate = none\n");
    repo.commit();
    repo.report(&[], 0);
}
