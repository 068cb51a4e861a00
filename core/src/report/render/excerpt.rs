//! A cause's places as plain lines in the manner of a unified diff, for the formats that have no layout.

use crate::document::Json;
use crate::report::{Cause, Place};
use crate::words::{counted, printable, shortened};

/// A step that is cut cannot be run, so only a huge value is.
const LONGEST_STEP: usize = 4000;

/// How much of a long list or a long value a format shows. `--all` lifts every cap.
#[derive(Clone, Copy)]
pub(super) struct Caps {
    pub all: bool,
}

impl Caps {
    pub fn most(self, cap: usize) -> usize {
        if self.all { usize::MAX } else { cap }
    }

    /// The entries to show, and how many are left out.
    pub fn first<T>(self, entries: &[T], cap: usize) -> (&[T], usize) {
        let (shown, rest) = entries.split_at(entries.len().min(self.most(cap)));
        (shown, rest.len())
    }

    /// One harmless line of at most `cap` characters.
    pub fn line(self, text: &str, cap: usize) -> String {
        printable(&shortened(text, self.most(cap))).into_owned()
    }
}

/// Keeps line breaks and tabs, and makes every other control character visible.
pub(super) fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

impl Place {
    /// Words of a text are shown bare. A JSON value keeps its quotes, which tell `"1"` from `1`.
    pub(super) fn spell(&self, value: &Json) -> String {
        let text = value.to_text();
        let in_context = !self.leading.is_empty() || !self.trailing.is_empty();
        let bare = in_context || (self.pointer.is_none() && !text.trim().is_empty());
        if bare { text.into_owned() } else { value.as_str().to_owned() }
    }

    pub(super) fn excerpt(&self, caps: Caps) -> Vec<String> {
        let mut lines = vec![caps.line(format!("@@ {}  {}", self.item, self.path).trim_end(), 300)];
        for (sign, value) in [('-', &self.before), ('+', &self.after)] {
            let Some(value) = value else { continue };
            let text = format!("{}{}{}", self.leading, self.spell(value), self.trailing);
            let rows: Vec<_> = text.split('\n').collect();
            let (shown, hidden) = caps.first(&rows, 8);
            lines.extend(shown.iter().map(|row| format!("{sign} {}", caps.line(row, 300))));
            lines.extend((hidden > 0).then(|| format!("{sign} … {}", counted(hidden, "more line"))));
        }
        let (folded, hidden) = caps.first(&self.folded, 5);
        lines.extend(folded.iter().map(|line| format!("  with it: {}", caps.line(line, 200))));
        lines.extend((hidden > 0).then(|| format!("  with it: {hidden} more")));
        lines
    }
}

impl Cause {
    /// The first places, one after another.
    pub(super) fn excerpt(&self, caps: Caps, places: usize) -> Vec<String> {
        let (shown, _) = caps.first(&self.places, places);
        let mut lines: Vec<_> = shown.iter().flat_map(|place| place.excerpt(caps)).collect();
        let hidden = self.place_count().saturating_sub(shown.len());
        lines.extend((hidden > 0).then(|| format!("… and {}", counted(hidden, "more place"))));
        lines
    }

    /// The commands that show it.
    pub(super) fn curl_lines(&self, caps: Caps) -> Vec<String> {
        let lines = self.reproducer.iter().flat_map(|steps| &steps.curl);
        lines.map(|line| caps.line(line, LONGEST_STEP)).collect()
    }

    /// The same as entries of a YAML list.
    pub(super) fn route_lines(&self, caps: Caps) -> Vec<String> {
        let routes = self.reproducer.iter().flat_map(|steps| &steps.routes);
        routes.map(|route| caps.line(&format!("- {}", route.as_str()), LONGEST_STEP)).collect()
    }

    /// Where the contract says it, and the value that proves it.
    pub(super) fn contract_lines(&self, caps: Caps) -> Vec<String> {
        let Some(contract) = &self.contract else { return Vec::new() };
        let witness = contract.witness.iter().map(|value| format!("witness: {}", value.as_str()));
        let lines = std::iter::once(format!("at {}", contract.location.label())).chain(witness);
        lines.map(|line| caps.line(&line, 500)).collect()
    }
}
