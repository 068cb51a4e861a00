//! The processes in `/proc`. The inode of its folder tells a process from a later one.

use std::fs;
use std::os::unix::fs::DirEntryExt;

use rustix::process::Pid;

use super::{Identity, Row};

pub(super) fn identities() -> impl Iterator<Item = Identity> {
    let identity =
        |entry: fs::DirEntry| Some((Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?, entry.ino()));
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(identity)
}

impl Row {
    pub(super) fn read((pid, _): Identity) -> Option<Self> {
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
