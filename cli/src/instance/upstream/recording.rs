//! What a real host answered, and which of those answers fits a later call best.

use std::collections::BTreeSet;

use samediff_core::document::{Document, Node};
use samediff_core::observation::snapshot::Call;

use crate::transport::client::Reply;

/// A word this long is taken for an id even if it has no digit.
const LONG_WORD: usize = 20;

#[derive(Default)]
pub struct Recording(Vec<(Features, Reply)>);

/// The places in a recording of the replies that one start has had.
pub type Used = BTreeSet<usize>;

/// Each word of a call, with the name of the field that holds it.
type Words = BTreeSet<(String, String)>;

#[derive(Default)]
struct Features {
    outline: String,
    words: Words,
    /// Ids, times and counters, which may be new in each start. So they count less than other words.
    ids: Words,
    header_words: Words,
}

impl Recording {
    pub fn add(&mut self, call: &Call, reply: Reply) {
        self.0.push((Features::of(call), reply));
    }

    /// Of equally close calls, the first that is not used answers, or else the last.
    pub fn closest(&self, call: &Call, used: &mut Used) -> Option<Reply> {
        let wanted = Features::of(call);
        let alike = self.0.iter().enumerate().filter(|(_, (recorded, _))| recorded.outline == wanted.outline);
        let (at, (_, reply)) = alike.min_by_key(|(at, (recorded, _))| {
            (recorded.distance(&wanted), if used.contains(at) { usize::MAX - at } else { *at })
        })?;
        used.insert(at);
        Some(reply.clone())
    }
}

impl Features {
    fn of(call: &Call) -> Self {
        let mut features = Self { outline: outline(call), ..Self::default() };
        let (path, query) = call.path.split_once('?').unwrap_or((&call.path, ""));
        for (at, segment) in path.split('/').enumerate() {
            features.add_text(&format!("/{at}"), segment);
        }
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            features.add_text(&format!("?{name}"), &value);
        }
        if let Some(body) = call.body.as_ref().and_then(|body| Document::from_json(body.as_str()).ok()) {
            features.add_json("", body.root());
        }
        for (name, value) in &call.headers {
            let plain = words(value).filter(|word| !may_be_an_id(word));
            features.header_words.extend(plain.map(|word| (name.clone(), word.to_owned())));
        }
        features
    }

    fn add_json(&mut self, field: &str, node: Node<'_>) {
        if !node.kind().is_container() {
            self.add_text(field, node.text());
        }
        node.items().for_each(|item| self.add_json(field, item));
        node.entries().for_each(|(name, value)| self.add_json(&format!("{field}.{name}"), value));
    }

    fn add_text(&mut self, field: &str, text: &str) {
        for word in words(text) {
            let set = if may_be_an_id(word) { &mut self.ids } else { &mut self.words };
            set.insert((field.to_owned(), word.to_owned()));
        }
    }

    fn distance(&self, other: &Self) -> [usize; 3] {
        [(&self.words, &other.words), (&self.ids, &other.ids), (&self.header_words, &other.header_words)]
            .map(|(own, others)| own.symmetric_difference(others).count())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "<>\"'(){}[],;&".contains(c)).filter(|word| !word.is_empty())
}

fn may_be_an_id(word: &str) -> bool {
    let is_a_version = word.strip_prefix('v').is_some_and(|rest| rest.parse::<f32>().is_ok());
    (word.contains(|c: char| c.is_ascii_digit()) && !is_a_version) || word.len() >= LONG_WORD
}

/// The call as every start would make it. A service may send back a link to a proxy, whose port is its start's own.
pub fn without_ports(call: &Call, proxy_ports: &[u16]) -> Call {
    let portable = |text: &str| {
        let mut text = text.to_owned();
        for (index, port) in proxy_ports.iter().enumerate() {
            for colon in [":", "%3A"] {
                text = text.replace(&format!("127.0.0.1{colon}{port}"), &format!("127.0.0.1{colon}{index}"));
            }
        }
        text
    };
    let body = call.body.as_ref().and_then(|body| serde_json::from_str(&portable(body.as_str())).ok());
    Call { path: portable(&call.path), body, ..call.clone() }
}

/// A call's method and path, with `*` for each segment that may be an id.
pub fn outline(call: &Call) -> String {
    let path = call.path.split('?').next().unwrap_or_default();
    let segments = path.split('/').map(|segment| if may_be_an_id(segment) { "*" } else { segment });
    format!("{} {}", call.method, Vec::from_iter(segments).join("/"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::transport::proxy::bad_gateway;

    fn call(path: &str, body: Value) -> Call {
        let call = json!({"upstream": "rates", "method": "POST", "path": path, "body": body});
        serde_json::from_str(&call.to_string()).unwrap()
    }

    fn statuses(recorded: [Call; 2], asked: &[Call]) -> Vec<u16> {
        let (mut recording, mut used) = (Recording::default(), Used::new());
        for (call, status) in recorded.iter().zip(200..) {
            recording.add(call, Reply { status, ..bad_gateway("") });
        }
        asked.iter().map(|call| recording.closest(call, &mut used).unwrap().status).collect()
    }

    #[test]
    fn a_time_or_a_counter_does_not_decide_which_reply_a_call_gets() {
        let makers: [fn(&str, u8) -> Call; 3] = [
            |name, number| call(&format!("/rate?of={name}&at={number}"), Value::Null),
            |name, number| call("/rpc", json!({"id": number, "params": [name]})),
            |name, number| call("/soap", json!(format!("<id>{number}</id><of>{name}</of>"))),
        ];
        for make in makers {
            let asked = [make("USD", 1), make("EUR", 2)];
            assert_eq!(statuses([make("EUR", 1), make("USD", 2)], &asked), [201, 200]);
        }
    }

    #[test]
    fn a_link_to_a_proxy_picks_its_reply_whatever_the_port() {
        let link = |port: u16, name: &str| {
            without_ports(&call("/files", json!(format!("http://127.0.0.1:{port}/{name}"))), &[port])
        };
        assert_eq!(statuses([link(40001, "a"), link(40001, "b")], &[link(40002, "b")]), [201]);
    }

    #[test]
    fn equal_calls_get_their_replies_in_order_and_then_the_last_again() {
        let poll = |id: u8| call(&format!("/jobs/{id}"), Value::Null);
        assert_eq!(statuses([poll(1), poll(1)], &[poll(2), poll(2), poll(2)]), [200, 201, 201]);
    }
}
