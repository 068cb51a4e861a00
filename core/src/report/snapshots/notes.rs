//! What a reviewer should know before reading the causes.

use crate::evidence::{Capture, Judged, RoutePair};
use crate::observation::snapshot::Entry;
use crate::report::{Note, NoteKind};
use crate::rules::Rule;
use crate::sides::Sides;
use crate::words::{counted, first_few};

const MOST_NAMED: usize = 10;

type Applies = fn(Sides<&Entry<'_>>) -> bool;

pub(super) fn notes(firsts: Sides<&Capture<'_>>, routes: &[RoutePair<'_>]) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |kind, text| notes.push(Note { kind, text });

    let Sides { base: old, head: new } = firsts.map(|capture| &capture.snapshot.rules);
    let only_in = |rules: &[Rule], others: &[Rule]| {
        rules.iter().filter(|rule| !others.contains(rule)).map(Rule::to_string).collect::<Vec<_>>()
    };
    only_in(new, old)
        .into_iter()
        .for_each(|rule| note(NoteKind::ConfigChanged, format!("After's config adds a rule: {rule}")));
    only_in(old, new)
        .into_iter()
        .for_each(|rule| note(NoteKind::ConfigChanged, format!("After's config drops a rule: {rule}")));

    let policies = firsts.map(|capture| capture.snapshot.fail_on);
    if !policies.agree() {
        let Sides { base, head } = policies.map(|it| it.map_or("unset".to_owned(), |it| it.to_string()));
        note(NoteKind::ConfigChanged, format!("After's config changes `failOn` from {base} to {head}"));
    }

    let kinds: [(_, _, Applies); 4] = [
        (
            NoteKind::ConfigChanged,
            "skipped on one side only, and so not compared",
            |Sides { base: old, head: new }| old.skipped != new.skipped,
        ),
        (
            NoteKind::ConfigChanged,
            "configured differently on the two sides",
            |Sides { base: old, head: new }| {
                old.request
                    .as_ref()
                    .zip(new.request.as_ref())
                    .is_some_and(|(a, b)| a.digest != b.digest || old.expect != new.expect)
            },
        ),
        (
            NoteKind::ConfigChanged,
            "rendered on one side only, so the page is not compared",
            |Sides { base: old, head: new }| {
                old.status.and(new.status).is_some() && old.page.is_some() != new.page.is_some()
            },
        ),
        (NoteKind::Info, "flaky on before, with more than one status", |Sides { base: old, .. }| {
            old.replies().any(|reply| reply.answer().ok() != old.status)
        }),
    ];
    for (kind, what, applies) in kinds {
        let keys: Vec<_> = routes
            .iter()
            .filter(|route| route.entries().is_some_and(applies))
            .map(|route| route.key)
            .collect();
        if !keys.is_empty() {
            note(kind, format!("{} {what}: {}", counted(keys.len(), "route"), some_of(&keys)));
        }
    }
    if !firsts.map(|capture| capture.snapshot.start_up.is_some()).agree() {
        let text = "Calls and databases were watched on one side only, and so are not compared.";
        note(NoteKind::Warning, text.to_owned());
    }
    if firsts.any(|capture| capture.is_old()) {
        let text = "Headers, redirects and the text of non-JSON bodies were not compared: behavior-diff's snapshots do not record them.";
        note(NoteKind::Info, text.to_owned());
    }
    notes
}

/// The status with which both sides failed.
pub(super) fn shared_failure(route: &RoutePair<'_>) -> Option<u16> {
    let Sides { base: old, head: new } = route.entries()?;
    let is_refused = |status: &u16| *status >= 400 && !new.expect.contains(status);
    let has_errors = || route.records().is_some_and(|it| it.all(|reply| reply.has_graphql_errors()));
    new.status
        .filter(|status| old.status == new.status && (is_refused(status) || (*status < 400 && has_errors())))
}

pub(super) fn spell_failure(status: u16) -> String {
    format!("{status}{}", if status < 400 { " with GraphQL `errors`" } else { "" })
}

fn some_of(keys: &[&str]) -> String {
    first_few(keys, MOST_NAMED)
}

pub(super) fn leaks(routes: &[Judged]) -> Option<Note> {
    let example =
        routes.iter().find_map(|route| Some(format!("{}: {}", route.name, route.outcome.leak.as_ref()?)))?;
    let text = format!(
        "What worked in base's first start failed in every later start of either side ({example}). State has \
         leaked between starts. Give the service a `reset` command that restores what it keeps outside its worktree."
    );
    Some(Note { kind: NoteKind::Warning, text })
}
