//! The secrets in calls and rows.

use super::{Masker, Origin, Secrets};
use crate::document::{Document, Json};
use crate::observation::snapshot::Effects;

impl Secrets {
    pub fn learn_effects(&mut self, effects: &Effects) {
        for call in &effects.calls {
            // What a service sends as its credential is one, however short.
            call.headers.iter().for_each(|(name, value)| self.learn(name, value, Origin::Given));
            self.learn("", &call.path, Origin::Given);
        }
        let rows = effects.rows.iter().flat_map(|row| row.before.iter().chain([&row.values]));
        for json in effects.calls.iter().flat_map(|call| &call.body).chain(rows) {
            self.learn_document(json.as_str(), Origin::Brought);
        }
    }
}

impl Masker {
    pub fn effects(&self, mut effects: Effects) -> Effects {
        let mask = |json: &mut Json| {
            if let Some(masked) =
                Document::from_json(json.as_str()).ok().and_then(|it| self.json(it.root(), &[]))
            {
                *json = masked;
            }
        };
        for call in &mut effects.calls {
            call.headers.iter_mut().for_each(|(name, value)| *value = self.field(name, value).into_owned());
            call.path = self.text(&call.path).into_owned();
            call.body.iter_mut().for_each(mask);
        }
        effects.rows.iter_mut().flat_map(|row| row.before.iter_mut().chain([&mut row.values])).for_each(mask);
        let definitions = effects.tables.values_mut().flat_map(|columns| columns.values_mut());
        definitions.for_each(|text| *text = self.text(text).into_owned());
        effects
    }
}
