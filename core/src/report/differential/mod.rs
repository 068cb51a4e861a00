//! One report from the probes, services and contracts of a `differential` run.
//!
//! Its JSON has all the keys of codedecay's, with services and the shared findings beside them.

mod contract;
mod merge;
mod probe;
mod rerun;
mod service;

use schemars::JsonSchema;
use serde::Serialize;

pub use contract::ContractResult;
pub use probe::{ProbeArtifacts, ProbeResult, ProbeSide, SideStatus};
pub use rerun::{leaked_routes, needs_rerun};
pub use service::ServiceResult;

use crate::document::Json;
use crate::report::{Command, Findings, InputDigest, Note, NoteKind, Verdict};
use crate::words::counted;
use crate::{Options, Report};

/// All that a run observed.
pub struct Differential {
    /// Base and head.
    pub refs: [InputDigest; 2],
    pub generated_at: String,
    pub duration_ms: u64,
    pub config_source: Option<String>,
    pub config_path: Option<String>,
    pub artifacts: Option<String>,
    pub rerun_command: String,
    pub notes: Vec<Note>,
    /// Part of the config was left out on request, so nothing can be said of unused rules.
    pub partial: bool,
    pub probes: Vec<ProbeResult>,
    pub services: Vec<ServiceResult>,
    pub contracts: Vec<ContractResult>,
}

/// codedecay's word for what became of a probe, a contract or the run. Later is worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Skipped,
    Passed,
    Changed,
    Failed,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Skipped => Self::Skipped,
            Verdict::Same | Verdict::Compatible => Self::Passed,
            Verdict::Changed => Self::Changed,
            Verdict::NotChecked => Self::Failed,
        }
    }
}

impl Status {
    fn of(report: &Report) -> Self {
        report.verdict().into()
    }

    fn verdict(self) -> Verdict {
        match self {
            Self::Skipped => Verdict::Skipped,
            Self::Passed => Verdict::Same,
            Self::Changed => Verdict::Changed,
            Self::Failed => Verdict::NotChecked,
        }
    }
}

/// The keys that only `differential`'s JSON has.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DifferentialDetails<'r> {
    tool: &'static str,
    version: &'static str,
    generated_at: &'r str,
    base: &'r str,
    head: &'r str,
    base_commit: Option<&'r str>,
    head_commit: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    config_source: Option<&'r str>,
    /// The config from the top of the repository, or just its name if it lies outside.
    #[serde(skip_serializing_if = "Option::is_none")]
    config_path: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    artifacts_directory: Option<&'r str>,
    summary: Summary,
    results: Vec<probe::ProbeJson<'r>>,
    services: Vec<service::ServiceJson<'r>>,
    /// Each as `openapi --format json` prints it.
    api_contracts: Vec<Json>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    status: Status,
    total: usize,
    unchanged: usize,
    changed: usize,
    skipped: usize,
    failed: usize,
    duration_ms: u64,
    api_contracts: contract::ContractSummary,
}

fn count(statuses: &[Status], status: Status) -> usize {
    statuses.iter().filter(|found| **found == status).count()
}

impl Differential {
    /// `options` are those that each part was compared with.
    pub fn report(&self, options: &Options) -> Report {
        let mut findings = Findings::new(Command::Differential);
        findings.inputs = self.refs.to_vec();
        findings.notes.clone_from(&self.notes);
        findings.rerun_command = Some(self.rerun_command.clone());
        self.services.iter().for_each(|service| service.add_to(&mut findings));
        self.probes.iter().for_each(|probe| probe.add_to(&mut findings));
        self.contracts.iter().for_each(|contract| contract.add_to(&mut findings, self.contracts.len() > 1));
        findings.notes.extend(probe::failed_alike(&self.probes));

        let summary = self.summary();
        let is_whole = !self.partial && summary.skipped + summary.failed == 0;
        let services = self.services.iter().filter_map(|service| service.report.as_ref());
        let observed: Vec<_> =
            services.chain(self.probes.iter().filter_map(|probe| probe.report.as_ref())).collect();
        merge::settle(&mut findings, options.active_rules(), is_whole.then_some(&observed));
        findings.verdict = match summary.status {
            Status::Passed if !findings.causes.is_empty() => Verdict::Compatible,
            // As in `compare`, a change that was found is the news.
            Status::Failed if findings.items.iter().any(|item| item.verdict == Verdict::Changed) => {
                Verdict::Changed
            }
            status => status.verdict(),
        };
        findings.headline = self.headline();
        let exit_code = u8::from(summary.status > Status::Passed);
        Report::new(findings, &self.details(summary, options.all), exit_code, options.all)
    }

