//! A fresh start that is sent the same writes draws other ids. Exploring knows each resource by its first id, and would
//! else take its own for a stranger's, which no step has made.

use rustc_hash::FxHashMap;

use crate::explore::aliases::{are_drawn, pieces};
use crate::explore::executor::Answer;

/// By an id that a later start drew: the first one.
#[derive(Default)]
pub(super) struct RedrawnIds(FxHashMap<String, String>);

impl RedrawnIds {
    /// Takes two starts' answers to one write. The first write to show an id is the one that drew it.
    pub fn note(&mut self, earlier: &Answer, later: &Answer) {
        let texts = [(earlier.header("location"), later.header("location")), (&earlier.body, &later.body)];
        for (old, new) in texts.into_iter().filter(|(old, new)| pieces(old).count() == pieces(new).count()) {
            for (old, new) in pieces(old).zip(pieces(new)).filter(|(old, new)| are_drawn(old, new)) {
                let first = self.first(old).to_owned();
                self.0.entry(new.to_owned()).or_insert(first);
            }
        }
    }

    /// Puts the first ids in place of the later ones.
    pub fn restore(&self, answer: &mut Answer) {
        if self.0.is_empty() {
            return;
        }
        for text in answer.headers.values_mut().chain([&mut answer.body]) {
            *text = pieces(text).map(|piece| self.first(piece)).collect();
        }
    }

    fn first<'i>(&'i self, id: &'i str) -> &'i str {
        self.0.get(id).map_or(id, String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(location: &str, body: &str) -> Answer {
        let headers = [("location".to_owned(), location.to_owned())].into();
        Answer { headers, body: body.to_owned(), ..Answer::default() }
    }

    fn restored(ids: &RedrawnIds, body: &str) -> String {
        let mut shown = answer("", body);
        ids.restore(&mut shown);
        shown.body
    }

    #[test]
    fn an_id_stays_the_first_one_through_any_number_of_starts() {
        let mut ids = RedrawnIds::default();
        let made = ["a1B2c3D4", "Zz9Yy8Xx", "q7W6e5R4"].map(|id| answer(&format!("/notes/{id}"), ""));
        ids.note(&made[0], &made[1]);
        ids.note(&made[1], &made[2]);
        assert_eq!(
            restored(&ids, r#"["home", "q7W6e5R4", "m3N4b5V6"]"#),
            r#"["home", "a1B2c3D4", "m3N4b5V6"]"#
        );
    }

    #[test]
    fn a_later_reply_in_another_order_does_not_swap_two_ids() {
        let mut ids = RedrawnIds::default();
        let writes =
            [("a1B2c3D4", "Zz9Yy8Xx"), ("q7W6e5R4", "m3N4b5V6"), ("a1B2c3D4,q7W6e5R4", "m3N4b5V6,Zz9Yy8Xx")];
        writes.iter().for_each(|(earlier, later)| ids.note(&answer("", earlier), &answer("", later)));
        assert_eq!(restored(&ids, "Zz9Yy8Xx m3N4b5V6"), "a1B2c3D4 q7W6e5R4");
    }
}
