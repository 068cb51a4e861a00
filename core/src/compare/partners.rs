//! Which value of head's record the walk took for each value of base's.

use rustc_hash::FxHashMap;

use crate::document::Node;
use crate::sides::Sides;

/// By node ids. It holds only what the walk decided: the items of lists that differ, and members under other keys.
#[derive(Debug, Default)]
pub(crate) struct Partners(FxHashMap<usize, Option<usize>>);

impl Partners {
    pub(super) fn note(&mut self, base: Node<'_>, head: Option<Node<'_>>) {
        self.0.insert(base.id(), head.map(Node::id));
    }

    /// All pairs under `roots`. Where the walk had nothing to decide, members pair by key and items by index.
    pub(crate) fn all(&self, roots: Sides<Node<'_>>) -> FxHashMap<usize, usize> {
        let (mut pairs, mut pending) = (FxHashMap::default(), vec![roots]);
        while let Some(Sides { base, head }) = pending.pop() {
            pairs.insert(base.id(), head.id());

            let by_key = FxHashMap::from_iter(head.entries());
            let children = head.items().chain(head.entries().map(|(_, member)| member));
            let by_id = FxHashMap::from_iter(children.map(|child| (child.id(), child)));
            let members = base.entries().map(|(key, member)| (member, by_key.get(key).copied()));
            let items = base.items().zip(head.items().map(Some).chain(std::iter::repeat(None)));

            for (child, usual) in members.chain(items) {
                let partner = match self.0.get(&child.id()) {
                    Some(decided) => decided.and_then(|id| by_id.get(&id).copied()),
                    None => usual,
                };
                pending.extend(partner.map(|partner| Sides::new(child, partner)));
            }
        }
        pairs
    }
}
