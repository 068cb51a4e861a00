//! What a service did beside replying. The calls to each upstream and the rows of each table become trees, and are
//! weighed as a body is.

mod calls;
mod ids;
mod rows;
mod starting_rows;

use std::collections::BTreeMap;

use super::classifier::Classifier;
use super::{Change, Finding, Outcome, Part, Want};
use crate::document::{Dialect, Json};
use crate::observation::sample::Samples;
use crate::observation::snapshot::Reply;
use crate::sides::Sides;

const STRAYS: &str =
    "calls or rows came when no request was waited on, in every start of a side; raise `rerun`";

type Replies<'r> = Samples<'r, Reply<'r>>;

impl Classifier<'_> {
    pub(super) fn effects(&mut self, replies: &Replies<'_>) -> Outcome {
        if replies.records().any(|reply| reply.scene.start.watched.is_none()) {
            return Outcome::default();
        }
        let sure = replies.iter().filter(|reply| reply.scene.start.watched.is_some_and(|it| !it.has_strays));
        let Some(replies) = Samples::new(sure.copied()) else {
            let wants = vec![("its calls and rows".to_owned(), Want::default())];
            return Outcome { wants, ..Outcome::unchecked(STRAYS) };
        };
        let mut outcome = self.calls(&replies);
        outcome.extend(self.tables(&replies));
        outcome.extend(self.rows(&replies));
        outcome.extend(self.starting_rows(&replies));
        outcome.findings.iter_mut().for_each(|finding| ids::tell_roles(finding, &replies));
        outcome
    }

    /// `tell` words a whole record that only base has, or else only head.
    fn records(
        &mut self,
        part: Part,
        name: &str,
        lists: &Samples<'_, Vec<Json>>,
        tell: impl Fn(bool, &str) -> String,
    ) -> Outcome {
        let trees = lists.map(|list| Json::of(&BTreeMap::from([(name, list)])));
        let mut outcome = self.trees(part, Dialect::Records, &trees.map(Json::as_str)).unwrap_or_default();
        for finding in outcome.findings.iter_mut().chain(&mut outcome.unsettled) {
            if finding.is_a_whole_effect() {
                let Sides { base, head } = finding.texts();
                let is_lost = finding.change == Change::ItemRemoved;
                finding.told = Some(Sides::twice(tell(is_lost, if is_lost { &base } else { &head })));
                finding.detail += &tell(is_lost, "");
                finding.rule = None;
            }
        }
        outcome
    }
}

impl Outcome {
    /// A value that the reply shows too is one change, wherever else it went.
    pub(super) fn extend_with_effects(&mut self, mut effects: Self) {
        for effect in std::mem::take(&mut effects.findings) {
            let mirrors = |shown: &&mut Finding| {
                let is_alike =
                    shown.name == effect.name || (shown.edit == effect.edit && !effect.edit.agree());
                shown.change == effect.change && !effect.is_a_whole_effect() && is_alike
            };
            match self.findings.iter_mut().find(mirrors) {
                Some(shown) => shown.folded.push(effect),
                None => effects.findings.push(effect),
            }
        }
        self.extend(effects);
    }
}
