//! From the differences of a walk to the fewest steps that show each from a fresh start.
//!
//! Once a write has gone differently, all that follows is suspect. So the script is sent again without such
//! writes: what then vanishes only followed from them, and what they hid comes out.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::known::Known;
use super::runner::{Purpose, Run, Runner};
use super::signature::{Signature, is_about_items};
use super::survey::{Sightings, Survey};
use super::trials::{Case, Trials};
use crate::evidence::{Finding, Judged, Part};
use crate::observation::snapshot::Snapshot;
use crate::plan::explore::{Script, Session, guesses, is_steady};
use crate::sides::Side;

/// How often one session's script is sent to both sides, at most.
const PASSES: usize = 4;
/// In a list whose items are known to differ, a difference that needs more steps is those items on another page.
const MOST_STEPS_IN_A_KNOWN_LIST: usize = 100;

/// One difference, and what became of the search for it.
pub(super) struct Suspect {
    pub signature: Signature,
    /// As each target first showed it.
    pub targets: BTreeMap<usize, Finding>,
    pub fate: Fate,
    /// For a failure: its plainest steps, to be sent many times if it shows only by chance.
    pub plainest: Option<Case>,
}

pub(super) enum Fate {
    Shown(Case),
    /// It went away with the writes that showed this other difference.
    Follows(Signature),
    /// It shows in the same replies as this other one, as a total does with its tax.
    Twin(Signature),
    /// The same steps did not show it again.
    Vanished,
    /// There were too many others.
    Untried,
}

#[derive(Default)]
pub(super) struct Searched {
    /// These are reported already.
    pub known: Known,
    pub suspects: Vec<Suspect>,
    /// By target: how many of its requests were compared.
    pub compared: BTreeMap<usize, usize>,
    /// The targets that worked in the walk, and in no later start of base.
    pub used_up: BTreeSet<usize>,
    pub noise: Vec<Judged>,
}

pub(super) struct Search<'s, 'r, 'd> {
    runner: &'s mut Runner<'r, 'd>,
    trials: Trials,
    searched: Searched,
}

/// One sending of a session's script to both sides.
struct Pass {
    session: Rc<Session>,
    script: Script,
    survey: Survey,
}

impl<'s, 'r, 'd> Search<'s, 'r, 'd> {
    pub fn new(runner: &'s mut Runner<'r, 'd>, known: Known) -> Self {
        Self { runner, trials: Trials::default(), searched: Searched { known, ..Searched::default() } }
    }

    pub fn finish(self) -> Searched {
        self.searched
    }

    /// `walked` is what base answered while the session was made.
    pub fn examine(&mut self, mut session: Session, walked: Snapshot<'static>) -> Result<(), String> {
        let mut script = session.script(0..session.steps.len());
        let again = self.send(Side::Base, &session, &script)?;
        let worked = |snapshot: &Snapshot<'_>| {
            let steps = session.steps.iter().zip(&snapshot.routes);
            BTreeSet::from_iter(
                steps
                    .filter(|(_, entry)| entry.status.is_some_and(|it| it < 400))
                    .map(|(step, _)| step.target),
            )
        };
        self.searched.used_up.extend(worked(&walked).difference(&worked(&again.snapshot)));
        // Head must be asked about the same resources, even if it lists them in another order.
        mark_constants(&mut session, &again, is_steady);
        let head = self.send(Side::Head, &session, &script)?;
        session
            .links
            .iter_mut()
            .for_each(|link| link.may_be_constant &= again.values.get(&link.variable) == Some(&link.value));
        mark_constants(&mut session, &head, |_| true);

