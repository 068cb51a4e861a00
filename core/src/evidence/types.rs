//! The terms in which findings are stated. Reports keep them as they are.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::Json;
use crate::sides::{Side, Sides};

/// Where in an item a difference is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Route,
    /// An HTTP status, or a probe's exit code.
    Status,
    Redirect,
    Header,
    Body,
    /// A rendered page's DOM, errors and failed requests.
    Page,
    Screenshot,
    /// A request to an upstream.
    Call,
    /// A row, or a table's columns.
    Database,
    Stdout,
    Stderr,
    Contract,
    /// The config of a `differential` run.
    Config,
}

/// One spot that shows a change.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Place {
    /// The name of an entry in `items`.
    pub item: String,
    /// For people: `items[3].price`, a header's name, `line 4`, `footer > p`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// For programs: an RFC 6901 pointer into before, or into after for what was added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// The pointer into after, where aligning arrays made it differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_pointer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub before: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub after: Option<Json>,
    /// In text, the words that come before the change.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub leading: String,
    /// In text, the words that follow it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub trailing: String,
    /// Both as after has them, where another change lies among them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_context: Option<Box<Context>>,
    /// For a new order: the index before and the index after of each item that moved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<(usize, usize)>,
    /// The differences that follow from a changed status, one line each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folded: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<Box<Images>>,
}

impl Place {
    pub(crate) fn values(&self) -> Sides<Option<&Json>> {
        Sides::new(self.before.as_ref(), self.after.as_ref())
    }

    /// The words before and after the change, as one side has them.
    pub(crate) fn context(&self, side: Side) -> (&str, &str) {
        match self.after_context.as_ref().filter(|_| side == Side::Head) {
            Some(own) => (&own.leading, &own.trailing),
            None => (&self.leading, &self.trailing),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    pub leading: String,
    pub trailing: String,
}

/// Three PNG files in base64.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Images {
    pub before: String,
    pub after: String,
    pub marked: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// It varied among the samples of a side.
    Varied,
    Clock,
    /// The run's own origin, port or folder.
    Place,
    /// It follows from an id that is new in each start.
    Minted,
    Protocol,
    Rule,
}

/// In how many starts of each side a difference showed. It showed in none of one side's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Starts {
    pub base: StartCount,
    pub head: StartCount,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StartCount {
    pub seen: usize,
    /// The starts that had the place at all.
    pub of: usize,
}

impl Starts {
    pub(crate) fn seen(self) -> usize {
        self.base.seen + self.head.seen
    }
}
