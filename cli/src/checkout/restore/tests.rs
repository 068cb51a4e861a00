use std::os::unix::net::UnixListener;
use std::process::Command;
use std::time::Duration;

use samediff_core::sides::Side;

use super::*;
use crate::checkout::repository::Repository;
use crate::checkout::scratch::Scratch;
use crate::checkout::state::{Fingerprint, fingerprint};
use crate::checkout::worktree::Worktree;
use crate::process::{self, Ending, Keep};

fn sh(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder);
    command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A folder with `tree`, in which `script` has run, and `outside/file` beside it.
struct Yard {
    folder: PathBuf,
    tree: PathBuf,
    clock: Clock,
}

impl Yard {
    fn with(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap().keep().canonicalize().unwrap();
        sh(&folder, &format!("mkdir tree outside; echo theirs > outside/file; cd tree; {script}"));
        Self { tree: folder.join("tree"), clock: Clock::of(&folder).unwrap(), folder }
    }

    fn save(&self) -> SavedTree {
        SavedTree::save(&self.tree, &self.folder, &self.clock).unwrap()
    }

    fn state(&self) -> Fingerprint {
        fingerprint(&self.tree, &self.clock)
    }
}

impl Drop for Yard {
    fn drop(&mut self) {
        let _ = remove(&self.folder);
    }
}

/// Each path with its mode, its time and its content.
fn listing(path: &Path) -> Vec<String> {
    let Stat { mode, modified, .. } = Stat::at(path).unwrap();
    let mut lines = vec![format!("{path:?} {mode:o} {modified:?}")];
    if let Ok(target) = fs::read_link(path) {
        lines.push(format!("{path:?} -> {target:?}"));
    } else if let Ok(names) = names(path) {
        lines.extend(names.iter().flat_map(|name| listing(&path.join(name))));
    } else {
        lines.push(format!("{path:?} = {:?}", fs::read_to_string(path).ok()));
    }
    lines.sort();
    lines
}

#[test]
fn every_kind_of_change_is_undone_each_time() {
    for most_watches in [0, 5, usize::MAX] {
        undo_every_kind_of_change(most_watches);
    }
}

