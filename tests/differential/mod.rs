//! `samediff differential` with real git and real processes.

mod accepting;
mod cache;
mod changed_config;
mod check;
mod ci;
mod codedecay;
mod companions;
mod config;
mod coverage;
mod daily;
mod databases;
mod exploring;
mod faults;
mod flows;
mod graphql;
mod isolation;
mod leaks;
mod mail;
mod monorepos;
mod own_gate;
mod probes;
mod proposals;
mod reading;
mod refs;
mod requests;
mod safety;
mod services;
mod spares;
mod time;
mod tracing;
mod tracing_languages;
mod upstreams;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, fixture};

/// The repository's folder in its sandbox. Every test has a space and an accent in its paths.
const FOLDER: &str = "thé shop";
const LAST_COMMIT: [&str; 6] = ["--base", "HEAD~1", "--head", "HEAD", "--format", "json"];

struct Repo {
    sandbox: Sandbox,
}

impl Repo {
    fn empty() -> Self {
        let repo = Self { sandbox: Sandbox::new() };
        for folder in [FOLDER, "tmp", "outside"] {
            std::fs::create_dir(repo.sandbox.path(folder)).unwrap();
        }
        repo
    }

    /// `config` allows commands unless it has its own `safety`. Each file is `(name, base, head)`.
    fn with(mut config: Value, files: &[(&str, &str, &str)]) -> Self {
        let repo = Self::empty();
        repo.git(&["init", "-q", "-b", "main"]);
        config.as_object_mut().unwrap().entry("safety").or_insert(json!({"allowCommands": true}));
        repo.write("samediff.yml", &config.to_string());
        files.iter().for_each(|(name, base, _)| repo.write(name, base));
        repo.commit();
        files.iter().for_each(|(name, _, head)| repo.write(name, head));
        repo.commit();
        repo
    }

    /// One probe, `p`, that runs these scripts at base and at head.
    fn probing(base: &str, head: &str) -> Self {
        Self::with(json!({"probes": [{"name": "p", "command": "sh p.sh"}]}), &[("p.sh", base, head)])
    }

    /// The same, where two runs of each side will do.
    fn probing_twice(base: &str, head: &str) -> Self {
        Self::with(
            json!({"probes": [{"name": "p", "command": "sh p.sh", "rerun": 2}]}),
            &[("p.sh", base, head)],
        )
    }

    /// A service `app` that answers with the Python of `base` and of `head`, and has these keys too.
    fn serving(keys: Value, base: &str, head: &str) -> Self {
        let mut service = json!({"name": "app", "command": "python3 -S app.py", "rerun": 3});
        service.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        let app = std::fs::read_to_string(fixture("around/app.py")).unwrap();
        Self::with(json!({"services": [service]}), &[("app.py", &app, &app), ("logic.py", base, head)])
    }

    fn root(&self) -> PathBuf {
        self.sandbox.path(FOLDER)
    }

    fn write(&self, name: &str, content: &str) {
        self.sandbox.write(&format!("{FOLDER}/{name}"), content);
    }

    fn read(&self, name: &str) -> String {
        self.sandbox.read(&format!("{FOLDER}/{name}"))
    }

    /// A file in `$OUTSIDE`, which commands share across worktrees.
    fn outside(&self, name: &str) -> String {
        std::fs::read_to_string(self.sandbox.path("outside").join(name)).unwrap_or_default()
    }

    fn isolate(&self, mut command: Command) -> Command {
        command
            .current_dir(self.root())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("TMPDIR", self.sandbox.path("tmp")).env("OUTSIDE", self.sandbox.path("outside"));
        command.env("XDG_CACHE_HOME", self.sandbox.path("cache"));
        command.env("XDG_STATE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    fn git(&self, args: &[&str]) -> String {
        let settings =
            ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"];
        Run::of(self.isolate(Command::new("git")).args(settings).args(args)).exits(0).stdout.trim().to_owned()
    }

    fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Change"]);
    }

    fn command(&self, args: &[&str]) -> Command {
        self.isolate(self.sandbox.command(&[&["differential"], args].concat()))
    }

    fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Compares the last commit with the one before, and checks that nothing is left behind.
    #[track_caller]
    fn report(&self, flags: &[&str], code: i32) -> Value {
        let report = self.run(&[&LAST_COMMIT, flags].concat()).exits(code).json();
        self.assert_tidy();
        report
    }

    /// Runs a command line as a user would paste it.
    fn paste(&self, line: &str) -> Run {
        let programs = Path::new(env!("CARGO_BIN_EXE_samediff")).parent().unwrap().display();
        let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
        Run::of(self.isolate(Command::new("sh")).args(["-c", line]).env("PATH", path))
    }

    /// No worktree is left, and none of the processes whose ids are in `$OUTSIDE/pids`.
    #[track_caller]
    fn assert_tidy(&self) {
        assert_eq!(self.git(&["worktree", "list"]).lines().count(), 1);
        assert_eq!(self.sandbox.path("tmp").read_dir().unwrap().count(), 0);
        wait_for("the end of every process", || !self.outside("pids").lines().any(is_running));
    }
}

fn is_running(pid: &str) -> bool {
    let state = Run::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).stdout;
    !state.trim().is_empty() && !state.contains('Z')
}

#[track_caller]
fn wait_for(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The text under `key` in each item of a list.
fn texts<'v>(list: &'v Value, key: &str) -> Vec<&'v str> {
    list.as_array().unwrap().iter().filter_map(|item| item[key].as_str()).collect()
}

#[track_caller]
fn assert_notes(report: &Value, text: &str) {
    let notes = texts(&report["notes"], "text");
    assert!(notes.iter().any(|note| note.contains(text)), "no `{text}` in {notes:#?}");
}

/// Each with its first item, sorted.
fn causes(report: &Value) -> Vec<String> {
    let cause = |cause: &Value| {
        format!("{} {}", cause["places"][0]["item"].as_str().unwrap(), cause["summary"].as_str().unwrap())
    };
    let mut causes = Vec::from_iter(report["causes"].as_array().unwrap().iter().map(cause));
    causes.sort();
    causes
}

/// One POST to each path.
fn posts(paths: &[&str]) -> Value {
    paths.iter().map(|path| json!({"method": "POST", "path": path})).collect()
}

/// `text` with each of the `edits` made.
fn with_edits(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}
