//! Starts probes and services in rounds, for as long as core's experiment asks.

use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use samediff_core::experiment::{Experiment, Next, Preparation, Round};
use samediff_core::report::Note;
use samediff_core::report::differential::warning;
use samediff_core::sides::{Side, Sides};

use super::Run;
use super::check::{Check, Observed};
use super::progress::tell_step;
use super::workspace::Workspace;
use super::workspaces::{Rehearsal, Workspaces};
use crate::parallel::{self, lock};
use crate::process::stop;
use crate::reporting;

/// One start can fail by bad luck, such as a port that was taken. After a second, asking ends.
const MOST_FAILURES: usize = 2;
/// In this round, sides that write take turns. If they share data unnoticed, what that makes up then misses a start,
/// and is never taken for a change.
const CONTROL_ROUND: usize = 2;

struct Trial<'c> {
    check: &'c mut dyn Check,
    /// None once it is not to be started again.
    experiment: Option<Experiment>,
    /// None for the first starts.
    round: Option<Round>,
    /// The starts of this round that are yet to be made.
    due: Sides<Option<Preparation>>,
    starts: Sides<usize>,
    /// Its first start changed the worktree or left something running.
    left_something: Sides<bool>,
    failures: usize,
    warnings: Vec<String>,
}

pub struct Ran<'s> {
    /// Both sides, or what ended the run early. The checks keep what they saw either way.
    pub workspaces: Result<Sides<Workspace<'s>>>,
    /// What the reviewer should know of how it went.
    pub warnings: Vec<Note>,
}

/// `head` waits for its checkout.
pub fn run<'s>(
    run: &Run<'_>,
    base: Workspace<'s>,
    head: impl FnOnce() -> Result<Workspace<'s>>,
    checks: Vec<&mut dyn Check>,
) -> Ran<'s> {
    let mut trials = Trial::all(run, checks);
    let workspaces = first_round(run, base, head, &mut trials).and_then(|(mut workspaces, are_shared)| {
        explore(&mut workspaces, &mut trials, are_shared, &|_| true)?;
        later_rounds(run, &mut workspaces, &mut trials, are_shared)?;
        let again = Vec::from_iter(trials.iter_mut().map(|trial| trial.check.must_explore_again()));
        if again.contains(&true) {
            trials.iter_mut().for_each(|trial| trial.check.end_spares());
            explore(&mut workspaces, &mut trials, are_shared, &|index| again[index])?;
            later_rounds(run, &mut workspaces, &mut trials, are_shared)?;
        }
        stop::check().map(|()| workspaces)
    });
    for trial in &mut trials {
        trial.check.end_spares();
    }
    for trial in trials.iter_mut().filter(|trial| trial.experiment.is_some()) {
        trial.check.leave_open();
    }
    let notes = trials.iter().flat_map(|trial| trial.warnings.iter().map(|it| (trial.check.label(), it)));
    Ran { workspaces, warnings: notes.map(|(label, text)| warning(format!("{label}: {text}"))).collect() }
}

/// Returns both sides, and whether `setup` installs outside its worktree.
fn first_round<'s>(
    run: &Run<'_>,
    mut base: Workspace<'s>,
    head: impl FnOnce() -> Result<Workspace<'s>>,
    trials: &mut [Trial<'_>],
) -> Result<(Sides<Workspace<'s>>, bool)> {
    let has_setup = run.fallback.has_setup();
    if base.may_set_up_at_once() {
        return first_round_at_once(run, Sides { base, head: head()? }, trials);
    }
    base.set_up()?;
    if ready_first_starts(&mut base, trials)? && !has_setup {
        let mut workspaces = Sides { base, head: head()? };
        return start_round(run, &mut workspaces, trials, 0, true).map(|()| (workspaces, false));
    }

    // Base's first start comes before head's `setup`, which may install over base's.
    start_sides(run, Sides::new(Some(&mut base), None), trials)?;
    let mut head = head()?;
    let are_shared = head.set_up()?.inspect(|path| tell_of_install(path)).is_some();
    let mut workspaces = Sides { base, head };
    start_round(run, &mut workspaces, trials, 0, false).map(|()| (workspaces, are_shared))
}

