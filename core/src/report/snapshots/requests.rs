//! The request behind each cause, as a command to send it again.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Report;
use crate::document::{Document, Json};
use crate::evidence::RoutePair;
use crate::observation::secrets::masks_as_variables;
use crate::observation::snapshot::Entry;
use crate::plan::{self, Reproducer, Standalone};
use crate::report::Findings;

/// The most routes that get a command of their own, beside those of the causes.
const MOST_ROUTES: usize = 1000;

/// From what the snapshots say was sent.
pub(super) fn add(report: &mut Findings, routes: &[RoutePair<'_>]) {
    let entries =
        routes.iter().filter_map(|route| Some((route.key, route.sides.head.or(route.sides.base)?.1)));
    let sent =
        FxHashMap::from_iter(entries.filter(|(_, it)| !it.skipped && !it.unsent && !it.method.is_empty()));
    report.requests = Some(sent.len());
    for cause in report.causes.iter_mut().chain(&mut report.accepted) {
        let request = cause.places.first().and_then(|place| sent.get(place.item.as_str()));
        cause.curl = curl(request.into_iter().map(|entry| as_sent(entry)).collect());
    }

    let mut further = FxHashSet::default();
    for cause in report.causes.iter().chain(&report.accepted) {
        further.extend(cause.item_names().into_iter().skip(1));
    }
    for item in report.items.iter_mut().filter(|item| further.contains(&*item.name)).take(MOST_ROUTES) {
        if let Some(entry) = sent.get(&*item.name) {
            item.curl = curl(vec![as_sent(entry)]);
        }
    }
}

impl Report {
    /// Puts in their place what a config knows better: `steps` gives those that lead to the route at an index.
    #[doc(hidden)]
    pub fn retrace(&mut self, steps: impl Fn(usize) -> Option<Standalone>) {
        let Findings { causes, accepted, items, .. } = &mut self.findings;
        // Of two items with one name, the first counts.
        let indexes = FxHashMap::from_iter(items.iter().enumerate().rev().map(|(at, it)| (&it.name, at)));
        for cause in causes.iter_mut().chain(accepted) {
            let at = cause.places.first().and_then(|place| indexes.get(&place.item).copied());
            cause.curl = at.and_then(&steps).map_or(std::mem::take(&mut cause.curl), |it| curl(it.requests));
        }

        for (at, item) in items.iter_mut().enumerate().filter(|(_, item)| !item.curl.is_empty()) {
            if let Some(steps) = steps(at) {
                item.curl = curl(steps.requests);
            }
        }
    }
}

fn curl(requests: Vec<plan::Route>) -> Vec<String> {
    Reproducer::new(Standalone { routes: Vec::new(), requests }, &Default::default()).curl
}

fn as_sent(entry: &Entry<'_>) -> plan::Route {
    let request = entry.request.clone().unwrap_or_default();
    let target =
        if entry.request.is_some() { &request.target } else { entry.path.as_deref().unwrap_or_default() };
    let body = Some(masks_as_variables(&request.body, "SECRET")).filter(|body| !body.is_empty());
    let as_json = |body: &str| {
        Some(Document::from_json(body).ok()?.root().to_json()).filter(|_| body.starts_with(['{', '[']))
    };
    let header =
        |(name, value): (&String, &String)| (name.clone(), masks_as_variables(value, &name.to_uppercase()));
    plan::Route {
        method: entry.method.to_ascii_uppercase(),
        path: masks_as_variables(target, "SECRET"),
        headers: request.headers.iter().map(header).collect(),
        body: body.map(|body| as_json(&body).unwrap_or_else(|| Json::of(&body))),
        follow: entry.redirects.as_ref().map(|hops| !hops.is_empty()),
        ..plan::Route::default()
    }
}
