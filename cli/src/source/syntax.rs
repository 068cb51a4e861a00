//! One small tree for all languages, so that each rule is written once.

use std::collections::HashMap;

/// How far a name is followed to the value that it was given.
const MOST_LOOKUPS: usize = 6;

#[derive(Debug)]
pub struct Node<'s> {
    pub kind: Kind<'s>,
    /// As it is written.
    pub source: &'s str,
    pub line: usize,
    pub last_line: usize,
    pub children: Vec<Node<'s>>,
}

#[derive(Debug, PartialEq)]
pub enum Kind<'s> {
    Text(String),
    Regex(String),
    Number(String),
    Name,
    /// Texts and computed parts, of a template or a concatenation.
    Joined,
    /// The object, then the name.
    Member,
    /// The object, then the keys.
    Index,
    /// What is called, then the arguments.
    Call,
    /// The target, the value if there is one, then types and decorators.
    Assignment,
    /// The key, then the value. A keyword argument is one too.
    Pair,
    Binary(&'s str),
    /// The subject, then the cases.
    Switch,
    Case,
    List,
    Object,
    Destructuring,
    /// Its decorators are among its children.
    Function(&'s str),
    Class(&'s str),
    Body,
    /// Its only child is a call or a name.
    Decorator,
    /// The name, then its type, default and decorators.
    Parameter,
    Type,
    /// Each local name, with its module and its own name there, as a path.
    Import(Vec<(&'s str, String)>),
    Other,
}

impl<'s> Node<'s> {
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The last name of `a`, `b.a`, `b.a()` or `@a`, and what `a = 1` assigns.
    pub fn name(&self) -> &'s str {
        let inner = match self.kind {
            Kind::Name => return self.source,
            Kind::Function(name) | Kind::Class(name) => return name,
            Kind::Member => self.children.last(),
            Kind::Call | Kind::Decorator | Kind::Assignment | Kind::Parameter => self.children.first(),
            _ => None,
        };
        inner.map_or("", Self::name)
    }

    /// A text's content, or else the last name.
    pub fn word(&self) -> &str {
        self.text().unwrap_or(self.name())
    }

    /// The `b` of `b.a` and `b.a()`.
    pub fn receiver(&self) -> Option<&Self> {
        match self.kind {
            Kind::Member | Kind::Index => self.children.first(),
            Kind::Call => self.children.first().filter(|it| it.kind == Kind::Member)?.receiver(),
            _ => None,
        }
    }

    /// Those of a call. They are the items of a list or an object.
    pub fn arguments(&self) -> &[Self] {
        match self.kind {
            Kind::Call => self.children.get(1..).unwrap_or_default(),
            Kind::List | Kind::Object => &self.children,
            _ => &[],
        }
    }

    /// That of a pair or an assignment.
    pub fn value(&self) -> Option<&Self> {
        let value = self.children.get(1).filter(|it| !matches!(it.kind, Kind::Type | Kind::Decorator));
        value.filter(|_| matches!(self.kind, Kind::Pair | Kind::Assignment))
    }

    /// The keyword arguments, and the members of the objects among the arguments.
    pub fn options(&self) -> impl Iterator<Item = (&str, &Self)> {
        let all = self.arguments().iter().flat_map(|it| match it.kind {
            Kind::Object => it.arguments(),
            _ => std::slice::from_ref(it),
        });
        all.filter(|it| it.kind == Kind::Pair)
            .filter_map(|it| Some((it.children.first()?.word(), it.value()?)))
    }

    pub fn option(&self, names: &str) -> Option<&Self> {
        self.options().find(|(name, _)| super::words::is_among(name, names)).map(|(_, value)| value)
    }

    /// The items of a list, or else the node itself.
    pub fn items(&self) -> &[Self] {
        if self.kind == Kind::List { &self.children } else { std::slice::from_ref(self) }
    }

    /// The calls or names that decorate it.
    pub fn decorators(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|it| it.kind == Kind::Decorator).flat_map(|it| &it.children)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, Kind::Function(_))
    }
}

/// What each name was last given, in the order of the file.
#[derive(Default)]
pub struct Values<'n>(HashMap<&'n str, &'n Node<'n>>);

impl<'n> Values<'n> {
    pub fn note(&mut self, node: &'n Node<'n>) {
        // After `a = "/" + a`, the name would stand for itself.
        let is_new = |value: &&Node<'_>| !value.children.iter().any(|it| it.source == node.name());
        if let Some(value) = node.value().filter(|_| node.kind == Kind::Assignment).filter(is_new) {
            self.0.insert(node.name(), value);
        }
    }

    /// The value that a name stands for, or else the node itself.
    pub fn resolve(&self, mut node: &'n Node<'n>) -> &'n Node<'n> {
        for _ in 0..MOST_LOOKUPS {
            // `user.id` is not what a variable `id` was given, but `self.url` and `Paths.USERS` are.
            let is_own = |it: &Node<'_>| {
                matches!(it.source, "self" | "this" | "cls") || it.source.starts_with(char::is_uppercase)
            };
            let is_variable =
                node.kind == Kind::Name || (node.kind == Kind::Member && node.receiver().is_some_and(is_own));
            match self.0.get(node.name()).filter(|_| is_variable) {
                Some(value) => node = value,
                None => break,
            }
        }
        node
    }

    /// The text that a node makes, with `{name}` for each computed part.
    pub fn template(&self, node: &'n Node<'n>) -> Option<String> {
        let mut lookups = MOST_LOOKUPS * MOST_LOOKUPS;
        self.template_within(node, &mut lookups)
    }

    fn template_within(&self, node: &'n Node<'n>, lookups: &mut usize) -> Option<String> {
        *lookups = lookups.checked_sub(1)?;
        let node = self.resolve(node);
        match &node.kind {
            Kind::Text(text) | Kind::Regex(text) => Some(text.clone()),
            Kind::Joined => {
                let part = |it: &'n Node<'n>| {
                    let name = it.children.last().and_then(Node::text).filter(|_| it.kind == Kind::Index);
                    self.template_within(it, lookups).unwrap_or(format!("{{{}}}", name.unwrap_or(it.name())))
                };
                Some(node.children.iter().map(part).collect())
            }
            Kind::Binary("%") => self.template_within(node.children.first()?, lookups),
            Kind::Call if super::words::is_among(node.name(), "format formatted sprintf freeze") => {
                let mut inputs = node.receiver().into_iter().chain(node.arguments().first());
                inputs.find_map(|it| self.template_within(it, lookups))
            }
            _ => None,
        }
    }
}
