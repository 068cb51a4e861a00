//! What comes after a service's routes are settled: exploring, and its coverage.

use anyhow::Result;
use samediff_core::experiment::Preparation;
use samediff_core::experiment::explore::{Brief, Exploration, Lab, Purpose, explore};
use samediff_core::observation::patch::Patch;
use samediff_core::report::differential::{Gap, GapKind};
use samediff_core::sides::{Side, Sides};

use super::ServiceCheck;
use crate::config::explore::Explore;
use crate::config::routes::CaptureConfig;
use crate::run::capture;
use crate::run::differential::lab::{ServiceLab, Subject};
use crate::run::differential::rounds::{Stages, go_on};
use crate::run::differential::selection::means_route;
use crate::run::differential::standalone::{planned, without_secrets};

impl ServiceCheck<'_> {
    pub(super) fn explore_and_measure(&mut self, stages: &mut Stages<'_, '_>) -> Result<()> {
        // A route that is typed needs no exploring.
        let how = self
            .service
            .explore
            .as_ref()
            .filter(|_| self.only.is_empty() || !self.only.iter().all(|it| self.has_route(it)));
        go_on()?;
        let is_due = self.gaps.is_empty() && (how.is_some() || self.meter.is_some());
        let Some(routes) = is_due.then(|| self.routes_to_prepare()).flatten() else { return Ok(()) };
        let (settings, mut meter) = (self.settings(1), self.meter.take());
        let needs_a_start = meter.as_mut().is_some_and(|meter| meter.wants_an_interrupt());
        let subject = Subject { surroundings: &self.surroundings, routes: &routes, settings: &settings };
        let mut lab = ServiceLab::new(subject, stages, meter.as_mut());

        let explored = match how {
            Some(how) => self.explore(how, &routes, self.run.patch()?, &mut lab).map(Some),
            None if needs_a_start => {
                let started =
                    lab.start(Side::Head, Preparation::Restore, Purpose::Replay(routes.routes.len()));
                started.and_then(|()| lab.stop()).map(|_| None)
            }
            None => Ok(None),
        };
        Sides::BOTH.into_iter().for_each(|side| self.starts[side] += lab.starts[side]);
        drop(lab);
        match (explored, meter.as_ref().map(|meter| &meter.lines)) {
            (Err(fault), _) => self.gaps.push(Gap::new(GapKind::Exploring, fault)),
            (Ok(exploration), lines) => {
                self.gaps.extend(
                    lines
                        .and_then(|it| it.as_ref().err())
                        .map(|fault| Gap::new(GapKind::Coverage, format!("`coverage`: {fault}"))),
                );
                self.exploration = exploration;
            }
        }
        if let Some(exploration) = self.exploration.as_mut().filter(|_| !self.only.is_empty()) {
            exploration.narrow(|operation| {
                self.only.iter().any(|it| means_route(it, &self.service.name, operation))
            });
        }
        self.gaps.extend(self.exploration.iter_mut().flat_map(|it| std::mem::take(&mut it.gaps)));
        self.meter = meter;
        self.save_evidence();
        Ok(())
    }

    /// The routes, for the state that they leave.
    fn routes_to_prepare(&self) -> Option<CaptureConfig> {
        let mut routes = self.routes.clone().filter(|_| self.snapshots.all(Option::is_some))?;
        // The steps that exploring reports are not to need a suite.
        if self.service.explore.is_some() {
            routes.routes.truncate(routes.routes.len().saturating_sub(self.recorded));
        }
        routes.routes.iter_mut().for_each(|route| route.render = None);
        let mut timed_out = (0..).map(|index| self.timed_out_on_both_sides(index));
        routes.routes.retain(|_| timed_out.next() == Some(false));
        Some(routes)
    }

    fn explore(
        &self,
        how: &Explore,
        routes: &CaptureConfig,
        patch: &Patch,
        lab: &mut dyn Lab,
    ) -> Result<Exploration, String> {
        let unusable = || {
            let fault = self.contract.iter().flatten().find_map(|read| read.as_ref().err());
            format!(
                "it cannot be explored without its contract: {}",
                fault.map_or("a side has none", String::as_str)
            )
        };
        let (specs, masker) = (self.specs().ok_or_else(unusable)?, self.run.secrets.masker());
        let typed = Vec::from_iter(
            self.routes
                .iter()
                .flat_map(|all| &all.routes)
                .map(|route| without_secrets(planned(route, routes), &masker)),
        );
        let brief = Brief {
            settings: how.settings(routes, self.contract_route(), self.service.reset.is_some()),
            contracts: specs.as_ref(),
            patch,
            routes: &typed,
            snapshots: self.snapshots.as_ref().map(Option::as_ref).both().ok_or("it was not started")?,
            most_starts: self.service.rerun.most_starts(),
            options: self.run.options,
        };
        Ok(explore(&brief, lab))
    }

    fn save_evidence(&mut self) {
        let evidence =
            self.exploration.as_mut().map(|it| std::mem::take(&mut it.evidence)).unwrap_or_default();
        for (mut snapshots, number) in evidence.into_iter().zip(1..) {
            for side in Sides::BOTH {
                let name = format!("explored-{number}/{}.snapshot.json", side.name());
                self.artifact(&name, capture::to_file(&mut snapshots[side]));
            }
        }
    }
}
