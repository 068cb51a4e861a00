//! What every comparison can be told.

use crate::input::{InputDigest, Role};
use crate::rules::{FailOn, Rule, RulesFile};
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
    fail_on: Option<FailOn>,
    /// What a file says, which `fail_on` overrides.
    stated_fail_on: Option<FailOn>,
    /// What a rule may write before the name of an operation: its services, and its contract's file.
    pub(crate) owners: Vec<String>,
    /// In milliseconds since 1970.
    pub(crate) now: Option<i64>,
    unhashed: bool,
    is_last_work: bool,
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

    /// Adds the rules in a JSON or YAML file, and takes its `failOn`.
    pub fn rules(mut self, file: Input<'_>) -> Result<Self, Error> {
        let RulesFile { rules, fail_on } = RulesFile::read(file)?;
        self.rules.extend(rules.unwrap_or_default());
        Ok(Self { stated_fail_on: fail_on.or(self.stated_fail_on), ..self })
    }

    /// Lets changes that are milder than this pass, whatever a file says. Without it, every change fails but those
    /// in a contract that break nothing.
    #[must_use]
    pub fn fail_on(self, fail_on: FailOn) -> Self {
        Self { fail_on: Some(fail_on), ..self }
    }

    /// Gives core, which has no clock, the time in milliseconds since 1970. Without it, no `x-sunset` has come.
    #[must_use]
    pub fn now(self, now: i64) -> Self {
        Self { now: Some(now), ..self }
    }

    /// What is in force, where a config or a snapshot has `stored`.
    #[doc(hidden)]
    pub fn fail_on_with(&self, stored: Option<FailOn>) -> Option<FailOn> {
        self.fail_on.or(self.stated_fail_on.or(stored).filter(|_| !self.strict))
    }

    #[doc(hidden)]
    #[must_use]
    pub fn owned_by(self, owners: Vec<String>) -> Self {
        Self { owners, ..self }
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

    /// Says that the program ends with this report, so memory need not be given back piece by piece.
    #[doc(hidden)]
    #[must_use]
    pub fn last_work(self) -> Self {
        Self { is_last_work: true, ..self }
    }

    pub(crate) fn release<T>(&self, large: T) {
        if self.is_last_work {
            std::mem::forget(large);
        }
    }

    pub(crate) fn digest(&self, input: Input<'_>, role: Role) -> InputDigest {
        let sha256 = (!self.unhashed).then(|| input.sha256());
        InputDigest { role, name: input.name.to_owned(), sha256, commit: None }
    }

    /// Adds what a config says.
    #[doc(hidden)]
    #[must_use]
    pub fn with_config(mut self, rules: &[Rule], fail_on: Option<FailOn>) -> Self {
        self.rules.extend_from_slice(rules);
        Self { stated_fail_on: self.stated_fail_on.or(fail_on), ..self }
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