fn undo_every_kind_of_change(most_watches: usize) {
    let yard = Yard::with(
        "mkdir -p empty locked deep/er; echo 1 > a; echo 2 > locked/b; echo 3 > deep/er/c; echo 4 > hidden
         seq 30000 > large; touch nothing
         ln -s a link; ln -s nowhere broken; touch -t 200102030405 a deep; chmod 750 a; chmod 0 hidden; chmod 555 locked",
    );
    let (before, mut saved) = (listing(&yard.tree), yard.save());
    saved.watch(most_watches);
    for change in [
        "echo 9 > deep/er/c",
        "ln deep/er/c ../outside/link; echo 9 > ../outside/link; rm ../outside/link",
        "python3 -c 'import mmap; f = open(\"deep/er/c\", \"r+b\"); mmap.mmap(f.fileno(), 0)[0] = 57'",
        "mv deep ../outside; cp -a ../outside/deep .; echo 9 > deep/er/c",
        "echo 9 > deep/er/c",
        "echo 9 > a",
        "echo 9 > a; touch -t 200102030405 a",
        "echo 9 >> large; echo 9 > nothing",
        "chmod 600 a hidden; chmod 700 empty",
        "rm -r deep link broken empty",
        "mkdir -p new/in; touch new/in/file; chmod 500 new/in; chmod 0 new",
        "rm a; mkdir a; rmdir empty; touch empty; ln -sf deep link",
        "chmod 755 locked; echo 9 > locked/b; touch locked/more; chmod 555 locked",
        "mv deep/er/c a; mkfifo pipe",
        "chmod -R u+rwX .; cd ..; rm -r tree",
    ] {
        sh(&yard.tree, change);
        saved.restore(&yard.clock).unwrap();
        assert_eq!(listing(&yard.tree), before, "{change}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_folder_is_looked_at_only_where_it_was_touched() {
    let yard =
        Yard::with("mkdir -p packages/a packages/b; cd packages; touch b/file; cd a; seq 1000 | xargs touch");
    let (before, mut saved) = (listing(&yard.tree), yard.save());
    sh(&yard.tree, "cat packages/a/*; touch log");
    assert_eq!(saved.restore(&yard.clock).unwrap(), 2);
    sh(&yard.tree, "echo 9 > packages/b/file");
    assert_eq!(saved.restore(&yard.clock).unwrap(), 5);
    assert_eq!(saved.restore(&yard.clock).unwrap(), 1);

    let queue = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    for _ in 0..queue.trim().parse().unwrap() {
        fs::write(yard.tree.join("log"), "").unwrap();
    }
    sh(&yard.tree, "echo 9 > packages/a/7");
    assert_eq!(saved.restore(&yard.clock).unwrap(), 1005);
    assert_eq!(listing(&yard.tree), before);
}

#[test]
fn what_did_not_change_is_not_touched() {
    let yard = Yard::with("echo 1 > a; echo 2 > b; mkfifo pipe");
    drop(UnixListener::bind(yard.tree.join("socket")).unwrap());
    let mut saved = yard.save();
    let stats =
        |names: &[&str]| Vec::from_iter(names.iter().map(|name| Stat::at(&yard.tree.join(name)).unwrap()));
    let untouched = stats(&["b", "pipe", "socket"]);

    sh(&yard.tree, "echo 9 > a");
    saved.restore(&yard.clock).unwrap();
    let restored = stats(&["a", "."]);
    saved.restore(&yard.clock).unwrap();
    assert!(stats(&["b", "pipe", "socket"]) == untouched && stats(&["a", "."]) == restored);

    sh(&yard.tree, "rm pipe socket; touch pipe");
    saved.restore(&yard.clock).unwrap();
    assert_eq!(sh(&yard.tree, "ls"), "a\nb\n");
}

#[test]
fn nothing_outside_is_written_through_a_link() {
    let yard = Yard::with("mkdir folder; echo ours > folder/file; echo ours > soft; echo ours > hard");
    let (before, mut saved) = (listing(&yard.tree), yard.save());
    let outside = listing(&yard.folder.join("outside"));
    for change in [
        "rm -r *; ln -s ../outside folder; ln -s ../outside/file soft; ln ../outside/file hard; ln -s ../outside new",
        "cd ..; rm -r tree; ln -s outside tree",
    ] {
        sh(&yard.tree, change);
        saved.restore(&yard.clock).unwrap();
        assert_eq!((&listing(&yard.tree), &listing(&yard.folder.join("outside"))), (&before, &outside));
    }
}

#[test]
fn the_state_moves_only_with_the_tree() {
    let yard = Yard::with("mkdir in; echo 1 > in/a");
    let mut last = yard.state();
    sh(&yard.tree, "cat in/a; touch in/draft; rm in/draft");
    assert_eq!(yard.state(), last);
    for change in ["echo 2 > in/a", "mv in/a in/b", "mkdir empty", "chmod 700 empty", "rm in/b"] {
        sh(&yard.tree, change);
        assert_ne!(std::mem::replace(&mut last, yard.state()), last, "{change}");
    }
}

/// One test, because a scratch folder's end is the end of every command of this process.
#[test]
fn a_side_starts_afresh_in_place() {
    let yard = Yard::with(
        "(cd ../outside; git init -q; git add .; git commit -qm one)
         git init -q; echo 1 > a; git -c protocol.file.allow=always submodule -q add ../outside part
         git add .; git commit -qm one",
    );
    let repository = Repository::around(&yard.tree).unwrap();
    let scratch = Scratch::new(&repository.git_folder).unwrap();
    let commit = repository.git.commit("HEAD").unwrap();
    let worktree = Worktree::add(&repository, &scratch, Side::Base, &commit, Path::new(""), None).unwrap();
    let root = PathBuf::from(&worktree.folders()[0]);
    let seen = || sh(&root, "cat a part/file; git status --porcelain; git rev-parse HEAD");
    let meddle = "echo 2 > a; (cd part; git rm -q file; git commit -qm two); git add .; git commit -qm two";

    sh(&root, "touch built");
    let (point, state) = (worktree.save().unwrap(), worktree.state());
    sh(&root, meddle);
    assert_ne!(worktree.state(), state);
    worktree.restore(&point).unwrap();
    assert_eq!(seen(), format!("1\ntheirs\n?? built\n{commit}\n"));

    sh(&root, meddle);
    worktree.check_out_again().unwrap();
    assert_eq!(seen(), format!("1\ntheirs\n{commit}\n"));
    worktree.restore(&point).unwrap();
    assert_eq!(seen(), format!("1\ntheirs\n?? built\n{commit}\n"));

    assert!(!scratch.has_leftovers(Side::Base));
    if cfg!(target_os = "linux") {
        let mut helper = Command::new("sleep");
        std::os::unix::process::CommandExt::process_group(helper.arg("60"), 0);
        let (mut helper, _awaited) =
            process::children::spawn(process::children::as_helper(&mut helper)).unwrap();
        let daemon = worktree
            .start("env -i setsid -f sleep 60 > /dev/null 2>&1", "", "p", &Default::default(), Keep::Log)
            .unwrap();
        assert_eq!(daemon.finish(Duration::from_secs(60)), Ending::Exited(0));
        assert!(scratch.has_leftovers(Side::Base));
        scratch.stop_daemons(None);
        assert!(!scratch.has_leftovers(Side::Base));
        assert_eq!(helper.try_wait().unwrap(), None);
        helper.kill().unwrap();
        // Once it has ended, a sweep must leave its status for the owner to collect.
        let id = rustix::process::WaitId::Pid(rustix::process::Pid::from_child(&helper));
        rustix::process::waitid(
            id,
            rustix::process::WaitIdOptions::EXITED | rustix::process::WaitIdOptions::NOWAIT,
        )
        .unwrap();
        scratch.stop_daemons(None);
        assert!(!helper.wait().unwrap().success());
    }
}
