//! The change itself, with what became of each line.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ChangedLines;
use crate::observation::patch::{Edit, File, Line};
use crate::observation::secrets::without_credentials;
use crate::report::{Cause, Role};
use crate::sides::Side;

const MOST_LINES: usize = 3000;
/// Unchanged lines on each side of a change.
const CONTEXT: usize = 3;
/// A longer line is left out whole, since a secret that was cut in two could not be masked.
const LONGEST_LINE: usize = 1000;
const TOO_LONG: &str = "[a line of over 1,000 bytes]";

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiffFile {
    pub file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    pub hunks: Vec<Vec<DiffLine>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DiffLine {
    /// Its number in base, unless it was added.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<usize>,
    /// Its number in head, unless it was removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<usize>,
    pub text: String,
    /// For a changed line that counts, or that a cause ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<LineState>,
    /// The fingerprint of the worst cause that ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LineState {
    NeverRan,
    /// A cause ran it.
    MadeADifference,
    /// It ran, and no difference was seen.
    Ran,
}

impl DiffFile {
    /// `outcomes` say for each of the file's lines whether it ran.
    pub(super) fn new(file: &File, outcomes: &[Option<bool>]) -> Option<Self> {
        let is_shown = |at: &usize| {
            let around = at.saturating_sub(CONTEXT)..file.lines.len().min(at + CONTEXT + 1);
            file.lines[around].iter().any(|line| line.edit != Edit::Kept)
        };
        let shown = Vec::from_iter((0..file.lines.len()).filter(is_shown));
        let lines =
            |hunk: &[usize]| hunk.iter().map(|at| DiffLine::new(&file.lines[*at], outcomes[*at])).collect();
        let hunks = Vec::from_iter(shown.chunk_by(|a, b| a + 1 == *b).map(lines));

        let renamed_from = Some(file.path_in_base.clone()).filter(|path| *path != file.path);
        (!hunks.is_empty()).then(|| Self { file: file.path.clone(), renamed_from, hunks })
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &DiffLine> {
        self.hunks.iter().flatten()
    }
}

impl DiffLine {
    fn new(line: &Line, has_run: Option<bool>) -> Self {
        let is_too_long = line.text.len() > LONGEST_LINE;
        Self {
            base: (line.edit != Edit::Added).then_some(line.number_in_base),
            head: (line.edit != Edit::Removed).then_some(line.number),
            text: if is_too_long { TOO_LONG.to_owned() } else { without_credentials(&line.text) },
            state: has_run.map(|has_run| if has_run { LineState::Ran } else { LineState::NeverRan }),
            cause: None,
        }
    }
}

impl ChangedLines {
    /// Marks in the diff what `causes` ran, the worst of which come first, and cuts it to size unless `all` is set.
    pub(crate) fn with_causes<'c>(mut self, causes: impl Iterator<Item = &'c Cause>, all: bool) -> Self {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for cause in causes {
            for lines in &cause.lines {
                let side = if lines.side == Role::Before { Side::Base } else { Side::Head };
                by_file.entry((side, &lines.file)).or_default().push((lines.first..=lines.last, cause));
            }
        }

        for DiffFile { file, renamed_from, hunks } in &mut self.diff {
            for line in hunks.iter_mut().flatten() {
                let (place, number) = match (line.base, line.head) {
                    (Some(number), None) => ((Side::Base, renamed_from.as_ref().unwrap_or(file)), number),
                    (None, Some(number)) => ((Side::Head, &*file), number),
                    _ => continue,
                };
                let mut ranges = by_file.get(&place).into_iter().flatten();
                if let Some((_, cause)) = ranges.find(|(range, _)| range.contains(&number)) {
                    line.state = Some(LineState::MadeADifference);
                    line.cause = Some(cause.fingerprint.clone());
                }
            }
        }

        self.diff
            .sort_by_cached_key(|file| file.lines().all(|it| it.state.is_none_or(|it| it == LineState::Ran)));
        if !all {
            self.cut_diff();
        }
        self
    }

    fn cut_diff(&mut self) {
        let total: usize = self.diff.iter().map(|file| file.lines().count()).sum();
        self.diff_lines_left_out = (total > MOST_LINES).then(|| total - MOST_LINES);

        let mut room = MOST_LINES;
        for file in &mut self.diff {
            for hunk in &mut file.hunks {
                hunk.truncate(room);
                room -= hunk.len();
            }
            file.hunks.retain(|hunk| !hunk.is_empty());
        }
        self.diff.retain(|file| !file.hunks.is_empty());
    }
}
