//! The ways in which head's reply breaks head's contract, where base's kept to base's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Answer, Exchange};
use crate::contract::model::{Direction, essence};
use crate::contract::schema::{Demand, Validator, Violation};
use crate::document::{Json, Node, push_pointer_key};
use crate::sides::Sides;

/// One rule of the contract that a reply breaks.
pub(crate) struct Breach {
    /// `status`, a header's name, or a path without indexes such as `items[].price`.
    pub subject: String,
    /// Such as `must be integer`.
    pub rule: String,
    /// In a body: where the first value that breaks it is.
    pub pointer: Option<String>,
    pub value: Option<Json>,
    demand: Demand,
}

impl Breach {
    fn new(subject: &str, rule: &str, value: Option<Json>) -> Self {
        Self {
            subject: subject.to_owned(),
            rule: rule.to_owned(),
            pointer: None,
            value,
            demand: Demand::Other,
        }
    }

    /// A place that was wrong already is no news, whichever rule it breaks now; each missing property is its own place.
    pub(crate) fn key(&self) -> (String, String) {
        let stands_alone = matches!(self.demand, Demand::Property | Demand::Exclusion);
        (self.subject.clone(), if stands_alone { self.rule.clone() } else { String::new() })
    }
}

impl Exchange<'_, '_> {
    pub(crate) fn new_breaches(&self) -> Vec<Breach> {
        let Sides { base, head } = &self.sides;
        let mut breaches = if base.operation.is_some() { head.breaches() } else { Vec::new() };
        if !breaches.is_empty() {
            let mut known: FxHashSet<_> = base.breaches().iter().map(Breach::key).collect();
            breaches.retain(|breach| known.insert(breach.key()));
        }
        breaches
    }
}

impl Answer<'_, '_> {
    pub(super) fn breaches(&self) -> Vec<Breach> {
        let Some(operation) = self.operation.filter(|operation| !operation.responses.is_empty()) else {
            return Vec::new();
        };
        if self.response_for(self.status).is_none() {
            let listed: Vec<_> =
                operation.responses.iter().map(|response| response.status.as_str()).collect();
            return vec![Breach::new(
                "status",
                &format!("must be one of {}", listed.join(", ")),
                Some(Json::of(&self.status)),
            )];
        }
        let Some(response) = self.response() else { return Vec::new() };
        let is_sent = |name: &str| {
            !self.reply.has_headers() || self.reply.headers().any(|(own, _)| own.eq_ignore_ascii_case(name))
        };
        let missing = response.headers.iter().filter(|header| header.required && !is_sent(header.name));
        let mut breaches: Vec<_> = missing
            .map(|header| Breach::new(&format!("header {}", header.name), "must be sent", None))
            .collect();
        match (self.media(), &self.body) {
            _ if operation.method == "HEAD" || response.content.is_empty() => {}
            (None, _) => {
                let listed: Vec<_> = response.content.iter().map(|media| media.name).collect();
                let sent = Json::of(&essence(self.reply.content_type()));
                breaches.push(Breach::new(
                    "content type",
                    &format!("must be one of {}", listed.join(", ")),
                    Some(sent),
                ));
            }
            (Some(media), Some(body)) => {
                let mut validator =
                    Validator::new(self.shapes, Direction::Response, self.reply.stored_body().len());
                validator.check(media.schema, body.root());
                let mut rules: FxHashMap<usize, Vec<Violation<'_>>> = FxHashMap::default();
                // A masked secret is no longer the value that the service sent.
                for violation in
                    validator.violations.into_iter().filter(|one| !one.value.text().contains("[secret:"))
                {
                    rules.entry(violation.value.id()).or_default().push(violation);
                }
                locate(body.root(), &mut Vec::new(), &mut rules, &mut breaches);
            }
            (Some(_), None) => {}
        }
        breaches
    }
}

/// Gives each broken rule its path, in one walk. A step is a key or an index.
fn locate<'v>(
    value: Node<'v>,
    steps: &mut Vec<Result<&'v str, usize>>,
    rules: &mut FxHashMap<usize, Vec<Violation<'_>>>,
    found: &mut Vec<Breach>,
) {
    for Violation { demand, rule, .. } in rules.remove(&value.id()).into_iter().flatten() {
        let subject: String =
            steps.iter().map(|step| step.map_or("[]".to_owned(), |key| format!(".{key}"))).collect();
        let mut pointer = String::new();
        for step in steps.iter() {
            push_pointer_key(&mut pointer, &step.map_or_else(|index| index.to_string(), str::to_owned));
        }
        let subject = if steps.is_empty() { "body" } else { subject.strip_prefix('.').unwrap_or(&subject) };
        let shown = (!value.kind().is_container()).then(|| value.to_json());
        found.push(Breach { pointer: Some(pointer), demand, ..Breach::new(subject, &rule, shown) });
    }
    let items = value.items().enumerate().map(|(index, item)| (Err(index), item));
    for (step, child) in items.chain(value.entries().map(|(key, member)| (Ok(key), member))) {
        if rules.is_empty() {
            return;
        }
        steps.push(step);
        locate(child, steps, rules, found);
        steps.pop();
    }
}
