//! Goes on from the mail that a service sends, as its reader would: follows the links, and enters the tokens.

use std::collections::BTreeMap;

use super::compose::RequestOptions;
use super::explorer::Explorer;
use super::mailbox::{Delivery, Model, OF_TOKENS, Use, is_an_address, may_be_drawn, takes_a_token};
use super::step_result::StepResult;
use super::tuning::mail::{ADDRESSES, LINKS_OF_A_MAIL, PAGES_AFTER_A_LINK, TRIES};
use crate::catalog::suggestion::Suggestion;
use crate::catalog::{Operation, Origin};
use crate::contract::model::template_names;
use crate::nouns::{has_word, noun};
use crate::plan::Route;
use crate::plan::location::Location;
use crate::plan::mail::{InMail, MailLink};
use crate::plan::step::{Input, OperationId, Slot, Step};
use crate::plan::value::{Value, is_steady};

impl Explorer<'_, '_> {
    pub fn note_mail(&mut self, outcome: &StepResult) {
        if !self.settings.has_mail {
            return;
        }
        self.note_inputs(outcome);
        if outcome.is_success() {
            self.mailbox.spent.extend(outcome.step.mail_links().map(|link| link.step));
        }
        if outcome.answer.mails.is_empty() {
            return;
        }

        let delivery = Delivery {
            step: outcome.id,
            caller: outcome.step.caller,
            cookies: self.cookies_after(&outcome.step, outcome.id, &outcome.answer),
            mails: outcome.answer.mails.clone(),
        };
        self.mailbox.senders.insert(outcome.step.operation);
        self.mailbox.unused.insert(outcome.step.operation, delivery);
    }

    fn note_inputs(&mut self, outcome: &StepResult) {
        let (operation, slots) = (&self.session.catalog[outcome.step.operation], outcome.step.slots());
        if operation.is_guess && operation.origins.first() >= Some(&Origin::Convention) {
            return;
        }
        if slots.iter().any(takes_a_token) {
            Model::note(&mut self.mailbox.token_takers, outcome);
        }
        if let Some(address) = slots.into_iter().find(is_an_address).filter(|_| !operation.is_read) {
            Model::note(&mut self.mailbox.address_takers, outcome);
            if outcome.is_success() {
                self.mailbox.accepted.entry(outcome.step.operation).or_insert_with(|| address.value.clone());
            }
        }
    }

    /// Tries what has not been tried yet, as far as there is mail for it.
    pub fn use_mail(&mut self) {
        self.give_known_addresses();

        for (from, delivery) in std::mem::take(&mut self.mailbox.unused) {
            self.session.keep_for_links(delivery.step);
            if self.mailbox.may_try(Use::Links(from), TRIES) {
                self.follow_mail_links(&delivery);
            }
            self.enter_tokens(from, &delivery);
        }
    }

    /// A token often holds only once. So a step whose token is spent gets a new mail, from the step that sent the old one.
    pub fn with_unspent_token(&mut self, step: Step) -> Step {
        let Some(sender) = step.mail_links().map(|link| link.step).find(|it| self.mailbox.spent.contains(it))
        else {
            return step;
        };
        let (next, sent) = (self.session.log.next_id(), self.session.log[sender].step.clone());
        // That one would need a new mail itself, and the steps would lose their places.
        if sent.mail_links().next().is_some() {
            return step;
        }

        let script = BTreeMap::from([(sender, sent), (next, step.clone())]);
        let Ok([again, renewed]) = <[Step; 2]>::try_from(self.session.log.renewed(&script, next)) else {
            return step;
        };
        let Some(outcome) = self.send_mutated(again, Some("")).filter(|it| it.id == next) else {
            return step;
        };
        self.mailbox.unused.retain(|_, delivery| delivery.step != next);
        self.session.keep_for_links(next);
        if outcome.answer.mails.is_empty() { step } else { renewed }
    }

    /// Whether a step acts on a mail to an address that exploring made up, and so on an account of its own.
    pub fn acts_on_own_mail(&self, step: &Step) -> bool {
        let is_own = |slot: &Slot<'_>| is_an_address(slot) && matches!(slot.value, Value::Unique(_));
        step.mail_links().any(|link| self.session.log[link.step].step.slots().iter().any(is_own))
    }

    /// A service mails a reset only to an address that it knows. So each write that takes one and has sent no mail
    /// gets those that other writes have given to the service, and one that a reply has shown.
    fn give_known_addresses(&mut self) {
        let (mut takers, given) = (self.mailbox.address_takers.clone(), self.mailbox.accepted.clone());
        let shown = self.resources.values.get(&noun("email")).and_then(|facts| facts.first());
        let shown = shown.map(|fact| self.resources.quote(fact, "email"));

        takers.retain(|operation, _| !self.mailbox.senders.contains(operation));
        for (operation, Model { step: model, .. }) in takers {
            let of_others =
                given.iter().filter(|(giver, _)| **giver != operation).map(|(_, address)| address);
            for address in of_others.take(ADDRESSES).chain(&shown) {
                if self.mailbox.may_try(Use::Address(operation, address.to_text()), 1) {
                    self.send_mutated(with_address(&model, address), Some(""));
                }
            }
        }
    }

