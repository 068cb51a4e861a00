//! Which earlier `setup` a side may reuse: everything that its result is known to depend on.

use std::collections::BTreeMap;
use std::path::Path;

use samediff_core::observation::secrets::{MaskKey, variable_sensitivity};
use samediff_core::sides::{Side, Sides};

use super::Run;
use super::outside;
use crate::checkout::cache::{Cache, Slot};
use crate::checkout::diff;
use crate::checkout::git::Git;
use crate::checkout::state::{Fingerprint, fingerprint_of_content};
use crate::config::mask_key;

/// How the names start of variables that differ from one terminal to the next, and that no build reads.
const TERMINAL_VARIABLES: [&str; 16] = [
    "PWD",
    "OLDPWD",
    "SHLVL",
    "TERM",
    "ITERM_",
    "COLORTERM",
    "COLUMNS",
    "LINES",
    "WINDOWID",
    "TMUX",
    "SSH_",
    "GPG_TTY",
    "DBUS_",
    "XDG_SESSION_",
    "GNOME_TERMINAL_",
    "VSCODE_",
];
/// And of those that differ from one job of a CI service to the next.
const JOB_VARIABLES: [&str; 10] = [
    "GITHUB_",
    "RUNNER_",
    "ACTIONS_",
    "CI_",
    "GITLAB_",
    "SAMEDIFF_",
    "HOSTNAME",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "SYSTEMD_",
];
/// These change the state of a server, which no file shows.
const CLIENTS: [&str; 12] = [
    "docker",
    "docker-compose",
    "podman",
    "nerdctl",
    "kubectl",
    "helm",
    "psql",
    "createdb",
    "pg_restore",
    "mysql",
    "mongosh",
    "redis-cli",
];

pub struct SetupCache {
    pub cache: Cache,
    /// The user's own, which is not in the cache. Without it, a folder's name lets nobody test a guess at a secret.
    key: MaskKey,
    /// The project and its `setup`.
    setup: String,
    /// All else but the commit and the side. `None` if `setup` names more files than can be checked.
    surroundings: Option<String>,
}

impl SetupCache {
    /// Before any `setup` has run.
    pub fn open(run: &Run<'_>) -> Option<Self> {
        let setups = run.fallback.setups(Side::Head);
        let commands = Vec::from_iter(setups.iter().flat_map(|setup| setup.commands.clone()));
        let mut words =
            commands.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
        if run.selection.no_cache || commands.is_empty() || words.any(|word| CLIENTS.contains(&word)) {
            return None;
        }
        let cache = Cache::of_user(&run.repository.root)?;
        let key = match cache.is_portable {
            true => MaskKey::new(b"portable"),
            false => mask_key::for_capture().ok().filter(|it| it.warning.is_none())?.key,
        };

        let variables = BTreeMap::from_iter(std::env::vars_os().filter(|(name, _)| {
            let name = name.to_string_lossy();
            let is_of_terminal = TERMINAL_VARIABLES.iter().any(|start| name.starts_with(start));
            // Anyone can test a guess at what the name of a portable folder was made from.
            let is_left_out = cache.is_portable
                && (JOB_VARIABLES.iter().any(|start| name.starts_with(start))
                    || variable_sensitivity(&name).is_some());
            name != "_"
                && !is_left_out
                && (!is_of_terminal || commands.iter().any(|command| command.contains(&*name)))
        }));
        let system = rustix::system::uname();
        // After a power cut, a file may have lost its content and kept its stat.
        let boot =
            std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok().filter(|_| !cache.is_portable);
        let platform =
            (env!("CARGO_PKG_VERSION"), system.sysname(), system.release(), system.machine(), boot);
        let files = outside::inputs(&commands, &run.repository.root).map(|files| match cache.is_portable {
            true => format!(
                "{:?}",
                Vec::from_iter(files.iter().map(|(path, (size, ..))| portable_stamp(path, *size, run)))
            ),
            false => format!("{files:?}"),
        });
        Some(Self {
            cache,
            key,
            setup: format!("{:?}", (&run.repository.root, &run.project.inside, setups)),
            surroundings: files.map(|files| format!("{:?}", (platform, variables, files))),
        })
    }

    pub fn slot(&self, run: &Run<'_>, side: Side) -> Option<Slot<'_>> {
        let (repository, commit) = (run.repository, run.refs.commits()[side]);
        let is_hidden = self.cache.folder().iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        if is_hidden && refuses_hidden_folders(&repository.git, commit) {
            return None;
        }
        // One slot follows the working tree from edit to edit.
        let version = if run.is_working_tree(side) { "working tree" } else { commit };
        let key = self.digest(side, &format!("{version} {}", self.surroundings.as_ref()?));
        let slot = self.cache.take(&key, repository.name())?;

        let Some(content) = slot.content.as_ref().filter(|it| it.commit != commit) else { return Some(slot) };
        let changed = diff::changed_paths(&repository.git, Sides::new(&content.commit, commit));
        let still_holds = changed.is_ok_and(|paths| paths.iter().all(|path| content.unread.has(path)));
        if still_holds { Some(slot) } else { slot.emptied() }
    }

    /// Whether this side's `setup` kept inside its worktree in the last run, at whatever commit.
    pub fn keeps_inside(&self, side: Side) -> bool {
        self.cache.has_flag(&self.digest(side, "keeps inside"))
    }

    pub fn set_keeps_inside(&self, side: Side, keeps_inside: bool) {
        self.cache.set_flag(&self.digest(side, "keeps inside"), keeps_inside);
    }

    fn digest(&self, side: Side, text: &str) -> String {
        self.key.tag(format!("{} {} {text}", self.setup, side.name()).as_bytes())
    }
}

/// Another machine has the same programs with other times, and reading them all would take too long.
fn portable_stamp<'p>(path: &'p Path, size: u64, run: &Run<'_>) -> (&'p Path, u64, Option<Fingerprint>) {
    (path, size, path.starts_with(&run.repository.root).then(|| fingerprint_of_content(path)))
}

/// Node's `send`, which Express uses, answers 404 for a file whose absolute path has a part with a leading dot. Both
/// sides would do so, and a change to that file would pass.
fn refuses_hidden_folders(git: &Git, commit: &str) -> bool {
    let search = ["grep", "-qE", r#""(express|send)"|(^|[ /"])send@"#, commit, "--"];
    git.bytes(&[&search[..], &["*package*.json", "*yarn.lock", "*pnpm-lock.yaml"]].concat()).is_ok()
}
