//! A discriminator as what it demands on the wire: each branch must carry its own tag.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Loader;
use super::references::unresolved;
use super::schemas::name_in;
use crate::contract::addresses::names_a_file;
use crate::contract::schema::{ANY, Branch, Keyword, Literal, Members, Property, TermId, Union};
use crate::contract::source::{Spot, SpotId};
use crate::document::Kind;

/// How many terms are searched for a branch's own `const` or `enum`.
const SEARCHED: usize = 500;
/// Where a subtype gives its own tag.
const TAG_EXTENSIONS: [&str; 2] = ["x-ms-discriminator-value", "x-discriminator-value"];

impl<'d> Loader<'d> {
    /// Without `oneOf` or `anyOf`, the branches are the schemas that extend this one or that its mapping names.
    pub(super) fn read_discriminator(
        &mut self,
        term: TermId,
        discriminator: Spot<'d>,
        keywords: &mut Vec<Keyword<'d>>,
    ) {
        let (Some(at), Some(property)) = (self.terms[term].at, property_of(discriminator)) else { return };
        keywords.push(Keyword::Discriminator(property));
        self.discriminated.push((term, self.scopes.current));
        if at.get("oneOf").or(at.get("anyOf")).is_some() {
            return;
        }
        let mut subtypes: Vec<_> =
            self.heirs_of(at).into_iter().map(|(name, heir)| self.named_schema(heir, Some(name))).collect();
        let mapped = self.mapping(discriminator).into_iter().map(|(_, target)| target);
        subtypes.extend(mapped.map(|target| if target == term { ANY } else { target }));
        let mut seen = FxHashSet::default();
        let branches: Vec<_> = subtypes
            .into_iter()
            .filter(|one| seen.insert(*one))
            .map(|term| Branch { term, tag: ANY })
            .collect();
        keywords
            .extend((!branches.is_empty()).then_some(Keyword::Union(Union { branches, exclusive: false })));
    }

    pub(super) fn apply_discriminator(&mut self, term: TermId) {
        let Some(at) = self.terms[term].at else { return };
        let Some(property) = property_of(at.at("discriminator")) else { return };
        let mut mapped: FxHashMap<TermId, Vec<&str>> = FxHashMap::default();
        for (value, target) in self.mapping(at.at("discriminator")) {
            mapped.entry(if target == term { ANY } else { target }).or_default().push(value);
        }
        let is_union = |keyword: &Keyword<'_>| matches!(keyword, Keyword::Union(_));
        let Some(index) = self.terms[term].keywords.iter().position(is_union) else { return };
        let Keyword::Union(union) = &self.terms[term].keywords[index] else { return };
        let mut branches = union.branches.clone();
        let written =
            at.entries().find(|(key, list)| matches!(*key, "oneOf" | "anyOf") && list.node.count() > 0);
        let mut written = written.into_iter().flat_map(|(_, list)| list.items());
        let mut tags = Vec::new();
        for branch in &mut branches {
            let reference = written.next().and_then(reference_in);
            let target = reference.map_or(branch.term, |reference| self.referenced_schema(reference));
            let name =
                reference.map(|reference| name_in(reference.node.text())).or(self.terms[branch.term].name);
            let stated =
                self.terms[target].at.and_then(|at| TAG_EXTENSIONS.iter().find_map(|key| at.text(key)));
            let values = mapped.get(&target).cloned().or(stated.map(|tag| vec![tag])).or_else(|| {
                let own = self.own_tags(branch.term, property);
                // Where a parent lists the tags of all its subtypes, the name picks one.
                let name = name
                    .filter(|name| own.is_empty() || (own.len() > 1 && own.iter().any(|tag| tag == name)));
                name.map(|name| vec![name])
            });
            tags.extend(values.iter().flatten());
            branch.tag = values.map_or(ANY, |values| self.tag_term(at.at("discriminator"), property, values));
        }
        if let Some(target) = at.at("discriminator").get("defaultMapping") {
            // It takes a value that has none of the tags.
            let parts = vec![self.tag_term(target, property, tags)];
            let tag = self.implied_term(target, vec![Keyword::opaque("not", String::new(), parts)]);
            branches.push(Branch { term: self.mapped_schema(target), tag });
        }
        self.terms[term].keywords[index] = Keyword::Union(Union { branches, exclusive: false });
    }

