//! What a success or a refusal teaches about the operation, and about the resources that it named.

use std::collections::BTreeSet;

use super::Answer;
use super::compose::Request;
use super::harvest::Source;
use super::probes::Origin;
use super::step::Given;
use super::walker::{Outcome, Walker};
use crate::document::Document;

impl Walker<'_, '_, '_> {
    pub fn learn_from_success(&mut self, index: usize, answer: &Answer, outcome: &mut Outcome) {
        let Request { step, origins, named, .. } = &outcome.request;
        let (target, known) = (&self.catalog.targets[step.target], self.world.resources.len());
        let in_path =
            named.iter().filter(|(at, _)| target.slots[**at].is_in_path()).map(|(_, resource)| *resource);
        let own = target.own_slot().filter(|own| !named.contains_key(own) && target.may_create());
        let chosen_id =
            own.and_then(
                |own| if let Given::Literal(id) = &step.inputs[&own] { Some(id.clone()) } else { None },
            );
        let source = Source {
            catalog: self.catalog,
            target,
            step: index,
            caller: step.caller,
            in_path: in_path.collect(),
            chosen_id,
        };
        let literal = |given: &Given| {
            if let Given::Literal(value) = given { Some(value.to_text().into_owned()) } else { None }
        };
        self.world.given.extend(step.inputs.values().filter_map(literal));
        let body = Document::from_json(answer.body.as_str()).ok();
        let harvest = self.world.harvest(&source, &answer.headers, body.as_ref().map(Document::root));

        let lore = &mut self.lore[step.target];
        origins.iter().for_each(|(slot, origin)| lore.credit(*slot, *origin));
        lore.fields.extend(harvest.names);
        lore.has_etag |= answer.headers.contains_key("etag");
        if step.inputs.keys().all(|at| target.slots[*at].is_required) {
            let longest = self.fullest.get(&step.target).map_or(0, |(length, _)| *length);
            if let Some(holder) = source.in_path.last().filter(|_| target.is_list && harvest.length > longest)
            {
                self.fullest.insert(step.target, (harvest.length, *holder));
            }
            lore.length = harvest.length.max(longest);
        }
        if !target.is_read {
            self.sent_steps.first_write.get_or_insert(index);
            outcome.made = (known..self.world.resources.len()).filter(|_| !target.is_delete()).collect();
            for made in outcome.made.iter().copied() {
                self.lore[step.target].makes.insert(self.world.resources[made].kind.clone());
                self.world.resources[made].is_made = true;
                self.world.resources[made].related.extend(named.values());
            }
            self.refusals
                .retain(|(other, resource)| *other == step.target || !step.resources.contains(resource));
        }
        if target.is_delete() {
            // A list that is deleted names all that it held.
            let own = target.own_slot().and_then(|own| named.get(&own));
            own.into_iter().chain(&harvest.listed).for_each(|deleted| self.world.delete(*deleted));
        }
        self.sent_steps.steps[index].resources.extend(&outcome.made);
        self.outer_facts.insert(step.target, harvest.outer.clone());
        (outcome.subject, outcome.outer, outcome.length) = (harvest.subject, harvest.outer, harvest.length);
    }

    /// For a request that got through or was blocked at this stage of its resource. Says whether another value of
    /// an enum, such as the stage to go to, may yet get through.
    pub fn learn_about_stage(&mut self, stage: String, outcome: &Outcome) -> bool {
        let Request { step, .. } = &outcome.request;
        let slots = &self.catalog.targets[step.target].slots;
        let chosen = step.inputs.iter().find_map(|(at, given)| match given {
            Given::Literal(value) if slots[*at].is_required && slots[*at].choices.contains(value) => {
                Some((*at, value))
            }
            _ => None,
        });
        if let Some((at, value)) = chosen {
            let moves = &mut self.lore[step.target].moves;
            *moves.entry((stage.clone(), at, value.as_str().to_owned())).or_default() |=
                outcome.got_through();
            if !outcome.got_through() && !self.open_choices(&outcome.request, at).iter().all(|it| it == value)
            {
                return true;
            }
        }
        let record = self.lore[step.target].stages.entry(stage).or_default();
        *(if outcome.got_through() { &mut record.0 } else { &mut record.1 }) += 1;
        false
    }

    pub fn learn_from_refusal(&mut self, refusal: &str, outcome: &mut Outcome) {
        let Request { step, origins, named, is_probe } = &outcome.request;
        let (target, lore) = (&self.catalog.targets[step.target], &mut self.lore[step.target]);
        let words = BTreeSet::from_iter(
            without_envelope(refusal)
                .split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
                .map(str::to_lowercase),
        );
        let is_named = |at: &usize| {
            target.slots[*at].name.len() > 1 && words.contains(&target.slots[*at].name.to_lowercase())
        };
        outcome.mentioned = (0..target.slots.len()).filter(is_named).collect();
        if *is_probe || matches!(outcome.status, 401 | 429) {
            return;
        }

        let is_about_values = matches!(outcome.status, 400 | 409 | 412 | 422 | 500);
        let has_culprit = outcome.mentioned.iter().any(|at| origins.contains_key(at));
        for (at, origin) in origins {
            // A conflict shows that the resource was found, and that a new value was a valid one.
            let is_cleared = outcome.status == 409 && matches!(origin, Origin::Resource | Origin::Fresh);
            let is_suspect = !is_cleared && (!has_culprit || outcome.mentioned.contains(at));
            if is_suspect
                && ((is_about_values && !target.slots[*at].is_in_path())
                    || (outcome.status == 404 && target.slots[*at].refers_to.is_some()))
            {
                lore.blame(*at, *origin);
            }
        }
        if lore.successes() == 0 {
            let is_demanded = |at: &usize| match target.slots[*at].is_condition() {
                true => outcome.status == 428,
                false => is_about_values && !has_culprit && outcome.mentioned.contains(at),
            };
            lore.needed.extend((0..target.slots.len()).filter(is_demanded));
        }
        self.refusals.extend(named.values().map(|resource| (step.target, *resource)));
        let own =
            target.own_slot().and_then(|own| named.get(&own)).map(|own| &mut self.world.resources[*own]);
        if let Some(own) = own.filter(|own| own.owner == step.caller && matches!(outcome.status, 404 | 410)) {
            own.is_gone = true;
        }
    }
}

/// The `title` of a problem does not blame the request's `title`.
fn without_envelope(refusal: &str) -> String {
    const ENVELOPE: [&str; 8] = ["type", "title", "status", "detail", "instance", "code", "message", "error"];
    ENVELOPE.iter().fold(refusal.to_owned(), |text, key| {
        let forms = [format!("\"{key}\":\""), format!("\"{key}\": \"")];
        forms.iter().fold(text, |text, form| text.replace(form, "\""))
    })
}
