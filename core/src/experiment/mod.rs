//! The loop of asking again, as a state machine: open questions go in, and the next starts to make come out.
//!
//! It runs nothing and reads no clock. The program that drives it starts both sides once, and then for each
//! round makes the starts that it names, adds what they showed to its observations, and asks again.

mod confirmation;
mod exploration;
mod questions;

pub use confirmation::Confirmation;
pub(crate) use exploration::Discovery;
pub use exploration::Exploration;
pub use questions::Question;

use crate::sides::{Side, Sides};

/// How often a read is asked in each start, unless the user says otherwise.
pub const SAMPLES: u32 = 3;
/// How often it is asked in a start whose question is what varies within a process.
pub const MANY_SAMPLES: u32 = 16;
/// How many starts one side may be ahead. The other ends with as many alone, and if a clock ticks just before those,
/// they must be too few to pass for a change.
const LONGEST_LEAD: usize = 7;

/// One probe's or one service's share of a round.
#[derive(Debug, Clone, PartialEq)]
pub struct Round {
    /// How each side is to be started, if at all.
    pub starts: Sides<Option<Preparation>>,
    /// How many routes to ask, from the first. Those before an open one are all asked, since any may bear on it.
    pub routes: usize,
    /// The indexes of the reads to ask [`MANY_SAMPLES`] times.
    pub repeated: Vec<usize>,
    /// The places that are being settled, for progress.
    pub settling: Vec<String>,
}

/// What comes before a start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preparation {
    /// The worktree goes back to what `setup` left.
    Restore,
    /// The commit is checked out and set up anew, and all earlier probes run again.
    SetUpAgain,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Next {
    Run(Round),
    /// Base's starts between its first and its latest ran what head had installed. Drop them, and ask again.
    ForgetBase,
    Done,
}

/// Testing whether base's first start stood out because it alone came before head's `setup`.
#[derive(Debug, Clone, PartialEq)]
enum Sharing {
    Untested,
    /// Base was set up and started again, for these places.
    Testing(Vec<Question>),
    /// They stood out again, so head was set up and started after it. A clock may only have ticked, and then
    /// head has moved on too.
    Controlling(Vec<Question>),
    /// It was so, and head's install is the one in place.
    Found,
    Tested,
}

pub struct Experiment {
    most_starts: usize,
    starts: Sides<usize>,
    was_set_up_again: Sides<bool>,
    sharing: Sharing,
}

impl Experiment {
    /// For two sides that were each started once. `is_prepared` says that commands run before the probe or the
    /// service does, which could install something outside the worktree.
    pub fn new(most_starts: usize, is_prepared: bool) -> Self {
        let sharing = if is_prepared { Sharing::Untested } else { Sharing::Tested };
        Self { most_starts, starts: Sides::twice(1), was_set_up_again: Sides::twice(false), sharing }
    }

    /// For questions that have had only so many starts.
    pub fn count_from(&mut self, starts: Sides<usize>) {
        self.starts = starts;
    }

    /// `questions` are those that all observations so far leave open.
    pub fn next(&mut self, questions: &[Question]) -> Next {
        let recurred = |suspects: &[Question]| {
            let is_suspect = |it: &&Question| suspects.iter().any(|suspect| it.is_about(suspect));
            Vec::from_iter(questions.iter().filter(is_suspect).filter(|it| !it.want.suspects_shared_state))
        };
        match &self.sharing {
            Sharing::Testing(suspects) if !recurred(suspects).is_empty() => {
                let suspects = recurred(suspects);
                self.sharing = Sharing::Controlling(suspects.iter().copied().cloned().collect());
                return self.run(Sides::new(None, Some(Preparation::SetUpAgain)), &suspects);
            }
            Sharing::Controlling(suspects) if !recurred(suspects).is_empty() => {
                (self.sharing, self.starts.base) = (Sharing::Found, 2);
                return Next::ForgetBase;
            }
            Sharing::Testing(_) | Sharing::Controlling(_) => self.sharing = Sharing::Tested,
            Sharing::Untested | Sharing::Found | Sharing::Tested => {}
        }

        let open: Vec<_> = questions.iter().filter(|it| self.sides_for(it).any(|wanted| *wanted)).collect();
        if open.is_empty() {
            return self.test_sharing(questions);
        }
        let starts = Sides::BOTH.map(|side| {
            let is_drawn =
                open.iter().any(|it| it.want.fresh_setup == Some(side)) && !self.was_set_up_again[side];
            let wants_setup = is_drawn || (side == Side::Base && self.sharing == Sharing::Found);
            let preparation = if wants_setup { Preparation::SetUpAgain } else { Preparation::Restore };
            open.iter().any(|it| self.sides_for(it)[side]).then_some(preparation)
        });
        if self.sharing == Sharing::Found {
            self.sharing = Sharing::Tested;
        }
        self.run(starts, &open)
    }

    /// Starts are ordered as in the Thue–Morse sequence, so that nothing which alternates or drifts with
    /// time lines up with the sides. Round 0 is the first start of each.
    pub fn order(round: usize) -> impl Iterator<Item = Side> {
        let first = if round.count_ones().is_multiple_of(2) { Side::Base } else { Side::Head };
        [first, first.other()].into_iter()
    }

    fn sides_for(&self, question: &Question) -> Sides<bool> {
        let has_starts_left = self.starts.map(|starts| starts < self.most_starts);
        let may_go_ahead = |side: &Side| {
            has_starts_left[*side] && self.starts[*side] < self.starts[side.other()] + LONGEST_LEAD
        };
        match question.want.first.filter(may_go_ahead) {
            Some(first) => Sides::BOTH.map(|side| side == first),
            None => has_starts_left,
        }
    }

    fn test_sharing(&mut self, questions: &[Question]) -> Next {
        let suspects: Vec<_> = questions.iter().filter(|it| it.want.suspects_shared_state).collect();
        if self.sharing != Sharing::Untested || suspects.is_empty() {
            return Next::Done;
        }
        self.sharing = Sharing::Testing(suspects.iter().copied().cloned().collect());
        self.run(Sides::new(Some(Preparation::SetUpAgain), None), &suspects)
    }

    fn run(&mut self, starts: Sides<Option<Preparation>>, open: &[&Question]) -> Next {
        for side in Sides::BOTH {
            self.starts[side] += usize::from(starts[side].is_some());
            self.was_set_up_again[side] |= starts[side] == Some(Preparation::SetUpAgain);
        }

        // Asking more often moves counters and fills caches. So it is done on both sides alike, and not
        // before a route that must see the state which the first start left.
        let last_steady = open.iter().filter(|it| !it.want.within_a_start).map(|it| it.route).max();
        let may_repeat =
            |route: &usize| starts.all(Option::is_some) && last_steady.is_none_or(|last| *route >= last);
        let mut repeated: Vec<_> =
            open.iter().filter(|it| it.want.within_a_start).map(|it| it.route).filter(may_repeat).collect();
        repeated.dedup();

        let mut settling: Vec<_> = open.iter().map(|it| it.place.clone()).collect();
        settling.dedup();
        let routes = open.iter().map(|it| it.route + 1).max().unwrap_or(0);
        Next::Run(Round { starts, routes, repeated, settling })
    }
}
