//! One route's replies: status, redirects, headers, body, rendered page, and what the contract says of them.

mod bodies;
mod contracts;
mod headers;
mod pages;
mod protocol;
mod redirects;
mod streams;

pub(crate) use protocol::{header_name, is_of_transport};
pub(super) use redirects::hop_title;

use super::answers::Answer;
use super::classifier::{Classifier, Mode};
use super::facts::shape::without_fresh_values;
use super::profile::Look;
use super::{Change, Finding, Outcome, Part, SetAside, guess};
use crate::document::Json;
use crate::observation::sample::{Samples, Seen};
use crate::observation::snapshot::{FailureKind, Reply};
use crate::sides::{Side, Sides};

const TOO_MANY_REQUESTS: u16 = 429;

type Replies<'r> = Samples<'r, Reply<'r>>;

#[derive(PartialEq, Eq, Hash)]
enum Ending {
    Status(u16),
    Timeout,
    /// In words that are the same on every run.
    Error(String),
}

impl Answer for Ending {
    fn look(&self) -> Look {
        if *self == Self::Timeout { Look::Timeout } else { Look::Label }
    }

    fn has_worked(&self) -> bool {
        matches!(self, Self::Status(..400))
    }

    fn is_refusal(&self) -> bool {
        matches!(self, Self::Status(400..500))
    }
}

fn words(reply: &Seen<'_, Reply<'_>>) -> String {
    reply.value.answer().map_or_else(|error| without_fresh_values(error, reply.places()), |it| it.to_string())
}

fn endings<'r>(replies: &Replies<'r>) -> Samples<'r, Ending> {
    // behavior-diff has one word for every failure but a timeout.
    let is_vague = replies.values().any(|reply| reply.failure() == Some(FailureKind::Unexplained));
    replies.map_seen(|reply| match (reply.value.answer(), reply.value.failure()) {
        (Ok(status), _) => Ending::Status(status),
        (_, Some(FailureKind::Timeout)) => Ending::Timeout,
        // Whether a service that is going down still takes the connection is a matter of timing.
        (_, Some(FailureKind::Down)) if !is_vague => Ending::Error("down".to_owned()),
        _ => Ending::Error(if is_vague { String::new() } else { words(reply) }),
    })
}

fn status_finding(replies: Sides<&Seen<'_, Reply<'_>>>) -> Finding {
    let answers = replies.map(|reply| reply.value.answer());
    let (change, subject) =
        if answers.all(Result::is_ok) { (Change::Status, "status") } else { (Change::Error, "error") };
    Finding::new(Part::Status, change, subject, replies.map(words))
        .showing(answers.map(|answer| Some(answer.map_or_else(Json::of, |status| Json::of(&status)))))
}

