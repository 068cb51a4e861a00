//! The edits that turn one text into another, each token judged on its own.

use std::ops::Range;

use crate::align::{align_tokens, gaps};
use crate::document::{Class, Token, join_base64, tokenize};
use crate::noise::{Excuse, Judge, Ruling, Seen, TokenCase, without_fresh_values};

/// A run of changed tokens.
pub(super) struct Edit {
    /// Its bytes in before and in after.
    pub ranges: [Range<usize>; 2],
    /// In words that are the same on every run.
    pub words: [String; 2],
    pub reshaped: bool,
    pub base_varied: bool,
    pub lone_tokens: Vec<LoneToken>,
    /// It is nothing but its `lone_tokens`.
    pub only_tokens: bool,
}

/// One token replaced by another, for no reason that its own samples give.
pub(super) struct LoneToken {
    pub start: usize,
    pub values: [String; 2],
    /// The words on either side of it.
    pub between: String,
    pub held_still: bool,
}

impl Edit {
    /// Takes in a later edit, with `joint` for what lies between them.
    pub(super) fn absorb(&mut self, next: Self, joint: &str) {
        for side in 0..2 {
            self.ranges[side].end = next.ranges[side].end;
            self.words[side].extend([joint, &next.words[side]]);
        }
        self.reshaped &= next.reshaped;
        self.base_varied |= next.base_varied;
        self.only_tokens &= next.only_tokens;
        self.lone_tokens.extend(next.lone_tokens);
    }
}

#[derive(Default)]
pub(super) struct Edits<'t> {
    pub changes: Vec<Edit>,
    pub noise: Vec<(Excuse, [&'t str; 2])>,
}

pub(super) struct Texts<'a, 't> {
    pub base: Seen<'t, &'t str>,
    pub head: Seen<'t, &'t str>,
    pub others: &'a [Seen<'t, &'t str>],
    /// The key or header that holds them.
    pub name: &'a str,
    /// A number or boolean is one token of this class, however it is spelled.
    pub whole: Option<Class>,
}

#[derive(Clone, Copy)]
enum Cut {
    Words,
    Base64,
}

impl<'t> Texts<'_, 't> {
    pub(super) fn edits(&self, judge: &Judge<'_>) -> Edits<'t> {
        let edits = self.edits_from(self.base, self.others, Cut::Words, judge);
        if edits.changes.is_empty() || !judge.lenient || self.whole.is_some() {
            return edits;
        }
        // Where words come and go on base, another of its samples may be the one that head is like.
        let length = self.tokens(self.base, Cut::Words).len();
        let is_unlike = |text: &&Seen<'t, &'t str>| {
            text.value != self.base.value && self.tokens(**text, Cut::Words).len() != length
        };
        let unlike: Vec<_> = self.others.iter().filter(is_unlike).collect();
        let all = [self.others, &[self.base]].concat();
        if unlike.iter().any(|other| self.edits_from(**other, &all, Cut::Words, judge).changes.is_empty()) {
            return Edits {
                changes: Vec::new(),
                noise: vec![(Excuse::VARIED, [self.base.value, self.head.value])],
            };
        }
        let joined = (!unlike.is_empty() || is_unlike(&&self.head))
            .then(|| self.edits_from(self.base, self.others, Cut::Base64, judge));
        joined
            .filter(|joined| joined.changes.len() < edits.changes.len() && !joined.noise.is_empty())
            .unwrap_or(edits)
    }

    fn tokens(&self, text: Seen<'t, &'t str>, cut: Cut) -> Vec<Token<'t>> {
        let words = || tokenize(text.value, &text.scene.run.places);
        match (self.whole, cut) {
            (Some(class), _) => vec![Token { text: text.value, class, start: 0 }],
            (None, Cut::Words) => words(),
            (None, Cut::Base64) => join_base64(text.value, &words()),
        }
    }

    fn edits_from(
        &self,
        base: Seen<'t, &'t str>,
        others: &[Seen<'t, &'t str>],
        cut: Cut,
        judge: &Judge<'_>,
    ) -> Edits<'t> {
        let (before, after) = (self.tokens(base, cut), self.tokens(self.head, cut));
        let sample = |other: &Seen<'t, &'t str>| {
            let tokens = self.tokens(*other, cut);
            (align_tokens(&before, &tokens), other.with(tokens))
        };
        let samples: Vec<_> = others.iter().map(sample).collect();
        let pairs = align_tokens(&before, &after);
        let mut edits = Edits::default();
        for ((left, right), pair) in
            gaps(&pairs, 0..before.len(), 0..after.len()).zip(pairs.iter().map(Some).chain([None]))
        {
            let ranges = [bytes(&before, left, base.value), bytes(&after, right, self.head.value)];
            let (old, new) = (&base.value[ranges[0].clone()], &self.head.value[ranges[1].clone()]);
            if old != new {
                let words = [
                    without_fresh_values(old, &base.scene.run.places),
                    without_fresh_values(new, &self.head.scene.run.places),
                ];
                let edit = Edit {
                    ranges,
                    words,
                    reshaped: false,
                    base_varied: false,
                    lone_tokens: Vec::new(),
                    only_tokens: false,
                };
                edits.push(edit, base.value);
            }
            let Some(&(i, j)) = pair.filter(|&&(i, j)| before[i].text != after[j].text) else { continue };
            let others = samples.iter().filter_map(|(pairs, tokens)| {
                let at = pairs.binary_search_by_key(&i, |pair| pair.0).ok()?;
                Some(tokens.with(tokens.value[pairs[at].1]))
            });
            let case = TokenCase {
                base: base.with(before[i]),
                head: self.head.with(after[j]),
                others: others.collect(),
                name: self.name,
            };
            match judged(&case, judge.rule(&case), || neighbours(&before, i)) {
                Ok(edit) => edits.push(edit, base.value),
                Err(excuse) => edits.noise.push((excuse, [before[i].text, after[j].text])),
            }
        }
        edits
    }
}

