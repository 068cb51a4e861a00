//! The ruling on one token of base that head spells differently.

use super::clock::{self, Reading};
use super::ledger::Excuse;
use super::minted::{FirstSeen, Minted};
use super::scene::Seen;
use super::shape::{
    describe, keeps_shape, mostly_differ, secret_shape, shared_ends, skeleton, without_fresh_values,
};
use crate::document::{Class, Token, looks_random};
use crate::report::Evidence;

const PLACE: Excuse = Excuse::new(Evidence::Place, "it is each run's own origin, port or folder");
const NOW: Excuse = Excuse::new(Evidence::Clock, "it is the time of the run");
const EXPIRY: Excuse =
    Excuse::new(Evidence::Clock, "it keeps the same distance from the time of the request");
const MINTED: Excuse =
    Excuse::new(Evidence::Minted, "it was made for this run, and is new in each run of before");
const ASSUMED: Excuse =
    Excuse::new(Evidence::Minted, "assumed: a random id first seen in the reply to a write");

pub(crate) struct TokenCase<'c> {
    pub base: Seen<'c, Token<'c>>,
    pub head: Seen<'c, Token<'c>>,
    /// The token in this place in base's other samples.
    pub others: Vec<Seen<'c, Token<'c>>>,
    /// The key or header that holds it.
    pub name: &'c str,
}

pub(crate) enum Ruling {
    Noise(Excuse),
    /// Nothing here says that it is noise; the same field elsewhere still may.
    Unexplained,
    /// The value is a new one, whatever varies elsewhere. The words are the same on every run.
    Changed([String; 2]),
    /// The value is written in a new way.
    Reshaped([String; 2]),
}

/// The evidence that applies to one route or probe.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'j> {
    pub minted: &'j Minted,
    /// For base and head: their snapshot, and this route's index in it.
    pub history: Option<[(&'j FirstSeen<'j>, usize); 2]>,
    pub is_write: bool,
    /// False in strict mode, and where the inputs carry no evidence.
    pub lenient: bool,
}

impl Judge<'_> {
    pub(crate) fn rule(&self, case: &TokenCase<'_>) -> Ruling {
        if !self.lenient {
            return respelled_time(case).unwrap_or(Ruling::Unexplained);
        }
        let (base, head) = (case.base.value, case.head.value);
        let is_port = |token: &Seen<'_, Token<'_>>| token.scene.run.port.as_deref() == Some(token.value.text);
        if is_port(&case.base) && case.others.iter().all(is_port) || matches!(base.class, Class::Place(_)) {
            let same =
                if base.class == Class::Number { is_port(&case.head) } else { base.class == head.class };
            return if same { Ruling::Noise(PLACE) } else { changed(case) };
        }
        let cores = cores(&base, &head);
        let varied = |own_run: bool| {
            let counts =
                |other: &&Seen<'_, Token<'_>>| !own_run || other.scene.shares_run_with(&case.base.scene);
            case.others.iter().filter(counts).any(|other| other.value.text != base.text)
        };
        match self.minted.partner(cores[0]) {
            Some((partner, excuse)) if partner == cores[1] => return Ruling::Noise(excuse),
            Some((_, excuse)) if excuse.evidence == Evidence::Minted && !varied(true) => {
                return changed(case);
            }
            _ => {}
        }
        if let Some(ruling) = self.rule_on_time(case, varied(false)) {
            return ruling;
        }
        let given: Vec<_> =
            std::iter::once(base).chain(case.others.iter().map(|other| other.value)).collect();
        let fits = keeps_shape(&given, &head);
        if let Some(excuse) = self.mint(case, cores).filter(|_| fits) {
            self.minted.link(cores[0], cores[1], &excuse);
            return Ruling::Noise(excuse);
        }
        match (varied(false), fits) {
            (true, true) => Ruling::Noise(Excuse::VARIED),
            (true, false) if base.may_vary() => Ruling::Reshaped([describe(&base), describe(&head)]),
            (true, false) => Ruling::Changed(["<a word that varies>".to_owned(), head.text.to_owned()]),
            (false, false) if self.is_write && is_random(&base) => {
                Ruling::Reshaped([describe(&base), describe(&head)])
            }
            (false, _) => Ruling::Unexplained,
        }
    }

    fn rule_on_time(&self, case: &TokenCase<'_>, varied: bool) -> Option<Ruling> {
        let base = clock::read(&case.base)?;
        let others: Vec<_> = case.others.iter().filter_map(clock::read).collect();
        let is_time = case.base.value.class == Class::Time;
        let is_epoch = others.len() == case.others.len() && others.iter().chain([&base]).all(clock::is_near);
        if !is_time && !is_epoch {
            return None;
        }
        let live = varied || (clock::is_now(&base) && base.value.resolution <= 1000);
        let Some(head) = clock::read(&case.head) else {
            let new = without_fresh_values(case.head.value.text, &[]);
            return live.then(|| Ruling::Reshaped([spelling(&base, &base), new]));
        };
        if !others.iter().chain([&base]).any(|given| given.value.is_spelled_like(&head.value)) {
            let spellings = Ruling::Reshaped([spelling(&base, &head), spelling(&head, &base)]);
            return if live || clock::keep_distance(&base, &head) {
                Some(spellings)
            } else {
                respelled_time(case)
            };
        }
        let stored = others.iter().any(|other| clock::stood_still(&base, other));
        let excuse = if clock::is_now(&base) && clock::is_now(&head) {
            NOW
        } else if !stored && clock::keep_distance(&base, &head) {
            EXPIRY
        } else if varied && !clock::left_the_clock(&base, &others, &head) {
            return Some(Ruling::Noise(Excuse::VARIED));
        } else {
            // A write's expiry has no second sample, but a round distance from the clock gives it away.
            let relative =
                live || (self.is_write && !stored && clock::is_near(&base) && base.value.resolution <= 1000);
            let new =
                if clock::is_near(&head) { clock::describe(&head) } else { case.head.value.text.to_owned() };
            return Some(Ruling::Changed(match relative {
                true => [clock::describe(&base), new],
                false => [case.base.value.text.to_owned(), case.head.value.text.to_owned()],
            }));
        };
        self.minted.link(case.base.value.text, case.head.value.text, &excuse);
        Some(Ruling::Noise(excuse))
    }

    fn mint(&self, case: &TokenCase<'_>, cores: [&str; 2]) -> Option<Excuse> {
        let (base, head) = (&case.base.value, &case.head.value);
        // A session starts with whichever request comes first, and no later sample shows it again.
        // behavior-diff's snapshots, which have no times, lack later samples for another reason.
        let has_times = case.base.scene.window.and(case.head.scene.window).is_some();
        let starts_session = base.class == Class::Secret && case.others.is_empty() && has_times;
        let mut other_runs =
            case.others.iter().filter(|other| !other.scene.shares_run_with(&case.base.scene)).peekable();
        let excuse = if other_runs.peek().is_some() { MINTED } else { ASSUMED };
        let minted = (self.is_write || starts_session)
            && are_random_ids(base, head, cores, case.name)
            && other_runs.all(|other| other.value.text != base.text)
            && !self.minted.is_linked_in_head(cores[1])
            && self.history?.iter().zip(cores).all(|((seen, route), core)| seen.is_new(core, *route));
        minted.then_some(excuse)
    }
}

