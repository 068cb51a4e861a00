//! Two ids that were each seen once, and look as if their request brought them into being.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::document::{Class, Token, looks_random, mix};
use crate::evidence::facts::shape::{is_random, keeps_shape, mostly_differ, shared_ends, skeleton};
use crate::evidence::{Evidence, NoiseReason};
use crate::observation::snapshot::Entry;
use crate::sides::Sides;

const MINTED: NoiseReason =
    NoiseReason::assumed(Evidence::Minted, "assumed: a random id that was first seen in this reply");
pub(crate) const RECURS: NoiseReason =
    NoiseReason::assumed(Evidence::Minted, "assumed: it is a value that an earlier reply made");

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
    fn is_new(&self, word: &str, route: usize) -> bool {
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

/// One side's snapshot, and the index in it of the route at hand.
pub(crate) type History<'h> = (&'h FirstSeen<'h>, usize);

/// `name` is the key or header that holds the tokens.
pub(crate) fn guess(
    tokens: Sides<Token<'_>>,
    name: &str,
    history: Sides<History<'_>>,
) -> Option<NoiseReason> {
    let cores = cores(tokens);
    let is_minted = keeps_shape(&[tokens.base], &tokens.head)
        && are_random_ids(tokens, cores, name)
        && history.zip(cores).all(|((seen, route), core)| seen.is_new(core, *route));
    is_minted.then_some(MINTED)
}

/// The two words without a named part that both have.
fn cores<'t>(tokens: Sides<Token<'t>>) -> Sides<&'t str> {
    let texts = tokens.map(|token| token.text);
    let are_words = tokens.all(|token| token.class == Class::Word);
    let (start, end) = if are_words { shared_ends(&[texts.base, texts.head]) } else { (0, 0) };
    texts.map(|text| &text[start..text.len() - end])
}

fn are_random_ids(tokens: Sides<Token<'_>>, Sides { base: old, head: new }: Sides<&str>, name: &str) -> bool {
    let differing = old.bytes().zip(new.bytes()).filter(|(a, b)| a != b).count();
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let named_id = name.eq_ignore_ascii_case("id") || name.ends_with("_id") || name.ends_with("Id");
    match tokens.base.class {
        Class::Uuid | Class::Secret => tokens.all(is_random),
        _ if old.len() < 6 || differing < 4 => false,
        _ if is_digits(old) && is_digits(new) => old.len() >= 15 || named_id,
        _ if old.len() < 12 && skeleton(old) == skeleton(new) => false,
        _ => looks_random(old) || looks_random(new) || mostly_differ(old, new),
    }
}
