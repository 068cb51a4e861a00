//! Paths, webhooks and callbacks as one list of operations.

use std::sync::Arc;

use super::{Loader, servers};
use crate::Error;
use crate::contract::model::{Gaps, Operation, ParameterKey, Servers, Trigger, Version};
use crate::contract::source::METHODS;
use crate::contract::source::Spot;
use crate::document::Kind;

/// Path items that could not be read, each with the reason.
type Unread<'d> = Vec<(&'d str, String)>;

/// How many path items one chain of `$ref`s may pass.
const LONGEST_CHAIN: usize = 100;

/// A path item's own members, then those of each item that its `$ref`s lead through.
struct PathItem<'d> {
    path: &'d str,
    layers: Vec<Spot<'d>>,
}

impl<'d> PathItem<'d> {
    fn operations(&self) -> Vec<(String, Spot<'d>)> {
        let mut found: Vec<(String, Spot<'d>)> = Vec::new();
        for layer in self.layers.iter().rev() {
            let fixed = layer
                .entries()
                .filter(|(key, _)| METHODS.iter().any(|method| method.eq_ignore_ascii_case(key)));
            for (method, at) in fixed.chain(layer.map("additionalOperations")) {
                found.retain(|(other, _)| !other.eq_ignore_ascii_case(method));
                found.push((method.to_ascii_uppercase(), at));
            }
        }
        found
    }
}

impl<'d> Loader<'d> {
    pub(super) fn operations(&mut self) -> Result<(Vec<Operation<'d>>, Unread<'d>), Error> {
        let sections = [
            ("paths", Trigger::Client),
            ("x-ms-paths", Trigger::Client),
            ("webhooks", Trigger::Webhook),
            ("x-webhooks", Trigger::Webhook),
        ];
        if ["paths", "webhooks", "components", "definitions"].iter().all(|key| self.root.get(key).is_none()) {
            return Err(Error::new(
                self.root.file.name,
                "the document has no `paths`, so there is nothing to compare",
            ));
        }
        let (mut operations, mut unread) = (Vec::new(), Vec::new());
        for (key, trigger) in sections {
            let Some(section) = self.root.get(key) else { continue };
            let section =
                self.resolver.follow(section).map_err(|problem| section.error(problem.to_string()))?;
            if !matches!(section.node.kind(), Kind::Object | Kind::Null) {
                return Err(section
                    .error(format!("`{key}` must be a map, not of type {}", section.node.kind().name())));
            }
            let items =
                section.entries().filter(|(path, _)| trigger == Trigger::Webhook || !path.starts_with("x-"));
            for (path, at) in items {
                match self.path_item(path, at) {
                    Ok(item) => self.add_operations(&item, &trigger, &mut operations),
                    Err(problem) => unread.push((path, problem.to_string())),
                }
            }
        }
        Ok((operations, unread))
    }

    /// Follows `$ref`s, and notes one that leads nowhere as a problem of the operation in hand.
    pub(super) fn follow(&mut self, at: Spot<'d>) -> Option<Spot<'d>> {
        let target = self.resolver.follow(at).and_then(must_be_a_map);
        target.map_err(|problem| self.problems.push(problem.to_string())).ok()
    }

    fn path_item(&mut self, path: &'d str, at: Spot<'d>) -> Result<PathItem<'d>, Error> {
        at.node.warm();
        must_be_a_map(self.resolver.follow(at)?)?;
        let mut layers = vec![at];
        while let Some(reference) = layers[layers.len() - 1].get("$ref") {
            if layers.len() > LONGEST_CHAIN {
                return Err(
                    at.error(format!("this path is past the limit of {LONGEST_CHAIN} `$ref`s in a row"))
                );
            }
            layers.push(self.resolver.resolve(reference)?);
        }
        Ok(PathItem { path, layers })
    }

    fn add_operations(&mut self, item: &PathItem<'d>, trigger: &Trigger<'d>, all: &mut Vec<Operation<'d>>) {
        for (method, at) in item.operations() {
            let name = match trigger {
                Trigger::Client => format!("{method} {}", item.path),
                Trigger::Webhook => format!("webhook {method} {}", item.path),
                Trigger::Callback { parent, name } => {
                    format!("{} callback {name} {method} {}", all[*parent].name, item.path)
                }
            };
            let operation = self.operation(item, trigger, name, method, at);
            let (parent, at) = (all.len(), operation.at);
            all.push(operation);
            for (name, callback) in at.map("callbacks") {
                if let Err(problem) = self.add_callback(parent, name, callback, all) {
                    all[parent].problems.push(problem.to_string());
                    all[parent].gaps.callbacks = true;
                }
            }
        }
    }

