//! Where an API is served: its origins and base paths.

use std::collections::BTreeSet;

use crate::openapi::model::Servers;
use crate::openapi::source::Spot;

/// The most URLs that one server's variables are expanded to.
const MOST_URLS: usize = 256;

pub(super) fn undeclared<'d>() -> Servers<'d> {
    Servers { at: None, base_paths: vec![String::new()], origins: BTreeSet::new() }
}

/// The `servers` of a document, path item or operation, if it lists any.
pub(super) fn listed(owner: Spot<'_>) -> Option<Servers<'_>> {
    let at = owner.get("servers").filter(|servers| servers.node.count() > 0)?;
    Some(from_urls(at, at.items().flat_map(urls)))
}

/// Swagger's `host` and `basePath`, with the `schemes` of the operation or else of the document.
pub(super) fn from_host<'d>(root: Spot<'d>, operation: Spot<'d>) -> Servers<'d> {
    let Some(at) = root.get("basePath").or(root.get("host")) else { return undeclared() };
    let path = format!("/{}", root.text("basePath").unwrap_or_default().trim_start_matches('/'));
    let Some(host) = root.text("host") else { return from_urls(at, [path].into_iter()) };
    let owner = if operation.get("schemes").is_some() { operation } else { root };
    let mut schemes: Vec<_> =
        owner.list("schemes").map(|scheme| format!("{}:", scheme.node.text())).collect();
    schemes.extend(schemes.is_empty().then(String::new));
    from_urls(at, schemes.into_iter().map(|scheme| format!("{scheme}//{host}{path}")))
}

fn from_urls(at: Spot<'_>, urls: impl Iterator<Item = String>) -> Servers<'_> {
    let mut servers = Servers { at: Some(at), base_paths: Vec::new(), origins: BTreeSet::new() };
    let mut seen = BTreeSet::new();
    for url in urls {
        let host_start =
            url.find("://").map(|scheme| scheme + "://".len()).or(url.starts_with("//").then_some(2));
        let path_start =
            host_start.map_or(0, |host| url[host..].find('/').map_or(url.len(), |path| host + path));
        let (origin, path) = url.split_at(path_start);
        let origin = origin.trim_start_matches('/').to_ascii_lowercase();
        let default_port = if origin.starts_with("http:") { ":80" } else { ":443" };
        servers.origins.extend(host_start.map(|_| origin.trim_end_matches(default_port).to_owned()));
        let steps = path.split('/').filter(|step| !matches!(*step, "" | "."));
        let path: String = steps.flat_map(|step| ["/", step]).collect();
        servers.base_paths.extend(seen.insert(path.clone()).then_some(path));
    }
    servers.base_paths.extend(seen.is_empty().then(String::new));
    servers
}

/// A server's URL with each choice of its variables, the defaults first.
fn urls(server: Spot<'_>) -> Vec<String> {
    let url = server.node.as_str().or(server.text("url")).unwrap_or_default().trim();
    server.map("variables").fold(vec![url.to_owned()], |urls, (name, variable)| {
        let placeholder = format!("{{{name}}}");
        let listed = variable.list("enum").map(|choice| choice.node.text());
        let choices: Vec<_> = variable.text("default").into_iter().chain(listed).collect();
        // A URL that has outgrown all use is left alone, so that variables cannot multiply its length.
        if choices.is_empty()
            || urls.iter().all(|url| !url.contains(&placeholder))
            || urls.iter().any(|url| url.len() > 2_000)
        {
            return urls;
        }
        let filled =
            urls.iter().flat_map(|url| choices.iter().map(|choice| url.replace(&placeholder, choice)));
        filled.take(MOST_URLS).collect()
    })
}
