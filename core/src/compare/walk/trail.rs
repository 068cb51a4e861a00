//! The way from the root to a value, and its spellings: for people, for programs and for rules.

use std::fmt::Write;

use crate::compare::finding::{Change, Finding};
use crate::document::{Dialect, NAME, ROWS};
use crate::document::{Json, Node, mix, push_pointer_key};
use crate::document::{Token, tokenize};
use crate::report::{Part, Place};

#[derive(Clone, Copy)]
pub(crate) enum Step<'d> {
    /// The key in before and in after. They differ in a map whose keys are noise.
    Key([&'d str; 2]),
    /// The index in before and in after, among `of` items.
    Item { at: [usize; 2], of: usize, node: Node<'d> },
}

pub(crate) struct Trail<'d> {
    pub dialect: Dialect,
    pub steps: Vec<Step<'d>>,
}

impl<'d> Trail<'d> {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self { dialect, steps: Vec::new() }
    }

    /// A finding here, without its values.
    pub(super) fn finding(&self, part: Part, change: Change, edit: [String; 2]) -> Finding {
        let is_addition = matches!(change, Change::Added | Change::ItemAdded);
        let [before, after] = [0, 1].map(|side| self.pointer(side));
        let spot = match change {
            // Where an item arrived can differ between samples, so it is known by its words.
            Change::ItemAdded => {
                let words = tokenize(&edit[1], &[]).iter().map(Token::blurred).fold(0, u64::wrapping_add);
                mix((before.rsplit_once('/').map(|(array, _)| array), words))
            }
            _ => mix(&before),
        };
        let pointers = match (self.dialect.is_json(), is_addition) {
            (false, _) => (None, None),
            (true, true) => (Some(after), None),
            (true, false) => (Some(before.clone()), Some(after).filter(|after| *after != before)),
        };
        let path = self.path(Some(usize::from(is_addition)));
        let subject = self.subject();
        let name = match self.steps.last() {
            Some(Step::Key(_)) if self.dialect.is_json() => self.name(),
            _ if self.dialect.is_markup() => subject.rsplit(" > ").next().unwrap_or_default(),
            _ => &subject,
        };
        Finding {
            name: name.to_owned(),
            in_series: (self.dialect.is_json()
                && self.steps.iter().any(|step| matches!(step, Step::Item { .. })))
                || matches!(self.dialect, Dialect::Table(_)),
            place: Place { path, pointer: pointers.0, after_pointer: pointers.1, ..Place::default() },
            rule: self.rule(change),
            subject,
            spot,
            ..Finding::bare(part, change, edit)
        }
    }

    pub(crate) fn pointer(&self, side: usize) -> String {
        let mut pointer = String::new();
        for step in &self.steps {
            match step {
                Step::Key(keys) => push_pointer_key(&mut pointer, keys[side]),
                Step::Item { at, .. } => _ = write!(pointer, "/{}", at[side]),
            }
        }
        pointer
    }

    /// The nearest key.
    pub(super) fn name(&self) -> &'d str {
        let key = |step: &Step<'d>| if let Step::Key([key, _]) = step { Some(*key) } else { None };
        self.steps.iter().rev().find_map(key).unwrap_or_default()
    }

    /// How many values the arrays on the way hold in this place.
    pub(super) fn siblings(&self) -> usize {
        let count = |step: &Step<'_>| if let Step::Item { of, .. } = step { *of } else { 1 };
        self.steps.iter().map(count).fold(1, usize::saturating_mul).min(usize::MAX / 8)
    }

    pub(super) fn subject(&self) -> String {
        self.path(None)
    }

    /// With the indexes of one side, or without any.
    pub(crate) fn path(&self, side: Option<usize>) -> String {
        let number = |at: &[usize; 2]| side.map(|side| at[side] + 1);
        match (self.dialect, &self.steps[..]) {
            (Dialect::Lines, [Step::Item { at, .. }]) => {
                number(at).map_or("text".into(), |line| format!("line {line}"))
            }
            (Dialect::Lines | Dialect::JsonLines, []) => "lines".into(),
            (Dialect::JsonLines, [Step::Item { at, .. }, rest @ ..]) => match (number(at), rest) {
                (Some(line), []) => format!("line {line}"),
                (Some(line), _) => format!("line {line}: {}", json_path(rest, side)),
                (None, []) => "lines".into(),
                (None, _) => json_path(rest, None),
            },
            (Dialect::Table(_), [_, Step::Item { at, .. }, Step::Key([column, _])]) => {
                number(at).map(|row| format!("row {row}, ")).unwrap_or_default() + "column " + column
            }
            (Dialect::Table(_), [Step::Key([ROWS, _]), Step::Item { at, .. }]) => {
                number(at).map_or(ROWS.into(), |row| format!("row {row}"))
            }
            (Dialect::Table(_), [Step::Key([list, _]), ..]) => (*list).into(),
            (Dialect::Headers, [Step::Key([header, _]), Step::Key([attribute, _])]) => {
                format!("{header} {attribute}")
            }
            (Dialect::Html | Dialect::Xml, steps) => element_path(steps),
            (_, steps) => json_path(steps, side),
        }
    }

    fn rule(&self, change: Change) -> Option<(&'static str, String)> {
        let selector = |step: &Step<'_>| match step {
            Step::Key([before, after]) if before == after => {
                let plain = before.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && before.chars().all(|c| c.is_alphanumeric() || c == '_');
                if plain { format!(".{before}") } else { format!("[{}]", Json::of(before).as_str()) }
            }
            _ => "[*]".to_owned(),
        };
        match self.dialect {
            Dialect::Headers => match self.steps.first()? {
                Step::Key([header, _]) => Some(("ignoreHeader", header.split(' ').next()?.to_owned())),
                Step::Item { .. } => None,
            },
            dialect if dialect.is_json() => {
                let action = if change == Change::Order { "unordered" } else { "ignore" };
                Some((action, format!("${}", self.steps.iter().map(selector).collect::<String>())))
            }
            _ => None,
        }
    }
}

