//! The keywords of one schema object, in the spellings of every version.

use super::Loader;
use super::references::enclosing;
use crate::contract::model::Version;
use crate::contract::schema::{
    ANY, Bound, Branch, Keyword, Literal, Members, NOTHING, Property, TermId, Types, Union,
};
use crate::contract::source::Spot;
use crate::contract::unmodelled::{Part, without_wording};
use crate::document::{Decimal, Document, Kind, Node};

impl<'d> Loader<'d> {
    pub(super) fn read_keywords(&mut self, term: TermId, keywords: &mut Vec<Keyword<'d>>) {
        let Some(at) = self.terms[term].at else { return };
        if self.terms[term].name.is_some() {
            at.node.warm();
        }
        if !matches!(at.node.kind(), Kind::Object | Kind::Null) {
            keywords.push(literally("schema", at.node));
        }
        if self.version >= Version::OpenApi31 {
            self.scopes.enter(at);
        }
        let (mut has_members, mut has_items) = (false, false);
        for (key, value) in at.entries() {
            match key {
                "description" | "example" | "examples" | "title" => {}
                "properties" | "patternProperties" | "additionalProperties" => has_members = true,
                "type" if value.node.text() == "file" => {
                    keywords.extend([Keyword::Types(Types::of(Kind::String)), Keyword::Format("binary")]);
                }
                "type" => keywords.push(
                    named_types(value.node).map_or_else(|| literally("type", value.node), Keyword::Types),
                ),
                "items" | "prefixItems" => has_items = true,
                "discriminator" => self.read_discriminator(term, value, keywords),
                "dependentRequired" | "dependentSchemas" | "dependencies" => {
                    self.dependencies(value, keywords)
                }
                "contentMediaType" if value.node.text() == "application/octet-stream" => {
                    keywords.push(Keyword::Types(types_of(at).unwrap_or(Types::of(Kind::String))));
                    keywords.extend(at.get("contentEncoding").is_none().then_some(Keyword::Format("binary")));
                }
                _ => keywords.extend(
                    assertion(at, key, value, self.version)
                        .or_else(|| self.applicator(at, key, value))
                        .or_else(|| unmodelled(key, value, self.version)),
                ),
            }
        }
        if has_members {
            self.members(at, keywords);
        }
        keywords.extend(has_items.then(|| self.items(at)));
    }

    fn schema_under(&mut self, at: Spot<'d>, key: &str) -> TermId {
        at.get(key).map_or(ANY, |schema| self.schema(schema))
    }