    fn tag_term(&mut self, at: Spot<'d>, name: &'d str, mut values: Vec<&'d str>) -> TermId {
        values.sort_unstable();
        values.dedup();
        let values = values.into_iter().map(|value| Literal::new(Kind::String, value)).collect();
        let term = self.implied_term(at, vec![Keyword::Values(values)]);
        let members = Members::of(Property { name, at, term });
        self.implied_term(at, vec![Keyword::Members(members), Keyword::Required(vec![name])])
    }

    /// Each value of the mapping with the term that it selects.
    fn mapping(&mut self, discriminator: Spot<'d>) -> Vec<(&'d str, TermId)> {
        discriminator.map("mapping").map(|(value, target)| (value, self.mapped_schema(target))).collect()
    }

    /// The term that a reference or a component's name selects.
    fn mapped_schema(&mut self, target: Spot<'d>) -> TermId {
        let text = target.node.text();
        if text.contains(['#', '/']) || names_a_file(text) {
            return self.referenced_schema(target);
        }
        match self.components().and_then(|all| self.resolver.member(all, text)) {
            Some(component) => self.named_schema(component, Some(text)),
            None => self.unresolved_term(target, unresolved(target, "no schema has that name")),
        }
    }

    /// The values that a branch's own `const` or `enum` lists for `property`.
    fn own_tags(&self, branch: TermId, property: &str) -> Vec<String> {
        let mut pending = vec![(branch, false)];
        let mut seen = FxHashSet::default();
        while let Some((term, is_tag)) = pending.pop().filter(|_| seen.len() < SEARCHED) {
            let keywords = &self.terms[term].keywords;
            // A parent's union leads to the siblings, whose tags are not this branch's.
            let is_parent =
                term != branch && keywords.iter().any(|keyword| matches!(keyword, Keyword::Discriminator(_)));
            let (mut peers, mut declared) = (Vec::new(), None);
            for keyword in keywords.iter().filter(|_| !seen.contains(&(term, is_tag))) {
                match keyword {
                    Keyword::Values(values) if is_tag => {
                        return values.iter().map(|tag| tag.text.to_string()).collect();
                    }
                    Keyword::Members(members) if !is_tag => declared = members.property(property),
                    Keyword::Union(_) if is_parent => {}
                    _ => keyword.for_each_peer(|peer| peers.push((peer, is_tag))),
                }
            }
            seen.insert((term, is_tag));
            pending.extend(peers.into_iter().chain(declared.map(|term| (term, true))));
        }
        Vec::new()
    }

    fn components(&self) -> Option<Spot<'d>> {
        self.root.get("definitions").or_else(|| self.root.get("components")?.get("schemas"))
    }

    /// The components that extend `parent`, directly or not.
    fn heirs_of(&mut self, parent: Spot<'d>) -> Vec<(&'d str, Spot<'d>)> {
        let index = self.heirs.take().unwrap_or_else(|| self.index_heirs());
        let mut seen = FxHashSet::from_iter([parent.id()]);
        let (mut heirs, mut pending) = (Vec::new(), vec![parent]);
        while let Some(next) = pending.pop() {
            for &(name, heir) in
                index.get(&next.id()).into_iter().flatten().filter(|(_, heir)| seen.insert(heir.id()))
            {
                heirs.push((name, heir));
                pending.push(heir);
            }
        }
        self.heirs = Some(index);
        heirs
    }

    fn index_heirs(&mut self) -> FxHashMap<SpotId<'d>, Vec<(&'d str, Spot<'d>)>> {
        let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (name, component) in self.components().into_iter().flat_map(Spot::entries) {
            let Ok(heir) = self.resolver.follow(component) else { continue };
            for part in heir.list("allOf").filter(|part| part.get("$ref").is_some()) {
                if let Ok(parent) = self.resolver.follow(part) {
                    index.entry(parent.id()).or_default().push((name, heir));
                }
            }
        }
        index
    }
}

/// Swagger 2.0 gives only the name.
fn property_of(discriminator: Spot<'_>) -> Option<&str> {
    discriminator.node.as_str().or_else(|| discriminator.text("propertyName"))
}

/// The `$ref` of a branch, which may stand in an `allOf` of one.
fn reference_in(branch: Spot<'_>) -> Option<Spot<'_>> {
    let wrapped = || branch.get("allOf").filter(|parts| parts.node.count() == 1)?.items().next()?.get("$ref");
    branch.get("$ref").or_else(wrapped)
}
