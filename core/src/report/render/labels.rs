//! The words that every format uses for verdicts, harms, parts and evidence.

use crate::report::{
    Cause, Command, Coverage, Evidence, Findings, Harm, Item, Location, Note, NoteKind, Part, Role, Starts,
    Verdict,
};
use crate::words::{counted, first_few};

/// How many items a cause names in its line.
pub(super) const MOST_NAMED: usize = 5;

pub(super) const UNSETTLED: &str = "the samples do not decide these, and they do not fail the run";

pub(super) const REPRODUCE: &str = "To reproduce it from a fresh start";
pub(super) const REQUEST: &str = "The request";
pub(super) const NEAREST: &str = "The request that came nearest";
pub(super) const LINES_RAN: &str = "Changed lines that it ran";
pub(super) const AS_ROUTES: &str = "Or as routes";

impl Findings {
    /// The verdict as an answer to "is it safe?".
    pub(super) fn title(&self) -> &'static str {
        let breaks = || self.causes.iter().any(|cause| cause.harm <= Harm::Breaking);
        match (self.verdict, self.command) {
            (Verdict::Skipped, _) => "Nothing was run",
            (Verdict::NotChecked, _) if self.causes.is_empty() => "Not everything was checked",
            (Verdict::NotChecked, _) => "Changed, and not everything was checked",
            (Verdict::Same, _) if !self.accepted.is_empty() => "Only accepted changes",
            (Verdict::Same, _) if !self.unsettled.is_empty() => "No change was reproduced",
            (Verdict::Compatible, _) if self.causes.iter().any(|cause| cause.part != Part::Contract) => {
                "Changed, within the policy"
            }
            (Verdict::Same, Command::Openapi) if !self.noise.is_empty() => "Only ignored changes",
            (Verdict::Same, Command::Json) => "The documents are the same",
            (Verdict::Same, Command::Openapi) => "The contract is the same",
            (Verdict::Same, _) => "No change in what was checked",
            (Verdict::Compatible, _) if breaks() => "The contract changed",
            (Verdict::Compatible, _) => "Nothing breaks",
            (Verdict::Changed, _)
                if !self.causes.is_empty() && self.causes.iter().all(|it| it.part == Part::Config) =>
            {
                "The config checks less"
            }
            (Verdict::Changed, Command::Json) => "The documents differ",
            (Verdict::Changed, Command::Openapi) if breaks() => "The contract breaks",
            (Verdict::Changed, Command::Openapi) => "The contract changed",
            (Verdict::Changed, _) => "Behaviour changed",
        }
    }

    pub(super) fn items_with(&self, verdict: Verdict) -> Vec<&Item> {
        self.items.iter().filter(|item| item.verdict == verdict).collect()
    }

    /// `42 requests reached 16 of 18 operations`. The headline has the changed lines.
    pub(super) fn reached(&self) -> Option<String> {
        let requests = self.requests.map_or("the requests".to_owned(), |count| counted(count, "request"));
        Some(format!("{requests} reached {}", self.coverage.as_ref()?.summary()))
    }

    /// What limits a run or changes its rules is read before its causes, and all else after them.
    pub(super) fn notes_around_causes(&self) -> (&[Note], &[Note]) {
        self.notes.split_at(self.notes.iter().take_while(|note| note.kind <= NoteKind::ConfigChanged).count())
    }

    /// Where there are several to choose from.
    pub(super) fn worst(&self) -> Option<&Cause> {
        self.causes.first().filter(|cause| self.causes.len() > 1 && cause.fails())
    }

    /// In a format that is read from the top, the first cause is the worst. It is named ahead only where the items
    /// that were not checked stand in between.
    pub(super) fn worst_ahead(&self) -> Option<&Cause> {
        self.causes.first().filter(|cause| cause.fails() && !self.unchecked().is_empty())
    }

    /// How many differences were set aside.
    pub(super) fn noise_count(&self) -> usize {
        self.noise.iter().map(|noise| noise.count).sum()
    }
}

impl Command {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Compare => "compare",
            Self::Openapi => "openapi",
            Self::Json => "json",
            Self::Differential => "differential",
        }
    }

    /// What this command's items are.
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Compare => "route",
            Self::Openapi => "operation",
            Self::Json => "document",
            Self::Differential => "check",
        }
    }
}

impl Verdict {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Same => "same",
            Self::Compatible => "compatible",
            Self::Changed => "changed",
            Self::NotChecked => "not checked",
        }
    }
}

