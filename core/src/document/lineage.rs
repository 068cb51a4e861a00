//! The way from a document's root down to one of its values.
//!
//! A slot does not know its container, so the way is searched from the top.

use rustc_hash::FxHashMap;

use super::{Kind, Node, Tape};

/// A container of up to this many slots is scanned for the child that holds a value.
const SCANNED: usize = 1_000;

/// The children of each container that is too large to scan.
#[derive(Debug)]
pub(super) struct Outline(FxHashMap<usize, Vec<u32>>);

impl Outline {
    fn of(tape: &Tape) -> Self {
        let (mut listed, mut pending) = (FxHashMap::default(), vec![tape.root]);
        while let Some(container) = pending.pop() {
            let children = Vec::from_iter(tape.children(container).map(|child| child as u32));
            let all = children.iter().map(|child| *child as usize);
            pending.extend(all.filter(|child| tape.slots[*child].span() > SCANNED));
            listed.insert(container, children);
        }
        Self(listed)
    }

    /// The child of `container` that is `inner`, or holds it.
    fn towards(&self, tape: &Tape, container: usize, inner: usize) -> Option<usize> {
        let Some(children) = self.0.get(&container) else {
            return tape.children(container).take_while(|child| *child <= inner).last();
        };
        let before = children.partition_point(|child| *child as usize <= inner);
        children[..before].last().map(|child| *child as usize)
    }
}

impl<'d> Node<'d> {
    /// The values on the way down from the root to this one, each with its key; an item has none.
    pub fn lineage(self) -> Vec<(Option<&'d str>, Node<'d>)> {
        let tape = &self.document.tape;
        let outline = self.document.outline.get_or_init(|| Outline::of(tape));
        let (mut lineage, mut parent) = (Vec::new(), self.document.root());
        while let Some(index) = outline.towards(tape, parent.index, self.index) {
            let key = (parent.kind() == Kind::Object).then(|| Node { index: index - 1, ..self }.text());
            parent = Node { index, ..self };
            lineage.push((key, parent));
        }
        lineage
    }
}

#[cfg(test)]
mod tests {
    use super::SCANNED;
    use crate::document::{Document, Node};

    fn check(node: Node<'_>, way: &mut Vec<(Option<String>, usize)>) {
        let found = node.lineage().into_iter().map(|(key, step)| (key.map(str::to_owned), step.id()));
        assert_eq!(Vec::from_iter(found), *way);
        let members = node.entries().map(|(key, value)| (Some(key.to_owned()), value));
        for (key, child) in members.chain(node.items().map(|item| (None, item))) {
            way.push((key, child.id()));
            check(child, way);
            way.pop();
        }
    }

    #[test]
    fn every_value_finds_its_way_through_small_and_large_containers() {
        let items = vec![r#"{"a": [], "b": [1, {"c": {}}]}"#; SCANNED / 4].join(",");
        for text in
            ["1".to_owned(), format!(r#"{{"x": 1, "y": [[{items}], 2, [{items}]], "z": {{"w": 3}}}}"#)]
        {
            check(Document::from_json(text).unwrap().root(), &mut Vec::new());
        }
    }
}
