//! How values are written into a request. Exploring and `init` both write through a [`Draft`].

mod encoding;
pub(crate) mod files;
mod graphql;
mod style;
mod xml;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

pub(crate) use encoding::{Encoding, body_of, media_of, path};
pub(crate) use graphql::Call;

use super::config::Route;
use super::location::{Location, Media};
use super::value::{Link, Value};
use crate::contract::model::is_json;
use crate::document::Json;
use style::Style;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// What cannot stand in a request's first line, and what browsers escape there.
const ON_THE_WIRE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'^');
pub const PATH_ON_THE_WIRE: &AsciiSet = &ON_THE_WIRE.add(b'{').add(b'}');
pub const QUERY_ON_THE_WIRE: &AsciiSet = &ON_THE_WIRE.add(b'\'');
/// In a route's `multipart`, an object with one of these is a file.
const UPLOAD_KEYS: [&str; 3] = ["file", "content", "base64"];

pub(crate) fn percent_encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A request, as its inputs are added.
pub(crate) struct Draft<'d> {
    pub route: Route,
    encoding: &'d Encoding,
    /// Names the variable of a link.
    variable: &'d dyn Fn(&Link) -> String,
    query: Vec<String>,
    cookies: Vec<String>,
}

impl<'d> Draft<'d> {
    /// `path` has `{name}` for each of its inputs.
    pub fn new(
        method: &str,
        path: &str,
        encoding: &'d Encoding,
        variable: &'d dyn Fn(&Link) -> String,
    ) -> Self {
        let route = Route { method: method.to_owned(), path: path.to_owned(), ..Route::default() };
        Self { route, encoding, variable, query: Vec::new(), cookies: Vec::new() }
    }

    /// Adds an input other than the body.
    pub fn add(&mut self, location: Location, name: &str, value: &Value) {
        // A cookie that the service set goes back as it came.
        let style = self.encoding.styles.get(&(location, name.to_owned())).copied();
        let is_plain = location == Location::Header || (location == Location::Cookie && style.is_none());
        let escape = |text: &str| if is_plain { text.to_owned() } else { percent_encoded(text) };
        let text = |value: &Value| self.escaped_text(value, &escape);
        let style = style.unwrap_or(Style::usual_in(location));

        let pieces = if style == Style::Json {
            let json = around_placeholders(self.json(value).as_str(), &escape);
            vec![(escape(name), json)]
        } else {
            style.pairs(name, value, &escape, &text)
        };
        let pieces = match location {
            Location::Query | Location::Cookie => {
                pieces.into_iter().map(|(name, text)| format!("{name}={text}")).collect()
            }
            _ => vec![style.unnamed(&escape(name), &pieces)],
        };
        self.place(location, name, pieces);
    }

    /// Adds an input as it is spelled: for a query or a cookie its `name=value` pairs, else one piece.
    pub fn place(&mut self, location: Location, name: &str, pieces: Vec<String>) {
        match location {
            Location::Url => self.route.path = pieces.concat(),
            Location::Path => {
                self.route.path = self.route.path.replacen(&format!("{{{name}}}"), &pieces.concat(), 1);
            }
            Location::Header => _ = self.route.headers.insert(name.to_owned(), pieces.concat()),
            Location::Cookie => self.cookies.extend(pieces),
            Location::Query | Location::Body => self.query.extend(pieces),
        }
    }

    pub fn set_body(&mut self, media: &Media, value: &Value) {
        match (media, value) {
            (Media::Plain, _) => self.route.body = Some(self.json(value)),
            (Media::Form, Value::Object(members)) => {
                let fields = Vec::from_iter(members.iter().flat_map(|(name, it)| self.form_fields(name, it)));
                self.route.form = Some(object(&fields));
            }
            (Media::Multipart, Value::Object(members)) => {
                let fields = Vec::from_iter(members.iter().flat_map(|(name, it)| self.parts(name, it)));
                self.route.multipart = Some(object(&fields));
            }
            (Media::Form | Media::Multipart, _) => {
                self.set_document(crate::contract::model::URL_ENCODED, value)
            }
            (Media::Named(media_type), _) => self.set_document(media_type, value),
        }
    }