impl Classifier<'_> {
    /// `expected` are the statuses that count as an answer; any, if empty.
    pub(super) fn replies(&mut self, replies: &Replies<'_>, expected: &[u16]) -> Outcome {
        if self.mode == Mode::Guessing
            && let Some(outcome) = self.without_throttled(replies, expected)
        {
            return outcome;
        }
        let endings = endings(replies);
        if let Some(reason) = says_nothing(replies, &endings, expected) {
            return Outcome::unchecked(reason);
        }

        let is_throttled = replies.values().all(|reply| reply.answer() == Ok(TOO_MANY_REQUESTS));
        if is_throttled && self.mode == Mode::Sampling && !expected.contains(&TOO_MANY_REQUESTS) {
            return Outcome::unchecked(
                "both sides answered only 429; raise the service's rate limit, or add `expect: 429`",
            );
        }

        let mut outcome = self.answers(&endings, |witness| status_finding(replies.at(witness)));
        let answered =
            self.alike(replies, &endings).into_iter().filter(|it| it.values().all(|it| it.answer().is_ok()));
        for replies in answered {
            let mut bodies = self.bodies(&replies);
            mark_graphql_errors(&mut bodies, &replies);
            let mut parts = self.heads(&replies, bodies.findings.is_empty());
            parts.extend(bodies);
            parts.extend(self.pages(&replies));
            parts.extend_with_effects(self.effects(&replies));
            outcome.extend_once(parts);
        }
        outcome
    }

    /// All that differs between the two records is a change, and so is any other status. Later samples can
    /// add only what would be a change anyway.
    pub(super) fn strict_replies(&mut self, replies: &Replies<'_>, expected: &[u16]) -> Outcome {
        let usual = std::mem::replace(&mut self.mode, Mode::Bare);
        let endings = endings(replies);
        let mut outcome = self.replies(&replies.only_records(), expected);
        let is_new =
            |at: &usize| endings[*at].value != endings[0].value && !is_throttled_repeat(&replies[*at]);

        if outcome.findings.is_empty() && replies.len() > 2 {
            self.mode = usual;
            let Outcome { findings, trees, lacks_a_tree, .. } = self.replies(replies, expected);
            outcome = Outcome { findings, trees, lacks_a_tree, ..outcome };
        }
        if let Some(at) = replies.indexes(Side::Head).find(is_new).filter(|_| outcome.findings.is_empty()) {
            outcome.findings.push(status_finding(replies.at(Sides::new(0, at))));
        }
        outcome
    }

    /// `None` if no repeat was throttled.
    fn without_throttled(&mut self, replies: &Replies<'_>, expected: &[u16]) -> Option<Outcome> {
        let throttled = replies.iter().find(|reply| is_throttled_repeat(reply))?;
        let kept = Samples::new(replies.iter().filter(|reply| !is_throttled_repeat(reply)).copied())?;
        let mut outcome = self.replies(&kept, expected);
        let example = Sides::new(&replies[0], throttled).map(words);
        let example = example.as_ref().map(String::as_str);
        outcome.noise.push(SetAside::new(guess::OWN_REPEATS, Part::Status, "status".to_owned(), example));
        Some(outcome)
    }

    /// `is_only_noise` says that the bodies have no change.
    fn heads(&mut self, replies: &Replies<'_>, is_only_noise: bool) -> Outcome {
        let Some(replies) = replies.part(|reply| reply.has_headers().then_some(*reply)) else {
            return Outcome::default();
        };
        // An ETag that stays while the body's noise moves is a version, and no hash of that noise.
        let outlasts_a_body = |side: &Side| {
            let tagged = replies.map(|it| (it.headers().find(|(name, _)| *name == "etag"), it.raw_hash()));
            let mut pairs = tagged.of(*side).windows(2).map(|pair| (&pair[0].value, &pair[1].value));
            pairs.any(|(one, next)| one.0.is_some() && one.0 == next.0 && one.1 != next.1)
        };
        let has_a_version = is_only_noise && self.mode == Mode::Sampling && Sides::BOTH.any(outlasts_a_body);
        let context = protocol::Context {
            body_differs: !has_a_version && !replies.map(|reply| reply.raw_hash()).agree(),
            is_head_request: replies[0].value.method().eq_ignore_ascii_case("HEAD"),
        };
        let mut outcome = self.redirects(&replies);
        outcome.extend(self.headers(&replies.map(|reply| reply.headers().collect()), context));
        outcome
    }
}

/// To a GraphQL client, `errors` that come or go are what another status is to others.
fn mark_graphql_errors(body: &mut Outcome, replies: &Replies<'_>) {
    let mut of_errors = body.findings.iter_mut().filter(|it| it.subject.starts_with("errors")).peekable();
    if of_errors.peek().is_some() && !replies.records().map(|it| it.value.has_graphql_errors()).agree() {
        of_errors.for_each(|finding| finding.is_failure = true);
    }
}

fn is_throttled_repeat(reply: &Seen<'_, Reply<'_>>) -> bool {
    reply.scene.turn > 0 && reply.value.answer() == Ok(TOO_MANY_REQUESTS)
}

/// Why replies that all ended alike prove nothing, if they do not.
fn says_nothing(replies: &Replies<'_>, endings: &Samples<'_, Ending>, expected: &[u16]) -> Option<String> {
    let answer = replies.records().head.value.answer();
    let never_answered = replies.values().all(|reply| reply.answer().is_err());
    match answer {
        Err(error) if never_answered && (endings.agree() || endings.vary_on_a_side()) => {
            Some(format!("unreachable in both snapshots ({error})"))
        }
        Ok(status) if !expected.is_empty() && !expected.contains(&status) => {
            let is_expected =
                |reply: &Reply<'_>| reply.answer().is_ok_and(|status| expected.contains(&status));
            let fail_alike =
                endings.records().map(|it| &it.value).agree() && !replies.values().any(is_expected);
            let expected: Vec<_> = expected.iter().map(u16::to_string).collect();
            fail_alike
                .then(|| format!("expected {}, but both sides answered {status}", expected.join(" or ")))
        }
        _ => None,
    }
}