impl Edits<'_> {
    /// Joins an edit to the last one if only a space or a mark lies between them.
    fn push(&mut self, edit: Edit, base: &str) {
        let joint = self.changes.last().map(|last| &base[last.ranges[0].end..edit.ranges[0].start]);
        match (self.changes.last_mut(), joint) {
            (Some(last), Some(joint)) if joint.len() <= 2 && !joint.contains(char::is_alphanumeric) => {
                last.absorb(edit, joint)
            }
            _ => self.changes.push(edit),
        }
    }
}

fn judged(case: &TokenCase<'_>, ruling: Ruling, between: impl FnOnce() -> String) -> Result<Edit, Excuse> {
    let tokens = [case.base.value, case.head.value];
    let reshaped = matches!(ruling, Ruling::Reshaped(_));
    let (words, lone_tokens) = match ruling {
        Ruling::Noise(excuse) => return Err(excuse),
        Ruling::Changed(words) | Ruling::Reshaped(words) => (words, Vec::new()),
        Ruling::Unexplained => {
            let values = tokens.map(|token| token.text.to_owned());
            let held_still = !case.others.is_empty();
            (
                without_version_mark(&values),
                vec![LoneToken { start: tokens[0].start, values, between: between(), held_still }],
            )
        }
    };
    Ok(Edit {
        ranges: tokens.map(|token| token.start..token.start + token.text.len()),
        base_varied: case.others.iter().any(|other| other.value.text != tokens[0].text),
        only_tokens: !lone_tokens.is_empty(),
        words,
        reshaped,
        lone_tokens,
    })
}

/// `v1.2` in a page and `1.2` in JSON change for one reason.
fn without_version_mark(values: &[String; 2]) -> [String; 2] {
    let bare = |value: &String| {
        value
            .strip_prefix('v')
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('.'))
            .map(str::to_owned)
    };
    bare(&values[0]).zip(bare(&values[1])).map_or_else(|| values.clone(), Into::into)
}

fn bytes(tokens: &[Token<'_>], range: Range<usize>, text: &str) -> Range<usize> {
    let offset = |index: usize| tokens.get(index).map_or(text.len(), |token| token.start);
    offset(range.start)..offset(range.end)
}

fn neighbours(tokens: &[Token<'_>], index: usize) -> String {
    const REACH: usize = 4;
    let is_word = |token: &&Token<'_>| token.class == Class::Word && !token.may_vary();
    let leading = tokens[..index].iter().rev().take(REACH).find(is_word);
    let trailing = tokens[index + 1..].iter().take(REACH).find(is_word);
    [leading, trailing].map(|token| token.map_or("", |token| token.text)).join(" ")
}
