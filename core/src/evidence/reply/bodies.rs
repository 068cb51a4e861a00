//! A reply's content type and body.

use std::collections::BTreeSet;

use super::{Replies, streams};
use crate::document::{Dialect, Document};
use crate::evidence::classifier::Classifier;
use crate::evidence::contrast::Contrast;
use crate::evidence::facts::{Fact, Lead, Strength, values};
use crate::evidence::profile::{Look, Profile, Stability};
use crate::evidence::ruling::Ruling;
use crate::evidence::{Change, Finding, Outcome, Part};
use crate::observation::sample::Samples;
use crate::observation::snapshot::{Body, BodyKind, Reply, media_type};
use crate::sides::{Side, Sides};

/// Content that varies compresses to other sizes, but not to this many times more or less.
const SIZE_FACTOR: usize = 2;
const BINARY: &str = "binary body";

fn is_redirect(reply: &Reply<'_>) -> bool {
    matches!(reply.answer(), Ok(301..=303 | 307 | 308)) && reply.headers().any(|(name, _)| name == "location")
}

impl Classifier<'_> {
    pub(super) fn bodies(&mut self, replies: &Replies<'_>) -> Outcome {
        // Most bodies are equal, and are worth one pass over their bytes and no more.
        let is_unchanged = replies.windows(2).all(|pair| {
            pair[0].value.repeats_body_of(pair[1].value) || pair[0].value.has_body_of(pair[1].value)
        });
        if (is_unchanged && !self.has_unmatched_rules()) || replies.values().all(is_redirect) {
            return Outcome::default();
        }

        let types = replies.map(|reply| media_type(reply.content_type()));
        let mut outcome = match self.ignored_header("content-type") {
            Some(_) => Outcome::default(),
            None => self.word(&types.map(String::as_str), Part::Header, Change::ContentType, "Content-Type"),
        };
        let bodies = replies.map(|reply| reply.body());
        let kinds = bodies.map(|body| if let Body::Json(_) = body { "JSON" } else { "not JSON" });
        outcome.extend(self.word(&kinds, Part::Body, Change::Type, "body"));
        if let Some(marks) = replies.each(|reply| Some(if reply.bom()? { "present" } else { "none" })) {
            outcome.extend(self.word(&marks, Part::Body, Change::Format, "byte order mark"));
        }

        if let Some(json) = bodies.part(|body| if let Body::Json(text) = body { Some(*text) } else { None }) {
            outcome.extend(self.trees(Part::Body, Dialect::Json, &json).unwrap_or_else(|| unreadable(&json)));
        }
        if let Some(others) = replies.part(|reply| (!matches!(reply.body(), Body::Json(_))).then_some(*reply))
        {
            outcome.extend(self.other_bodies(&others));
        }
        outcome
    }

    fn other_bodies(&mut self, replies: &Replies<'_>) -> Outcome {
        match replies.each(|reply| if let Body::Text(text) = reply.body() { Some(text) } else { None }) {
            // Undecodable bytes all read as one character, so only the hash can tell them apart.
            Some(texts) if !(texts.agree() && texts[0].value.contains('\u{fffd}')) => {
                let dialects = Dialect::candidates(&media_type(replies.records().head.value.content_type()));
                match streams::first_events(replies) {
                    Some(events) => self.text(Part::Body, dialects, &events.map(String::as_str)),
                    None => self.text(Part::Body, dialects, &texts),
                }
            }
            _ => self.members(replies).unwrap_or_else(|| self.hashes(replies)),
        }
    }

    /// Nothing unless every sample is an archive.
    fn members(&mut self, replies: &Replies<'_>) -> Option<Outcome> {
        let (archives, formats) =
            (replies.each(|reply| reply.members())?, replies.each(|reply| reply.format())?);
        let mut outcome = self.word(&formats, Part::Body, Change::Format, BINARY);
        for name in BTreeSet::from_iter(archives.values().flat_map(|members| members.keys())) {
            let subject = format!("archive member {name}");
            let presence =
                archives.map(|members| if members.contains_key(name) { "present" } else { "missing" });
            let change =
                if presence.records().head.value == "missing" { Change::Removed } else { Change::Added };
            outcome.extend(self.word(&presence, Part::Body, change, &subject));
            if let Some(hashes) =
                archives.part(|members| members.get(name).map(|it| (it.sha256.as_str(), it.size)))
            {
                outcome.extend(self.digests(&hashes, &subject, true));
            }
        }
        Some(outcome)
    }

    fn hashes(&mut self, replies: &Replies<'_>) -> Outcome {
        let Some(hashes) =
            replies.each(|reply| reply.raw_hash()).or_else(|| replies.each(|it| it.text_hash()))
        else {
            // Something other than behavior-diff stored the body itself under a type that is not JSON.
            let stored = self.trees(Part::Body, Dialect::Json, &replies.map(|reply| reply.stored_body()));
            return stored.unwrap_or_else(|| Outcome::unchecked("the body cannot be read"));
        };
        let is_binary = replies.records().any(|reply| reply.value.kind() == Some(BodyKind::Binary));
        let subject = if is_binary { BINARY } else { "body (by hash, as its text is not stored)" };
        let mut outcome = self.digests(&hashes, subject, is_binary);
        if let Some(formats) = replies
            .each(|reply| reply.format())
            .filter(|_| outcome.findings.iter().all(|it| it.subject != subject))
        {
            outcome.extend(self.word(&formats, Part::Body, Change::Format, BINARY));
        }
        outcome
    }

    /// Weighs content of which only the hash and the size are known.
    fn digests(&mut self, hashes: &Samples<'_, (&str, usize)>, subject: &str, is_binary: bool) -> Outcome {
        if hashes.agree() {
            return Outcome::default();
        }
        let profile = Profile { may_come_from_setup: true, ..Profile::of(hashes, Look::Id, Stability::Firm) };
        let weighed = self.rule(values::leads(hashes, &profile), profile, None);

        let words = hashes
            .at(weighed.witness(hashes))
            .map(|it| format!("{} bytes, SHA-256 {:.12}", it.value.1, it.value.0));
        let mut finding =
            Finding { in_series: !is_binary, ..Finding::new(Part::Body, Change::Value, subject, words) };
        finding.place.path = "body".to_owned();
        let finding = match weighed.new_behaviour() {
            Some(Change::Unstable) => finding.became(Change::Unstable, "its bytes vary"),
            Some(_) => {
                let behaviour = format!("it is always {}", finding.edit.head);
                finding.became(Change::Constant, &behaviour)
            }
            None => finding,
        };

        let mut outcome = Outcome::default();
        self.enter(&weighed, finding, &mut outcome);
        if weighed.ruling != Ruling::Change && !is_binary {
            let reason = "its text varies, and is stored only as a hash, so a change in it cannot be seen";
            return Outcome { wants: outcome.wants, ..Outcome::unchecked(reason) };
        }
        if weighed.ruling != Ruling::Change {
            outcome.extend(self.sizes(&hashes.map(|(_, size)| *size), subject));
        }
        outcome
    }

    /// For a download whose bytes vary.
    fn sizes(&self, sizes: &Samples<'_, usize>, subject: &str) -> Outcome {
        let mut outcome = Outcome::default();
        if sizes.agree() {
            return outcome;
        }
        let usual = sizes.of(Side::Base).iter().map(|size| size.value);
        let (least, most) = (usual.clone().min().unwrap_or(0), usual.max().unwrap_or(0));
        let is_far =
            |at: usize| !(least / SIZE_FACTOR..=most.saturating_mul(SIZE_FACTOR)).contains(&sizes[at].value);
        let far = Contrast::of(sizes, Side::Head, is_far).filter(Contrast::is_in_every_start);

        let profile = Profile::of(sizes, Look::Number, Stability::InACrowd);
        let mut leads = Vec::from_iter(far.map(|contrast| Lead {
            fact: Fact::Shape,
            contrast,
            strength: Strength::Plain,
        }));
        // Fresh content often packs to one size a few times in a row.
        leads.extend(
            values::leads(sizes, &profile).into_iter().map(|it| Lead { strength: Strength::Faint, ..it }),
        );
        let weighed = self.rule(leads, profile, None);

        let witness = weighed.witness(sizes);
        let exact = witness.map(|at| format!("{} bytes", sizes[at].value));
        let rough = |side: Side| match sizes.vary_on(side) {
            true => format!("a size of {} digits", sizes[witness[side]].value.to_string().len()),
            false => exact[side].clone(),
        };
        let finding =
            Finding::new(Part::Body, Change::Value, &format!("size of the {subject}"), exact.clone());
        self.enter(
            &weighed,
            Finding { edit: Sides::BOTH.map(rough), told: Some(exact), ..finding },
            &mut outcome,
        );
        outcome
    }
}

fn unreadable(json: &Samples<'_, &str>) -> Outcome {
    let fault = json.values().filter(|_| !json.agree()).find_map(|text| Document::from_json(*text).err());
    Outcome {
        unchecked: fault.map(|fault| format!("the body differs, but cannot be read: {fault}")),
        ..Outcome::default()
    }
}
