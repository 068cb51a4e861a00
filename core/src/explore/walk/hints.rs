//! What the git diff gives away: the values that it names, and the words around what it changes.

use std::collections::BTreeSet;

use regex_lite::Regex;

use crate::document::{Document, Json, Kind, looks_random};
use crate::observation::file_kind::FileKind;
use crate::observation::patch::{Edit, File, Line, Patch};
use crate::observation::secrets::sensitivity;
use crate::plan::nouns::words;

/// How many lines around a change count as near it. The start of its function is usually among them.
const NEAR: usize = 12;
const DECLARING: [&str; 8] = ["def", "func", "function", "fn", "fun", "async", "public", "private"];
const MOST_FOLLOWED: usize = 200;
const MOST_LITERALS: usize = 24;
const LONGEST_LITERAL: usize = 40;
/// A longer line is generated, or data.
const LONGEST_LINE: usize = 500;

#[derive(Default)]
pub(in crate::explore) struct Hints {
    /// Both lists start with what only one side's changed lines have.
    pub texts: Vec<String>,
    pub numbers: Vec<f64>,
    changed_words: BTreeSet<String>,
    near_words: BTreeSet<String>,
}

struct Scanner {
    literal: Regex,
    name: Regex,
    definition: Regex,
}

impl Hints {
    /// `witnesses` are values that one side's contract accepts and the other's does not.
    pub fn new(patch: &Patch, witnesses: &[Json]) -> Self {
        let (mut hints, mut ranked) = (Self::default(), Vec::new());
        let Some(scanner) = Scanner::new() else { return hints };
        for file in patch
            .files
            .iter()
            .filter(|file| matches!(FileKind::of(&file.path), FileKind::Source | FileKind::Data))
        {
            ranked.extend(scanner.literals(file));
            hints.add_words(file);
        }
        for document in witnesses.iter().filter_map(|json| Document::from_json(json.as_str()).ok()) {
            let scalars =
                document.root().descendants().filter(|it| matches!(it.kind(), Kind::String | Kind::Number));
            ranked.extend(scalars.map(|node| (1, node.text().to_owned())));
        }

        ranked.sort_by_key(|(rank, _)| *rank);
        for (_, literal) in ranked {
            match literal.replace('_', "").parse::<f64>() {
                Ok(number) if number.is_finite() => push_once(&mut hints.numbers, number),
                _ if is_plain(&literal) => push_once(&mut hints.texts, literal),
                _ => {}
            }
        }
        hints
    }

    /// From 0 to 1: how closely the diff is about this stem.
    pub fn closeness(&self, word: &str) -> f64 {
        match (self.changed_words.contains(word), self.near_words.contains(word)) {
            (true, _) => 1.0,
            (false, true) => 0.5,
            (false, false) => 0.0,
        }
    }

    fn add_words(&mut self, file: &File) {
        self.near_words.extend(words(file.path.rsplit('/').next().unwrap_or_default()));
        self.changed_words.extend(changed(file).flat_map(|line| words(&line.text)));
        self.near_words.extend(near(file, NEAR).flat_map(|line| words(&line.text)));

        // The function around a change is often named after its operation, or called by one that is.
        let edits = (0..file.lines.len()).filter(|at| file.lines[*at].edit != Edit::Kept);
        let names = BTreeSet::from_iter(edits.take(MOST_FOLLOWED).filter_map(|at| function_around(file, at)));
        let calls = (0..file.lines.len())
            .filter(|at| names.iter().any(|name| file.lines[*at].text.contains(&format!("{name}("))));
        self.near_words
            .extend(calls.take(MOST_FOLLOWED).filter_map(|at| function_around(file, at)).flat_map(words));
        self.changed_words.extend(names.into_iter().flat_map(words));
    }
}

impl Scanner {
    fn new() -> Option<Self> {
        let quoted = r#""([^"\\]*)"|'([^'\\]*)'|`([^`\\]*)`"#;
        let number = r"\b(\d[\d_]*(?:\.\d+)?)\b";
        // A code needs no quotes as the key of a table, or as a member of an enum.
        let code = r"(?:^|[{,(])\s*([A-Z][A-Z\d_]+)\s*(?::|=>)|[.:]([A-Z][A-Z\d_]+)\b";
        Some(Self {
            literal: Regex::new(&[quoted, number, code].join("|")).ok()?,
            name: Regex::new(r"[A-Za-z_]\w{2,}").ok()?,
            definition: Regex::new(r"^\s*(?:\w+\s+)*?(\w+)\s*(?::\s*\w+\s*)?:?=[^=]").ok()?,
        })
    }

