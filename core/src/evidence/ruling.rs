//! From the facts that tell the sides apart at one place, to a ruling and a wish for more samples.
//!
//! A ruling is always what would stand if no more samples came. How a value looks bears on how long the
//! wish lasts.

use super::NoiseReason;
use super::contrast::Contrast;
use super::facts::{Fact, Lead, Strength};
use super::profile::{Look, Profile, Stability, Variation};
use crate::sides::{Side, Sides};

/// What a lost key or a timeout needs on each side. Neither is a random choice that a process makes once.
pub(crate) const FEW_STARTS: usize = 3;
/// A key can still come and go with each request, which takes as many samples to rule out as any random choice.
const FEW_SAMPLES: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Ruling {
    Noise(NoiseReason),
    /// The samples do not decide.
    Unsettled,
    Change,
}

impl Ruling {
    fn rank(&self) -> u8 {
        match self {
            Self::Noise(_) => 0,
            Self::Unsettled => 1,
            Self::Change => 2,
        }
    }
}

/// The samples that would help to settle a place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Want {
    /// The side to start, if starting only that one may settle it.
    pub first: Option<Side>,
    /// It varies within a process, so asking more often there helps.
    pub within_a_start: bool,
    /// This side may hold still only because it was set up once.
    pub fresh_setup: Option<Side>,
    /// Only base's very first start showed it, as happens when the sides share something outside their worktrees.
    pub suspects_shared_state: bool,
}

pub(crate) struct Weighed {
    pub ruling: Ruling,
    /// The lead behind the ruling. Plain noise has none.
    pub lead: Option<Lead>,
    pub want: Option<Want>,
    pub profile: Profile,
}

/// `leads` come with the most telling first. `asked` counts each side's starts in which the place could have shown.
pub(crate) fn weigh(
    leads: Vec<Lead>,
    profile: Profile,
    asked: Sides<usize>,
    otherwise: NoiseReason,
) -> Weighed {
    let mut weighed = Weighed { ruling: Ruling::Noise(otherwise), lead: None, want: None, profile };
    // Two setups are two draws, however many starts repeat them, and two draws have much in common by chance.
    let is_drawn_twice = profile.variation.all(|it| *it == Variation::BetweenSetups);
    for lead in leads {
        if is_drawn_twice && !lead.fact.needs_no_examples() {
            // More starts may yet show that it is each process which draws.
            weighed.want = weighed.want.or(Some(want(&lead, &profile, None)));
            continue;
        }
        if is_confirmed(&lead, &profile) {
            return Weighed { ruling: Ruling::Change, lead: Some(lead), want: None, profile };
        }
        let (ruling, want) = match lead.contrast.is_in_every_start() {
            true => (unconfirmed(&lead, &profile, asked), Some(want(&lead, &profile, None))),
            false => in_some_starts(&lead, &profile),
        };
        // Where some starts lacked the place, asking more often may bring it out.
        let was_missed = lead.contrast.starts != asked;
        let want = want.map(|want| Want { within_a_start: want.within_a_start || was_missed, ..want });
        weighed.want = weighed.want.or(want);
        if let Some(ruling) = ruling.filter(|ruling| ruling.rank() > weighed.ruling.rank()) {
            (weighed.ruling, weighed.lead) = (ruling, Some(lead));
        }
    }
    weighed
}

fn is_confirmed(lead: &Lead, profile: &Profile) -> bool {
    let contrast = &lead.contrast;
    let few_starts_agree = !profile.varies() && contrast.starts.all(|starts| *starts >= FEW_STARTS);
    let few_will_do = match profile.look {
        Look::Structure => {
            profile.stability == Stability::Firm && contrast.samples.all(|it| *it >= FEW_SAMPLES)
        }
        Look::Timeout => true,
        _ => false,
    };
    // Other facts are picked from many that might have held, so they must hold without exception.
    let counts = contrast.is_in_every_start() || lead.fact == Fact::Constant;
    (few_starts_agree && few_will_do) || (counts && contrast.is_beyond_chance())
}

/// The ruling on a lead that every start has borne out so far, but too few of them. `None` leaves it noise.
fn unconfirmed(lead: &Lead, profile: &Profile, asked: Sides<usize>) -> Option<Ruling> {
    let contrast = &lead.contrast;
    let fewest_starts = contrast.starts.base.min(contrast.starts.head);
    let never_agreed = contrast.is_in_every_sample();
    let is_number = profile.look == Look::Number;

    let is_change = match lead.strength {
        Strength::Firm if contrast.side == Side::Base && contrast.starts.head == 1 => {
            // Base varies, and one start of head held still. That says something only if it could have varied.
            if contrast.samples.head == 1 || profile.variation.base != Variation::WithinAStart {
                return None;
            }
            never_agreed && !is_number
        }
        Strength::Firm => never_agreed || !is_number,
        Strength::Plain if never_agreed => true,
        Strength::Faint if never_agreed && fewest_starts >= FEW_STARTS => true,
        Strength::Plain | Strength::Faint if fewest_starts == 1 => return None,
        Strength::Plain | Strength::Faint => false,
    };
    let stays = profile.stability != Stability::Passing || fewest_starts >= FEW_STARTS;
    Some(if is_change && is_well_seen(contrast, profile, asked) && stays {
        Ruling::Change
    } else {
        Ruling::Unsettled
    })
}

/// A place that many starts lack, such as one inside an optional object, has too few samples of its own. But a
/// value that one side gave in every start is missed on the other, whether another stands there or none.
fn is_well_seen(contrast: &Contrast, profile: &Profile, asked: Sides<usize>) -> bool {
    let always_gave_it = |side: &Side| contrast.starts[*side] == asked[*side] && !profile.varies_on(*side);
    Sides::BOTH.all(|side| 4 * contrast.starts[*side] >= 3 * asked[*side]) || Sides::BOTH.any(always_gave_it)
}

/// One side held still, and the other agreed with it in some starts and not in others.
fn in_some_starts(lead: &Lead, profile: &Profile) -> (Option<Ruling>, Option<Want>) {
    let contrast = &lead.contrast;
    // What base alone does in a later start was never a difference between the sides.
    let is_news = contrast.in_first_start || contrast.side == Side::Head;
    if lead.fact != Fact::Constant || profile.stability != Stability::Firm || !is_news {
        return (None, None);
    }
    // Each start gives every coarse timing a new chance to slip, so chasing those would never end early.
    let is_worth_starts = contrast.in_first_start || profile.look != Look::Number;
    (Some(Ruling::Unsettled), is_worth_starts.then(|| want(lead, profile, Some(Side::Base))))
}

fn want(lead: &Lead, profile: &Profile, first: Option<Side>) -> Want {
    let within_a_start = profile.variation.any(|it| *it == Variation::WithinAStart);
    let holds_still = |side: &Side| !profile.varies_on(*side) && profile.recurs.all(|recurs| *recurs);
    Want {
        first: first.filter(|_| !within_a_start),
        within_a_start,
        fresh_setup: Sides::BOTH.into_iter().find(holds_still).filter(|_| profile.may_come_from_setup),
        suspects_shared_state: lead.contrast.is_only_in_the_very_first(),
    }
}
