//! One walk over a tree of any language, which decides where marks go. It only ever inserts text.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use samediff_core::observation::source::Expression;
use samediff_core::observation::trace::{Mark, MarkId, MarkKind};
use tree_sitter::Node;

use super::dialects::{Around, Dialect, Operands, Role};
use super::excerpts::Excerpts;
use super::nodes::{Span, fields, first_field, only_part, parts};
use super::{Marked, TRACE_VARIABLE};
use crate::source::languages::{Language, Shape};
use crate::source::words::is_among;

/// What lies deeper gets no marks, so that the walk cannot overflow its stack.
const DEEPEST: usize = 200;

pub struct Walk<'a> {
    pub language: &'static Language,
    pub dialect: &'static Dialect,
    pub source: &'a str,
    pub root: Node<'a>,
    number: usize,
    near: &'a [RangeInclusive<usize>],
    route_paths: &'a [Expression],
    roles: Vec<Role>,
    excerpts: OnceCell<Excerpts<'a>>,
    /// Only where operands are repeated.
    pub large_constants: Vec<&'a str>,

    marks: Vec<Mark>,
    /// Those at one offset keep their order.
    insertions: Vec<Insertion>,
    /// What goes around each node that is yet to be visited, from the outside in.
    wrappers: HashMap<usize, Vec<[String; 2]>>,
    /// The mark of the statement that the walk is in.
    current: Option<MarkId>,
    /// The nodes that hold the one being visited.
    pub ancestors: Vec<Node<'a>>,
}

struct Insertion {
    at: usize,
    text: String,
}

impl<'a> Walk<'a> {
    pub fn new(
        language: &'static Language,
        source: &'a str,
        root: Node<'a>,
        number: usize,
        near: &'a [RangeInclusive<usize>],
        route_paths: &'a [Expression],
    ) -> Self {
        let (dialect, grammar) = (language.dialect, (language.grammar)());
        let mut roles = vec![Role::Plain; grammar.node_kind_count()];
        for (role, kinds) in dialect.roles {
            for kind in kinds.split(' ') {
                roles[usize::from(grammar.id_for_node_kind(kind, true))] = *role;
            }
        }

        Self {
            language,
            dialect,
            source,
            number,
            near,
            route_paths,
            roles,
            root,
            excerpts: OnceCell::new(),
            large_constants: Vec::new(),
            marks: Vec::new(),
            insertions: Vec::new(),
            wrappers: HashMap::new(),
            current: None,
            ancestors: Vec::new(),
        }
    }

    pub fn file(mut self) -> Option<Marked> {
        let root = self.root;
        if matches!(self.dialect.operands, Operands::Repeated { .. }) && !self.near.is_empty() {
            self.find_large_constants(root);
        }
        self.visit(root);
        if self.marks.is_empty() {
            return None;
        }

        let body = std::mem::take(&mut self.insertions);
        self.open(root);
        self.insertions.extend(body);
        self.insertions.sort_by_key(|it| it.at);

        let mut text = String::new();
        let mut copied = 0;
        for Insertion { at, text: inserted } in &self.insertions {
            text.push_str(&self.source[copied..*at]);
            // As in `return(a) == b`, where the keyword would run into the mark.
            if text.ends_with(char::is_alphanumeric)
                && inserted.starts_with(|it: char| it.is_alphabetic() || it == '_')
            {
                text.push(' ');
            }
            text.push_str(inserted);
            copied = *at;
        }
        text.push_str(&self.source[copied..]);

        if !self.dialect.prelude.contains("@QUOTED@") {
            text.push('\n');
            text.push_str(&self.fill_for_file(self.dialect.runtime));
        }
        Some(Marked { text, marks: self.marks })
    }

