//! A command's exit code and output, in all its runs.

use std::collections::BTreeMap;

use super::answers::Answer;
use super::classifier::{Classifier, Memory, Mode};
use super::profile::Look;
use super::rulebook::Rulebook;
use super::{Change, Finding, Judged, Judgement, Outcome, Part};
use crate::Options;
use crate::document::{Dialect, Json};
use crate::limits::KEPT_TREES_BYTES;
use crate::observation::sample::{Samples, Scene, Seen, Start};
use crate::rules::Subject;
use crate::sides::Sides;

/// One run of a probe.
#[derive(Debug, Clone, Default)]
pub struct ProbeRun {
    pub exit_code: Option<i32>,
    /// With secrets masked, and bytes that are not UTF-8 escaped.
    pub stdout: String,
    pub stderr: String,
    /// When its side was checked out, in milliseconds since 1970.
    pub prepared_at: i64,
    /// How often its side had been set up anew.
    pub fresh_setups: usize,
    pub started_at: i64,
    pub ended_at: i64,
    /// The spellings of the folder that it ran in.
    pub folders: Vec<String>,
    /// The content of each JWT in its output, by the token's mask.
    pub tokens: BTreeMap<String, Json>,
}

impl ProbeRun {
    pub(crate) fn spelled_exit_code(&self) -> String {
        self.exit_code.map_or("none".to_owned(), |code| code.to_string())
    }
}

impl Answer for Option<i32> {
    fn look(&self) -> Look {
        Look::Label
    }

    fn has_worked(&self) -> bool {
        *self == Some(0)
    }

    fn is_refusal(&self) -> bool {
        !self.has_worked()
    }
}

/// `most_starts` is how often each side could have run.
pub(crate) fn weigh_probe(
    name: &str,
    runs: Sides<&[ProbeRun]>,
    most_starts: usize,
    options: &Options,
) -> Judgement {
    let numbered =
        || Sides::BOTH.into_iter().flat_map(|side| runs[side].iter().enumerate().map(move |it| (side, it)));
    let starts: Vec<_> = numbered()
        .map(|(side, (number, run))| {
            let start = Start {
                number,
                setup: run.fresh_setups,
                since: Some(run.prepared_at),
                tokens: Some(&run.tokens),
                ..Start::bare(side)
            };
            (start.located("", &run.folders, &[]), run)
        })
        .collect();
    let scenes: Vec<_> = starts
        .iter()
        .map(|(start, run)| (Scene { start, turn: 0, window: Some((run.started_at, run.ended_at)) }, *run))
        .collect();
    let samples = Samples::new(scenes.iter().map(|(scene, value)| Seen { value: *value, scene }));

    let (rulebook, mut memory) =
        (Rulebook::new(options.active_rules()), Memory::with_room_for_trees(KEPT_TREES_BYTES));
    let mode = match most_starts {
        _ if options.strict => Mode::Bare,
        0 | 1 => Mode::Guessing,
        _ => Mode::Sampling,
    };
    let mut classifier = Classifier::new(mode, Subject::Probe(name), &rulebook, &mut memory);
    classifier.asked = runs.map(<[_]>::len);
    let outcome = samples
        .map_or_else(|| Outcome::unchecked("it did not run on both sides"), |it| classifier.probe(&it));
    memory.conclude(vec![Judged { name: name.to_owned(), outcome }], &rulebook)
}

impl Classifier<'_> {
    fn probe(&mut self, runs: &Samples<'_, &ProbeRun>) -> Outcome {
        let codes = runs.map(|run| run.exit_code);
        let mut outcome = self.answers(&codes, |witness| {
            let runs = runs.at(witness).map(|run| run.value);
            Finding::new(Part::Status, Change::Status, "exit code", runs.map(ProbeRun::spelled_exit_code))
                .showing(runs.map(|run| Some(Json::of(&run.exit_code))))
        });
        for runs in self.alike(runs, &codes) {
            let mut streams = self.stream(Part::Stdout, &runs.map(|run| &run.stdout));
            streams.extend(self.stream(Part::Stderr, &runs.map(|run| &run.stderr)));
            outcome.extend_once(streams);
        }
        outcome.fold_under_status(|_| true);
        outcome
    }

    fn stream(&mut self, part: Part, texts: &Samples<'_, &String>) -> Outcome {
        let unix = texts.map(|text| text.replace("\r\n", "\n"));
        self.text(part, &[Dialect::Json, Dialect::JsonLines], &unix.map(|text| text.trim()))
    }
}
