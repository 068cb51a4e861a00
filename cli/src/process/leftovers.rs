//! Finding and ending what commands left running.
//!
//! A process is found by its group, by a mark in its environment, or by its descent. The last
//! needs Linux. A daemon can leave its group and drop its environment, but it stays our descendant,
//! because samediff adopts every orphan below it.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpgrp, getpid, kill_process, kill_process_group,
    test_kill_process_group, waitid, waitpid,
};

use super::children::{AWAITED, HELPER_VARIABLE};
use super::table::{self, Census, Row};
use crate::parallel::lock;

pub(super) const MARK_VARIABLE: &str = "SAMEDIFF_RUN";
/// How long a process has between SIGTERM and SIGKILL.
pub(super) const GRACE: Duration = Duration::from_secs(2);
/// A process with this variable undoes something outside the worktree, as `docker compose down` does.
const CLEANUP_VARIABLE: &str = "SAMEDIFF_CLEANUP";
/// How long SIGKILL waits for such a process.
const CLEANUP_GRACE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(5);
const PEEK: WaitIdOptions = WaitIdOptions::EXITED.union(WaitIdOptions::NOWAIT);

/// What was there before any command. It is set once orphans are adopted.
static EARLIER: OnceLock<Earlier> = OnceLock::new();

struct Earlier {
    /// Reading about each of them would make every search slow on a busy machine.
    all: Census,
    /// Such as a job of the shell that `exec`ed samediff.
    children: BTreeSet<i32>,
}

/// Makes samediff the parent of every orphan that its commands leave.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    if rustix::process::set_child_subreaper(Some(getpid())).is_err() {
        return;
    }
    if cfg!(target_os = "linux") {
        EARLIER.get_or_init(|| {
            thread::spawn(keep_reaping);
            let has_children = waitid(WaitId::All, PEEK | WaitIdOptions::NOHANG).is_ok();
            let children = if has_children { table::rows() } else { Vec::new() };
            let children = children.into_iter().filter(is_child).map(|row| row.pid.as_raw_pid());
            Earlier { all: Census::now(), children: children.collect() }
        });
    }
}

/// A script that ends a daemon waits until its id is gone, so a zombie must not stay.
///
/// A handler for SIGCHLD would do without the pauses, but would interrupt reads from sockets.
fn keep_reaping() {
    loop {
        let _ = waitid(WaitId::All, PEEK);
        // Most children are collected by their owners at once.
        thread::sleep(POLL);
        match waitid(WaitId::All, PEEK | WaitIdOptions::NOHANG) {
            Ok(None) => {}
            Ok(Some(_)) if reap_orphans() > 0 => {}
            _ => thread::sleep(10 * POLL),
        }
    }
}

/// Returns how many there were.
fn reap_orphans() -> usize {
    let awaited = lock(&AWAITED);
    let is_orphan = |row: &Row| {
        is_child(row) && !is_in_own_group(row) && !awaited.contains(&row.pid.as_raw_pid().cast_unsigned())
    };
    let ended = table::rows().into_iter().filter(|row| row.has_ended && is_orphan(row));
    ended.filter(|row| matches!(waitpid(Some(row.pid), WaitOptions::NOHANG), Ok(Some(_)))).count()
}

fn is_child(row: &Row) -> bool {
    row.parent == getpid().as_raw_pid()
}

fn is_in_own_group(row: &Row) -> bool {
    row.group == getpgrp().as_raw_pid()
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Marked,
    MarkedAndDescendants,
}

/// The processes of one command or of a whole run. Each question looks at the system anew.
pub struct Leftovers<'l> {
    groups: &'l [i32],
    spared_groups: &'l [i32],
    mark: &'l str,
    spared_mark: Option<&'l str>,
    reach: Extent,
}

impl<'l> Leftovers<'l> {
    /// Those in `groups`, and those whose mark is `mark` or starts with `mark/`.
    pub fn marked(groups: &'l [i32], mark: &'l str) -> Self {
        Self { groups, spared_groups: &[], mark, spared_mark: None, reach: Extent::Marked }
    }

    /// Also all that descend from any command. An orphan does not say which command that was.
    pub fn of_own_run(groups: &'l [i32], spared_groups: &'l [i32], mark: &'l str) -> Self {
        Self { groups, spared_groups, mark, spared_mark: None, reach: Extent::MarkedAndDescendants }
    }

    pub fn sparing(self, spared_mark: Option<&'l str>) -> Self {
        Self { spared_mark, ..self }
    }

    pub fn exist(&self) -> bool {
        self.groups.iter().any(|group| is_alive(*group)) || !self.strays().is_empty()
    }

