//! `unevaluatedProperties` and `unevaluatedItems`, which take what no keyword beside or below them has.

use super::{DEEPEST, Fit, Validator};
use crate::contract::schema::{ANY, Keyword, TermId};
use crate::document::{Kind, Node};

impl<'v> Validator<'_, '_, 'v> {
    pub(super) fn unevaluated(&mut self, rest: TermId, value: Node<'v>) -> Fit {
        let owner = self.open.last().map_or(ANY, |(term, _)| *term);
        let Some(terms) = self.applying(owner, value) else { return Fit::Unknown };
        let children = value.items().map(|item| ("", item)).chain(value.entries()).enumerate();
        self.worst(children, |validator, (index, (name, child))| {
            let mut taken = Fit::No;
            for &term in &terms {
                for keyword in validator.shapes.terms.keywords(term) {
                    let takes = match (keyword, value.kind()) {
                        (Keyword::Members(members), Kind::Object) => {
                            let patterns = members.patterns.iter();
                            let by_pattern =
                                patterns.map(|(it, _)| Fit::of(validator.shapes.patterns.matches(it, name)));
                            by_pattern.fold(
                                Fit::of(Some(members.states_rest || members.property(name).is_some())),
                                Fit::max,
                            )
                        }
                        (Keyword::Items { prefix, states_rest, .. }, Kind::Array) => {
                            Fit::of(Some(*states_rest || index < prefix.len()))
                        }
                        (Keyword::Opaque(it), Kind::Array) if it.keyword == "contains" => {
                            validator.probe(it.parts[0], child)
                        }
                        (Keyword::UnevaluatedProperties(_), Kind::Object) => Fit::of(Some(term != owner)),
                        (Keyword::Opaque(it), Kind::Array) if it.keyword == "unevaluatedItems" => {
                            Fit::of(Some(term != owner))
                        }
                        _ => Fit::No,
                    };
                    taken = taken.max(takes);
                }
            }
            if taken == Fit::No { validator.term(rest, child) } else { taken }
        })
    }

    /// `owner`, and the terms below it that apply to `value` itself. Nothing if that cannot be told.
    fn applying(&mut self, owner: TermId, value: Node<'v>) -> Option<Vec<TermId>> {
        let (mut terms, mut next, all) = (vec![owner], 0, self.shapes.terms);
        while let Some(&term) = terms.get(next) {
            next += 1;
            let mut fits = |term| {
                Some(self.probe(term, value)).filter(|it| *it != Fit::Unknown).map(|it| it == Fit::Yes)
            };
            let mut below = Vec::new();
            for keyword in all.keywords(term) {
                match keyword {
                    Keyword::Unresolved { .. } => return None,
                    Keyword::AllOf(parts) => below.extend(parts),
                    Keyword::Union(union) => {
                        for branch in &union.branches {
                            below.extend((fits(branch.tag)? && fits(branch.term)?).then_some(branch.term));
                        }
                    }
                    Keyword::Opaque(it) if it.keyword == "if" => {
                        below.extend(if fits(it.parts[0])? { &it.parts[..2] } else { &it.parts[2..] });
                    }
                    Keyword::Opaque(it) if it.keyword == "dependentSchemas" => {
                        below.extend(it.parts.iter().filter(|_| value.get(&it.detail).is_some()));
                    }
                    _ => {}
                }
            }
            below.retain(|term| !terms.contains(term));
            terms.extend(below);
            if terms.len() > DEEPEST {
                return None;
            }
        }
        Some(terms)
    }
}
