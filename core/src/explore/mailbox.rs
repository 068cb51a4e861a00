//! The mail that a run has seen, and what its links and tokens are yet to be used for.

use super::resources::Fact;
use super::step_result::StepResult;
use crate::nouns::has_word;
use crate::plan::location::Location;
use crate::plan::mail::{InMail, Mail, MailLink};
use crate::plan::step::{Caller, Input, OperationId, Slot, Step};
use crate::plan::value::{StepId, Value, is_steady};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Mailbox {
    /// By the operation that sent it: the latest mail that nothing has used.
    pub unused: BTreeMap<OperationId, Delivery>,
    /// The operations that have sent mail.
    pub senders: BTreeSet<OperationId>,
    /// The steps whose mail gave a token to a request that worked.
    pub spent: BTreeSet<StepId>,
    /// By operation: a request to vary that takes an address, and one that takes a token.
    pub address_takers: BTreeMap<OperationId, Model>,
    pub token_takers: BTreeMap<OperationId, Model>,
    /// The first address that each write accepted.
    pub accepted: BTreeMap<OperationId, Value>,
    /// How often each use was tried.
    pub counters: BTreeMap<Use, usize>,
}

impl Mailbox {
    /// Counts the try, if there is one left.
    pub fn may_try(&mut self, what: Use, most: usize) -> bool {
        let count = self.counters.entry(what).or_default();
        *count += 1;
        *count <= most
    }
}

/// The first request that worked, or else the first with most inputs.
#[derive(Clone)]
pub(super) struct Model {
    pub step: Step,
    pub worked: bool,
}

impl Model {
    pub fn note(models: &mut BTreeMap<OperationId, Self>, outcome: &StepResult) {
        let (step, worked) = (&outcome.step, outcome.is_success());
        let is_worse =
            |it: &Self| !it.worked && (worked || it.step.input_names().len() < step.input_names().len());
        if models.get(&step.operation).is_none_or(is_worse) {
            models.insert(step.operation, Self { step: step.clone(), worked });
        }
    }
}

/// The mail of one step.
#[derive(Clone)]
pub(super) struct Delivery {
    pub step: StepId,
    pub caller: Caller,
    pub cookies: Vec<Input>,
    pub mails: Vec<Mail>,
}

impl Delivery {
    pub fn links(&self) -> impl Iterator<Item = &MailLink> {
        self.mails.iter().flat_map(|mail| &mail.links)
    }

    pub fn fact(&self, name: &str, place: &InMail) -> Option<Fact> {
        Some(Fact::drawn(name, &place.find(&self.mails)?, self.step, place.to_string()))
    }

    pub fn segment(&self, name: &str, link: &MailLink, at: usize) -> Option<Fact> {
        let start = link.segments().take(at).map(|it| if may_be_drawn(it) { "*" } else { it });
        self.fact(name, &InMail::Segment(format!("/{}", Vec::from_iter(start).join("/"))))
    }

    /// The values that may have been drawn, with those of links first.
    pub fn tokens(&self) -> Vec<Fact> {
        let mut tokens = Vec::new();
        for link in self.links() {
            for (name, _) in link.fields().filter(|(_, value)| may_be_drawn(value) && !value.contains('@')) {
                tokens.extend(self.fact(&name, &InMail::Query(name.clone())));
            }
            for (at, text) in link.segments().enumerate().filter(|(_, text)| may_be_drawn(text)) {
                tokens.extend(self.segment(if is_steady(text) { "uid" } else { "token" }, link, at));
            }
        }
        tokens.extend(self.fact("code", &InMail::Code));
        tokens
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    /// The links in an operation's mail.
    Links(OperationId),
    /// The token in the mail of one operation, as an input of another.
    Token { from: OperationId, to: OperationId },
    /// An address that the service knows, as an input of an operation.
    Address(OperationId, String),
}

pub(super) const OF_TOKENS: [&str; 7] = ["token", "code", "otp", "key", "hash", "pin", "secret"];

pub(super) const OF_ADDRESSES: [&str; 2] = ["email", "mail"];

/// Anything but a plain word may be another in the other side's mail, or in another start.
pub(super) fn may_be_drawn(text: &str) -> bool {
    !is_steady(text) || text.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
}

pub(super) fn is_an_address(slot: &Slot<'_>) -> bool {
    has_word(slot.name, &OF_ADDRESSES)
        && slot.value.to_text().contains('@')
        && slot.value.children().is_empty()
}

pub(super) fn takes_a_token(slot: &Slot<'_>) -> bool {
    let is_of_a_form = matches!(slot.value, Value::Link(link) if link.extraction.starts_with("css:"));
    matches!(slot.location, Location::Path | Location::Query | Location::Body)
        && has_word(slot.name, &OF_TOKENS)
        && slot.value.children().is_empty()
        && !is_of_a_form
}
