//! One model of a GraphQL schema, from its definition language or from the reply to introspection.

use std::collections::BTreeMap;

use graphql_parser::schema::{self as sdl, Definition, TypeDefinition, TypeExtension};

use crate::document::{Document, Node};

pub(crate) const INTROSPECTION: &str = "query Introspection { __schema { queryType { name } mutationType { name } \
    types { kind name fields(includeDeprecated: true) { name args { ...Input } type { ...Type } } \
    inputFields { ...Input } enumValues(includeDeprecated: true) { name } possibleTypes { name } } } } \
    fragment Input on __InputValue { name defaultValue type { ...Type } } \
    fragment Type on __Type { kind name ofType { kind name ofType { kind name ofType { kind name \
    ofType { kind name ofType { kind name } } } } } }";

#[derive(Debug, Default)]
pub(crate) struct Schema {
    pub query: String,
    pub mutation: String,
    types: BTreeMap<String, Type>,
}

/// A scalar has none of these.
#[derive(Debug, Default)]
pub(super) struct Type {
    /// Of an object, an interface or an input object.
    pub fields: Vec<Member>,
    /// Of an enum.
    pub values: Vec<String>,
    /// Of a union.
    pub branches: Vec<String>,
}

/// A field or an argument.
#[derive(Debug)]
pub(super) struct Member {
    pub name: String,
    /// As it is written, such as `[Book!]!`.
    pub written_type: String,
    pub has_default: bool,
    pub arguments: Vec<Member>,
}

impl Member {
    pub fn type_name(&self) -> &str {
        self.written_type.trim_matches(['[', ']', '!'])
    }

    pub fn is_list(&self) -> bool {
        self.written_type.starts_with('[')
    }

    pub fn is_required(&self) -> bool {
        self.written_type.ends_with('!') && !self.has_default
    }

    fn introspected(node: Node<'_>) -> Option<Self> {
        Some(Self {
            name: name_of(node)?,
            written_type: written(node.get("type")?)?,
            has_default: node.get("defaultValue").and_then(Node::as_str).is_some(),
            arguments: listed(node, "args").filter_map(Self::introspected).collect(),
        })
    }

    fn of_input(input: &sdl::InputValue<'_, String>) -> Self {
        let (name, written_type) = (input.name.clone(), input.value_type.to_string());
        Self { name, written_type, has_default: input.default_value.is_some(), arguments: Vec::new() }
    }

    fn of_field(field: &sdl::Field<'_, String>) -> Self {
        let arguments = field.arguments.iter().map(Self::of_input).collect();
        Self {
            name: field.name.clone(),
            written_type: field.field_type.to_string(),
            has_default: false,
            arguments,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SchemaError {
    #[error("this JSON is no reply to introspection")]
    NoIntrospection,
    #[error("{}", .0.to_string().trim().replace('\n', "; "))]
    Syntax(#[from] sdl::ParseError),
    #[error("it has no query and no mutation")]
    NoOperations,
}

impl Schema {
    /// A file has either form.
    pub fn parse(text: &str) -> Result<Self, SchemaError> {
        let text = text.trim_start_matches('\u{feff}');
        if text.trim_start().starts_with('{') {
            return Self::introspected(text).ok_or(SchemaError::NoIntrospection);
        }
        let document = sdl::parse_schema::<String>(text)?;

        let mut schema =
            Self { query: "Query".to_owned(), mutation: "Mutation".to_owned(), ..Self::default() };
        for definition in document.definitions {
            schema.define(definition);
        }
        match schema.fields(&schema.query).is_empty() && schema.fields(&schema.mutation).is_empty() {
            true => Err(SchemaError::NoOperations),
            false => Ok(schema),
        }
    }

    pub fn introspected(reply: &str) -> Option<Self> {
        let document = Document::from_json(reply).ok()?;
        let root = document.root().get("data").unwrap_or(document.root()).get("__schema")?;
        let of_type = |node: Node<'_>| {
            let fields = listed(node, "fields").chain(listed(node, "inputFields"));
            let own = Type {
                fields: fields.filter_map(Member::introspected).collect(),
                values: listed(node, "enumValues").filter_map(name_of).collect(),
                branches: listed(node, "possibleTypes").filter_map(name_of).collect(),
            };
            Some((name_of(node)?, own))
        };
        Some(Self {
            query: name_of(root.get("queryType")?)?,
            mutation: root.get("mutationType").and_then(name_of).unwrap_or_default(),
            types: listed(root, "types").filter_map(of_type).collect(),
        })
    }

    pub(super) fn get(&self, name: &str) -> Option<&Type> {
        self.types.get(name)
    }

    pub(super) fn fields(&self, name: &str) -> &[Member] {
        self.get(name).map_or(&[], |it| &it.fields)
    }

    /// Whether a type is a scalar or an enum.
    pub(super) fn is_leaf(&self, name: &str) -> bool {
        self.get(name).is_none_or(|it| it.fields.is_empty() && it.branches.is_empty())
    }

    fn define(&mut self, definition: Definition<'_, String>) {
        use Definition::{TypeDefinition as New, TypeExtension as More};
        use {TypeDefinition as Of, TypeExtension as To};
        match definition {
            Definition::SchemaDefinition(roots) => {
                (self.query, self.mutation) =
                    (roots.query.unwrap_or_default(), roots.mutation.unwrap_or_default());
            }
            New(Of::Object(sdl::ObjectType { name, fields, .. }))
            | New(Of::Interface(sdl::InterfaceType { name, fields, .. }))
            | More(To::Object(sdl::ObjectTypeExtension { name, fields, .. }))
            | More(To::Interface(sdl::InterfaceTypeExtension { name, fields, .. })) => {
                self.types.entry(name).or_default().fields.extend(fields.iter().map(Member::of_field));
            }
            New(Of::InputObject(sdl::InputObjectType { name, fields, .. }))
            | More(To::InputObject(sdl::InputObjectTypeExtension { name, fields, .. })) => {
                self.types.entry(name).or_default().fields.extend(fields.iter().map(Member::of_input));
            }
            New(Of::Enum(sdl::EnumType { name, values, .. }))
            | More(To::Enum(sdl::EnumTypeExtension { name, values, .. })) => {
                self.types.entry(name).or_default().values.extend(values.into_iter().map(|it| it.name));
            }
            New(Of::Union(sdl::UnionType { name, types, .. }))
            | More(To::Union(sdl::UnionTypeExtension { name, types, .. })) => {
                self.types.entry(name).or_default().branches.extend(types);
            }
            _ => {}
        }
    }
}

fn listed<'d>(node: Node<'d>, key: &str) -> impl Iterator<Item = Node<'d>> + use<'d> {
    node.get(key).into_iter().flat_map(Node::items)
}

/// Names go into queries as they are, so nothing else is taken for one.
fn name_of(node: Node<'_>) -> Option<String> {
    let is_name = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    node.get("name")?.as_str().filter(is_name).map(str::to_owned)
}

fn written(node: Node<'_>) -> Option<String> {
    match node.get("kind")?.text() {
        "NON_NULL" => Some(format!("{}!", written(node.get("ofType")?)?)),
        "LIST" => Some(format!("[{}]", written(node.get("ofType")?)?)),
        _ => name_of(node),
    }
}
