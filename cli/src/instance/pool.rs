//! Spares: starts that are made ahead, each in a worktree of its own, and that a later round asks.

use std::time::{Duration, Instant};

use super::{Logs, ServiceContext, Start};
use crate::parallel;
use crate::run::differential::workspace::Workspace;
use anyhow::Result;

/// With these, the last five rounds of a confirmation start at once.
const MOST_SPARES: usize = 4;
/// About what it takes to copy a small file and to remove it again.
const COPY_TIME: Duration = Duration::from_micros(100);
const CORES_VARIABLE: &str = "SAMEDIFF_CORES";

pub type Started<'s> = (Result<Start<'s>>, Logs);

/// The spares of one side of a service.
#[derive(Default)]
pub struct Pool<'r> {
    spares: Vec<Spare<'r>>,
    /// A spare did not start, so the service may not bear a second copy of itself.
    has_failed: bool,
    /// How long the side's first start took.
    start_time: Option<Duration>,
}

struct Spare<'r> {
    /// Among the copies of its side's worktree.
    index: usize,
    start: Start<'r>,
    logs: Logs,
}

impl<'r> Pool<'r> {
    /// How many spares it would start beside the next start. None, if copying the worktree takes longer than a start.
    pub fn room(&self, workspace: &Workspace<'_>) -> usize {
        let copy_time = COPY_TIME.saturating_mul(workspace.saved_files().try_into().unwrap_or(u32::MAX));
        if !self.is_empty() || self.has_failed || self.start_time < Some(copy_time) {
            return 0;
        }
        let given = std::env::var(CORES_VARIABLE).ok().and_then(|text| text.parse().ok());
        let cores = given.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        (cores.saturating_sub(1) / 2).min(MOST_SPARES)
    }

    pub fn is_empty(&self) -> bool {
        self.spares.is_empty()
    }

    /// A fresh start, and where it runs. Without a spare, it starts one in `workspace`, and a spare in each unused copy.
    pub fn take<'t, 's>(
        &mut self,
        context: &'r ServiceContext<'r>,
        workspace: &'t Workspace<'s>,
    ) -> (&'t Workspace<'s>, Started<'r>) {
        while let Some(Spare { index, start, mut logs }) = self.spares.pop() {
            if start.server.exit_code().is_none() {
                logs.earlier_starts = context.count_start(workspace.side);
                return (&workspace.copies[index], (Ok(start), logs));
            }
            _ = start.stop(None, &mut logs);
        }

        let start_in = |workspace: &Workspace<'_>| {
            let mut logs = Logs::default();
            (Start::new(context, workspace, &mut logs), logs)
        };
        let unused = Vec::from_iter(workspace.copies.iter().enumerate().filter(|(_, copy)| !copy.is_used()));
        let began = Instant::now();
        let (own, ahead) = parallel::join(
            || start_in(workspace),
            || parallel::map(&unused, unused.len(), |(index, copy)| (*index, start_in(copy))),
        );
        self.start_time.get_or_insert(began.elapsed());

        for (index, (start, logs)) in ahead {
            match start {
                Ok(start) => self.spares.push(Spare { index, start, logs }),
                Err(_) => self.has_failed = true,
            }
        }
        if self.has_failed {
            self.end();
        }
        (workspace, own)
    }

    /// Spares that were never asked leave no trace in the report.
    pub fn end(&mut self) {
        std::thread::scope(|scope| {
            for Spare { start, mut logs, .. } in self.spares.drain(..) {
                scope.spawn(move || _ = start.stop(None, &mut logs));
            }
        });
    }
}
