//! Words the spans of a text that are no noise. Fingerprints cover these words, so they hold no value that
//! is new in each run.

use std::ops::Range;

use super::prose::{LONGEST_LINE, in_prose};
use crate::compare::{Scalar, SpanForm};
use crate::document::{Class, Json, Token};
use crate::evidence::classifier::{Classifier, Mode};
use crate::evidence::column::{Column, is_own_port};
use crate::evidence::facts::Fact;
use crate::evidence::facts::clock::{self, Reading};
use crate::evidence::facts::shape::{describe, is_random, keeps_shape, without_fresh_values};
use crate::evidence::guess::expiry::keep_distance;
use crate::evidence::guess::varied::SteadyDifference;
use crate::evidence::ruling::{Ruling, Weighed};
use crate::evidence::spots::Spot;
use crate::evidence::structure::VALUE_VARIES;
use crate::evidence::trees::Site;
use crate::evidence::{Change, Finding, Outcome, Starts};
use crate::observation::sample::Seen;
use crate::observation::secrets::MaskToken;
use crate::sides::{Side, Sides};

/// A line with more edits than this was rewritten, and reads better whole.
const MOST_EDITS: usize = 4;

/// One span, or several that read as one.
pub(in crate::evidence) struct Edit {
    change: Change,
    is_settled: bool,
    /// The two samples that it is shown by, and its bytes in them.
    pub witness: Sides<usize>,
    ranges: Sides<Range<usize>>,
    words: Sides<String>,
    told: Option<Sides<String>>,
    starts: Option<Starts>,
    base_varied: bool,
    /// It is one token in place of another, for no reason that its own samples give.
    pub is_slip: bool,
    pub steady_differences: Vec<SteadyDifference>,
    pub spots: Vec<Spot>,
}

impl Edit {
    fn reads_like(&self, other: &Self) -> bool {
        let is_of_values = |edit: &Self| matches!(edit.change, Change::Value | Change::Format);
        let are_akin = self.change == other.change || (is_of_values(self) && is_of_values(other));
        are_akin && self.is_settled == other.is_settled && self.witness == other.witness
    }

    /// Takes in a later edit, with `joint` for what lies between them.
    fn absorb(&mut self, next: &mut Self, joint: &str) {
        for side in Sides::BOTH {
            self.ranges[side].end = next.ranges[side].end;
            if self.change != Change::Unstable {
                self.words[side].extend([joint, &next.words[side]]);
            }
        }
        self.change = if self.change == next.change { self.change } else { Change::Value };
        self.told = None;
        self.base_varied |= next.base_varied;
        self.is_slip &= next.is_slip;
        self.steady_differences.append(&mut next.steady_differences);
        self.spots.append(&mut next.spots);
    }
}

type Wording = (Change, Sides<String>);

