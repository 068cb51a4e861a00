//! The report on one probe, which becomes a part of `differential`'s.

use super::causes::{Terms, explain};
use super::gate::Gate;
use super::{Command, Details, Findings, Item, Note, NoteKind, Verdict};
use crate::evidence::{ProbeRun, weigh_probe};
use crate::limits::SIDE_BYTES;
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
    let item = Item::of(judged);
    report.verdict = item.verdict;
    let transcripts = || runs.map(|runs| transcript(runs.first()?)).both();
    report
        .items
        .push(Item { sides: (!judged.outcome.findings.is_empty()).then(transcripts).flatten(), ..item });

    let exit_code = u8::from(report.verdict >= Verdict::Changed);
    Report::new(report, Details::Probe, exit_code, options.all)
}

/// The run as text to show beside the other side's, if it is small enough.
fn transcript(run: &ProbeRun) -> Option<String> {
    let opening = format!("exit code {}\n\n", run.spelled_exit_code());
    let pieces =
        [opening.as_str(), &run.stdout, if run.stderr.is_empty() { "" } else { "\nstderr:\n" }, &run.stderr];
    (pieces.iter().map(|piece| piece.len()).sum::<usize>() <= SIDE_BYTES).then(|| pieces.concat())
}
