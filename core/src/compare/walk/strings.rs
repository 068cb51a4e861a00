//! Scalars: their edits become findings.

use super::edits::{Edit, Texts};
use super::{Others, Walk};
use crate::compare::finding::{Change, Finding};
use crate::document::Dialect;
use crate::document::{Class, tokenize};
use crate::document::{Json, Kind, Node, mix};
use crate::noise::{Seen, Slip};

/// Bytes of unchanged text shown on each side of an edit.
const CONTEXT: usize = 40;
/// A line with more edits than this was rewritten, and reads better whole.
const MOST_EDITS: usize = 4;
const LONGEST_LINE: usize = 400;

/// Plain text has no paths, so the nearest steady word names a place in it.
fn landmark(leading: &str, trailing: &str) -> Option<String> {
    let words = |text| {
        tokenize(text, &[]).into_iter().filter(|token| token.class == Class::Word && !token.may_vary())
    };
    let after = || words(leading).next_back().map(|word| format!("after `{}`", word.text));
    after().or_else(|| words(trailing).next().map(|word| format!("before `{}`", word.text)))
}

impl<'w> Walk<'w> {
    pub(super) fn scalar(&mut self, base: Node<'w>, head: Node<'w>, others: Others<'_, 'w>) {
        let is_prose = matches!(self.trail.dialect, Dialect::Lines | Dialect::Html | Dialect::Xml);
        let whole = match base.kind() {
            Kind::String => None,
            Kind::Number => Some(Class::Number),
            _ => Some(Class::Word),
        };
        // In prose the rules have been applied already, to the text as users see it.
        let kept = |node: Node<'w>| match is_prose || whole.is_some() {
            true => (node.text().into(), None),
            false => self.context.rules.without_ignored(node.text()),
        };
        let [(old, old_rule), (new, new_rule)] = [base, head].map(kept);
        if let Some(excuse) = old_rule.or(new_rule).filter(|_| old == new) {
            return self.set_aside(excuse, [Some(base), Some(head)]);
        }
        let kept_others: Vec<_> = others.iter().map(|other| other.with(kept(other.value).0)).collect();
        let others: Vec<_> = kept_others.iter().map(|other| other.with(&*other.value)).collect();
        let (base_text, head_text) =
            (Seen { value: &*old, scene: self.base }, Seen { value: &*new, scene: self.head });
        let mut edits = self.edits(&Texts {
            base: base_text,
            head: head_text,
            others: &others,
            name: self.trail.name(),
            whole,
        });

        if !is_prose || (edits.len() > MOST_EDITS && old.len() <= LONGEST_LINE) {
            edits = edits
                .into_iter()
                .reduce(|mut all, next| (all.absorb(next, " … "), all).1)
                .into_iter()
                .collect();
        }
        for edit in edits {
            let mut finding = if is_prose { self.in_prose(edit, [&old, &new]) } else { self.edited(edit) };
            if !is_prose {
                (finding.place.before, finding.place.after) = (Some(base.to_json()), Some(head.to_json()));
            }
            self.out.findings.push(finding);
        }
    }

    /// Finds nothing if two keys of a map differ only by noise.
    pub(super) fn key(&mut self, base: Seen<'w, &'w str>, head: &'w str, others: &[Seen<'w, &'w str>]) {
        let texts =
            Texts { base, head: Seen { value: head, scene: self.head }, others, name: "id", whole: None };
        for edit in self.edits(&texts) {
            self.out.findings.push(self.edited(edit));
        }
    }

    fn edits(&mut self, texts: &Texts<'_, '_>) -> Vec<Edit> {
        let edits = texts.edits(&self.context.judge);
        edits.noise.into_iter().for_each(|(excuse, values)| self.set_aside_text(excuse, values));
        edits.changes
    }

    fn edited(&self, edit: Edit) -> Finding {
        let change = if edit.reshaped { Change::Format } else { Change::Value };
        let finding = self.trail.finding(self.part, change, edit.words);
        let slips = edit.lone_tokens.into_iter().map(|token| Slip {
            field: format!("{} {}", finding.subject, token.between),
            spot: mix((finding.spot, token.start)),
            values: token.values,
            held_still: token.held_still,
            siblings: self.trail.siblings(),
        });
        Finding {
            slips: slips.collect(),
            only_slips: edit.only_tokens,
            base_varied: edit.base_varied,
            ..finding
        }
    }

    fn in_prose(&self, edit: Edit, [old, new]: [&str; 2]) -> Finding {
        let [gone, came] = edit.ranges.clone();
        let mut finding = self.edited(edit);
        finding.spot = mix((finding.spot, gone.start));
        let place = &mut finding.place;
        let leading = &old[old.ceil_char_boundary(gone.start.saturating_sub(CONTEXT))..gone.start];
        let cut_word = |c: char| leading.len() < gone.start && c.is_alphanumeric();
        place.leading = leading.trim_start_matches(cut_word).to_owned();
        let trailing = &old[gone.end..old.floor_char_boundary(gone.end + CONTEXT)];
        let cut_word = |c: char| gone.end + trailing.len() < old.len() && c.is_alphanumeric();
        place.trailing = trailing.trim_end_matches(cut_word).to_owned();
        if self.trail.dialect == Dialect::Lines {
            finding.subject = landmark(&place.leading, &place.trailing).unwrap_or(finding.subject);
            finding.name.clone_from(&finding.subject);
        }
        let (gone, came) = (&old[gone], &new[came]);
        (place.before, place.after) = (Some(Json::of(gone)), Some(Json::of(came)));
        if gone.len() + came.len() <= LONGEST_LINE {
            let word = place.leading.trim_end().rfind(' ').map_or(0, |space| space + 1);
            let [word, gone, came] = [&place.leading[word..], gone, came].map(regex_lite::escape);
            finding.rule = Some(("ignoreText", format!("{word}({gone}|{came})")));
        }
        finding
    }
}