        let session = Rc::new(session);
        let walked =
            if walked.has_strays { self.send(Side::Base, &session, &script)?.snapshot } else { walked };
        let (mut base, mut head) = ([walked, again.snapshot], head);
        let mut compared = BTreeSet::new();
        for number in 1..=PASSES {
            let mut survey = Survey::new(self.runner, &session, &script, base.each_ref(), &head.snapshot);
            self.searched.known.leave_the_rest(&mut survey.suspects, &script);
            compared.extend(&survey.compared);
            self.searched.noise.extend(std::mem::take(&mut survey.noise).into_iter().filter(|_| number == 1));
            let crash =
                script.keys().nth(head.snapshot.routes.len().saturating_sub(1)).filter(|_| head.has_crashed);
            let crashing = crash.map_or_else(BTreeSet::new, |crash| like_the_crash(&script, *crash));
            let is_cut_short = head.snapshot.routes.len() < base[0].routes.len();
            survey.diverging.extend(crashing);

            let pass = Pass { session: Rc::clone(&session), script, survey };
            script = session.without(&pass.script, |index| pass.survey.diverging.contains(&index));
            let may_go_on = number < PASSES && !pass.survey.diverging.is_empty();
            let has_postponed = self.decide(&pass, may_go_on)?;
            if !(may_go_on && (has_postponed || pass.survey.has_parted || is_cut_short)) {
                break;
            }
            let first = self.send(Side::Base, &session, &script)?.snapshot;
            head = self.send(Side::Head, &session, &script)?;
            base = [first, self.send(Side::Base, &session, &script)?.snapshot];
        }
        compared.into_iter().for_each(|index: usize| {
            *self.searched.compared.entry(session.steps[index].target).or_default() += 1
        });
        Ok(())
    }

    fn send(&mut self, side: Side, session: &Session, script: &Script) -> Result<Run, String> {
        self.runner.run(side, &self.runner.routes(session, script), Purpose::Replay(script.len()))
    }

    /// Seeks each new difference of a pass. Says whether some are left to the next.
    fn decide(&mut self, pass: &Pass, may_go_on: bool) -> Result<bool, String> {
        let mut open = Vec::from_iter(
            pass.survey
                .suspects
                .iter()
                .filter(|(signature, seen)| !self.searched.known.has_all(signature, seen, &pass.script)),
        );
        open.sort_by_key(|(signature, seen)| {
            let is_in_a_list = signature.is_of_a_value() && seen.values().all(|it| it.in_series);
            (signature.is_around_a_list() || is_in_a_list, seen.keys().next().copied())
        });
        open.retain(|(signature, seen)| !self.note(signature, seen, pass));

        let plainest = Vec::from_iter(open.iter().map(|(signature, seen)| pass.plainest(signature, seen)));
        self.trials.shrink_together(self.runner, plainest.iter().flatten().filter(|it| !it.may_be_a_coin))?;
        let mut has_postponed = false;
        for ((signature, seen), plainest) in open.into_iter().zip(plainest) {
            if let Some(twin) = self.twin(signature, pass) {
                self.settle(signature, Fate::Twin(twin));
                continue;
            }
            if let Some(list) = self.list_around(signature, seen) {
                self.settle(signature, Fate::Follows(list));
                continue;
            }
            if pass.survey.coins.contains(signature) {
                match plainest {
                    Some(case) => self.settle(signature, Fate::Shown(case)),
                    None => self.searched.suspects.retain(|it| it.signature != *signature),
                }
                continue;
            }
            let mut shown = plainest.map(|case| self.trials.shrunk(self.runner, case)).transpose()?.flatten();
            let recurs = may_go_on && pass.may_only_follow(seen);
            let list = self.known_list(signature);
            if shown.is_none() && !recurs {
                let mut guesses = pass.guesses(signature, seen, self.runner);
                guesses.retain(|guess| list.is_none() || guess.script.len() <= MOST_STEPS_IN_A_KNOWN_LIST);
                shown = self.seek(guesses, pass)?;
            }
            has_postponed |= shown.is_none() && recurs;
            let fate = match (shown, list.or_else(|| pass.leader(signature, seen))) {
                (Some(case), _) => self.source(&case).map_or(Fate::Shown(case), Fate::Follows),
                (None, _) if self.trials.are_used_up() => Fate::Untried,
                (None, Some(leader)) => Fate::Follows(leader),
                (None, None) => Fate::Vanished,
            };
            self.settle(signature, fate);
        }
        Ok(has_postponed)
    }

    /// The first of the `guesses` that shows its difference, cut down.
    fn seek(&mut self, guesses: Vec<Case>, pass: &Pass) -> Result<Option<Case>, String> {
        // After a write that went differently it most likely follows from that, which the longest guess settles.
        let is_late = |case: &&Case| {
            pass.survey.diverging.first().is_some_and(|first| case.script.keys().any(|it| it > first))
        };
        if let Some(longest) = guesses.last().filter(is_late)
            && !self.trials.shows(self.runner, longest)?
        {
            return Ok(None);
        }
        guesses.into_iter().find_map(|case| self.trials.shrunk(self.runner, case).transpose()).transpose()
    }

    fn settle(&mut self, signature: &Signature, fate: Fate) {
        if let Some(suspect) = self.searched.suspects.iter_mut().find(|it| it.signature == *signature) {
            suspect.fate = fate;
        }
    }

    /// A difference that has its steps, and with which this one comes and goes.
    fn twin(&self, signature: &Signature, pass: &Pass) -> Option<Signature> {
        let own = &pass.survey.suspects[signature];
        let is_twin = |other: &&Suspect| {
            let (Fate::Shown(case), Some(seen)) = (&other.fate, pass.survey.suspects.get(&other.signature))
            else {
                return false;
            };
            let shared = own.keys().filter(|index| seen.contains_key(index)).count();
            let are_values = signature.is_of_a_value() && other.signature.is_of_a_value();
            are_values
                && 3 * shared >= 2 * own.len().max(seen.len())
                && self.trials.has_shown(self.runner, case, signature)
        };
        self.searched.suspects.iter().find(is_twin).map(|twin| twin.signature.clone())
    }

    /// A total that differs where a page does not is told with the difference in the items that it counts.
    fn list_around(&self, signature: &Signature, seen: &Sightings) -> Option<Signature> {
        let subject = &seen.values().next().filter(|_| signature.is_around_a_list())?.subject;
        let own = self.searched.suspects.iter().find(|it| it.signature == *signature)?;
        let brings_it = |other: &&Suspect| {
            let folds_it = |target: &usize| {
                other.targets.get(target).is_some_and(|it| it.folded.iter().any(|it| it.subject == *subject))
            };
            matches!(other.fate, Fate::Shown(_)) && own.targets.keys().all(folds_it)
        };
        self.searched.suspects.iter().find(brings_it).map(|it| it.signature.clone())
    }

    /// A difference in the items of every list that shows this one in a value.
    fn known_list(&self, signature: &Signature) -> Option<Signature> {
        let suspects = &self.searched.suspects;
        let own = suspects.iter().find(|it| it.signature == *signature && signature.is_of_a_value())?;
        let covers_it = |other: &&Suspect| {
            matches!(other.fate, Fate::Shown(_))
                && own.targets.keys().all(|target| other.targets.get(target).is_some_and(is_about_items))
        };
        suspects.iter().find(covers_it).map(|it| it.signature.clone())
    }

    /// The difference in an earlier write of a case that its last step only shows again, in another kind of reply.
    fn source(&self, case: &Case) -> Option<Signature> {
        let is_shown = |it: &&Signature| {
            let mut suspects = self.searched.suspects.iter();
            suspects
                .any(|other| other.signature == **it && matches!(other.fate, Fate::Shown(_) | Fate::Twin(_)))
        };
        let earlier = self.trials.earlier(self.runner, case).iter().filter(is_shown);
        let is_echoed = |earlier: &&Signature| {
            case.signature.is_of_a_value() && earlier.shares_name_with(&case.signature)
        };
        { earlier }.find(is_echoed).cloned()
    }

    /// Keeps where a difference showed, and says whether it has its steps already.
    fn note(&mut self, signature: &Signature, seen: &Sightings, pass: &Pass) -> bool {
        let suspects = &mut self.searched.suspects;
        let at =
            suspects.iter().position(|suspect| suspect.signature == *signature).unwrap_or(suspects.len());
        for (index, finding) in seen {
            if at == suspects.len() {
                suspects.push(Suspect {
                    signature: signature.clone(),
                    targets: BTreeMap::new(),
                    fate: Fate::Untried,
                    plainest: pass.plainest(signature, seen).filter(|_| is_a_failure(finding)),
                });
            }
            suspects[at].targets.entry(pass.script[index].target).or_insert_with(|| finding.clone());
        }
        matches!(suspects[at].fate, Fate::Shown(_) | Fate::Twin(_))
    }
}

