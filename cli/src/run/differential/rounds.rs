//! Starts probes and services in rounds, for as long as core's experiment asks.

use std::sync::Mutex;

use anyhow::Result;
use samediff_core::experiment::{Experiment, Next, Preparation, Question, Round};
use samediff_core::report::Note;
use samediff_core::report::differential::warning;
use samediff_core::sides::{Side, Sides};

use super::Run;
use super::stage::Stage;
use crate::parallel::{self, lock};
use crate::process::stop;
use crate::reporting;

/// One start can fail by bad luck, such as a port that was taken. After a second, asking ends.
const MOST_FAILURES: usize = 2;

/// Why a start did not come to its end.
pub type Fault = String;

/// A probe or a service.
pub trait Check: Send {
    fn label(&self) -> String;
    fn most_starts(&self) -> usize;
    /// Starts it once, and keeps what it saw. `round` is `None` for a side's first start. The outer error is
    /// for a run that was stopped meanwhile, which keeps nothing of this start.
    fn observe(&mut self, stage: &Stage<'_>, round: Option<&Round>) -> Result<Result<(), Fault>>;
    fn questions(&self) -> Vec<Question>;
    /// The run ended while it still had questions.
    fn leave_open(&mut self);
    /// Drops base's starts between its first and its latest.
    fn forget_base(&mut self);
    /// Whether later checks may need what it leaves behind, as they may of a probe that builds.
    fn may_prepare_others(&self) -> bool;
    /// Runs it for that alone.
    fn rehearse(&self, stage: &Stage<'_>);
    /// Whether it needs [`Self::record`].
    fn has_a_suite(&self) -> bool {
        false
    }
    /// Starts base once before all rounds, to learn what to ask.
    fn record(&mut self, _: &Stage<'_>) {}
    /// Makes whatever starts it needs after all rounds.
    fn follow_up(&mut self, _: &mut Stages<'_, '_>) -> Result<()> {
        Ok(())
    }
}

/// Both worktrees, for one check to start from as often as it likes.
pub struct Stages<'t, 's> {
    stages: &'t mut Sides<Stage<'s>>,
    /// The checks before it that may prepare others, and on which sides they were seen to.
    earlier: Vec<(&'t dyn Check, Sides<bool>)>,
    /// `setup` was found to install outside its worktree.
    are_shared: bool,
}

impl<'s> Stages<'_, 's> {
    pub fn fresh(&mut self, side: Side, preparation: Preparation) -> Result<&Stage<'s>> {
        let preparation = if self.are_shared { Preparation::SetUpAgain } else { preparation };
        self.stages[side].refresh(preparation)?;
        let needed =
            self.earlier.iter().filter(|(_, left)| left[side] || preparation == Preparation::SetUpAgain);
        needed.for_each(|(check, _)| check.rehearse(&self.stages[side]));
        Ok(&self.stages[side])
    }

    pub fn stage(&self, side: Side) -> &Stage<'s> {
        &self.stages[side]
    }

    pub fn clear(&mut self, side: Side) {
        self.stages[side].clear();
    }
}

struct Trial<'c> {
    check: &'c mut dyn Check,
    /// None once it is not to be started again.
    experiment: Option<Experiment>,
    round: Option<Round>,
    starts: Sides<usize>,
    /// Its first start changed the worktree or left something running.
    left_something: Sides<bool>,
    failures: usize,
    found_sharing: bool,
    warnings: Vec<String>,
}

pub struct Ran<'s> {
    /// Both sides, or what ended the run early. The checks keep what they saw either way.
    pub stages: Result<Sides<Stage<'s>>>,
    /// What the reviewer should know of how it went.
    pub warnings: Vec<Note>,
}

