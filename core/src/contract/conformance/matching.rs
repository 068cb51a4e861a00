//! Which operation a recorded request went to.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::contract::model::{Contract, Operation, Trigger, template};
use crate::observation::snapshot::Entry;

pub(crate) struct Router<'d> {
    /// By method and number of steps: each template with its operation, the most specific first.
    templates: FxHashMap<(&'d str, usize), Vec<(String, &'d Operation<'d>)>>,
}

impl<'d> Router<'d> {
    pub fn new(contract: &'d Contract<'d>) -> Self {
        let mut templates: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for operation in contract.operations.iter().filter(|operation| operation.trigger == Trigger::Client) {
            // A service on a loopback port often has no gateway in front to add the base path.
            for base in operation.servers.base_paths.iter().map(String::as_str).chain([""]) {
                let whole = template(&format!("{base}{}", without_query(operation.path)));
                templates
                    .entry((operation.method.as_str(), steps(&whole).count()))
                    .or_default()
                    .push((whole, operation));
            }
        }
        for list in templates.values_mut() {
            list.sort_by_cached_key(|(whole, _)| {
                (steps(whole).map(|step| step.contains("{}")).collect::<Vec<_>>(), Reverse(whole.len()))
            });
        }
        Self { templates }
    }

    pub fn find(&self, base_url: &str, entry: &Entry<'_>) -> Option<&'d Operation<'d>> {
        let sent = entry.request.as_ref().map(|request| &request.target).filter(|target| !target.is_empty());
        self.operation(base_url, &entry.method, sent.or(entry.path.as_ref())?)
    }

    pub fn operation(&self, base_url: &str, method: &str, target: &str) -> Option<&'d Operation<'d>> {
        let target = without_query(target);
        let whole = if target.contains("://") {
            path_of(target).to_owned()
        } else {
            format!("{}{target}", path_of(base_url).trim_end_matches('/'))
        };
        let method = method.to_ascii_uppercase();
        [whole.as_str(), target].into_iter().find_map(|path| {
            let count = steps(path).count();
            let candidates = self.templates.iter().find(|(key, _)| **key == (method.as_str(), count))?.1;
            let fitting = || {
                candidates.iter().filter(|(template, _)| {
                    steps(template).zip(steps(path)).all(|(own, step)| fits(own, step))
                })
            };
            let exact = fitting().find(|(template, _)| template.ends_with('/') == path.ends_with('/'));
            exact.or_else(|| fitting().next()).map(|(_, operation)| *operation)
        })
    }
}

fn without_query(target: &str) -> &str {
    target.split(['?', '#']).next().unwrap_or_default()
}

fn path_of(url: &str) -> &str {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    after_scheme.find('/').map_or("", |start| &after_scheme[start..])
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|step| !step.is_empty())
}

/// Whether one step of a path fits a step of a template, such as `{}.json`.
fn fits(template: &str, step: &str) -> bool {
    let Some((start, rest)) = template.split_once("{}") else { return template == step };
    let (middle, end) = rest.rsplit_once("{}").unwrap_or(("", rest));
    let inner =
        step.strip_prefix(start).and_then(|step| step.strip_suffix(end)).filter(|inner| !inner.is_empty());
    inner.is_some_and(|inner| {
        middle.split("{}").try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
    })
}
