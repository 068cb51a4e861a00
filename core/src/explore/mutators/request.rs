//! Respells the path, and changes the method, the user and the media type.

use super::{Candidates, Context, Mutation};
use crate::explore::tuning::prior::{CHOICE, EDGE, ODD, WRONG};
use crate::observation::source::Role;
use crate::plan::location::{Location, Media};
use crate::plan::step::Caller;

pub(super) const METHODS: [(&str, f64); 7] = [
    ("POST", WRONG),
    ("HEAD", ODD),
    ("OPTIONS", ODD),
    ("GET", ODD),
    ("PUT", ODD),
    ("PATCH", ODD),
    ("DELETE", ODD / 2.0),
];

pub(super) fn respell_path(context: &Context<'_>, out: &mut Candidates<'_>) {
    let path = &context.step.path;
    if *path != context.operation.path {
        return;
    }
    // A write under another spelling may name another resource.
    let share = if context.operation.is_read { 1.0 } else { 0.3 };
    let mut add = |prior: f64, how: &str, new: String| {
        if new != *path && new.starts_with('/') {
            out.add_as(prior * share, how, Mutation::Path(new));
        }
    };
    let bare = path.trim_end_matches('/');
    add(WRONG, "slash", if path.ends_with('/') { bare.to_owned() } else { format!("{path}/") });
    add(ODD, "slashes", format!("/{bare}/"));
    if !context.operation.is_read {
        return;
    }

    let (parent, last) = bare.rsplit_once('/').unwrap_or_default();
    let (stem, extension) = last.split_at(last.rfind('.').unwrap_or(last.len()));
    let words = context.words.of(Role::Affix).chain(context.words.of(Role::Text));
    let is_an_extension = |it: &str| {
        it.strip_prefix('.')
            .is_some_and(|it| (2..6).contains(&it.len()) && it.chars().all(|c| c.is_ascii_lowercase()))
    };
    for (other, weight) in words.filter(|(it, _)| is_an_extension(it)).chain([(".json", EDGE), ("", EDGE)]) {
        add(CHOICE * weight, other, format!("{parent}/{stem}{other}"));
    }
    add(ODD, "below", format!("{bare}/unknown"));
    if !stem.contains('{') {
        add(WRONG, "unknown", format!("{parent}/unknown{extension}"));
    }
    let segments = Vec::from_iter(path.split('/'));
    for (at, segment) in segments.iter().enumerate().filter(|(_, it)| !it.contains('{')) {
        let (stem, extension) = segment.split_at(segment.rfind('.').unwrap_or(segment.len()));
        let upper = stem.to_uppercase() + extension;
        add(
            ODD,
            &format!("upper {at}"),
            [&segments[..at], &[&upper], &segments[at + 1..]].concat().join("/"),
        );
    }
}

pub(super) fn change_method(context: &Context<'_>, out: &mut Candidates<'_>) {
    for (method, prior) in METHODS {
        let weight = context
            .words
            .of(Role::Text)
            .find(|(text, _)| text.eq_ignore_ascii_case(method))
            .map_or(0.0, |(_, weight)| weight);
        if method != context.step.method && context.step.path == context.operation.path {
            out.add(prior.max(weight), "", Mutation::Method(method));
        }
    }
}

pub(super) fn change_caller_and_media(context: &Context<'_>, out: &mut Candidates<'_>) {
    for caller in (0..context.settings.callers.len()).map(Caller).filter(|it| *it != context.step.caller) {
        out.add(CHOICE, "", Mutation::Caller(caller));
    }
    if context.step.inputs.iter().any(|input| input.location == Location::Body) {
        let others = [Media::Plain, Media::Form, Media::Named("text/plain".to_owned())];
        others
            .into_iter()
            .filter(|it| *it != context.step.media)
            .for_each(|it| out.add(ODD, "", Mutation::Media(it)));
    }
}
