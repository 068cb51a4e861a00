//! Whether a fresh start undoes what was written. Until that is known, data that exploring did not create may be the
//! user's own, and is left alone.

use std::collections::{BTreeMap, BTreeSet};

use crate::document::{Document, Json, Kind, Node};
use crate::explore::executor::{Answer, Ending, Request};
use crate::nouns::{key_rank, words};
use crate::plan::Route;
use crate::plan::value::StepId;

/// One for each operation that wrote, since a service may keep some data in memory and some in a database.
const MOST_READ_BACKS: usize = 12;
/// A shorter text may stand in a reply by chance.
const SHORTEST_MARK: usize = 5;

/// What became of exploring's own writes after a fresh start.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Persistence {
    Unknown,
    /// One is gone, and none is left.
    Undone,
    Kept,
}

/// Watches the requests of one start for reads that show its own writes.
#[derive(Clone, Default)]
pub(super) struct OwnWrites {
    /// By the name of an operation: what its replies held that no write had made.
    earlier: BTreeMap<String, BTreeSet<String>>,
    /// By the name of an operation: the new texts and ids of its writes.
    marks: BTreeMap<String, BTreeSet<String>>,
    read_backs: BTreeMap<String, ReadBack>,
}

/// A read that showed a write.
#[derive(Clone)]
struct ReadBack {
    request: Request,
    marks: BTreeSet<String>,
}

impl OwnWrites {
    pub fn observe(&mut self, route: &Route, is_read: bool, answer: &Answer) {
        if !answer.ending.is_success() {
            return;
        }
        let (name, shown) = (route.name.clone().unwrap_or_default(), marks_in(&answer.body));
        if !is_read {
            let sent = route.body.iter().chain(&route.form).chain(&route.multipart);
            let sent = sent.flat_map(|body| marks_in(body.as_str()));
            let ids = self.new_ids(route, answer);
            // A word in the path, as in `PUT /files/amber7`, may be all that a write stores.
            let named = marks_in(&route.path);
            self.marks.entry(name).or_default().extend(sent.chain(ids).chain(named));
            return;
        }

        let earlier = self.earlier.entry(name.clone()).or_default();
        earlier.extend(shown.iter().filter(|it| self.marks.values().all(|own| !own.contains(*it))).cloned());
        // A reply may only repeat what it was asked for.
        let was_asked = |mark: &str| {
            let values = answer.values.values().chain(&route.body).map(Json::as_str);
            let texts = route.headers.values().chain([&route.path]).map(String::as_str);
            values.chain(texts).any(|it| it.contains(mark))
        };
        for (write, marks) in &self.marks {
            let is_of_its_kind = path_of(&name).starts_with(path_of(write));
            let was_shown = |mark: &str| match is_of_its_kind {
                true => self.earlier[&name].contains(mark),
                false => self.earlier.values().any(|seen| seen.contains(mark)),
            };
            let is_new = |mark: &&String| !was_shown(mark) && !was_asked(mark);
            let marks = BTreeSet::from_iter(shown.intersection(marks).filter(is_new).cloned());
            let known = self.read_backs.get(write).map_or(0, |read_back| read_back.marks.len());
            if marks.len() > known && (known > 0 || self.read_backs.len() < MOST_READ_BACKS) {
                let read_back = ReadBack {
                    request: Request {
                        route: route.clone(),
                        values: answer.values.clone(),
                        ..Request::default()
                    },
                    marks,
                };
                self.read_backs.insert(write.clone(), read_back);
            }
        }
    }

    /// The reply to a write also names what was there before, such as an owner, or the resource that it changed.
    fn new_ids(&self, route: &Route, answer: &Answer) -> Vec<String> {
        let Ok(document) = Document::from_json(answer.body.as_str()) else { return Vec::new() };
        let outermost = document.root().descendants().map(ids_of).find(|ids| !ids.is_empty());
        let is_new = |(mark, value): &(String, String)| {
            let was_sent = route.path.split('/').any(|it| it == value)
                || answer.values.values().any(|it| it.to_text() == *value);
            // Each kind of resource may count from 1.
            let is_next_number = answer.ending == Ending::Status(201) && value.parse::<u64>().is_ok();
            !was_sent && (is_next_number || self.earlier.values().all(|seen| !seen.contains(mark)))
        };
        outermost.into_iter().flatten().filter(is_new).map(|(mark, _)| mark).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.read_backs.is_empty()
    }

