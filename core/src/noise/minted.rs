//! Ids that a write brought into being, and which id of head answers to which id of base.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::ledger::Excuse;
use crate::document::mix;
use crate::observation::snapshot::Entry;

/// Shorter runs of letters and digits recur by chance.
const SHORTEST_PIECE: usize = 6;

/// When each long word first occurs in a snapshot. It is read only if a write's reply needs it.
pub(crate) struct FirstSeen<'s> {
    routes: &'s [Entry<'s>],
    /// Twice the route's index for its request, and one more for its reply.
    turns: OnceCell<FxHashMap<u64, usize>>,
}

fn pieces(text: &str) -> impl Iterator<Item = u64> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|piece| piece.len() >= SHORTEST_PIECE).map(mix)
}

impl<'s> FirstSeen<'s> {
    pub(crate) fn new(routes: &'s [Entry<'s>]) -> Self {
        Self { routes, turns: OnceCell::new() }
    }

    /// Whether no request so far, and no reply before that of this route, held `word`.
    pub(super) fn is_new(&self, word: &str, route: usize) -> bool {
        let turns = self.turns.get_or_init(|| self.index());
        let mut pieces = pieces(word).peekable();
        pieces.peek().is_none() || pieces.any(|piece| turns.get(&piece).is_none_or(|&turn| turn > 2 * route))
    }

    fn index(&self) -> FxHashMap<u64, usize> {
        let mut turns = FxHashMap::default();
        for (index, route) in self.routes.iter().enumerate() {
            let sent = route
                .request
                .iter()
                .flat_map(|sent| [&sent.target, &sent.body].into_iter().chain(sent.headers.values()));
            let hops = route.redirects.iter().flatten().map(|hop| &hop.headers);
            let received =
                (route.headers.iter().chain(hops).flat_map(|headers| headers.values()).chain(&route.text))
                    .map(String::as_str)
                    .chain(route.body.as_deref());
            let texts =
                sent.map(|text| (text.as_str(), 2 * index)).chain(received.map(|text| (text, 2 * index + 1)));
            for (text, turn) in texts {
                pieces(text).for_each(|piece| _ = turns.entry(piece).or_insert(turn));
            }
        }
        turns
    }
}

/// Values of base and head that were found to stand for one thing, wherever they recur.
#[derive(Default)]
pub(crate) struct Minted {
    by_base: RefCell<FxHashMap<String, (String, Excuse)>>,
    by_head: RefCell<FxHashMap<String, String>>,
}

impl Minted {
    pub(super) fn link(&self, base: &str, head: &str, excuse: &Excuse) {
        self.by_base.borrow_mut().entry(base.to_owned()).or_insert_with(|| (head.to_owned(), excuse.clone()));
        self.by_head.borrow_mut().entry(head.to_owned()).or_insert_with(|| base.to_owned());
    }

    /// Head's value for one of base, and the evidence that linked them.
    pub(crate) fn partner(&self, base: &str) -> Option<(String, Excuse)> {
        self.by_base.borrow().get(base).cloned()
    }

    pub(super) fn is_linked_in_head(&self, head: &str) -> bool {
        self.by_head.borrow().contains_key(head)
    }

    /// A hash that is equal for a value of base and its partner in head.
    pub(crate) fn identity(&self, text: &str) -> u64 {
        let by_head = self.by_head.borrow();
        mix(by_head.get(text).map_or(text, String::as_str))
    }
}
