//! The operations and inputs that a service is known to have. It grows during a run, and nothing here sends.
//!
//! Each source has a file: `contract`, `graphql`, `source`, `routes`, `replies` with `pages`, and `conventions`. None is trusted,
//! since a guess costs one request. `linker` says which inputs name which kind of resource.

pub(crate) mod contract;
pub(crate) mod conventions;
pub(crate) mod domain;
pub(crate) mod graphql;
mod kinds;
mod linker;
mod operation;
mod pages;
pub(crate) mod replies;
pub(crate) mod routes;
pub(crate) mod source;
pub(crate) mod suggestion;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use operation::{Operation, Origin, Parameter};

use crate::contract::model::template;
use crate::plan::Route;
use crate::plan::step::{OperationId, Step, parts_of};
use crate::plan::value::is_steady;
use crate::plan::wire::Call;
use crate::words::names_request;
use linker::Linker;

/// More paths that differ only in their last segment are those of one operation.
const MOST_SIBLINGS: usize = 12;
const ROUTES_TO_SETTLE_A_SPELLING: usize = 3;

#[derive(Default)]
pub(crate) struct Catalog {
    pub operations: Vec<Operation>,
    pub linker: Linker,
    /// Requests that a source gave. They may hold values that only make sense where they were found.
    pub examples: BTreeMap<OperationId, Vec<Step>>,
    pub has_contract: bool,
    /// Where the service serves its contract.
    pub contract_path: Option<String>,
    /// By method, and path without the names of its parameters.
    indexes: BTreeMap<(String, String), OperationId>,
    /// For a declared route that is tried with and without a prefix: its file, and whether this one has the prefix.
    spellings: BTreeMap<OperationId, (String, bool)>,
    /// How many operations of each such spelling the service has shown.
    confirmed_spellings: BTreeMap<(String, bool), usize>,
    exclude: Vec<String>,
    is_read_only: bool,
}

impl std::ops::Index<OperationId> for Catalog {
    type Output = Operation;

    fn index(&self, id: OperationId) -> &Operation {
        &self.operations[id.0]
    }
}

impl std::ops::IndexMut<OperationId> for Catalog {
    fn index_mut(&mut self, id: OperationId) -> &mut Operation {
        &mut self.operations[id.0]
    }
}

