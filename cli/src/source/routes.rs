//! The routes that one file declares, and the routers that it puts under others.

use std::collections::HashMap;

use samediff_core::observation::source::{DeclaredRoute, Expression};

use super::languages::Language;
use super::syntax::{Kind, Node, Values};
use super::words::{self, is_among};
use super::{conventions, paths, text};

const MOST_HANDLERS: usize = 8;
/// Each function gets a copy of the routers around it, up to so many.
const MOST_ROUTERS: usize = 100;

#[derive(Default)]
pub struct Declarations {
    /// With the prefixes that the file itself gives them.
    pub routes: Vec<Declared>,
    pub mounts: Vec<Mount>,
    /// For each imported name, its module and its own name there, as a path.
    pub imports: HashMap<String, String>,
    /// Those that routers were made with.
    pub prefixes: HashMap<String, String>,
}

pub struct Declared {
    pub owner: Owner,
    pub route: DeclaredRoute,
    /// What gives the rest of its path, if that cannot be read from the file.
    pub computed_path: Option<Expression>,
}

/// The names by which other code may mount a route.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Owner {
    /// The variable that it was declared on.
    pub router: String,
    /// The outermost function, class or variable around it.
    pub holder: String,
}

pub struct Mount {
    pub parent: Owner,
    pub prefix: String,
    /// Whether the prefix takes the place of the one that the router was made with.
    pub replaces: bool,
    /// Whether a variable is mounted, which may hold any router.
    pub is_of_variable: bool,
    /// None, if the prefix is for every route.
    pub targets: Vec<Reference>,
}

/// `a.b`, or `require("module").a.b`.
#[derive(Default)]
pub struct Reference {
    pub module: Option<String>,
    pub names: Vec<String>,
}

/// Where a declaration stands.
#[derive(Clone, Default)]
pub struct Scope {
    pub owner: Owner,
    pub prefix: String,
    /// The Rails resource whose block this is.
    pub resource: Option<conventions::Resource>,
}

pub fn read(root: &Node<'_>, language: &Language, path: &str) -> Declarations {
    let mut reader = Reader {
        language,
        is_route_file: path.contains("routes"),
        values: Values::default(),
        routers: HashMap::new(),
        found: Declarations::default(),
    };
    conventions::file_routes(&mut reader, root, path);
    reader.visit(root, &Scope::default());
    reader.found
}

pub struct Reader<'n> {
    language: &'n Language,
    pub is_route_file: bool,
    pub values: Values<'n>,
    /// The variables that stand for a path, such as a group's.
    routers: HashMap<&'n str, Scope>,
    found: Declarations,
}

impl<'n> Reader<'n> {
    pub fn visit(&mut self, node: &'n Node<'n>, scope: &Scope) {
        match &node.kind {
            Kind::Import(imports) => {
                self.found
                    .imports
                    .extend(imports.iter().map(|(name, path)| ((*name).to_owned(), path.clone())));
            }
            // The paths in a test are made up, even where it stands among the source.
            Kind::Function(name) if name.starts_with("test_") && node.decorators().next().is_none() => {}
            Kind::Function(_) | Kind::Class(_) => self.definition(node, scope),
            Kind::Assignment => self.assignment(node, scope),
            Kind::Call => self.call(node, scope, &[]),
            Kind::List | Kind::Object => self.table_row(node, scope),
            Kind::Text(_) | Kind::Regex(_) | Kind::Joined => {
                // A slash alone is mostly a separator.
                if let Some(path) = self.path(node, false).filter(|it| it.contains(char::is_alphabetic)) {
                    self.add(scope, &[], &path, node.line, Vec::new());
                }
            }
            _ => self.visit_all(&node.children, scope),
        }
    }

    pub fn visit_all(&mut self, nodes: impl IntoIterator<Item = &'n Node<'n>>, scope: &Scope) {
        for node in nodes {
            self.visit(node, scope);
        }
    }

    /// As it is declared, which may be with a method before it.
    fn path(&self, node: &'n Node<'n>, may_be_relative: bool) -> Option<String> {
        let template = self.values.template(node)?;
        let text = paths::without_origin(&template);
        let path = text.split_once(' ').filter(|(it, _)| words::method(it).is_some()).map_or(text, |it| it.1);
        (may_be_relative || paths::is_absolute(path)).then(|| text.to_owned())
    }

