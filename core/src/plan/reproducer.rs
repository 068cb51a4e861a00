//! Steps for someone to send again: as routes to paste, and as shell commands.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::utf8_percent_encode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::wire::{PATH_ON_THE_WIRE, QUERY_ON_THE_WIRE, around_placeholders};
use super::{Route, is_upload, split_at_placeholder, split_css};
use crate::document::{Document, Json, Kind, Node};
use crate::words::shell_word;

/// Routes with all that the config adds to them.
pub struct Standalone {
    /// As they would stand in the config.
    pub routes: Vec<Route>,
    /// The same with all their headers, after the logins that they need. `user` names a file of cookies.
    pub requests: Vec<Route>,
}

/// The fewest steps that show a cause, from a fresh start and after the config's own routes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reproducer {
    /// To paste under the service's `routes`.
    pub routes: Vec<Json>,
    /// Shell commands. They need `$BASE_URL`, and a variable for each secret.
    pub curl: Vec<String>,
}

impl Reproducer {
    /// `numbers` are the variables that stand in JSON without quotes.
    pub(crate) fn new(steps: Standalone, numbers: &BTreeSet<&str>) -> Self {
        // A fingerprint of a typed route covers its name, so each step needs its own.
        let pasted = |route: &Route| Json::of(&Route { name: None, ..route.clone() });
        let curl = steps.requests.iter().flat_map(|route| commands(route, numbers)).collect();
        Self { routes: steps.routes.iter().map(pasted).collect(), curl }
    }
}

fn commands(route: &Route, numbers: &BTreeSet<&str>) -> Vec<String> {
    let mut lines = Vec::new();
    let curl = curl(route, numbers, &mut lines);
    lines.extend(sending(route, &curl));
    lines
}

/// The lines that run curl with its arguments, and set the variables that the route extracts.
fn sending(route: &Route, curl: &str) -> Vec<String> {
    let in_body = |extraction: &String| extraction.starts_with('$');
    match Vec::from_iter(&route.extract)[..] {
        [] => vec![format!("curl -i {curl}")],
        [(name, path)] if in_body(path) => {
            vec![format!("{}=$(curl -s {curl} | jq -r {})", variable(name), word(&jq(path)))]
        }
        ref all => {
            let read = |(name, extraction): &(&String, &String)| {
                let header =
                    |name: &str| format!("grep -i {} reply.head | tr -d '\\r'", word(&format!("^{name}:")));
                let command = match extraction.split_once(':').filter(|_| !in_body(extraction)) {
                    Some(("segment", name)) => {
                        format!("{} | sed 's,[?#].*,,; s,/$,,; s,.*[ /],,'", header(name))
                    }
                    Some(("cookie", name)) => {
                        let lines = header("set-cookie");
                        format!(
                            "{lines} | grep -F {} | sed 's/^[^=]*=//; s/;.*//' | tail -1",
                            word(&format!(" {name}="))
                        )
                    }
                    Some(("css", selector)) => {
                        let (selector, attribute) = split_css(selector);
                        let part = attribute
                            .map_or("--text".to_owned(), |name| format!("--attribute {}", word(name)));
                        format!("htmlq {part} {} <reply.body | head -1", word(selector))
                    }
                    // Only the reader has the mail.
                    Some(("mail", _)) => {
                        let prompt = word(&format!("Paste {extraction} from the mail: "));
                        format!("printf %s {prompt} >&2; head -1")
                    }
                    Some((_, name)) => format!("{} | cut -d' ' -f2-", header(name)),
                    None => format!("jq -r {} reply.body", word(&jq(extraction))),
                };
                format!("{}=$({command})", variable(name))
            };
            std::iter::once(format!("curl -s -D reply.head -o reply.body {curl}"))
                .chain(all.iter().map(read))
                .collect()
        }
    }
}

/// The path and the query as they are sent. Each variable of the query gets an escaped copy.
fn target(path: &str, numbers: &BTreeSet<&str>, before: &mut Vec<String>) -> String {
    let path = path.split('#').next().unwrap_or_default();
    let (path, mut query) = path.split_at(path.find('?').unwrap_or(path.len()));
    let mut target =
        around_placeholders(path, &|text| utf8_percent_encode(text, PATH_ON_THE_WIRE).to_string());
    while let Some((text, name, rest)) = split_at_placeholder(query) {
        target.extend(utf8_percent_encode(text, QUERY_ON_THE_WIRE));
        let name = name.split_once('.').map_or(name, |(_, name)| name);
        if numbers.contains(name) {
            target += &format!("{{{{vars.{name}}}}}");
        } else {
            let own = variable(name);
            before.push(format!("{own}_in_url=$(printf %s \"${own}\" | jq -sRr @uri)"));
            target += &format!("{{{{vars.{own}_in_url}}}}");
        }
        query = rest;
    }
    target.extend(utf8_percent_encode(query, QUERY_ON_THE_WIRE));
    target
}

/// Adds a line that writes bytes to a file, and returns the file's name.
fn saved(base64: &str, before: &mut Vec<String>) -> String {
    let file = format!("request.{}.body", before.len() + 1);
    before.push(format!("printf %s {} | base64 -d >{file}", word(base64)));
    file
}