impl Cause {
    pub(super) fn label(&self) -> &'static str {
        match (self.harm, self.part == Part::Contract) {
            _ if self.part == Part::Call => "Outbound call",
            _ if self.part == Part::Database => "Database",
            _ if self.part == Part::Config => "Config",
            (Harm::Failure | Harm::Breaking, true) => "Breaking",
            (Harm::Value, true) => "Needs review",
            (Harm::Addition, true) => "Compatible",
            (Harm::Failure, false) => "Status or error",
            (Harm::Breaking, false) => "Removed or retyped",
            (Harm::Value, false) => "Value changed",
            (Harm::Addition, false) => "Added",
        }
    }

    /// The names of the items that show it, each once.
    pub(crate) fn item_names(&self) -> Vec<&str> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.places.iter().map(|place| place.item.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// `in 8 of 8 starts`, with the other side's count unless every start of head showed it.
    pub(super) fn frequency(&self) -> Option<String> {
        let Starts { base, head } = self.starts?;
        Some(match head.seen == head.of {
            true => format!("in {} of {}", head.seen, counted(head.of, "start")),
            false => format!(
                "in {} of {} of base, and {} of {} of head",
                base.seen,
                counted(base.of, "start"),
                head.seen,
                head.of
            ),
        })
    }

    /// What the items that show it are.
    pub(super) fn noun(&self, command: Command) -> &'static str {
        match self.part {
            _ if self.reproducer.is_some() => "operation",
            Part::Contract => "operation",
            Part::Stdout | Part::Stderr => "probe",
            Part::Status | Part::Route => command.noun(),
            _ => "route",
        }
    }

    /// The one item that shows it, unless the summary names that, or a count such as `18 routes`.
    pub(super) fn reach(&self, command: Command) -> String {
        match self.item_names()[..] {
            [] => String::new(),
            _ if command == Command::Json || self.place_count() > self.places.len() => {
                counted(self.place_count(), "place")
            }
            [only] if self.summary.contains(only) => String::new(),
            [only] => only.to_owned(),
            ref names => counted(names.len(), self.noun(command)),
        }
    }

    /// Like [`Self::reach`], with the first names.
    pub(super) fn named_reach(&self, command: Command) -> String {
        let names = self.item_names();
        match names.len() {
            _ if command == Command::Json => self.reach(command),
            0 | 1 => {
                names.into_iter().find(|name| !self.summary.contains(name)).unwrap_or_default().to_owned()
            }
            _ => format!("{}: {}", self.reach(command), first_few(&names, MOST_NAMED)),
        }
    }

    /// `status: 200 → 500 (GET /orders)`.
    pub(crate) fn outline(&self, command: Command) -> String {
        match self.reach(command) {
            reach if reach.is_empty() || command == Command::Json => self.summary.clone(),
            reach => format!("{} ({reach})", self.summary),
        }
    }

    /// What the policy makes of it, where its label does not say.
    pub(super) fn remark_on_level(&self) -> Option<String> {
        let is_usual = self.fails() == self.fails_by_default();
        let word = if self.fails() { "fails" } else { "noted" };
        match &self.level_because {
            Some(reason) => Some(format!("{word}: {reason}")),
            None => (!is_usual && self.level.is_some()).then(|| format!("{word} by failOn")),
        }
    }

    pub(super) fn declaration(&self) -> Option<&'static str> {
        self.declared.map(|declared| if declared { "declared in the contract" } else { "undeclared" })
    }
}

impl Coverage {
    /// `16 of 18 operations`.
    fn summary(&self) -> String {
        let shares =
            self.services.iter().map(|it| format!("{}: {} of {}", it.name, it.reached, it.operations));
        let shares = Vec::from_iter(shares).join("; ");
        let shares = if shares.is_empty() { shares } else { format!(" ({shares})") };
        format!("{} of {}{shares}", self.reached(), counted(self.operations, "operation"))
    }
}

impl Location {
    /// `api.yaml:12`, with the side where that is not the new one.
    pub(super) fn label(&self) -> String {
        format!("{}:{}{}", self.file, self.line, if self.side == Role::Before { " (before)" } else { "" })
    }
}

impl Part {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Route => "route",
            Self::Status => "status",
            Self::Redirect => "redirect",
            Self::Header => "header",
            Self::Body => "body",
            Self::Page => "page",
            Self::Screenshot => "screenshot",
            Self::Call => "call",
            Self::Database => "database",
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::Contract => "contract",
            Self::Config => "config",
        }
    }
}

impl Evidence {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Varied => "Varied",
            Self::Clock => "The clock",
            Self::Place => "The place",
            Self::Minted => "Minted",
            Self::Protocol => "The protocol",
            Self::Rule => "A rule",
        }
    }
}

impl NoteKind {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Warning => "Warning",
            Self::ConfigChanged => "Config changed",
            Self::FailedAlike => "Failed alike",
            Self::UnusedRule => "Unused rule",
            Self::Info => "Note",
        }
    }
}

impl Role {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Before => "Before",
            Self::After => "After",
            Self::Noise => "Before, again",
        }
    }
}