    fn in_line(&self, line: &Line) -> Vec<String> {
        let is_secret = self.name.find_iter(&line.text).any(|name| sensitivity(name.as_str()).is_some());
        let found = self.literal.captures_iter(&line.text).filter_map(|found| {
            let number = found.get(4);
            number.or_else(|| found.iter().skip(1).flatten().next().filter(|_| !is_secret))
        });
        found.map(|literal| literal.as_str().to_owned()).collect()
    }

    /// Each with its rank, the most telling at 0.
    fn literals(&self, file: &File) -> Vec<(usize, String)> {
        let on =
            |edit| changed(file).filter(move |line| line.edit == edit).flat_map(|line| self.in_line(line));
        let (removed, added) = (BTreeSet::from_iter(on(Edit::Removed)), BTreeSet::from_iter(on(Edit::Added)));
        let mut ranked = Vec::from_iter(removed.symmetric_difference(&added).map(|it| (0, it.clone())));
        ranked.extend(removed.intersection(&added).map(|it| (1, it.clone())));

        // `> LIMIT` that became `>= LIMIT` names its number elsewhere.
        let names = changed(file).flat_map(|line| self.name.find_iter(&line.text)).map(|name| name.as_str());
        let names = BTreeSet::from_iter(names.filter(|name| name.contains(char::is_uppercase)));
        let defines_one = |line: &&Line| {
            line.text.len() <= LONGEST_LINE
                && self.definition.captures(&line.text).is_some_and(|found| names.contains(&found[1]))
        };
        let definitions = file.lines.iter().filter(defines_one).flat_map(|line| self.in_line(line));
        ranked.extend(definitions.map(|it| (1, it)));
        ranked.extend(near(file, NEAR / 4).flat_map(|line| self.in_line(line)).map(|it| (2, it)));
        ranked
    }
}

/// The name that the nearest line above with less indentation declares before a bracket.
fn function_around(file: &File, at: usize) -> Option<&str> {
    let indentation = |line: &Line| line.text.len() - line.text.trim_start().len();
    let mut least = indentation(&file.lines[at]) + 1;
    let outer = file.lines[..=at].iter().rev().filter(|line| {
        let is_outer = !line.text.trim().is_empty() && indentation(line) < least;
        least = if is_outer { indentation(line) } else { least };
        is_outer
    });
    let declares = |line: &&Line| line.text.split(' ').any(|word| DECLARING.contains(&word.trim()));
    let names = outer.filter(declares).filter_map(|line| {
        let mut before_brackets = line.text.match_indices('(').map(|(at, _)| &line.text[..at]);
        before_brackets.find_map(|start| start.rsplit([' ', '.']).next().filter(|name| name.len() > 2))
    });
    { names }.next()
}

fn changed(file: &File) -> impl Iterator<Item = &Line> {
    near(file, 0)
}

fn near(file: &File, reach: usize) -> impl Iterator<Item = &Line> {
    let is_near = move |at: &usize| {
        let around = &file.lines[at.saturating_sub(reach)..file.lines.len().min(at + reach + 1)];
        around.iter().any(|line| line.edit != Edit::Kept)
    };
    (0..file.lines.len())
        .filter(is_near)
        .map(|at| &file.lines[at])
        .filter(|line| line.text.len() <= LONGEST_LINE)
}

/// A value that a caller could send: no sentence, no template, and nothing that may be a key.
fn is_plain(text: &str) -> bool {
    (1..=LONGEST_LITERAL).contains(&text.len())
        && text.split(' ').count() <= 3
        && !text.contains("{{")
        && !text.contains("://")
        && !(text.len() >= 16 && looks_random(text))
}

fn push_once<T: PartialEq>(list: &mut Vec<T>, value: T) {
    if list.len() < MOST_LITERALS && !list.contains(&value) {
        list.push(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edited_literals_come_first_then_named_constants_and_secrets_never() {
        let diff = "diff --git a a\n--- cart.py\n+++ cart.py\n@@ -1,9 +1,9 @@\n FREE_FROM = 5_000\n a\n b\n c\n d\n\
            -if total > FREE_FROM or code in ('WELCOME', 'STAFF'):\n+if total >= FREE_FROM or code in ('WELCOME',):\n\
            +password = 'hunter2'\n";
        let hints = Hints::new(&Patch::parse(diff), &[]);
        assert_eq!(
            (hints.texts, hints.numbers),
            (vec!["STAFF".to_owned(), "WELCOME".to_owned()], vec![5000.0])
        );
    }

    #[test]
    fn a_code_without_quotes_is_a_literal() {
        let diff = "diff --git a a\n--- tax.js\n+++ tax.js\n@@ -1,2 +1,2 @@\n\
            -const RATES = { SE: a, NO: b };\n-if (tier === Tier.GOLD) {\n+const RATES = { SE: a };\n+if (tier) {\n";
        assert_eq!(Hints::new(&Patch::parse(diff), &[]).texts, ["GOLD", "NO", "SE"]);
    }
}