    /// Forgets what is gone already, since a later write may have removed it. `ask` sends a read to the start that
    /// made the writes. Returns whether any are left.
    pub fn keep_visible(&mut self, mut ask: impl FnMut(Request) -> Answer) -> bool {
        self.read_backs.retain(|_, ReadBack { request, marks }| {
            let answer = ask(request.clone());
            let shown = marks_in(&answer.body);
            marks.retain(|mark| shown.contains(mark));
            matches!(answer.ending.status(), Some(200..300)) && !marks.is_empty()
        });
        !self.read_backs.is_empty()
    }

    /// A read that has shown a write of this operation.
    pub fn read_back(&self, operation: &str) -> Option<Request> {
        self.read_backs.get(operation).map(|it| it.request.clone())
    }

    /// `ask` sends a read to a start that began after the writes.
    pub fn after_restart(&self, mut ask: impl FnMut(Request) -> Answer) -> Persistence {
        let mut persistence = Persistence::Unknown;
        for ReadBack { request, marks } in self.read_backs.values() {
            let answer = ask(request.clone());
            match answer.ending.status() {
                Some(200..300) if !marks.is_disjoint(&marks_in(&answer.body)) => return Persistence::Kept,
                // Some services do not tell a missing resource from a forbidden one.
                Some(200..300 | 403 | 404 | 410) => persistence = Persistence::Undone,
                _ => {}
            }
        }
        persistence
    }
}

/// A creation that no read shows, such as a sign-up. That it is stored shows in the refusal of its duplicate.
pub(crate) struct UniqueWrite {
    step: StepId,
    refusal: Ending,
    /// What became of it, once a fresh start was sent it again.
    pub(super) persistence: Persistence,
}

impl UniqueWrite {
    pub fn new(step: StepId, refusal: Ending) -> Self {
        Self { step, refusal, persistence: Persistence::Unknown }
    }

    pub(super) fn note_replay(&mut self, step: StepId, ending: Ending) {
        if step == self.step && ending.is_success() {
            self.persistence = Persistence::Undone;
        } else if step == self.step && ending == self.refusal {
            self.persistence = Persistence::Kept;
        }
    }
}

/// Whether a read has come to show what a write made.
pub(super) fn shows_write(before: &Answer, write: &Answer, after: &Answer) -> bool {
    let (before, made) = (marks_in(&before.body), marks_in(&write.body));
    marks_in(&after.body).difference(&before).any(|mark| made.contains(mark))
}

/// The ids of a body as `name=value`, and those of its words that look made up, as `amber7` does.
fn marks_in(body: &str) -> BTreeSet<String> {
    let is_made_up = |word: &&str| {
        word.len() >= SHORTEST_MARK
            && word.starts_with(char::is_alphabetic)
            && word.ends_with(char::is_numeric)
    };
    let mut marks =
        BTreeSet::from_iter(body.split(|c: char| !c.is_alphanumeric()).filter(is_made_up).map(str::to_owned));
    if let Ok(document) = Document::from_json(body) {
        marks.extend(document.root().descendants().flat_map(ids_of).map(|(mark, _)| mark));
    }
    marks
}

fn path_of(operation: &str) -> &str {
    operation.split_once(' ').map_or(operation, |(_, path)| path)
}

