//! What a report says about the user's rules.

use super::{Cause, Note, NoteKind};
use crate::rules::Rule;

/// The rule to paste that accepts the change with this fingerprint.
pub(crate) fn accept_rule(fingerprint: &str) -> String {
    format!(r#"{{"accept": "{fingerprint}", "reason": "why this is intended"}}"#)
}

pub(crate) fn unused_note(rule: &Rule) -> Note {
    Note { kind: NoteKind::UnusedRule, text: format!("This rule matched nothing: {rule}") }
}

/// Notes for the accept rules that none of the `accepted` causes answers to.
pub(crate) fn unused_accepts<'r>(
    rules: &'r [Rule],
    accepted: &'r [Cause],
) -> impl Iterator<Item = Note> + 'r {
    let unused = |fingerprint: &String| accepted.iter().all(|cause| cause.fingerprint != *fingerprint);
    rules.iter().filter(move |rule| rule.accept.as_ref().is_some_and(unused)).map(unused_note)
}