fn changed(case: &TokenCase<'_>) -> Ruling {
    Ruling::Changed(
        [&case.base, &case.head].map(|token| without_fresh_values(token.value.text, &token.scene.run.places)),
    )
}

/// One instant in two spellings.
fn respelled_time(case: &TokenCase<'_>) -> Option<Ruling> {
    let (base, head) = (clock::read(&case.base)?, clock::read(&case.head)?);
    let respelled = base.value.millis == head.value.millis && !base.value.is_spelled_like(&head.value);
    respelled.then(|| Ruling::Reshaped([spelling(&base, &head), spelling(&head, &base)]))
}

/// Names the fraction of a second only where that is all that tells it from `other`.
fn spelling(time: &Reading<'_>, other: &Reading<'_>) -> String {
    let digits = time.value.fraction_digits;
    match time.value.spelling == other.value.spelling && digits > 0 && digits != other.value.fraction_digits {
        true => time.value.spelling.replace("ss", &format!("ss.{}", "f".repeat(digits.next_multiple_of(3)))),
        false => time.value.spelling.clone(),
    }
}

/// The two words without a named part that both have, so `cart-7f3a` answers to `7f3a`.
fn cores<'t>(base: &Token<'t>, head: &Token<'t>) -> [&'t str; 2] {
    let texts = [base.text, head.text];
    let (start, end) =
        if [base.class, head.class] == [Class::Word; 2] { shared_ends(&texts) } else { (0, 0) };
    texts.map(|text| &text[start..text.len() - end])
}

fn is_random(token: &Token<'_>) -> bool {
    match token.class {
        Class::Uuid => true,
        Class::Secret => token.text.len() > "[secret:]".len() + secret_shape(token.text).len(),
        _ => token.class == Class::Word && token.text.len() >= 8 && looks_random(token.text),
    }
}

fn are_random_ids(base: &Token<'_>, head: &Token<'_>, [old, new]: [&str; 2], name: &str) -> bool {
    let differing = old.bytes().zip(new.bytes()).filter(|(a, b)| a != b).count();
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let named_id = name.eq_ignore_ascii_case("id") || name.ends_with("_id") || name.ends_with("Id");
    match base.class {
        Class::Uuid | Class::Secret => is_random(base) && is_random(head),
        _ if old.len() < 6 || differing < 4 => false,
        _ if is_digits(old) && is_digits(new) => old.len() >= 15 || named_id,
        _ if old.len() < 12 && skeleton(old) == skeleton(new) => false,
        _ => looks_random(old) || looks_random(new) || mostly_differ(old, new),
    }
}
