//! The flags that say what to compare, and which parts of a config they leave.

use std::path::PathBuf;

use samediff_core::sides::Sides;
use samediff_core::words::matches_wildcards;

use crate::checkout::refs::Wanted;
use crate::config::time_limit::TimeLimit;

/// The flags that say what to compare.
#[derive(clap::Args)]
pub struct Selection {
    /// The ref to compare against
    #[arg(long, value_name = "REF")]
    base: String,
    /// The ref with the change
    #[arg(long, value_name = "REF")]
    head: String,
    /// Run as if started in this folder
    #[arg(long, value_name = "FOLDER")]
    pub cwd: Option<PathBuf>,
    /// Use this config, not the nearest samediff.yml or codedecay config
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    /// Check only this probe, service or contract, or this route with the steps that it depends on
    #[arg(long, value_name = "NAME")]
    pub(super) only: Vec<String>,
    /// How many probes and services to run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub(super) jobs: u16,
    /// End within this time, such as 90s or 5m, with a report of what was settled
    #[arg(long, value_name = "TIME")]
    pub(super) time_limit: Option<TimeLimit>,
    /// Compare against the commit where head forked from base
    #[arg(long)]
    merge_base: bool,
    /// Take head with the checkout's uncommitted edits and new files
    #[arg(long)]
    include_uncommitted: bool,
    /// Afterwards, leave both sides of each service up and print their URLs, until Ctrl-C
    #[arg(long)]
    pub(super) keep_running: bool,
    /// Run `setup` anew, and keep nothing of it for later runs
    #[arg(long)]
    pub(super) no_cache: bool,
}

impl Selection {
    pub(super) fn refs(&self) -> Wanted<'_> {
        Wanted {
            names: Sides::new(&self.base, &self.head),
            merge_base: self.merge_base,
            include_uncommitted: self.include_uncommitted,
        }
    }

    /// Whether a part with these names is wanted as a whole.
    pub(super) fn takes(&self, names: &[&str]) -> bool {
        self.only.is_empty() || self.only.iter().any(|wanted| names.contains(&wanted.as_str()))
    }

    /// `flags`, after those that say where the config is.
    pub(super) fn with_paths(&self, flags: &[String]) -> Vec<String> {
        let paths = [("--cwd", &self.cwd), ("--config", &self.config)].into_iter();
        let given =
            paths.filter_map(|(flag, path)| Some([flag.to_owned(), path.as_ref()?.display().to_string()]));
        given.flatten().chain(flags.iter().cloned()).collect()
    }
}

/// Whether `--only WANTED` means a route of `service`. As in a rule, the service may be left out, and `*` is any text.
pub(super) fn means_route(wanted: &str, service: &str, route: &str) -> bool {
    let (wanted, route) = (wanted.trim().to_lowercase(), route.to_lowercase());
    matches_wildcards(&wanted, &route)
        || matches_wildcards(&wanted, &format!("{}: {route}", service.to_lowercase()))
}
