//! The flags that say what to run, and which parts of a config they leave.

use std::path::PathBuf;

use samediff_core::words::matches_wildcards;

use crate::config::time_limit::TimeLimit;

#[derive(clap::Args)]
pub struct Selection {
    /// Run as if started in this folder
    #[arg(long, value_name = "FOLDER")]
    pub cwd: Option<PathBuf>,
    /// Use this config, not the nearest samediff.yml or codedecay config
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
    /// Check only this probe, service or contract, or this route with the steps that it depends on
    #[arg(long, value_name = "NAME")]
    pub(super) only: Vec<String>,
    /// Explore with a small budget, and confirm a difference in two starts
    #[arg(long)]
    pub(super) quick: bool,
    /// Add the routes in this JSON or YAML file to a service's, for this run
    #[arg(long, value_name = "FILE")]
    pub(super) routes: Vec<PathBuf>,
    /// How many probes and services to run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub(super) jobs: u16,
    /// End within this time, such as 90s or 5m, with a report of what was settled
    #[arg(long, value_name = "TIME")]
    pub(super) time_limit: Option<TimeLimit>,
    /// Afterwards, leave both sides of each service up and print their URLs, until Ctrl-C
    #[arg(long)]
    pub(super) keep_running: bool,
    /// Run `setup` anew, and keep nothing of it for later runs
    #[arg(long)]
    pub(super) no_cache: bool,
}

impl Selection {
    /// What the run shows says nothing of what a whole run would reach, or of the rules that it would use.
    pub(super) fn is_partial(&self) -> bool {
        self.quick || !self.only.is_empty()
    }

    /// The start of a shell command that accepts a cause of this run.
    pub(super) fn accept_command(&self) -> String {
        let folder = self.cwd.as_ref().and_then(|folder| std::path::absolute(folder).ok());
        match folder.as_ref().and_then(|folder| shlex::try_quote(folder.to_str()?).ok()) {
            Some(folder) => format!("cd {folder} && samediff accept"),
            None => "samediff accept".to_owned(),
        }
    }

    /// Whether a part with these names is wanted as a whole.
    pub(super) fn takes(&self, names: &[&str]) -> bool {
        self.only.is_empty() || self.only.iter().any(|wanted| names.contains(&wanted.as_str()))
    }

    /// `flags`, after those of its own that bear on the verdict.
    pub(super) fn with_own_flags(&self, flags: &[String]) -> Vec<String> {
        let paths =
            [("--cwd", &self.cwd), ("--config", &self.config)].map(|(flag, path)| (flag, path.as_ref()));
        let paths = paths.into_iter().chain(self.routes.iter().map(|path| ("--routes", Some(path))));
        let given = paths.filter_map(|(flag, path)| Some([flag.to_owned(), path?.display().to_string()]));
        given.flatten().chain(self.quick.then(|| "--quick".to_owned())).chain(flags.iter().cloned()).collect()
    }
}

/// Whether `--only WANTED` means a route of `service`. As in a rule, the service may be left out, and `*` is any text.
pub(super) fn means_route(wanted: &str, service: &str, route: &str) -> bool {
    let (wanted, route) = (wanted.trim().to_lowercase(), route.to_lowercase());
    matches_wildcards(&wanted, &route)
        || matches_wildcards(&wanted, &format!("{}: {route}", service.to_lowercase()))
}
