//! What a refusal says: which inputs it is about, and what it wants of them.

use super::executor::Answer;
use super::tuning::LONGEST_REFUSAL;
use crate::catalog::domain::{Domain, Form};
use crate::catalog::replies::{FormErrors, form_errors, text_of_page};
use crate::document::{Document, Json, Node};
use crate::nouns::has_word;

/// The keys of an error itself.
const ENVELOPE: [&str; 19] = [
    "type",
    "title",
    "status",
    "detail",
    "details",
    "instance",
    "code",
    "message",
    "msg",
    "error",
    "errors",
    "errno",
    "description",
    "location",
    "info",
    "url",
    "reason",
    "hint",
    "exception",
];
const OF_MESSAGES: [&str; 5] = ["message", "error", "errors", "detail", "details"];
/// The keys under which an error names an input.
const NAMING: [&str; 9] =
    ["field", "param", "parameter", "path", "name", "loc", "property", "pointer", "attribute"];
const OF_ABSENCE: [&str; 2] = ["required", "missing"];
/// The name of an input stands before these.
const DEMANDS: [&str; 8] = ["required", "missing", "must", "cannot", "can", "should", "needs", "invalid"];
/// And after these.
const ASKING: [&str; 6] = ["provide", "specify", "supply", "include", "enter", "requires"];
/// And beside these.
const OF_INPUTS: [&str; 6] = ["field", "parameter", "param", "argument", "property", "key"];
const PLAIN_WORDS: [&str; 24] = [
    "is",
    "are",
    "the",
    "a",
    "an",
    "this",
    "it",
    "you",
    "in",
    "of",
    "for",
    "no",
    "or",
    "and",
    "was",
    "json",
    "field",
    "value",
    "body",
    "query",
    "parameter",
    "property",
    "input",
    "request",
];

pub(super) struct Complaint {
    pub text: String,
    /// What may be the names of inputs, or values for them.
    pub names: Vec<String>,
}

impl Complaint {
    pub fn of(answer: &Answer) -> Self {
        if let Some(FormErrors { text, fields }) = form_errors(&answer.headers, &answer.body) {
            return Self { text, names: fields };
        }
        let Self { text, mut names } = match Document::from_json(answer.body.as_str()) {
            Ok(document) => Self::of_json(document.root()),
            Err(_) => Self { text: text_of_page(&answer.body), names: Vec::new() },
        };

        let text = String::from_iter(text.chars().take(10 * LONGEST_REFUSAL));
        names.extend(text.split(['\'', '"', '`']).skip(1).step_by(2).map(str::to_owned));
        names.extend(names_in_sentences(&text));
        names.retain(|name| {
            (1..40).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-:".contains(c))
                && !is_among(name, &PLAIN_WORDS)
                && !is_among(name, &DEMANDS)
                && !is_among(name, &ASKING)
        });
        Self { text, names }
    }

    fn of_json(root: Node<'_>) -> Self {
        let (mut names, mut text) = (Vec::new(), String::new());
        for (key, value) in root.descendants().flat_map(Node::entries).filter(|(key, _)| *key != "input") {
            let last = value.items().last().unwrap_or(value);
            let is_a_sentence = last.as_str().is_some_and(|it| it.contains(' '));
            if has_word(key, &NAMING) && !is_a_sentence {
                names
                    .extend(last.as_str().map(|it| it.trim_start_matches(['/', '#', '.']).replace('/', ".")));
            } else if is_a_sentence
                && (!ENVELOPE.contains(&key) || value.count() > 0)
                && !OF_MESSAGES.contains(&key)
            {
                names.push(key.to_owned());
            }
            for message in value.items().chain([value]).filter_map(Node::as_str) {
                text += &format!("{message} \n");
            }
        }
        Self { text, names }
    }

    pub fn mentions(&self, name: &str) -> bool {
        let mut words = self.text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        let is_named = self.names.iter().any(|it| it.rsplit('.').next() == Some(name));
        let is_it = |word: &str| word.eq_ignore_ascii_case(name) || word == name.trim_start_matches('_');
        is_named || (name.len() > 1 && words.any(is_it))
    }

