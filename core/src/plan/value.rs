//! The value of one input of a made-up request: a literal, a link to an earlier reply, or a tree of those.

use std::rc::Rc;

use crate::document::{Document, Json, Kind, Node, looks_random};

/// A step's place among all that exploring sent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(pub usize);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    /// A string, a number, a boolean or null that was made up, and is made harmless before it is sent.
    Literal(Json),
    /// One that the config, an enum or the service's own link asks for, and that is sent as it is.
    Given(Json),
    Link(Rc<Link>),
    Unique(Unique),
    Object(Vec<(String, Value)>),
    List(Vec<Value>),
}

/// A value in the reply to an earlier step. Each side takes it from its own reply.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Link {
    pub step: StepId,
    /// As a route's `extract` spells it.
    pub extraction: String,
    /// What its variable is named after.
    pub name: String,
    /// What base gave when the link was made.
    pub value: Json,
}

/// A text that no other resource has. It gets a new serial when its steps are sent again, so that they do not collide.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Unique {
    pub prefix: String,
    pub serial: usize,
    pub suffix: String,
}

/// Whether a text means the same in another start: it is no id that was drawn, no time, and no template.
pub(crate) fn is_steady(text: &str) -> bool {
    let is_dated =
        text.split(['-', ':', '/']).filter(|part| part.ends_with(|c: char| c.is_ascii_digit())).count() > 2;
    let is_a_day = text.len() == 10 && is_dated;
    (!is_dated || is_a_day)
        && !text.contains("{{")
        && !text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_drawn)
}

pub(crate) fn is_drawn(word: &str) -> bool {
    let has_a_digit = word.contains(|c: char| c.is_ascii_digit());
    // A short hash of a time, as of a commit, is equal on two sides that start in the same second.
    let is_a_hash = word.bytes().all(|it| it.is_ascii_hexdigit()) && word.contains(char::is_alphabetic);
    (word.len() >= 8 && (has_a_digit || looks_random(word))) || (word.len() >= 6 && has_a_digit && is_a_hash)
}

impl Unique {
    pub fn text(&self) -> String {
        format!("{}{}{}", self.prefix, self.serial, self.suffix)
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Literal(Json::of(text))
    }

    /// Without a fraction where it has none.
    pub fn number(value: f64) -> Self {
        Self::Literal(Json::parse(&value.to_string()).unwrap_or_else(|| Json::of(&0)))
    }

    pub fn literal(json: &Json) -> Self {
        Self::parse(json.as_str()).unwrap_or_else(|| Self::Literal(json.clone()))
    }

    pub fn given(json: &Json) -> Self {
        let mut value = Self::literal(json);
        value.trust();
        value
    }

    pub fn trust(&mut self) {
        self.for_each_leaf_mut("", &mut |_, leaf| {
            if let Self::Literal(json) = leaf {
                *leaf = Self::Given(json.clone());
            }
        });
    }

    /// Its text with more around it.
    pub fn wrapped(&self, before: &str, after: &str) -> Self {
        match self {
            Self::Unique(own) => Self::Unique(Unique {
                prefix: format!("{before}{}", own.prefix),
                suffix: format!("{}{after}", own.suffix),
                ..*own
            }),
            other => Self::text(&format!("{before}{}{after}", other.to_text())),
        }
    }

    pub fn parse(json: &str) -> Option<Self> {
        Document::from_json(json).ok().map(|document| Self::of(document.root()))
    }

    pub fn of(node: Node<'_>) -> Self {
        match node.kind() {
            Kind::Object => {
                Self::Object(node.entries().map(|(name, it)| (name.to_owned(), Self::of(it))).collect())
            }
            Kind::Array => Self::List(node.items().map(Self::of).collect()),
            _ => Self::Literal(node.to_json()),
        }
    }

    /// As base was sent it.
    pub fn to_json(&self) -> Json {
        self.to_json_with(&|link| link.value.clone())
    }

    pub fn to_text(&self) -> String {
        self.to_json().to_text().into_owned()
    }

    pub fn to_json_with(&self, spell: &dyn Fn(&Link) -> Json) -> Json {
        match self {
            Self::Literal(json) | Self::Given(json) => json.clone(),
            Self::Link(link) => spell(link),
            Self::Unique(unique) => Json::of(&unique.text()),
            Self::Object(members) => {
                Json::object(members.iter().map(|(name, it)| (name.as_str(), it.to_json_with(spell))))
            }
            Self::List(items) => Json::of(&Vec::from_iter(items.iter().map(|item| item.to_json_with(spell)))),
        }
    }

    /// What it holds directly. An item of a list has no name.
    pub fn children(&self) -> Vec<(Option<&str>, &Self)> {
        match self {
            Self::Object(members) => members.iter().map(|(name, it)| (Some(name.as_str()), it)).collect(),
            Self::List(items) => items.iter().map(|item| (None, item)).collect(),
            _ => Vec::new(),
        }
    }

    pub fn child_mut(&mut self, index: usize) -> Option<&mut Self> {
        match self {
            Self::Object(members) => members.get_mut(index).map(|(_, value)| value),
            Self::List(items) => items.get_mut(index),
            _ => None,
        }
    }

    /// Calls `visit` for each value that holds no other, with the nearest name above it.
    pub fn for_each_leaf_mut(&mut self, name: &str, visit: &mut dyn FnMut(&str, &mut Self)) {
        match self {
            Self::Object(members) => {
                members.iter_mut().for_each(|(name, it)| it.for_each_leaf_mut(name, visit))
            }
            Self::List(items) => items.iter_mut().for_each(|item| item.for_each_leaf_mut(name, visit)),
            leaf => visit(name, leaf),
        }
    }
}

/// The day that a date or a time starts with, and the rest of the text.
pub fn leading_day(text: &str) -> Option<(jiff::civil::Date, &str)> {
    let (day, rest) = text.split_at_checked("2000-01-01".len())?;
    Some((day.parse().ok()?, rest))
}
