//! Tokens and ids that one recorded write gave and a later request used. A replay gets new ones.

use std::collections::BTreeMap;

use super::exchange::Exchange;
use crate::document::{Document, Kind, Node};
use crate::observation::secrets::sensitivity;

/// A value this long is not met again by chance.
const DISTINCTIVE: usize = 12;
const DEEPEST: usize = 3;

struct Link {
    route: usize,
    field: String,
    json_path: String,
    variable: Option<String>,
}

#[derive(Default)]
pub(super) struct Links {
    /// By a distinctive value, or by `PATH/ID` for the short id of something made at `PATH`.
    links: BTreeMap<String, Link>,
    variables: BTreeMap<String, usize>,
}

impl Links {
    pub fn learn(&mut self, route: usize, call: &Exchange<'_>) {
        let Some(reply) = Document::from_json(call.reply_text()).ok().filter(|_| !call.is_read()) else {
            return;
        };
        let sent = format!("{} {}", call.target, call.body().unwrap_or_default());
        let collection = call.target.split('?').next().unwrap_or_default().trim_end_matches('/');
        for (json_path, field, node) in fields(reply.root(), "$", DEEPEST) {
            let value = node.text();
            let is_handle = sensitivity(field).is_some() || field.to_ascii_lowercase().ends_with("id");
            let key = match node.kind() {
                Kind::String if is_handle && value.len() >= DISTINCTIVE && !sent.contains(value) => {
                    value.to_owned()
                }
                Kind::String | Kind::Number if json_path == "$.id" => format!("{collection}/{value}"),
                _ => continue,
            };
            self.links.entry(key).or_insert(Link {
                route,
                field: field.to_owned(),
                json_path,
                variable: None,
            });
        }
    }

    /// Replaces a short id in the path.
    pub fn in_target(&mut self, target: &str) -> String {
        let ends = target.match_indices(['/', '?']).map(|(end, _)| end).chain([target.len()]);
        for (item, rest) in ends.map(|end| target.split_at(end)) {
            if let (Some((collection, _)), Some(placeholder)) =
                (item.rsplit_once('/'), self.placeholder(item))
            {
                return format!("{collection}/{placeholder}{rest}");
            }
        }
        target.to_owned()
    }

    /// Replaces each distinctive value that stands as a whole word.
    pub fn in_text(&mut self, text: &str) -> String {
        const SEPARATORS: [char; 7] = [' ', '"', '&', '?', '/', '=', ','];
        // Base64 holds separators, so a header's last word is tried whole first.
        let last_word = text.rsplit(' ').next().filter(|word| !word.starts_with('/')).unwrap_or_default();
        if let Some(placeholder) = self.placeholder(last_word) {
            return text.replace(last_word, &placeholder);
        }
        let linked = |piece: &str| {
            let word = piece.trim_end_matches(SEPARATORS);
            self.placeholder(word).map_or(piece.to_owned(), |placeholder| placeholder + &piece[word.len()..])
        };
        text.split_inclusive(SEPARATORS).map(linked).collect()
    }

    /// The route, the variable and the JSONPath of each value that was used.
    pub fn used(self) -> impl Iterator<Item = (usize, String, String)> {
        self.links.into_values().filter_map(|link| Some((link.route, link.variable?, link.json_path)))
    }

    fn placeholder(&mut self, key: &str) -> Option<String> {
        let link = self.links.get_mut(key)?;
        let variable = link.variable.get_or_insert_with(|| {
            let count = self.variables.entry(link.field.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 { link.field.clone() } else { format!("{}-{count}", link.field) }
        });
        Some(format!("{{{{vars.{variable}}}}}"))
    }
}

/// The members of nested objects, with their JSONPaths.
fn fields<'d>(object: Node<'d>, path: &str, depth: usize) -> Vec<(String, &'d str, Node<'d>)> {
    let is_plain = |key: &str| {
        key.starts_with(|c: char| !c.is_ascii_digit())
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let mut found = Vec::new();
    for (key, value) in object.entries().filter(|(key, _)| depth > 0 && is_plain(key)) {
        let path = format!("{path}.{key}");
        found.extend(fields(value, &path, depth - 1));
        found.push((path, key, value));
    }
    found
}
