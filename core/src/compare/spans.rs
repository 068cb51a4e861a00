//! The stretches of a text in which its samples differ, between the tokens that all of them share.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::align::align_tokens;
use crate::document::{Class, Token, join_base64, mix, tokenize};
use crate::observation::sample::{Samples, Seen};
use crate::sides::Sides;

/// How a text falls into tokens.
#[derive(Clone, Copy)]
pub(crate) enum Cut {
    Words,
    /// Like words, but what could be one piece of base64 stays whole.
    Base64,
    /// A number or a boolean is one token, however it is spelled.
    Whole(Class),
}

pub(crate) struct Span {
    pub form: SpanForm,
    /// For each sample, its bytes.
    pub ranges: Vec<Range<usize>>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum SpanForm {
    /// One token in each sample, of these classes: the `12` of `took 12 ms`.
    Token(Vec<Class>),
    /// Any number of tokens: inserted words, a sentence of the day, a hash with marks in it.
    Run,
    /// A run whose tokens change places between the samples of one side: `a, b, c`.
    Shuffled,
}

/// One distinct text, paired with the first.
struct Paired {
    length: usize,
    /// For each token of the first text, the bytes and the class of its partner here.
    partners: Vec<Option<(u32, u32, Class)>>,
    /// Hashes of its tokens, exact and blurred: of the sequence, and of the bag whatever its order.
    exact: (u64, u64),
    blurred: (u64, u64),
}

pub(crate) fn spans(texts: &Samples<'_, &str>, cut: Cut) -> Vec<Span> {
    if let Cut::Whole(class) = cut {
        let ranges = texts.values().map(|text| 0..text.len()).collect();
        return vec![Span { form: SpanForm::Token(vec![class; texts.len()]), ranges }];
    }
    let reference = tokens(&texts[0], cut);
    let varies = texts.vary_on_a_side();
    let (mut positions, mut distinct) = (FxHashMap::default(), Vec::new());
    let positions = texts.map_seen(|text| {
        *positions.entry(text.value).or_insert_with(|| {
            distinct.push(paired(&reference, text, cut, varies));
            distinct.len() - 1
        })
    });
    let samples = positions.map(|position| &distinct[*position]);

    let found = between_anchors(texts, &samples);
    if !varies {
        return found;
    }
    if is_shuffled(&samples) {
        let whole = found.into_iter().reduce(|all, next| joined(all, &next));
        return Vec::from_iter(whole.map(|span| Span { form: SpanForm::Shuffled, ..span }));
    }
    glued(found, texts)
}

fn tokens<'t>(text: &Seen<'_, &'t str>, cut: Cut) -> Vec<Token<'t>> {
    let words = tokenize(text.value, text.places());
    if matches!(cut, Cut::Base64) { join_base64(text.value, &words) } else { words }
}

/// The hashes are taken only where a side `varies`.
fn paired(reference: &[Token<'_>], text: &Seen<'_, &str>, cut: Cut, varies: bool) -> Paired {
    let is_reference = reference.first().is_some_and(|first| first.text.as_ptr() == text.value.as_ptr());
    let own = if is_reference { Cow::Borrowed(reference) } else { Cow::Owned(tokens(text, cut)) };
    let pairs = align_tokens(reference, &own);
    let mut partners = vec![None; reference.len()];
    for (index, partner) in pairs {
        let Token { start, text, class } = own[partner];
        partners[index] = Some((start as u32, (start + text.len()) as u32, class));
    }
    let hashes = |hash: &dyn Fn(&Token<'_>) -> u64| {
        own.iter()
            .filter(|_| varies)
            .map(hash)
            .fold((0, 0_u64), |(sequence, bag), it| (mix((sequence, it)), bag.wrapping_add(it)))
    };
    let (exact, blurred) = (hashes(&|token| mix(token.text)), hashes(&|token| mix(token.blurred())));
    Paired { length: text.value.len(), partners, exact, blurred }
}

/// An anchor is a token of the first text that has a partner in every other. Partners need not be equal.
fn between_anchors(texts: &Samples<'_, &str>, samples: &Samples<'_, &Paired>) -> Vec<Span> {
    let differ = |ranges: &[Range<usize>]| {
        let mut pieces = texts.values().zip(ranges).map(|(text, range)| &text[range.clone()]);
        pieces.next().is_some_and(|first| pieces.any(|piece| piece != first))
    };
    let mut found = Vec::new();
    let mut ranges = vec![0..0; texts.len()];

    for index in 0..samples[0].value.partners.len() {
        if samples.values().any(|sample| sample.partners[index].is_none()) {
            continue;
        }
        let anchors = || samples.values().filter_map(|sample| sample.partners[index]);
        ranges.iter_mut().zip(anchors()).for_each(|(range, (start, ..))| *range = range.end..start as usize);
        if differ(&ranges) {
            found.push(Span { form: SpanForm::Run, ranges: ranges.clone() });
        }
        ranges.iter_mut().zip(anchors()).for_each(|(range, (_, end, _))| *range = range.end..end as usize);
        if differ(&ranges) {
            let classes = anchors().map(|(.., class)| class).collect();
            found.push(Span { form: SpanForm::Token(classes), ranges: ranges.clone() });
        }
    }
    ranges.iter_mut().zip(samples.values()).for_each(|(range, sample)| *range = range.end..sample.length);
    found.extend(differ(&ranges).then_some(Span { form: SpanForm::Run, ranges }));
    found
}

/// Whether two samples of one side have the same tokens in another order.
fn is_shuffled(samples: &Samples<'_, &Paired>) -> bool {
    let shuffles = |side: &[Seen<'_, &Paired>], hashes: fn(&Paired) -> (u64, u64)| {
        let mut sequences = FxHashMap::default();
        side.iter()
            .map(|it| hashes(it.value))
            .any(|(sequence, bag)| *sequences.entry(bag).or_insert(sequence) != sequence)
    };
    Sides::BOTH.any(|side| {
        shuffles(samples.of(*side), |it| it.exact) || shuffles(samples.of(*side), |it| it.blurred)
    })
}

fn joined(mut first: Span, last: &Span) -> Span {
    first.ranges.iter_mut().zip(&last.ranges).for_each(|(range, last)| range.end = last.end);
    Span { form: SpanForm::Run, ranges: first.ranges }
}

/// Random text falls into other tokens each time, and then its marks pair by chance. So neighbours that both
/// vary within a side, with no word between them, are one span if any of them has no steady form.
fn glued(spans: Vec<Span>, texts: &Samples<'_, &str>) -> Vec<Span> {
    let varies =
        |span: &Span| texts.map_index(|at| &texts[at].value[span.ranges[at].clone()]).vary_on_a_side();
    let is_ragged = |span: &Span| match &span.form {
        SpanForm::Token(classes) => classes.contains(&Class::Mark),
        SpanForm::Run | SpanForm::Shuffled => true,
    };

    let mut groups: Vec<Vec<Span>> = Vec::new();
    let mut last_varies = false;
    for span in spans {
        let follows = |last: &Span| {
            !texts[0].value[last.ranges[0].end..span.ranges[0].start].contains(char::is_alphanumeric)
        };
        let both_vary = std::mem::replace(&mut last_varies, varies(&span)) && last_varies;
        match groups.last_mut().filter(|group| both_vary && group.last().is_some_and(follows)) {
            Some(group) => group.push(span),
            None => groups.push(vec![span]),
        }
    }
    let flatten = |group: Vec<Span>| match group.iter().any(is_ragged) {
        true => Vec::from_iter(group.into_iter().reduce(|all, next| joined(all, &next))),
        false => group,
    };
    groups.into_iter().flat_map(flatten).collect()
}
