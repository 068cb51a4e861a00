//! `samediff init`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use samediff_core::contract::is_openapi;
use samediff_core::document::Json;
use samediff_core::plan::{Replay, replay_har, routes_from_openapi};
use samediff_core::words::counted;

use crate::checkout::git::Git;
use crate::checkout::specs::SpecFiles;
use crate::{files, reporting};

const STARTER: &str = include_str!("starter.yml");

/// Write a first config: samediff.yml, or the routes of a capture config
#[derive(clap::Args)]
pub struct Init {
    /// Take routes from an OpenAPI or Swagger document: a file, or REV:path in git
    #[arg(long, value_name = "FILE", group = "source")]
    openapi: Option<PathBuf>,
    /// Take routes from a browser's or a proxy's recording
    #[arg(long, value_name = "FILE", group = "source")]
    har: Option<PathBuf>,
    /// Take the recording's requests to this origin, not to the one with the most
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
    let listed = Git::at(Path::new(".")).text(&[
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--deduplicate",
    ]);
    let listed =
        listed.context("run `samediff init` inside a git repository, or give it --openapi or --har")?;
    let mut contracts: Vec<_> = listed.split('\0').filter(|path| is_contract(Path::new(path))).collect();
    contracts.sort_unstable();
    let section = match contracts.as_slice() {
        [] => "# apiContracts:\n#   openapi:\n#     - openapi.yaml\n".to_owned(),
        paths => paths.iter().fold("apiContracts:\n  openapi:\n".to_owned(), |list, path| {
            format!("{list}    - {}\n", Json::of(path).as_str())
        }),
    };
    let shadowed = listed
        .split('\0')
        .find(|path| path.starts_with(".codedecay/config.") || path.starts_with("codedecay.config."));
    let shadowed = shadowed
        .map(|path| format!("warning: samediff.yml is read in place of {path}; copy its probes over."));
    let next = "Next: add a service or a probe, set safety.allowCommands, and run\n  samediff differential --base main --head HEAD";
    Ok(Draft {
        default_name: "samediff.yml",
        text: STARTER.replace("# CONTRACTS\n", &section),
        summary: format!("a config with {}", counted(contracts.len(), "contract")),
        notes: shadowed.into_iter().chain([next.to_owned()]).collect(),
    })
}

/// By content, since contracts have any name. Other people's contracts are left out.
fn is_contract(path: &Path) -> bool {
    let is_data = path
        .extension()
        .is_some_and(|ending| ["json", "yaml", "yml"].iter().any(|known| ending.eq_ignore_ascii_case(known)));
    let is_vendored = path.iter().any(|part| part == "node_modules" || part == "vendor");
    is_data && !is_vendored && files::read(path).is_ok_and(|file| is_openapi(file.input()))
}