    pub fn finish(self) -> Route {
        let Self { mut route, query, cookies, .. } = self;
        if !query.is_empty() {
            let mark = if route.path.contains('?') { '&' } else { '?' };
            route.path = format!("{}{mark}{}", route.path, query.join("&"));
        }
        route.headers.extend((!cookies.is_empty()).then(|| ("Cookie".to_owned(), cookies.join("; "))));
        route
    }

    fn json(&self, value: &Value) -> Json {
        value.to_json_with(&|link| Json::of(&format!("{{{{vars.{}}}}}", (self.variable)(link))))
    }

    fn text(&self, value: &Value) -> String {
        self.json(value).to_text().into_owned()
    }

    fn escaped_text(&self, value: &Value, escape: &dyn Fn(&str) -> String) -> String {
        match value {
            Value::Link(_) | Value::Object(_) | Value::List(_) => {
                around_placeholders(&self.text(value), escape)
            }
            _ => escape(&value.to_text()),
        }
    }

    /// A whole body in one media type.
    fn set_document(&mut self, media_type: &str, value: &Value) {
        let is_tree = matches!(value, Value::Object(_) | Value::List(_));
        let mut media_type = media_type;
        if is_tree && media_type.ends_with("xml") {
            self.route.body = Some(Json::of(&self.encoding.xml.document(value, &|it| self.text(it))));
        } else if is_tree {
            self.route.body = Some(self.json(value));
        } else if is_json(media_type) {
            self.route.body = Some(Json::of(self.json(value).as_str()));
        } else if let Some(sample) = files::sample(&self.text(value), media_type).filter(|it| !it.is_text()) {
            self.route.base64 = Some(sample.to_base64());
            media_type = sample.type_within(media_type);
        } else {
            self.route.body = Some(Json::of(&self.text(value)));
        }
        let media_type = if media_type.contains('*') { "application/octet-stream" } else { media_type };
        self.route.headers.insert("Content-Type".to_owned(), media_type.to_owned());
    }

    /// A route sends a list once for each item, and an object as JSON. A stated style spells them otherwise.
    fn form_fields(&self, name: &str, value: &Value) -> Vec<(String, Json)> {
        let style = self.encoding.styles.get(&(Location::Body, name.to_owned()));
        match (style, value) {
            (Some(style), Value::Object(_)) | (Some(style @ Style::Joined(_)), Value::List(_)) => {
                let pairs = style.pairs(name, value, &str::to_owned, &|it| self.text(it));
                pairs.into_iter().map(|(name, text)| (name, Json::of(&text))).collect()
            }
            _ => vec![(name.to_owned(), self.json(value))],
        }
    }

    fn parts(&self, name: &str, value: &Value) -> Vec<(String, Json)> {
        if self.encoding.styles.contains_key(&(Location::Body, name.to_owned()))
            && !self.encoding.files.contains(name)
            && value.children().iter().all(|(_, it)| it.children().is_empty())
        {
            return self.form_fields(name, value);
        }
        let json = match value {
            Value::List(items) if !self.encoding.part_types.get(name).is_some_and(|it| is_json(it)) => {
                Json::of(&Vec::from_iter(items.iter().map(|item| self.part(name, item))))
            }
            _ => self.part(name, value),
        };
        vec![(name.to_owned(), json)]
    }