impl Catalog {
    pub fn new(exclude: &[String], is_read_only: bool) -> Self {
        Self { exclude: exclude.to_vec(), is_read_only, ..Self::default() }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = OperationId> + Clone + use<> {
        (0..self.operations.len()).map(OperationId)
    }

    /// One that is known already only gains the other's origins and parameters.
    pub fn add(&mut self, mut operation: Operation) -> OperationId {
        let key = (operation.method.clone(), operation.shape());
        if let Some(id) = self.indexes.get(&key).copied() {
            self[id].absorb(operation);
            return id;
        }

        if self.exclude.iter().any(|pattern| operation.is_named_by(pattern)) {
            operation.left_out = Some("`exclude` names it".to_owned());
        } else if self.is_read_only && !operation.is_read {
            operation.left_out = Some("`writes` is false".to_owned());
        } else if operation.path.contains("#/") && operation.encoding.graphql.is_none() {
            operation.left_out = Some("it was guessed from a field of GraphQL, which has no path".to_owned());
        }
        let is_only_in_head = || {
            crate::contract::source::METHODS
                .iter()
                .filter_map(|it| self.get(&it.to_uppercase(), &operation.path))
                .map(|id| self[id].is_new)
                .reduce(|a, b| a && b)
        };
        operation.is_new |= operation.is_guess
            && !operation.origins.contains(&Origin::Replies)
            && is_only_in_head() == Some(true);
        operation.is_the_contract = Some(&operation.path) == self.contract_path.as_ref();
        self.linker.learn(&operation);
        self.indexes.insert(key, OperationId(self.operations.len()));
        self.operations.push(operation);
        OperationId(self.operations.len() - 1)
    }

    /// Whether only a guess speaks for an operation, in a service that has a contract.
    pub fn is_beside_the_contract(&self, id: OperationId) -> bool {
        self.has_contract && self[id].origins.first() >= Some(&Origin::Convention)
    }

    /// Whether a guess has the prefix though its file's other routes go without, or the other way round.
    pub fn is_misspelled(&self, id: OperationId) -> bool {
        let Some((file, has_prefix)) = self.spellings.get(&id) else { return false };
        let count =
            |has_prefix| self.confirmed_spellings.get(&(file.clone(), has_prefix)).copied().unwrap_or(0);
        self[id].is_guess
            && self[id].origins.first() >= Some(&Origin::Declaration)
            && count(!has_prefix) >= ROUTES_TO_SETTLE_A_SPELLING * (1 + count(*has_prefix))
    }

    pub fn confirm(&mut self, id: OperationId) {
        self.operations[id.0].is_guess = false;
        if let Some(spelling) = self.spellings.get(&id) {
            *self.confirmed_spellings.entry(spelling.clone()).or_default() += 1;
        }
        self.linker.learn(&self.operations[id.0]);
    }

    /// What a parameter that follows a path takes.
    pub fn kind_below(&self, path: &str) -> Option<String> {
        self[self.get("GET", &format!("{path}/{{id}}"))?].kinds_in_path().pop()
    }

    /// The kinds that a path takes, as far as more than a convention says so.
    pub fn kinds_in_paths(&self) -> BTreeSet<String> {
        let is_sure = |it: &&Operation| !it.is_guess || it.origins.first() <= Some(&Origin::Declaration);
        self.operations.iter().filter(is_sure).flat_map(Operation::kinds_in_path).collect()
    }

    pub fn rename_kind(&mut self, old: &str, new: &str) {
        self.operations.iter_mut().filter(|it| it.kind == old).for_each(|it| new.clone_into(&mut it.kind));
    }

    /// The operation with this method on a template.
    pub fn get(&self, method: &str, path: &str) -> Option<OperationId> {
        self.indexes.get(&(method.to_owned(), template(path))).copied()
    }

    /// The template that a path fits best, under any method.
    pub fn template_of(&self, path: &str) -> Option<&str> {
        let depth = path.matches('/').count();
        let fits = |it: &&Operation| {
            let differs = |(own, other): (&str, &str)| !own.contains('{') && own != other;
            // A guess that is all parameters fits everything, and so says nothing.
            let is_blank =
                it.is_guess && it.path.split('/').all(|own| own.is_empty() || own.starts_with('{'));
            !it.path.split('/').zip(path.split('/')).any(differs)
                && it.path.matches('/').count() == depth
                && (!is_blank || it.path == path)
                && parts_of(path, &it.path).is_some()
        };
        let best = self.operations.iter().filter(fits).min_by_key(|it| {
            let is_unanswered = it.is_guess && it.origins.iter().all(|origin| *origin == Origin::Convention);
            (it.path.matches('{').count(), is_unanswered, std::cmp::Reverse(template(&it.path).len()))
        });
        best.map(|it| it.path.as_str())
    }

    /// The step that sends a route, under an operation that is added if it is new.
    pub fn step_of(&mut self, route: &Route, method: &str, origin: Origin) -> Step {
        let path = route.path.split('?').next().unwrap_or_default();
        let template = self.template_of(path).map_or_else(|| self.generalised(path), str::to_owned);
        let operation = self.add(Operation::guess(method, &template, origin));
        Step { operation, ..Step::from_route(route, &self[operation].path) }
    }

    pub fn add_example(&mut self, step: Step) {
        const MOST_EXAMPLES: usize = 8;
        let known = self.examples.entry(step.operation).or_default();
        if known.len() < MOST_EXAMPLES && known.iter().all(|it| it.input_names() != step.input_names()) {
            known.push(step);
        }
    }

    /// Those of `exclude` that name no operation.
    pub fn idle_pattern(&self) -> Option<&str> {
        let is_idle = |pattern: &&String| !self.operations.iter().any(|it| it.is_named_by(pattern));
        self.exclude.iter().find(is_idle).map(String::as_str)
    }

    /// A path with a parameter in place of each segment that looks like an id.
    fn generalised(&self, path: &str) -> String {
        let mut template = String::new();
        for segment in path.split('/').skip(1) {
            let (stem, extension) = segment.split_at(segment.rfind('.').unwrap_or(segment.len()));
            let is_version = stem.len() < 4 && stem.starts_with('v');
            let is_mixed =
                stem.len() > 5 && stem.chars().skip(1).filter(char::is_ascii_uppercase).count() > 1;
            let is_id =
                is_mixed || (stem.ends_with(|c: char| c.is_ascii_digit()) && !is_version) || !is_steady(stem);
            if is_id || stem.starts_with('{') || (!stem.is_empty() && self.is_crowded(&template)) {
                let number = Some(template.matches('{').count() + 1).filter(|it| *it > 1);
                template +=
                    &format!("/{{id{}}}{extension}", number.map(|it| it.to_string()).unwrap_or_default());
            } else {
                template += &format!("/{segment}");
            }
        }
        template
    }

    fn is_crowded(&self, parent: &str) -> bool {
        let linked = self.operations.iter().filter(|it| it.origins.iter().eq(&[Origin::Replies]));
        let below = linked.filter_map(|it| it.path.strip_prefix(parent)?.split(['/', '.']).nth(1));
        !parent.is_empty() && BTreeSet::from_iter(below).len() >= MOST_SIBLINGS
    }
}

impl Operation {
    /// A pattern may leave out the base path, as a contract's paths do.
    fn is_named_by(&self, pattern: &str) -> bool {
        let own = self.name.split_once(' ').map_or("", |(_, path)| path);
        let is_its_field = |call: &Call| {
            names_request(pattern, call.keyword, own) || names_request(pattern, "POST", &call.endpoint)
        };
        [&self.path, own].iter().any(|path| names_request(pattern, &self.method, path))
            || self.encoding.graphql.as_ref().is_some_and(is_its_field)
    }
}

/// The transport and the users set these, or they would reroute the request.
pub fn is_own_header(name: &str) -> bool {
    const OWN: [&str; 9] = [
        "authorization",
        "connection",
        "content-length",
        "content-type",
        "cookie",
        "expect",
        "host",
        "transfer-encoding",
        "upgrade",
    ];
    OWN.iter().any(|own| own.eq_ignore_ascii_case(name))
}