/// behavior-diff's spelling: `items[3].price`, `(root)`.
fn json_path(steps: &[Step<'_>], side: Option<usize>) -> String {
    let mut path = String::new();
    for step in steps {
        let dot = if path.is_empty() { "" } else { "." };
        _ = match (step, side) {
            (Step::Key([before, after]), None) if before != after => write!(path, "{dot}*"),
            (Step::Key(keys), _) => write!(path, "{dot}{}", keys[side.unwrap_or(0)]),
            (Step::Item { at, .. }, Some(side)) => write!(path, "[{}]", at[side]),
            (Step::Item { .. }, None) => write!(path, "[]"),
        };
    }
    if path.is_empty() { "(root)".into() } else { path }
}

/// The innermost elements, much as a CSS selector names them: `footer > a[href]`.
fn element_path(steps: &[Step<'_>]) -> String {
    let label = |step: &Step<'_>| {
        let Step::Item { node, .. } = step else { return None };
        let steady = |attribute: &str| {
            node.get(attribute)?
                .text()
                .split(' ')
                .next()
                .filter(|it| !it.is_empty() && !tokenize(it, &[]).iter().any(Token::may_vary))
        };
        let mark = [("@id", "#", ""), ("@name", "[name=", "]"), ("@class", ".", "")]
            .into_iter()
            .find_map(|(attribute, open, close)| Some(format!("{open}{}{close}", steady(attribute)?)));
        Some(format!("{}{}", node.get(NAME)?.text(), mark.unwrap_or_default()))
    };
    let mut labels: Vec<_> = steps.iter().rev().filter_map(label).take(3).collect();
    labels.reverse();
    let path = if labels.is_empty() { "document".to_owned() } else { labels.join(" > ") };
    match steps.last() {
        Some(Step::Key([key, _])) if key.starts_with('@') => format!("{path}[{}]", &key[1..]),
        Some(Step::Key([NAME, _])) => format!("{path} (element name)"),
        _ => path,
    }
}
