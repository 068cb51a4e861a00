//! Questions about a node of any grammar.

use std::ops::RangeInclusive;

use tree_sitter::Node;

/// The children without comments, each with the name of its field or an empty one.
pub fn fields(node: Node<'_>) -> Vec<(&str, Node<'_>)> {
    let mut found = Vec::new();
    let mut cursor = node.walk();
    let mut has_more = cursor.goto_first_child();
    while has_more {
        let child = cursor.node();
        if !child.is_extra() && !child.byte_range().is_empty() {
            found.push((cursor.field_name().unwrap_or_default(), child));
        }
        has_more = cursor.goto_next_sibling();
    }
    found
}

/// The children without comments, keywords and punctuation.
pub fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    fields(node).into_iter().map(|(_, child)| child).filter(Node::is_named).collect()
}

pub fn only_part(node: Node<'_>) -> Option<Node<'_>> {
    match parts(node)[..] {
        [only] => Some(only),
        _ => None,
    }
}

pub fn first_field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

/// A stretch of the source.
#[derive(Clone, Copy)]
pub struct Span<'t> {
    first: Node<'t>,
    last: Node<'t>,
}

impl<'t> Span<'t> {
    pub fn of(node: Node<'t>) -> Self {
        Self::between(node, node)
    }

    pub fn between(first: Node<'t>, mut last: Node<'t>) -> Self {
        // A node may end with a comment, which would swallow whatever is put after it.
        while let Some((_, child)) = fields(last).pop() {
            last = child;
        }
        Self { first, last }
    }

    pub fn start(self) -> usize {
        self.first.start_byte()
    }

    pub fn end(self) -> usize {
        self.last.end_byte()
    }

    pub fn lines(self) -> RangeInclusive<usize> {
        self.first.start_position().row + 1..=self.last.end_position().row + 1
    }
}