    #[cfg(target_os = "linux")]
    pub(super) fn ids(&self) -> Vec<i32> {
        let is_ours = |row: &Row| self.groups.contains(&row.group) || has_mark(row, self.mark);
        later_rows().into_iter().filter(is_ours).map(|row| row.pid.as_raw_pid()).collect()
    }

    /// Returns when they are gone, and at once if there are none.
    pub fn stop(&self) {
        if !self.signal(Signal::TERM) {
            return;
        }
        wait_while(GRACE, || self.exist());
        // Again and again, since a process may fork between being listed and being killed.
        wait_while(GRACE, || self.signal(Signal::KILL));
        if self.reach == Extent::MarkedAndDescendants {
            reap_orphans();
        }
    }

    /// Whether there was anything to signal.
    pub(super) fn signal(&self, signal: Signal) -> bool {
        if signal == Signal::KILL {
            wait_while(CLEANUP_GRACE, || self.is_cleaning_up());
        }
        // The groups come first, so that a daemon that leaves its group just now is then listed as a stray.
        let groups = self.groups.iter().filter_map(|group| Pid::from_raw(*group));
        let signalled_groups = groups.filter(|group| kill_process_group(*group, signal).is_ok()).count();
        let signalled_strays =
            self.strays().into_iter().filter(|pid| kill_process(*pid, signal).is_ok()).count();
        signalled_groups + signalled_strays > 0
    }

    fn is_cleaning_up(&self) -> bool {
        let is_ours = |row: &Row| !row.has_ended && self.groups.contains(&row.group);
        self.groups.iter().any(|group| is_alive(*group))
            && later_rows().iter().any(|row| is_ours(row) && row.variable(CLEANUP_VARIABLE).is_some())
    }

    /// Those outside the groups, since a second SIGTERM makes many servers give up their orderly stop.
    fn strays(&self) -> Vec<Pid> {
        let mut rows = later_rows();
        rows.retain(|row| {
            !self.spared_groups.contains(&row.group)
                && !self.spared_mark.is_some_and(|mark| has_mark(row, mark))
        });
        let descendants = match self.reach {
            Extent::Marked => BTreeSet::new(),
            Extent::MarkedAndDescendants => descendants_of_commands(&rows),
        };
        let is_ours = |row: &&Row| descendants.contains(&row.pid.as_raw_pid()) || has_mark(row, self.mark);
        let outside = rows.iter().filter(|row| !row.has_ended && !self.groups.contains(&row.group));
        outside.filter(is_ours).map(|row| row.pid).collect()
    }
}

/// All that may stem from a command.
fn later_rows() -> Vec<Row> {
    EARLIER.get().map_or_else(table::rows, |earlier| earlier.all.newcomers())
}

fn has_mark(row: &Row, wanted: &str) -> bool {
    let mark = row.variable(MARK_VARIABLE).unwrap_or_default();
    matches!(mark.strip_prefix(wanted.as_bytes()), Some([] | [b'/', ..]))
}

pub(super) fn has_unmarked_orphan(groups: &[i32]) -> bool {
    let rows = EARLIER.get().map(|earlier| earlier.all.newcomers()).unwrap_or_default();
    let of_commands = descendants_of_commands(&rows);
    let mut orphans =
        rows.iter().filter(|row| is_child(row) && !row.has_ended && !groups.contains(&row.group));
    orphans.any(|row| of_commands.contains(&row.pid.as_raw_pid()) && row.variable(MARK_VARIABLE).is_none())
}

fn descendants_of_commands(rows: &[Row]) -> BTreeSet<i32> {
    let Some(earlier) = EARLIER.get() else { return BTreeSet::new() };
    let own_id = std::process::id().to_string();
    let is_spared = |row: &Row| {
        is_in_own_group(row)
            || earlier.children.contains(&row.pid.as_raw_pid())
            || row.variable(HELPER_VARIABLE).is_some_and(|id| id == own_id.as_bytes())
    };

    let mut pending: Vec<_> = rows.iter().filter(|row| is_child(row) && !is_spared(row)).collect();
    let mut found = BTreeSet::new();
    while let Some(next) = pending.pop() {
        let id = next.pid.as_raw_pid();
        if found.insert(id) {
            pending.extend(rows.iter().filter(|row| row.parent == id));
        }
    }
    found
}

pub(super) fn is_alive(group: i32) -> bool {
    Pid::from_raw(group).is_some_and(|group| test_kill_process_group(group).is_ok())
}

fn wait_while(limit: Duration, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while condition() && started.elapsed() < limit {
        thread::sleep(POLL);
    }
}