    fn part(&self, name: &str, value: &Value) -> Json {
        let stated = self.encoding.part_types.get(name).map(String::as_str);
        let (is_file, members) = (self.encoding.files.contains(name), value.children());
        let is_tree = matches!(value, Value::Object(_) | Value::List(_));
        let upload_key = members.iter().find(|(key, _)| key.is_some_and(|key| UPLOAD_KEYS.contains(&key)));

        // Only the config may name a file on disk.
        let is_from_config = match upload_key {
            _ if self.encoding.is_from_contract && !is_file => false,
            Some((Some("file"), path)) => matches!(path, Value::Given(_)),
            Some(_) => members.iter().all(|(key, _)| *key != Some("file")),
            None => false,
        };
        if is_from_config {
            self.json(value)
        } else if is_file && !is_tree {
            files::upload(&self.text(value), stated.unwrap_or("*/*"))
        } else if stated.is_some() || upload_key.is_some() || matches!(value, Value::List(_)) {
            let usual = if is_tree { "application/json" } else { "text/plain" };
            let stated = stated.and_then(|all| all.split(',').next()).filter(|it| !it.contains('*'));
            let content = match stated {
                Some(stated) if is_json(stated) => self.json(value).as_str().to_owned(),
                Some(stated) if is_tree && stated.ends_with("xml") => {
                    self.encoding.xml.member_document(name, value, &|it| self.text(it))
                }
                _ => self.text(value),
            };
            let media_type = stated.unwrap_or(usual).trim();
            Json::of(&serde_json::json!({"content": content, "filename": false, "type": media_type}))
        } else {
            self.json(value)
        }
    }
}

/// Of fields with one name, a list.
fn object(fields: &[(String, Json)]) -> Json {
    let mut grouped: Vec<(&str, Vec<&Json>)> = Vec::new();
    for (name, value) in fields {
        match grouped.iter_mut().find(|(known, _)| known == name) {
            Some((_, values)) => values.push(value),
            None => grouped.push((name, vec![value])),
        }
    }
    Json::object(grouped.into_iter().map(|(name, values)| match values[..] {
        [only] => (name, only.clone()),
        _ => (name, Json::of(&values)),
    }))
}

/// Escapes a text, apart from its `{{vars.NAME}}` and `{{env.NAME}}`.
pub(super) fn around_placeholders(mut text: &str, escape: &dyn Fn(&str) -> String) -> String {
    let mut escaped = String::new();
    while let Some((before, name, after)) = super::split_at_placeholder(text) {
        escaped += &format!("{}{{{{{name}}}}}", escape(before));
        text = after;
    }
    escaped + &escape(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn multipart(encoding: &Encoding, body: &str) -> String {
        let mut draft = Draft::new("POST", "/", encoding, &|_| String::new());
        draft.set_body(&Media::Multipart, &Value::parse(body).unwrap());
        draft.finish().multipart.unwrap().as_str().to_owned()
    }

    #[test]
    fn a_made_up_object_never_names_a_file_on_disk() {
        assert_eq!(
            multipart(&Encoding::default(), r#"{"options": {"file": "notes.txt"}}"#),
            r#"{"options":{"content":"{\"file\":\"notes.txt\"}","filename":false,"type":"application/json"}}"#
        );
    }

    #[test]
    fn each_style_spells_lists_and_objects_as_openapi_says() {
        let (list, object) = (r#"["a b", 2]"#, r#"{"x": 1, "y": {"z": [2]}}"#);
        let cases = [
            (Location::Query, Style::Exploded, list, "/{v}?v=a%20b&v=2"),
            (Location::Query, Style::Joined(","), list, "/{v}?v=a%20b,2"),
            (Location::Query, Style::Joined("|"), list, "/{v}?v=a%20b%7C2"),
            (Location::Query, Style::Deep, object, "/{v}?v%5Bx%5D=1&v%5By%5D%5Bz%5D%5B%5D=2"),
            (Location::Query, Style::Json, "[1]", "/{v}?v=%5B1%5D"),
            (Location::Path, Style::Joined(","), r#"{"x": 1}"#, "/x,1"),
            (Location::Path, Style::Exploded, r#"{"x": 1, "y": 2}"#, "/x=1,y=2"),
            (Location::Path, Style::Label { explode: true }, list, "/.a%20b.2"),
            (Location::Path, Style::Matrix { explode: true }, list, "/;v=a%20b;v=2"),
            (Location::Path, Style::Matrix { explode: false }, list, "/;v=a%20b,2"),
        ];
        for (location, style, value, path) in cases {
            let styles = [((location, "v".to_owned()), style)].into();
            let encoding = Encoding { styles, ..Encoding::default() };
            let mut draft = Draft::new("GET", "/{v}", &encoding, &|_| String::new());
            draft.add(location, "v", &Value::parse(value).unwrap());
            assert_eq!(draft.finish().path, path, "{style:?}");
        }
    }
}
