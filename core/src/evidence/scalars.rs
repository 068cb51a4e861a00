//! Weighs a string, a number or a boolean, span by span, so that noise hides nothing beside it.

use std::borrow::Cow;

use super::classifier::{Classifier, Mode};
use super::column::Column;
use super::describe::edits::{Edit, findings};
use super::facts::shape::quantity;
use super::facts::{Fact, Lead, Strength, clock, links, magnitude, members, shape, values};
use super::guess::varied::{Field, SteadyDifference, Varied};
use super::guess::{expiry, minted};
use super::profile::{Look, Profile, Stability, Variation};
use super::ruling::{Ruling, Weighed};
use super::trees::Site;
use super::{Evidence, NoiseReason, Outcome, SetAside};
use crate::compare::{Cut, Scalar, Span, SpanForm, spans};
use crate::document::{Class, Dialect, Json, Kind, Node, Token, next_tokens, tokenize};
use crate::observation::sample::Samples;
use crate::sides::{Side, Sides};

const PLACE: NoiseReason = NoiseReason::new(Evidence::Place, "it is each run's own origin, port or folder");
const ROUNDED: NoiseReason = NoiseReason::new(Evidence::Protocol, "behavior-diff stored this number rounded");
const OF_CLAIMS: NoiseReason =
    NoiseReason::new(Evidence::Protocol, "a JWT follows its claims, which are compared themselves");

