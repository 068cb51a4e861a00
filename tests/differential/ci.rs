//! The shell steps of the GitHub Action and of the GitLab example, and the README's demo.

use std::path::Path;
use std::process::Command;

use samediff_core::Input;
use samediff_core::document::Document;
use serde_json::json;

use super::Repo;
use crate::support::Run;
use crate::support::server::{Response, Server};

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const PROGRAM: &str = env!("CARGO_BIN_EXE_samediff");

/// A shallow clone of a branch whose probe differs from the fork point's, though not from `main`'s.
/// Its `$OUTSIDE` holds a release whose program starts the one under test.
fn pull_request() -> (Repo, Repo) {
    let origin = Repo::probing("echo old", "echo new");
    origin.git(&["checkout", "-q", "-b", "topic", "HEAD~1"]);
    origin.write("p.sh", "echo new # again");
    origin.commit();
    let clone = Repo::empty();
    clone.git(&["clone", "-q", "--depth=1", &format!("file://{}", origin.root().display()), "."]);
    clone.sandbox.write("outside/samediff", format!("#!/bin/sh\nexec '{PROGRAM}' \"$@\""));
    let pack = "cd \"$OUTSIDE\"; chmod +x samediff; for cpu in x86_64 aarch64; do \
        tar -czf samediff-$cpu-unknown-linux-gnu.tar.gz samediff; done; shasum -a 256 *.gz > SHA256SUMS";
    clone.paste(pack).exits(0);
    (origin, clone)
}

