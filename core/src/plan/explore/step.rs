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
pub(crate) struct Step {
    pub target: usize,
    /// An index into the callers.
    pub caller: usize,
    /// By slot.
    pub(super) inputs: BTreeMap<usize, Given>,
    /// A link to a whole URL that stands for the path and the query, such as that of the next page.
    pub(super) url: Option<usize>,
    /// The resources that it named or made, and the series of steps that it was a part of.
    pub(super) resources: BTreeSet<usize>,
    pub(super) episode: usize,
    /// The resources that those name in turn, as a loan names its book.
    pub(super) kin: BTreeSet<usize>,
    /// In the walk, or in the latest trial that kept it.
    pub status: Option<u16>,
}

impl Step {
    pub fn got_through(&self) -> bool {
        self.status.is_some_and(|status| status < 400)
    }

    pub fn links(&self) -> impl Iterator<Item = usize> {
        let link = |given: &Given| if let Given::Link(link) = given { Some(*link) } else { None };
        self.inputs.values().filter_map(link).chain(self.url)
    }

    pub(super) fn ties(&self) -> BTreeSet<usize> {
        &self.resources | &self.kin
    }

    pub fn shares_a_resource(&self, other: &Self) -> bool {
        !self.resources.is_disjoint(&other.resources)
    }
}

/// A value in the reply to an earlier step.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Link {
    pub step: usize,
    /// As a route's `extract` spells it.
    pub extraction: String,
    pub variable: String,
    /// That of the resource whose id it is.
    pub kind: Option<String>,
    /// In the walk.
    pub value: Json,
    /// It came before any write, and is no secret or token, so it may be the same in every start.
    pub may_be_constant: bool,
    /// It proved to be, and so needs no step before it.
    pub is_constant: bool,
}

/// The steps of one start.
#[derive(Debug, Clone, Default)]
pub(crate) struct Session {
    pub steps: Vec<Step>,
    pub links: Vec<Link>,
    /// The service does not have its contract's base path before its own.
    pub(super) omits_base_path: bool,
    /// The first step that may have changed something.
    pub(super) first_write: Option<usize>,
}

/// Steps of one session, by their index in it. They may be plainer than those that were walked.
pub(crate) type Script = BTreeMap<usize, Step>;

impl Session {
    /// The steps whose replies `step` takes values from.
    pub fn suppliers<'s>(&'s self, step: &'s Step) -> impl Iterator<Item = usize> {
        step.links().map(|link| &self.links[link]).filter(|link| !link.is_constant).map(|link| link.step)
    }

    /// Whether a step met the service as it was started.
    pub fn is_before_any_write(&self, step: usize) -> bool {
        self.first_write.is_none_or(|first| step <= first)
    }

    /// Whether what a step's reply held was there from the start.
    pub(super) fn shows_the_seed(&self, step: usize) -> bool {
        self.is_before_any_write(step + 1)
    }

    pub(super) fn is_seeded(&self, link: usize) -> bool {
        self.shows_the_seed(self.links[link].step)
    }

    /// These steps, and all that they take values from.
    pub fn script(&self, steps: impl IntoIterator<Item = usize>) -> Script {
        let (mut script, mut due) = (Script::new(), Vec::from_iter(steps));
        while let Some(index) = due.pop() {
            if script.insert(index, self.steps[index].clone()).is_none() {
                due.extend(self.suppliers(&self.steps[index]));
            }
        }
        script
    }

    /// `script` without some steps, and without those that then lack a value.
    pub fn without(&self, script: &Script, is_dropped: impl Fn(usize) -> bool) -> Script {
        let mut kept = Script::new();
        for (index, step) in script {
            if !is_dropped(*index) && self.suppliers(step).all(|supplier| kept.contains_key(&supplier)) {
                kept.insert(*index, step.clone());
            }
        }
        kept
    }

    /// The same links, with those of `script` numbered only where two would share a name.
    pub fn with_plain_names(&self, script: &Script) -> Self {
        let (mut links, mut counts) = (self.links.clone(), BTreeMap::<String, usize>::new());
        for at in BTreeSet::from_iter(script.values().flat_map(Step::links)) {
            let stem = links[at].variable.rsplit_once('_').unwrap_or_default().0.to_owned();
            let count = counts.entry(stem.clone()).or_default();
            *count += usize::from(!links[at].is_constant);
            links[at].variable = if *count > 1 || stem.is_empty() { format!("{stem}_{count}") } else { stem };
        }
        Self { steps: Vec::new(), links, ..*self }
    }

    /// One route for each step, which extracts what the later ones need.
    pub fn routes(&self, script: &Script, catalog: &Catalog<'_>, callers: &[Option<String>]) -> Vec<Route> {
        let mut routes: BTreeMap<_, _> =
            script.iter().map(|(at, step)| (*at, self.route(step, catalog, callers))).collect();
        for link in script.values().flat_map(Step::links).map(|link| &self.links[link]) {
            if let Some(supplier) = routes.get_mut(&link.step).filter(|_| !link.is_constant) {
                supplier.extract.insert(link.variable.clone(), link.extraction.clone());
            }
        }
        routes.into_values().collect()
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
