//! Gives a file to a write that asks for one, where neither a contract nor a form has said that it takes one.

use std::sync::Arc;

use super::complaint::Complaint;
use super::explorer::Explorer;
use crate::catalog::Origin;
use crate::nouns::has_word;
use crate::plan::location::{Location, Media};
use crate::plan::step::Step;
use crate::plan::value::Value;
use crate::plan::wire::files;

const OF_FILES: [&str; 6] = ["file", "upload", "attachment", "image", "photo", "avatar"];

impl Explorer<'_, '_> {
    /// `None` unless the refusal misses a file or asks for a multipart form, and the step has no such file yet.
    pub fn with_a_file(&mut self, refused: &Step, complaint: &Complaint) -> Option<Step> {
        let operation = &self.catalog()[refused.operation];
        let lacks_one = has_word(&complaint.text, &OF_FILES[..3])
            && (complaint.misses_an_input() || has_word(&complaint.text, &["no"]));
        let is_asked = lacks_one || has_word(&complaint.text, &["multipart"]);
        if !is_asked || operation.is_read || operation.origins.contains(&Origin::Contract) {
            return None;
        }

        let keys = self.dictionary.keys_read_by(refused.operation);
        let named = complaint.names.iter().find(|it| keys.contains(it));
        let name = named.or(keys.iter().find(|it| has_word(it, &OF_FILES))).map_or("file", String::as_str);
        let sent = refused.slots().into_iter().find(|it| it.location == Location::Body && it.name == name);
        if sent.is_some() && refused.media == Media::Multipart && operation.encoding.files.contains(name) {
            return None;
        }

        let mut step = sent.map_or_else(|| refused.clone(), |it| refused.without(&it.pointer));
        step.insert_in_body("", name, Value::literal(files::names(name, "").first()?));
        step.media = Media::Multipart;
        let encoding = &mut self.session.catalog.operations[step.operation.0].encoding;
        Arc::make_mut(encoding).files.insert(name.to_owned());
        Some(step)
    }
}
