//! Guesses which names and literals are the keys and headers of a request.

use std::collections::HashMap;

use samediff_core::observation::source::Role;

use super::syntax::{Kind, Node};
use super::words::{self, is_among, last_word};

const LONGEST_KEY: usize = 64;

/// The variables that hold a request's input or its headers.
#[derive(Default, Clone)]
pub struct Inputs<'s>(HashMap<&'s str, Role>);

impl<'s> Inputs<'s> {
    pub fn note(&mut self, name: &'s str, role: Option<Role>) {
        if let Some(role) = role {
            self.0.insert(name, role);
        }
    }

    /// The role of what is read from `node`.
    pub fn within(&self, node: &Node<'_>) -> Option<Role> {
        let name = node.name();
        match node.kind {
            Kind::Name => self.0.get(name).copied().or_else(|| of_name(name)),
            Kind::Member | Kind::Call
                if node.receiver().is_some_and(|it| is_among(it.name(), words::REPLIES)) =>
            {
                None
            }
            Kind::Member => of_name(name),
            Kind::Call if is_among(name, words::COPIERS) || is_among(name, "require permit") => {
                node.receiver().into_iter().chain(node.arguments()).find_map(|it| self.within(it))
            }
            // With a text, it reads one value, or it queries a database.
            Kind::Call
                if node.arguments().iter().any(|it| matches!(it.kind, Kind::Text(_) | Kind::Joined)) =>
            {
                None
            }
            Kind::Call => {
                of_name(name).filter(|_| !is_among(name, "filter query") || node.arguments().is_empty())
            }
            Kind::Index => self.within(node.receiver()?).filter(|it| *it == Role::Key),
            Kind::Binary("||" | "??" | "or") | Kind::Object => {
                node.children.iter().find_map(|it| self.within(it))
            }
            _ => None,
        }
    }

    /// The role of the literal at `at` among the arguments of a call.
    pub fn of_argument(&self, call: &Node<'_>, at: usize) -> Option<Role> {
        let (name, arguments, receiver) = (call.name(), call.arguments(), call.receiver());
        let is_request = |node: &Node<'_>| node.kind != Kind::Call && is_among(node.name(), words::REQUESTS);
        if receiver.is_some_and(|it| is_among(it.name(), words::REPLIES)) {
            return is_among(name, words::SEARCHERS).then_some(Role::Affix);
        }

        let takes_many = is_among(name, "permit expect slice dig");
        if is_among(name, words::READERS) && (at == 0 || takes_many) {
            if let Some(role) = receiver.and_then(|it| self.within(it)) {
                return Some(role);
            }
            if is_among(name, "get") && receiver.is_some_and(is_request) {
                return Some(Role::Header);
            }
        }
        if is_among(name, "equals equalsignorecase equalfold")
            && receiver.into_iter().chain(arguments).any(holds_key)
        {
            return Some(Role::Key);
        }
        if is_among(name, words::SEARCHERS) {
            return Some(Role::Affix);
        }

        // `FormValue("a")`, or a helper such as `number(request, "a")`.
        let is_first_text = !arguments[..at].iter().any(|it| it.text().is_some());
        if !is_first_text || name.starts_with("set") || is_among(name, "filter render redirect") {
            return None;
        }
        let given = arguments[..at].last();
        of_name(name)
            .filter(|_| words::method(name).is_none())
            .or_else(|| self.within(given?))
            .or_else(|| given.is_some_and(is_request).then_some(Role::Key))
    }

    /// The role of the literals that are compared with one of `operands`, or looked for in it.
    pub fn of_comparison(&self, operator: &str, operands: &[Node<'_>]) -> Option<Role> {
        let is_search = operator.ends_with("in");
        if !is_search && !matches!(operator, "==" | "===" | "!=" | "!==") {
            return None;
        }
        match operands {
            _ if operands.first().is_some_and(holds_key) => Some(Role::Key),
            [left, right] if is_search && left.text().is_some() => self.within(right).or(Some(Role::Affix)),
            [_, right] if holds_key(right) => Some(Role::Key),
            _ => None,
        }
    }
}

pub fn holds_key(node: &Node<'_>) -> bool {
    node.kind == Kind::Name && !node.source.ends_with("__") && is_among(last_word(node.source), words::KEYS)
}

pub fn of_name(name: &str) -> Option<Role> {
    let word = last_word(name);
    if is_among(word, words::HEADERS) {
        return Some(Role::Header);
    }
    let is_whole =
        is_among(name, words::WHOLE_INPUTS) && !matches!(name, "get" | "Get" | "post" | "Post" | "Q");
    (is_whole || is_among(word, words::INPUTS)).then_some(Role::Key)
}

/// The role and the name on the wire of a parameter that a framework fills.
pub fn of_parameter(parameter: &Node<'_>, is_bound: bool) -> Option<(Role, String)> {
    fn marker<'n>(node: &'n Node<'n>) -> Option<&'n Node<'n>> {
        match node.kind {
            Kind::Call if node.name().starts_with(char::is_uppercase) => Some(node),
            _ => node.children.iter().filter_map(marker).max_by_key(|it| of_name(it.name()).is_some()),
        }
    }

    let name = parameter.name();
    let Some(marker) = marker(parameter) else {
        let is_key = is_bound && !is_among(name, words::REQUESTS) && !is_among(name, words::REPLIES);
        return is_key.then(|| (Role::Key, name.to_owned()));
    };
    let role = of_name(marker.name())?;
    let is_decorator = parameter.decorators().next().is_some();
    let given = marker.option("alias name value").or(marker.arguments().first().filter(|_| is_decorator));
    match (given.and_then(Node::text), role) {
        (Some(given), _) => Some((role, given.to_owned())),
        (None, Role::Header) => Some((role, name.replace('_', "-"))),
        (None, _) => Some((role, name.to_owned())),
    }
}

/// Whether a request fills the fields of a class.
pub fn is_input_class(class: &Node<'_>) -> bool {
    let is_input = |name| name == "BaseModel" || is_among(last_word(name), words::INPUT_CLASSES);
    let mut bases = class.children.iter().filter(|it| it.kind == Kind::Other).flat_map(|it| &it.children);
    is_input(class.name()) || bases.any(|it| is_input(it.name()))
}

/// The keys in a Go field's tag, such as `json:"a,omitempty"`.
pub fn of_tag(text: &str) -> impl Iterator<Item = (Role, &str)> {
    text.split(' ').filter_map(|part| {
        let (tag, value) = part.strip_suffix('"')?.split_once(":\"")?;
        Some((of_name(tag)?, value.split(',').next().filter(|it| *it != "-")?))
    })
}

/// `X-Api-Key` for `HTTP_X_API_KEY`.
pub fn cgi_header(text: &str) -> Option<String> {
    let name =
        text.strip_prefix("HTTP_").filter(|it| it.bytes().all(|it| it.is_ascii_uppercase() || it == b'_'))?;
    let words =
        name.split('_').filter(|it| !it.is_empty()).map(|it| it[..1].to_owned() + &it[1..].to_lowercase());
    Some(Vec::from_iter(words).join("-"))
}

pub fn is_like_key(text: &str) -> bool {
    (1..=LONGEST_KEY).contains(&text.len())
        && !text.starts_with(['-', '.'])
        && text.chars().all(|it| it.is_alphanumeric() || "_-.[]$:@".contains(it))
}
