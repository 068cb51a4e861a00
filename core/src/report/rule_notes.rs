//! What a report says about the user's rules.

use super::{Cause, Command, Findings, Note, NoteKind};
use crate::rules::Rule;
use crate::words::shell_word;

impl Command {
    /// The start of a shell command that accepts causes. Only `differential` leaves a report for it to read.
    pub(super) fn accept_verb(self) -> &'static str {
        match self {
            Self::Differential => "samediff accept",
            _ => "samediff accept --no-report --to samediff.rules.yml",
        }
    }
}

impl Cause {
    pub(crate) fn accept_rule(&self, reason: &str) -> Rule {
        let accept = Some(self.fingerprint.clone());
        Rule { routes: self.scope.clone(), accept, reason: reason.to_owned(), ..Rule::default() }
    }

    /// The service or the contract that its accept rule is kept to.
    pub(super) fn scope_owner(&self) -> Option<&str> {
        self.scope.as_deref()?.strip_suffix(": *")
    }

    /// What names it to `samediff accept` in a shell. Two services may show causes with one fingerprint.
    pub(super) fn accept_argument(&self) -> String {
        match self.scope_owner() {
            Some(owner) => format!("{}@{}", shell_word(&self.fingerprint), shell_word(owner)),
            None => shell_word(&self.fingerprint),
        }
    }

    /// The rule to paste that accepts it.
    pub(crate) fn suggested_accept_rule(&self) -> String {
        self.accept_rule("why this is intended").spaced()
    }
}

pub(super) fn unused_note(rule: &Rule) -> Note {
    Note { kind: NoteKind::UnusedRule, text: format!("This rule matched nothing: {rule}") }
}

impl Findings {
    /// Notes those of `rules` that no accepted cause answers to, and the `noise_rules` that matched nothing.
    pub(super) fn note_unused(&mut self, rules: &[Rule], noise_rules: impl IntoIterator<Item = Rule>) {
        let is_unused = |accept: &String| self.accepted.iter().all(|cause| cause.fingerprint != *accept);
        let accepts = rules.iter().filter(|rule| rule.accept.as_ref().is_some_and(is_unused));
        self.unused_rules = accepts.cloned().chain(noise_rules).collect();
        self.notes.extend(self.unused_rules.iter().map(unused_note));
    }
}
