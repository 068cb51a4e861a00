//! A route as a browser showed it.

use crate::compare::finding::{Change, Finding, Outcome};
use crate::compare::samples::{Samples, compare_as};
use crate::compare::screenshot::Shots;
use crate::compare::texts::compare_text;
use crate::compare::walk::Context;
use crate::document::Dialect;
use crate::noise::{Excuse, SetAside};
use crate::observation::snapshot::{Page, Reply};
use crate::report::{Evidence, Part, Place};

const SUBJECT: &str = "screenshot";

pub(super) fn compare_pages(context: Context<'_>, replies: &Samples<'_, Reply<'_>>) -> Outcome {
    let records = replies.records().map(|reply| reply.page());
    if let Some(error) = records.iter().flatten().find_map(|page| page.error.as_ref()) {
        return Outcome::unchecked(error);
    }
    let Some(mut pages) = replies.part(|reply| reply.page().zip(reply.dom())) else {
        return Outcome::default();
    };
    for page in pages.base.iter_mut().chain(&mut pages.head) {
        page.scene.window = Page::window(page.value.0);
    }
    let mut outcome = compare_text(context, Part::Page, &[Dialect::Html], &pages.map(|(_, dom)| *dom));
    let screenshots =
        compare_screenshots(context, &pages.map(|(page, _)| *page), outcome.findings.is_empty());
    let faults = pages.map(|(page, _)| {
        serde_json::json!({"uncaught errors": page.errors, "failed requests": page.failed_requests})
            .to_string()
    });
    outcome.extend(
        compare_as(context, Part::Page, Dialect::Json, &faults.map(String::as_str)).unwrap_or_default(),
    );
    outcome.extend(screenshots);
    outcome
}

fn compare_screenshots(context: Context<'_>, pages: &Samples<'_, &Page>, text_is_noise: bool) -> Outcome {
    let [before, after] = pages.records();
    let again: Vec<_> = pages.base[1..].iter().filter(|_| !context.strict).map(|page| page.value).collect();
    let shots = Shots { before, after, again: &again, text_is_noise: text_is_noise && !context.strict };
    let (change, set_aside) = match shots.compare() {
        Ok(compared) => (compared.change, compared.set_aside),
        Err(fault) => return Outcome::unchecked(fault),
    };
    let excuse = Excuse::new(Evidence::Varied, "the region varied on before, or shows text that is noise");
    let noise = SetAside::new(excuse, Part::Screenshot, SUBJECT.to_owned(), ["", ""]);
    let finding = change.map(|change| Finding {
        place: Place { path: change.path, images: Some(Box::new(change.images)), ..Place::default() },
        detail: change.identity,
        ..Finding::new(Part::Screenshot, Change::Value, SUBJECT, [String::new(), change.summary])
    });
    Outcome { findings: finding.into_iter().collect(), noise: vec![noise; set_aside], unchecked: None }
}
