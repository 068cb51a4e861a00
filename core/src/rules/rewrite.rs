//! Adds rules to a user's file and takes rules out, and leaves every other byte as it is.

use super::Rule;
use crate::document::{Document, Kind, ListEdit, Node, read_config};
use crate::words::{printable, shortened};
use crate::{Error, Input};

const KEY: &str = "rules";
const LONGEST_COMMENT: usize = 100;

pub struct Rewritten {
    pub bytes: Vec<u8>,
    /// How many rules it did not have, and how many it lost.
    pub added: usize,
    pub removed: usize,
}

/// The file with the rules in `added`, each with its comment where the format has comments, and without those in
/// `removed`. It keeps its encoding and its line ends.
pub fn rewrite_rules(
    file: Input<'_>,
    added: &[(Rule, String)],
    removed: &[Rule],
) -> Result<Rewritten, Error> {
    let is_json = file.name.to_ascii_lowercase().ends_with(".json");
    let old = file.text()?;
    let is_blank = old.lines().all(|line| line.trim().is_empty() || line.trim().starts_with('#'));
    let old = if is_blank && is_json { "{\n  \"rules\": []\n}\n".into() } else { old };
    let mut rules = if is_blank { Vec::new() } else { rules_in(file)? };
    let unusual =
        || file.error("its `rules` are written in a way that cannot be edited safely; edit them by hand");

    let (mut text, count) = (old.to_string(), rules.len());
    for index in (0..rules.len()).rev() {
        if removed.contains(&rules[index]) {
            rules.remove(index);
            text = ListEdit::new(&text, KEY).and_then(|list| list.without(index)).ok_or_else(unusual)?;
        }
    }
    let (mut entries, removed) = (Vec::new(), count - rules.len());
    for (rule, about) in added {
        if !rules.contains(rule) {
            rules.push(rule.clone());
            entries.push((rule.spaced(), printable(&shortened(about, LONGEST_COMMENT)).into_owned()));
        }
    }
    if !entries.is_empty() {
        text = ListEdit::new(&text, KEY).and_then(|list| list.with(&entries)).ok_or_else(unusual)?;
    }

    // Anchors and merge keys can make an edit of the text do more than it seems to.
    let [before, after] = [&*old, &*text].map(|text| Input::new(file.name, text.as_bytes()));
    let is_as_meant = rules_in(after).is_ok_and(|found| found == rules)
        && (is_blank || all_but_rules(before)? == all_but_rules(after)?);
    let rewritten = || Rewritten { bytes: encoded_like(&text, file.bytes), added: entries.len(), removed };
    is_as_meant.then(rewritten).ok_or_else(unusual)
}

fn rules_in(file: Input<'_>) -> Result<Vec<Rule>, Error> {
    match Document::read(file)?.root().kind() {
        Kind::Array => Ok(read_config(file)?.0),
        _ => Ok(read_config::<super::RulesFile>(file)?.0.rules.unwrap_or_default()),
    }
}

fn all_but_rules(file: Input<'_>) -> Result<Vec<String>, Error> {
    let member = |(key, value): (&str, Node<'_>)| (key != KEY).then(|| format!("{key}: {value:?}"));
    Ok(Document::read(file)?.root().entries().filter_map(member).collect())
}

fn encoded_like(text: &str, original: &[u8]) -> Vec<u8> {
    let Some((encoding, length)) = encoding_rs::Encoding::for_bom(original) else { return text.into() };
    let units = text.encode_utf16();
    let bytes = match encoding {
        _ if encoding == encoding_rs::UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
        _ if encoding == encoding_rs::UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
        _ => Vec::from(text),
    };
    [&original[..length], &bytes].concat()
}
