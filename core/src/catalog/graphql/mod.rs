//! Operations from a GraphQL schema: one for each field of its queries and of its mutations.
//!
//! Each gets the method and the path that it would have in a REST service, such as
//! `DELETE /graphql#/removeBook/books/{id}`, so that the guard, the linker and the mutators need no rules for GraphQL.
//! Its other arguments are the fields of its body. Its [`Call`] says what is really sent.

mod schema;
mod selection;

use std::sync::Arc;

pub(crate) use schema::{INTROSPECTION, Schema, SchemaError};

use super::domain::{Domain, Field, Form};
use super::{Catalog, Operation, Origin, Parameter};
use crate::document::Json;
use crate::nouns::{has_word, is_named_destructive, key_rank, noun, referent, words};
use crate::plan::location::Location;
use crate::plan::wire::{Call, Encoding};
use schema::Member;

/// Input objects within each other.
const DEEPEST: usize = 4;
/// Past so many in one operation, optional fields of input objects are left out.
const MOST_FIELDS: usize = 300;
const ADDING: [&str; 9] = ["create", "add", "new", "insert", "post", "register", "place", "submit", "make"];
const CHANGING: [&str; 13] = [
    "update", "set", "edit", "change", "modify", "rename", "replace", "upsert", "save", "patch", "all",
    "many", "bulk",
];
/// An argument with such a name chooses among what is there.
const CHOOSING: [&str; 2] = ["where", "filter"];
const WRAPPERS: [&str; 7] = ["connection", "edge", "payload", "page", "result", "response", "list"];

/// Adds the operations that the catalog lacks. `is_new` says that they are head's.
pub(crate) fn add(catalog: &mut Catalog, schema: &Schema, endpoint: &str, is_new: bool) {
    for (keyword, root) in [("query", &schema.query), ("mutation", &schema.mutation)] {
        for field in schema.fields(root).iter().filter(|it| !it.name.starts_with('_')) {
            let name = format!("{keyword} {}", field.name);
            if !is_new || catalog.operations.iter().all(|it| it.name != name) {
                catalog.add(Operation { name, is_new, ..operation(schema, keyword, field, endpoint) });
            }
        }
    }

    // A request to the endpoint itself could be any mutation, and the guard would not know which.
    for method in ["GET", "POST"] {
        let id = catalog.add(Operation::guess(method, endpoint, Origin::Convention));
        catalog[id].left_out = Some("its queries and mutations are asked one by one".to_owned());
    }
}

/// The argument that says which resource a field is about.
struct Key<'s> {
    /// The input object that it is a field of.
    holder: Option<&'s str>,
    member: &'s Member,
    kind: String,
}

fn operation(schema: &Schema, keyword: &'static str, field: &Member, endpoint: &str) -> Operation {
    let is_query = keyword == "query";
    let (result, is_list) = unwrapped(schema, field);
    let kind = result.map_or_else(|| kind_in_name(&field.name), noun);
    let is_delete = !is_query && is_named_destructive(&field.name);
    let is_change = is_delete || has_word(&field.name, &CHANGING);
    let only_adds = !is_query && !is_change && has_word(&field.name, &ADDING);

    // The author of a new book is a reference, and no subject.
    let key = key(schema, field, &kind, is_change || is_query).filter(|key| match is_query {
        true => !is_list && key.member.is_required(),
        false => !only_adds || key.kind == kind,
    });
    let chooses = inputs(schema, field).any(|(holder, it)| {
        has_word(holder.unwrap_or(&it.name), &CHOOSING) || (it.is_list() && is_an_id(it))
    });
    let method = match &key {
        _ if is_query => "GET",
        _ if is_delete => "DELETE",
        Some(key) if only_adds && noun(&key.member.name) == "id" => "PUT",
        Some(_) => "PATCH",
        None if is_change || (chooses && !only_adds) => "PATCH",
        None => "POST",
    };
    let tail = match &key {
        Some(key) => format!("{}s/{{{}}}", key.kind, key.member.name),
        None => format!("{kind}s"),
    };

    let path = format!("{endpoint}#/{}/{tail}", field.name);
    let mut operation = Operation::guess(method, &path, Origin::Contract);
    (operation.kind, operation.is_read) = (kind, is_query);
    operation.is_list = is_query && is_list;
    operation.parameters = parameters(schema, field, key.as_ref(), is_query);

    // A reply is read by its keys, and that of `booksByAuthor` would pass for authors.
    let alias = if has_word(&field.name, &["by", "for", "of", "to", "from"]) { "result: " } else { "" };
    let call = Call {
        endpoint: endpoint.to_owned(),
        keyword,
        field: field.name.clone(),
        alias,
        arguments: field.arguments.iter().map(|it| (it.name.clone(), it.written_type.clone())).collect(),
        key_holder: key.and_then(|it| it.holder).map(str::to_owned),
        selection: selection::of(schema, field.type_name()),
    };
    Operation { encoding: Encoding { graphql: Some(call), ..Encoding::default() }.into(), ..operation }
}