fn first_round_at_once<'s>(
    run: &Run<'_>,
    mut workspaces: Sides<Workspace<'s>>,
    trials: &mut [Trial<'_>],
) -> Result<(Sides<Workspace<'s>>, bool)> {
    let installed = parallel::both(workspaces.as_mut(), Workspace::set_up).both_ok()?;
    let are_shared = installed.head.or(installed.base).inspect(|path| tell_of_install(path)).is_some();
    if workspaces.all(Workspace::is_self_contained) {
        let is_at_once = ready_first_starts(&mut workspaces.base, trials)?;
        return start_round(run, &mut workspaces, trials, 0, is_at_once).map(|()| (workspaces, false));
    }

    // This time the setups may have got in each other's way, so neither counts.
    for workspace in workspaces.as_mut() {
        workspace.clear(false);
    }
    workspaces.base.refresh(Preparation::SetUpAgain)?;
    record(&mut workspaces.base, trials)?;
    start_sides(run, Sides::new(Some(&mut workspaces.base), None), trials)?;
    workspaces.head.refresh(Preparation::SetUpAgain)?;
    start_round(run, &mut workspaces, trials, 0, false).map(|()| (workspaces, are_shared))
}

fn tell_of_install(path: &Path) {
    reporting::tell(&format!(
        "`setup` installs outside its worktree ({}), so it runs again before each start",
        path.display()
    ));
}

/// Returns whether both sides may run at once.
fn ready_first_starts(base: &mut Workspace<'_>, trials: &mut [Trial<'_>]) -> Result<bool> {
    record(base, trials)?;
    let are_isolated =
        trials.iter().all(|trial| trial.check.is_isolated()) && !base.needs_setup_for_each_start();
    if let Some(last) = trials.last_mut().filter(|_| are_isolated) {
        last.check.may_keep_first_starts();
    }
    Ok(are_isolated)
}

/// Leaves base as `setup` did.
fn record(workspace: &mut Workspace<'_>, trials: &mut [Trial<'_>]) -> Result<()> {
    let Some(last) = trials.iter().rposition(|trial| trial.check.has_a_suite()) else { return Ok(()) };
    for Trial { check, .. } in &mut trials[..=last] {
        if check.has_a_suite() {
            reporting::tell(&format!("base: {}, recording its tests", check.label()));
            check.record(workspace);
        } else if check.may_prepare_others() {
            check.rehearse(workspace);
        }
    }
    workspace.clear(false);
    workspace.refresh(Preparation::Restore)
}

/// The last comes first, since its first starts may still be up.
fn explore(
    workspaces: &mut Sides<Workspace<'_>>,
    trials: &mut [Trial<'_>],
    are_shared: bool,
    is_due: &dyn Fn(usize) -> bool,
) -> Result<()> {
    for index in (0..trials.len()).rev().filter(|index| is_due(*index)) {
        let (earlier, rest) = trials.split_at_mut(index);
        let earlier = earlier.iter().filter(|trial| trial.check.may_prepare_others());
        let earlier = earlier.map(|trial| {
            let rehearse: Rehearsal<'_> = Box::new(|workspace| trial.check.rehearse(workspace));
            (rehearse, trial.left_something)
        });
        rest[0].check.explore(&mut Workspaces { workspaces, earlier: earlier.collect(), are_shared })?;
    }
    Ok(())
}

fn later_rounds(
    run: &Run<'_>,
    workspaces: &mut Sides<Workspace<'_>>,
    trials: &mut [Trial<'_>],
    are_shared: bool,
) -> Result<()> {
    for number in 1.. {
        for trial in trials.iter_mut() {
            trial.plan(are_shared);
        }
        let Some(last) = trials.iter().rposition(|trial| trial.round.is_some()) else { break };
        let is_isolated = |trial: &Trial<'_>| match &trial.round {
            Some(_) => {
                let is_control =
                    number == CONTROL_ROUND.min(trial.check.most_starts() - 1) && trial.check.writes();
                trial.check.is_isolated()
                    && !is_control
                    && !trial.due.any(|it| *it == Some(Preparation::SetUpAgain))
            }
            None => !trial.left_something.any(|it| *it),
        };
        let is_at_once = !are_shared
            && !workspaces.any(Workspace::needs_setup_for_each_start)
            && trials[..=last].iter().all(is_isolated);
        plan_spares(workspaces, trials, is_at_once && number > CONTROL_ROUND);
        start_round(run, workspaces, &mut trials[..=last], number, is_at_once)?;
    }
    Ok(())
}

/// A spare has its worktree to itself, so it stands for a start only if no other check runs in the round.
fn plan_spares(workspaces: &mut Sides<Workspace<'_>>, trials: &mut [Trial<'_>], may_start_ahead: bool) {
    let is_alone = trials.iter().filter(|trial| trial.round.is_some()).count() == 1;
    for trial in trials.iter_mut().filter(|trial| trial.check.is_running()) {
        if !(may_start_ahead && is_alone && trial.round.is_some()) {
            trial.check.end_spares();
            workspaces.base.clear(false);
        }
    }

    let open = trials.iter().find(|trial| trial.round.is_some());
    let Some(trial) = open.filter(|_| may_start_ahead && is_alone) else { return };
    let counts = Sides::BOTH.map(|side| {
        let room = trial.check.room_for_spares(&workspaces[side]);
        let later_starts = trial.check.most_starts().saturating_sub(trial.starts[side] + 1);
        if trial.due[side].is_some() { room.min(later_starts) } else { 0 }
    });
    parallel::both(workspaces.as_mut().zip(counts), |(workspace, count)| {
        if count > 0 {
            workspace.ready_copies(count);
        }
    });
}

