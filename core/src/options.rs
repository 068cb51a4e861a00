//! What every comparison can be told.

use crate::input::{InputDigest, Role};
use crate::rules::{Rule, read_rules};
use crate::sides::Sides;
use crate::{Error, Input};

/// A piece of work that a host may run on another thread.
pub type Task<'a> = &'a mut (dyn FnMut() + Send);

/// Settings for a comparison. The default has no rules and uses every kind of noise evidence.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub(crate) strict: bool,
    pub(crate) all: bool,
    pub(crate) rules: Vec<Rule>,
    unhashed: bool,
    run_both: Option<fn(Task<'_>, Task<'_>)>,
}

impl Options {
    /// Sets aside only what the protocol makes meaningless.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Lifts the caps on what a report lists. It never changes a verdict.
    #[must_use]
    pub fn all(self, all: bool) -> Self {
        Self { all, ..self }
    }

    /// Adds the rules in a JSON or YAML file.
    pub fn rules(mut self, file: Input<'_>) -> Result<Self, Error> {
        self.rules.extend(read_rules(file)?);
        Ok(self)
    }

    /// Lends core, which starts no thread itself, a way to run two tasks at once.
    #[doc(hidden)]
    #[must_use]
    pub fn parallel(self, run_both: fn(Task<'_>, Task<'_>)) -> Self {
        Self { run_both: Some(run_both), ..self }
    }

    /// Spares hashing the inputs, for a report that is only shown as text.
    #[doc(hidden)]
    #[must_use]
    pub fn unhashed(self, unhashed: bool) -> Self {
        Self { unhashed, ..self }
    }

    pub(crate) fn digest(&self, input: Input<'_>, role: Role) -> InputDigest {
        let sha256 = (!self.unhashed).then(|| input.sha256());
        InputDigest { role, name: input.name.to_owned(), sha256, commit: None }
    }

    /// Adds rules that a config holds.
    #[doc(hidden)]
    #[must_use]
    pub fn with_rules(mut self, rules: &[Rule]) -> Self {
        self.rules.extend_from_slice(rules);
        self
    }

    /// Strict mode sets the user's word aside too.
    pub(crate) fn active_rules(&self) -> &[Rule] {
        if self.strict { &[] } else { &self.rules }
    }

    /// The active rules, with those that a snapshot stores.
    #[doc(hidden)]
    pub fn rules_with(&self, stored: &[Rule]) -> Vec<Rule> {
        let stored = stored.iter().filter(|rule| !self.strict && !self.rules.contains(rule));
        self.active_rules().iter().chain(stored).cloned().collect()
    }

    /// Does `work` for both sides, at once where the host allows it.
    pub(crate) fn both<I: Sync, T: Send>(&self, sides: Sides<I>, work: impl Fn(&I) -> T + Sync) -> Sides<T> {
        let (mut base, mut head) = (None, None);
        if let Some(run_both) = self.run_both {
            run_both(&mut || base = Some(work(&sides.base)), &mut || head = Some(work(&sides.head)));
        }
        Sides { base, head }.zip(sides).map(|(done, side)| done.unwrap_or_else(|| work(&side)))
    }
}
