//! One report from the probes, services and contracts of a `differential` run.
//!
//! Its JSON has all the keys of codedecay's, with services and the shared findings beside them.

mod contract;
mod explored;
mod gaps;
mod headline;
mod left_out;
mod merge;
mod probe;
mod require;
mod service;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use contract::ContractResult;
pub use explored::{Explored, open_suspects};
pub use gaps::{Gap, GapKind};
pub use left_out::LeftOut;
pub(crate) use probe::ProbeJson;
pub use probe::{ProbeArtifacts, ProbeResult, ProbeSide, SideStatus};
pub use require::Require;
pub use service::ServiceResult;

use crate::document::Json;
use crate::report::{
    ChangedLines, Command, Details, Findings, InputDigest, Item, Note, NoteKind, Status, TimeSpent, Verdict,
};
use crate::sides::Sides;
use crate::{Options, Report};

/// All that a run observed.
pub struct Differential {
    pub refs: Sides<InputDigest>,
    /// Only `check` has it, whose exit code tells changed from not checked.
    pub working_tree: Option<WorkingTree>,
    pub generated_at: String,
    pub time: TimeSpent,
    pub config_source: Option<String>,
    pub config_path: Option<String>,
    pub artifacts: Option<String>,
    pub rerun_command: String,
    /// What comes before a fingerprint in the command that accepts a cause.
    pub accept_command: String,
    pub notes: Vec<Note>,
    /// Part of the config was left out on request, so nothing can be said of unused rules.
    pub partial: bool,
    /// The config has more than one service, whether or not all were run.
    pub has_many_services: bool,
    pub probes: Vec<ProbeResult>,
    pub services: Vec<ServiceResult>,
    /// The names of the services that were skipped, since the change touches none of their `paths`.
    pub untouched: Vec<String>,
    pub contracts: Vec<ContractResult>,
    pub changed_lines: Option<ChangedLines>,
    pub require: Require,
    /// Why the run ended before it was done.
    pub stopped: Option<String>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone)]
pub struct WorkingTree {
    /// It has the files of base, so nothing was run.
    pub is_unchanged: bool,
    /// The paths of the submodules with edits that head lacks.
    pub edited_submodules: Vec<String>,
}

/// The keys that only `differential`'s JSON has.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DifferentialDetails {
    pub tool: String,
    pub version: String,
    pub generated_at: String,
    pub base: String,
    pub head: String,
    pub base_commit: Option<String>,
    pub head_commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_source: Option<String>,
    /// The config from the top of the repository, or just its name if it lies outside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifacts_directory: Option<String>,
    /// `--only` or `--quick` left a part of the run out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    pub summary: Summary,
    pub results: Vec<probe::ProbeJson>,
    pub services: Vec<service::ServiceJson>,
    /// Each as `openapi --format json` prints it.
    #[schemars(with = "Vec<Json>")]
    pub api_contracts: Vec<contract::ContractJson>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub status: Status,
    pub total: usize,
    pub unchanged: usize,
    pub changed: usize,
    pub skipped: usize,
    pub failed: usize,
    pub duration_ms: u64,
    pub api_contracts: contract::ContractSummary,
}

fn count(statuses: &[Status], status: Status) -> usize {
    statuses.iter().filter(|found| **found == status).count()
}

