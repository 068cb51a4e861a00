//! Which operation a GraphQL request asks for, and whether a reply refuses it.

use percent_encoding::percent_decode_str;

use super::{Document, Kind, Node};

const BLOCK: &str = "\"\"\"";

#[derive(Debug, Clone, PartialEq)]
pub struct Operation {
    /// `query`, `mutation` or `subscription`.
    kind: String,
    /// Its own, or else that of its first field.
    name: String,
}

impl Operation {
    /// `None` for any other body, such as a search with a `query` of its own.
    pub fn of(body: &str) -> Option<Self> {
        let document = body.contains(r#""query""#).then(|| Document::from_json(body).ok())??;
        let text = |key| document.root().get(key).and_then(Node::as_str);
        let wanted = text("operationName").filter(|name| !name.is_empty());
        operations(text("query")?)?.into_iter().find(|it| wanted.is_none_or(|name| it.name == name))
    }

    pub fn is_query(&self) -> bool {
        self.kind == "query"
    }
}

impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// Whether a request has a query in its body or in its URL, or names a stored one by its hash.
pub(crate) fn is_request(target: &str, body: &str) -> bool {
    let mut pairs = target.split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
    let is_in_url = pairs.any(|pair| {
        let pair = pair.replace('+', " ");
        match percent_decode_str(&pair).decode_utf8_lossy().split_once('=') {
            Some(("query", source)) => operations(source).is_some_and(|found| !found.is_empty()),
            Some(("extensions", json)) => json.contains("\"persistedQuery\""),
            _ => false,
        }
    });
    is_in_url || body.contains("\"persistedQuery\"") || Operation::of(body).is_some()
}

/// For a reply with `errors` and no data: the HTTP status that says the same.
pub(crate) fn refusal(body: &str) -> Option<u16> {
    let document = body.contains(r#""errors""#).then(|| Document::from_json(body).ok())??;
    let first = document.root().get("errors")?.items().next()?;
    if document.root().get("data").is_some_and(|data| data.entries().any(|(_, it)| it.kind() != Kind::Null)) {
        return None;
    }

    let code = first.get("extensions").and_then(|it| it.get("code"));
    let said = String::from_iter(first.get("message").into_iter().chain(code).map(Node::text));
    let said = said.to_lowercase().replace([' ', '_'], "");
    let meanings: [(u16, &[&str]); 3] = [
        (401, &["unauthenticated", "notauthenticated", "unauthorized", "notloggedin"]),
        (403, &["forbidden", "permissiondenied", "accessdenied"]),
        (404, &["notfound"]),
    ];
    let meant = meanings.into_iter().find(|(_, words)| words.iter().any(|word| said.contains(word)));
    Some(meant.map_or(400, |(status, _)| status))
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// A GraphQL parser would refuse a route's `{{vars.NAME}}`, and a query that is meant to be invalid.
fn operations(source: &str) -> Option<Vec<Operation>> {
    let (mut found, mut heading, mut depth) = (Vec::new(), Vec::<&str>::new(), 0_usize);
    let mut tokens = tokens(source).peekable();
    while let Some(token) = tokens.next() {
        match (token, depth) {
            ("{", 0) => {
                let field = tokens.peek().copied().filter(|first| is_name(first) || *first == ".")?;
                let name = heading.get(1).copied().filter(|name| is_name(name)).unwrap_or(field);
                match heading.first().copied().unwrap_or("query") {
                    "fragment" => {}
                    kind @ ("query" | "mutation" | "subscription") => {
                        found.push(Operation { kind: kind.to_owned(), name: name.to_owned() })
                    }
                    _ => return None,
                }
                (heading, depth) = (Vec::new(), 1);
            }
            ("{" | "(", _) => depth += 1,
            ("}" | ")", _) => depth = depth.checked_sub(1)?,
            (_, 0) => heading.push(token),
            _ => {}
        }
    }
    (depth == 0).then_some(found)
}

/// Names, strings and single marks, without comments.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    let next = move || {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let after = |quote: &str| {
            let mut ends = rest[quote.len()..].match_indices(quote).map(|(at, _)| at + quote.len());
            let is_escaped =
                |at: &usize| rest[..*at].bytes().rev().take_while(|it| *it == b'\\').count() % 2 == 1;
            ends.find(|at| !is_escaped(at)).map(|at| at + quote.len())
        };
        let end = match rest.chars().next()? {
            '#' => rest.find(['\n', '\r']),
            '"' => after(if rest.starts_with(BLOCK) { BLOCK } else { "\"" }),
            _ if is_name(rest) => rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_'),
            mark => Some(mark.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some(token)
    };
    std::iter::from_fn(next).filter(|token| !token.starts_with('#'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Operation;

    #[test]
    fn a_query_is_known_in_a_url_and_by_its_hash() {
        assert!(super::is_request("/g?query=%7B+me+%7D", ""));
        assert!(super::is_request("/g", r#"{"extensions": {"persistedQuery": {}}}"#));
        assert!(!super::is_request("/search?query=green+tea", ""));
    }

    #[test]
    fn errors_are_a_refusal_only_without_data() {
        let refusal = |data, code| {
            super::refusal(&json!({"data": data, "errors": [{"extensions": {"code": code}}]}).to_string())
        };
        assert_eq!(refusal(json!({"me": null}), "UNAUTHENTICATED"), Some(401));
        assert_eq!(refusal(json!(null), "BAD_USER_INPUT"), Some(400));
        assert_eq!(refusal(json!({"me": {"name": null}}), "FORBIDDEN"), None);
    }

    #[test]
    fn the_operation_is_found_past_comments_strings_and_fragments() {
        let both = r#"# mutation A {
            fragment F on Book { title } query List($in: Filter = {text: "\") { mutation"}) { books { ...F } }
            mutation Add @audit { add(note: """ " } """) { id } }"#;
        let named = |body: serde_json::Value| Operation::of(&body.to_string()).map(|it| it.to_string());
        assert_eq!(named(json!({"query": both})).unwrap(), "query List");
        assert_eq!(named(json!({"query": both, "operationName": "Add"})).unwrap(), "mutation Add");
        assert_eq!(named(json!({"query": "{ me { id } }"})).unwrap(), "query me");
        assert_eq!(named(json!({"query": "mutation($a: Int) { pay(a: $a) }"})).unwrap(), "mutation pay");
        assert_eq!(named(json!({"query": "{ book(id: {{vars.id}}) { id } }"})).unwrap(), "query book");
        for other in ["green tea", "query", r#"{"match": 1}"#, "DELETE WHERE { ?s }", "{ a"] {
            assert_eq!(named(json!({"query": other})), None, "{other}");
        }
    }
}
