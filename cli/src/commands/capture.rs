//! `samediff capture`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use samediff_core::limits::{FILE_BYTES, MIB};
use samediff_core::observation::secrets::Secrets;
use samediff_core::observation::snapshot::Entry;
use samediff_core::words::counted;
use serde_json::json;

use crate::config::capture::CaptureConfig;
use crate::config::mask_key::{self, CaptureKey};
use crate::run::capture::{self, Settings, Site};
use crate::{files, reporting, vault};
use samediff_core::experiment::SAMPLES;

const ERRORS_SHOWN: usize = 20;

/// Ask a running service's routes and save the replies as a snapshot
#[derive(clap::Args)]
pub struct Capture {
    /// A JSON or YAML file with `baseUrl` and `routes`
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Where to write the snapshot
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Use this in place of the config's `baseUrl`
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// How many times to ask each GET, HEAD and OPTIONS route
    #[arg(long, value_name = "N", default_value_t = SAMPLES, value_parser = value_parser!(u32).range(1..))]
    samples: u32,
    /// How many neighbouring reads to run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    jobs: u16,
}

impl Capture {
    pub fn run(self) -> Result<u8> {
        let file = files::read(&self.config)?;
        let (mut config, unknown) = CaptureConfig::read(&file)?;
        if let Some(fault) = config.fault_of_users() {
            bail!("{}: {fault}; only a service in samediff.yml has `users`", file.name);
        }
        config.anchor(self.config.parent().unwrap_or(&self.config));
        vault::learn(&capture::given_secrets(&config));
        unknown.iter().for_each(|key| reporting::tell(&format!("warning: {}", key.error)));
        if config.cookies && self.jobs > 1 {
            reporting::tell(
                "warning: --jobs has no effect with `cookies: true`, since any read may set a cookie",
            );
        }
        let base_url = self.base_url.as_ref().or(config.base_url.as_ref());
        let base_url = base_url
            .with_context(|| format!("{}: `baseUrl` is missing; add it or pass --base-url", file.name))?;
        let replaces_config = self
            .out
            .canonicalize()
            .is_ok_and(|out| self.config.canonicalize().is_ok_and(|config| config == out));
        ensure!(!replaces_config, "{}: --out would replace the config; name another file", file.name);
        // Before any request, since writes to the service cannot be taken back.
        files::check_writable(&self.out)?;

        let CaptureKey { key, warning } = mask_key::for_capture()?;
        let style = ProgressStyle::with_template("capturing {bar:30} {pos}/{len}")?;
        let progress = ProgressBar::new(config.routes.len() as u64).with_style(style);
        let settings = Settings { key, samples: self.samples, jobs: self.jobs.into(), progress };
        let site = Site { url: base_url.to_owned(), ..Site::default() };
        let captured = capture::capture(&config, &site, Secrets::default(), &settings);
        settings.progress.finish_and_clear();
        let source = if self.base_url.is_some() { "--base-url" } else { &file.name };
        let mut snapshot = captured.with_context(|| source.to_owned())?.snapshot;

        let text = capture::to_file(&mut snapshot);
        let most = FILE_BYTES / MIB;
        ensure!(
            text.len() <= FILE_BYTES,
            "the snapshot is larger than the limit of {most} MiB; split the routes"
        );
        files::write(&self.out, text.as_bytes())?;
        let is_keyed = || text.contains(&settings.key.mark());
        if let Some(warning) = warning.filter(|_| is_keyed()) {
            reporting::tell(&format!("warning: {warning}"));
        }
        tell_faults(&snapshot.routes);
        self.summarise(&snapshot.routes)
    }

    fn summarise(&self, routes: &[Entry<'_>]) -> Result<u8> {
        let count = |test: fn(&Entry<'_>) -> bool| routes.iter().filter(|route| test(route)).count();
        let (total, errored, skipped) =
            (routes.len(), count(|route| route.error.is_some()), count(|route| route.skipped));
        let (ok, out) = (total - errored - skipped, self.out.display().to_string());
        let mut summary = json!({"out": out, "total": total, "ok": ok, "errored": errored});
        let mut asides = Vec::from_iter((errored > 0).then(|| counted(errored, "error")));
        if skipped > 0 {
            summary["skipped"] = skipped.into();
            asides.push(format!("{skipped} skipped"));
        }
        let asides = if asides.is_empty() { String::new() } else { format!(" ({})", asides.join(", ")) };
        let line = format!("captured {ok}/{total} routes{asides} → {out}\n");
        reporting::print(&if self.json { format!("{summary:#}\n") } else { line })?;
        ensure!(ok > 0, "no route answered");
        Ok(0)
    }
}

fn tell_faults(routes: &[Entry<'_>]) {
    let fault = |route: &Entry<'_>| {
        let unexpected =
            route.status.filter(|status| !route.expect.is_empty() && !route.expect.contains(status));
        let fault = route
            .error
            .clone()
            .or(unexpected.map(|status| format!("answered {status}, which `expect` does not allow")))?;
        let label = route
            .name
            .clone()
            .unwrap_or_else(|| format!("{} {}", route.method, route.path.as_deref().unwrap_or_default()));
        Some(format!("! {label}: {fault}"))
    };
    let faults: Vec<_> = routes.iter().filter_map(fault).collect();
    faults.iter().take(ERRORS_SHOWN).for_each(|line| reporting::tell(line));
    if faults.len() > ERRORS_SHOWN {
        reporting::tell(&format!("… and {} more, in the snapshot", faults.len() - ERRORS_SHOWN));
    }
}
