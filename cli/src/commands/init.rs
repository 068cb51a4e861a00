//! `samediff init`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use samediff_core::plan::{Replay, replay_har, routes_from_openapi};
use samediff_core::words::counted;

use crate::checkout::specs::SpecFiles;
use crate::propose::{Proposal, SCHEMA_FILE};
use crate::{files, reporting};

/// Write a first config: samediff.yml, or the routes of a capture config
#[derive(clap::Args)]
pub struct Init {
    /// Take routes from an OpenAPI or Swagger document: a file, or REV:path in git
    #[arg(long, value_name = "FILE", group = "source")]
    openapi: Option<PathBuf>,
    /// Take routes from a browser's or a proxy's recording
    #[arg(long, value_name = "FILE", group = "source")]
    har: Option<PathBuf>,
    /// Take the recording's requests to this origin, not to that of its first page
    #[arg(long, value_name = "URL", requires = "har")]
    origin: Option<String>,
    /// Also list the requests that write
    #[arg(long, requires = "source")]
    writes: bool,
    /// Where to write: behavior.json for routes, else samediff.yml. An existing file is never replaced
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// A config that is ready to be written.
struct Draft {
    default_name: &'static str,
    text: String,
    /// What it holds, such as `12 routes`.
    summary: String,
    notes: Vec<String>,
}

impl Init {
    pub fn run(self) -> Result<u8> {
        let draft = match (&self.openapi, &self.har) {
            (Some(path), _) => routes_from_openapi(&SpecFiles::open(path)?.spec(), self.writes)?.into(),
            (_, Some(path)) => {
                replay_har(files::read(path)?.input(), self.origin.as_deref(), self.writes)?.into()
            }
            _ => starter()?,
        };
        let out = self.out.unwrap_or_else(|| draft.default_name.into());
        files::create(&out, draft.text.as_bytes())?;
        let schema = out.with_file_name(SCHEMA_FILE);
        if self.openapi.is_none() && self.har.is_none() && schema.symlink_metadata().is_err() {
            files::create(&schema, super::schema::FileKind::Config.schema()?.as_bytes())?;
        }
        reporting::print(&format!("wrote {} → {}\n", draft.summary, out.display()))?;
        draft.notes.iter().for_each(|note| reporting::tell_lines(note));
        Ok(0)
    }
}

impl From<Replay> for Draft {
    fn from(replay: Replay) -> Self {
        let summary = counted(replay.routes, "route");
        Self { default_name: "behavior.json", text: replay.config, summary, notes: replay.notes }
    }
}

fn starter() -> Result<Draft> {
    let proposal = Proposal::new()
        .context("run `samediff init` inside a git repository, or give it --openapi or --har")?;
    let service = match proposal.service_count() {
        0 => String::new(),
        count => format!("{} and ", counted(count, "service")),
    };
    let next = "Next: read it, set safety.allowCommands, and run `samediff check`.";
    Ok(Draft {
        default_name: "samediff.yml",
        text: proposal.to_yaml(),
        summary: format!("a config with {service}{}", counted(proposal.contracts.len(), "contract")),
        notes: proposal.notes.into_iter().chain([next.to_owned()]).collect(),
    })
}
