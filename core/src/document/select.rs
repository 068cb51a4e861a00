//! JSONPath (RFC 9535) over a document.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json_path::JsonPath;
use serde_json_path::functions::{LogicalType, ValueType};
use unicode_general_category::get_general_category;

use super::{Kind, Node};
use crate::InvalidValue;

/// A parsed JSONPath that remembers its spelling.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline)]
pub struct Selector {
    text: String,
    path: JsonPath,
}

impl Selector {
    /// The values under `root` that the path selects.
    pub fn select<'d>(&self, root: Node<'d>) -> Vec<Node<'d>> {
        // The library selects from `Value`s, which round numbers, so its hits are traced back.
        let mirror = to_value(root);
        let hits = self.path.query(&mirror).all();
        if hits.is_empty() {
            return Vec::new();
        }
        let mut nodes = FxHashMap::default();
        trace(&mirror, root, &mut nodes);
        hits.into_iter().filter_map(|hit| nodes.get(&std::ptr::from_ref(hit)).copied()).collect()
    }
}

// The library's own two functions would bring a second, far larger, regular expression engine.
#[serde_json_path::function(name = "match")]
fn matches_whole(text: ValueType, pattern: ValueType) -> LogicalType {
    finds(&text, &pattern, |pattern| format!("^(?:{pattern})$")).unwrap_or(false).into()
}

#[serde_json_path::function(name = "search")]
fn matches_part(text: ValueType, pattern: ValueType) -> LogicalType {
    finds(&text, &pattern, str::to_owned).unwrap_or(false).into()
}

fn finds(text: &ValueType<'_>, pattern: &ValueType<'_>, anchor: fn(&str) -> String) -> Option<bool> {
    let text = text.as_value()?.as_str()?;
    let regex =
        regex_lite::Regex::new(&anchor(&for_the_engine(pattern.as_value()?.as_str()?, text)?)).ok()?;
    Some(regex.is_match(text))
}

/// The engine has no Unicode categories, so each becomes those characters of `text` that are in it. Its dot also
/// takes a carriage return, which that of RFC 9485 does not.
fn for_the_engine(pattern: &str, text: &str) -> Option<String> {
    let (mut spelled, mut rest, mut is_in_class) = (String::new(), pattern.chars(), false);
    while let Some(next) = rest.next() {
        match next {
            '\\' => match rest.next()? {
                sign @ ('p' | 'P') => {
                    let (name, after) = rest.as_str().strip_prefix('{')?.split_once('}')?;
                    let is_in =
                        |c: &char| get_general_category(*c).abbreviation().starts_with(name) == (sign == 'p');
                    // A class may not be empty.
                    let absent = ('\u{f0000}'..).find(|c| !text.contains(*c));
                    let members = BTreeSet::from_iter(text.chars().filter(is_in).chain(absent));
                    let listed =
                        String::from_iter(members.iter().map(|c| format!("\\x{{{:x}}}", u32::from(*c))));
                    spelled += &if is_in_class { listed } else { format!("[{listed}]") };
                    rest = after.chars();
                }
                escaped => spelled.extend(['\\', escaped]),
            },
            '.' if !is_in_class => spelled += r"[^\n\r]",
            _ => {
                is_in_class = next == '[' || (is_in_class && next != ']');
                spelled.push(next);
            }
        }
    }
    Some(spelled)
}

fn to_value(node: Node<'_>) -> Value {
    match node.kind() {
        Kind::Array => node.items().map(to_value).collect(),
        Kind::Object => node.entries().map(|(key, value)| (key, to_value(value))).collect(),
        Kind::String => node.text().into(),
        _ => node.text().parse().unwrap_or_default(),
    }
}

fn trace<'d>(value: &Value, node: Node<'d>, nodes: &mut FxHashMap<*const Value, Node<'d>>) {
    nodes.insert(value, node);
    node.items().enumerate().for_each(|(index, item)| trace(&value[index], item, nodes));
    node.entries().for_each(|(key, member)| trace(&value[key], member, nodes));
}

impl TryFrom<String> for Selector {
    type Error = InvalidValue;

    fn try_from(text: String) -> Result<Self, InvalidValue> {
        // The library's parser recurses, and backtracks, once for each bracket that is open.
        const MOST_BRACKETS: usize = 8;
        let depths = text.chars().scan(0_usize, |depth, c| {
            *depth = (*depth + usize::from("([".contains(c))).saturating_sub(usize::from(")]".contains(c)));
            Some(*depth)
        });
        if depths.max() > Some(MOST_BRACKETS) {
            return Err(InvalidValue(format!("a JSONPath may nest brackets {MOST_BRACKETS} deep at most")));
        }
        match JsonPath::parse(&text) {
            Ok(path) => Ok(Self { text, path }),
            Err(error) => Err(InvalidValue(format!(
                "`{text}` is not a JSONPath ({error}); write it like `$.items[*].id` or `$['odd-key']`"
            ))),
        }
    }
}

impl From<Selector> for String {
    fn from(selector: Selector) -> Self {
        selector.text
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::{Selector, to_value};
    use crate::document::Document;

    fn selected(path: &str, json: &str) -> Option<Value> {
        let (selector, document) =
            (Selector::try_from(path.to_owned()).ok()?, Document::from_json(json).unwrap());
        Some(selector.select(document.root()).into_iter().map(to_value).collect())
    }

    #[test]
    fn patterns_know_the_categories_of_unicode() {
        let texts = r#"["Éa", "éa", "1", "\r"]"#;
        assert_eq!(selected(r"$[?match(@, '\\p{Lu}[\\p{L}x]')]", texts).unwrap().to_string(), r#"["Éa"]"#);
        assert_eq!(selected("$[?match(@, '.')]", texts).unwrap().to_string(), r#"["1"]"#);
    }

    #[test]
    #[ignore = "needs SAMEDIFF_SUITES"]
    fn suites_every_case_of_rfc_9535_holds() {
        let suite = std::fs::read(std::env::var("SAMEDIFF_SUITES").unwrap() + "/jsonpath/cts.json").unwrap();
        let suite: Value = serde_json::from_slice(&suite).unwrap();
        let is_wrong =
            |case: &&Value| match selected(case["selector"].as_str().unwrap(), &case["document"].to_string())
            {
                Some(found) => {
                    case["result"] != found
                        && !case["results"].as_array().is_some_and(|all| all.contains(&found))
                }
                None => case["invalid_selector"] != true,
            };
        let wrong = suite["tests"].as_array().unwrap().iter().filter(is_wrong);
        assert_eq!(
            Vec::from_iter(wrong.map(|case| format!("{} {}", case["name"], case["selector"]))),
            [""; 0]
        );
    }
}
