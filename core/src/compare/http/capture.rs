//! A snapshot made ready for comparing: its routes by key, and the scene of each reply.

use rustc_hash::FxHashMap;

use crate::noise::{Run, Scene, Seen};
use crate::observation::snapshot::{Reply, Snapshot};
use crate::report::InputDigest;

pub(super) struct Capture<'c> {
    pub snapshot: &'c Snapshot<'c>,
    pub digest: InputDigest,
    pub keys: Vec<String>,
    indexes: FxHashMap<String, usize>,
    run: Run,
}

impl<'c> Capture<'c> {
    pub(super) fn new(snapshot: &'c Snapshot<'c>, digest: InputDigest) -> Self {
        let keys = snapshot.keys();
        let started_at =
            snapshot.routes.iter().filter_map(|route| Some(route.replies().next()?.window()?.0)).min();
        let run = Run::new(&snapshot.base_url, &snapshot.folders, started_at);
        Self { snapshot, digest, indexes: keys.iter().cloned().zip(0..).collect(), keys, run }
    }

    pub(super) fn index_of(&self, key: &str) -> Option<usize> {
        self.indexes.get(key).copied()
    }

    /// Whether behavior-diff wrote it.
    pub(super) fn is_old(&self) -> bool {
        self.snapshot.format_version.is_none()
    }

    pub(super) fn replies(&self, route: usize) -> impl Iterator<Item = Seen<'_, Reply<'_>>> {
        self.snapshot.routes[route]
            .replies()
            .map(|value| Seen { value, scene: Scene { run: &self.run, window: value.window() } })
    }
}
