//! One record of a compared tree as lines of text, with its spots marked.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Line, MarkKind};
use crate::document::{CHILDREN, COLUMNS, Dialect, Json, Kind, NAME, Node, ROWS, is_void};
use crate::evidence::spots::{ComparedTree, Extent};
use crate::sides::Side;

/// Deeper levels are indented no further, so that the text stays in proportion to the tree.
const DEEPEST_INDENT: usize = 24;
/// An element with more values than this is never put on one line.
const LARGEST_INLINE: usize = 300;

/// The value that a line starts or ends. Two lines pair if their values do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Anchor {
    pub node: usize,
    pub is_end: bool,
}

/// By node.
pub(super) type Marks<'s> = FxHashMap<usize, Vec<(&'s Extent, MarkKind)>>;

/// The mark of the value around, which holds wherever an inner value has none.
type Outer = Option<MarkKind>;
type Escape = fn(&str) -> Cow<'_, str>;

pub(super) fn of(tree: &ComparedTree, side: Side, marks: &Marks<'_>) -> Vec<(Anchor, Line)> {
    let mut writer = Writer { tree, side, marks, lines: Vec::new() };
    let root = tree.documents[side].root();
    match tree.dialect {
        Dialect::Json | Dialect::Records => writer.json(None, root, 0, None),
        Dialect::JsonLines => root.items().for_each(|item| writer.json(None, item, 0, None)),
        Dialect::Lines | Dialect::Html | Dialect::SpacedHtml | Dialect::Xml => {
            root.items().for_each(|item| writer.block(item, 0, None));
        }
        Dialect::Table(separator) => writer.table(root, char::from(separator)),
        Dialect::Headers => root.entries().for_each(|(name, value)| writer.header(name, value)),
    }
    writer.lines
}

struct Writer<'w> {
    tree: &'w ComparedTree,
    side: Side,
    marks: &'w Marks<'w>,
    lines: Vec<(Anchor, Line)>,
}