    pub fn add(&mut self, scope: &Scope, methods: &[String], path: &str, line: usize, handlers: Vec<String>) {
        let (methods, path) = match path.split_once(' ') {
            Some((method, path)) if words::method(method).is_some() => (vec![words::method(method)], path),
            _ if methods.is_empty() => (vec![None], path),
            _ => (methods.iter().cloned().map(Some).collect(), path),
        };
        for form in paths::forms(path) {
            for method in &methods {
                let path = paths::join(&scope.prefix, &form, self.language.keeps_slash);
                let route = DeclaredRoute { method: method.clone(), path, line, handlers: handlers.clone() };
                self.found.routes.push(Declared { owner: scope.owner.clone(), route, computed_path: None });
            }
        }
    }

    /// For a call or a decorator that declares a route on a router, with a path that is no literal.
    fn add_computed(&mut self, scope: &Scope, call: &Node<'_>, line: usize, handlers: Vec<String>) {
        let router = words::last_word(call.receiver().map_or("", Node::name));
        let is_on_a_router = is_among(router, words::ROUTERS) || is_among(router, words::APPLICATIONS);
        let declares = words::method(call.name()).is_some() || is_among(call.name(), words::ROUTE_CALLS);
        let is_computed = |it: &&Node<'_>| {
            matches!(it.kind, Kind::Name | Kind::Member | Kind::Index | Kind::Call | Kind::Joined)
        };
        let Some(path) = call.arguments().first().filter(is_computed).filter(|_| is_on_a_router && declares)
        else {
            return;
        };

