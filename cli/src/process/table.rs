//! The system's processes, as Linux lists them in `/proc`. Elsewhere the list is empty.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::DirEntryExt;

use rustix::process::Pid;

pub(super) struct Row {
    pub pid: Pid,
    pub parent: i32,
    pub group: i32,
    /// It is a zombie: all that is left is its exit status.
    pub has_ended: bool,
}

/// A process's id, and the inode of its folder, which differs for a later process with that id.
type Identity = (Pid, u64);

/// The processes of one moment.
pub(super) struct Census(HashSet<Identity>);

impl Census {
    pub fn now() -> Self {
        Self(identities().collect())
    }

    /// All that came later. The system may give a folder a new inode, so an earlier one can be among them.
    pub fn newcomers(&self) -> Vec<Row> {
        identities().filter(|it| !self.0.contains(it)).filter_map(Row::read).collect()
    }
}

pub(super) fn rows() -> Vec<Row> {
    identities().filter_map(Row::read).collect()
}

fn identities() -> impl Iterator<Item = Identity> {
    let identity =
        |entry: fs::DirEntry| Some((Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?, entry.ino()));
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(identity)
}

impl Row {
    fn read((pid, _): Identity) -> Option<Self> {
        let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
        Self::parse(pid, &String::from_utf8_lossy(&stat))
    }

    fn parse(pid: Pid, stat: &str) -> Option<Self> {
        // The program's name comes first, in brackets, and may hold any character.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let (state, parent, group) = (fields.next()?, fields.next()?, fields.next()?);
        // The first thread shows as a zombie while the others still hold the ports.
        let threads: u32 = fields.nth(14)?.parse().ok()?;
        let has_ended = matches!(state, "Z" | "X") && threads <= 1;
        Some(Self { pid, parent: parent.parse().ok()?, group: group.parse().ok()?, has_ended })
    }

    /// The value of a variable in the environment with which it started.
    pub fn variable(&self, name: &str) -> Option<Vec<u8>> {
        let environment = fs::read(format!("/proc/{}/environ", self.pid.as_raw_pid())).ok()?;
        let mut entries = environment.split(|byte| *byte == 0);
        entries.find_map(|entry| Some(entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?.to_vec()))
    }
}
