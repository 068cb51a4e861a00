//! `samediff accept`.

mod provenance;

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use samediff_core::report::{CauseName, OpenCause};
use samediff_core::rules::{Rule, rewrite_rules};
use samediff_core::words::{counted, printable};
use samediff_core::{Input, Report};

use crate::{files, reporting};

/// Write rules that accept changes of the last run into the config. With no argument, go through them one by one
#[derive(clap::Args)]
pub struct Accept {
    /// The causes to accept, as the report names them. FINGERPRINT@SERVICE means the cause of that service alone
    #[arg(value_name = "FINGERPRINT")]
    fingerprints: Vec<CauseName>,
    /// Accept every cause that fails the run
    #[arg(long, conflicts_with = "fingerprints")]
    all: bool,
    /// Why the changes are intended
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Remove the accept rules that the run did not use
    #[arg(long)]
    prune: bool,
    /// A report in JSON, in place of that of the last `check` or `differential`
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Take the fingerprints as given, for `compare`, `openapi` and `json`, which save no report
    #[arg(long, requires_all = ["fingerprints", "to"], conflicts_with_all = ["report", "prune", "all"])]
    no_report: bool,
    /// The config or the rules file to edit, in place of the config that the run used
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
}

impl Accept {
    pub fn run(self) -> Result<u8> {
        if let Some(target) = self.to.as_ref().filter(|_| self.no_report) {
            write_rules(target, &self.as_given()?, &[])?;
            let name = target.display().to_string();
            reporting::print(&format!("to apply them, compare with --rules {}\n", printable(&name)))?;
            return Ok(0);
        }

        let here = std::env::current_dir().context("cannot open the current folder")?;
        let file = self.report.clone().map_or_else(|| provenance::last_report(&here), Ok)?;
        let (report, is_named) = (Report::open(files::read(&file)?.input())?, self.report.is_some());
        let target = self.to.clone().map_or_else(|| provenance::config(&report, is_named, &here), Ok)?;
        provenance::check_commits(&report, is_named, &here, &here.join(&target))?;

        let removed = if self.prune { unused(&report)? } else { Vec::new() };
        write_rules(&target, &self.choose(&report)?, &removed)?;
        if let [first, ..] = report.unchecked_items()[..] {
            reporting::tell(&format!("warning: {first} was not checked, and no rule makes that pass"));
        }
        Ok(0)
    }

    fn reason(&self) -> Option<&str> {
        self.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty())
    }

    fn required_reason(&self) -> Result<&str> {
        self.reason().context("say why the change is intended, with --reason")
    }

    /// A rule for each fingerprint, with a line about it.
    fn as_given(&self) -> Result<Vec<(Rule, String)>> {
        let mut rules = Vec::new();
        for name in &self.fingerprints {
            let CauseName { fingerprint, owner } = name;
            ensure!(
                owner.is_none()
                    && fingerprint.len() == 12
                    && fingerprint.bytes().all(|byte| byte.is_ascii_hexdigit()),
                "{name} is not a fingerprint; take its twelve digits from the report"
            );
            let reason = self.required_reason()?.to_owned();
            let rule = Rule { accept: Some(fingerprint.clone()), reason, ..Rule::default() };
            rules.push((rule, "accepted by its fingerprint".to_owned()));
        }
        Ok(rules)
    }

    /// Each rule with a line about its cause.
    fn choose(&self, report: &Report) -> Result<Vec<(Rule, String)>> {
        let (mut causes, wanted) = (report.open_causes(), &self.fingerprints);
        for name in wanted {
            ensure!(
                causes.iter().any(|cause| cause.is_named(name)) || report.has_accepted(name),
                "the report has no cause {name}; take the fingerprint from its latest run, or name that run's report with --report"
            );
        }
        causes.retain(|cause| {
            if wanted.is_empty() { cause.fails() } else { wanted.iter().any(|name| cause.is_named(name)) }
        });

        if self.all || !wanted.is_empty() {
            let reason = self.required_reason()?;
            Ok(causes.iter().map(|cause| (cause.accept_rule(reason), cause.outline())).collect())
        } else if self.prune {
            Ok(Vec::new())
        } else if stdin().is_terminal() {
            review(&causes, self.reason())
        } else {
            bail!(
                "name the fingerprints to accept, or give --all; at a terminal, samediff asks about each cause"
            )
        }
    }
}

fn write_rules(target: &Path, added: &[(Rule, String)], removed: &[Rule]) -> Result<()> {
    if added.is_empty() && removed.is_empty() {
        return reporting::print("nothing to write\n");
    }
    let (name, old) = (target.display().to_string(), read_if_there(target)?);
    let new = rewrite_rules(Input::new(&name, &old), added, removed)?;
    files::write(target, &new.bytes)?;

    let changes = [("added", new.added), ("removed", new.removed)];
    let changes = changes.map(|(verb, count)| format!("{verb} {}", counted(count, "rule")));
    reporting::print(&format!("{} → {}\n", changes.join(", "), printable(&name)))
}

fn read_if_there(path: &Path) -> Result<Vec<u8>> {
    Ok(if path.exists() { files::read(path)?.bytes } else { Vec::new() })
}

fn unused(report: &Report) -> Result<Vec<Rule>> {
    if let [first, ..] = report.unchecked_items()[..] {
        bail!(
            "{first} was not checked, so a rule may only seem unused; prune after a run that checks everything"
        );
    }
    ensure!(
        !report.is_partial(),
        "the last run was narrowed with --only or --quick; prune after a whole run"
    );
    Ok(report.unused_accept_rules())
}

fn review(causes: &[OpenCause<'_>], given: Option<&str>) -> Result<Vec<(Rule, String)>> {
    let (mut rules, mut last_reason) = (Vec::new(), given.map(str::to_owned));
    for (cause, number) in causes.iter().zip(1..) {
        reporting::print(&cause.to_text(reporting::takes_colour()))?;
        let question = format!("\n{number} of {}: [a]ccept, [s]kip, or [q]uit and save? ", causes.len());
        let choice = loop {
            match ask(&question)?.map(|answer| answer.to_lowercase().chars().next()) {
                None => break 'q',
                Some(Some(choice @ ('a' | 's' | 'q'))) => break choice,
                Some(_) => {}
            }
        };
        let reason = match choice {
            's' => continue,
            'a' if given.is_some() => last_reason,
            'a' => ask_why(last_reason)?,
            _ => None,
        };
        let Some(reason) = reason else { break };
        rules.push((cause.accept_rule(&reason), cause.outline()));
        last_reason = Some(reason);
    }
    Ok(rules)
}

/// An empty answer takes the `last` reason.
fn ask_why(last: Option<String>) -> Result<Option<String>> {
    let hint = last.as_ref().map(|last| format!(" [{}]", printable(last))).unwrap_or_default();
    loop {
        match ask(&format!("Why is it intended?{hint} "))? {
            Some(answer) if answer.is_empty() && last.is_some() => return Ok(last),
            Some(answer) if answer.is_empty() => {}
            answer => return Ok(answer),
        }
    }
}

/// Nothing at the end of the input.
fn ask(question: &str) -> Result<Option<String>> {
    reporting::print(question)?;
    let answer = stdin().lines().next().transpose().context("cannot read the answer")?;
    Ok(answer.map(|answer| answer.trim().to_owned()))
}