impl Writer<'_> {
    fn start_line(&mut self, node: Node<'_>, is_end: bool, depth: usize) {
        let line = Line::new(&"  ".repeat(depth.min(DEEPEST_INDENT)), None);
        self.lines.push((Anchor { node: node.id(), is_end }, line));
    }

    fn push(&mut self, text: &str, kind: Outer) {
        let Some((_, line)) = self.lines.last_mut() else { return };
        let start = line.text.len();
        line.text.push_str(text);
        match (line.marks.last_mut(), kind) {
            (Some((last, same)), Some(kind)) if last.end == start && *same == kind => {
                last.end = line.text.len()
            }
            (_, Some(kind)) => line.marks.push((start..line.text.len(), kind)),
            (_, None) => {}
        }
    }

    fn marks_of(&self, node: Node<'_>) -> &[(&Extent, MarkKind)] {
        self.marks.get(&node.id()).map_or(&[], Vec::as_slice)
    }

    /// The mark of the value with its key.
    fn of_entry(&self, node: Node<'_>, outer: Outer) -> Outer {
        let own = self.marks_of(node).iter().filter(|(extent, _)| **extent == Extent::Entry);
        own.map(|(_, kind)| *kind).max().or(outer)
    }

    fn of_value(&self, node: Node<'_>, outer: Outer) -> Outer {
        let own =
            self.marks_of(node).iter().filter(|(extent, _)| matches!(extent, Extent::Entry | Extent::Value));
        own.map(|(_, kind)| *kind).max().or(outer)
    }

    /// The node's own text, or else its `key`.
    fn text(&mut self, node: Node<'_>, key: Option<&str>, outer: Outer, escape: Escape) {
        let mut spans = BTreeMap::new();
        for (extent, kind) in self.marks_of(node) {
            if let (Extent::Text(range), None) | (Extent::Key(range), Some(_)) = (extent, key) {
                let strongest = spans.entry((range.start, range.end)).or_insert(*kind);
                *strongest = (*strongest).max(*kind);
            }
        }
        let tree = self.tree;
        let text =
            key.or(tree.cut_texts.get(&(self.side, node.id())).map(String::as_str)).unwrap_or(node.text());

        let mut done = 0;
        for ((start, end), kind) in spans {
            let (Some(plain), Some(marked)) = (text.get(done..start), text.get(start..end)) else { continue };
            if !plain.is_empty() {
                self.push(&escape(plain), outer);
            }
            self.push(&escape(marked), Some(kind));
            done = end;
        }
        if done < text.len() || text.is_empty() {
            self.push(&escape(&text[done..]), outer);
        }
    }

    fn quoted(&mut self, node: Node<'_>, key: Option<&str>, outer: Outer, escape: Escape) {
        self.push("\"", outer);
        self.text(node, key, outer, escape);
        self.push("\"", outer);
    }

    fn json(&mut self, key: Option<&str>, node: Node<'_>, depth: usize, outer: Outer) {
        self.start_line(node, false, depth);
        if key.is_some() {
            let of_entry = self.of_entry(node, outer);
            self.quoted(node, key, of_entry, in_json);
            self.push(": ", of_entry);
        }

        let own = self.of_value(node, outer);
        let (open, close) = match node.kind() {
            Kind::Array => ("[", "]"),
            Kind::Object => ("{", "}"),
            Kind::String => return self.quoted(node, None, own, in_json),
            _ => return self.push(node.text(), own),
        };
        self.push(open, own);
        let members = node.entries().map(|(key, member)| (Some(key), member));
        for (at, (key, child)) in node.items().map(|item| (None, item)).chain(members).enumerate() {
            if at > 0 {
                self.push(",", None);
            }
            self.json(key, child, depth + 1, own);
        }
        if node.count() > 0 {
            self.start_line(node, true, depth);
        }
        self.push(close, own);
    }

    /// A line of text, or an element on as many lines as it needs.
    fn block(&mut self, node: Node<'_>, depth: usize, outer: Outer) {
        self.start_line(node, false, depth);
        if fits_a_line(node) {
            return self.inline(node, outer);
        }
        let own = self.of_value(node, outer);
        self.start_tag(node, own);
        children(node).for_each(|child| self.block(child, depth + 1, own));
        self.start_line(node, true, depth);
        self.end_tag(node, own);
    }

    fn inline(&mut self, node: Node<'_>, outer: Outer) {
        let own = self.of_value(node, outer);
        if node.kind() != Kind::Object {
            return self.text(node, None, own, on_one_line);
        }
        self.start_tag(node, own);
        let mut last_kind = None;
        for child in children(node) {
            // The tree keeps no space around a text.
            let is_beside_text = last_kind.is_some_and(|last| [last, child.kind()].contains(&Kind::String));
            if is_beside_text && self.tree.dialect != Dialect::SpacedHtml {
                self.push(" ", own);
            }
            self.inline(child, own);
            last_kind = Some(child.kind());
        }
        self.end_tag(node, own);
    }

    fn start_tag(&mut self, element: Node<'_>, outer: Outer) {
        self.push("<", outer);
        if let Some(name) = element.get(NAME) {
            self.text(name, None, self.of_value(name, outer), on_one_line);
        }
        for (key, value) in element.entries() {
            let Some(name) = key.strip_prefix('@') else { continue };
            let has_marked_key = self.marks_of(value).iter().filter(|it| matches!(it.0, Extent::Key(_)));
            let of_name = has_marked_key.map(|(_, kind)| *kind).max().or(self.of_entry(value, outer));
            self.push(" ", outer);
            self.push(&format!("{}=", on_one_line(name)), of_name);
            self.quoted(value, None, self.of_value(value, outer), on_one_line);
        }
        self.push(">", outer);
    }

    fn end_tag(&mut self, element: Node<'_>, outer: Outer) {
        let name = element.get(NAME).map_or("", Node::text);
        if self.tree.dialect == Dialect::Xml || !is_void(name) {
            self.push(&format!("</{}>", on_one_line(name)), outer);
        }
    }

    fn table(&mut self, root: Node<'_>, separator: char) {
        let (Some(columns), Some(rows)) = (root.get(COLUMNS), root.get(ROWS)) else { return };
        // A column that came or went is one difference, which each of its cells shows.
        let of_columns = Vec::from_iter(columns.items().map(|column| self.of_entry(column, None)));
        let is_numbered =
            columns.items().zip(1..).all(|(name, at): (_, usize)| name.text() == at.to_string());

        for row in [columns].into_iter().filter(|_| !is_numbered).chain(rows.items()) {
            self.start_line(row, false, 0);
            let of_row = self.of_value(row, None);
            let cells = row.items().chain(row.entries().map(|(_, cell)| cell));
            for (at, (cell, of_column)) in cells.zip(&of_columns).enumerate() {
                if at > 0 {
                    self.push(separator.encode_utf8(&mut [0; 4]), of_row);
                }
                let own = self.of_value(cell, of_row.max(*of_column));
                match cell.text().contains([separator, '"', '\n']) {
                    true => self.quoted(cell, None, own, in_a_cell),
                    false => self.text(cell, None, own, in_a_cell),
                }
            }
        }
    }

    fn header(&mut self, name: &str, value: Node<'_>) {
        self.start_line(value, false, 0);
        let (of_entry, own) = (self.of_entry(value, None), self.of_value(value, None));
        self.text(value, Some(name), of_entry, on_one_line);
        let Some(of_cookie) = value.get("value") else {
            self.push(": ", of_entry);
            return self.text(value, None, own, on_one_line);
        };

        self.push("=", of_entry);
        self.text(of_cookie, None, self.of_value(of_cookie, own), on_one_line);
        for (key, attribute) in value.entries().filter(|(key, _)| *key != "value") {
            let of_attribute = self.of_entry(attribute, own);
            self.push("; ", own);
            self.text(attribute, Some(key), of_attribute, on_one_line);
            if !attribute.text().is_empty() {
                self.push("=", of_attribute);
                self.text(attribute, None, self.of_value(attribute, own), on_one_line);
            }
        }
    }
}

fn children(element: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    element.get(CHILDREN).into_iter().flat_map(Node::items)
}

/// Texts do, and so do the rows of a table and elements with running text.
fn fits_a_line(node: Node<'_>) -> bool {
    let count = children(node).count();
    let texts = children(node).filter(|child| child.kind() == Kind::String).count();
    let is_row = node.get(NAME).is_some_and(|name| name.text() == "tr");
    match texts == count {
        true => count <= 1,
        false => (is_row || texts > 0) && node.size() <= LARGEST_INLINE,
    }
}

fn on_one_line(text: &str) -> Cow<'_, str> {
    if text.contains('\n') { text.replace('\n', "\\n").into() } else { text.into() }
}

fn in_a_cell(text: &str) -> Cow<'_, str> {
    on_one_line(text).replace('"', "\"\"").into()
}

fn in_json(text: &str) -> Cow<'_, str> {
    let quoted = Json::of(text);
    quoted.as_str()[1..quoted.as_str().len() - 1].to_owned().into()
}
