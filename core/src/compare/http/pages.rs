//! A route as a browser showed it.

use crate::body::Dialect;
use crate::compare::finding::Outcome;
use crate::compare::samples::{Samples, compare_as};
use crate::compare::texts::compare_text;
use crate::compare::walk::Context;
use crate::report::Part;
use crate::snapshot::{Page, Reply};

pub(super) fn compare_pages(context: Context<'_>, replies: &Samples<'_, Reply<'_>>) -> Outcome {
    let records = replies.records().map(|reply| reply.page());
    if let Some(error) = records.iter().flatten().find_map(|page| page.error.as_ref()) {
        return Outcome::unchecked(error);
    }
    let Some(mut pages) = replies.part(|reply| reply.page().filter(|page| page.error.is_none())) else {
        return Outcome::default();
    };
    for page in pages.base.iter_mut().chain(&mut pages.head) {
        page.scene.window = Page::window(page.value);
    }
    let mut outcome =
        compare_text(context, Part::Page, &[Dialect::Html], &pages.map(|page| page.dom.as_str()));
    let faults = pages.map(|page| {
        serde_json::json!({"uncaught errors": page.errors, "failed requests": page.failed_requests})
            .to_string()
    });
    outcome.extend(
        compare_as(context, Part::Page, Dialect::Json, &faults.map(String::as_str)).unwrap_or_default(),
    );
    outcome
}
