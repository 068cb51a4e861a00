//! Where a `$ref` leads.

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::contract::addresses::{is_local, resolve_path, resolve_uri};
use crate::contract::source::{File, Files, Spot, SpotId};
use crate::document::{Kind, Node, pointer_steps};
use crate::{Error, Unreadable};

/// Maps with more members than this are indexed instead of scanned.
const SCANNED: usize = 16;

pub(super) struct Resolver<'d> {
    files: &'d Files<'d>,
    /// Where references lead that mean the same wherever they stand in a file, by the file's path and their text.
    resolved: FxHashMap<(&'d str, &'d str), Spot<'d>>,
    /// The same for the ends of chains, so that no chain is walked twice.
    ends: FxHashMap<(&'d str, &'d str), Spot<'d>>,
    members: FxHashMap<SpotId<'d>, FxHashMap<&'d str, Node<'d>>>,
    /// What has an `$id`, a `$self` or an anchor, by its whole URI. Built when first needed.
    named: Option<FxHashMap<String, Spot<'d>>>,
    /// By its problem: each reference to a document that only a fetch could give.
    pub unfetched: FxHashMap<String, &'d str>,
}

impl<'d> Resolver<'d> {
    pub fn new(files: &'d Files<'d>) -> Self {
        let (resolved, ends, members, named, unfetched) = Default::default();
        Self { files, resolved, ends, members, named, unfetched }
    }