    /// Whether it says that some value is in use.
    pub fn is_of_a_duplicate(&self, status: u16) -> bool {
        status == 409 || has_word(&self.text, &["already", "taken", "unique", "duplicate"])
    }

    pub fn misses_an_input(&self) -> bool {
        has_word(&self.text, &OF_ABSENCE)
    }

    /// What it asks for, where it names a type or lists values.
    pub fn domain(&self) -> Option<Domain> {
        let lower = self.text.to_lowercase();
        let listed = ["one of", "should be '", "allowed values"]
            .iter()
            .find_map(|mark| Some(lower.find(mark)? + mark.len()));
        if let Some(rest) = listed.and_then(|at| self.text.get(at..)) {
            let first =
                rest.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).find(|it| !it.is_empty())?;
            return Some(Domain { choices: vec![Json::of(first)], ..Domain::default() });
        }
        let forms = [
            (&["integer", "int", "number", "numeric"][..], Form::Integer),
            (&["boolean", "bool"], Form::Flag),
            (&["array", "list"], Form::List(Default::default())),
            (&["object", "dict", "mapping"], Form::Object(Vec::new())),
        ];
        let format = ["email", "uuid", "url", "date"].into_iter().find(|it| has_word(&self.text, &[it]));
        let form = forms
            .into_iter()
            .find(|(words, _)| has_word(&self.text, words))
            .map(|(_, form)| Domain::of(form));
        form.or(format.map(|it| Domain { format: it.to_owned(), ..Domain::default() }))
    }
}

/// The media types that a 415 names, in its headers or its text. JSON and forms are tried without being named.
pub(super) fn asked_media(answer: &Answer) -> Vec<String> {
    let headers = ["accept-patch", "accept-post", "accept"].map(|name| answer.header(name));
    let said = format!("{} {}", headers.join(" "), Complaint::of(answer).text).to_lowercase();
    let words = said.split(|c: char| !c.is_ascii_alphanumeric() && !"/+-.".contains(c));
    let is_a_type = |word: &&str| {
        let (top, own) = word.split_once('/').unwrap_or_default();
        ["application", "text", "image"].contains(&top)
            && !["", "json", "x-www-form-urlencoded"].contains(&own)
    };
    words.map(|word| word.trim_end_matches('.')).filter(is_a_type).map(str::to_owned).collect()
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|it| it.eq_ignore_ascii_case(word))
}

/// As in "title is required", "missing title", "provide a title" and "a title parameter".
fn names_in_sentences(text: &str) -> Vec<String> {
    // The end of a line stays as a word, so that no pair spans two messages.
    let text = text.replace('\n', " \n ");
    let words =
        text.split(|c: char| !c.is_alphanumeric() && !"_.-\n".contains(c)).map(|it| it.trim_matches('.'));
    let all = Vec::from_iter(words.filter(|it| !it.is_empty()));
    let telling = Vec::from_iter(all.iter().filter(|it| !is_among(it, &PLAIN_WORDS)));

    let mut names = Vec::new();
    for pair in telling.windows(2) {
        names.extend(is_among(pair[1], &DEMANDS).then_some(*pair[0]));
        names.extend((is_among(pair[0], &OF_ABSENCE) || is_among(pair[0], &ASKING)).then_some(*pair[1]));
    }
    for pair in all.windows(2) {
        names.extend(is_among(pair[1], &OF_INPUTS).then_some(pair[0]));
    }
    names.into_iter().filter(|it| !is_among(it, &OF_INPUTS)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_an_input_is_found_however_a_refusal_words_it() {
        for refusal in [
            r#"{"title": ["This field is required."]}"#,
            r#"{"error": "bad_request", "reason": "Missing 'title'"}"#,
            r#"{"detail": [{"loc": ["body", "title"], "msg": "Field required"}]}"#,
            "<html><body><pre>Missing &#039;title&#039; field!</pre>",
            "<h1>Bad Request</h1><p>missing title query</p>",
            r#"{"reason": "you must provide a title"}"#,
            "<p>Please give a title parameter in your request.</p>",
        ] {
            let mut names = Complaint::of(&Answer { body: refusal.to_owned(), ..Answer::default() }).names;
            names.dedup();
            assert_eq!(names, ["title"], "{refusal}");
        }
    }
}