        let before = self.found.routes.len();
        self.add(scope, &methods(call), "", line, handlers);
        for declared in &mut self.found.routes[before..] {
            declared.computed_path = Some(Expression { line: path.line, source: path.source.to_owned() });
        }
    }

    pub fn under(&self, scope: &Scope, path: &str) -> Scope {
        let form = paths::forms(path).into_iter().next().unwrap_or_default();
        Scope { prefix: paths::join(&scope.prefix, &form, false), ..scope.clone() }
    }

    pub fn mount(&mut self, scope: &Scope, targets: &[&'n Node<'n>], replaces: bool) {
        let is_of_variable = targets.last().is_some_and(|it| it.kind != Kind::Call);
        let targets = targets.iter().flat_map(|it| [*it, self.values.resolve(it)]);
        let targets = Vec::from_iter(targets.filter_map(reference));
        if !targets.is_empty() {
            self.found.mounts.push(Mount {
                parent: scope.owner.clone(),
                prefix: scope.prefix.clone(),
                replaces,
                is_of_variable,
                targets,
            });
        }
    }

    fn definition(&mut self, node: &'n Node<'n>, scope: &Scope) {
        let mut inner = held_by(scope, node.name());
        if !node.is_function() {
            // Methods may use the constants below them.
            for member in node.children.iter().flat_map(|it| &it.children) {
                std::iter::once(member).chain(&member.children).for_each(|it| self.values.note(it));
            }
        }

        let outer = inner.clone();
        let handlers = Vec::from_iter((!node.is_function()).then(|| node.name().to_owned()));
        for decorator in node.decorators() {
            if conventions::action(self, decorator, node, &outer) {
                continue;
            }
            let (name, on) = (decorator.name(), self.router(decorator.receiver(), &outer));
            let is_route = words::method(name).is_some() || is_among(name, words::ROUTE_DECORATORS);
            // `patch("a.b")` of a mocking library has no slash.
            let mut found = self.paths_among(decorator, is_route);
            found.retain(|it| it.contains('/') || !it.contains('.') || name != "patch");

            let mut methods = methods(decorator);
            // JAX-RS has one annotation for the method and another for the path.
            let bare = || {
                node.decorators()
                    .filter(|it| it.arguments().is_empty() && it.name() == it.name().to_uppercase())
            };
            if name == "Path" {
                methods.extend(bare().filter_map(|it| words::method(it.name())));
            }
            let has_path_beside = node.decorators().any(|it| it.name() == "Path");
            if found.is_empty()
                && is_route
                && node.is_function()
                && !has_path_beside
                && decorator.arguments().iter().all(|it| it.kind == Kind::Pair)
            {
                found.push(String::new());
            }

            if found.is_empty() {
                self.add_computed(&on, decorator, decorator.line, handlers.clone());
            }
            for path in &found {
                self.add(&on, &methods, path, decorator.line, handlers.clone());
            }
            if let Some(path) = found.first().filter(|it| is_route && !it.is_empty() && !node.is_function()) {
                inner = self.under(&on, path);
            }
        }

        let known = (node.is_function() && self.routers.len() <= MOST_ROUTERS).then(|| self.routers.clone());
        self.visit_all(node.children.iter().filter(|it| it.kind != Kind::Decorator), &inner);
        if let Some(known) = known {
            self.routers = known;
        }
    }

    fn assignment(&mut self, node: &'n Node<'n>, scope: &Scope) {
        let (Some(target), Some(value), name) = (node.children.first(), node.value(), node.name()) else {
            return;
        };
        if let Some(Reference { module: Some(module), names }) = reference(value) {
            let path = [module, names.join("/")].join("/");
            for part in target.children.iter().filter(|_| target.kind == Kind::Destructuring) {
                let (own, local) = (part.children.first().unwrap_or(part), part.value().unwrap_or(part));
                self.found.imports.insert(local.name().to_owned(), format!("{path}/{}", own.word()));
            }
            self.found.imports.insert(name.to_owned(), path);
        }

        let router = self.router(Some(value), scope);
        let made_with = value.option(words::PREFIXES).and_then(|it| self.path(it, true));
        if let Some(prefix) = made_with.filter(|_| value.kind == Kind::Call) {
            self.found.prefixes.insert(name.to_owned(), self.under(&Scope::default(), &prefix).prefix);
        } else {
            self.visit(value, &held_by(scope, name));
            if value.kind == Kind::Call && router.prefix != scope.prefix {
                self.routers.insert(name, router);
            } else {
                self.routers.remove(name);
            }
        }
        self.values.note(node);
    }

    /// The scope of what is declared on `node`.
    pub fn router(&self, node: Option<&'n Node<'n>>, scope: &Scope) -> Scope {
        let Some(node) = node else { return scope.clone() };
        if node.kind != Kind::Call {
            let owner = Owner { router: node.name().to_owned(), ..scope.owner.clone() };
            let known = self.routers.get(node.name()).cloned();
            return known.unwrap_or(Scope { owner, ..scope.clone() });
        }

        let on = self.router(node.receiver(), scope);
        let path = match node.arguments().first().filter(|_| is_among(node.name(), words::GROUPS)) {
            Some(first) => self.path(first, node.name() == "Group"),
            None => node.option("path").and_then(|it| self.path(it, false)),
        };
        path.map_or(on.clone(), |path| self.under(&on, &path))
    }

    fn paths_among(&self, node: &'n Node<'n>, may_be_relative: bool) -> Vec<String> {
        let mut found = Vec::new();
        for (at, argument) in node.arguments().iter().enumerate() {
            let (value, is_main) = match (&argument.kind, &argument.children[..]) {
                // Rails has `get "a" => "b#c"`.
                (Kind::Pair, [key, _]) if key.source.starts_with(['"', '\'']) && node.kind == Kind::Call => {
                    (key, at == 0)
                }
                (Kind::Pair, [key, value]) => (value, is_among(key.word(), "value path")),
                _ => (argument, at == 0),
            };
            let items = if is_main { value.items() } else { std::slice::from_ref(value) };
            found.extend(items.iter().filter_map(|it| self.path(it, may_be_relative && is_main)));
        }
        // The first argument of `route("GET", "/a")` is no relative path.
        if found.iter().any(|it| paths::is_absolute(it)) && node.arguments().len() > 1 {
            found.retain(|it| words::method(it).is_none());
        }
        found
    }

    /// `later` has the methods that the rest of a chain of calls gives, as `.Methods("GET")` does.
    fn call(&mut self, call: &'n Node<'n>, scope: &Scope, later: &[String]) {
        let (name, receiver, arguments) = (call.name(), call.receiver(), call.arguments());
        let mut methods = methods(call);
        match (receiver, call.children.first()) {
            (Some(inner), _) if inner.kind == Kind::Call => {
                self.call(inner, scope, if is_among(name, "methods") { &methods } else { later });
            }
            (_, callee) => self.visit_all(callee, scope),
        }
        methods.extend_from_slice(later);

        let on = self.router(receiver, scope);
        if conventions::resources(self, call, &on) || self.group_or_mount(call, &on) {
            return;
        }
        let is_no_route =
            [words::SEARCHERS, words::FILE_CALLS, words::LOADERS].iter().any(|it| is_among(name, it));
        let is_verb = words::method(name).is_some() || is_among(name, "match all any");
        let is_bare = receiver.is_none();
        let may_be_relative =
            (is_bare && is_among(name, words::URL_CALLS) && arguments.len() > 1 && name != "Path")
                || (is_verb && ((is_bare && self.is_route_file) || name == name.to_uppercase()));

        let mut found = if is_no_route { Vec::new() } else { self.paths_among(call, may_be_relative) };
        let is_handled = arguments.iter().any(|it| !matches!(it.kind, Kind::Text(_) | Kind::Number(_)));
        found.retain(|it| it != "/" || is_verb || is_handled);
        let line = arguments.iter().rfind(|it| it.is_function()).or(arguments.first()).unwrap_or(call).line;
        if found.is_empty() && arguments.len() > 1 {
            self.add_computed(&on, call, line, handlers(call));
        }
        if found.is_empty() && is_verb && is_handled && on.prefix != scope.prefix {
            found.push(String::new());
        }
        let on = conventions::member_scope(call, on);
        for path in &found {
            let mut handlers = handlers(call);
            // Without `to:`, Rails calls the action that the path names.
            if handlers.is_empty() && is_bare && !paths::is_absolute(path) {
                handlers.push(path.clone());
            }
            self.add(&on, &methods, path, line, handlers);
        }

        for argument in arguments {
            let value = argument.value().unwrap_or(argument);
            let is_text = matches!(value.kind, Kind::Text(_) | Kind::Regex(_) | Kind::Joined);
            if is_text {
                continue;
            }
            self.visit(value, scope);

            // A function that is given a group declares its routes there.
            let given = self.router(Some(value), scope);
            if given.prefix != scope.prefix {
                self.mount(&given, &[call], false);
            }
        }
    }

    fn group_or_mount(&mut self, call: &'n Node<'n>, on: &Scope) -> bool {
        let (name, arguments) = (call.name(), call.arguments());
        let included =
            arguments.iter().find(|it| it.kind == Kind::Call && is_among(it.name(), "include stripprefix"));
        let (is_group, is_mount) = (is_among(name, words::GROUPS), is_among(name, words::MOUNTS));
        if name == "setGlobalPrefix" {
            let prefix = arguments.first().and_then(|it| self.path(it, true)).unwrap_or_default();
            self.found.mounts.push(Mount {
                parent: Owner::default(),
                prefix,
                replaces: false,
                is_of_variable: true,
                targets: Vec::new(),
            });
        }
        if !is_group && !is_mount && included.is_none() {
            return false;
        }

        let has_block = arguments.last().is_some_and(Node::is_function);
        let may_be_relative =
            included.is_some() || (is_group && has_block && (self.is_route_file || name == "Group"));
        let path = match call.option(words::PREFIXES).or(call.option("path at")) {
            Some(option) => self.path(option, true),
            None => arguments.first().and_then(|it| self.path(it, may_be_relative)),
        };
        let inner = self.under(on, path.as_deref().unwrap_or_default());
        let parts = included.map_or(arguments, Node::arguments);

        let before = self.found.routes.len();
        let (inline, named): (Vec<_>, Vec<_>) =
            parts.iter().partition(|it| it.is_function() || it.kind == Kind::List);
        self.visit_all(inline, &inner);
        if path.is_some() && self.found.routes.len() == before && included.is_none() {
            let line = arguments.last().unwrap_or(call).line;
            self.add(&inner, &methods(call), "", line, handlers(call));
        }

        match included.filter(|it| it.name() == "include") {
            Some(include) => self.mount(&inner, &[include], false),
            None if !is_mount && included.is_none() => {}
            None => self.mount(&inner, &named, name == "register_blueprint" && path.is_some()),
        }
        self.visit_all(named.into_iter().filter(|it| it.kind == Kind::Call), on);
        true
    }

    /// `("/a", Handler)` or `{ method: "GET", path: "/a", handler }`.
    fn table_row(&mut self, row: &'n Node<'n>, scope: &Scope) {
        let is_written = |it: &Node<'_>| {
            matches!(it.value().unwrap_or(it).kind, Kind::Text(_) | Kind::Regex(_) | Kind::Joined)
        };
        let (texts, others): (Vec<_>, Vec<_>) = row.children.iter().partition(|it| is_written(it));
        let found = Vec::from_iter(texts.iter().filter_map(|it| self.path(it.value().unwrap_or(it), false)));
        let line =
            others.iter().find(|it| it.value().unwrap_or(it).is_function()).map_or(row.line, |it| it.line);
        match &found[..] {
            [path] if path.len() > 1 || !others.is_empty() => {
                self.add(scope, &methods(row), path, line, handlers(row))
            }
            _ => self.visit_all(texts, scope),
        }

        for other in others {
            // `{ "/a": handler }`
            match other
                .children
                .first()
                .filter(|_| other.kind == Kind::Pair)
                .and_then(|it| self.path(it, false))
            {
                Some(path) => {
                    self.add(scope, &[], &path, other.line, Vec::from_iter(other.value().and_then(handler)));
                    self.visit_all(other.value(), scope);
                }
                None => self.visit(other, scope),
            }
        }
    }
}

