//! The `samediff` program: everything that touches the outside world.

mod browser;
mod capture;
mod commands;
#[cfg(unix)]
mod differential;
mod exit;
mod files;
mod git;
mod parallel;
mod reporting;
mod specs;

use std::process::ExitCode;

use clap::Parser;

use commands::Cli;

/// A comparison makes many small values, and the system's allocator took a quarter of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let error_code = exit::error_code(std::env::args_os().nth(1).as_deref());
    let code = match Cli::try_parse() {
        Ok(cli) => cli.run().unwrap_or_else(|error| {
            reporting::tell(&format!("error: {error:#}"));
            error_code
        }),
        Err(usage) => {
            // There is nowhere left to report a failure to print.
            let _ = usage.print();
            if usage.use_stderr() { error_code } else { 0 }
        }
    };
    ExitCode::from(code)
}
