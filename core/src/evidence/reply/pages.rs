//! A route as a browser showed it.

use rustc_hash::FxHashMap;

use super::Replies;
use crate::compare::screenshot::PictureError;
use crate::compare::screenshot::{Marked, Shots};
use crate::document::Dialect;
use crate::evidence::classifier::{Classifier, Mode};
use crate::evidence::profile::{Look, Stability};
use crate::evidence::{Change, Evidence, Finding, Images, NoiseReason, Outcome, Part, Place, SetAside};
use crate::observation::sample::{Samples, Scene, Seen};
use crate::observation::snapshot::Page;
use crate::sides::{Side, Sides};

const SUBJECT: &str = "screenshot";
const REGION: NoiseReason =
    NoiseReason::new(Evidence::Varied, "the region varied on base, or shows text that is noise");

impl Classifier<'_> {
    pub(super) fn pages(&mut self, replies: &Replies<'_>) -> Outcome {
        let records = replies.records().map(|reply| reply.value.page());
        if let Some(error) = records.iter().flatten().find_map(|page| page.error.as_ref()) {
            return Outcome::unchecked(error);
        }
        let Some(rendered) = replies.part(|reply| Some((reply.page()?, reply.dom()?, reply.pictured_page())))
        else {
            return Outcome::default();
        };
        // The browser opens the page after the reply has come.
        let scenes: Vec<_> =
            rendered.iter().map(|it| Scene { window: it.value.0.window(), ..*it.scene }).collect();
        let pages = rendered.iter().zip(&scenes).map(|(it, scene)| Seen { value: it.value, scene });
        let Some(pages) = Samples::new(pages) else { return Outcome::default() };

        let mut outcome = self.text(Part::Page, &[Dialect::Html], &pages.map(|(_, dom, _)| *dom));
        let pictured = pages.part(|(.., pictured)| *pictured);
        let screenshots = pictured.map(|pages| self.screenshots(&pages, outcome.findings.is_empty()));
        let faults = pages.map(|(page, ..)| {
            serde_json::json!({"uncaught errors": page.errors, "failed requests": page.failed_requests})
                .to_string()
        });
        outcome
            .extend(self.trees(Part::Page, Dialect::Json, &faults.map(String::as_str)).unwrap_or_default());
        match screenshots {
            Some(Ok(screenshots)) => outcome.extend(screenshots),
            Some(Err(fault)) => outcome.extend(Outcome::unchecked(fault.to_string())),
            None => {}
        }
        outcome.titled(|| "The rendered page".to_owned())
    }

    /// What varied on base is set aside by region. Whether anything is left is then weighed like any label.
    fn screenshots(&self, pages: &Samples<'_, &Page>, text_is_noise: bool) -> Result<Outcome, PictureError> {
        let mut outcome = Outcome::default();
        if pages.map(|page| &page.screenshot).agree() {
            return Ok(outcome);
        }
        let mut shots = Shots::new(pages[0].value)?;
        for page in &pages.of(Side::Base)[1..] {
            shots.cover_variation(page.value)?;
        }

        let text_is_noise = text_is_noise && self.mode != Mode::Bare;
        let mut compared = FxHashMap::default();
        for page in pages.of(Side::Head) {
            if !compared.contains_key(&page.value.screenshot) {
                compared.insert(&page.value.screenshot, shots.against(page.value, text_is_noise)?);
            }
        }
        let covered = compared[&pages.records().head.value.screenshot].covered_regions();
        outcome.noise =
            vec![SetAside::new(REGION, Part::Screenshot, SUBJECT.to_owned(), Sides::twice("")); covered];

        let differs =
            pages.map_seen(|page| page.side() == Side::Head && compared[&page.value.screenshot].differs());
        if !differs.agree() {
            // A picture that differs only now and then slipped like a timing does.
            let weighed = self.weigh_keys(&differs, Look::Number, Stability::Firm);
            let shown = &compared[&pages[weighed.witness(&differs).head].value.screenshot];
            self.enter(&weighed, finding(shown.marked()), &mut outcome);
        }
        Ok(outcome)
    }
}

fn finding(change: Marked) -> Finding {
    let Marked { summary, path, identity, lettering, pictures, marked } = change;
    let images = Images { before: pictures.base, after: pictures.head, marked };
    Finding {
        place: Place { path, images: Some(Box::new(images)), ..Place::default() },
        detail: identity,
        lettering,
        ..Finding::new(Part::Screenshot, Change::Value, SUBJECT, Sides::new(String::new(), summary))
    }
}