impl Classifier<'_> {
    pub(super) fn scalar(&mut self, site: &Site<'_>, scalar: &Scalar<'_>, outcome: &mut Outcome) {
        if let Some(nodes) = &scalar.nodes
            && let Some(reason) = self.reason_for_whole(site, nodes, &scalar.texts)
        {
            outcome.spots.extend(site.spots_of_scalar(scalar, None));
            let example = nodes.records().map(|node| node.value.text());
            return outcome.noise.push(SetAside::new(reason, site.part, site.trail.subject(), example));
        }
        let texts = scalar.texts.map(|text| &**text);
        let (mut edits, mut own) = self.edits(site, scalar, &texts, scalar.cut);

        // Base64 that was seen once falls into other words each time, wherever it drew its marks.
        let is_text = scalar.nodes.as_ref().is_none_or(|nodes| nodes[0].value.kind() == Kind::String);
        if self.mode == Mode::Guessing && self.is_write && is_text && !edits.is_empty() {
            let joined = self.edits(site, scalar, &texts, Cut::Base64);
            if joined.0.len() < edits.len() && !joined.1.noise.is_empty() {
                (edits, own) = joined;
            }
        }
        if self.mode == Mode::Sampling && edits.is_empty() && !own.wants.is_empty() && is_reworded(&texts) {
            own.reworded.push(site.trail.subject());
        }
        outcome.extend(own);
        findings(site, scalar, edits, outcome);
    }

    fn reason_for_whole(
        &mut self,
        site: &Site<'_>,
        nodes: &Samples<'_, Node<'_>>,
        visible: &Samples<'_, Cow<'_, str>>,
    ) -> Option<NoiseReason> {
        if nodes[0].value.kind() != Kind::Number {
            let cleaned = nodes.values().zip(visible.values()).filter(|(node, text)| node.text() != **text);
            let reason = cleaned.filter_map(|(node, _)| self.note_ignored_text(node.text())).last();
            return reason.filter(|_| visible.agree());
        }
        let numbers =
            nodes.each(|node| node.text().parse::<f64>().ok().filter(|number| number.is_finite()))?;
        if self.is_rounded && numbers.agree() {
            return Some(ROUNDED);
        }
        let entry = site.marks.find(nodes.values().copied(), |rule| rule.number.is_some())?;
        let (tolerance, record) = (entry.rule.tolerance.filter(|it| *it > 0.0)?, numbers[0].value);
        // The margin lets 0.305 - 0.3 pass a tolerance of 0.005, as it does on paper.
        let margin = (record.abs() * 4.0 * f64::EPSILON).min(tolerance / 1000.0);
        numbers.values().all(|number| (number - record).abs() <= tolerance + margin).then(|| entry.reason())
    }

    /// The spans that are no noise, and all else that weighing them gave.
    fn edits(
        &mut self,
        site: &Site<'_>,
        scalar: &Scalar<'_>,
        texts: &Samples<'_, &str>,
        cut: Cut,
    ) -> (Vec<Edit>, Outcome) {
        let spans = &spans(texts, cut);
        let (mut edits, mut outcome, mut subject) =
            (Vec::with_capacity(spans.len()), Outcome::default(), None);
        for span in spans {
            let subject: &String = subject.get_or_insert_with(|| site.trail.subject());
            let column = Column::new(texts, span);
            let field = || (site.part, format!("{subject} {}", neighbours(texts[0].value, span)));
            let weighed = self.column(site, &column, field, &mut outcome);
            outcome.wants.extend(weighed.want.map(|want| (subject.clone(), want)));

            let spots = site.spots_of_scalar(scalar, Some(span));
            outcome.spots.extend_from_slice(&spots);
            if let Ruling::Noise(reason) = &weighed.ruling {
                let example = column.pieces.at(weighed.witness(&column.pieces)).map(|piece| piece.value);
                outcome.noise.push(SetAside::new(reason.clone(), site.part, subject.clone(), example));
                continue;
            }
            let mut edit = self.edit(&column, &weighed);
            edit.spots = spots;
            // A plain word that held still in its own samples is lent nothing.
            let was_sampled = column.pieces.of(Side::Base).len() > 1;
            edit.is_slip &=
                !was_sampled || weighed.profile.look != Look::Word || !site.trail.dialect.is_prose();
            if self.mode == Mode::Guessing && edit.is_slip {
                edit.steady_differences = vec![SteadyDifference {
                    field: field(),
                    values: Some(column.pieces.at(edit.witness).map(|piece| piece.value.to_owned())),
                    was_sampled,
                    siblings: site.trail.siblings(),
                }];
            }
            edits.push(edit);
        }
        (edits, outcome)
    }

    fn column(
        &mut self,
        site: &Site<'_>,
        column: &Column<'_>,
        field: impl FnOnce() -> Field,
        outcome: &mut Outcome,
    ) -> Weighed {
        let keys =
            if self.mode == Mode::Bare { column.pieces.map(|it| (*it).into()) } else { column.placeless() };
        let profile = column.profile(&keys, site.stability);
        let tokens = column.tokens.each(|token| *token);

        let mut weighed = if self.mode == Mode::Bare {
            self.rule(values::leads(&keys, &profile), profile, None)
        } else if keys.agree() {
            return self.rule(Vec::new(), profile, Some(PLACE));
        } else if let Some(of_claims) = self.claims(site, column) {
            outcome.extend(of_claims);
            self.rule(tokens.iter().filter_map(|it| self.link_lead(it)).collect(), profile, Some(OF_CLAIMS))
        } else {
            let (leads, reason) = self.leads(column, &keys, tokens.as_ref(), &profile);
            if self.mode == Mode::Guessing && reason.is_none() && profile.varies_on(Side::Base) {
                outcome.varied.push(varied(column, field()));
            }
            self.rule(leads, profile, reason)
        };

        // So few starts may all have fallen within one tick of a coarse clock.
        let is_unconfirmed_expiry = self.mode == Mode::Sampling
            && weighed.want.is_some()
            && tokens.as_ref().and_then(clock::read_all).is_some_and(|it| expiry::guess(&it).is_some());
        let rests_on_values = weighed.lead.as_ref().is_some_and(|lead| lead.fact == Fact::Constant);
        if weighed.ruling == Ruling::Change && rests_on_values {
            if let Some(reason) = tokens.as_ref().and_then(|tokens| self.guess(site, tokens, &profile)) {
                weighed.ruling = Ruling::Noise(reason);
            } else if column.has_incomparable_masks() || is_unconfirmed_expiry {
                weighed.ruling = Ruling::Unsettled;
            }
        }

        let may_be_noise =
            weighed.ruling != Ruling::Change || (self.mode == Mode::Sampling && weighed.want.is_some());
        if let Some(tokens) = tokens.filter(|_| may_be_noise) {
            self.memory.links.learn(&tokens, || format!("{} of {}", site.trail.subject(), self.item));
        }
        weighed
    }

    /// The leads, most telling first, and the reason to take it for a clock, if there is one.
    fn leads(
        &self,
        column: &Column<'_>,
        keys: &Samples<'_, Cow<'_, str>>,
        tokens: Option<&Samples<'_, Token<'_>>>,
        profile: &Profile,
    ) -> (Vec<Lead>, Option<NoiseReason>) {
        let mut leads = Vec::new();
        let times = tokens.and_then(clock::read_all);
        let link = tokens.and_then(|tokens| self.link_lead(tokens));
        match (&times, tokens) {
            (Some(times), Some(tokens)) => {
                leads.extend(clock::leads(times, tokens.iter().all(|it| self.memory.links.of(it).is_some())));
                // Two readings of a clock can be equal by chance, and coarse ones are so by speed alone.
                let is_fine = times.values().all(|time| time.resolution == 1);
                leads.extend(link.filter(|_| is_fine).map(|lead| Lead { strength: Strength::Faint, ..lead }));
                if let Some(reason) = clock::reason(times) {
                    return (leads, Some(reason));
                }
            }
            _ => leads.extend(link.into_iter().chain(shape::lead(&column.tokens))),
        }

        let mut of_values = values::leads(keys, profile);
        // A few samples never show all the orders of a list.
        of_values.retain(|lead| lead.fact != Fact::OwnValue || column.span.form != SpanForm::Shuffled);
        let both_vary = Sides::BOTH.all(|side| profile.varies_on(*side));
        if both_vary && profile.look == Look::Number && column.counts() {
            leads.extend(values::sequence(keys));
        }
        leads.extend(of_values);
        if both_vary {
            let numbers =
                column.pieces.each(|piece| quantity(piece)).filter(|_| profile.look == Look::Number);
            leads.extend(numbers.as_ref().and_then(magnitude::lead));
            leads.extend(self.member_lead(column, tokens.is_some(), profile));
            let is_fresh_somewhere = profile.variation.any(|it| *it == Variation::WithinAStart);
            if profile.look == Look::Id
                && is_fresh_somewhere
                && times.is_none()
                && profile.stability == Stability::Firm
            {
                leads.extend(values::freshness(keys));
            }
        }
        (leads, None)
    }

    fn link_lead(&self, tokens: &Samples<'_, Token<'_>>) -> Option<Lead> {
        links::lead(&tokens.map_seen(|token| self.memory.links.of(token)))
    }

    fn member_lead(&self, column: &Column<'_>, is_one_token: bool, profile: &Profile) -> Option<Lead> {
        if profile.stability != Stability::Passing {
            return if is_one_token {
                None
            } else {
                members::lead(&column.pieces.map_seen(members::of_text))
            };
        }
        let by_sample = column.pieces.chunk_by(|a, b| std::ptr::eq(a.scene, b.scene));
        let bags = by_sample.map(|pieces| pieces[0].with(members::bag(pieces.iter().map(|it| it.value))));
        members::lead(&Samples::new(bags)?).map(|lead| Lead { strength: Strength::Faint, ..lead })
    }

    /// What differs between the claims of JWTs, if the column holds such and their claims differ.
    fn claims(&mut self, site: &Site<'_>, column: &Column<'_>) -> Option<Outcome> {
        let claims =
            column.pieces.map_seen(|piece| piece.scene.start.tokens?.get(piece.value).map(Json::as_str));
        let claims = claims.each(|claims| *claims).filter(|claims| !claims.agree())?;
        let mut outcome = self.trees(site.part, Dialect::Json, &claims)?;

        let (subject, path) = (site.trail.subject(), site.trail.path(Some(Side::Base)));
        for finding in outcome.findings.iter_mut().chain(&mut outcome.unsettled) {
            finding.subject = format!("{subject} (JWT) {}", finding.subject);
            finding.place.path = format!("{path} (JWT) {}", finding.place.path);
            finding.place.pointer = site.trail.dialect.is_json().then(|| site.trail.pointer(Side::Base));
            (finding.place.after_pointer, finding.rule) = (None, None);
        }
        outcome
            .noise
            .iter_mut()
            .for_each(|noise| noise.subject = format!("{subject} (JWT) {}", noise.subject));
        Some(outcome.titled(|| format!("The claims of the JWT in {path}")))
    }

    fn guess(
        &self,
        site: &Site<'_>,
        tokens: &Samples<'_, Token<'_>>,
        profile: &Profile,
    ) -> Option<NoiseReason> {
        if self.mode != Mode::Guessing || profile.varies() {
            return None;
        }
        let records = tokens.records();
        let links = records.map(|token| self.memory.links.of(token));
        if links.base.is_some() && links.agree() {
            return Some(minted::RECURS);
        }
        if let Some(times) = clock::read_all(tokens) {
            return expiry::guess(&times);
        }
        // A session starts with whichever request comes first, and no later sample shows it again.
        // behavior-diff's snapshots, which have no times, lack later samples for another reason.
        let starts_session = tokens.len() == 2
            && records.all(|token| token.value.class == Class::Secret && token.scene.window.is_some());

        let history = self.history.filter(|_| self.is_write || starts_session)?;
        minted::guess(records.map(|token| token.value), site.trail.name(), history)
    }
}

