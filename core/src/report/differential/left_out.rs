//! What base's config checks and head's leaves out, as causes.

use crate::Options;
use crate::document::Json;
use crate::evidence::{Change, Standing};
use crate::report::causes::fingerprint::digest;
use crate::report::gate::{Gate, Places};
use crate::report::{Cause, Findings, Harm, Item, Part, Place, Status, Verdict};
use crate::rules::Rule;

/// One check that is no longer made, or made less thoroughly. It holds no secret.
#[derive(Debug, Clone, PartialEq)]
pub struct LeftOut {
    /// Such as ``the probe `build log` ``.
    pub check: String,
    /// Base's setting, and head's where it has one, so that accepting this accepts no other.
    pub settings: String,
}

struct Checks;

impl Places<&LeftOut> for Checks {
    /// A rule for a whole kind of change was written for behaviour, unless it names this kind.
    fn is_in_scope(&self, _: &&LeftOut, rule: &Rule) -> bool {
        rule.accept.is_some() || rule.kind.as_deref() == Some(Change::CheckRemoved.class().0)
    }

    fn kinds(&self, _: &&LeftOut) -> Vec<(&'static str, Harm)> {
        vec![Change::CheckRemoved.class()]
    }

    fn fingerprint(&self, all: &[&LeftOut]) -> String {
        digest(all.iter().map(|it| Json::of(&(&it.check, &it.settings)).as_str().to_owned()))
    }
}

/// Gives one status for each that fails the run.
pub(super) fn add_to(findings: &mut Findings, all: &[LeftOut], options: &Options) -> Vec<Status> {
    let (gate, mut statuses) = (Gate::new(options), Vec::new());
    for ruled in all.iter().flat_map(|left_out| gate.rule(vec![left_out], &Checks)) {
        let (check, (kind, harm)) = (&ruled.places[0].check, Change::CheckRemoved.class());
        let item = format!("Config: {check}");
        let place = Place { item: item.clone(), ..Place::default() };
        let summary = format!("head's config leaves out {check}");
        findings.enter(Cause::new(kind, harm, Part::Config, summary, vec![place]), &ruled);

        let verdict = match ruled.decision.standing() {
            Standing::Fails => Verdict::Changed,
            Standing::Noted => Verdict::Compatible,
            Standing::Accepted | Standing::Ignored => Verdict::Same,
        };
        super::merge::add_item(&mut findings.items, Item::new(item, verdict));
        statuses.extend((verdict == Verdict::Changed).then_some(Status::Changed));
    }
    statuses
}
