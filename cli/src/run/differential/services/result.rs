//! What a service's starts come to.

use samediff_core::report::differential::{Explored, Gap, GapKind, ServiceResult};
use samediff_core::report::{compare_starts, failed_alike};
use samediff_core::sides::Sides;

use super::ServiceCheck;
use crate::run::capture;

impl ServiceCheck<'_> {
    /// Writes the snapshots too.
    pub fn take_result(&mut self) -> ServiceResult {
        let specs = self.specs();
        let mut report = (self.snapshots.as_ref().map(Option::as_ref).both())
            .map(|snapshots| compare_starts(snapshots, specs.as_ref().map(Sides::as_ref), self.run.options));
        let masker = self.secrets.masker();
        report.iter_mut().for_each(|report| report.retrace(|index| self.steps_to(index, &masker)));
        let snapshots = self.snapshots.as_ref().map(Option::as_ref).both();
        let failures = snapshots.map(failed_alike).unwrap_or_default();
        let explored = self.exploration.as_ref().zip(snapshots).map(|(exploration, snapshots)| {
            Explored::new(exploration, snapshots.head, report.as_ref(), self.run.options)
        });
        self.gaps.extend(self.fault_of_generated_routes(&failures).map(|it| Gap::new(GapKind::Access, it)));
        // The gaps of `self.surroundings` enter here.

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
        if report.is_none() && self.gaps.is_empty() {
            self.gaps.push(Gap::new(GapKind::NotAllowed, "safety.allowCommands is not true"));
        }
        ServiceResult {
            name: self.service.name.clone(),
            artifacts: self.folder(),
            rerun_command: self.run.refs.rerun_command(if self.only.is_empty() {
                std::slice::from_ref(&self.surroundings.id)
            } else {
                &self.only
            }),
            gaps: std::mem::take(&mut self.gaps),
            starts: self.starts,
            report,
            failed_alike: failures.len(),
            explored,
        }
    }

    /// A refusal at the door is the same whatever lies behind it.
    fn fault_of_generated_routes(&self, failures: &[u16]) -> Option<String> {
        let routes = self
            .routes
            .as_ref()
            .filter(|_| self.service.routes.is_none() && self.service.record.is_none())?;
        let asked = routes.routes.iter().filter(|route| !route.is_skipped()).count();
        let refused = failures.iter().filter(|status| **status == 401).count();
        let fix = match routes.users.first() {
            Some(user) => format!("check the `headers` or the `login` of `{}`", user.name),
            None => "give the service `users` with the headers or the login that it wants".to_owned(),
        };
        (2 * refused > asked)
            .then(|| format!("{refused} of the {asked} routes made from its contract got 401; {fix}"))
    }
}
