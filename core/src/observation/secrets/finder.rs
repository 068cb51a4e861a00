//! Finding many strings in a text at once.
//!
//! A reply may bring 100,000 tokens. An automaton for those takes seconds to build, and a sorted list does not.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// No string that is looked for is shorter.
const OPENING: usize = 6;
/// A find may overlap this much of the end of another. Without a bound, `aaaa…` would take quadratic time.
const OVERLAP: usize = 256;

pub(super) struct Finder<T> {
    sorted: Vec<(String, T)>,
    /// Where in the list those stand that open so.
    openings: FxHashMap<[u8; OPENING], Range<usize>>,
}

impl<T> Finder<T> {
    /// Of equal strings, the first counts.
    pub(super) fn new(mut strings: Vec<(String, T)>) -> Self {
        // Comparing the openings first spares most visits to the heap.
        let opening = |string: &str| {
            string.bytes().chain([0; 8]).take(8).fold(0_u64, |all, byte| all << 8 | u64::from(byte))
        };
        strings.sort_by_cached_key(|(string, _)| opening(string));
        for run in strings.chunk_by_mut(|a, b| opening(&a.0) == opening(&b.0)) {
            run.sort_by(|a, b| a.0.cmp(&b.0));
        }
        strings.dedup_by(|a, b| a.0 == b.0);
        let mut openings = FxHashMap::<_, Range<usize>>::default();
        for (at, (string, _)) in strings.iter().enumerate() {
            if let Some(opening) = string.as_bytes().first_chunk() {
                openings.entry(*opening).or_insert(at..at).end = at + 1;
            }
        }
        Self { sorted: strings, openings }
    }

    /// At each place in `text`, the longest string that `counts`. Finds are in order, and may overlap.
    pub(super) fn find(
        &self,
        text: &[u8],
        counts: impl Fn(Range<usize>, &T) -> bool,
    ) -> Vec<(Range<usize>, &T)> {
        let (mut found, mut start) = (Vec::new(), 0);
        while let Some(opening) = text[start..].first_chunk().filter(|_| !self.sorted.is_empty()) {
            let mut next = start + 1;
            if let Some(among) = self.openings.get(opening) {
                let mut finds = self
                    .prefixes(among.clone(), &text[start..])
                    .map(|(length, value)| (start..start + length, value));
                if let Some((range, value)) = finds.find(|(range, value)| counts(range.clone(), value)) {
                    next = next.max(range.end.saturating_sub(OVERLAP));
                    found.push((range, value));
                }
            }
            start = next;
        }
        found
    }

    /// The strings with which `text` starts, longest first, each as its length and value.
    fn prefixes<'f>(&'f self, among: Range<usize>, mut text: &[u8]) -> impl Iterator<Item = (usize, &'f T)> {
        let mut left = &self.sorted[among];
        std::iter::from_fn(move || {
            while text.len() >= OPENING {
                let ((nearest, value), before) =
                    left[..left.partition_point(|(string, _)| string.as_bytes() <= text)].split_last()?;
                // Any earlier string that starts `text` also starts the nearest one.
                let shared = nearest.bytes().zip(text).take_while(|(a, b)| a == *b).count();
                (left, text) = (before, &text[..shared]);
                if shared == nearest.len() {
                    return Some((shared, value));
                }
            }
            None
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_finds_what_trying_each_string_finds(strings in prop::collection::vec("[ab]{6,9}", 0..60), text in "[ab]{0,80}") {
            let counts = |length: usize| length != 8;
            let longest = |start: usize| {
                let lengths = strings.iter().filter(|string| text[start..].starts_with(*string)).map(String::len);
                Some(start..start + lengths.filter(|length| counts(*length)).max()?)
            };
            let finder = super::Finder::new(strings.iter().map(|string| (string.clone(), ())).collect());
            let found = finder.find(text.as_bytes(), |range, ()| counts(range.len()));
            prop_assert!(found.into_iter().map(|(range, ())| range).eq((0..text.len()).filter_map(longest)));
        }
    }
}
