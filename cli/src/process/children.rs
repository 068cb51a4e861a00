//! Telling the children that samediff starts from the orphans that it adopts.

use std::collections::BTreeSet;
use std::process::{Child, Command};
use std::sync::Mutex;

use crate::parallel::lock;

/// Holds the id of the samediff whose helper a process is.
pub(super) const HELPER_VARIABLE: &str = "SAMEDIFF_HELPER";

/// The children whose exit status some thread will ask for.
pub(super) static AWAITED: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

/// While this lives, its child's exit status is left for the owner to collect.
pub struct Awaited(u32);

impl Drop for Awaited {
    fn drop(&mut self) {
        lock(&AWAITED).remove(&self.0);
    }
}

/// A child that leads a process group must start here. One in our own group is never taken for an orphan.
pub fn spawn(command: &mut Command) -> std::io::Result<(Child, Awaited)> {
    let mut awaited = lock(&AWAITED);
    let child = command.spawn()?;
    let id = child.id();
    awaited.insert(id);
    Ok((child, Awaited(id)))
}

/// Marks a program that works for samediff itself. Neither it nor its daemons are a side's leftovers.
pub fn as_helper(command: &mut Command) -> &mut Command {
    command.env(HELPER_VARIABLE, std::process::id().to_string())
}