    fn add_callback(
        &mut self,
        parent: usize,
        name: &'d str,
        at: Spot<'d>,
        all: &mut Vec<Operation<'d>>,
    ) -> Result<(), Error> {
        if matches!(all[parent].trigger, Trigger::Callback { .. }) {
            return Err(at.error("a callback's own callbacks are not compared"));
        }
        for (url, item) in self.resolver.follow(at)?.entries().filter(|(url, _)| !url.starts_with("x-")) {
            let item = self.path_item(url, item)?;
            self.add_operations(&item, &Trigger::Callback { parent, name }, all);
        }
        Ok(())
    }

    fn operation(
        &mut self,
        item: &PathItem<'d>,
        trigger: &Trigger<'d>,
        name: String,
        method: String,
        at: Spot<'d>,
    ) -> Operation<'d> {
        let readable = self.follow(at);
        let at = readable.unwrap_or(at);
        let before = self.problems.len();
        let declared = self.declared_parameters(item, at);
        let mut gaps =
            Gaps { all: readable.is_none(), parameters: self.problems.len() > before, ..Gaps::default() };
        let before = self.problems.len();
        let body = self.request_body(at).or_else(|| self.swagger_body(at, &declared));
        gaps.body = self.problems.len() > before || (gaps.parameters && self.version == Version::Swagger);
        let is_called = *trigger == Trigger::Client;
        let before = self.problems.len();
        // The document's own security is for calls to the API, not for those that it makes.
        let security =
            self.security(at.get("security").or_else(|| self.root.get("security").filter(|_| is_called)));
        gaps.security = self.problems.len() > before;
        let servers = if is_called { self.servers(item, at) } else { None };
        gaps.servers = is_called && servers.is_none();
        Operation {
            at,
            path_item: item.layers[item.layers.len() - 1],
            name,
            method,
            path: item.path,
            trigger: trigger.clone(),
            servers: servers.unwrap_or_else(|| servers::undeclared().into()),
            security,
            parameters: self.parameters(&declared),
            body,
            responses: self.responses(at),
            problems: std::mem::take(&mut self.problems),
            gaps,
        }
    }

    /// Nothing for a list past a limit, which becomes a problem of the operation in hand.
    fn servers(&mut self, item: &PathItem<'d>, operation: Spot<'d>) -> Option<Arc<Servers<'d>>> {
        let owners = [operation].into_iter().chain(item.layers.iter().copied()).chain([self.root]);
        let listed = owners.filter_map(|owner| owner.get("servers")).find(|list| list.node.count() > 0);
        let schemes = operation.get("schemes").or_else(|| self.root.get("schemes"));
        let source = listed.or(schemes).unwrap_or(self.root);
        let read = self.servers.entry(source.id()).or_insert_with(|| {
            listed.map_or_else(|| Ok(servers::from_host(self.root, schemes)), servers::listed).map(Arc::new)
        });
        read.clone().map_err(|problem| self.problems.push(problem.to_string())).ok()
    }

    /// The operation's own parameters, and those of its path that it does not override.
    fn declared_parameters(&mut self, item: &PathItem<'d>, operation: Spot<'d>) -> Vec<Spot<'d>> {
        let listed = [operation]
            .into_iter()
            .chain(item.layers.iter().copied())
            .flat_map(|owner| owner.list("parameters"));
        let mut seen = rustc_hash::FxHashSet::default();
        let mut declared = Vec::new();
        for at in listed {
            let Some(at) = self.follow(at) else { continue };
            match at.text("in").zip(at.text("name").or(at.text("in").filter(|place| *place == "body"))) {
                Some((location, name)) => {
                    declared.extend(seen.insert(ParameterKey::new(location, name.into())).then_some(at))
                }
                None => self.problems.push(at.error("this parameter needs both `name` and `in`").to_string()),
            }
        }
        declared
    }
}

fn must_be_a_map(at: Spot<'_>) -> Result<Spot<'_>, Error> {
    match at.node.kind() {
        Kind::Object | Kind::Null => Ok(at),
        kind => Err(at.error(format!("expected a map, found a value of type {}", kind.name()))),
    }
}
