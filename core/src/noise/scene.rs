//! Where and when an observation was made.

use std::cmp::Reverse;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// One capture, or one run of a probe.
#[derive(Debug, Default)]
pub(crate) struct Run {
    /// The spellings of its origin and folder, for the tokenizer.
    pub places: Vec<(String, u8)>,
    pub port: Option<String>,
    /// Milliseconds since 1970.
    pub started_at: Option<i64>,
}

impl Run {
    pub(crate) fn new(base_url: &str, folders: &[String], started_at: Option<i64>) -> Self {
        const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
        let (scheme, rest) = base_url.split_once("://").unwrap_or_default();
        let host = rest.split('/').next().unwrap_or_default();
        let origin = format!("{scheme}://{host}");
        let encoded = utf8_percent_encode(&origin, COMPONENT).to_string();
        let mut places: Vec<_> = folders.iter().map(|folder| (folder.clone(), 0)).collect();
        if !host.is_empty() {
            places.extend([
                (base_url.trim_end_matches('/').into(), 1),
                (origin, 1),
                (encoded, 2),
                (host.into(), 3),
            ]);
        }
        places.retain(|(place, _)| !place.is_empty());
        places.sort_by_key(|(place, _)| Reverse(place.len()));
        Self { places, port: host.rsplit_once(':').map(|(_, port)| port.to_owned()), started_at }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Scene<'r> {
    pub run: &'r Run,
    /// From sending to the reply, in milliseconds since 1970. Old snapshots have none.
    pub window: Option<(i64, i64)>,
}

impl Scene<'_> {
    pub(crate) fn shares_run_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.run, other.run)
    }
}

/// A value with the scene in which it was observed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seen<'r, T> {
    pub value: T,
    pub scene: Scene<'r>,
}

impl<'r, T> Seen<'r, T> {
    /// Another value from the same scene.
    pub(crate) fn with<U>(&self, value: U) -> Seen<'r, U> {
        Seen { value, scene: self.scene }
    }
}