impl Pass {
    fn case(&self, signature: &Signature, finding: &Finding, script: Script) -> Case {
        let is_beside_noise = script.keys().next_back().is_some_and(|last| self.survey.noisy.contains(last));
        let may_be_lost_in_it = finding.in_series || is_about_items(finding) || finding.part == Part::Header;
        let may_be_a_coin = self.survey.coins.contains(signature);
        let is_noisy = may_be_a_coin || (is_beside_noise && may_be_lost_in_it) || finding.base_varied;
        let session = Rc::clone(&self.session);
        Case {
            signature: signature.clone(),
            subject: finding.subject.clone(),
            session,
            script,
            is_noisy,
            may_be_a_coin,
        }
    }

    /// The sighting that needs the fewest steps for its values, none of which went differently.
    fn plainest(&self, signature: &Signature, seen: &Sightings) -> Option<Case> {
        let scripts = seen.keys().map(|index| (*index, self.session.script([*index])));
        let sound = scripts.filter(|(last, script)| {
            script.keys().all(|it| it == last || !self.survey.diverging.contains(it))
        });
        // The earliest has had the least done before it.
        let (last, script) = sound
            .min_by_key(|(last, script)| (!self.session.is_before_any_write(*last), script.len(), *last))?;
        Some(self.case(signature, &seen[&last], script))
    }

