//! The report on one probe, which becomes a part of `differential`'s.

use super::causes::{Terms, explain};
use super::gate::Gate;
use super::{Command, Details, Findings, Item, Note, NoteKind, Verdict};
use crate::evidence::{ProbeRun, SideBySide, weigh_probe};
use crate::rules::Subject;
use crate::sides::Sides;
use crate::{Options, Report};

/// `most_starts` is how often each side could have run.
pub fn compare_probe(name: &str, runs: Sides<&[ProbeRun]>, most_starts: usize, options: &Options) -> Report {
    let mut judgement = weigh_probe(name, runs, most_starts, options);
    let mut report = Findings::new(Command::Differential);
    let terms = Terms {
        gate: Gate::new(options),
        is_in_scope: &|_, rule| rule.holds_for(Subject::Probe(name)),
        service: None,
        all: options.all,
    };
    explain(&mut report, &mut judgement, &terms);

    let judged = &judgement.items[0];
    report.notes.extend(judged.outcome.leak.iter().map(|leak| Note {
        kind: NoteKind::Warning,
        text: format!(
            "The probe {name} exited with {leak} in every later run of either side. State has leaked between \
             runs. Have the probe reset what it keeps outside its worktree."
        ),
    }));
    let mut item = Item::of(judged);
    report.verdict = item.verdict;
    if let Some(firsts) = runs.map(<[_]>::first).both().filter(|_| !judged.outcome.findings.is_empty()) {
        item.show(SideBySide::of_runs(firsts, &judged.outcome));
    }
    report.items.push(item);

    let exit_code = u8::from(report.verdict >= Verdict::Changed);
    Report::new(report, Details::Probe, exit_code, options.all)
}
