//! The verbs. Each has a file with its flags and its steps.

mod accept;
mod capture;
#[cfg(unix)]
mod check;
mod compare;
mod completions;
#[cfg(unix)]
mod differential;
mod init;
mod json;
mod openapi;
mod schema;

use anyhow::Result;

#[derive(clap::Parser)]
#[command(name = "samediff", version, about)]
pub struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    #[cfg(unix)]
    Check(check::Check),
    Capture(capture::Capture),
    Openapi(openapi::Openapi),
    #[cfg(unix)]
    Differential(differential::Differential),
    Accept(accept::Accept),
    Init(init::Init),
    Compare(compare::Compare),
    Json(json::JsonVerb),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

impl Cli {
    /// Returns the exit code.
    pub fn run(self) -> Result<u8> {
        match self.verb {
            #[cfg(unix)]
            Verb::Check(verb) => verb.run(),
            Verb::Capture(verb) => verb.run(),
            Verb::Openapi(verb) => verb.run(),
            #[cfg(unix)]
            Verb::Differential(verb) => verb.run(),
            Verb::Accept(verb) => verb.run(),
            Verb::Init(verb) => verb.run(),
            Verb::Compare(verb) => verb.run(),
            Verb::Json(verb) => verb.run(),
            Verb::Schema(verb) => verb.run(),
            Verb::Completions(verb) => verb.run(),
        }
    }
}