fn held_by(scope: &Scope, name: &str) -> Scope {
    let mut inner = scope.clone();
    if inner.owner.holder.is_empty() {
        name.clone_into(&mut inner.owner.holder);
    }
    inner
}

/// Those that a call's name, its arguments or its options give.
pub fn methods(node: &Node<'_>) -> Vec<String> {
    let is_capital =
        |it: &&Node<'_>| it.word() == it.word().to_uppercase() || it.word().starts_with("Method");
    let given = node.arguments().iter().flat_map(Node::items).filter(is_capital);
    let options = node.option("method methods request_method via").map(Node::items).unwrap_or_default();
    let names = std::iter::once(node.name()).chain(given.chain(options).map(Node::word));
    names.filter_map(words::method).collect()
}

pub fn handlers(node: &Node<'_>) -> Vec<String> {
    let given = node.arguments().iter().filter(|it| it.kind != Kind::Pair);
    let values = given.chain(node.options().map(|(_, value)| value)).flat_map(Node::items);
    // A wrapper such as `guard(list)` names the handler in its arguments.
    let all = values
        .flat_map(|it| std::iter::once(it).chain(it.arguments().iter().filter(|_| it.kind == Kind::Call)));
    all.filter_map(handler)
        .filter(|it| words::method(it).is_none() || *it != it.to_uppercase())
        .take(MOST_HANDLERS)
        .collect()
}

fn handler(node: &Node<'_>) -> Option<String> {
    let name = match node.text() {
        Some(action) => action.split_once('#')?.1,
        None if is_among(node.name(), "as_view bind") => node.receiver()?.name(),
        None => node.name(),
    };
    (!name.is_empty() && !is_among(name, "self this")).then(|| name.to_owned())
}

fn reference(node: &Node<'_>) -> Option<Reference> {
    match node.kind {
        Kind::Name => Some(Reference { module: None, names: vec![node.source.to_owned()] }),
        Kind::Member => {
            let mut reference = reference(node.receiver()?).unwrap_or_default();
            reference.names.push(node.name().to_owned());
            Some(reference)
        }
        Kind::Call if is_among(node.name(), "require include") && node.receiver().is_none() => {
            let first = node.arguments().first()?.items().first()?;
            match first.text() {
                Some(module) => {
                    Some(Reference { module: Some(text::module_path(module)), names: Vec::new() })
                }
                None => reference(first),
            }
        }
        Kind::Call => reference(node.children.first()?),
        _ => None,
    }
}
