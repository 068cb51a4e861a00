//! The quick way to read a snapshot. Bodies are most of the file, so they are only checked and
//! borrowed, and serde reads what is left of each route.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::{Entry, Snapshot, StoredBody};
use crate::Options;
use crate::document::Skimmer;
use crate::sides::Sides;

/// The bodies of the snapshot that was read first, by path. Most of them recur in the next.
pub(crate) type CheckedBodies<'a> = OnceLock<FxHashMap<&'a str, &'a str>>;

/// Nothing for a file with any fault, which serde then names.
pub(super) fn snapshot<'a>(text: &'a str, checked: &CheckedBodies<'a>) -> Option<Snapshot<'a>> {
    let mut reader = Reader { checked, bodies: FxHashMap::default() };
    let (mut skimmer, mut rest, mut routes) = (Skimmer::new(text), Rest::default(), Vec::new());
    skimmer.members(|skimmer, key| match key {
        r#""routes""# => {
            rest.push(key, "[]");
            skimmer.items(|skimmer| reader.entry(skimmer, true).map(|route| routes.push(route)))
        }
        _ => skimmer.value(None).map(|value| rest.push(key, value)),
    })?;
    skimmer.end()?;
    checked.get_or_init(|| reader.bodies);
    Some(Snapshot { routes, ..rest.read()? }).filter(|snapshot| !snapshot.routes.is_empty())
}

/// Lets head's routes point at base's bodies where they are equal, which spares every later comparison of the two.
/// Reading on two threads at once leaves that undone.
pub(crate) fn share_bodies<'a>(sides: Sides<&mut Snapshot<'a>>, options: &Options) {
    let borrowed = |route: &Entry<'a>| match route.body {
        Some(StoredBody(Cow::Borrowed(text))) => Some(text),
        _ => None,
    };
    let bodies =
        Vec::from_iter(sides.base.routes.iter().map(borrowed).zip(sides.head.routes.iter().map(borrowed)));
    let (first, second) = bodies.split_at(bodies.len() / 2);
    let shared = options.both(Sides::new(first, second), |half| {
        Vec::from_iter(
            half.iter().map(|(base, head)| base.filter(|base| head.is_some_and(|head| is_same(base, head)))),
        )
    });
    for (route, body) in sides.head.routes.iter_mut().zip(shared.into_iter().flatten()) {
        if let Some(body) = body {
            route.body = Some(StoredBody(body.into()));
        }
    }
}

/// At once, for a body that is shared.
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    std::ptr::eq(one, other) || one == other
}

struct Reader<'c, 'a> {
    checked: &'c CheckedBodies<'a>,
    bodies: FxHashMap<&'a str, &'a str>,
}

impl<'a> Reader<'_, 'a> {
    fn entry(&mut self, skimmer: &mut Skimmer<'a>, is_route: bool) -> Option<Entry<'a>> {
        let (mut rest, mut path, mut body, mut samples) = (Rest::default(), "", None, Vec::new());
        skimmer.members(|skimmer, key| {
            // A stand-in keeps the key, so that serde still refuses one that is repeated.
            let value = match key {
                r#""body""# => {
                    body = Some(skimmer.value(self.checked.get().and_then(|all| all.get(path).copied()))?);
                    "0"
                }
                r#""samples""# if is_route => {
                    skimmer.items(|skimmer| self.entry(skimmer, false).map(|sample| samples.push(sample)))?;
                    "[]"
                }
                _ => skimmer.value(None)?,
            };
            if key == r#""path""# {
                path = value;
            }
            rest.push(key, value);
            Some(())
        })?;
        let mut entry: Entry<'a> = rest.read()?;
        entry.samples.reserve_exact(samples.len());
        entry.samples.append(&mut samples);
        if let Some(body) = body {
            self.bodies.insert(path, body);
            entry.body = Some(StoredBody(body.into()));
        }
        Some(entry)
    }
}

const USUAL_REST_BYTES: usize = 1_000;

/// The members of an object that are left to serde.
#[derive(Default)]
struct Rest(String);

impl Rest {
    fn push(&mut self, key: &str, value: &str) {
        if self.0.is_empty() {
            self.0.reserve(USUAL_REST_BYTES);
        }
        self.0.extend([if self.0.is_empty() { "{" } else { "," }, key, ":", value]);
    }

    fn read<T: DeserializeOwned>(mut self) -> Option<T> {
        self.0.push_str(if self.0.is_empty() { "{}" } else { "}" });
        serde_json::from_str(&self.0).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::{CheckedBodies, Snapshot, snapshot};

    const SAMPLE: &str = r#"{"baseUrl": "h", "routes": [{"path": "/", "body": {"a": [1.5e3, "\u00e9\n", null]},
        "samples": [{"body": 12}, {}]}, {"path": "/n", "body": 12, "text": "x"}], "commit": "c"}"#;

    fn spelled(snapshot: Option<Snapshot<'_>>) -> Option<String> {
        snapshot.filter(|snapshot| !snapshot.routes.is_empty()).map(|snapshot| format!("{snapshot:?}"))
    }

    #[test]
    fn every_small_edit_of_a_file_is_read_as_serde_reads_it() {
        let edits = ["", "0", "e", " ", "\\", "\"", ",", "[", "]", "{", "}", ":", "\n", r#""body":1,"#];
        let places = (0..SAMPLE.len()).flat_map(|at| [(at, at), (at, at + 1)]);
        let texts: Vec<_> = places
            .flat_map(|(start, end)| edits.map(|edit| [&SAMPLE[..start], edit, &SAMPLE[end..]].concat()))
            .collect();
        let checked = CheckedBodies::new();
        assert!(snapshot(SAMPLE, &checked).is_some());
        for text in &texts {
            assert_eq!(spelled(snapshot(text, &checked)), spelled(serde_json::from_str(text).ok()), "{text}");
        }
    }
}