    /// Inserts what must come before all other marks.
    fn open(&mut self, root: Node<'a>) {
        let code = self.source.trim_start_matches('\u{feff}');
        let shebang = code.split_inclusive('\n').next().filter(|it| it.starts_with("#!")).unwrap_or_default();
        self.insert(self.source.len() - code.len() + shebang.len(), self.dialect.header.to_owned());

        let statements = parts(root);
        if let Some(package) = statements.iter().find(|it| it.kind() == "package_clause") {
            self.insert(Span::of(*package).end(), self.dialect.prelude.to_owned());
        }
        if self.role(root) != Role::Block {
            return;
        }

        let Some(&first) = statements.iter().find(|it| !self.is_leading(**it)) else { return };
        // A file of declarations says that it was loaded too.
        if !statements.iter().any(|it| self.takes_mark(*it) || self.role(*it) == Role::Block) {
            let line = *Span::of(first).lines().start();
            let mark = self.add_block(line..=line);
            self.insert_before(first, &mark);
        }
        if !self.dialect.prelude.is_empty() {
            let runtime = self.fill_for_file(self.dialect.runtime);
            let code = Vec::from_iter(runtime.lines().filter(|it| !it.trim_start().starts_with('#')));
            let quoted = serde_json::Value::from(code.join("\n")).to_string();
            self.insert_before(first, &self.fill_for_file(self.dialect.prelude).replace("@QUOTED@", &quoted));
        }
    }

    fn visit(&mut self, node: Node<'a>) {
        self.compare(node);
        self.mark_route_path(node);
        let wrappers = self.wrappers.remove(&node.id()).unwrap_or_default();
        for [open, _] in &wrappers {
            self.insert(node.start_byte(), open.clone());
        }

        if self.role(node) != Role::Opaque && self.ancestors.len() < DEEPEST {
            self.ancestors.push(node);
            self.enter(node);
            self.ancestors.pop();
        }

        for [_, close] in wrappers.into_iter().rev() {
            self.insert(Span::of(node).end(), close);
        }
    }

    fn mark_route_path(&mut self, node: Node<'a>) {
        let Operands::Passed { subject, .. } = self.dialect.operands else { return };
        let span = Span::of(node);
        let is_listed = |it: &Expression| it.line == *span.lines().start() && it.source == self.text(span);
        let is_an_argument =
            || self.ancestor(0).is_some_and(|it| is_among(it.kind(), "arguments argument_list"));
        if self.route_paths.iter().any(is_listed) && is_an_argument() {
            let index = self.list(MarkKind::RoutePath, span.lines(), String::new());
            self.wrap(node, subject, &[("@INDEX@", &index), ("@LITERAL@", "0")]);
        }
    }

    fn enter(&mut self, node: Node<'a>) {
        let mut outer = self.current;
        if self.language.shape(node) == Shape::Function {
            self.current = None;
            self.mark_expression_body(node);
        }
        if let Some(test) = self.test_of(node)
            && let heading = self.heading(node)
            && self.is_near(heading)
        {
            let mark = self.add(MarkKind::Condition, heading);
            self.mark_value(test, &mark);
            // The next branch of a chain is tested only after this one.
            if node.child_by_field_name("condition").is_some() {
                outer = self.current;
            }
        }

        if matches!(self.role(node), Role::Block | Role::Case) {
            self.block(node);
        } else {
            for (field, child) in fields(node) {
                let is_bare = self.dialect.bare_bodies.contains(&(node.kind(), field))
                    && !matches!(self.role(child), Role::Block | Role::Opaque);
                match child.is_named() {
                    true if is_bare => self.bare_body(node, child),
                    true => self.visit(child),
                    false => {}
                }
            }
        }
        self.current = outer;
    }

    fn block(&mut self, block: Node<'a>) {
        let children = Vec::from_iter(fields(block).into_iter().map(|(_, child)| child));
        let start = children.iter().rposition(|it| it.kind() == ":").map_or(0, |colon| colon + 1);
        for label in children[..start].iter().filter(|it| it.is_named()) {
            self.visit(*label);
        }

        let mut statements = Vec::new();
        for child in children[start..].iter().filter(|it| it.is_named()) {
            match child.kind() {
                "statement_list" => statements.extend(parts(*child)),
                _ => statements.push(*child),
            }
        }
        let leading = statements.iter().take_while(|it| self.is_leading(**it)).count();
        for statement in statements.drain(..leading) {
            self.visit(statement);
        }

        let owner = if self.role(block) == Role::Case { Some(block) } else { self.ancestor(1) };
        let entry = owner.and_then(|owner| self.entry_mark(owner));
        if let (Some(mark), Some(first)) = (&entry, statements.first()) {
            self.insert_before(*first, mark);
        }
        // The body of a class runs with what surrounds it.
        let is_class = owner.is_some_and(|it| self.language.shape(it) == Shape::Class);
        self.statements(&statements, !is_class);

        if let (Some(mark), [], Some(last)) = (&entry, &statements[..], children.last()) {
            let at = if last.kind() == "}" { last.start_byte() } else { Span::of(*last).end() };
            self.insert(at, format!("; {mark};"));
        }
    }

