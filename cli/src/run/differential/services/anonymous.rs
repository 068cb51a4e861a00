//! Each read that is asked as a user is also asked as nobody, so that a guard which head has lost is a cause.

use std::num::NonZeroU32;

use samediff_core::explore::NOBODY;
use samediff_core::observation::access::{Denial, is_logout};
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::sides::Sides;

use super::ServiceCheck;
use crate::config::capture::CaptureConfig;
use crate::config::routes::Route;

/// What the name of such a route ends in.
pub(super) const SUFFIX: &str = " as nobody";

/// The reads that the first starts are asked after the config's routes.
pub(super) struct AnonymousReads {
    /// How many routes come before them.
    first: usize,
    routes: Vec<Route>,
    /// For each, whether it stays a route. Nothing until the first starts have been compared.
    kept: Option<Vec<bool>>,
}

impl AnonymousReads {
    pub fn of(config: &CaptureConfig) -> Self {
        let is_nobodys = |route: &&Route| route.user.as_deref() == Some(NOBODY);
        let is_due = |it: &&Route| {
            it.user.is_some() && !is_nobodys(it) && it.is_read() && !it.is_skipped() && !is_logout(&it.path)
        };
        let mut routes = Vec::<Route>::new();
        for route in config.routes.iter().filter(is_due) {
            let is_alike =
                |it: &Route| (&it.method, &it.path, &it.body) == (&route.method, &route.path, &route.body);
            if !config.routes.iter().filter(is_nobodys).chain(&routes).any(is_alike) {
                routes.push(Route {
                    name: Some(route.label() + SUFFIX),
                    user: Some(NOBODY.to_owned()),
                    repeat: NonZeroU32::new(1),
                    expect: Default::default(),
                    extract: Default::default(),
                    until: None,
                    render: None,
                    ..route.clone()
                });
            }
        }
        Self { first: config.routes.len(), routes, kept: None }
    }

    pub fn after(&self, mut config: CaptureConfig) -> CaptureConfig {
        config.routes.truncate(self.first);
        config.routes.extend_from_slice(&self.routes);
        config
    }

    fn trim(&self, snapshot: &mut Snapshot<'_>) {
        if snapshot.routes.len() == self.first + self.routes.len() {
            let mut keeps = std::iter::repeat_n(&true, self.first).chain(self.kept.iter().flatten());
            snapshot.routes.retain(|_| keeps.next() == Some(&true));
        }
        snapshot.restarts.iter_mut().for_each(|restart| self.trim(restart));
    }
}

impl ServiceCheck<'_> {
    /// Those that base refused and head answered become routes. The others leave no trace.
    pub(super) fn settle_anonymous_reads(&mut self) {
        let Some((reads, config)) = self.anonymous_reads.as_mut().zip(self.routes.as_mut()) else { return };
        if reads.kept.is_none() {
            let is_opened = |at: usize| {
                let entries = self.snapshots.as_ref().map(|it| it.as_ref()?.routes.get(at)).both();
                entries.is_some_and(|Sides { base, head }| {
                    let is_refused = |entry| {
                        Denial::of_route(entry).is_some()
                            || entry.status == Some(404)
                            || entry.has_only_errors()
                    };
                    is_refused(base) && !is_refused(head) && head.status.is_some_and(|status| status < 400)
                })
            };
            let kept = Vec::from_iter((reads.first..).take(reads.routes.len()).map(is_opened));
            config.routes.extend(
                reads.routes.iter().zip(&kept).filter(|(_, it)| **it).map(|(route, _)| route.clone()),
            );
            reads.kept = Some(kept);
        }
        self.snapshots.as_mut().into_iter().flatten().for_each(|snapshot| reads.trim(snapshot));
    }
}
