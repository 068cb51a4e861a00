//! Routes that a framework makes from a name or a file's place, so that no path is written.

use super::routes::{self, Reader, Scope};
use super::syntax::{Kind, Node};
use super::words;

/// Each action of a Rails resource: its name, its method, whether it is on one item, and the end of its path.
const RAILS_ACTIONS: [(&str, &str, bool, &str); 8] = [
    ("index", "GET", false, ""),
    ("create", "POST", false, ""),
    ("new", "GET", false, "new"),
    ("show", "GET", true, ""),
    ("edit", "GET", true, "edit"),
    ("update", "PATCH", true, ""),
    ("update", "PUT", true, ""),
    ("destroy", "DELETE", true, ""),
];
/// Those of a view set in Django REST framework.
const VIEW_SET_ACTIONS: [(&str, &str); 6] = [
    ("GET", "/"),
    ("POST", "/"),
    ("GET", "{pk}/"),
    ("PUT", "{pk}/"),
    ("PATCH", "{pk}/"),
    ("DELETE", "{pk}/"),
];

/// Whether the call declares a resource, or a part of one.
pub fn resources<'n>(reader: &mut Reader<'n>, call: &'n Node<'n>, on: &Scope) -> bool {
    let is_rails = reader.is_route_file && call.receiver().is_none();
    match (call.name(), call.arguments()) {
        ("resources" | "resource", arguments) if is_rails => {
            for name in arguments.iter().filter_map(Node::text) {
                rails_resource(reader, call, name, on);
            }
        }
        (place @ ("member" | "collection"), block) if is_rails => {
            reader.visit_all(block, &placed(place, on.clone()))
        }
        ("root", _) if is_rails => {
            reader.add(on, &["GET".to_owned()], "/", call.line, routes::handlers(call))
        }
        ("register", [prefix, views, ..]) if views.name().contains("View") && views.kind != Kind::Call => {
            let Some(prefix) = reader.values.template(prefix) else { return false };
            let inner = reader.under(on, &prefix);
            for (method, path) in VIEW_SET_ACTIONS {
                reader.add(&inner, &[method.to_owned()], path, call.line, vec![views.name().to_owned()]);
            }
            reader.mount(&inner, &[views], false);
        }
        _ => return false,
    }
    true
}

fn rails_resource<'n>(reader: &mut Reader<'n>, call: &'n Node<'n>, name: &str, on: &Scope) {
    let is_plural = call.name() == "resources";
    let all = reader.under(on, call.option("path").and_then(Node::text).unwrap_or(name));
    let key = call.option("param").and_then(Node::text).unwrap_or("id");
    let one = if is_plural { reader.under(&all, &format!(":{key}")) } else { all.clone() };

    let lists =
        |option, action| call.option(option).map(|it| it.items().iter().any(|it| it.word() == action));
    for (action, method, is_on_one, path) in RAILS_ACTIONS {
        let is_wanted = lists("only", action) != Some(false) && lists("except", action) != Some(true);
        if is_wanted && (is_plural || action != "index") {
            let scope = if is_on_one { &one } else { &all };
            reader.add(scope, &[method.to_owned()], path, call.line, vec![action.to_owned()]);
        }
    }

    let singular =
        name.strip_suffix("ies").map_or(name.trim_end_matches('s').to_owned(), |it| format!("{it}y"));
    let mut nested = if is_plural { reader.under(&all, &format!(":{singular}_{key}")) } else { one.clone() };
    nested.resource = Some(Resource { all: all.prefix, one: one.prefix });
    reader.visit_all(call.arguments().iter().filter(|it| it.is_function()), &nested);
}

/// The paths of a Rails resource.
#[derive(Clone)]
pub struct Resource {
    all: String,
    one: String,
}

/// Follows the option `on: :member`.
pub fn member_scope(call: &Node<'_>, scope: Scope) -> Scope {
    placed(call.option("on").map_or("", Node::word), scope)
}

fn placed(place: &str, mut scope: Scope) -> Scope {
    match (place, &scope.resource) {
        ("member", Some(resource)) => scope.prefix.clone_from(&resource.one),
        ("collection", Some(resource)) => scope.prefix.clone_from(&resource.all),
        _ => {}
    }
    scope
}

/// Whether the decorator is a view set's `@action(detail=…)`.
pub fn action(reader: &mut Reader<'_>, decorator: &Node<'_>, function: &Node<'_>, scope: &Scope) -> bool {
    let Some(detail) = decorator.option("detail").filter(|_| decorator.name() == "action") else {
        return false;
    };
    let start = if detail.source == "True" { "{pk}/" } else { "" };
    let name = decorator.option("url_path").map_or(function.name(), Node::word);
    reader.add(scope, &routes::methods(decorator), &format!("{start}{name}/"), decorator.line, Vec::new());
    true
}

/// Those of Next.js, SvelteKit and Nuxt.
pub fn file_routes(reader: &mut Reader<'_>, root: &Node<'_>, path: &str) {
    let Some((stem, "js" | "jsx" | "ts" | "tsx" | "mjs")) = path.rsplit_once('.') else { return };
    let (stem, method) = match stem.rsplit_once('.').map(|(stem, end)| (stem, words::method(end))) {
        Some((stem, Some(method))) => (stem, Some(method)),
        _ => (stem, None),
    };
    let parts = Vec::from_iter(stem.split('/'));
    let after = |folder| parts.iter().position(|it| *it == folder).map(|at| &parts[at + 1..]);
    let parts = match (after("app"), after("routes"), after("pages"), after("server")) {
        (Some([parts @ .., "route" | "page"]), ..) | (_, Some([parts @ .., "+server"]), ..) => parts,
        (_, _, Some(parts), _) if !parts.iter().any(|it| it.starts_with('_')) => parts,
        (.., Some(parts @ ["api", ..])) if root.source.contains("EventHandler") => parts,
        _ => return,
    };
    let shown =
        parts.strip_suffix(&["index"]).unwrap_or(parts).iter().filter(|it| !it.starts_with(['(', '@']));
    let path = format!("/{}", Vec::from_iter(shown.copied()).join("/"));

    let mut has_methods = false;
    for export in root.children.iter().filter(|it| it.name() == it.name().to_uppercase()) {
        if let Some(method) = words::method(export.name()) {
            reader.add(&Scope::default(), &[method], &path, export.line, Vec::new());
            has_methods = true;
        }
    }
    if !has_methods {
        let line = root
            .children
            .iter()
            .rfind(|it| it.is_function())
            .or(root.children.last())
            .map_or(1, |it| it.line);
        reader.add(&Scope::default(), method.as_slice(), &path, line, Vec::new());
    }
}