    fn bare_body(&mut self, owner: Node<'a>, body: Node<'a>) {
        let outer = self.current;
        let [open, close] = self.dialect.group;
        self.insert(body.start_byte(), open.to_owned());
        if let Some(mark) = self.entry_mark(owner) {
            self.insert_before(body, &mark);
        }

        // In a block, an arm of a Java switch that gives a value has to say so.
        if owner.kind() == "switch_rule" && body.kind() == "expression_statement" && self.is_switch_a_value()
        {
            self.wrap(body, ["yield ", ""], &[]);
        }
        self.statements(&[body], true);

        self.insert(Span::of(body).end(), close.to_owned());
        self.current = outer;
    }

    /// For the switch whose arm the walk is in.
    fn is_switch_a_value(&self) -> bool {
        let (Some(switch), Some(holder)) = (self.ancestor(2), self.ancestor(3)) else { return false };
        let is_bare = |(field, child): (&str, Node<'_>)| {
            child == switch && self.dialect.bare_bodies.contains(&(holder.kind(), field))
        };
        let is_statement = match holder.kind() {
            "expression_statement" => self.ancestor(4).is_some_and(|it| it.kind() != "switch_rule"),
            "labeled_statement" => true,
            _ => {
                matches!(self.role(holder), Role::Block | Role::Case)
                    || fields(holder).into_iter().any(is_bare)
            }
        };
        !is_statement
    }

