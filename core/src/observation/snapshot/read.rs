//! Opening a snapshot, and refusing a file that only resembles one.

use rustc_hash::FxHashMap;

use super::{CheckedBodies, Entry, SNAPSHOT_VERSION, Snapshot, skim};
use crate::document::Document;
use crate::{Error, Input};

const ADVICE: &str = "make one with `samediff capture`";

impl<'a> Snapshot<'a> {
    /// `text` is the text of `file`.
    pub(crate) fn read(file: Input<'_>, text: &'a str, checked: &CheckedBodies<'a>) -> Result<Self, Error> {
        let is_object = text.trim_start().starts_with('{');
        let snapshot = match skim::snapshot(text, checked).map_or_else(|| serde_json::from_str(text), Ok) {
            Ok(snapshot) if is_object => snapshot,
            Err(error) if is_object => return Err(unreadable(file, text, &error)),
            _ if text.trim().is_empty() => return Err(file.error(format!("the file is empty; {ADVICE}"))),
            _ => {
                let other = file.error(format!("this is not a snapshot, which is a JSON object; {ADVICE}"));
                let is_near_miss = text.trim_start().starts_with(['/', '`']);
                let syntax = is_near_miss.then(|| Document::from_json(text).err()).flatten();
                return Err(syntax.map_or(other.on_line(1), |syntax| syntax.in_file(file.name)));
            }
        };
        if let Some(version) = snapshot.format_version.filter(|&version| version > SNAPSHOT_VERSION) {
            return Err(Error::too_new(file.name, version, SNAPSHOT_VERSION));
        }
        if snapshot.routes.is_empty() && snapshot.start_up.is_none() {
            return Err(
                file.error(format!("there are no `routes`, so this is no snapshot to compare; {ADVICE}"))
            );
        }
        let faulty =
            snapshot.routes.iter().enumerate().find_map(|(index, route)| Some((index, route.fault()?)));
        let Some((index, fault)) = faulty else { return Ok(snapshot) };
        let line = |document: Document<'_>| Some(document.root().get("routes")?.items().nth(index)?.line());
        let line = Document::from_json(text).ok().and_then(line);
        Err(file.error(format!("routes[{index}] {fault}; {ADVICE}")).on_line(line.unwrap_or(1)))
    }

    /// Each route's key: its name, else its method and path, with ` #2` on a repeat.
    pub(crate) fn keys(&self) -> Vec<String> {
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        let key = |route: &Entry<'_>| {
            let path = route.path.as_deref().unwrap_or_default();
            let plain =
                route.name.clone().unwrap_or_else(|| format!("{} {path}", route.method.to_ascii_uppercase()));
            let mut key = plain.clone();
            // A name may itself end in ` #2`, so a numbered key can be taken too.
            while counts.contains_key(&key) {
                let count = counts.entry(plain.clone()).and_modify(|count| *count += 1).or_default();
                key = format!("{plain} #{count}");
            }
            counts.insert(key.clone(), 1);
            key
        };
        self.routes.iter().map(key).collect()
    }
}

impl Entry<'_> {
    fn fault(&self) -> Option<&'static str> {
        match self {
            Self { path: None, .. } => Some("has no `path`"),
            Self { method, .. } if method.is_empty() => Some("has no `method`"),
            Self { skipped: true, .. } | Self { error: Some(_), .. } => None,
            Self { status: None, .. } => {
                Some("has no `status` and no `error`, so this is a capture config and not a snapshot")
            }
            Self { body: None, .. } => Some("has a `status` but no `body`"),
            _ => None,
        }
    }
}

/// The likeliest cause first: bad JSON, a later format, and only then a wrong key.
fn unreadable(file: Input<'_>, text: &str, error: &serde_json::Error) -> Error {
    let version = match Document::from_json(text) {
        Ok(document) => document.root().get("formatVersion").and_then(|version| version.text().parse().ok()),
        Err(syntax) => return syntax.in_file(file.name),
    };
    match version.filter(|&version| version > SNAPSHOT_VERSION) {
        Some(version) => Error::too_new(file.name, version, SNAPSHOT_VERSION),
        None => {
            let cause = crate::error::in_plain_words(error);
            file.error(format!("this is not a snapshot ({cause}); {ADVICE}")).at(error.line(), error.column())
        }
    }
}
