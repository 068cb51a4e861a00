//! What the commands of one start printed.

use samediff_core::observation::secrets::Secrets;

use crate::run::differential::secrets::masked_log;
use crate::run::differential::workspace::with_end_of_log;

#[derive(Default)]
pub struct Logs {
    /// Of `reset` and the service.
    pub own: Vec<u8>,
    /// By the name of a companion.
    pub others: Vec<(String, Vec<u8>)>,
    /// How often its side was started before.
    pub earlier_starts: usize,
    blamed: Option<String>,
}

impl Logs {
    /// Notes whose log tells more of a fault, and gives that back.
    pub fn blame(&mut self, name: &str, fault: anyhow::Error) -> anyhow::Error {
        self.blamed = Some(name.to_owned());
        fault
    }

    pub fn has_blamed(&self) -> bool {
        self.blamed.is_some()
    }

    /// A fault with the end of the log that goes with it, both masked.
    pub fn explain(&self, fault: &str, secrets: &Secrets) -> String {
        let blamed = self.others.iter().find(|(name, _)| Some(name) == self.blamed.as_ref());
        let log = masked_log(blamed.map_or(&self.own, |(_, log)| log), secrets);
        with_end_of_log(&masked_log(fault.as_bytes(), secrets), &log)
    }

    /// Each with its file's name, masked.
    pub fn files(&self, stem: &str, secrets: &Secrets) -> Vec<(String, String)> {
        let others = self.others.iter().map(|(name, log)| (format!("{stem}.{name}.log"), log));
        let all = others.chain([(format!("{stem}.log"), &self.own)]);
        all.map(|(name, log)| (name, masked_log(log, secrets))).collect()
    }
}