    /// The keywords that hold other schemas.
    fn applicator(&mut self, at: Spot<'d>, key: &str, value: Spot<'d>) -> Option<Keyword<'d>> {
        let mut opaque = |keyword, keys: &[&str], detail: String| {
            let parts = keys.iter().map(|key| self.schema_under(at, key)).collect();
            Keyword::opaque(keyword, detail, parts)
        };
        Some(match key {
            "not" if value.node.kind() == Kind::Object && value.node.count() == 0 => {
                Keyword::AllOf(vec![NOTHING])
            }
            "not" => opaque("not", &["not"], String::new()),
            "if" => opaque("if", &["if", "then", "else"], String::new()),
            "unevaluatedItems" => opaque("unevaluatedItems", &[key], String::new()),
            "contentSchema" => opaque("contentSchema", &[key], String::new()),
            "contains" => {
                let [least, most] = ["minContains", "maxContains"].map(|key| at.text(key));
                opaque("contains", &[key], format!("{} to {}", least.unwrap_or("1"), most.unwrap_or("any")))
            }
            "$ref" => Keyword::AllOf(vec![self.referenced_schema(value)]),
            "$dynamicRef" => Keyword::AllOf(vec![self.dynamic_schema(value)]),
            "$recursiveRef" => {
                let anchored = enclosing(at, "$recursiveAnchor").unwrap_or(Spot::root(at.file));
                Keyword::AllOf(vec![self.shared_schema(anchored)])
            }
            "allOf" | "oneOf" | "anyOf" if value.node.kind() == Kind::Object => {
                Keyword::AllOf(vec![self.schema(value)])
            }
            "allOf" => Keyword::AllOf(value.items().map(|part| self.schema(part)).collect()),
            "oneOf" | "anyOf" if value.node.count() > 0 => {
                let branches =
                    value.items().map(|branch| Branch { term: self.schema(branch), tag: ANY }).collect();
                Keyword::Union(Union { branches, exclusive: key == "oneOf" })
            }
            "unevaluatedProperties" => Keyword::UnevaluatedProperties(self.schema(value)),
            "propertyNames" => Keyword::PropertyNames(self.schema(value)),
            _ => return None,
        })
    }

    fn members(&mut self, at: Spot<'d>, keywords: &mut Vec<Keyword<'d>>) {
        let mut read = |(name, at)| Property { name, at, term: self.schema(at) };
        let mut properties =
            at.get("properties").map_or_else(Vec::new, |all| all.entries().map(&mut read).collect());
        // Of repeated names the last counts.
        properties.reverse();
        properties.sort_by_key(|property| property.name);
        properties.dedup_by_key(|property| property.name);
        // `required: true` on the property itself is an old spelling, and a common slip.
        let marked = properties.iter().filter(|property| property.at.flag("required") == Some(true));
        let marked: Vec<_> = marked.map(|property| property.name).collect();
        keywords.extend((!marked.is_empty()).then_some(Keyword::Required(marked)));
        let patterns = at.map("patternProperties").map(|(pattern, at)| (pattern, self.schema(at))).collect();
        let rest = at.get("additionalProperties");
        keywords.push(Keyword::Members(Members {
            properties: properties.into(),
            patterns,
            rest: rest.map_or(ANY, |schema| self.schema(schema)),
            states_rest: rest.is_some(),
        }));
    }

    fn items(&mut self, at: Spot<'d>) -> Keyword<'d> {
        let is_tuple = at.get("items").is_some_and(|items| items.node.kind() == Kind::Array);
        let (prefix, rest) = if is_tuple { ("items", "additionalItems") } else { ("prefixItems", "items") };
        Keyword::Items {
            prefix: at.list(prefix).map(|item| self.schema(item)).collect(),
            rest: self.schema_under(at, rest),
            states_rest: at.get(rest).is_some(),
        }
    }

    fn dependencies(&mut self, all: Spot<'d>, keywords: &mut Vec<Keyword<'d>>) {
        for (present, demand) in all.entries() {
            if demand.node.kind() == Kind::Array {
                keywords.extend(demand.items().map(|needed| Keyword::Requires(present, needed.node.text())));
            } else {
                let parts = vec![self.schema(demand)];
                keywords.push(Keyword::opaque("dependentSchemas", present.to_owned(), parts));
            }
        }
    }
}

/// The keywords that hold no schema.
fn assertion<'d>(at: Spot<'d>, key: &str, value: Spot<'d>, version: Version) -> Option<Keyword<'d>> {
    let node = value.node;
    let is_set = node.text() == "true";
    let bound = |exclusive| Some(Box::new(Bound { value: number(node)?, exclusive }));
    Some(match key {
        // Generators write an empty list for values that they keep to themselves.
        "enum" if node.items().len() > 0 => listed(node.items(), types_of(at)),
        "const" => listed([node].into_iter(), None),
        "nullable" if is_set => Keyword::Nullable { official: version < Version::OpenApi31 },
        "x-nullable" if is_set && version == Version::Swagger => Keyword::Nullable { official: true },
        "minimum" => Keyword::Minimum(bound(at.flag("exclusiveMinimum") == Some(true))?),
        "maximum" => Keyword::Maximum(bound(at.flag("exclusiveMaximum") == Some(true))?),
        "exclusiveMinimum" => Keyword::Minimum(bound(true)?),
        "exclusiveMaximum" => Keyword::Maximum(bound(true)?),
        "multipleOf" => Keyword::MultipleOf(number(node).filter(|step| *step > Decimal::parse("0"))?.into()),
        "minLength" => Keyword::MinSize(Kind::String, size(node)?),
        "maxLength" => Keyword::MaxSize(Kind::String, size(node)?),
        "minItems" => Keyword::MinSize(Kind::Array, size(node)?),
        "maxItems" => Keyword::MaxSize(Kind::Array, size(node)?),
        "minProperties" => Keyword::MinSize(Kind::Object, size(node)?),
        "maxProperties" => Keyword::MaxSize(Kind::Object, size(node)?),
        "format" | "contentEncoding" if node.text() == "base64" => Keyword::Format("byte"),
        // It only tells a form to hide what is typed.
        "format" if node.text() == "password" => return None,
        "format" => Keyword::Format(node.as_str().filter(|format| !format.is_empty())?),
        "pattern" => Keyword::Pattern(node.text()),
        "uniqueItems" if is_set => Keyword::UniqueItems,
        "required" if node.count() > 0 => Keyword::Required(node.items().map(Node::text).collect()),
        "default" if node.kind() != Kind::Null => Keyword::Default(Literal::of(node)),
        "readOnly" if is_set => Keyword::ReadOnly,
        "writeOnly" if is_set => Keyword::WriteOnly,
        "deprecated" if is_set => Keyword::Deprecated,
        "contentEncoding" => literally("contentEncoding", node),
        "contentMediaType" => literally("contentMediaType", node),
        "xml" => literally("xml", node),
        _ => return None,
    })
}

