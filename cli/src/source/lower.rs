//! Turns a language's own tree into the shared one.

use tree_sitter::Node as Parsed;

use super::languages::{Language, Shape};
use super::syntax::{Kind, Node};
use super::text;

/// Every rule recurses over the tree, so deeper code is left out.
const DEEPEST: usize = 150;

pub fn tree<'s>(language: &Language, source: &'s str) -> Option<Node<'s>> {
    let parsed = language.parse(source)?;
    Lowering { language, source, ancestors: Vec::new() }.one(parsed.root_node())
}

struct Lowering<'s, 't> {
    language: &'t Language,
    source: &'s str,
    ancestors: Vec<Parsed<'t>>,
}

fn field<'t>(parsed: Parsed<'t>, names: &[&str]) -> Option<Parsed<'t>> {
    names.iter().find_map(|name| parsed.child_by_field_name(name))
}

fn named_children(parsed: Parsed<'_>) -> Vec<Parsed<'_>> {
    match parsed.named_child_count() {
        0 => Vec::new(),
        _ => parsed.named_children(&mut parsed.walk()).collect(),
    }
}

impl<'s, 't> Lowering<'s, 't> {
    fn source(&self, parsed: Parsed<'_>) -> &'s str {
        self.source.get(parsed.byte_range()).unwrap_or_default()
    }

    fn node(&self, parsed: Parsed<'_>, kind: Kind<'s>, children: Vec<Node<'s>>) -> Node<'s> {
        let (line, last_line) = (parsed.start_position().row + 1, parsed.end_position().row + 1);
        Node { kind, source: self.source(parsed), line, last_line, children }
    }

    fn one(&mut self, parsed: Parsed<'t>) -> Option<Node<'s>> {
        if self.ancestors.len() > DEEPEST {
            return None;
        }
        self.ancestors.push(parsed);
        let node = self.by_shape(parsed);
        self.ancestors.pop();
        node
    }

    fn all(&mut self, parsed: impl IntoIterator<Item = Parsed<'t>>) -> Vec<Node<'s>> {
        let mut nodes: Vec<Node<'s>> = Vec::new();
        for parsed in parsed {
            let Some(mut node) = self.one(parsed) else { continue };
            if self.language.shape(parsed) == Shape::Transparent {
                nodes.append(&mut node.children);
                continue;
            }
            // Some grammars put decorators before what they decorate.
            if matches!(node.kind, Kind::Function(_) | Kind::Class(_)) {
                while let Some(decorator) = nodes.pop_if(|it| it.kind == Kind::Decorator) {
                    node.line = decorator.line;
                    node.children.insert(0, decorator);
                }
            }
            nodes.push(node);
        }
        nodes
    }

    /// All children, with those in `first` before the others.
    fn children(&mut self, parsed: Parsed<'t>, first: &[Option<Parsed<'t>>]) -> Vec<Node<'s>> {
        let others = named_children(parsed).into_iter().filter(|it| !first.contains(&Some(*it)));
        self.all(first.iter().flatten().copied().chain(others))
    }

    fn by_shape(&mut self, parsed: Parsed<'t>) -> Option<Node<'s>> {
        let shape = self.language.shape(parsed);
        let kind = match shape {
            Shape::Ignored => return None,
            Shape::Function | Shape::Class => return Some(self.definition(parsed, shape)),
            Shape::Call => return self.call(parsed),
            Shape::Quoted | Shape::Regex => return self.quoted(parsed, shape),
            Shape::Name => Kind::Name,
            Shape::Number => Kind::Number(text::number(self.source(parsed))),
            Shape::Word => Kind::Text(self.source(parsed).trim_start_matches(':').to_owned()),
            Shape::Import => Kind::Import(self.imports(parsed)),
            _ => return self.with_children(parsed, shape),
        };
        Some(self.node(parsed, kind, Vec::new()))
    }

    fn with_children(&mut self, parsed: Parsed<'t>, shape: Shape) -> Option<Node<'s>> {
        let mut children = match shape {
            Shape::Assignment | Shape::Parameter => {
                let target = field(parsed, &["left", "name", "property", "pattern"]);
                self.children(parsed, &[target, field(parsed, &["right", "value"])])
            }
            Shape::Decorator if field(parsed, &["name"]).is_some() => Vec::from_iter(self.call(parsed)),
            _ => self.children(parsed, &[]),
        };

        let kind = match (shape, parsed.kind(), &mut children[..]) {
            // A docstring, a directive, or the module of `export … from`.
            (_, "expression_statement" | "export_statement", [.., last]) if last.text().is_some() => {
                return None;
            }
            (Shape::Wrapper, _, [_]) | (_, "expression_list", [_]) => return children.pop(),
            (Shape::Unary, _, [Node { kind: Kind::Number(number), .. }])
                if self.source(parsed).starts_with('-') =>
            {
                number.insert(0, '-');
                return children.pop();
            }
            (Shape::Pair, _, [key, ..]) => {
                if parsed.named_child(0).is_some_and(|it| it.kind() == "property_identifier") {
                    key.kind = Kind::Text(key.source.to_owned());
                }
                Kind::Pair
            }
            (Shape::Binary, ..) => return Some(self.binary(parsed, children)),
            (_, "concatenated_string" | "chained_string", _) => Kind::Joined,
            (_, "type" | "type_annotation", _) => Kind::Type,
            (Shape::Decorator, ..) => Kind::Decorator,
            (Shape::Parameter, ..) => Kind::Parameter,
            (Shape::Member, ..) => Kind::Member,
            (Shape::Index, ..) => Kind::Index,
            (Shape::Assignment, ..) => Kind::Assignment,
            (Shape::Switch, ..) => Kind::Switch,
            (Shape::Case, ..) => Kind::Case,
            (Shape::List, ..) => Kind::List,
            (Shape::Object, ..) => Kind::Object,
            (Shape::Destructuring, ..) => Kind::Destructuring,
            _ => Kind::Other,
        };
        Some(self.node(parsed, kind, children))
    }

    fn definition(&mut self, parsed: Parsed<'t>, shape: Shape) -> Node<'s> {
        let name = self.language.name_of(parsed, &self.ancestors[..self.ancestors.len() - 1], self.source);
        let (own_name, body) = (field(parsed, &["name"]), field(parsed, &["body"]));
        let mut children = self.all(named_children(parsed).into_iter().filter(|it| Some(*it) != own_name));
        if shape == Shape::Function {
            return self.node(parsed, Kind::Function(name), children);
        }

        if let Some(body) = children.last_mut().filter(|_| body.is_some()) {
            body.kind = Kind::Body;
        }
        self.node(parsed, Kind::Class(name), children)
    }

    fn call(&mut self, parsed: Parsed<'t>) -> Option<Node<'s>> {
        let name = field(parsed, &["function", "constructor", "name", "method", "type"]);
        let (receiver, arguments) = (field(parsed, &["object", "receiver"]), field(parsed, &["arguments"]));
        let mut callee = self.all(receiver.into_iter().chain(name));
        let mut children = match callee.len() {
            0 => return None,
            1 => std::mem::take(&mut callee),
            _ => vec![self.node(parsed, Kind::Member, callee)],
        };

        if let Some(mut list) = arguments.and_then(|it| self.one(it)) {
            match arguments.is_some_and(|it| it.kind().contains("argument")) {
                true => children.append(&mut list.children),
                false => children.push(list),
            }
        }
        // Ruby's block, or the body of Java's anonymous class.
        let blocks =
            named_children(parsed).into_iter().filter(|it| ![name, receiver, arguments].contains(&Some(*it)));
        let blocks = blocks.filter(|it| matches!(it.kind(), "block" | "do_block" | "class_body"));
        children.extend(self.all(blocks));
        Some(self.node(parsed, Kind::Call, children))
    }

    fn binary(&self, parsed: Parsed<'t>, children: Vec<Node<'s>>) -> Node<'s> {
        let operator = field(parsed, &["operator", "operators"]).map_or("", |it| self.source(it));
        let has_text = children.iter().any(|it| matches!(it.kind, Kind::Text(_) | Kind::Joined));
        if !(matches!(operator, "+" | "+=") && has_text) {
            return self.node(parsed, Kind::Binary(operator), children);
        }

        let parts =
            children.into_iter().flat_map(|it| if it.kind == Kind::Joined { it.children } else { vec![it] });
        self.node(parsed, Kind::Joined, parts.collect())
    }

    fn quoted(&mut self, parsed: Parsed<'t>, shape: Shape) -> Option<Node<'s>> {
        if let Some(pattern) = field(parsed, &["pattern"]) {
            return Some(self.node(parsed, Kind::Regex(self.source(pattern).to_owned()), Vec::new()));
        }
        let all = Vec::from_iter(parsed.children(&mut parsed.walk()));
        let [open, inner @ .., close] = &all[..] else { return None };
        let is_raw = self.source(*open).contains(['r', 'R']) || parsed.kind() == "raw_string_literal";
        let piece = |this: &Self, from: usize, to: usize| {
            let written = this.source.get(from..to).unwrap_or_default();
            let is_regex = shape == Shape::Regex || (is_raw && written.contains(['\\', '^', '$', '(']));
            let kind = match (is_regex, is_raw) {
                (true, _) => Kind::Regex(written.to_owned()),
                (false, true) => Kind::Text(written.to_owned()),
                (false, false) => Kind::Text(text::unescape(written)),
            };
            this.node(parsed, kind, Vec::new())
        };

        let (mut parts, mut from) = (Vec::new(), open.end_byte());
        for computed in inner {
            if self.language.shape(*computed) == Shape::Interpolation {
                parts.push(piece(self, from, computed.start_byte()));
                parts.extend(computed.named_child(0).and_then(|it| self.one(it)));
                from = computed.end_byte();
            }
        }
        let last = piece(self, from, close.start_byte());
        if parts.is_empty() {
            return Some(last);
        }
        parts.push(last);
        parts.retain(|it| it.text() != Some(""));
        Some(self.node(parsed, Kind::Joined, parts))
    }

    fn imports(&self, parsed: Parsed<'t>) -> Vec<(&'s str, String)> {
        let from = field(parsed, &["module_name", "source"]);
        let module =
            from.map_or(String::new(), |it| text::module_path(self.source(it).trim_matches(['"', '\''])));

        let (mut imports, mut open) = (Vec::new(), named_children(parsed));
        while let Some(part) = open.pop() {
            let name = field(part, &["name"]).unwrap_or(part);
            let local = self.source(field(part, &["alias"]).unwrap_or(name));
            match part.kind() {
                _ if Some(part) == from => {}
                "identifier" => imports.push((local, module.clone())),
                "dotted_name" | "aliased_import" | "import_specifier" => {
                    imports.push((local, format!("{module}/{}", self.source(name).replace('.', "/"))));
                }
                _ => open.extend(named_children(part)),
            }
        }
        imports
    }
}