/// Those of one object: each as `name=value`, and its value.
fn ids_of(object: Node<'_>) -> Vec<(String, String)> {
    let is_an_id = |(name, value): &(&str, Node<'_>)| {
        matches!(&words(name)[..], [word] if key_rank(word).is_some())
            && matches!(value.kind(), Kind::String | Kind::Number)
    };
    let ids = object.entries().filter(is_an_id);
    ids.map(|(name, value)| (format!("{name}={}", value.text()), value.text().to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: u16, body: &str) -> Answer {
        Answer { ending: crate::explore::Ending::Status(status), body: body.to_owned(), ..Answer::default() }
    }

    fn watched(exchanges: &[(&str, &str)]) -> OwnWrites {
        let mut writes = OwnWrites::default();
        for (name, body) in exchanges {
            let (method, path) = name.split_once(' ').unwrap();
            let route = Route {
                name: Some(name.to_string()),
                method: method.into(),
                path: path.into(),
                ..Route::default()
            };
            writes.observe(&route, !route.is_write(), &answer(200, body));
        }
        writes
    }

    const NOTES: [(&str, &str); 3] = [
        ("GET /notes", r#"[{"id":1}]"#),
        ("POST /notes", r#"{"id":2}"#),
        ("GET /notes", r#"[{"id":1},{"id":2}]"#),
    ];

    #[test]
    fn a_write_is_undone_only_if_the_next_start_does_not_show_it() {
        let writes = watched(&NOTES);
        assert_eq!(writes.after_restart(|_| answer(200, r#"[{"id":1}]"#)), Persistence::Undone);
        assert_ne!(writes.after_restart(|_| answer(200, r#"[{"id":1},{"id":2}]"#)), Persistence::Undone);
        assert_ne!(writes.after_restart(|_| answer(401, "")), Persistence::Undone);
    }

    #[test]
    fn a_write_that_no_read_showed_proves_nothing() {
        let writes = watched(&[
            NOTES[0],
            ("POST /notes", r#"{"id":1,"at":"12:00"}"#),
            ("GET /notes", r#"[{"id":1,"at":"12:00"}]"#),
        ]);
        assert_ne!(writes.after_restart(|_| answer(200, "[]")), Persistence::Undone);
    }

    #[test]
    fn a_read_that_repeats_its_own_variable_shows_no_write() {
        let mut writes = watched(&[("PUT /files/amber7", "{}")]);
        let route =
            Route { name: Some("GET /echo".into()), path: "/echo?u={{vars.u}}".into(), ..Route::default() };
        let values = [("u".to_owned(), Json::of("/files/amber7"))].into();
        writes.observe(&route, true, &Answer { values, ..answer(200, "/files/amber7") });
        assert!(writes.is_empty());

        writes.observe(&route, true, &answer(200, "/files/amber7"));
        assert!(!writes.is_empty());
    }

    #[test]
    fn what_was_there_before_a_write_is_not_taken_for_it() {
        let earlier = [
            ("GET /users", r#"[{"id":7}]"#),
            ("POST /users/7/follow", r#"{"id":7}"#),
            ("POST /likes", r#"{"id":30,"by":{"id":8}}"#),
            ("GET /users/7", r#"{"id":7}"#),
            ("GET /users/8", r#"{"id":8}"#),
        ];
        let writes = watched(&[&NOTES[..], &earlier].concat());
        let ask = |request: Request| {
            answer(200, if request.route.path == "/notes" { NOTES[0].1 } else { r#"[{"id":7},{"id":8}]"# })
        };
        assert_eq!(writes.after_restart(ask), Persistence::Undone);
    }

    #[test]
    fn a_write_that_was_gone_before_the_restart_proves_nothing() {
        let mut writes = watched(&NOTES);
        assert!(!writes.keep_visible(|_| answer(200, NOTES[0].1)));
        assert_ne!(writes.after_restart(|_| answer(200, NOTES[0].1)), Persistence::Undone);
    }

    #[test]
    fn one_write_that_stays_outweighs_one_that_is_gone() {
        let carts = [("POST /carts", r#"{"id":"c"}"#), ("GET /carts", r#"[{"id":"c"}]"#)];
        let writes = watched(&[&NOTES[..], &carts].concat());
        let ask =
            |request: Request| answer(200, if request.route.path == "/notes" { NOTES[2].1 } else { "[]" });
        assert_ne!(writes.after_restart(ask), Persistence::Undone);
    }
}
