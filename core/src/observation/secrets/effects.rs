//! The secrets in calls and rows.

use super::addresses::keys_in_path;
use super::{Masker, Origin, Secrets};
use crate::document::{Document, Json};
use crate::observation::snapshot::{Effects, Row};

impl Secrets {
    pub fn learn_effects(&mut self, effects: &Effects) {
        for call in &effects.calls {
            // What a service sends as its credential is one, however short.
            call.headers.iter().for_each(|(name, value)| self.learn(name, value, Origin::Given));
            self.learn("", &call.path, Origin::Given);
        }
        for body in effects.calls.iter().flat_map(|call| &call.body) {
            self.learn_document(body.as_str(), Origin::Brought);
        }
        // A link in a mail has its token in the path as often as in the query.
        for body in effects.calls.iter().filter(|call| call.is_mail()).flat_map(|call| &call.body) {
            let words = body.as_str().split([' ', '"', '\'', '\\', '<', '>', '(', ')']);
            for link in words.filter_map(|word| Some(&word[word.find("http")?..])) {
                for key in keys_in_path("", link.trim_end_matches(['.', ','])) {
                    self.learn("token", key, Origin::Brought);
                }
            }
        }
        for row in &effects.rows {
            for json in earlier_values(row).iter().chain([&row.values]) {
                if let Some(values) = parsed(json) {
                    self.learn_json_under(&row.table, values.root(), Origin::Brought);
                }
            }
        }
    }
}

fn parsed(json: &Json) -> Option<Document<'_>> {
    Document::from_json(json.as_str()).ok()
}

/// All columns of a changed row as they were, since one that did not change may name the secret in another.
fn earlier_values(row: &Row) -> Option<Json> {
    let (before, values) = (parsed(row.before.as_ref()?)?, parsed(&row.values)?);
    let unchanged = values.root().entries().filter(|(column, _)| before.root().get(column).is_none());
    Some(Json::object(
        before.root().entries().chain(unchanged).map(|(column, value)| (column, value.to_json())),
    ))
}

impl Masker {
    pub fn effects(&self, mut effects: Effects) -> Effects {
        for call in &mut effects.calls {
            call.headers.iter_mut().for_each(|(name, value)| *value = self.field(name, value).into_owned());
            call.path = self.text(&call.path).into_owned();
            call.body = call.body.take().map(|body| self.masked("", body));
        }
        for row in &mut effects.rows {
            row.before = self.masked_before(row);
            row.values = self.masked(&row.table, row.values.clone());
        }
        let definitions = effects.tables.values_mut().flat_map(|columns| columns.values_mut());
        definitions.for_each(|text| *text = self.text(text).into_owned());
        effects
    }

    fn masked(&self, owner: &str, json: Json) -> Json {
        parsed(&json).and_then(|document| self.json_under(owner, document.root(), &[])).unwrap_or(json)
    }

    fn masked_before(&self, row: &Row) -> Option<Json> {
        let changed = parsed(row.before.as_ref()?)?.root().count();
        let masked = self.masked(&row.table, earlier_values(row)?);
        let masked = parsed(&masked)?;
        Some(Json::object(
            masked.root().entries().take(changed).map(|(column, value)| (column, value.to_json())),
        ))
    }
}
