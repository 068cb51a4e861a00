//! What the walk sent, kept so that it can be sent again: steps whose values are literals or links to replies.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog::{Catalog, Target};
use super::slots::Place;
use crate::document::{Document, Json};
use crate::plan::Route;
use crate::plan::wire::{self, Draft};

/// The value of one slot.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Given {
    Literal(Json),
    /// An index into the session's links.
    Link(usize),
    /// The slots in it, of this variant.
    Parts(usize),
    /// A list of its first item, this many times.
    Repeated(usize),
    /// A body that is not what its type says.
    Raw(&'static str),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::explore) struct Step {
    pub target: usize,
    /// An index into the callers.
    pub caller: usize,
    /// By slot.
    pub(super) inputs: BTreeMap<usize, Given>,
    /// A link to a whole URL that stands for the path and the query, such as that of the next page.
    pub(super) url: Option<usize>,
    /// The resources that it named or made.
    pub(super) resources: BTreeSet<usize>,
}

impl Step {
    pub fn links(&self) -> impl Iterator<Item = usize> {
        let link = |given: &Given| if let Given::Link(link) = given { Some(*link) } else { None };
        self.inputs.values().filter_map(link).chain(self.url)
    }
}

/// A value in the reply to an earlier step.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::explore) struct Link {
    pub step: usize,
    /// As a route's `extract` spells it.
    pub extraction: String,
    pub variable: String,
    /// In the walk.
    pub value: Json,
    /// It came before any write, and looks as if every start has it.
    pub is_constant: bool,
}

/// The steps of one start.
#[derive(Debug, Clone, Default)]
pub(in crate::explore) struct Session {
    pub steps: Vec<Step>,
    pub links: Vec<Link>,
    /// The service does not have its contract's base path before its own.
    pub(super) omits_base_path: bool,
    /// The first step that may have changed something.
    pub(super) first_write: Option<usize>,
}

impl Session {
    /// Whether a step met the service as it was started.
    pub fn is_before_any_write(&self, step: usize) -> bool {
        self.first_write.is_none_or(|first| step <= first)
    }

    /// Whether what a step's reply held was there from the start.
    pub(super) fn shows_the_seed(&self, step: usize) -> bool {
        self.is_before_any_write(step + 1)
    }

    pub(super) fn route(&self, step: &Step, catalog: &Catalog<'_>, callers: &[Option<String>]) -> Route {
        let (target, mut draft) = (&catalog.targets[step.target], Draft::default());
        let base = if self.omits_base_path { "" } else { &target.operation.servers.base_paths[0] };
        let mut path = format!("{base}{}", wire::path(target.operation));
        for (at, given) in &step.inputs {
            let slot = &target.slots[*at];
            match slot.place {
                Place::Path(_) => {
                    path = path.replacen(
                        &format!("{{{}}}", slot.name),
                        &self.pieces(target, *at, given).concat(),
                        1,
                    );
                }
                Place::Parameter(one) => draft.place(one.location, one.name, self.pieces(target, *at, given)),
                Place::Condition => draft.place("header", slot.name, self.pieces(target, *at, given)),
                Place::Body => self.add_body(step, *at, catalog, &mut draft),
                Place::Field { .. } | Place::Item { .. } => {}
            }
        }
        let mut route = draft.finish(&target.operation.method, path);
        if let Some(link) = step.url {
            route.path = placeholder(&self.links[link]);
        }
        // A redirect could lead to what is excluded, or to another host.
        Route {
            name: Some(target.operation.name.clone()),
            user: callers[step.caller].clone(),
            follow: Some(false),
            ..route
        }
    }

    fn pieces(&self, target: &Target<'_>, at: usize, given: &Given) -> Vec<String> {
        let slot = &target.slots[at];
        let value = match given {
            Given::Link(link) if self.links[*link].is_constant => &self.links[*link].value,
            Given::Link(link) if slot.is_in_path() || slot.is_header() => {
                return vec![placeholder(&self.links[*link])];
            }
            Given::Link(link) => {
                return vec![format!(
                    "{}={}",
                    wire::percent_encoded(slot.name),
                    placeholder(&self.links[*link])
                )];
            }
            Given::Literal(value) => value,
            _ => return Vec::new(),
        };
        match (slot.place, Document::from_json(value.as_str())) {
            (Place::Path(Some(one)) | Place::Parameter(one), Ok(document)) => {
                wire::pieces(one, document.root())
            }
            (Place::Path(_), _) => vec![wire::percent_encoded(&value.to_text())],
            _ => vec![value.to_text().into_owned()],
        }
    }

    fn add_body(&self, step: &Step, at: usize, catalog: &Catalog<'_>, draft: &mut Draft) {
        let target = &catalog.targets[step.target];
        let Some(media) = target.media else { return };
        let json = self.json(step, target, at);
        let is_written = !matches!(step.inputs[&at], Given::Raw(_))
            && Document::from_json(json.as_str())
                .is_ok_and(|it| draft.set_body(media, it.root(), &catalog.shapes).is_ok());
        if !is_written {
            draft.route.body = Some(Json::of(&json));
            draft.route.headers.insert("Content-Type".to_owned(), media.essence().into_owned());
        }
    }

    fn json(&self, step: &Step, target: &Target<'_>, at: usize) -> String {
        let inside = step.inputs.keys().filter(|inner| target.slots[**inner].holder() == Some(at));
        let mut parts = inside.map(|inner| match target.slots[*inner].place {
            Place::Field { .. } => format!(
                "{}:{}",
                Json::of(target.slots[*inner].name).as_str(),
                self.json(step, target, *inner)
            ),
            _ => self.json(step, target, *inner),
        });
        match &step.inputs[&at] {
            Given::Literal(value) => value.as_str().to_owned(),
            Given::Link(link) if self.links[*link].is_constant => self.links[*link].value.as_str().to_owned(),
            Given::Link(link) => Json::of(&placeholder(&self.links[*link])).as_str().to_owned(),
            Given::Raw(text) => (*text).to_owned(),
            Given::Repeated(times) => {
                format!("[{}]", vec![parts.next().unwrap_or_default(); *times].join(","))
            }
            Given::Parts(_) if target.slots[at].form == super::slots::Form::List => {
                format!("[{}]", Vec::from_iter(parts).join(","))
            }
            Given::Parts(_) => format!("{{{}}}", Vec::from_iter(parts).join(",")),
        }
    }
}

fn placeholder(link: &Link) -> String {
    format!("{{{{vars.{}}}}}", link.variable)
}