/// `head` waits for its checkout.
pub fn run<'s>(
    run: &Run<'_>,
    base: Stage<'s>,
    head: impl FnOnce() -> Result<Stage<'s>>,
    checks: Vec<&mut dyn Check>,
) -> Ran<'s> {
    let mut trials = Trial::all(run, checks);
    let stages = run_trials(run, base, head, &mut trials);
    for trial in trials.iter_mut().filter(|trial| trial.experiment.is_some()) {
        trial.check.leave_open();
    }
    let notes = trials.iter().flat_map(|trial| trial.warnings.iter().map(|it| (trial.check.label(), it)));
    Ran { stages, warnings: notes.map(|(label, text)| warning(format!("{label}: {text}"))).collect() }
}

fn run_trials<'s>(
    run: &Run<'_>,
    mut base: Stage<'s>,
    head: impl FnOnce() -> Result<Stage<'s>>,
    trials: &mut [Trial<'_>],
) -> Result<Sides<Stage<'s>>> {
    base.set_up()?;
    record(&mut base, trials)?;
    first_starts(run, &base, trials)?;
    base.clear();
    let mut head = head()?;
    let installed = head.set_up_watching_outside()?;
    first_starts(run, &head, trials)?;
    head.clear();

    let mut stages = Sides { base, head };
    for number in 1.. {
        trials.iter_mut().for_each(Trial::plan);
        if trials.iter().all(|trial| trial.round.is_none()) {
            break;
        }
        for side in Experiment::order(number) {
            let Some(preparation) = trials.iter().filter_map(|trial| trial.preparation(side)).max() else {
                continue;
            };
            let preparation = if installed.is_some() { Preparation::SetUpAgain } else { preparation };
            stages[side].refresh(preparation)?;
            later_starts(run, &stages[side], preparation, trials)?;
            stages[side].clear();
        }
    }
    let are_shared = installed.is_some() || trials.iter().any(|trial| trial.found_sharing);
    for index in 0..trials.len() {
        let (earlier, rest) = trials.split_at_mut(index);
        let earlier = earlier.iter().filter(|trial| trial.check.may_prepare_others());
        let earlier = earlier.map(|trial| (&*trial.check, trial.left_something)).collect();
        rest[0].check.follow_up(&mut Stages { stages: &mut stages, earlier, are_shared })?;
    }

    go_on().map(|()| stages)
}

/// Fails once the run is to stop.
pub fn go_on() -> Result<()> {
    stop::reason().map_or(Ok(()), |reason| Err(anyhow::Error::msg(reason)))
}

/// Leaves base as `setup` did.
fn record(stage: &mut Stage<'_>, trials: &mut [Trial<'_>]) -> Result<()> {
    let Some(last) = trials.iter().rposition(|trial| trial.check.has_a_suite()) else { return Ok(()) };
    for Trial { check, .. } in &mut trials[..=last] {
        if check.has_a_suite() {
            reporting::tell(&format!("base: {}, recording its tests", check.label()));
            check.record(stage);
        } else if check.may_prepare_others() {
            check.rehearse(stage);
        }
    }
    stage.clear();
    stage.refresh(Preparation::Restore)
}

