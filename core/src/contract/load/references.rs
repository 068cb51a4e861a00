//! Where a `$ref` leads.

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::contract::addresses::{is_local, resolve_path};
use crate::contract::source::{File, Files, Spot, SpotId};
use crate::document::{Kind, Node, pointer_steps};

/// Maps with more members than this are indexed instead of scanned.
const SCANNED: usize = 16;

pub(super) struct Resolver<'d> {
    files: &'d Files<'d>,
    /// By the path of the file that holds the reference, and its text.
    resolved: FxHashMap<(&'d str, &'d str), Spot<'d>>,
    /// The same for the ends of chains, so that no chain is walked twice.
    ends: FxHashMap<(&'d str, &'d str), Spot<'d>>,
    members: FxHashMap<SpotId<'d>, FxHashMap<&'d str, Node<'d>>>,
    /// For each file, the schemas that have an `$id`, or `#` and an anchor, by that name.
    named: FxHashMap<&'d str, FxHashMap<String, Node<'d>>>,
}

impl<'d> Resolver<'d> {
    pub fn new(files: &'d Files<'d>) -> Self {
        let (resolved, ends, members, named) = Default::default();
        Self { files, resolved, ends, members, named }
    }

    /// What the value of a `$ref` points to. An error is a message with the file and line.
    pub fn resolve(&mut self, reference: Spot<'d>) -> Result<Spot<'d>, String> {
        let key = (reference.file.path, reference.node.text());
        if let Some(target) = self.resolved.get(&key) {
            return Ok(*target);
        }
        let target = self.look_up(reference).map_err(|why| unresolved(reference, &why))?;
        self.resolved.insert(key, target);
        Ok(target)
    }

    /// Follows a chain of `$ref`s to something that is no schema, such as a parameter.
    pub fn follow(&mut self, mut at: Spot<'d>) -> Result<Spot<'d>, String> {
        let mut seen = FxHashSet::default();
        let mut chain = Vec::new();
        while let Some(reference) = at.get("$ref") {
            if !seen.insert(reference.id()) {
                return Err(unresolved(reference, CIRCULAR));
            }
            let link = (reference.file.path, reference.node.text());
            chain.push(link);
            at = self.ends.get(&link).copied().map_or_else(|| self.resolve(reference), Ok)?;
        }
        self.ends.extend(chain.into_iter().map(|link| (link, at)));
        Ok(at)
    }

    fn look_up(&mut self, reference: Spot<'d>) -> Result<Spot<'d>, String> {
        let text = reference
            .node
            .as_str()
            .ok_or("it is not text; in YAML, put a value that starts with `#` in quotes")?;
        let (address, fragment) = text.trim().split_once('#').unwrap_or((text.trim(), ""));
        let start = match self.file(reference.file, address) {
            Ok(file) => Spot::root(file),
            Err(why) => self.named(reference.file, address).ok_or(why)?,
        };
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        let target = if fragment.is_empty() || decoded.starts_with('/') {
            // A name may hold a bare `%`, and inside a schema with an `$id` a pointer starts from there.
            self.walk(start, &decoded).or_else(|| self.walk(start, fragment)).or_else(|| {
                let schema = enclosing(reference, "$id").filter(|_| address.is_empty())?;
                self.walk(schema, &decoded)
            })
        } else {
            self.named(start.file, &format!("#{decoded}"))
        };
        target.ok_or_else(|| format!("{} has nothing at that place", start.file.name))
    }

    fn file(&self, from: &'d File<'d>, address: &str) -> Result<&'d File<'d>, String> {
        if address.is_empty() {
            return Ok(from);
        }
        if !is_local(address) {
            return Err(
                "a URL or an absolute path is never read; keep a copy of the file beside the spec".into()
            );
        }
        let path = resolve_path(from.path, &percent_decode_str(address).decode_utf8_lossy());
        match self.files.referenced.get(path.as_str()) {
            _ if path == self.files.main.path => Ok(&self.files.main),
            Some(file) => file.as_ref().map_err(String::clone),
            None => Err(format!("the file {path} was not given")),
        }
    }

    fn walk(&mut self, start: Spot<'d>, pointer: &str) -> Option<Spot<'d>> {
        pointer_steps(pointer).try_fold(start, |at, step| self.member(at, &step))
    }

    pub fn member(&mut self, at: Spot<'d>, key: &str) -> Option<Spot<'d>> {
        let node = if at.node.kind() == Kind::Object && at.node.count() > SCANNED {
            *self.members.entry(at.id()).or_insert_with(|| at.node.entries().collect()).get(key)?
        } else {
            at.node.child(key)?
        };
        Some(Spot { node, ..at })
    }

    fn named(&mut self, file: &'d File<'d>, name: &str) -> Option<Spot<'d>> {
        let index = self.named.entry(file.path).or_insert_with(|| {
            let names = |node: Node<'d>| {
                node.entries().filter_map(move |(key, value)| match key {
                    "$id" => Some((value.as_str()?.trim_end_matches('#').to_owned(), node)),
                    "$anchor" | "$dynamicAnchor" => Some((format!("#{}", value.as_str()?), node)),
                    _ => None,
                })
            };
            file.document.root().descendants().flat_map(names).collect()
        });
        index.get(name).map(|node| Spot { file, node: *node })
    }
}

pub(super) const CIRCULAR: &str = "it leads only to references, in a circle";

pub(super) fn unresolved(reference: Spot<'_>, why: &str) -> String {
    let (file, line) = (reference.file.name, reference.node.line());
    format!("{file}:{line}: cannot follow the $ref `{}`: {why}", reference.node.text())
}

/// The nearest object around `inner` that has `key`.
pub(super) fn enclosing<'d>(inner: Spot<'d>, key: &str) -> Option<Spot<'d>> {
    let mut around = inner.node.lineage().into_iter().rev().map(|(_, node)| Spot { node, ..inner });
    around.find(|spot| spot.get(key).is_some())
}