fn step(repo: &Repo, program: &str) -> Command {
    let outside = repo.sandbox.path("outside");
    let mut command = repo.isolate(Command::new(Path::new(PROJECT).join("action").join(program)));
    command
        .envs(["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map(|name| (name, outside.join(name))));
    command.env("RUNNER_TEMP", &outside).env("RELEASE_URL", format!("file://{}", outside.display()));
    command.envs([
        ("GITHUB_ACTION_PATH", PROJECT),
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
        ("GITHUB_BASE_REF", "main"),
    ]);
    command.envs([
        ("SAMEDIFF_BASE", ""),
        ("SAMEDIFF_HEAD", "HEAD"),
        ("SAMEDIFF_ARGS", "--jobs 2"),
        ("SAMEDIFF_FAIL_ON_CHANGE", "true"),
        ("SAMEDIFF_KEEPS_SETUPS", "true"),
        ("SAMEDIFF_TOKEN", "job-token"),
        ("GITHUB_SERVER_URL", "https://github.invalid"),
    ]);
    command.env("PATH", format!("{}:{}", std::env::var("PATH").unwrap(), repo.outside("GITHUB_PATH").trim()));
    command
}

#[test]
fn the_action_installs_a_checked_release_and_reports_a_pull_request() {
    let (_origin, repo) = pull_request();
    Run::of(&mut step(&repo, "install")).exits(0);
    Run::of(&mut step(&repo, "prepare")).exits(0);
    Run::of(&mut step(&repo, "compare")).exits(1).says("head: probe p");
    assert!(repo.outside("GITHUB_STEP_SUMMARY").contains("1 probe changed"));
    let outputs = repo.outside("GITHUB_OUTPUT");
    let folder = outputs.trim().strip_prefix("exit-code=1\nartifacts=").unwrap();
    assert!(Path::new(folder).join("report.html").is_file());

    let sarif = crate::schemas::read(&format!("{folder}/report.sarif"));
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "p.sh"
    );

    Run::of(step(&repo, "compare").env("SAMEDIFF_FAIL_ON_CHANGE", "false")).exits(0);
    Run::of(step(&repo, "compare").env("SAMEDIFF_BASE", "origin/main")).exits(0);
    Run::of(step(&repo, "compare").env("SAMEDIFF_BASE", "gone").env("SAMEDIFF_FAIL_ON_CHANGE", "false"))
        .exits(2);
    repo.sandbox.write("outside/samediff-x86_64-unknown-linux-gnu.tar.gz", "swapped");
    Run::of(&mut step(&repo, "install")).exits(1).says("FAILED");
}

#[test]
fn the_action_leaves_the_code_no_token_and_takes_a_checkout_of_another_owner() {
    let (origin, repo) = pull_request();
    let file = repo.sandbox.path("outside/git-credentials-1.config");
    repo.sandbox.write("outside/git-credentials-1.config", "[http]\nextraheader = basic included-token\n");
    repo.git(&["config", "includeIf.gitdir:/.path", &file.to_string_lossy()]);
    repo.git(&["config", "http.https://github.invalid/.extraheader", "basic stored-token"]);

    repo.sandbox
        .write("outside/gitconfig", format!("[safe]\ndirectory = {}/.git\n", origin.root().display()));
    let global = repo.sandbox.path("outside/gitconfig");
    let variables =
        [("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"), ("GIT_CONFIG_GLOBAL", &*global.to_string_lossy())];
    Run::of(step(&repo, "prepare").envs(variables)).exits(0);
    assert!(repo.outside("gitconfig").contains(&*repo.root().to_string_lossy()) && !file.exists());
    repo.paste("git config --list | grep -c -e token -e git-credentials").exits(1);
}

#[test]
fn the_comment_is_made_once_and_then_updated_and_a_fork_gets_a_warning() {
    let comment = |id, kind| json!({"id": id, "user": {"type": kind}, "body": "<!-- samediff: api -->\nold"});
    let github = Server::start(move |request| match (request.header("authorization"), request.earlier) {
        ("Bearer fork", _) if request.method != "GET" => Response::empty(403),
        (_, 0) => Response::json(json!([comment(1, "User")])),
        _ => Response::json(json!([comment(1, "User"), comment(2, "Bot")])),
    });
    let repo = Repo::empty();
    repo.write("report.md", "## \"new\"\n");
    let run = |token| {
        let variables = [
            ("GITHUB_API_URL", &*github.url),
            ("GITHUB_REPOSITORY", "a/b"),
            ("SAMEDIFF_NAME", "api"),
            ("SAMEDIFF_PULL_REQUEST", "7"),
            ("SAMEDIFF_REPORT", "report.md"),
            ("SAMEDIFF_TOKEN", token),
        ];
        Run::of(step(&repo, "comment").envs(variables)).exits(0).stdout
    };
    assert_eq!([run("own"), run("own")], ["", ""]);
    let writes = Vec::from_iter(github.requests().into_iter().filter(|it| it.method != "GET"));
    let targets = Vec::from_iter(writes.iter().map(|it| format!("{} {}", it.method, it.path)));
    assert_eq!(targets, ["POST /repos/a/b/issues/7/comments", "PATCH /repos/a/b/issues/comments/2"]);
    assert!(writes[1].body.contains(r#""<!-- samediff: api -->\n## \"new\"\n""#), "{}", writes[1].body);

    repo.write("report.md", &format!("## Report\n\n1 changed\n\n```\n{}```\n", "line\n".repeat(20_000)));
    run("own");
    let body = github.requests().pop().unwrap().body;
    assert!(
        body.contains("1 changed") && body.contains("in the artifact") && !body.contains("```"),
        "{body}"
    );
    assert!(run("fork").starts_with("::warning::"));
}

#[test]
fn the_tutorial_does_what_it_says() {
    let tutorial = Repo::empty();
    Run::of(tutorial.isolate(Command::new(Path::new(PROJECT).join("scripts/tutorial.py"))).arg(PROGRAM))
        .exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn the_gitlab_job_leaves_its_reports_and_fails_on_a_change() {
    let (origin, repo) = pull_request();
    repo.git(&["fetch", "-q", "--unshallow"]);
    let file = std::fs::read(Path::new(PROJECT).join("examples/gitlab-ci.yml")).unwrap();
    let job = Document::read(Input::new("gitlab-ci.yml", &file)).unwrap();
    let lines: Vec<_> =
        job.root().get("samediff").unwrap().get("script").unwrap().items().map(|line| line.text()).collect();
    let base = origin.git(&["rev-parse", "main~1"]);
    let variables =
        format!("set -e; SAMEDIFF_RELEASE_URL=file://$OUTSIDE CI_MERGE_REQUEST_DIFF_BASE_SHA={base}");
    repo.paste(&format!("{variables}\n{}", lines.join("\n"))).exits(1).says("1 probe changed");
    assert!(
        repo.read("samediff.xml").contains("<failure")
            && repo.read("samediff-report/report.html").contains("<html")
    );
}

#[test]
fn the_demo_finds_the_changes_that_its_commit_does_not_mention() {
    let demo = Repo::empty();
    let run = Run::of(
        demo.isolate(Command::new(Path::new(PROJECT).join("examples/demo")))
            .arg("--json")
            .env("SAMEDIFF", PROGRAM),
    );
    let report = run.exits(0).json();
    let causes = report["services"][0]["causes"].as_array().unwrap().iter();
    let causes: Vec<_> =
        causes.map(|cause| (cause["summary"].as_str().unwrap(), cause["declared"].as_bool())).collect();
    let expected = [
        ("price: number → string", Some(true)),
        ("stock removed", Some(false)),
        ("Set-Cookie sid HttpOnly removed", None),
        ("shipping: 0 → 490", None),
    ];
    assert_eq!((causes.len(), expected.map(|cause| causes.contains(&cause))), (4, [true; 4]), "{causes:?}");
    assert_eq!(report["causes"][0]["near"]["file"], "shop.py");
    assert_eq!(report["summary"]["apiContracts"]["breakingChanges"], 1);
}