impl Differential {
    /// `options` are those that each part was compared with.
    pub fn report(&self, options: &Options) -> Report {
        let mut findings = Findings::new(Command::Differential);
        findings.inputs = Vec::from_iter(self.refs.clone());
        findings.time = Some(self.time);
        findings.notes.clone_from(&self.notes);
        findings.rerun_command = Some(self.rerun_command.clone());
        self.services.iter().for_each(|service| service.add_to(&mut findings, self.has_many_services));
        self.untouched.iter().for_each(|name| service::add_untouched(&mut findings, name));
        self.probes.iter().for_each(|probe| probe.add_to(&mut findings));
        self.contracts.iter().for_each(|contract| contract.add_to(&mut findings, self.contracts.len() > 1));
        findings.notes.extend(probe::failed_alike(&self.probes));
        findings.changed_lines.clone_from(&self.changed_lines);

        let of_routes: usize = self.services.iter().map(|service| service.failed_alike).sum();
        let failed_alike = of_routes + self.probes.iter().filter(|probe| probe.has_failed_alike()).count();
        let shortfalls = self.require.shortfalls(&findings, failed_alike, !self.untouched.is_empty());
        let stopped =
            self.stopped.as_ref().map(|it| Item::of_gap("Run".to_owned(), &Gap::new(GapKind::Stopped, it)));
        let of_config = left_out::add_to(&mut findings, &self.left_out, options);
        let unmet = shortfalls.len();
        let gaps = Vec::from_iter(stopped.into_iter().chain(self.edits_left_out()).chain(shortfalls));
        let summary = self.summary(gaps.len(), of_config);
        findings.items.extend(gaps);
        let is_whole = !self.partial && summary.skipped + summary.failed == 0;
        let services = self.services.iter().filter_map(|service| service.report.as_ref());
        let observed: Vec<_> =
            services.chain(self.probes.iter().filter_map(|probe| probe.report.as_ref())).collect();
        merge::settle(&mut findings, options.active_rules(), is_whole.then_some(&observed));
        let causes = findings.causes.iter().chain(&findings.accepted);
        findings.changed_lines = findings.changed_lines.map(|lines| lines.with_causes(causes, options.all));
        findings.verdict = match summary.status {
            Status::Passed if !findings.causes.is_empty() => Verdict::Compatible,
            // As in `compare`, a change that was found is the news.
            Status::Failed if findings.items.iter().any(|item| item.verdict == Verdict::Changed) => {
                Verdict::Changed
            }
            status => status.verdict(),
        };
        findings.headline = headline::of(self, &findings, unmet) + &findings.caveats();
        for cause in findings.causes.iter_mut().filter(|cause| cause.fails()) {
            cause.accept_command =
                Some(format!("{} {} --reason \"$REASON\"", self.accept_command, cause.accept_argument()));
        }
        let exit_code = self.exit_code(summary.status, findings.verdict);
        let details = Details::Differential(Box::new(self.details(summary, options.all)));
        Report::new(findings, details, exit_code, options.all)
    }

    fn edits_left_out(&self) -> impl Iterator<Item = Item> {
        let gap = Gap::new(GapKind::Uncommitted, "its edits were left out; commit them in the submodule");
        let paths = self.working_tree.iter().flat_map(|tree| &tree.edited_submodules);
        paths.map(move |path| Item::of_gap(format!("Submodule: {path}"), &gap))
    }

    fn exit_code(&self, status: Status, verdict: Verdict) -> u8 {
        let Some(tree) = &self.working_tree else { return u8::from(status > Status::Passed) };
        let is_empty = status == Status::Skipped && !tree.is_unchanged && self.untouched.is_empty();
        let may_not_run = self.probes.iter().any(|probe| probe.status() == Status::Skipped);
        match verdict {
            Verdict::Changed => 1,
            _ if verdict == Verdict::NotChecked || is_empty || may_not_run => 3,
            _ => 0,
        }
    }

    /// `gaps` counts those of the run as a whole.
    fn summary(&self, gaps: usize, of_config: Vec<Status>) -> Summary {
        let services = self.services.iter().map(ServiceResult::status);
        let probes = self.probes.iter().map(ProbeResult::status);
        let mut all: Vec<_> =
            services.chain(probes).chain(self.contracts.iter().map(ContractResult::status)).collect();
        all.extend(vec![Status::Failed; gaps]);
        all.extend(vec![Status::Skipped; self.untouched.len()]);
        all.extend(of_config);
        Summary {
            status: all.iter().copied().max().unwrap_or(Status::Skipped),
            total: all.len(),
            unchanged: count(&all, Status::Passed),
            changed: count(&all, Status::Changed),
            skipped: count(&all, Status::Skipped),
            failed: count(&all, Status::Failed),
            duration_ms: self.time.whole_ms(),
            api_contracts: contract::ContractSummary::of(&self.contracts),
        }
    }

    fn details(&self, summary: Summary, all: bool) -> DifferentialDetails {
        let Sides { base, head } = self.refs.clone();
        DifferentialDetails {
            tool: "samediff".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            generated_at: self.generated_at.clone(),
            base: base.name,
            head: head.name,
            base_commit: base.commit,
            head_commit: head.commit,
            config_source: self.config_source.clone(),
            config_path: self.config_path.clone(),
            artifacts_directory: self.artifacts.clone(),
            partial: self.partial,
            summary,
            results: self.probes.iter().map(|probe| probe.json(all)).collect(),
            services: (self.services.iter().map(ServiceResult::json))
                .chain(self.untouched.iter().map(|name| service::untouched_json(name, &self.rerun_command)))
                .collect(),
            api_contracts: self.contracts.iter().map(|contract| contract.json(&self.rerun_command)).collect(),
        }
    }
}

pub fn warning(text: impl Into<String>) -> Note {
    Note { kind: NoteKind::Warning, text: text.into() }
}
