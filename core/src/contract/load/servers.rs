//! Where an API is served: its origins and base paths.

use std::collections::BTreeSet;

use crate::Error;
use crate::contract::model::Servers;
use crate::contract::source::Spot;

/// The most URLs that one server's variables are expanded to.
const MOST_URLS: usize = 1_000;
const LONGEST_URL: usize = 8_000;

pub(super) fn undeclared<'d>() -> Servers<'d> {
    Servers { at: None, base_paths: vec![String::new()], origins: BTreeSet::new(), schemes: BTreeSet::new() }
}

/// Reads a `servers` list.
pub(super) fn listed(at: Spot<'_>) -> Result<Servers<'_>, Error> {
    Ok(from_urls(at, at.items().map(urls).collect::<Result<Vec<_>, _>>()?.into_iter().flatten()))
}

/// Swagger's `host` and `basePath`, with the `schemes` of the operation or else of the document.
pub(super) fn from_host<'d>(root: Spot<'d>, schemes: Option<Spot<'d>>) -> Servers<'d> {
    let schemes: BTreeSet<_> = schemes.into_iter().flat_map(Spot::items).map(|it| it.node.text()).collect();
    let Some(at) = root.get("basePath").or(root.get("host")) else {
        return Servers { schemes, ..undeclared() };
    };
    let path = format!("/{}", root.text("basePath").unwrap_or_default().trim_start_matches('/'));
    let Some(host) = root.text("host") else {
        return Servers { schemes, ..from_urls(at, [path].into_iter()) };
    };
    let mut schemes: Vec<_> = schemes.iter().map(|scheme| format!("{scheme}:")).collect();
    schemes.extend(schemes.is_empty().then(String::new));
    from_urls(at, schemes.into_iter().map(|scheme| format!("{scheme}//{host}{path}")))
}

fn from_urls(at: Spot<'_>, urls: impl Iterator<Item = String>) -> Servers<'_> {
    let mut servers = Servers { at: Some(at), base_paths: Vec::new(), ..undeclared() };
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
fn urls(server: Spot<'_>) -> Result<Vec<String>, Error> {
    let url = server.node.as_str().or(server.text("url")).unwrap_or_default().trim();
    server.map("variables").try_fold(vec![url.to_owned()], |urls, (name, variable)| {
        let (placeholder, default) = (format!("{{{name}}}"), variable.text("default"));
        let others =
            variable.list("enum").map(|choice| choice.node.text()).filter(|choice| Some(*choice) != default);
        let choices: Vec<_> = default.into_iter().chain(others).collect();
        let Some(widest) = choices.iter().map(|choice| choice.len()).max() else { return Ok(urls) };
        let uses = |url: &String| url.matches(&placeholder).count();
        if urls.iter().all(|url| uses(url) == 0) {
            return Ok(urls);
        }
        let is_too_long =
            |url: &String| url.len().saturating_add(uses(url).saturating_mul(widest)) > LONGEST_URL;
        if urls.len() * choices.len() > MOST_URLS || urls.iter().any(is_too_long) {
            return Err(server.error(format!(
                "this server's variables are past the limit of {MOST_URLS} URLs of {LONGEST_URL} bytes"
            )));
        }
        Ok(urls
            .iter()
            .flat_map(|url| choices.iter().map(|choice| url.replace(&placeholder, choice)))
            .collect())
    })
}
