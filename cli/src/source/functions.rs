//! The functions of a file, with their literals and the names that they use.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use samediff_core::observation::source::{Function, Literal, Role};

use super::languages::Language;
use super::roles::{self, Inputs};
use super::syntax::{Kind, Node};
use super::text;
use super::words::{self, is_among};

/// A longer text is a document or a query, and no value for a request.
const LONGEST_LITERAL: usize = 1_000;

/// A function comes before those in it. `module` names one that is the file's only export.
pub fn read<'s>(root: &Node<'s>, language: &Language, module: &'s str) -> Vec<Function> {
    let mut reader =
        Reader { language, module, functions: Vec::new(), open: Open::default(), inputs: Inputs::default() };
    reader.statements(&root.children, None);
    reader.functions.into_iter().flatten().collect()
}

struct Reader<'s, 'l> {
    language: &'l Language,
    module: &'s str,
    /// `None` for a statement that held nothing.
    functions: Vec<Option<Function>>,
    open: Open<'s>,
    inputs: Inputs<'s>,
}

/// What the innermost function holds so far.
#[derive(Default)]
struct Open<'s> {
    literals: Vec<Literal>,
    uses: Vec<&'s str>,
}

impl<'s> Reader<'s, '_> {
    fn collect(
        &mut self,
        name: &str,
        lines: RangeInclusive<usize>,
        is_kept_empty: bool,
        read: impl FnOnce(&mut Self),
    ) {
        let (outer, at) = (std::mem::take(&mut self.open), self.functions.len());
        self.functions.push(None);
        read(self);
        let Open { mut literals, mut uses } = std::mem::replace(&mut self.open, outer);

        let mut seen = HashSet::new();
        uses.retain(|it| !it.is_empty() && seen.insert(*it));
        literals.dedup();
        if is_kept_empty || !literals.is_empty() || !uses.is_empty() {
            let name = if name == "exports" { self.module } else { name }.to_owned();
            let uses = uses.into_iter().map(str::to_owned).collect();
            self.functions[at] = Some(Function { name, lines, literals, uses });
        }
    }

    fn statements(&mut self, statements: &[Node<'s>], class: Option<&Node<'s>>) {
        let has_keys = class.is_some_and(roles::is_input_class);
        for statement in statements {
            match statement.kind {
                Kind::Function("") if class.is_none() => self.function(statement, self.module),
                Kind::Function(name) => self.function(statement, name),
                Kind::Class(_) => self.class(statement),
                _ => {
                    let mut parts = std::iter::once(statement).chain(&statement.children);
                    let assigned = parts.find(|it| it.kind == Kind::Assignment).map(Node::name);
                    let name = assigned.or(class.map(Node::name)).unwrap_or_default();
                    self.collect(name, statement.line..=statement.last_line, false, |this| {
                        if has_keys && assigned.is_some() && !name.starts_with(char::is_uppercase) {
                            this.add(name, statement, Role::Key);
                        }
                        this.visit(statement, None);
                    });
                }
            }
        }
    }

    fn class(&mut self, class: &Node<'s>) {
        let (bodies, heading): (Vec<_>, Vec<_>) = class.children.iter().partition(|it| it.kind == Kind::Body);
        let last_line = heading.iter().map(|it| it.last_line).max().unwrap_or(class.line);
        self.collect(class.name(), class.line..=last_line, false, |this| {
            for part in heading {
                if part.kind == Kind::Parameter {
                    this.add(part.name(), part, Role::Key);
                }
                this.visit(part, None);
            }
        });
        for body in bodies {
            self.statements(&body.children, Some(class));
        }
    }

    fn function(&mut self, function: &Node<'s>, name: &str) {
        let is_route = |it: &Node<'_>| words::method(it.name()).is_some() || is_among(it.name(), "api_route");
        let is_bound = self.language.binds_arguments && function.decorators().any(is_route);
        let outer = self.inputs.clone();
        self.collect(name, function.line..=function.last_line, true, |this| {
            for child in &function.children {
                if child.kind == Kind::Parameter
                    && let Some((role, key)) = roles::of_parameter(child, is_bound)
                {
                    this.add(&key, child, role);
                }
                this.visit(child, None);
            }
        });
        self.inputs = outer;
    }

    fn add(&mut self, text: &str, node: &Node<'_>, role: Role) {
        let is_name = matches!(role, Role::Key | Role::Header);
        let role = if is_name && !roles::is_like_key(text) { Role::Text } else { role };
        if text.len() <= LONGEST_LITERAL && !text.is_empty() {
            self.open.literals.push(Literal { text: text.to_owned(), line: node.line, role });
        }
    }

    fn visit_all(&mut self, nodes: &[Node<'s>], role: Option<Role>) {
        for node in nodes {
            self.visit(node, role);
        }
    }

    /// `role` is what the node's place makes of a text, or of a list of texts.
    fn visit(&mut self, node: &Node<'s>, role: Option<Role>) {
        match (&node.kind, &node.children[..]) {
            (Kind::Function(name), _) => self.function(node, name),
            (Kind::Class(_), _) => self.class(node),
            (Kind::Name, _) => self.open.uses.push(node.source),
            (Kind::Number(number), _) => self.add(number, node, Role::Number),
            (Kind::Text(text), _) => self.text(text, node, role),
            (Kind::Regex(regex), _) => self.regex(regex, node),
            (Kind::Joined, parts) => self.visit_all(parts, Some(Role::Affix)),
            (Kind::List, items) => self.visit_all(items, role),
            (Kind::Call, [callee, ..]) => self.call(node, callee),
            (Kind::Member, [object, name]) => {
                // `json.JSONDecodeError` is no key, and Go names its keys in tags.
                let may_be_key = name.source != "length" && !name.source.starts_with(char::is_uppercase);
                if let Some(role) = self.inputs.within(object).filter(|_| may_be_key) {
                    self.add(name.source, name, role);
                }
                self.visit_all(&node.children, None);
            }
            (Kind::Index, [object, keys @ ..]) => {
                self.visit(object, None);
                self.visit_all(keys, self.inputs.within(object));
            }
            (Kind::Assignment | Kind::Parameter, [target, rest @ ..]) => self.assignment(node, target, rest),
            // The name of a keyword argument is neither a literal nor a use.
            (Kind::Pair, [key, value]) if key.kind == Kind::Name && !node.source.contains(':') => {
                self.visit(value, None);
            }
            (Kind::Pair, [key, rest @ ..]) => {
                self.visit(key, role);
                self.visit_all(rest, role.filter(|_| rest.iter().all(|it| it.kind == Kind::List)));
            }
            (Kind::Binary(operator), operands) => {
                self.visit_all(operands, self.inputs.of_comparison(operator, operands));
            }
            (Kind::Switch, [subject, cases @ ..]) => {
                self.visit(subject, None);
                for case in cases {
                    self.visit(case, roles::holds_key(subject).then_some(Role::Key));
                }
            }
            (Kind::Case, parts) => self.visit_all(parts, role),
            (Kind::Other, cases) if cases.first().is_some_and(|it| it.kind == Kind::Case) => {
                self.visit_all(cases, role);
            }
            (Kind::Type, _) => self.type_name(node),
            (_, children) => self.visit_all(children, None),
        }
    }

    fn text(&mut self, text: &str, node: &Node<'_>, role: Option<Role>) {
        if let Some(header) = roles::cgi_header(text) {
            return self.add(&header, node, Role::Header);
        }
        let tags = Vec::from_iter(roles::of_tag(text));
        if tags.is_empty() {
            self.add(text, node, role.unwrap_or(Role::Text));
        }
        for (role, key) in tags {
            self.add(key, node, role);
        }
    }

    fn regex(&mut self, regex: &str, node: &Node<'_>) {
        for piece in text::plain_pieces(regex) {
            self.add(&piece, node, Role::Affix);
        }
    }

    fn call(&mut self, call: &Node<'s>, callee: &Node<'s>) {
        let (name, receiver) = (call.name(), call.receiver());
        if receiver.is_none() && (is_among(name, words::LOADERS) || callee.source == "import") {
            return;
        }
        match receiver {
            Some(receiver) => {
                let has_key =
                    is_among(name, words::COMPARERS) && call.arguments().iter().any(roles::holds_key);
                self.visit(receiver, has_key.then_some(Role::Key));
                self.open.uses.push(name);
            }
            None => self.visit(callee, None),
        }

        for (at, argument) in call.arguments().iter().enumerate() {
            match &argument.kind {
                Kind::Text(regex)
                    if at == 0
                        && (is_among(name, words::REGEX_CALLS)
                            || receiver.is_some_and(|it| it.source == "re")) =>
                {
                    self.regex(regex, argument);
                }
                Kind::Pair if !is_among(name, "permit expect") => self.visit(argument, None),
                Kind::Text(_) | Kind::List | Kind::Pair => {
                    self.visit(argument, self.inputs.of_argument(call, at))
                }
                _ => self.visit(argument, None),
            }
        }
    }

    fn assignment(&mut self, node: &Node<'s>, target: &Node<'s>, rest: &[Node<'s>]) {
        let role = node.value().or(node.decorators().next()).and_then(|it| self.inputs.within(it));
        match (&target.kind, role) {
            (Kind::Name, _) => self.inputs.note(target.source, role),
            // In Go, an error comes second.
            (Kind::List, _) => self.inputs.note(target.children.first().map_or("", Node::name), role),
            (Kind::Destructuring, Some(role)) => {
                for part in &target.children {
                    let key = part.children.first().filter(|_| part.kind != Kind::Other).unwrap_or(part);
                    self.add(key.word(), key, role);
                    self.visit_all(part.children.get(1..).unwrap_or_default(), None);
                }
            }
            (Kind::Destructuring, None)
                if node.value().is_some_and(|it| is_among(it.name(), words::LOADERS)) => {}
            (Kind::Member, _) => self.visit_all(&target.children[..target.children.len().min(1)], None),
            // What is written is not read from a request.
            (Kind::Index, _) => self.visit_all(&target.children, None),
            _ => self.visit(target, None),
        }
        self.visit_all(rest, None);
    }

    /// A text in a type is the name of another, except in `Literal["a"]` or `Query(alias="a")`.
    fn type_name(&mut self, node: &Node<'s>) {
        if node.kind == Kind::Call || !node.name().is_empty() {
            return self.visit(node, None);
        }
        for child in &node.children {
            match node.source.starts_with("Literal[") {
                true => self.every_text(child),
                false => self.type_name(child),
            }
        }
    }

    fn every_text(&mut self, node: &Node<'s>) {
        if let Some(text) = node.text() {
            self.add(text, node, Role::Text);
        }
        for child in &node.children {
            self.every_text(child);
        }
    }
}