    fn statements(&mut self, statements: &[Node<'a>], mut starts_block: bool) {
        let outer = self.current;
        let mut open_block: Option<usize> = None;
        for &statement in statements {
            let role = self.role(statement);
            if self.takes_mark(statement) {
                let heading = self.heading(statement);
                if self.is_near(heading) {
                    let kind = if role == Role::Branch { MarkKind::Condition } else { MarkKind::Statement };
                    for mark in self.add_for_own_lines(kind, statement, heading) {
                        self.insert_before(statement, &mark);
                    }
                    (starts_block, open_block) = (true, None);
                } else if starts_block {
                    let mark = self.add_block(heading.lines());
                    self.insert_before(statement, &mark);
                    (starts_block, open_block) = (false, Some(self.marks.len() - 1));
                } else if let Some(index) = open_block {
                    let lines = &mut self.marks[index].lines;
                    *lines = *lines.start()..=*heading.lines().end();
                }
            }

            // Ruby's `rescue` stands among the statements that it guards, but follows none of them.
            if role == Role::Clause {
                self.current = outer;
            }
            self.visit(statement);
            starts_block |= matches!(role, Role::Branch | Role::Compound | Role::Block);
        }
    }

    /// The mark for a heading that has no place for one, and so reports at the start of its body.
    fn entry_mark(&mut self, owner: Node<'a>) -> Option<String> {
        let kind = match self.role(owner) {
            Role::Clause | Role::Case if self.test_of(owner).is_none() => MarkKind::Condition,
            _ if self.language.shape(owner) == Shape::Function && !self.is_definition(owner) => {
                MarkKind::Statement
            }
            _ => return None,
        };
        let heading = self.heading(owner);
        self.is_near(heading).then(|| self.add(kind, heading))
    }

    /// Whether a function is a statement that runs, as `def` is.
    fn is_definition(&self, function: Node<'_>) -> bool {
        is_among(function.kind(), "function_definition method singleton_method")
    }

    fn mark_expression_body(&mut self, function: Node<'a>) {
        let Some(body) = function.child_by_field_name("body") else { return };
        let place = match function.kind() {
            _ if self.role(body) == Role::Block => None,
            "lambda_expression" => self.first_value_in_java(body),
            _ => Some(body),
        };

        if let Some(place) = place {
            let span = Span::of(body);
            let marks = match self.is_near(span) {
                true => self.add_for_own_lines(MarkKind::Statement, body, span),
                false => vec![self.add_block(span.lines())],
            };
            for mark in marks {
                self.mark_value(place, &mark);
            }
        }
    }

    /// The body of a Java lambda may have no value, so its mark goes on the variable that it starts with.
    fn first_value_in_java(&self, mut node: Node<'a>) -> Option<Node<'a>> {
        loop {
            let inner = match node.kind() {
                "method_invocation" => node.child_by_field_name("object")?,
                "binary_expression" | "ternary_expression" => first_field(node, &["left", "condition"])?,
                _ => return None,
            };
            if inner.kind() == "identifier" {
                return self.text(Span::of(inner)).starts_with(char::is_lowercase).then_some(inner);
            }
            node = inner;
        }
    }

    fn test_of(&self, clause: Node<'a>) -> Option<Node<'a>> {
        let (_, field) = self.dialect.tested_clauses.iter().find(|(kind, _)| *kind == clause.kind())?;
        let test = clause.child_by_field_name(field)?;
        if test.kind() == "as_pattern" { test.named_child(0) } else { Some(test) }
    }

    fn takes_mark(&self, statement: Node<'_>) -> bool {
        let inner = match statement.kind() {
            "export_statement" => first_field(statement, &["declaration", "value"]),
            "expression_statement" => only_part(statement).filter(|it| self.role(*it) == Role::Declaration),
            _ => None,
        };
        let is_list_of_exports = statement.kind() == "export_statement" && inner.is_none();
        matches!(self.role(inner.unwrap_or(statement)), Role::Plain | Role::Branch | Role::Compound)
            && !is_list_of_exports
            && !self.is_leading(statement)
    }

    fn is_leading(&self, statement: Node<'_>) -> bool {
        let mut value = statement;
        while is_among(value.kind(), "expression_statement parenthesized_expression")
            && let Some(inner) = only_part(value)
        {
            value = inner;
        }

        let is_text = is_among(value.kind(), "string concatenated_string");
        let calls_super = value.child_by_field_name("function").is_some_and(|it| it.kind() == "super");
        self.role(statement) == Role::Leading || calls_super || (is_text && self.dialect.has_directives)
    }

    /// All of a node, or only what comes before its body.
    pub fn heading(&self, node: Node<'a>) -> Span<'a> {
        Span::between(node, self.before_body(node).unwrap_or(node))
    }

    fn before_body(&self, mut node: Node<'a>) -> Option<Node<'a>> {
        loop {
            let inner = match node.kind() {
                "labeled_statement" => parts(node).pop(),
                _ => first_field(node, &["definition", "declaration"]),
            };
            match inner {
                Some(inner) => node = inner,
                None => break,
            }
        }

        let children = fields(node);
        if self.role(node) == Role::Case {
            return children.iter().map(|(_, child)| *child).rfind(|it| it.kind() == ":");
        }
        let body = children.iter().position(|(field, child)| {
            is_among(field, "body consequence")
                || matches!(self.role(*child), Role::Block | Role::Clause | Role::Case)
        })?;
        Some(children[body.checked_sub(1)?].1)
    }

    /// A statement that merely holds a near function is not near itself.
    pub fn is_near(&self, span: Span<'_>) -> bool {
        let lines = span.lines();
        self.near.iter().any(|near| near.contains(lines.start()) || near.contains(lines.end()))
    }

    pub fn role(&self, node: Node<'_>) -> Role {
        self.roles.get(usize::from(node.kind_id())).copied().unwrap_or(Role::Plain)
    }

    pub fn text(&self, span: Span<'_>) -> &'a str {
        self.source.get(span.start()..span.end()).unwrap_or_default()
    }

    /// The node being entered is 0.
    fn ancestor(&self, distance: usize) -> Option<Node<'a>> {
        self.ancestors.iter().rev().nth(distance).copied()
    }

    pub fn excerpt(&self, span: Span<'_>) -> String {
        let excerpts = self.excerpts.get_or_init(|| Excerpts::new(self.language, self.source, self.root));
        excerpts.of(span.start()..span.end())
    }

    pub fn is_in_code_that_runs(&self) -> bool {
        self.ancestors
            .iter()
            .any(|it| self.role(*it) == Role::Block || self.language.shape(*it) == Shape::Function)
    }

    /// Lists a mark, and gives its index.
    pub fn list(&mut self, kind: MarkKind, lines: RangeInclusive<usize>, text: String) -> String {
        self.marks.push(Mark { file: 0, lines, kind, after: self.current, text });
        (self.marks.len() - 1).to_string()
    }

    /// Lists a mark that reports each time, and gives the expression that does so.
    fn add(&mut self, kind: MarkKind, span: Span<'_>) -> String {
        let index = self.list(kind, span.lines(), self.excerpt(span));
        self.begin(self.dialect.each_time, &index)
    }

    /// One mark for each stretch between the blocks in `span`, such as the bodies of callbacks. A line in one of
    /// those, even a mere `} else {`, does not run with the statement.
    fn add_for_own_lines(&mut self, kind: MarkKind, node: Node<'a>, span: Span<'a>) -> Vec<String> {
        let (mut stretches, mut stretch, mut pending) = (Vec::new(), Vec::new(), vec![node]);
        while let Some(node) = pending.pop().filter(|it| it.start_byte() < span.end()) {
            let inner = parts(node);
            if self.role(node) == Role::Block && Span::of(node).lines().count() > 1 {
                stretches.push(std::mem::take(&mut stretch));
            } else if inner.is_empty() || self.language.shape(node) == Shape::Quoted {
                stretch.push(node);
            } else {
                pending.extend(inner.into_iter().rev());
            }
        }
        if stretches.is_empty() {
            return vec![self.add(kind, span)];
        }
        stretches.push(stretch);

        let start = *span.lines().start();
        let end = stretches[0].last().map_or(start, |it| *Span::of(*it).lines().end());
        let index = self.list(kind, start..=end, self.excerpt(span));
        let mut marks = vec![self.begin(self.dialect.each_time, &index)];
        for stretch in &stretches[1..] {
            if let (Some(first), Some(last)) = (stretch.first(), stretch.last()) {
                marks.push(self.add(MarkKind::Statement, Span::between(*first, *last)));
            }
        }
        marks
    }

    fn add_block(&mut self, lines: RangeInclusive<usize>) -> String {
        let index = self.list(MarkKind::Block, lines, String::new());
        self.begin(self.dialect.once, &index)
    }

    fn begin(&mut self, template: &str, index: &str) -> String {
        self.current = Some(MarkId(self.marks.len() - 1));
        self.fill(template, &[("@INDEX@", index)])
    }

    fn mark_value(&mut self, node: Node<'_>, mark: &str) {
        if let Some(around) = self.dialect.before_value {
            self.wrap(node, around, &[("@MARK@", mark)]);
        }
    }

    pub fn wrap(&mut self, node: Node<'_>, around: Around, values: &[(&str, &str)]) {
        let filled = around.map(|it| self.fill(it, values));
        self.wrappers.entry(node.id()).or_default().push(filled);
    }

    fn insert_before(&mut self, statement: Node<'a>, code: &str) {
        let at = statement.start_byte();
        if self.dialect.is_indented && self.before_body(statement).is_some() {
            let before = &self.source[..at];
            let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
            self.insert(at, format!("{code}\n{indent}"));
        } else {
            self.insert(at, format!("{code}; "));
        }
    }

    fn insert(&mut self, at: usize, text: String) {
        self.insertions.push(Insertion { at, text });
    }

    /// In one pass, because a value may be source that looks like a placeholder.
    pub fn fill(&self, template: &str, values: &[(&str, &str)]) -> String {
        let number = self.number.to_string();
        let values = [values, &[("@NUMBER@", &number)]].concat();
        let (mut text, mut rest) = (String::new(), template);
        while let Some(at) = rest.find('@') {
            let (name, value) = values.iter().find(|it| rest[at..].starts_with(it.0)).unwrap_or(&("@", "@"));
            text.extend([&rest[..at], value]);
            rest = &rest[at + name.len()..];
        }
        text + rest
    }

    fn fill_for_file(&self, template: &str) -> String {
        self.fill(template, &[("@COUNT@", &self.marks.len().to_string()), ("@VARIABLE@", TRACE_VARIABLE)])
    }
}
