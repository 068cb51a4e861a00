//! The processes of a system without `/proc`, such as macOS. Its start time tells a process from a later one.

use rustix::process::{Pid, getpgid};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{Identity, Row};

pub(super) fn identities() -> impl Iterator<Item = Identity> {
    let Ok(mut system) = System::new() else { return Vec::new().into_iter() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    let identity =
        |it: &sysinfo::Process| Some((Pid::from_raw(it.pid().as_u32().cast_signed())?, it.start_time()));
    Vec::from_iter(system.processes().values().filter_map(identity)).into_iter()
}

fn with_process<T>(
    pid: Pid,
    wanted: ProcessRefreshKind,
    read: impl FnOnce(&sysinfo::Process) -> Option<T>,
) -> Option<T> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::Pid::from_u32(pid.as_raw_pid().cast_unsigned()));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    read(system.process(pid)?)
}

impl Row {
    pub(super) fn read((pid, _): Identity) -> Option<Self> {
        with_process(pid, ProcessRefreshKind::nothing(), |process| {
            Some(Self {
                pid,
                parent: process.parent().map_or(0, |it| it.as_u32().cast_signed()),
                group: getpgid(Some(pid)).ok()?.as_raw_pid(),
                has_ended: process.status() == ProcessStatus::Zombie,
            })
        })
    }

    /// The value of a variable in the environment with which it started.
    pub fn variable(&self, name: &str) -> Option<Vec<u8>> {
        with_process(self.pid, ProcessRefreshKind::nothing().with_environ(UpdateKind::Always), |process| {
            let mut entries = process.environ().iter().map(|it| it.as_encoded_bytes());
            entries.find_map(|entry| Some(entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?.to_vec()))
        })
    }
}
