//! A cause's places as plain lines in the manner of a unified diff, for the formats that have no layout.

use super::labels::{AS_ROUTES, LINES_RAN, MOST_NAMED, NEAREST, REPRODUCE, REQUEST};
use crate::document::Json;
use crate::report::{Cause, ContractEvidence, NearestRequest, Place, Reproducer};
use crate::sides::{Side, Sides};
use crate::words::{counted, escaped_for_json, printable, revealed, shortened};

/// A step that is cut cannot be run, so only a huge value is.
pub(super) const LONGEST_STEP: usize = 4000;
const LISTED_VALUES: usize = 30;

/// One way to send requests again: a title, a language and the lines.
pub(super) type Steps = (&'static str, &'static str, Vec<String>);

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

/// A text whose lines all end in CRLF would show a stray mark on each.
pub(super) fn without_shared_returns(texts: Sides<&str>) -> Sides<String> {
    let has_returns = texts.all(|text| text.contains("\r\n") || text.ends_with('\r'));
    texts.map(|text| {
        if has_returns {
            text.replace("\r\n", "\n").trim_end_matches('\r').to_owned()
        } else {
            text.to_owned()
        }
    })
}

impl Place {
    /// Words of a text are shown bare. A JSON value keeps its quotes, which tell `"1"` from `1`.
    fn spell(&self, value: &Json) -> String {
        let text = value.to_text();
        let in_context = !self.leading.is_empty() || !self.trailing.is_empty();
        let bare = in_context || (self.pointer.is_none() && !text.trim().is_empty());
        if bare { text.into_owned() } else { value.as_str().to_owned() }
    }

    /// Both values, with the invisible characters named in which they differ.
    pub(super) fn spelled(&self) -> Sides<Option<String>> {
        let texts = self.values().map(|value| value.map(|value| self.spell(value)));
        let other = |side: Side| texts[side.other()].as_deref().unwrap_or_default();
        Sides::BOTH.map(|side| Some(revealed(texts[side].as_ref()?, other(side)).into_owned()))
    }

    /// Without the CR of a CRLF that both sides have.
    pub(super) fn shown_context(&self, side: Side) -> (&str, &str) {
        let (leading, trailing) = self.context(side);
        let is_shared = Sides::BOTH.all(|side| self.context(*side).1.ends_with('\r'));
        (leading, if is_shared { trailing.trim_end_matches('\r') } else { trailing })
    }

    pub(super) fn excerpt(&self, caps: Caps) -> Vec<String> {
        let mut lines = vec![caps.line(format!("@@ {}  {}", self.item, self.path).trim_end(), 300)];
        let values = self.spelled();
        for (sign, side) in [('-', Side::Base), ('+', Side::Head)] {
            let (Some(value), (leading, trailing)) = (&values[side], self.shown_context(side)) else {
                continue;
            };
            let text = format!("{leading}{value}{trailing}");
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
        let lines = self.reproducer.iter().flat_map(|steps| &steps.curl).chain(&self.curl);
        lines.map(|line| caps.line(line, LONGEST_STEP)).collect()
    }

    /// Each way to see it again.
    pub(super) fn steps(&self, caps: Caps) -> Vec<Steps> {
        let title = if self.reproducer.is_some() { REPRODUCE } else { REQUEST };
        forms(title, self.curl_lines(caps), self.reproducer.as_ref(), caps)
    }

    /// `Changed lines that it ran: shop.py:37-38`.
    pub(super) fn lines_that_ran(&self, caps: Caps) -> Option<String> {
        Some(caps.line(&format!("{LINES_RAN}: {}", self.named_lines(caps.most(MOST_NAMED))?), 600))
    }

    /// Where the contract says it, and the value that proves it.
    pub(super) fn contract_lines(&self, caps: Caps) -> Vec<String> {
        let Some(contract) = &self.contract else { return Vec::new() };
        let witness = contract.witness.iter().map(|value| format!("witness: {}", value.as_str()));
        let lines = std::iter::once(format!("at {}", contract.location.label())).chain(witness);
        lines.map(|line| caps.line(&line, 500)).chain(contract.value_lines(caps)).collect()
    }
}

impl ContractEvidence {
    /// Each with its label.
    pub(super) fn value_lists(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let lists = [("Values removed", &self.removed_values[..]), ("Values added", &self.added_values[..])];
        lists.into_iter().filter(|(_, values)| !values.is_empty())
    }

    pub(super) fn value_lines(&self, caps: Caps) -> Vec<String> {
        let line = |(label, values): (&str, &[String])| {
            let (shown, hidden) = caps.first(values, LISTED_VALUES);
            let shown = Vec::from_iter(shown.iter().map(|value| caps.line(value, 80))).join(", ");
            let rest =
                if hidden > 0 { format!(" and {hidden} more (--all shows them)") } else { String::new() };
            format!("{label}: {shown}{rest}")
        };
        self.value_lists().map(line).collect()
    }
}

impl NearestRequest {
    /// Its summary, with the statement that stopped it.
    pub(super) fn line(&self, caps: Caps) -> String {
        caps.line(&format!("{}: {}", self.summary(), self.stopped_at.text), 400)
    }

    pub(super) fn curl_lines(&self, caps: Caps) -> Vec<String> {
        self.reproducer.curl.iter().map(|line| caps.line(line, LONGEST_STEP)).collect()
    }

    pub(super) fn steps(&self, caps: Caps) -> Vec<Steps> {
        forms(NEAREST, self.curl_lines(caps), Some(&self.reproducer), caps)
    }
}

fn forms(title: &'static str, curl: Vec<String>, reproducer: Option<&Reproducer>, caps: Caps) -> Vec<Steps> {
    let routes = reproducer.iter().flat_map(|steps| &steps.routes);
    let routes =
        routes.map(|route| caps.line(&format!("- {}", escaped_for_json(route.as_str())), LONGEST_STEP));
    let mut forms = vec![(title, "sh", curl), (AS_ROUTES, "yaml", routes.collect())];
    forms.retain(|(.., lines)| !lines.is_empty());
    forms
}