fn first_starts(run: &Run<'_>, stage: &Stage<'_>, trials: &mut [Trial<'_>]) -> Result<()> {
    let last_to_rerun = trials.iter().rposition(|trial| trial.check.most_starts() > 1).unwrap_or(0);
    let watches = |index: usize, trial: &Trial<'_>| index < last_to_rerun && trial.check.may_prepare_others();
    let is_watched = trials.iter().enumerate().any(|(index, trial)| watches(index, trial));
    let traces = Mutex::new(is_watched.then(|| stage.traces()));

    each_trial(run, trials, |index, trial| {
        reporting::tell(&format!("{}: {}", stage.side.name(), trial.check.label()));
        // What a service showed before it died is still worth a second start, to tell its noise.
        trial.failures += usize::from(trial.check.observe(stage, None)?.is_err());
        if watches(index, trial) {
            let now = Some(stage.traces());
            // With several jobs, the trace may be of any probe that ran meanwhile.
            let before = if run.selection.jobs > 1 {
                *lock(&traces)
            } else {
                std::mem::replace(&mut *lock(&traces), now)
            };
            trial.left_something[stage.side] = before != now;
        }
        Ok(())
    })
}

fn later_starts(
    run: &Run<'_>,
    stage: &Stage<'_>,
    preparation: Preparation,
    trials: &mut [Trial<'_>],
) -> Result<()> {
    let side = stage.side;
    let last = trials.iter().rposition(|trial| trial.preparation(side).is_some()).unwrap_or(0);
    each_trial(run, &mut trials[..=last], |_, trial| {
        let is_needed = trial.left_something[side] || preparation == Preparation::SetUpAgain;
        if trial.preparation(side).is_some() {
            trial.start_again(stage)?;
        } else if is_needed && trial.check.may_prepare_others() {
            trial.check.rehearse(stage);
        }
        Ok(())
    })
}

/// In the config's order, with as many at once as `--jobs` allows.
fn each_trial<'c>(
    run: &Run<'_>,
    trials: &mut [Trial<'c>],
    work: impl Fn(usize, &mut Trial<'c>) -> Result<()> + Sync,
) -> Result<()> {
    let trials: Vec<_> = trials.iter_mut().map(Mutex::new).enumerate().collect();
    let results = parallel::map(&trials, run.selection.jobs.into(), |(index, trial)| {
        go_on().and_then(|()| work(*index, &mut lock(trial)))
    });
    results.into_iter().collect()
}

impl<'c> Trial<'c> {
    fn all(run: &Run<'_>, checks: Vec<&'c mut dyn Check>) -> Vec<Self> {
        let mut is_prepared = run.project.config.setup.is_some();
        let trial = |check: &'c mut dyn Check| {
            // No further start can change a strict verdict.
            let may_rerun = check.most_starts() > 1 && !run.strict;
            let experiment = may_rerun.then(|| Experiment::new(check.most_starts(), is_prepared));
            is_prepared |= check.may_prepare_others();
            let (starts, left_something) = (Sides::twice(1), Sides::twice(false));
            Self {
                check,
                experiment,
                round: None,
                starts,
                left_something,
                failures: 0,
                found_sharing: false,
                warnings: Vec::new(),
            }
        };
        checks.into_iter().map(trial).collect()
    }

    fn preparation(&self, side: Side) -> Option<Preparation> {
        self.round.as_ref()?.starts[side]
    }

    fn plan(&mut self) {
        self.round = None;
        while let Some(experiment) = &mut self.experiment {
            match experiment.next(&self.check.questions()) {
                Next::Run(round) => return self.round = Some(round),
                Next::Done => self.experiment = None,
                Next::ForgetBase => {
                    self.check.forget_base();
                    (self.starts.base, self.found_sharing) = (2, true);
                    self.warnings.push(
                        "base behaved like head until it was set up again, so `setup` or a probe seems to install \
                         outside its worktree. Base's starts in between were dropped."
                            .to_owned(),
                    );
                }
            }
        }
    }

    fn start_again(&mut self, stage: &Stage<'_>) -> Result<()> {
        let (side, Some(round)) = (stage.side, &self.round) else { return Ok(()) };
        self.starts[side] += 1;
        let start = format!("start {} of {}", self.starts[side], side.name());
        let more = match round.settling.len() {
            0 | 1 => String::new(),
            count => format!(" and {} more", count - 1),
        };
        let first = round.settling.first().map_or("", String::as_str);
        reporting::tell(&format!("{start}: {}, to settle {first}{more}", self.check.label()));

        if let Err(fault) = self.check.observe(stage, Some(round))? {
            self.failures += 1;
            self.warnings.push(format!("{start} failed, and is no evidence: {fault}"));
            self.experiment.take_if(|_| self.failures >= MOST_FAILURES);
        }
        Ok(())
    }
}