/// Its arguments. `before` gets the lines that they need.
fn curl(route: &Route, numbers: &BTreeSet<&str>, before: &mut Vec<String>) -> String {
    let is_whole = route.path.starts_with("{{vars.");
    let url = if is_whole {
        format!("\"$BASE_URL${{{}#\"$BASE_URL\"}}\"", variable(route.variables().next().unwrap_or_default()))
    } else {
        word(&format!("{{{{env.BASE_URL}}}}{}", target(&route.path, numbers, before)))
    };
    let fields = route.form.as_ref().or(route.multipart.as_ref());
    let has_body = route.body.is_some() || route.base64.is_some() || fields.is_some();
    let follows = route.follow == Some(true);
    let mut words = match route.method.as_str() {
        "GET" if !has_body => vec![url],
        "HEAD" => vec!["-I".to_owned(), url],
        // With `-X`, curl would keep the method after a redirect.
        "POST" if follows && has_body => vec![url],
        "POST" if follows => vec![url, "-d ''".to_owned(), "-H Content-Type:".to_owned()],
        method => vec!["-X".to_owned(), word(method), url],
    };
    let mut is_globbed = route.path.contains(['[', ']']);
    is_globbed |= route.path.split_once('?').is_some_and(|(_, query)| {
        let placeholders =
            std::iter::successors(split_at_placeholder(query), |it| split_at_placeholder(it.2));
        query.matches(['{', '}']).count() > 4 * placeholders.count()
    });
    let has_dots =
        route.path.split('?').take(1).flat_map(|it| it.split('/')).any(|it| it == "." || it == "..");
    for (flag, is_needed) in [("-g", is_globbed), ("--path-as-is", has_dots), ("-L", follows)] {
        words.extend(is_needed.then(|| flag.to_owned()));
    }
    let mut option = |name: &str, value: &str| words.push(format!("{name} {}", word(value)));
    for user in route.user.iter() {
        for name in ["-b", "-c"] {
            option(name, &format!("{}.cookies", variable(user)));
        }
    }

    let mut headers = BTreeMap::from_iter(
        route.headers.iter().map(|(name, value)| (name.to_lowercase(), format!("{name}: {value}"))),
    );
    let is_json = route.body.as_ref().is_some_and(|body| !body.as_str().starts_with('"'));
    if route.body.is_some() || route.base64.is_some() {
        let usual = match route.body {
            Some(_) if is_json => "application/json",
            Some(_) => "text/plain;charset=UTF-8",
            None => "application/octet-stream",
        };
        headers.entry("content-type".to_owned()).or_insert(format!("Content-Type: {usual}"));
    }
    // To curl, a colon with nothing after it means to leave the header out.
    headers.values().for_each(|header| {
        option("-H", &header.strip_suffix(": ").map_or(header.clone(), |name| format!("{name};")))
    });

    if let Some(body) = &route.body {
        let unquote = |body: String, name: &&str| {
            body.replace(&format!("\"{{{{vars.{name}}}}}\""), &format!("{{{{vars.{name}}}}}"))
        };
        let used = route.variables().filter(|name| is_json && numbers.contains(name));
        option("--data-raw", &Vec::from_iter(used).iter().fold(body.to_text().into_owned(), unquote));
    }
    if let Some(base64) = &route.base64 {
        option("--data-binary", &format!("@{}", saved(base64, before)));
    }
    let fields = fields.and_then(|fields| Document::from_json(fields.as_str()).ok());
    for (name, field) in fields.iter().flat_map(|fields| fields.root().entries()) {
        for value in if field.kind() == Kind::Array { field.items().collect() } else { vec![field] } {
            let json = if value.kind() == Kind::Null { Json::of("") } else { value.to_json() };
            match route.multipart.as_ref().and_then(|_| upload(value, before)) {
                _ if route.form.is_some() => option(
                    "--data-urlencode",
                    &format!("{}={}", super::wire::percent_encoded(name), json.to_text()),
                ),
                Some(file) => option("-F", &format!("{name}={file}")),
                None => option("--form-string", &format!("{name}={}", json.to_text())),
            }
        }
    }
    words.join(" ")
}

/// A part of a `multipart` route that has a type, as curl's `-F` takes it.
fn upload(part: Node<'_>, before: &mut Vec<String>) -> Option<String> {
    let quote = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    if !is_upload(part) {
        let json = part.kind().is_container().then(|| quote(part.to_json().as_str()))?;
        return Some(format!("{json};type=application/json"));
    }
    let quoted = |key| Some(quote(part.get(key)?.text()));
    let (source, usual_name) = match (quoted("file"), part.get("base64")) {
        (Some(file), _) => (format!("@{file}"), None),
        (_, Some(base64)) => (format!("@{}", saved(base64.text(), before)), None),
        _ => (quoted("content")?, Some("file".to_owned())),
    };
    let is_file = part.get("filename").is_none_or(|name| name.kind() != Kind::Boolean);
    let name = quoted("filename").or(usual_name).filter(|_| is_file).map(|name| format!(";filename={name}"));
    let kind = part.get("type").map(|kind| format!(";type={}", kind.text()));
    Some([Some(source), name, kind].into_iter().flatten().collect())
}

