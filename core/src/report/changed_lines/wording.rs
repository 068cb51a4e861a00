//! What every format says of the changed lines.

use super::{CauseLines, ChangedLines, LineRange, LineState, NearestRequest};
use crate::report::{Cause, Role};
use crate::words::{counted, first_few};

/// Something that did not run, or may not have.
pub(crate) struct LineGap<'g> {
    pub text: String,
    pub nearest: Option<&'g NearestRequest>,
}

impl ChangedLines {
    /// `ran 41 of the 47 changed lines, and 2 of the 3 deleted lines on base; 1 changed file not traced`.
    pub(crate) fn summary(&self) -> String {
        let share = |ran: usize, total: usize, noun: &str| {
            (total > 0).then(|| format!("{ran} of the {}", counted(total, noun)))
        };
        let shares = [
            share(self.ran, self.total, "changed line"),
            share(self.deleted.ran, self.deleted.total, "deleted line").map(|it| it + " on base"),
        ];
        let shares = Vec::from_iter(shares.into_iter().flatten()).join(", and ");
        let (ran, total) = self.on_both_sides();
        let ending = if self.ended_at_cause && ran < total { ", then stopped at a cause" } else { "" };

        let untraced = format!("{} not traced", counted(self.untraced.len(), "changed file"));
        match (total, self.untraced.len()) {
            (0, 0) => "no changed statement to run".to_owned(),
            (0, _) => untraced,
            (_, 0) => format!("ran {shares}{ending}"),
            _ => format!("ran {shares}{ending}; {untraced}"),
        }
    }

    pub(crate) fn gaps(&self) -> Vec<LineGap<'_>> {
        let plain = |text| LineGap { text, nearest: None };
        let missed = |range: &LineRange| format!("{} never ran", label(&range.file, range.first, range.last));

        let mut gaps = Vec::from_iter(
            self.missed.iter().map(|range| LineGap { text: missed(range), nearest: range.nearest.as_ref() }),
        );
        gaps.extend(self.deleted.missed.iter().map(|it| plain(missed(it) + " on base, and is deleted")));
        gaps.extend(self.unmeasured.iter().map(|file| plain(format!("{file} is not in the coverage file"))));
        gaps.extend(self.untraced.iter().map(|it| plain(format!("{} is not traced", it.file))));
        gaps
    }
}

impl NearestRequest {
    /// `POST /orders came nearest, and stopped at shop.py:12`.
    pub(crate) fn summary(&self) -> String {
        format!(
            "{} came nearest, and stopped at {}:{}",
            self.operation, self.stopped_at.file, self.stopped_at.line
        )
    }
}

impl LineState {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::NeverRan => "never ran",
            Self::MadeADifference => "made a difference",
            Self::Ran => "ran, no difference seen",
        }
    }
}

impl Cause {
    /// `shop.py:37-38, cart.py:12 on base`, with the `most` first. An edited line is named once.
    pub(crate) fn named_lines(&self, most: usize) -> Option<String> {
        let is_edited = |lines: &CauseLines| {
            lines.side == Role::Before
                && self.lines.contains(&CauseLines { side: Role::After, ..lines.clone() })
        };
        let name = |lines: &CauseLines| {
            label(&lines.file, lines.first, lines.last)
                + if lines.side == Role::Before { " on base" } else { "" }
        };
        let names = Vec::from_iter(self.lines.iter().filter(|lines| !is_edited(lines)).map(name));
        (!names.is_empty()).then(|| first_few(&Vec::from_iter(names.iter().map(String::as_str)), most))
    }
}

fn label(file: &str, first: usize, last: usize) -> String {
    if first == last { format!("{file}:{first}") } else { format!("{file}:{first}-{last}") }
}