    /// It came after a write that went differently, and no such write showed it.
    fn may_only_follow(&self, seen: &Sightings) -> bool {
        let diverging = &self.survey.diverging;
        diverging
            .first()
            .is_some_and(|first| seen.keys().all(|index| index > first && !diverging.contains(index)))
    }

    /// Ever longer scripts that end in one sighting, without the writes that went differently.
    fn guesses(&self, signature: &Signature, seen: &Sightings, runner: &Runner<'_, '_>) -> Vec<Case> {
        let sound = |last: usize| {
            self.session
                .without(&self.script, |it| it > last || (it != last && self.survey.diverging.contains(&it)))
        };
        let first_sound = seen
            .keys()
            .take(20)
            .map(|last| (*last, sound(*last)))
            .find(|(last, script)| script.contains_key(last));
        let Some((last, script)) = first_sound else { return Vec::new() };
        let guesses = guesses(&self.session, &script, last, runner.catalog);
        guesses.into_iter().map(|script| self.case(signature, &seen[&last], script)).collect()
    }

    /// The difference of the diverging write that lies nearest before the first sighting.
    fn leader(&self, own: &Signature, seen: &Sightings) -> Option<Signature> {
        let first = *seen.keys().next()?;
        let earlier = || self.survey.diverging.range(..first).rev();
        let shares = |index: &&usize| self.script[*index].shares_a_resource(&self.script[&first]);
        let shown_by = |index: &usize| {
            self.survey.suspects.iter().find(|(other, seen)| *other != own && seen.contains_key(index))
        };
        earlier().filter(shares).chain(earlier()).find_map(shown_by).map(|(signature, _)| signature.clone())
    }
}

fn is_a_failure(finding: &Finding) -> bool {
    finding.part == Part::Status && finding.edit.head.parse::<u16>().is_ok_and(|status| status >= 500)
}

/// An id that proves to be the same in every start needs no step to fetch it.
fn mark_constants(session: &mut Session, run: &Run, looks_constant: fn(&str) -> bool) {
    for link in session.links.iter_mut().filter(|link| link.may_be_constant) {
        link.is_constant |=
            looks_constant(&link.value.to_text()) && run.values.get(&link.variable) == Some(&link.value);
    }
}

/// The step that brought head down, and the later ones that are likely to do the same.
fn like_the_crash(script: &Script, crash: usize) -> BTreeSet<usize> {
    let first = &script[&crash];
    let alike = script
        .range(crash..)
        .filter(|(_, step)| step.target == first.target && (first.got_through() || !step.got_through()));
    alike.map(|(index, _)| *index).collect()
}
