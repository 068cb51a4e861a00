//! One span of a text in every sample, and how it looks.

use std::borrow::Cow;

use super::facts::shape::{is_quantity, is_random, quantity};
use super::profile::{Look, Profile, Stability};
use crate::compare::{Span, SpanForm};
use crate::document::{Class, Token, looks_random, next_tokens};
use crate::observation::sample::{Samples, Seen};
use crate::observation::secrets::MaskToken;
use crate::sides::Side;

/// From this many digits on, a number may be an id.
const ID_DIGITS: usize = 6;

pub(super) struct Column<'c> {
    pub span: &'c Span,
    pub pieces: Samples<'c, &'c str>,
    /// For each sample whose piece is one token.
    pub tokens: Samples<'c, Option<Token<'c>>>,
}

impl<'c> Column<'c> {
    pub(super) fn new(texts: &Samples<'c, &'c str>, span: &'c Span) -> Self {
        let pieces = texts.map_index(|at| &texts[at].value[span.ranges[at].clone()]);
        let tokens = pieces.map_index(|at| match &span.form {
            SpanForm::Token(classes) => Some(Token { text: pieces[at].value, class: classes[at], start: 0 }),
            _ => next_tokens(pieces[at].value, pieces[at].places())
                .next()
                .filter(|first| first.text.len() == pieces[at].value.len()),
        });
        Self { span, pieces, tokens }
    }

    /// The pieces, with each start's own origin, port and folder in one spelling.
    pub(super) fn placeless(&self) -> Samples<'c, Cow<'c, str>> {
        let spell = |token: Seen<'_, Token<'c>>| match token.value.class {
            Class::Place(number) => format!("\0{number}").into(),
            _ if is_own_port(&token) => Cow::Borrowed("\0port"),
            _ => Cow::Borrowed(token.value.text),
        };
        self.pieces.map_index(|at| {
            let piece = self.pieces[at];
            match self.tokens[at].value {
                Some(token) => spell(piece.with(token)),
                None => next_tokens(piece.value, piece.places())
                    .map(|it| spell(piece.with(it)))
                    .collect::<String>()
                    .into(),
            }
        })
    }

    fn record_tokens(&self) -> Vec<Token<'c>> {
        let mut tokens = Vec::new();
        for at in self.pieces.record_indexes() {
            match self.tokens[at].value {
                Some(token) => tokens.push(token),
                None => tokens.extend(next_tokens(self.pieces[at].value, self.pieces[at].places())),
            }
        }
        tokens
    }

    pub(super) fn profile(&self, keys: &Samples<'_, Cow<'_, str>>, stability: Stability) -> Profile {
        let tokens = self.record_tokens();
        let look = match tokens.iter().any(Token::may_vary) {
            true if tokens.iter().all(is_quantity) => Look::Number,
            true => Look::Id,
            false => Look::Word,
        };
        let may_be_made = |token: &Token<'_>| {
            let digits = token.text.bytes().filter(u8::is_ascii_digit).count();
            is_random(token) || looks_random(token.text) || token.class == Class::Time || digits >= ID_DIGITS
        };
        Profile { may_come_from_setup: tokens.iter().any(may_be_made), ..Profile::of(keys, look, stability) }
    }

    /// Whether base's samples count up or down in even steps.
    pub(super) fn counts(&self) -> bool {
        let numbers: Vec<_> = self.pieces.of(Side::Base).iter().map_while(|it| quantity(it.value)).collect();
        matches!(numbers[..], [a, b, c, ..] if a != b && b - a == c - b && a.fract() == 0.0)
    }

    /// Two masks of one shape whose tags say nothing about each other.
    pub(super) fn has_incomparable_masks(&self) -> bool {
        let masks = self.pieces.records().map(|piece| MaskToken::parse(piece.value)).both();
        masks.is_some_and(|it| it.base.shape() == it.head.shape() && !it.base.is_comparable_with(&it.head))
    }
}

pub(super) fn is_own_port(token: &Seen<'_, Token<'_>>) -> bool {
    token.scene.start.port.as_deref() == Some(token.value.text)
}
