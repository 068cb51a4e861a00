//! What the commands of one start printed.

use samediff_core::observation::secrets::Secrets;

use crate::run::differential::log_excerpt::with_end_of_log;
use crate::run::differential::secrets::masked_log;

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

    /// A fault with the end of the log that goes with it, both masked. `stem` is the path under which the logs are
    /// saved, if they are.
    pub fn explain(&self, fault: &str, stem: Option<&str>, secrets: &Secrets) -> String {
        let blamed = self.others.iter().find(|(name, _)| Some(name) == self.blamed.as_ref());
        let log = masked_log(blamed.map_or(&self.own, |(_, log)| log), secrets);
        let file = stem.map(|stem| file_name(stem, blamed.map(|(name, _)| name.as_str())));
        with_end_of_log(&masked_log(fault.as_bytes(), secrets), &log, file.as_deref())
    }

    /// Each with its file's name, masked.
    pub fn files(&self, stem: &str, secrets: &Secrets) -> Vec<(String, String)> {
        let others = self.others.iter().map(|(name, log)| (file_name(stem, Some(name)), log));
        let all = others.chain([(file_name(stem, None), &self.own)]);
        all.map(|(name, log)| (name, masked_log(log, secrets))).collect()
    }
}

fn file_name(stem: &str, companion: Option<&str>) -> String {
    companion.map_or_else(|| format!("{stem}.log"), |name| format!("{stem}.{name}.log"))
}
