//! Which environment variable each secret came from, for tags that do not depend on its value.

use std::collections::{BTreeMap, BTreeSet};

use super::mask::variable_tag;
use super::spellings;

/// The order decides between two sources of one value: a whole value first, and then by name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    extent: Extent,
    variable: String,
    place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Whole,
    Part,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// The token in `Bearer …`.
    Within { start: usize, end: usize },
    /// The password in `Basic …`.
    Decoded(String),
}

impl Source {
    /// Where `secret`, one of those `found` in a variable's `value`, came from.
    pub fn of<'f>(
        secret: &'f str,
        variable: &str,
        value: &str,
        found: impl Iterator<Item = &'f str>,
    ) -> Self {
        let mut written =
            found.filter(|other| value.contains(other) && spellings(other).contains(&secret.into()));
        let written = written.next().unwrap_or(secret);
        let place = match value.find(written) {
            Some(start) => Place::Within { start, end: start + written.len() },
            None => Place::Decoded(written.to_owned()),
        };
        let extent = if written.trim() == value.trim() { Extent::Whole } else { Extent::Part };
        Self { extent, variable: variable.to_owned(), place }
    }
}

/// The tag of each secret. Parts are numbered in order, since an offset would tell a length.
pub(super) fn tags(sources: &BTreeMap<String, Source>) -> BTreeMap<&str, String> {
    let parts: BTreeSet<_> = sources.values().filter(|source| source.extent == Extent::Part).collect();
    let tag = |source: &Source| {
        let mut siblings = parts.iter().filter(|part| part.variable == source.variable);
        variable_tag(&source.variable, siblings.position(|part| *part == source).map(|index| index + 1))
    };
    sources.iter().map(|(secret, source)| (secret.as_str(), tag(source))).collect()
}
