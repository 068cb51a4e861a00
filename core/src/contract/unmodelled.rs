//! The keys of a contract whose meaning is not modelled. A change to one is reported for review.

use std::collections::{BTreeMap, BTreeSet};

use super::schema::Literal;
use super::source::METHODS;
use super::source::Spot;
use crate::document::{Json, Kind, Node, mix, pointer_steps};
use crate::sides::Sides;

/// An object of the specification.
#[derive(Clone, Copy)]
pub enum Part {
    Document,
    PathItem,
    Operation,
    /// Or a header.
    Parameter,
    RequestBody,
    Media,
    Encoding,
    Response,
    SecurityScheme,
    OauthFlow,
    Schema,
}

impl Part {
    /// Whether `key` is neither modelled nor mere wording.
    pub fn leaves_out(self, key: &str) -> bool {
        if key.starts_with("x-") { may_alter_wire(key) } else { !is_wording(key) && !self.models(key) }
    }

    #[rustfmt::skip]
    fn models(self, key: &str) -> bool {
        match self {
            Self::Document => matches!(key,
                "openapi" | "swagger" | "info" | "$self" | "servers" | "host" | "basePath" | "schemes" | "consumes"
                | "produces" | "paths" | "webhooks" | "components" | "definitions" | "parameters" | "responses"
                | "security" | "securityDefinitions"),
            Self::PathItem => matches!(key, "$ref" | "servers" | "parameters" | "additionalOperations")
                || METHODS.iter().any(|method| method.eq_ignore_ascii_case(key)),
            Self::Operation => matches!(key,
                "operationId" | "parameters" | "requestBody" | "responses" | "callbacks" | "deprecated" | "security"
                | "servers" | "consumes" | "produces" | "schemes"),
            Self::RequestBody => matches!(key, "content" | "required"),
            Self::Media => matches!(key, "schema" | "itemSchema" | "encoding" | "prefixEncoding" | "itemEncoding"),
            Self::Encoding => matches!(key, "contentType" | "headers" | "style" | "explode" | "allowReserved"),
            Self::Response => matches!(key, "content" | "schema" | "headers"),
            Self::SecurityScheme => matches!(key,
                "type" | "name" | "in" | "scheme" | "bearerFormat" | "openIdConnectUrl" | "flows" | "flow")
                || Self::OauthFlow.models(key),
            Self::OauthFlow => matches!(key, "authorizationUrl" | "deviceAuthorizationUrl" | "tokenUrl" | "scopes"),
            // Swagger writes a schema's keywords on the parameter, so each of the two has those of both.
            Self::Parameter | Self::Schema => matches!(key,
                "name" | "in" | "required" | "deprecated" | "allowEmptyValue" | "allowReserved" | "style" | "explode"
                | "schema" | "content" | "collectionFormat"
                | "$ref" | "$dynamicRef" | "$recursiveRef" | "$id" | "$anchor" | "$dynamicAnchor"
                | "$recursiveAnchor" | "$defs" | "definitions"
                | "type" | "enum" | "const" | "nullable" | "default" | "readOnly" | "writeOnly" | "xml"
                | "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf"
                | "minLength" | "maxLength" | "pattern" | "format" | "contentEncoding" | "contentMediaType"
                | "contentSchema" | "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "minItems"
                | "maxItems" | "uniqueItems" | "contains" | "minContains" | "maxContains"
                | "properties" | "patternProperties" | "additionalProperties" | "unevaluatedProperties"
                | "propertyNames" | "minProperties" | "maxProperties" | "dependentRequired" | "dependentSchemas"
                | "dependencies" | "allOf" | "oneOf" | "anyOf" | "not" | "if" | "then" | "else" | "discriminator"),
        }
    }

    /// The members of `at` that are left out.
    pub fn left_out(self, at: Spot<'_>) -> impl Iterator<Item = (&str, Spot<'_>)> {
        at.entries().filter(move |(key, _)| self.leaves_out(key))
    }
}

fn is_wording(key: &str) -> bool {
    matches!(
        key,
        "description" | "summary" | "title" | "example" | "examples" | "externalDocs" | "tags" | "$comment"
    )
}

/// Extensions that gateways, servers or generated clients act on, and that are not modelled. By the
/// specification, any other says nothing of the wire.
pub fn may_alter_wire(extension: &str) -> bool {
    const NAMES: [&str; 19] = [
        "x-allOf",
        "x-anyOf",
        "x-callbacks",
        "x-const",
        "x-extensible-enum",
        "x-ms-enum",
        "x-ms-header-collection-prefix",
        "x-ms-long-running-operation",
        "x-ms-mutability",
        "x-ms-pageable",
        "x-ms-parameterized-host",
        "x-ms-skip-url-encoding",
        "x-not",
        "x-nullable",
        "x-oneOf",
        "x-patternProperties",
        "x-security",
        "x-servers",
        "x-writeOnly",
    ];
    NAMES.contains(&extension)
        || ["x-amazon-apigateway-", "x-kubernetes-"].iter().any(|start| extension.starts_with(start))
}

/// A value as JSON in one spelling, without descriptions, and with what its own `$ref`s lead to.
pub fn without_wording(value: Spot<'_>) -> String {
    spelled(value.node, Some(value.file.document.root()))
}

/// References are followed from `root`, but not those of their targets, which may form a cycle.
fn spelled(node: Node<'_>, root: Option<Node<'_>>) -> String {
    let pointer = node.get("$ref").and_then(|reference| reference.as_str()?.strip_prefix('#'));
    let follow =
        |(pointer, root)| pointer_steps(pointer).try_fold(root, |at: Node<'_>, step| at.child(&step));
    if let Some(target) = pointer.zip(root).and_then(follow) {
        return spelled(target, None);
    }
    match node.kind() {
        Kind::Array => {
            format!("[{}]", Vec::from_iter(node.items().map(|item| spelled(item, root))).join(","))
        }
        Kind::Object => {
            let kept =
                node.entries().filter(|(key, value)| !(is_wording(key) && value.kind() == Kind::String));
            let members =
                kept.map(|(key, value)| format!("{}:{}", Json::of(key).as_str(), spelled(value, root)));
            format!("{{{}}}", Vec::from_iter(BTreeSet::from_iter(members)).join(","))
        }
        _ => Literal::of(node).to_string(),
    }
}

/// The names of the extensions whose values differ anywhere.
pub fn differing_extensions<'d>(roots: Sides<Spot<'d>>) -> Vec<&'d str> {
    let mut values: BTreeMap<&str, Sides<u64>> = BTreeMap::new();
    for (side, root) in Sides::BOTH.zip(roots) {
        let mut pending = vec![("", root.node)];
        while let Some((parent, node)) = pending.pop() {
            pending.extend(node.items().map(|item| ("", item)));
            let holds_names = matches!(parent, "headers" | "properties" | "parameters" | "schemas");
            for (key, value) in node.entries() {
                if key.starts_with("x-") && !holds_names {
                    let sum = &mut values.entry(key).or_default()[side];
                    *sum = sum.wrapping_add(mix(spelled(value, None)));
                } else if value.kind().is_container() && !is_wording(key) && key != "info" {
                    pending.push((key, value));
                }
            }
        }
    }
    values.into_iter().filter(|(_, sums)| !sums.agree()).map(|(name, _)| name).collect()
}