fn parameters(schema: &Schema, field: &Member, key: Option<&Key<'_>>, is_query: bool) -> Vec<Parameter> {
    let mut reader = Reader { schema, fields: 0 };
    let (mut fields, mut parameters) = (reader.fields(&field.arguments, DEEPEST), Vec::new());
    if let Some(Key { holder, member, .. }) = key {
        let holder = fields.iter_mut().find(|it| Some(it.name.as_str()) == *holder);
        match holder.map(|it| &mut Arc::make_mut(&mut it.domain).form) {
            Some(Form::Object(inner)) => inner.retain(|it| it.name != member.name),
            _ => fields.retain(|it| it.name != member.name),
        }
        // An object without fields would be taken for an open one.
        fields.retain(|it| !matches!(&it.domain.form, Form::Object(inner) if inner.is_empty()));
        let domain = reader.domain(&member.written_type, 0);
        let field = Field { name: member.name.clone(), is_required: true, domain };
        parameters.push(Parameter { location: Location::Path, field });
    }

    if !fields.is_empty() {
        let is_required = fields.iter().any(|it| it.is_required) || !is_query;
        let field =
            Field { name: String::new(), is_required, domain: Domain::of(Form::Object(fields)).into() };
        parameters.push(Parameter { location: Location::Body, field });
    }
    parameters
}

/// Each argument, and each field of one that is an input object, with that argument's name.
fn inputs<'s>(schema: &'s Schema, field: &'s Member) -> impl Iterator<Item = (Option<&'s str>, &'s Member)> {
    let objects = field.arguments.iter().filter(|it| !it.is_list());
    let inner = objects.flat_map(|it| schema.fields(it.type_name()).iter().map(|own| (Some(&*it.name), own)));
    field.arguments.iter().map(|it| (None, it)).chain(inner)
}

fn is_an_id(member: &Member) -> bool {
    let is_named_so = words(&member.name).last().is_some_and(|last| last == "id" || last == "uuid");
    member.name != "clientMutationId" && (member.type_name() == "ID" || is_named_so)
}

/// `takes_names` says that a slug or a name will do where there is no id.
fn key<'s>(schema: &'s Schema, field: &'s Member, kind: &str, takes_names: bool) -> Option<Key<'s>> {
    let ranked = |(holder, member): (Option<&'s str>, &'s Member)| {
        let bare_rank = key_rank(&noun(&member.name));
        let is_a_name = takes_names && member.is_required() && bare_rank.is_some();
        if member.is_list() || !schema.is_leaf(member.type_name()) || !(is_an_id(member) || is_a_name) {
            return None;
        }
        let named = referent(&member.name).map_or_else(|| noun(&member.name), |words| words.concat());
        let own = if bare_rank.is_some() { kind.to_owned() } else { named };
        Some(((!is_an_id(member), own != kind, bare_rank), Key { holder, member, kind: own }))
    };
    inputs(schema, field).filter_map(ranked).min_by_key(|(rank, _)| *rank).map(|(_, key)| key)
}

fn is_wrapper(schema: &Schema, name: &str) -> bool {
    let has_no_id = schema.fields(name).iter().all(|it| it.name != "id");
    has_no_id && words(name).last().is_some_and(|last| WRAPPERS.iter().any(|it| noun(it) == *last))
}

/// The type of the objects that a field is about, within any payload or connection, and whether they are many.
fn unwrapped<'s>(schema: &'s Schema, mut field: &'s Member) -> (Option<&'s str>, bool) {
    let mut is_list = field.is_list();
    for _ in 0..DEEPEST {
        if !is_wrapper(schema, field.type_name()) {
            return (Some(field.type_name()).filter(|it| !schema.is_leaf(it)), is_list);
        }
        let is_content = |it: &&Member| {
            !schema.is_leaf(it.type_name()) && !has_word(it.type_name(), &["error", "info", "query"])
        };
        let Some(inner) = schema.fields(field.type_name()).iter().find(is_content) else { break };
        (field, is_list) = (inner, is_list || inner.is_list());
    }
    (None, is_list)
}

/// `book`, for `deleteBookById` and `bookDelete`.
fn kind_in_name(field: &str) -> String {
    let all = words(field);
    let is_verb =
        |word: &str| is_named_destructive(word) || has_word(word, &ADDING) || has_word(word, &CHANGING);
    let has_verb = all.iter().any(|word| is_verb(word));
    let own = all.iter().skip(usize::from(!has_verb && all.len() > 1)).filter(|word| !is_verb(word));
    own.take_while(|word| **word != noun("by")).map(String::as_str).collect()
}