    /// What the value of a `$ref` points to.
    pub fn resolve(&mut self, reference: Spot<'d>) -> Result<Spot<'d>, Error> {
        let key = (reference.file.path, reference.node.text());
        if let Some(target) = self.resolved.get(&key) {
            return Ok(*target);
        }
        // Inside a schema with an `$id`, people still mean the document's components by this.
        let root = Spot::root(reference.file);
        let is_from_top =
            |pointer: &&str| pointer.starts_with("/components/") || root.get("swagger").is_some();
        let pointer = key.1.strip_prefix('#').filter(|pointer| pointer.starts_with('/')).filter(is_from_top);
        if let Some(target) = pointer.and_then(|pointer| self.point(root, pointer)) {
            self.resolved.insert(key, target);
            return Ok(target);
        }
        let target = self.look_up(reference).map_err(|why| unresolved(reference, why));
        if let Err(problem) = &target
            && self.needs_a_fetch(reference.file, key.1)
        {
            self.unfetched.insert(problem.to_string(), key.1);
        }
        target
    }

    /// A URL, or a file beside a contract that came alone, as one does that a service serves.
    fn needs_a_fetch(&self, from: &'d File<'d>, reference: &str) -> bool {
        let address = reference.trim().split('#').next().unwrap_or_default();
        let is_url = ["http://", "https://", "//"].iter().any(|start| address.starts_with(start));
        let is_beside = self.files.is_served && !address.is_empty() && self.file(from, address).is_err();
        is_url || is_beside
    }

    /// Follows a chain of `$ref`s to something that is no schema, such as a parameter.
    pub fn follow(&mut self, mut at: Spot<'d>) -> Result<Spot<'d>, Error> {
        let mut seen = FxHashSet::default();
        let mut chain = Vec::new();
        while let Some(reference) = at.get("$ref") {
            let link = (reference.file.path, reference.node.text());
            if let Some(end) = self.ends.get(&link) {
                at = *end;
                break;
            }
            if !seen.insert(reference.id()) {
                return Err(unresolved(reference, Unresolved::Circular));
            }
            chain.push(link);
            at = self.resolve(reference)?;
        }
        self.ends.extend(chain.into_iter().map(|link| (link, at)));
        Ok(at)
    }

    fn look_up(&mut self, reference: Spot<'d>) -> Result<Spot<'d>, Unresolved> {
        let text = reference.node.as_str().ok_or(Unresolved::NotText)?;
        self.look_up_text(reference, text.trim())
    }

    /// What the reference `text` means where `from` stands.
    pub fn look_up_text(&mut self, from: Spot<'d>, text: &str) -> Result<Spot<'d>, Unresolved> {
        let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
        let (resource, base) = self.resource_of(from);
        let start = match address {
            "" => resource,
            _ => match (self.file(from.file, address), resource.id() == Spot::root(from.file).id()) {
                (Ok(file), true) => Spot::root(file),
                (file, _) => self.named(&resolve_uri(&base, address)).map_or(file.map(Spot::root), Ok)?,
            },
        };
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        // Generators leave an `$id` on schemas whose references still start from the top of the file.
        let starts = [start].into_iter().chain(address.is_empty().then(|| Spot::root(from.file)));
        let find = |start| match fragment.is_empty() || decoded.starts_with('/') {
            true => self.point(start, fragment),
            false => {
                let uri = self.resource_of(start).1;
                self.named(&format!("{uri}#{decoded}"))
            }
        };
        { starts }.find_map(find).ok_or_else(|| Unresolved::NothingThere(start.file.name.to_owned()))
    }

    /// The nearest schema with an `$id` at or around `inner`, or else its file, and the URI of that.
    fn resource_of(&mut self, inner: Spot<'d>) -> (Spot<'d>, String) {
        let root = Spot::root(inner.file);
        let around = inner.node.lineage().into_iter().map(|(_, node)| Spot { node, ..inner });
        let mut resource = (root, inner.file.path.to_owned());
        for at in [root].into_iter().chain(around) {
            let id = ["$id", "$self"].into_iter().find_map(|key| self.member(at, key)?.node.as_str());
            if let Some(id) = id.filter(|id| !id.starts_with('#')) {
                resource = (at, resolve_uri(&resource.1, id.trim_end_matches('#')));
            }
        }
        resource
    }

    fn file(&self, from: &'d File<'d>, address: &str) -> Result<&'d File<'d>, Unresolved> {
        if address.is_empty() {
            return Ok(from);
        }
        if !is_local(address) {
            return Err(Unresolved::NotLocal);
        }
        let path = resolve_path(from.path, &percent_decode_str(address).decode_utf8_lossy());
        match self.files.referenced.get(path.as_str()) {
            _ if path == self.files.main.path => Ok(&self.files.main),
            Some(file) => file.as_ref().map_err(|error| error.clone().into()),
            None => Err(Unresolved::NotGiven(path)),
        }
    }

    fn point(&mut self, start: Spot<'d>, fragment: &str) -> Option<Spot<'d>> {
        let mut walk =
            |pointer: &str| pointer_steps(pointer).try_fold(start, |at, step| self.member(at, &step));
        // A name may hold a bare `%`.
        walk(&percent_decode_str(fragment).decode_utf8_lossy()).or_else(|| walk(fragment))
    }

    pub fn member(&mut self, at: Spot<'d>, key: &str) -> Option<Spot<'d>> {
        let node = if at.node.kind() == Kind::Object && at.node.count() > SCANNED {
            *self.members.entry(at.id()).or_insert_with(|| at.node.entries().collect()).get(key)?
        } else {
            at.node.child(key)?
        };
        Some(Spot { node, ..at })
    }

    fn named(&mut self, uri: &str) -> Option<Spot<'d>> {
        let index = self.named.take().unwrap_or_else(|| self.index_names());
        self.named.insert(index).get(uri).copied()
    }

    fn index_names(&mut self) -> FxHashMap<String, Spot<'d>> {
        let mut index = FxHashMap::default();
        for file in [&self.files.main].into_iter().chain(self.files.referenced.values().flatten()) {
            for at in file.document.root().descendants().map(|node| Spot { file, node }) {
                for (key, value) in at.node.entries() {
                    let anchor = match (key, value.as_str()) {
                        ("$anchor" | "$dynamicAnchor", Some(name)) => format!("#{name}"),
                        ("$id", Some(name)) if name.starts_with('#') => name.to_owned(),
                        ("$id" | "$self", Some(_)) => String::new(),
                        _ => continue,
                    };
                    if !is_in_a_value(at) {
                        index.entry(self.resource_of(at).1 + &anchor).or_insert(at);
                    }
                }
            }
        }
        index
    }
}

/// Whether `at` is part of an example or the like, where `$id` is data.
fn is_in_a_value(at: Spot<'_>) -> bool {
    at.node.lineage().windows(2).any(|steps| {
        matches!(steps[1].0, Some("const" | "enum" | "example" | "examples"))
            && !matches!(steps[0].0, Some("properties" | "$defs" | "definitions" | "schemas"))
    })
}

/// Why a reference leads nowhere.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unresolved {
    #[error("it leads only to references, in a circle")]
    Circular,
    #[error("it is not text; in YAML, put a value that starts with `#` in quotes")]
    NotText,
    #[error("{0} has nothing at that place")]
    NothingThere(String),
    #[error("a URL or an absolute path is never read; keep a copy of the file beside the spec")]
    NotLocal,
    #[error("the file {0} was not given")]
    NotGiven(String),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
}

pub(super) fn unresolved(reference: Spot<'_>, why: impl std::fmt::Display) -> Error {
    let message = format!("cannot follow the $ref `{}`: {why}", reference.node.text());
    Error::new(reference.file.name, message).on_line(reference.node.line())
}

/// The nearest object around `inner` that has `key`.
pub(super) fn enclosing<'d>(inner: Spot<'d>, key: &str) -> Option<Spot<'d>> {
    let mut around = inner.node.lineage().into_iter().rev().map(|(_, node)| Spot { node, ..inner });
    around.find(|spot| spot.get(key).is_some())
}