fn unmodelled<'d>(key: &'d str, value: Spot<'d>, version: Version) -> Option<Keyword<'d>> {
    let is_read = key == "x-nullable" && version == Version::Swagger;
    (!is_read && Part::Schema.leaves_out(key)).then(|| Keyword::Unmodelled(key, without_wording(value)))
}

/// A keyword that is compared by its text alone.
fn literally<'d>(keyword: &'static str, value: Node<'_>) -> Keyword<'d> {
    Keyword::opaque(keyword, Literal::of(value).to_string(), Vec::new())
}

/// Nothing if `type` is missing or names an unknown type.
fn types_of(schema: Spot<'_>) -> Option<Types> {
    named_types(schema.node.get("type")?)
}

fn named_types(stated: Node<'_>) -> Option<Types> {
    let names = stated.items().chain((stated.kind() != Kind::Array).then_some(stated));
    names.map(Node::text).try_fold(Types::NONE, |all, name| {
        let kinds = [Kind::String, Kind::Object, Kind::Array, Kind::Boolean, Kind::Number, Kind::Null];
        let known = kinds.into_iter().map(|kind| (kind.name(), Types::of(kind)));
        let mut known = known.chain([("integer", Types::INTEGER)]);
        known.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, types)| all.or(types))
    })
}

/// Where no value has the stated type, as in `type: string, enum: [1, 2]`, the quotes are the slip.
fn listed<'d>(nodes: impl Iterator<Item = Node<'d>> + Clone, types: Option<Types>) -> Keyword<'d> {
    let misfit =
        types.filter(|types| nodes.clone().all(|node| node.kind() == Kind::Null || !types.has(node.kind())));
    let read = |node: Node<'d>| match (misfit, node.kind()) {
        (Some(types), Kind::Number | Kind::Boolean) if types.has(Kind::String) => {
            Literal::new(Kind::String, node.text())
        }
        (Some(types), Kind::String) if types.has(Kind::Number) => {
            number(node).map_or(Literal::of(node), |value| Literal::number(&value))
        }
        _ => Literal::of(node),
    };
    let mut values: Vec<_> = nodes.map(read).collect();
    values.sort();
    values.dedup();
    Keyword::Values(values)
}

/// A number, which some specs put in quotes.
fn number(node: Node<'_>) -> Option<Decimal<'_>> {
    let quoted = || Document::from_json(node.text()).is_ok_and(|read| read.root().kind() == Kind::Number);
    node.as_decimal().or_else(|| quoted().then(|| Decimal::parse(node.text().trim())))
}

fn size(node: Node<'_>) -> Option<u64> {
    let value = number(node).filter(|value| value.is_integer() && *value >= Decimal::parse("0"))?;
    Some(value.to_string().parse().unwrap_or(u64::MAX))
}
