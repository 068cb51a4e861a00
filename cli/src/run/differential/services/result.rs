//! What a service's starts come to.

use samediff_core::observation::access::Denial;
use samediff_core::report::differential::{Explored, Gap, GapKind, ServiceResult};
use samediff_core::report::{compare_starts, failed_alike};
use samediff_core::sides::Sides;
use samediff_core::words::counted;

use super::ServiceCheck;
use crate::config::routes::Route;
use crate::run::capture;

const FEWEST_FORBIDDEN_ROUTES: usize = 3;

impl ServiceCheck<'_> {
    /// Writes the snapshots too. `stopped` says why the run ended early, if it did.
    pub fn take_result(&mut self, stopped: Option<&str>) -> ServiceResult {
        self.settle_anonymous_reads();
        let (exploration, specs) = (self.conclude_exploring(stopped.is_some()), self.specs());
        let mut report = (self.snapshots.as_ref().map(Option::as_ref).both())
            .map(|snapshots| compare_starts(snapshots, specs.as_ref().map(Sides::as_ref), self.run.options));
        if let Some(report) = report.as_mut().filter(|_| !self.open_routes.is_empty()) {
            report.leave_open(&self.open_routes);
        }
        let masker = self.secrets.masker();
        report.iter_mut().for_each(|report| report.retrace(|index| self.steps_to(index, &masker)));
        if let (Some(report), Some(exploration)) = (&mut report, &exploration) {
            report.name_lines(exploration);
        }
        let snapshots = self.snapshots.as_ref().map(Option::as_ref).both();
        let failures = snapshots.map(failed_alike).unwrap_or_default();
        let explored = exploration.as_ref().zip(snapshots).map(|(exploration, snapshots)| {
            Explored::new(exploration, snapshots.head, report.as_ref(), self.run.options)
        });
        self.gaps.extend(self.denied_users());
        self.gaps.extend(self.context.gaps());
        let is_new = self.is_new() && self.snapshots.head.is_some();
        if is_new {
            self.gaps.retain(|gap| gap.kind == GapKind::Start);
        }

        for side in Sides::BOTH {
            let Some(mut snapshot) =
                self.snapshots[side].take().filter(|it| !it.routes.is_empty() || it.start_up.is_some())
            else {
                continue;
            };
            // With the run's rules, `compare` and the viewer reach the run's verdict from these files alone.
            snapshot.rules = self.run.options.rules_with(&snapshot.rules);
            snapshot.fail_on = self.run.options.fail_on_with(snapshot.fail_on);
            self.artifact(&format!("{}.snapshot.json", side.name()), capture::to_file(&mut snapshot));
        }
        let is_unexplored = self.service.explore.is_some() && explored.is_none();
        match stopped {
            _ if !self.gaps.is_empty() || is_new => {}
            Some(reason) if report.is_none() || is_unexplored => {
                self.gaps.push(Gap::new(GapKind::Stopped, reason))
            }
            None if report.is_none() => {
                self.gaps.push(Gap::new(GapKind::NotAllowed, "safety.allowCommands is not true"))
            }
            _ => {}
        }
        ServiceResult {
            name: self.service.name.clone(),
            artifacts: self.context.folder(),
            rerun_command: self.run.refs.rerun_command(if self.only.is_empty() {
                std::slice::from_ref(&self.context.id)
            } else {
                &self.only
            }),
            gaps: std::mem::take(&mut self.gaps),
            starts: self.context.starts(),
            report,
            failed_alike: failures.len(),
            explored,
            is_new,
        }
    }

    pub(super) fn is_new(&self) -> bool {
        self.run.fallback.is_new(&self.service.name)
    }

    /// Those who were turned away on both sides, which is the same whatever lies behind the routes.
    fn denied_users(&self) -> Vec<Gap> {
        let (Some(config), Some(snapshots)) =
            (&self.routes, self.snapshots.as_ref().map(Option::as_ref).both())
        else {
            return Vec::new();
        };
        let denial = |at: &usize| {
            snapshots
                .map(|snapshot| Denial::of_route(snapshot.routes.get(*at)?))
                .both()
                .map(|denials| denials.head)
        };
        let is_generated = self.service.routes.is_none() && self.service.record.is_none();
        let gap = |user: Option<&str>| {
            let is_own = |route: &Route| {
                route.user.as_deref() == user && !route.is_skipped() && route.expect.0.is_empty()
            };
            let asked = Vec::from_iter((0..config.routes.len()).filter(|at| is_own(&config.routes[*at])));
            let denials = Vec::from_iter(asked.iter().filter_map(denial));
            // A typed route may be meant to show that a user lacks one right, or that nobody gets in.
            let is_lost = match denials.first()? {
                _ if is_generated => 2 * denials.len() > asked.len(),
                Denial::Forbidden if asked.len() < FEWEST_FORBIDDEN_ROUTES => false,
                _ => user.is_some() && denials.len() == asked.len(),
            };
            let fix = match user {
                Some(user) if is_generated => format!("check the `headers` or the `login` of `{user}`"),
                Some(user) => {
                    format!("check the `headers` or the `login` of `{user}`, or give the routes an `expect`")
                }
                None => "give the service `users` with the headers or the login that it wants".to_owned(),
            };
            let reason = format!(
                "{} of {} got {}; {fix}",
                denials.len(),
                counted(asked.len(), "route"),
                denials[0].words()
            );
            is_lost.then(|| Gap::new(GapKind::Access, reason))
        };
        config.users.iter().map(|user| Some(user.name.as_str())).chain([None]).filter_map(gap).collect()
    }
}
