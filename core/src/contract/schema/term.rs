//! Schema objects as written, with their keywords parsed and their `$ref`s followed.

use std::borrow::Cow;
use std::fmt;

use super::bound::Bound;
use super::summary::Summary;
use crate::contract::source::Spot;
use crate::document::{Decimal, Json, Kind, Node};
use crate::words::shortened;

/// An index into [`Terms`].
pub type TermId = usize;

/// The schema `true`.
pub const ANY: TermId = 0;
/// The schema `false`.
pub const NOTHING: TermId = 1;
/// The schema `{type: string}`.
pub const TEXT: TermId = 2;

/// Every schema that a spec's operations reach. They form a graph, with cycles.
pub struct Terms<'d> {
    /// The document, for findings that no term has a place for.
    pub root: Spot<'d>,
    pub all: Vec<Term<'d>>,
    /// One for each term.
    pub summaries: Vec<Summary>,
}

#[derive(Default)]
pub struct Term<'d> {
    /// Nothing for a term that only stands for something implied.
    pub at: Option<Spot<'d>>,
    /// The last step of the `$ref` that leads here.
    pub name: Option<&'d str>,
    /// A value must satisfy them all.
    pub keywords: Box<[Keyword<'d>]>,
}

/// A large contract has a hundred thousand, so what is large and rare is boxed.
pub enum Keyword<'d> {
    Types(Types),
    /// `enum` or `const`, sorted.
    Values(Vec<Literal<'d>>),
    /// `official` is false in OpenAPI 3.1, where the keyword means nothing to a validator.
    Nullable {
        official: bool,
    },
    Minimum(Box<Bound<'d>>),
    Maximum(Box<Bound<'d>>),
    MultipleOf(Box<Decimal<'d>>),
    /// The least length of a string, or number of items or properties.
    MinSize(Kind, u64),
    MaxSize(Kind, u64),
    Format(&'d str),
    Pattern(&'d str),
    UniqueItems,
    Items {
        prefix: Vec<TermId>,
        rest: TermId,
        /// A schema for the rest is written, so nothing is left for `unevaluatedItems`.
        states_rest: bool,
    },
    Members(Members<'d>),
    UnevaluatedProperties(TermId),
    PropertyNames(TermId),
    Required(Vec<&'d str>),
    /// If the first property is there, so is the second.
    Requires(&'d str, &'d str),
    AllOf(Vec<TermId>),
    Union(Union),
    Discriminator(&'d str),
    Opaque(Box<Opaque>),
    Default(Literal<'d>),
    ReadOnly,
    WriteOnly,
    Deprecated,
    /// A keyword whose meaning is not modelled, with its value as text.
    Unmodelled(&'d str, String),
    /// A `$ref` that leads nowhere, and the message that says why.
    Unresolved {
        reference: &'d str,
        problem: String,
    },
}

pub struct Members<'d> {
    /// Sorted by name.
    pub properties: Box<[Property<'d>]>,
    pub patterns: Box<[(&'d str, TermId)]>,
    /// For names that neither list covers.
    pub rest: TermId,
    /// `additionalProperties` is written, so nothing is left for `unevaluatedProperties`.
    pub states_rest: bool,
}

impl<'d> Members<'d> {
    pub fn of(property: Property<'d>) -> Self {
        Self { properties: [property].into(), patterns: Box::default(), rest: ANY, states_rest: false }
    }

    pub fn property(&self, name: &str) -> Option<TermId> {
        let index = self.properties.binary_search_by(|property| property.name.cmp(name)).ok()?;
        Some(self.properties[index].term)
    }
}

#[derive(Clone, Copy)]
pub struct Property<'d> {
    pub name: &'d str,
    pub at: Spot<'d>,
    pub term: TermId,
}

pub struct Union {
    pub branches: Vec<Branch>,
    /// `oneOf` with no discriminator: a value that fits two branches is refused.
    pub exclusive: bool,
}

#[derive(Clone, Copy)]
pub struct Branch {
    pub term: TermId,
    /// What a discriminator demands of this branch.
    pub tag: TermId,
}

/// A keyword, such as `not`, of which we can tell that it changed but not to what effect.
#[derive(Clone)]
pub struct Opaque {
    pub keyword: &'static str,
    /// What it says apart from its schemas.
    pub detail: String,
    pub parts: Vec<TermId>,
    /// In a shape with several alternatives, a mark of the one that holds it.
    pub branch: Option<u64>,
}

impl Keyword<'_> {
    pub fn opaque(keyword: &'static str, detail: String, parts: Vec<TermId>) -> Self {
        Self::Opaque(Box::new(Opaque { keyword, detail, parts, branch: None }))
    }

    /// The terms that apply to the same value as this keyword's own term.
    pub fn for_each_peer(&self, mut visit: impl FnMut(TermId)) {
        match self {
            Self::AllOf(parts) => parts.iter().copied().for_each(visit),
            Self::Union(union) => union.branches.iter().for_each(|branch| visit(branch.term)),
            _ => {}
        }
    }

    pub fn for_each_term(&self, mut visit: impl FnMut(TermId)) {
        match self {
            Self::AllOf(parts) => parts.iter().copied().for_each(visit),
            Self::Opaque(opaque) => opaque.parts.iter().copied().for_each(visit),
            Self::Union(union) => union.branches.iter().flat_map(|one| [one.term, one.tag]).for_each(visit),
            Self::Items { prefix, rest, .. } => prefix.iter().chain([rest]).copied().for_each(visit),
            Self::Members(Members { properties, patterns, rest, .. }) => {
                let named = properties.iter().map(|property| property.term);
                named.chain(patterns.iter().map(|(_, term)| *term)).chain([*rest]).for_each(visit);
            }
            Self::UnevaluatedProperties(term) | Self::PropertyNames(term) => visit(*term),
            _ => {}
        }
    }

    /// The one kind of value that this keyword says anything about.
    pub fn concerns(&self) -> Option<Kind> {
        match self {
            Self::Minimum(_) | Self::Maximum(_) | Self::MultipleOf(_) => Some(Kind::Number),
            Self::MinSize(kind, _) | Self::MaxSize(kind, _) => Some(*kind),
            Self::Pattern(_) => Some(Kind::String),
            Self::UniqueItems | Self::Items { .. } => Some(Kind::Array),
            Self::Members(_)
            | Self::UnevaluatedProperties(_)
            | Self::PropertyNames(_)
            | Self::Required(_)
            | Self::Requires(..) => Some(Kind::Object),
            _ => None,
        }
    }

    /// Whether it only annotates, or leads to other terms.
    pub fn demands_nothing_itself(&self) -> bool {
        let annotates = matches!(
            self,
            Self::Default(_) | Self::ReadOnly | Self::WriteOnly | Self::Deprecated | Self::Unmodelled(..)
        );
        annotates || matches!(self, Self::AllOf(_) | Self::Union(_) | Self::Nullable { .. })
    }
}

/// A set of JSON types, in which numbers are either integers or fractions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Types(u8);

impl Types {
    pub const NONE: Self = Self(0);
    pub const INTEGER: Self = Self(1 << Kind::Number as u8);
    pub const FRACTION: Self = Self(1 << 6);
    pub const ALL: Self = Self(0x7f);

    pub fn of(kind: Kind) -> Self {
        Self(1 << kind as u8).or(if kind == Kind::Number { Self::FRACTION } else { Self::NONE })
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn has(self, kind: Kind) -> bool {
        self.and(Self::of(kind)) != Self::NONE
    }

    pub fn only_integers(self) -> bool {
        self.and(Self::of(Kind::Number)) == Self::INTEGER
    }

    pub fn allows(self, kind: Kind, text: &str) -> bool {
        self.has(kind) && (kind != Kind::Number || !self.only_integers() || Decimal::parse(text).is_integer())
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [Kind::String, Kind::Number, Kind::Boolean, Kind::Array, Kind::Object, Kind::Null];
        let name =
            |kind: Kind| if kind == Kind::Number && self.only_integers() { "integer" } else { kind.name() };
        match *self {
            Self::NONE => f.write_str("nothing"),
            _ if self.or(Self::of(Kind::Null)) == Self::ALL => f.write_str("anything"),
            _ => {
                let names: Vec<_> = kinds.into_iter().filter(|kind| self.has(*kind)).map(name).collect();
                f.write_str(&names.join(" or "))
            }
        }
    }
}

/// A value in a spelling that equal values share.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal<'d> {
    pub kind: Kind,
    /// A string's content, or any other value's JSON.
    pub text: Cow<'d, str>,
}

impl<'d> Literal<'d> {
    pub fn new(kind: Kind, text: impl Into<Cow<'d, str>>) -> Self {
        Self { kind, text: text.into() }
    }

    pub fn number(value: &Decimal<'_>) -> Self {
        Self::new(Kind::Number, value.to_string())
    }

    pub fn of(node: Node<'d>) -> Self {
        let json = |node| Self::of(node).to_string();
        match node.kind() {
            Kind::Number => Self::number(&Decimal::parse(node.text())),
            Kind::Array => {
                Self::new(Kind::Array, format!("[{}]", node.items().map(json).collect::<Vec<_>>().join(",")))
            }
            Kind::Object => {
                let member = |(key, value)| format!("{}:{}", Json::of(key).as_str(), json(value));
                let mut members: Vec<_> = node.entries().map(member).collect();
                members.sort();
                Self::new(Kind::Object, format!("{{{}}}", members.join(",")))
            }
            kind => Self::new(kind, node.text()),
        }
    }
}

/// As JSON.
impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::String => f.write_str(Json::of(&self.text).as_str()),
            _ => f.write_str(&self.text),
        }
    }
}

/// The first few values, for a message.
pub fn listing(values: &[impl fmt::Display]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> =
        values.iter().take(SHOWN).map(|value| shortened(&value.to_string(), 80).into_owned()).collect();
    match values.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