/// Whatever cannot be started on both sides at once is then started on each in turn.
fn start_round(
    run: &Run<'_>,
    workspaces: &mut Sides<Workspace<'_>>,
    trials: &mut [Trial<'_>],
    number: usize,
    is_at_once: bool,
) -> Result<()> {
    if is_at_once {
        start_sides(run, workspaces.as_mut().map(Some), trials)?;
    }
    // A start that gets in the way of one that has stayed up leaves both due.
    for side in Experiment::order(number).chain(Experiment::order(number)) {
        start_sides(run, Sides::placed(side, Some(&mut workspaces[side]), None), trials)?;
    }
    Ok(())
}

/// Makes the starts that are due on these sides.
fn start_sides(
    run: &Run<'_>,
    workspaces: Sides<Option<&mut Workspace<'_>>>,
    trials: &mut [Trial<'_>],
) -> Result<()> {
    let preparations = Sides::BOTH.map(|side| trials.iter().filter_map(|trial| trial.due[side]).max());
    let mut workspaces =
        workspaces.zip(preparations).map(|(workspace, preparation)| workspace.zip(preparation));
    if workspaces.all(Option::is_none) {
        return Ok(());
    }
    stop::check()?;
    let refresh = |it: &mut Option<(&mut Workspace<'_>, Preparation)>| {
        it.as_mut().map_or(Ok(()), |(workspace, how)| workspace.refresh(*how))
    };
    parallel::both(workspaces.as_mut(), refresh).both_ok()?;

    let ready = workspaces
        .as_ref()
        .map(|it| it.as_ref().map(|(workspace, preparation)| (&**workspace, *preparation)));
    let last_to_rerun = trials.iter().rposition(|trial| trial.check.most_starts() > 1).unwrap_or(0);
    let is_first = |trial: &Trial<'_>| trial.round.is_none() && trial.due.any(Option::is_some);
    let watches = |index: usize, trial: &Trial<'_>| {
        index < last_to_rerun && is_first(trial) && trial.check.may_prepare_others()
    };
    let traces = || ready.map(|it| it.map(|(workspace, _)| workspace.traces()));
    let earlier =
        Mutex::new(trials.iter().enumerate().any(|(index, trial)| watches(index, trial)).then(traces));
    each_trial(run, trials, |index, trial| {
        let was_first = is_first(trial);
        trial.start(ready)?;
        if was_first && index < last_to_rerun && trial.check.may_prepare_others() {
            let now = Some(traces());
            // With several jobs, the trace may be of any probe that ran meanwhile.
            let before = if run.selection.jobs > 1 {
                *lock(&earlier)
            } else {
                std::mem::replace(&mut *lock(&earlier), now)
            };
            trial.left_something = Sides::BOTH.map(|side| {
                trial.left_something[side] || before.map(|it| it[side]) != now.map(|it| it[side])
            });
        }
        Ok(())
    })?;

    if trials.iter().all(|trial| !trial.check.is_running()) {
        workspaces.into_iter().flatten().for_each(|(workspace, _)| workspace.clear(false));
    }
    Ok(())
}

/// In the config's order, with as many at once as `--jobs` allows.
fn each_trial<'c>(
    run: &Run<'_>,
    trials: &mut [Trial<'c>],
    work: impl Fn(usize, &mut Trial<'c>) -> Result<()> + Sync,
) -> Result<()> {
    let trials: Vec<_> = trials.iter_mut().map(Mutex::new).enumerate().collect();
    let results = parallel::map(&trials, run.selection.jobs.into(), |(index, trial)| {
        stop::check().and_then(|()| work(*index, &mut lock(trial)))
    });
    results.into_iter().collect()
}

impl<'c> Trial<'c> {
    fn all(run: &Run<'_>, checks: Vec<&'c mut dyn Check>) -> Vec<Self> {
        let mut is_prepared = run.fallback.has_setup();
        let trial = |check: &'c mut dyn Check| {
            // No further start can change a strict verdict.
            let may_rerun = check.most_starts() > 1 && !run.strict;
            let experiment = may_rerun.then(|| Experiment::new(check.most_starts(), is_prepared));
            is_prepared |= check.may_prepare_others();
            Self {
                check,
                experiment,
                round: None,
                due: Sides::twice(Some(Preparation::Restore)),
                starts: Sides::twice(0),
                left_something: Sides::twice(false),
                failures: 0,
                warnings: Vec::new(),
            }
        };
        checks.into_iter().map(trial).collect()
    }

    fn plan(&mut self, are_shared: bool) {
        self.round = None;
        if let Some(starts) = self.check.review().filter(|_| self.failures < MOST_FAILURES) {
            self.experiment
                .get_or_insert_with(|| Experiment::new(self.check.most_starts(), false))
                .count_from(starts);
        }
        while let Some(experiment) = &mut self.experiment {
            match experiment.next(&self.check.questions()) {
                Next::Run(round) => {
                    let are_shared = are_shared || self.check.needs_fresh_setups();
                    self.due = round
                        .starts
                        .map(|it| it.map(|it| if are_shared { Preparation::SetUpAgain } else { it }));
                    return self.round = Some(round);
                }
                Next::Done => self.experiment = None,
                Next::ForgetBase => {
                    self.check.forget_base();
                    self.starts.base = 2;
                    self.warnings.push(
                        "base behaved like head until it was set up again, so `setup` or a probe seems to install \
                         outside its worktree. Base's starts in between were dropped."
                            .to_owned(),
                    );
                }
            }
        }
    }

    /// On those of the `workspaces` that it is due on. Where it is not, it runs only if later checks may need that.
    fn start(&mut self, workspaces: Sides<Option<(&Workspace<'_>, Preparation)>>) -> Result<()> {
        for (workspace, preparation) in
            workspaces.into_iter().flatten().filter(|(workspace, _)| self.due[workspace.side].is_none())
        {
            if (self.left_something[workspace.side] || preparation == Preparation::SetUpAgain)
                && self.check.may_prepare_others()
            {
                self.check.rehearse(workspace);
            }
        }
        let workspaces = workspaces.map(|it| {
            it.map(|(workspace, _)| workspace).filter(|workspace| self.due[workspace.side].is_some())
        });
        let sides = Vec::from_iter(workspaces.into_iter().flatten().map(|workspace| workspace.side));
        if sides.is_empty() {
            return Ok(());
        }
        self.tell(&sides);

        let Observed::Started(faults) = self.check.observe(workspaces, self.round.as_ref())? else {
            return Ok(());
        };
        for side in sides {
            (self.due[side], self.starts[side]) = (None, self.starts[side] + 1);
            // What a service showed before it died is still worth a second start, to tell its noise.
            self.failures += usize::from(faults[side].is_some());
            if let Some(fault) = faults[side].as_ref().filter(|_| self.round.is_some()) {
                self.warnings.push(format!(
                    "start {} of {} failed, and is no evidence: {fault}",
                    self.starts[side],
                    side.name()
                ));
                self.experiment.take_if(|_| self.failures >= MOST_FAILURES);
            }
        }
        Ok(())
    }

    fn tell(&self, sides: &[Side]) {
        let (names, label) =
            (if let [side] = sides { side.name() } else { "both sides" }, self.check.label());
        let Some(round) = &self.round else { return tell_step(&format!("{names}: {label}")) };
        let more = match round.settling.len() {
            0 | 1 => String::new(),
            count => format!(" and {} more", count - 1),
        };
        let (number, first) = (self.starts[sides[0]] + 1, round.settling.first().map_or("", String::as_str));
        tell_step(&format!("start {number} of {names}: {label}, to settle {first}{more}"));
    }
}
