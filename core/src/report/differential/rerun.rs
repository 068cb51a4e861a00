//! When base should run again, and when such a run is no evidence.

use std::collections::BTreeSet;

use crate::Report;
use crate::document::Json;
use crate::observation::snapshot::Entry;
use crate::report::Cause;

/// Whether base should run again after `reruns` reruns. One is enough for ids and times, but a short
/// duration often comes out equal twice. Its look only asks for more evidence, and excuses nothing.
pub fn needs_rerun(report: &Report, reruns: usize) -> bool {
    const MOST_RERUNS: usize = 5;
    let causes = &report.findings.causes;
    causes.iter().any(|cause| reruns == 0 || (reruns < MOST_RERUNS && may_be_timing(cause)))
}

fn may_be_timing(cause: &Cause) -> bool {
    const HINTS: &str =
        "s ms us µs ns sec secs seconds millis time took elapsed duration latency uptime real";
    let without_digits = |value: &Option<Json>| {
        value.as_ref().map(|json| json.to_text().replace(|c: char| c.is_ascii_digit() || c == '.', ""))
    };
    let is_hint = |word: &str| {
        HINTS.split(' ').any(|hint| word.eq_ignore_ascii_case(hint))
            || ["Ms", "Time", "Seconds"].iter().any(|end| word.ends_with(end))
    };
    cause.places.first().is_some_and(|place| {
        let value = place.after.as_ref().map(Json::to_text).unwrap_or_default();
        let around = [&place.path, &place.leading, &*value, &place.trailing];
        without_digits(&place.before) == without_digits(&place.after)
            && around.iter().flat_map(|text| text.split(|c: char| !c.is_alphabetic())).any(is_hint)
    })
}

/// The routes whose status in a rerun of base is none that base gave, each as `POST /users: 201, then 409`.
pub fn leaked_routes(base: &[Entry<'_>], rerun: &[Entry<'_>]) -> Vec<String> {
    let statuses = |route: &Entry<'_>| -> BTreeSet<u16> {
        std::iter::once(route).chain(&route.samples).filter_map(|reply| reply.status).collect()
    };
    let leaked = |(base, rerun): (&Entry<'_>, &Entry<'_>)| {
        let (first, second) = (base.status?, rerun.status?);
        let route = format!("{} {}", base.method, base.path.as_deref()?);
        statuses(base).is_disjoint(&statuses(rerun)).then(|| format!("{route}: {first}, then {second}"))
    };
    base.iter().zip(rerun).filter_map(leaked).collect()
}