/// `$.items[?@.name=="a"].id` becomes `.items[] | select(.name=="a") | .id`.
fn jq(path: &str) -> String {
    let path = &with_double_quotes(path);
    let filter = regex_lite::Regex::new(r#"\[\?@(.+?=="(?:[^"\\]|\\.)*")\]"#);
    let rooted = |path: &str| if path.starts_with('.') { path.to_owned() } else { format!(".{path}") };
    let (mut stages, mut rest) = (Vec::new(), path.trim_start_matches('$'));
    while let Some((whole, test)) =
        filter.iter().find_map(|it| it.captures(rest)).and_then(|it| it.get(0).zip(it.get(1)))
    {
        stages.extend([
            format!("{}[]", rooted(&rest[..whole.start()])),
            format!("select({})", rooted(test.as_str())),
        ]);
        rest = &rest[whole.end()..];
    }
    stages.push(rooted(rest));
    stages.join(" | ")
}

/// jq has no texts in single quotes.
fn with_double_quotes(path: &str) -> String {
    let (mut written, mut open, mut chars) = (String::new(), None, path.chars());
    while let Some(next) = chars.next() {
        match (next, open) {
            ('\\', _) => match chars.next() {
                Some('\'') => written.push('\''),
                other => written.extend(['\\'].into_iter().chain(other)),
            },
            ('"', Some('\'')) => written += "\\\"",
            ('"' | '\'', _) if open.is_none_or(|open| open == next) => {
                open = open.xor(Some(next));
                written.push('"');
            }
            _ => written.push(next),
        }
    }
    written
}

fn variable(name: &str) -> String {
    // Setting one of these would break zsh.
    let is_taken =
        ["path", "status", "options", "history", "commands", "prompt", "signals", "watch"].contains(&name);
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + if is_taken { "_" } else { "" }
}

/// One word for a shell, in which only the placeholders expand.
fn word(template: &str) -> String {
    let (mut pieces, mut rest) = (Vec::new(), template);
    while let Some((before, name, after)) = split_at_placeholder(rest) {
        pieces.push((before, variable(name.split_once('.').map_or(name, |(_, name)| name))));
        rest = after;
    }
    let is_inert =
        |text: &str| !text.contains(['"', '$', '`', '\\', '!']) && !text.contains(crate::words::acts);
    if pieces.is_empty() {
        if rest.is_empty() { "''".to_owned() } else { shell_word(rest) }
    } else if is_inert(rest) && pieces.iter().all(|(before, _)| is_inert(before)) {
        let inside: String = pieces.iter().map(|(before, name)| format!("{before}${{{name}}}")).collect();
        format!("\"{inside}{rest}\"")
    } else {
        pieces.iter().map(|(before, name)| format!("{}\"${name}\"", shell_word(before))).collect::<String>()
            + &shell_word(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_and_the_bytes_are_those_that_were_sent() {
        let route = Route {
            method: "PUT".to_owned(),
            path: "/a/../é?q={x} y&from={{vars.it}}".to_owned(),
            base64: Some("AAE=".to_owned()),
            follow: Some(true),
            ..Route::default()
        };
        let expected = [
            r#"it_in_url=$(printf %s "$it" | jq -sRr @uri)"#,
            "printf %s 'AAE=' | base64 -d >request.2.body",
            r#"curl -i -X PUT "${BASE_URL}/a/../%C3%A9?q={x}%20y&from=${it_in_url}" -g --path-as-is -L -H 'Content-Type: application/octet-stream' --data-binary '@request.2.body'"#,
        ];
        assert_eq!(commands(&route, &BTreeSet::new()), expected);
        assert_eq!(jq(r#"$['a"b']["it's"]"#), r#".["a\"b"]["it's"]"#);
    }

    #[test]
    fn only_placeholders_expand_and_filters_become_jq() {
        let route = Route {
            method: "POST".to_owned(),
            path: "/a/{{vars.id}}?q=1".to_owned(),
            headers: [("Authorization".to_owned(), "Bearer {{env.TOKEN}}".to_owned())].into(),
            body: Some(Json::of(&serde_json::json!({"n": "{{vars.id}}", "t": "it's $(x) `y`"}))),
            extract: [("next".to_owned(), r#"$["a b"][?@.name=="x]"].id"#.to_owned())].into(),
            ..Route::default()
        };
        let expected = r#"next=$(curl -s -X POST "${BASE_URL}/a/${id}?q=1" -H "Authorization: Bearer ${TOKEN}" -H 'Content-Type: application/json' --data-raw '{"n":'"$id"',"t":"it'\''s $(x) `y`"}' | jq -r '.["a b"][] | select(.name=="x]") | .id')"#;
        assert_eq!(commands(&route, &["id"].into()), [expected]);
        assert_eq!(word("/{{vars.path}}"), r#""/${path_}""#);
        assert_eq!(word("a\r\n'"), r"$'a\015\012\047'");
    }
}