impl Classifier<'_> {
    pub(in crate::evidence) fn edit(&self, column: &Column<'_>, weighed: &Weighed) -> Edit {
        let witness = weighed.witness(&column.pieces);
        let pieces = column.pieces.at(witness);
        let steady = || pieces.map(|piece| without_fresh_values(piece.value, piece.places()));
        let fact = weighed.lead.as_ref().map(|lead| &lead.fact);
        let is_token = matches!(column.span.form, SpanForm::Token(_));
        let tokens = column.tokens.at(witness).map(|it| Some(it.with(it.value?))).both().filter(|_| is_token);

        let known = match (fact, tokens) {
            (Some(Fact::Members(members)), _) => {
                Some((Change::Value, members.as_ref().map(|it| it.join(", "))))
            }
            (Some(Fact::Link), _) => Some((Change::Value, steady())),
            (Some(Fact::Magnitude), _) => Some((
                Change::Value,
                Sides::new("<number>".to_owned(), "<number of another size or sign>".to_owned()),
            )),
            (Some(Fact::Freshness), _) => Some(freshness(weighed)),
            (_, Some(tokens)) => self.words_by_kind(column, tokens, weighed),
            (_, None) => None,
        };
        let is_slip = known.is_none() && tokens.is_some() && !weighed.profile.varies_on(Side::Base);
        let (change, words) = match (weighed.new_behaviour(), known) {
            (Some(Change::Unstable), _) => {
                (Change::Unstable, Sides::new(String::new(), VALUE_VARIES.to_owned()))
            }
            (_, Some(known)) => known,
            (Some(_), None) if pieces.head.value.is_empty() => {
                (Change::Constant, Sides::new(String::new(), "a part that varied is gone".to_owned()))
            }
            (Some(_), None) => (
                Change::Constant,
                Sides::new(String::new(), format!("it is always {}", plain(pieces.head.value))),
            ),
            (None, None) if tokens.is_some() => {
                (Change::Value, without_version_mark(pieces.map(|it| plain(it.value))))
            }
            (None, None) => (Change::Value, steady()),
        };

        let told = match (fact, tokens) {
            (Some(Fact::Link), Some(tokens)) => Some(tokens.map(|token| self.origin(&token))),
            _ if (change == Change::Value && words.agree()) || fact == Some(&Fact::Magnitude) => {
                Some(pieces.map(|piece| piece.value.to_owned()))
            }
            _ => None,
        };
        Edit {
            change,
            is_settled: weighed.ruling == Ruling::Change,
            witness,
            ranges: witness.map(|at| column.span.ranges[at].clone()),
            words,
            told,
            starts: self.starts(weighed),
            base_varied: weighed.profile.varies_on(Side::Base),
            is_slip,
            steady_differences: Vec::new(),
            spots: Vec::new(),
        }
    }

    fn origin(&self, token: &Seen<'_, Token<'_>>) -> String {
        let links = &self.memory.links;
        links.of(token).map_or("a new value".to_owned(), |link| format!("the {}", links.name(link)))
    }

    /// The words for two tokens that their kind or base's other samples say more about.
    fn words_by_kind(
        &self,
        column: &Column<'_>,
        tokens: Sides<Seen<'_, Token<'_>>>,
        weighed: &Weighed,
    ) -> Option<Wording> {
        if self.mode == Mode::Bare {
            return respelled(tokens.as_ref().map(clock::read).both()?.as_ref());
        }
        let Sides { base, head } = tokens.map(|token| token.value);
        if tokens.any(|token| matches!(token.value.class, Class::Place(_)) || is_own_port(token)) {
            let spell = |token: Seen<'_, Token<'_>>| match is_own_port(&token) {
                true => "<own port>".to_owned(),
                false => without_fresh_values(token.value.text, token.places()),
            };
            return Some((Change::Value, tokens.map(spell)));
        }
        let base_varied = weighed.profile.varies_on(Side::Base);
        let is_time = |time: &Reading<'_>| base.class == Class::Time || clock::is_near(time);
        if let Some(time) = clock::read(&tokens.base).filter(is_time) {
            return self.words_for_time(&time, tokens, base_varied);
        }

        let given: Vec<_> = column.tokens.of(Side::Base).iter().filter_map(|token| token.value).collect();
        let is_made = base_varied || (self.is_write && is_random(&base));
        let is_lone_word =
            weighed.lead.as_ref().is_some_and(|lead| lead.fact != Fact::Shape) && !base.may_vary();
        match is_made && !keeps_shape(&given, &head) {
            true if is_lone_word => {
                Some((Change::Value, Sides::new("<a word that varies>".to_owned(), plain(head.text))))
            }
            true => Some((Change::Format, Sides::new(describe(&base), describe(&head)))),
            false if weighed.lead.as_ref()?.fact == Fact::Shape => {
                Some((Change::Format, Sides::new("<a value that varies>".to_owned(), describe(&head))))
            }
            false => None,
        }
    }

    fn words_for_time(
        &self,
        base: &Reading<'_>,
        tokens: Sides<Seen<'_, Token<'_>>>,
        varied: bool,
    ) -> Option<Wording> {
        let texts = tokens.map(|token| token.value.text);
        let is_fine = base.value.resolution <= 1000;
        let is_live = varied || (clock::is_now(base) && is_fine);
        let Some(head) = clock::read(&tokens.head) else {
            let words = Sides::new(spelling(base, base), without_fresh_values(texts.head, &[]));
            return is_live.then_some((Change::Format, words));
        };
        let times = Sides::new(base, &head);
        if !base.value.is_spelled_like(&head.value) {
            return if is_live || keep_distance(times) { Some(spellings(times)) } else { respelled(times) };
        }
        // A write's expiry may have no second sample, but lying near the clock gives it away.
        let is_relative =
            is_live || (self.is_write && self.mode == Mode::Guessing && clock::is_near(base) && is_fine);
        let relative = |side: Side| match clock::is_near(times[side]) {
            true => clock::describe(times[side]),
            false => texts[side].to_owned(),
        };
        Some((Change::Value, if is_relative { Sides::BOTH.map(relative) } else { texts.map(str::to_owned) }))
    }
}