    fn statuses(&self) -> [(&'static str, Vec<Status>); 3] {
        [
            ("service", self.services.iter().map(ServiceResult::status).collect()),
            ("probe", self.probes.iter().map(ProbeResult::status).collect()),
            ("contract", self.contracts.iter().map(ContractResult::status).collect()),
        ]
    }

    fn summary(&self) -> Summary {
        let all = self.statuses().map(|(_, statuses)| statuses).concat();
        Summary {
            status: all.iter().copied().max().unwrap_or(Status::Skipped),
            total: all.len(),
            unchanged: count(&all, Status::Passed),
            changed: count(&all, Status::Changed),
            skipped: count(&all, Status::Skipped),
            failed: count(&all, Status::Failed),
            duration_ms: self.duration_ms,
            api_contracts: contract::ContractSummary::of(&self.contracts),
        }
    }

    /// `12 routes: 3 changed, 9 same; 2 probes: 2 same; 1 contract: 1 breaking`.
    fn headline(&self) -> String {
        let [_, probes, contracts] = self.statuses();
        let routes = self.services.iter().flat_map(ServiceResult::route_statuses).collect();
        let broken =
            self.services.iter().filter(|service| service.error.is_some()).map(|_| Status::Failed).collect();
        let has_edits = self.contracts.iter().any(ContractResult::has_compatible_changes);
        let contract_passed = if has_edits { "compatible" } else { "same" };
        let part = |(noun, statuses): (&str, Vec<Status>)| {
            let [changed, passed] =
                if noun == "contract" { ["breaking", contract_passed] } else { ["changed", "same"] };
            let words = [
                (Status::Changed, changed),
                (Status::Failed, "not checked"),
                (Status::Passed, passed),
                (Status::Skipped, "skipped"),
            ];
            let counts = words.into_iter().map(|(status, word)| (count(&statuses, status), word));
            let counts: Vec<_> = counts.filter(|(count, _)| *count > 0).collect();
            let total = counted(statuses.len(), noun);
            match counts.as_slice() {
                [] => None,
                [(_, word)] => Some(format!("{total} {word}")),
                _ => Some(format!(
                    "{total}: {}",
                    Vec::from_iter(counts.iter().map(|(count, word)| format!("{count} {word}"))).join(", ")
                )),
            }
        };
        let parts: Vec<_> = [("service", broken), ("route", routes), probes, contracts]
            .into_iter()
            .filter_map(part)
            .collect();
        if parts.is_empty() { "Nothing was compared".to_owned() } else { parts.join("; ") }
    }

    fn details(&self, summary: Summary, all: bool) -> DifferentialDetails<'_> {
        let [base, head] = &self.refs;
        DifferentialDetails {
            tool: "samediff",
            version: env!("CARGO_PKG_VERSION"),
            generated_at: &self.generated_at,
            base: &base.name,
            head: &head.name,
            base_commit: base.commit.as_deref(),
            head_commit: head.commit.as_deref(),
            config_source: self.config_source.as_deref(),
            config_path: self.config_path.as_deref(),
            artifacts_directory: self.artifacts.as_deref(),
            summary,
            results: self.probes.iter().map(|probe| probe.json(all)).collect(),
            services: self.services.iter().map(ServiceResult::json).collect(),
            api_contracts: self.contracts.iter().map(|contract| contract.json(&self.rerun_command)).collect(),
        }
    }
}

pub fn warning(text: impl Into<String>) -> Note {
    Note { kind: NoteKind::Warning, text: text.into() }
}