    fn follow_mail_links(&mut self, delivery: &Delivery) {
        let origin = self.session.executor.origin(self.session.lead());
        for link in delivery.links().take(LINKS_OF_A_MAIL) {
            let Some(target) = Suggestion::link(link.target(), None).target("/", &origin) else { continue };
            // A service may know itself by a public name. Such a link is tried by its path, on the service.
            let is_own = Suggestion::link(&format!("{}/", link.origin), None).target("/", &origin).is_some();
            let is_known = self.catalog().template_of(target.split('?').next().unwrap_or_default()).is_some();
            if !(is_own || is_known || !is_steady(&target)) {
                continue;
            }

            let mut next = self.step_for_link(delivery, link, target);
            for _ in 0..=PAGES_AFTER_A_LINK {
                let outcome = next.and_then(|step| self.send(step)).filter(StepResult::is_success);
                next = outcome.and_then(|outcome| self.next_step_on_page(&outcome));
            }
        }
    }

    /// Each side takes the link's values from its own mail.
    fn step_for_link(&mut self, delivery: &Delivery, link: &MailLink, target: String) -> Option<Step> {
        let segments = Vec::from_iter(target.split('?').next()?.split('/').skip(1));
        let template = match self.catalog().template_of(&format!("/{}", segments.join("/"))) {
            Some(known) => known.to_owned(),
            None => {
                String::from_iter(segments.iter().enumerate().map(|(at, text)| match may_be_drawn(text) {
                    true => format!("/{{id{}}}", at + 1),
                    false => format!("/{text}"),
                }))
            }
        };
        let operation = self.session.catalog.add(Operation::guess("GET", &template, Origin::Replies));

        let route = Route { method: "GET".to_owned(), path: target.clone(), ..Route::default() };
        let mut step = Step { operation, caller: delivery.caller, ..Step::from_route(&route, "") }.trusted();
        let (mut path, mut inputs, mut facts) = (String::new(), Vec::new(), Vec::new());
        let patterns = self.catalog()[operation].path.clone();
        for (at, (pattern, text)) in patterns.split('/').skip(1).zip(&segments).enumerate() {
            let Some(name) = template_names(pattern).next() else {
                path += &format!("/{text}");
                continue;
            };
            let fact = delivery.segment(name, link, at)?;
            path += &format!("/{{{name}}}");
            inputs.push(Input::new(Location::Path, name, self.resources.quote(&fact, name)));
            facts.push(fact);
        }
        for mut input in step.inputs {
            if may_be_drawn(&input.value.to_text()) {
                let fact = delivery.fact(&input.name, &InMail::Query(input.name.clone()))?;
                input.value = self.resources.quote(&fact, &input.name);
                facts.push(fact);
            }
            inputs.push(input);
        }

        // The page's own links and forms may repeat them.
        for fact in facts {
            self.resources.values.entry(noun(&fact.name)).or_default().push(fact);
        }
        inputs.extend_from_slice(&delivery.cookies);
        (step.path, step.inputs) = (path, inputs);
        self.resources.note_path(&step, &self.session.catalog);
        Some(step)
    }

    /// Gives the mail's tokens to each operation that takes one.
    fn enter_tokens(&mut self, from: OperationId, delivery: &Delivery) {
        let tokens = delivery.tokens();
        let Some(likeliest) = tokens.iter().find(|it| has_word(&it.name, &OF_TOKENS)).or(tokens.first())
        else {
            return;
        };
        let sender = self.session.log[delivery.step].step.clone();
        let address = sender.slots().into_iter().find(is_an_address).map(|slot| slot.value.clone());

        for (to, Model { mut step, .. }) in self.mailbox.token_takers.clone() {
            if to == from || !self.mailbox.may_try(Use::Token { from, to }, TRIES) {
                continue;
            }
            let model = step.clone();
            for slot in model.slots().into_iter().filter(|slot| slot.location != Location::Cookie) {
                let same_named = tokens.iter().find(|token| noun(&token.name) == noun(slot.name));
                if let Some(token) = same_named.or(takes_a_token(&slot).then_some(likeliest)) {
                    step.set(&slot.pointer, token.link(slot.name));
                }
            }
            if let Some(address) = &address {
                step = with_address(&step, address);
            }

            let outcome = self.send(step).filter(|it| matches!(it.status, 400 | 422));
            // Its other inputs may only be looked at once the token is right.
            if let Some(refused) = outcome.filter(|_| self.record(to).successes == 0) {
                self.get_through(to, &RequestOptions::default(), Some(refused));
            }
        }
    }
}

fn with_address(model: &Step, address: &Value) -> Step {
    let mut step = model.clone();
    for slot in model.slots().into_iter().filter(is_an_address) {
        step.set(&slot.pointer, address.clone());
    }
    step
}
