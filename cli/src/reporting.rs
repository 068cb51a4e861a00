//! The flags that the comparing verbs share, and the way a report leaves the program.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use indicatif::ProgressBar;
use samediff_core::options::Task;
use samediff_core::words::printable;
use samediff_core::{FailOn, Format, Options, Report};

use crate::{files, parallel, vault};

/// It stays under the lines that are told.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

#[derive(clap::Args)]
pub struct ReportFlags {
    /// text, markdown, json, html, junit or sarif
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<Format>,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Write the report to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// A JSON or YAML file of noise rules and accepted changes
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// The mildest change that fails: failure, breaking, value or any. Unless given, any change does but one in a
    /// contract that breaks nothing
    #[arg(long, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,
    /// Set aside only what the protocol makes meaningless
    #[arg(long)]
    pub strict: bool,
    /// Show every finding and all evidence, without caps
    #[arg(long)]
    pub all: bool,
}

impl ReportFlags {
    pub fn options(&self) -> Result<Options> {
        let options = Options::default().strict(self.strict).all(self.all).parallel(run_both);
        let options = options.now(UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64));
        let options = self.fail_on.into_iter().fold(options, Options::fail_on);
        self.rules.iter().try_fold(options, |options, path| Ok(options.rules(files::read(path)?.input())?))
    }

    /// For a verb whose default format is text, which names no hash.
    pub fn options_for_text(&self) -> Result<Options> {
        Ok(self.options()?.unhashed(self.format_or(Format::Text) == Format::Text))
    }

    fn format_or(&self, default: Format) -> Format {
        if self.json { Format::Json } else { self.format.unwrap_or(default) }
    }

    /// Prints or saves the report, and returns its exit code. `--output` is relative to `folder`.
    pub fn deliver(&self, report: &Report, default: Format, folder: &Path) -> Result<u8> {
        let format = self.format_or(default);
        let coloured = format == Format::Text && takes_colour();
        match &self.output {
            Some(path) => {
                let text = report.render(format);
                // A full disk must not cost the report.
                files::write(&folder.join(path), text.as_bytes())
                    .or_else(|error| print(&text).and(Err(error)))?;
            }
            None => print(&report.render(if coloured { Format::Ansi } else { format }))?,
        }
        Ok(report.exit_code())
    }
}

pub fn takes_colour() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

fn run_both(first: Task<'_>, second: Task<'_>) {
    parallel::join(first, second);
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes one line of a warning or of progress to standard error, with control characters made visible.
pub fn tell(message: &str) {
    tell_masked(&vault::masker().leaving(message));
}

/// The same for a message of several lines. The later ones are marked, so that none reads as a command to CI.
pub fn tell_lines(message: &str) {
    for (index, line) in vault::masker().leaving(message).lines().enumerate() {
        tell_masked(&format!("{}{line}", if index == 0 { "" } else { "  | " }));
    }
}

fn tell_masked(line: &str) {
    // There is nowhere left to report a failure to print.
    let write = || _ = writeln!(std::io::stderr(), "{}", printable(line));
    match bar() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

pub fn bar() -> Option<ProgressBar> {
    parallel::lock(&BAR).clone()
}

/// Wipes the one before.
#[cfg(unix)]
pub fn set_bar(bar: Option<ProgressBar>) {
    if let Some(old) = std::mem::replace(&mut *parallel::lock(&BAR), bar) {
        old.finish_and_clear();
    }
}
