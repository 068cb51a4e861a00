//! A value as XML, with the names, attributes and wrappers that its schema gives it.

use std::collections::BTreeMap;

use quick_xml::escape::escape;

use crate::contract::model::Direction;
use crate::contract::schema::{SchemaId, Shapes};
use crate::plan::value::Value;

const DEEPEST: usize = 6;
/// What lies past so many schemas is written as plain elements.
const MOST_SCHEMAS: usize = 1000;

#[derive(Debug, Clone, Default)]
pub(crate) struct Xml {
    name: Option<String>,
    /// That of its schema, which only the root takes.
    schema_name: Option<String>,
    prefix: Option<String>,
    namespace: Option<String>,
    is_attribute: bool,
    is_text: bool,
    is_wrapped: bool,
    /// That of a list's items has no name.
    members: BTreeMap<String, Xml>,
}

type Text<'t> = &'t dyn Fn(&Value) -> String;

impl Xml {
    pub fn of<'d>(schema: SchemaId, shapes: &Shapes<'d>) -> Self {
        Self::read(schema, shapes, DEEPEST, &mut 0)
    }

    fn read<'d>(schema: SchemaId, shapes: &Shapes<'d>, depth: usize, count: &mut usize) -> Self {
        let shape = shapes.shape(schema);
        let terms = || shape.terms.iter().map(|term| &shapes.terms.all[*term]);
        let text = |key: &str| {
            terms()
                .find_map(|it| it.at?.get("xml")?.text(key))
                .filter(|it| !it.contains("{{"))
                .map(str::to_owned)
        };
        let is = |key: &str, value: &str| text(key).as_deref() == Some(value);
        let mut xml = Self {
            name: text("name"),
            schema_name: terms().find_map(|it| it.name).map(str::to_owned),
            prefix: text("prefix"),
            namespace: text("namespace"),
            is_attribute: is("attribute", "true") || is("nodeType", "attribute"),
            is_text: is("nodeType", "text") || is("nodeType", "cdata"),
            is_wrapped: is("wrapped", "true") || is("nodeType", "element"),
            members: BTreeMap::new(),
        };

        *count += 1;
        if depth > 0 && *count < MOST_SCHEMAS && !shape.is_any {
            let fields = shape.objects.iter().flat_map(|it| it.sent(Direction::Request));
            let items = shape.arrays.first().map(|list| ("", list.item(0)));
            for (name, schema) in fields.map(|(name, it)| (name, it.schema)).chain(items) {
                xml.members.insert(name.to_owned(), Self::read(schema, shapes, depth - 1, count));
            }
        }
        xml
    }

    pub fn document(&self, value: &Value, text: Text<'_>) -> String {
        self.element(self.schema_name.as_deref().unwrap_or("root"), value, text)
    }

    /// For one part of a multipart form.
    pub fn member_document(&self, name: &str, value: &Value, text: Text<'_>) -> String {
        self.members.get(name).unwrap_or(&Self::default()).element(name, value, text)
    }

    fn tag(&self, usual: &str) -> String {
        let name = self.name.as_deref().unwrap_or(usual);
        self.prefix.as_ref().map_or_else(|| name.to_owned(), |prefix| format!("{prefix}:{name}"))
    }

    fn declaration(&self) -> String {
        let prefix = self.prefix.as_ref().map(|prefix| format!(":{prefix}")).unwrap_or_default();
        self.namespace.as_ref().map(|uri| format!(" xmlns{prefix}=\"{}\"", escape(uri))).unwrap_or_default()
    }

    fn element(&self, usual: &str, value: &Value, text: Text<'_>) -> String {
        let (plain, tag) = (Self::default(), self.tag(usual));
        let (mut attributes, mut content) = (self.declaration(), String::new());
        match value {
            Value::List(items) => content = self.items(usual, items, text),
            Value::Object(members) => {
                for (name, member) in members {
                    let own = self.members.get(name).unwrap_or(&plain);
                    match member {
                        _ if own.is_attribute => {
                            let declaration = own.declaration();
                            if own.prefix.is_some() && !attributes.contains(&declaration) {
                                attributes += &declaration;
                            }
                            attributes += &format!(" {}=\"{}\"", own.tag(name), escape(text(member)));
                        }
                        _ if own.is_text => content += &escape(text(member)),
                        Value::List(items) if !own.is_wrapped => content += &own.items(name, items, text),
                        _ => content += &own.element(name, member, text),
                    }
                }
            }
            _ if value.to_json().as_str() == "null" => {}
            _ => content = escape(text(value)).into_owned(),
        }
        format!("<{tag}{attributes}>{content}</{tag}>")
    }

    fn items(&self, usual: &str, items: &[Value], text: Text<'_>) -> String {
        let plain = Self::default();
        let usual = self.name.as_deref().filter(|_| self.is_wrapped).unwrap_or(usual);
        items.iter().map(|item| self.members.get("").unwrap_or(&plain).element(usual, item, text)).collect()
    }
}
