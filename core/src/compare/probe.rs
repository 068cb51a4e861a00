//! A command's output at two refs.

use super::causes::{Compared, explain};
use super::finding::{Change, Finding, Outcome};
use super::samples::Samples;
use super::texts::compare_text;
use super::walk::Context;
use crate::document::Dialect;
use crate::document::Json;
use crate::limits::SIDE_BYTES;
use crate::noise::{Excuse, Judge, Minted, Pool, Rulebook, Run, Scene, Scope, Seen, Subject};
use crate::report::{Command, Details, Evidence, Findings, Item, Part, Verdict};
use crate::sides::Sides;
use crate::{Options, Report};

/// One run of a probe.
#[derive(Debug, Clone, Default)]
pub struct ProbeRun {
    pub exit_code: Option<i32>,
    /// With secrets masked, and bytes that are not UTF-8 escaped.
    pub stdout: String,
    pub stderr: String,
    /// Milliseconds since 1970.
    pub started_at: i64,
    pub ended_at: i64,
    /// The spellings of the folder that it ran in.
    pub folders: Vec<String>,
}

/// On each side the first run is the record and the others are reruns.
pub fn compare_probe(name: &str, base: &[ProbeRun], head: &[ProbeRun], options: &Options) -> Report {
    let rulebook = Rulebook::new(options.active_rules());
    let runs = [base, head].map(|side| {
        side.iter().map(|run| Run::new("", &run.folders, Some(run.started_at))).collect::<Vec<_>>()
    });
    let samples = Samples { base: seen(base, &runs[0]), head: seen(head, &runs[1]) };
    let outcome = match base.is_empty() || head.is_empty() {
        true => Outcome::unchecked("it did not run on both sides"),
        false => compare_runs(name, &samples, &rulebook.scope(Subject::Probe(name)), options.strict),
    };

    let mut items = [Compared { name: name.to_owned(), outcome }];
    let mut report = Findings::new(Command::Differential);
    explain(&mut report, &mut items, options.active_rules(), options);
    report.notes.extend(rulebook.unused());
    let item = items[0].item();
    report.verdict = item.verdict;
    let sides = (item.verdict == Verdict::Changed).then(|| transcript(&base[0]).zip(transcript(&head[0])));
    report.items.push(Item { sides: sides.flatten().map(|(base, head)| Sides { base, head }), ..item });
    let exit_code = u8::from(report.verdict != Verdict::Same);
    Report::new(report, Details::Probe, exit_code, options.all)
}

fn seen<'r>(probes: &'r [ProbeRun], runs: &'r [Run]) -> Vec<Seen<'r, &'r ProbeRun>> {
    let scene = |probe: &ProbeRun, run| Scene { run, window: Some((probe.started_at, probe.ended_at)) };
    probes.iter().zip(runs).map(|(value, run)| Seen { value, scene: scene(value, run) }).collect()
}

fn compare_runs<'s>(
    name: &str,
    samples: &Samples<'s, &'s ProbeRun>,
    rules: &Scope<'_>,
    strict: bool,
) -> Outcome {
    let minted = Minted::default();
    let judge = Judge { minted: &minted, history: None, is_write: false, lenient: true };
    let context = Context { judge, rules, strict, rounded: false };
    let mut outcome = exit_codes(samples, strict);
    // A run that ended otherwise says nothing of this one's output.
    let ending = |runs: &[Seen<'s, &'s ProbeRun>], code| -> Vec<_> {
        runs.iter().filter(|run| run.value.exit_code == code).copied().collect()
    };
    let [before, after] = samples.records().map(|run| run.exit_code);
    let like_head = Some(ending(&samples.base, after)).filter(|runs| !strict && !runs.is_empty());
    let samples = Samples {
        base: like_head.unwrap_or_else(|| ending(&samples.base, before)),
        head: ending(&samples.head, after),
    };
    outcome.extend(outputs(context, &samples));

    if !strict && !outcome.findings.is_empty() {
        let against_record = |rerun: &Seen<'_, _>| {
            outputs(context, &Samples { base: vec![samples.base[0]], head: vec![*rerun] })
        };
        let slips: Vec<_> =
            samples.base[1..].iter().map(against_record).flat_map(Outcome::into_slips).collect();
        let mut pool = Pool::default();
        pool.learn(name, &slips, samples.base.len() - 1);
        outcome.apply(&pool, name);
    }
    outcome.fold_under_status(|_| true);
    outcome
}

fn exit_codes(samples: &Samples<'_, &ProbeRun>, strict: bool) -> Outcome {
    let flaky = Excuse::new(Evidence::Varied, "flaky: before gave both exit codes");
    samples.map(|run| run.exit_code).compare_whole(strict, flaky, Option::eq, |codes| {
        let mut finding =
            Finding::new(Part::Status, Change::Status, "exit code", codes.map(|code| spelled(code.value)));
        [finding.place.before, finding.place.after] = codes.map(|code| Some(Json::of(&code.value)));
        finding
    })
}

fn spelled(exit_code: Option<i32>) -> String {
    exit_code.map_or("none".to_owned(), |code| code.to_string())
}

fn outputs(context: Context<'_>, samples: &Samples<'_, &ProbeRun>) -> Outcome {
    let mut outcome = Outcome::default();
    for part in [Part::Stdout, Part::Stderr] {
        let unix = samples
            .map(|run| if part == Part::Stdout { &run.stdout } else { &run.stderr }.replace("\r\n", "\n"));
        outcome.extend(compare_text(
            context,
            part,
            &[Dialect::Json, Dialect::JsonLines],
            &unix.map(|text| text.trim()),
        ));
    }
    outcome
}

/// The run as text to show beside the other side's, if it is small enough.
fn transcript(run: &ProbeRun) -> Option<String> {
    let opening = format!("exit code {}\n\n", spelled(run.exit_code));
    let pieces =
        [opening.as_str(), &run.stdout, if run.stderr.is_empty() { "" } else { "\nstderr:\n" }, &run.stderr];
    (pieces.iter().map(|piece| piece.len()).sum::<usize>() <= SIDE_BYTES).then(|| pieces.concat())
}