struct Reader<'s> {
    schema: &'s Schema,
    fields: usize,
}

impl Reader<'_> {
    fn fields(&mut self, members: &[Member], depth: usize) -> Vec<Field> {
        let mut fields = Vec::new();
        for member in members {
            self.fields += 1;
            let is_cheap = self.schema.is_leaf(member.type_name()) || depth > 1;
            if member.is_required() || depth == DEEPEST || (is_cheap && self.fields < MOST_FIELDS) {
                let depth = if self.fields < 4 * MOST_FIELDS { depth } else { 0 };
                let domain = self.domain(&member.written_type, depth);
                fields.push(Field { name: member.name.clone(), is_required: member.is_required(), domain });
            }
        }
        fields
    }

    fn domain(&mut self, written: &str, depth: usize) -> Arc<Domain> {
        let name = written.trim_end_matches('!');
        let mut domain = Domain { is_nullable: name == written, ..Domain::default() };
        if let Some(item) = name.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            return Domain { form: Form::List(self.domain(item, depth)), ..domain }.into();
        }

        let (schema, is) = (self.schema, |wanted: &[&str]| has_word(name, wanted));
        domain.choices.extend(schema.get(name).iter().flat_map(|it| &it.values).map(Json::of));
        domain.form = match schema.fields(name) {
            [] if !domain.choices.is_empty() => Form::Text,
            [] if is(&["int", "long", "bigint"]) => Form::Integer,
            [] if is(&["float", "decimal"]) => Form::Number,
            [] if is(&["boolean"]) => Form::Flag,
            [] if name.to_lowercase().contains("json") => Form::Any,
            [] => Form::Text,
            _ if depth == 0 => Form::Object(Vec::new()),
            members => Form::Object(self.fields(members, depth - 1)),
        };
        let formats = [
            ("datetime", "date-time"),
            ("timestamp", "date-time"),
            ("date", "date"),
            ("time", "time"),
            ("uuid", "uuid"),
            ("email", "email"),
            ("url", "uri"),
        ];
        if let Some((_, format)) = formats.iter().find(|(word, _)| name.to_lowercase().contains(word))
            && matches!(domain.form, Form::Text)
        {
            domain.format = (*format).to_owned();
        }
        domain.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::step::{Input, Step};
    use crate::plan::value::Value;

    const SCHEMA: &str = "
        type Book { id: ID!, title: String, author: Author, excerpt(page: Int!): String }
        type Author { id: ID!, books: [Book] }
        type BookConnection { edges: [BookEdge] }
        type BookEdge { node: Book }
        type RenamePayload { book: Book }
        input Rename { id: ID!, title: String! }
        type Query { books(first: Int): BookConnection, book(id: ID!): Book }
        type Mutation { addBook(authorId: ID!): Book, rename(input: Rename!): RenamePayload, lend(bookId: ID!): Int }
        extend type Mutation { deleteBookById(id: ID!): Boolean, archive(ids: [ID!]!): Int, purge: Int }";

    fn catalog() -> Catalog {
        let mut catalog = Catalog::new(&["mutation pur*".to_owned()], false);
        add(&mut catalog, &Schema::parse(SCHEMA).unwrap(), "/g", false);
        catalog
    }

    #[test]
    fn each_field_is_guarded_as_the_rest_operation_that_it_is_like() {
        let catalog = catalog();
        let asked = catalog.operations.iter().filter(|it| it.left_out.is_none());
        let expected = [
            "GET /g#/books/books",
            "GET /g#/book/books/{id}",
            "POST /g#/addBook/books",
            "PATCH /g#/rename/books/{id}",
            "PATCH /g#/lend/books/{bookId}",
            "DELETE /g#/deleteBookById/books/{id}",
            "PATCH /g#/archive/archivs",
        ];
        assert_eq!(Vec::from_iter(asked.map(|it| format!("{} {}", it.method, it.path))), expected);
    }

    #[test]
    fn a_step_is_sent_as_a_query_with_variables() {
        let inputs = vec![
            Input::new(Location::Path, "id", Value::text("7")),
            Input::new(Location::Body, "", Value::parse(r#"{"input": {"title": "Elm"}}"#).unwrap()),
        ];
        let route = Step { inputs, ..Step::default() }
            .to_route(&catalog().operations[3].encoding, &|_| String::new());
        assert_eq!((&*route.method, &*route.path), ("POST", "/g"));
        assert_eq!(
            route.body.unwrap().as_str(),
            r#"{"query":"mutation rename($input: Rename!) { rename(input: $input) { book { id title author { id } } } }","variables":{"input":{"title":"Elm","id":"7"}}}"#
        );
    }
}
