//! The `samediff` program: everything that touches the outside world.

#![cfg_attr(
    not(unix),
    allow(dead_code, reason = "much serves only `differential` and `check`, which need Unix")
)]

mod checkout;
mod commands;
mod config;
mod exit;
mod files;
#[cfg(unix)]
mod instance;
mod kept_error;
mod parallel;
mod process;
mod propose;
mod reporting;
mod run;
#[cfg(unix)]
mod source;
mod timing;
mod transport;
mod vault;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use commands::Cli;

/// A comparison makes many small values, and the system's allocator took a quarter of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Past a limit on the size of files, a write then fails with an error and does not end the program.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let error_code = exit::error_code(std::env::args_os().nth(1).as_deref());
    let code = match Cli::try_parse() {
        Ok(cli) => cli.run().unwrap_or_else(|error| {
            reporting::tell_lines(&format!("error: {error:#}"));
            error_code
        }),
        Err(usage) => {
            let is_lost = usage.print().is_err_and(|error| error.kind() != ErrorKind::BrokenPipe);
            if usage.use_stderr() || is_lost { error_code } else { 0 }
        }
    };
    ExitCode::from(code)
}
