//! The way from the root to a value, and its spellings: for people, for programs and for rules.

use std::fmt::Write;

use crate::document::{Dialect, Json, NAME, Node, ROWS, Token, push_pointer_key, tokenize};
use crate::sides::{Side, Sides};

#[derive(Clone, Copy)]
pub(crate) enum Step<'d> {
    /// The keys differ in a map whose keys are new each time.
    Key(Sides<&'d str>),
    /// The index on each side, among `of` items. `key` is a member that tells it from the others.
    Item { at: Sides<usize>, of: usize, node: Node<'d>, key: Option<&'d str> },
}

#[derive(Clone)]
pub(crate) struct Trail<'d> {
    pub dialect: Dialect,
    pub steps: Vec<Step<'d>>,
}

impl<'d> Trail<'d> {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self { dialect, steps: Vec::new() }
    }

    pub(crate) fn pointer(&self, side: Side) -> String {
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
    pub(crate) fn name(&self) -> &'d str {
        let key =
            |step: &Step<'d>| if let Step::Key(Sides { base: key, .. }) = step { Some(*key) } else { None };
        self.steps.iter().rev().find_map(key).unwrap_or_default()
    }

    /// How many values the arrays on the way hold in this place.
    pub(crate) fn siblings(&self) -> usize {
        let count = |step: &Step<'_>| if let Step::Item { of, .. } = step { *of } else { 1 };
        self.steps.iter().map(count).fold(1, usize::saturating_mul).min(usize::MAX / 8)
    }

    /// Whether it leads to a list whose order means nothing.
    pub(crate) fn is_at_a_set(&self) -> bool {
        self.dialect == Dialect::Records && self.steps.len() == 1
    }

    /// A path that names items by their keys, as `types[name=Author].kind`, if any has one.
    pub(crate) fn keyed_path(&self, side: Side) -> Option<String> {
        let has_key = self.steps.iter().any(|step| matches!(step, Step::Item { key: Some(_), .. }));
        let piece = |(index, step): (usize, &Step<'_>)| match step {
            Step::Key(keys) => format!("{}{}", if index == 0 { "" } else { "." }, keys[side]),
            Step::Item { node, key: Some(key), .. } => {
                format!("[{key}={}]", node.get(key).map_or("", Node::text))
            }
            Step::Item { at, .. } => format!("[{}]", at[side]),
        };
        (has_key && self.dialect == Dialect::Json).then(|| self.steps.iter().enumerate().map(piece).collect())
    }

    pub(crate) fn subject(&self) -> String {
        self.path(None)
    }

    /// With the indexes of one side, or without any.
    pub(crate) fn path(&self, side: Option<Side>) -> String {
        let number = |at: &Sides<usize>| side.map(|side| at[side] + 1);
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
            (Dialect::Table(_), [_, Step::Item { at, .. }, Step::Key(Sides { base: column, .. })]) => {
                number(at).map(|row| format!("row {row}, ")).unwrap_or_default() + "column " + column
            }
            (Dialect::Table(_), [Step::Key(Sides { base: ROWS, .. }), Step::Item { at, .. }]) => {
                number(at).map_or(ROWS.into(), |row| format!("row {row}"))
            }
            (Dialect::Table(_), [Step::Key(Sides { base: list, .. }), ..]) => (*list).into(),
            (
                Dialect::Headers,
                [Step::Key(Sides { base: header, .. }), Step::Key(Sides { base: attribute, .. })],
            ) => {
                format!("{header} {attribute}")
            }
            (Dialect::Records, [name, _, rest @ ..]) => json_path(&[&[*name], rest].concat(), side),
            (dialect, steps) if dialect.is_markup() => element_path(steps, side),
            (_, steps) => json_path(steps, side),
        }
    }

    /// A JSONPath to this place in every item.
    pub(crate) fn selector(&self) -> String {
        let selector = |step: &Step<'_>| match step {
            Step::Key(keys) if keys.agree() => {
                let is_plain = keys.base.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && keys.base.chars().all(|c| c.is_alphanumeric() || c == '_');
                if is_plain {
                    format!(".{}", keys.base)
                } else {
                    format!("[{}]", Json::of(keys.base).as_str())
                }
            }
            _ => "[*]".to_owned(),
        };
        format!("${}", self.steps.iter().map(selector).collect::<String>())
    }
}

/// behavior-diff's spelling: `items[3].price`, `(root)`.
fn json_path(steps: &[Step<'_>], side: Option<Side>) -> String {
    let mut path = String::new();
    for step in steps {
        let dot = if path.is_empty() { "" } else { "." };
        _ = match (step, side) {
            (Step::Key(Sides { base: before, head: after }), None) if before != after => {
                write!(path, "{dot}*")
            }
            (Step::Key(keys), _) => write!(path, "{dot}{}", keys[side.unwrap_or(Side::Base)]),
            (Step::Item { at, .. }, Some(side)) => write!(path, "[{}]", at[side]),
            (Step::Item { .. }, None) => write!(path, "[]"),
        };
    }
    if path.is_empty() { "(root)".into() } else { path }
}

/// The innermost elements, much as a CSS selector names them: `footer > a[href]`. With a side, a table's row has
/// its number.
fn element_path(steps: &[Step<'_>], side: Option<Side>) -> String {
    let label = |step: &Step<'_>| {
        let Step::Item { node, at, of, .. } = step else { return None };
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
        let name = node.get(NAME)?.text();
        let row =
            side.filter(|_| name == "tr" && *of > 1).map(|side| format!(":nth-child({})", at[side] + 1));
        Some(format!("{name}{}{}", mark.unwrap_or_default(), row.unwrap_or_default()))
    };
    let mut labels: Vec<_> = steps.iter().rev().filter_map(label).take(3).collect();
    labels.reverse();
    let path = if labels.is_empty() { "document".to_owned() } else { labels.join(" > ") };
    match steps.last() {
        Some(Step::Key(Sides { base: key, .. })) if key.starts_with('@') => format!("{path}[{}]", &key[1..]),
        Some(Step::Key(Sides { base: NAME, .. })) => format!("{path} (element name)"),
        _ => path,
    }
}