fn varied(column: &Column<'_>, field: Field) -> Varied {
    let samples = column.pieces.of(Side::Base);
    let mut values: Vec<_> = samples.iter().map(|piece| piece.value.to_owned()).collect();
    values.sort_unstable();
    values.dedup();
    Varied { field, repeats: values.len() < samples.len(), values }
}

/// The nearest steady words before and after a span of base's record.
fn neighbours(text: &str, span: &Span) -> String {
    const REACH_BYTES: usize = 64;
    const REACH_TOKENS: usize = 4;
    let range = &span.ranges[0];
    let leading =
        tokenize(&text[text.ceil_char_boundary(range.start.saturating_sub(REACH_BYTES))..range.start], &[]);
    let trailing = next_tokens(&text[range.end..text.floor_char_boundary(range.end + REACH_BYTES)], &[]);
    let is_word = |token: &Token<'_>| token.class == Class::Word && !token.may_vary();
    let before = leading.into_iter().rev().take(REACH_TOKENS).find(is_word).map_or("", |token| token.text);
    let after = trailing.take(REACH_TOKENS).find(is_word).map_or("", |token| token.text);
    format!("{before} {after}")
}

/// Whether the marks between the words, which no id or time changes, tell the sides apart.
fn is_reworded(texts: &Samples<'_, &str>) -> bool {
    let marks = texts.map(|text| text.matches(['/', '?', '&', '=', ' ', ',', ';', '#']).collect::<String>());
    !marks.vary_on_a_side() && !marks.agree()
}
