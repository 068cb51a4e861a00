//! `samediff completions`.

use anyhow::Result;
use clap::CommandFactory;

use super::Cli;
use crate::reporting;

/// Print a completion script for a shell
#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "samediff", &mut script);
        reporting::print(&String::from_utf8(script)?)?;
        Ok(0)
    }
}