fn freshness(weighed: &Weighed) -> Wording {
    let (change, behaviour) = match weighed.profile.variation {
        variation if variation.base > variation.head => {
            (Change::Constant, "it is no longer made for each request")
        }
        variation if variation.base < variation.head => (Change::Unstable, "it is now made for each request"),
        _ => (Change::Value, "only one side makes it while it answers"),
    };
    (change, Sides::new(String::new(), behaviour.to_owned()))
}

/// A token as it is, but for a mask's tag that is new in each run.
fn plain(text: &str) -> String {
    MaskToken::parse(text).map_or_else(|| text.to_owned(), |mask| mask.steady())
}

/// One instant in two spellings.
fn respelled(times: Sides<&Reading<'_>>) -> Option<Wording> {
    let Sides { base, head } = times.map(|time| &time.value);
    (base.millis == head.millis && !base.is_spelled_like(head)).then(|| spellings(times))
}

fn spellings(times: Sides<&Reading<'_>>) -> Wording {
    (Change::Format, Sides::BOTH.map(|side| spelling(times[side], times[side.other()])))
}

/// Names the fraction of a second only where that is all that tells it from `other`.
fn spelling(time: &Reading<'_>, other: &Reading<'_>) -> String {
    let digits = time.value.fraction_digits;
    match time.value.spelling == other.value.spelling && digits > 0 && digits != other.value.fraction_digits {
        true => time.value.spelling.replace("ss", &format!("ss.{}", "f".repeat(digits.next_multiple_of(3)))),
        false => time.value.spelling.clone(),
    }
}

/// `v1.2` in a page and `1.2` in JSON change for one reason.
fn without_version_mark(values: Sides<String>) -> Sides<String> {
    let is_version = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('.');
    let bare = values.as_ref().map(|value| value.strip_prefix('v').filter(is_version).map(str::to_owned));
    bare.both().unwrap_or(values)
}

/// Joins the edits that read as one, and enters them in `outcome`.
pub(in crate::evidence) fn findings(
    site: &Site<'_>,
    scalar: &Scalar<'_>,
    mut edits: Vec<Edit>,
    outcome: &mut Outcome,
) {
    edits.dedup_by(|edit, last| {
        if !last.reads_like(edit) {
            return false;
        }
        let joint = &scalar.texts[edit.witness.base].value[last.ranges.base.end..edit.ranges.base.start];
        let is_slight = joint.len() <= 2 && !joint.contains(char::is_alphanumeric);
        if is_slight {
            last.absorb(edit, joint);
        }
        is_slight
    });

    let is_prose = site.trail.dialect.is_prose() && scalar.nodes.is_some();
    let is_rewritten = edits.len() > MOST_EDITS && scalar.texts[0].value.len() <= LONGEST_LINE;
    if !is_prose || is_rewritten {
        edits = joined_across_the_text(edits);
    }

    for edit in edits {
        let list = if edit.is_settled { &mut outcome.findings } else { &mut outcome.unsettled };
        let texts = scalar.texts.at(edit.witness).map(|text| &*text.value);
        let values = || match &scalar.nodes {
            Some(nodes) => nodes.at(edit.witness).map(|node| Some(node.value.to_json())),
            None => texts.map(|key| Some(Json::of(key))),
        };
        let steady_differences = if edit.is_slip { edit.steady_differences } else { Vec::new() };
        let (told, starts, base_varied) = (edit.told, edit.starts, edit.base_varied);
        let finding = Finding::at(site.trail, site.part, edit.change, edit.words);
        let finding = Finding { told, starts, base_varied, steady_differences, spots: edit.spots, ..finding };
        list.push(if is_prose {
            in_prose(finding, site.trail.dialect, texts, edit.ranges)
        } else {
            finding.showing(values())
        });
    }
}

fn joined_across_the_text(edits: Vec<Edit>) -> Vec<Edit> {
    let mut joined: Vec<Edit> = Vec::new();
    for mut edit in edits {
        match joined.iter_mut().find(|earlier| earlier.reads_like(&edit)) {
            Some(earlier) => earlier.absorb(&mut edit, " … "),
            None => joined.push(edit),
        }
    }
    joined
}
