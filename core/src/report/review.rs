//! The causes of a report as someone decides on them, one by one.

use super::{Cause, Details, Report, Verdict};
use crate::rules::{Rule, Seen};

/// What a `differential` report was made from.
pub struct Provenance<'r> {
    pub head_commit: Option<&'r str>,
    /// The config's whole path on the machine of the run.
    pub config_source: Option<&'r str>,
    /// The config from the top of the repository, or just its name if it lay outside.
    pub config_path: Option<&'r str>,
}

/// `FINGERPRINT`, or `FINGERPRINT@OWNER` for the cause of just one service or contract.
#[derive(Clone)]
pub struct CauseName {
    pub fingerprint: String,
    pub owner: Option<String>,
}

impl CauseName {
    fn fits(&self, cause: &Cause) -> bool {
        cause.fingerprint == self.fingerprint
            && (self.owner.is_none() || self.owner.as_deref() == cause.scope_owner())
    }
}

impl From<&str> for CauseName {
    fn from(text: &str) -> Self {
        let text = text.trim().trim_start_matches('#');
        let (fingerprint, owner) = text.split_once('@').unzip();
        Self { fingerprint: fingerprint.unwrap_or(text).to_lowercase(), owner: owner.map(str::to_owned) }
    }
}

impl std::fmt::Display for CauseName {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.owner {
            Some(owner) => write!(out, "{}@{owner}", self.fingerprint),
            None => out.write_str(&self.fingerprint),
        }
    }
}

/// A cause that no rule accepts.
pub struct OpenCause<'r> {
    report: &'r Report,
    cause: &'r Cause,
}

impl OpenCause<'_> {
    pub fn is_named(&self, name: &CauseName) -> bool {
        name.fits(self.cause)
    }

    pub fn fails(&self) -> bool {
        self.cause.fails()
    }

    /// In one line, with where it shows.
    pub fn outline(&self) -> String {
        self.cause.outline(self.report.findings.command)
    }

    /// As the text report has it.
    pub fn to_text(&self, colour: bool) -> String {
        super::render::cause_as_text(self.report, self.cause, colour)
    }

    pub fn accept_rule(&self, reason: &str) -> Rule {
        Rule { seen: self.seen(), ..self.cause.accept_rule(reason) }
    }

    fn seen(&self) -> Option<Seen> {
        let (steps, place) = (self.cause.reproducer.as_ref()?.routes.clone(), self.cause.places.first()?);
        let service = self.report.findings.items.iter().find(|it| it.name == place.item)?.owner.as_ref()?;
        let operation = place.item.strip_prefix(&format!("{service}: "))?.to_owned();
        Some(Seen { operation, kind: self.cause.kind.clone(), steps })
    }
}

impl Report {
    #[doc(hidden)]
    pub fn open_causes(&self) -> Vec<OpenCause<'_>> {
        self.findings.causes.iter().map(|cause| OpenCause { report: self, cause }).collect()
    }

    #[doc(hidden)]
    pub fn has_accepted(&self, name: &CauseName) -> bool {
        self.findings.accepted.iter().any(|cause| name.fits(cause))
    }

    /// The names of what was not checked. No rule can make those pass, and a rule for them only seems unused.
    #[doc(hidden)]
    pub fn unchecked_items(&self) -> Vec<&str> {
        let unchecked = self.findings.unchecked().into_iter().map(|item| item.name.as_str());
        let nothing_ran = (self.findings.verdict == Verdict::Skipped).then_some("the whole run");
        unchecked.chain(nothing_ran).collect()
    }

    #[doc(hidden)]
    pub fn provenance(&self) -> Option<Provenance<'_>> {
        let Details::Differential(details) = &self.details else { return None };
        Some(Provenance {
            head_commit: details.head_commit.as_deref(),
            config_source: details.config_source.as_deref(),
            config_path: details.config_path.as_deref(),
        })
    }

    /// Whether a part of the config was left out on request.
    #[doc(hidden)]
    pub fn is_partial(&self) -> bool {
        matches!(&self.details, Details::Differential(details) if details.partial)
    }

    #[doc(hidden)]
    pub fn unused_accept_rules(&self) -> Vec<Rule> {
        self.findings.unused_rules.iter().filter(|rule| rule.accept.is_some()).cloned().collect()
    }
}
