//! For each cause, a line of the diff at which a reviewer may start. Code scanning shows only such lines.

use rustc_hash::FxHashSet;

use super::{Cause, Location, Report};
use crate::observation::file_kind::FileKind;
use crate::observation::patch::{Edit, Patch};
use crate::plan::nouns::words;
use crate::sides::Side;

/// So much of a diff is searched, and for so many causes. The others point at its first line.
const MOST_LINES: usize = 5_000;
const MOST_CAUSES: usize = 500;
const LONGEST_LINE: usize = 300;

struct ChangedLine<'p> {
    file: &'p str,
    number: usize,
    words: FxHashSet<String>,
    /// It is in no test, document or data file.
    is_code: bool,
}

impl Report {
    #[doc(hidden)]
    pub fn has_causes(&self) -> bool {
        !self.findings.causes.is_empty()
    }

    #[doc(hidden)]
    pub fn point_into(&mut self, patch: &Patch) {
        let lines = changed_lines(patch);
        for (index, cause) in self.findings.causes.iter_mut().enumerate() {
            let searched = if index < MOST_CAUSES { &lines[..] } else { &lines[..lines.len().min(1)] };
            cause.near = nearest(cause, searched);
        }
    }
}

fn changed_lines(patch: &Patch) -> Vec<ChangedLine<'_>> {
    let lines = patch.files.iter().flat_map(|file| {
        let (of_path, last) = (words(&file.path), file.lines.iter().rfind(|line| line.edit != Edit::Removed));
        let is_code = FileKind::of(&file.path) == FileKind::Source;
        // A file that is gone has no line in head.
        file.lines.iter().filter(|line| line.edit != Edit::Kept).filter_map(move |line| {
            let own = words(&line.text[..line.text.floor_char_boundary(LONGEST_LINE)]);
            let words = own.into_iter().chain(of_path.clone()).collect();
            Some(ChangedLine { file: &file.path, number: line.number.min(last?.number), words, is_code })
        })
    });
    lines.take(MOST_LINES).collect()
}

fn nearest(cause: &Cause, lines: &[ChangedLine<'_>]) -> Option<Location> {
    let route = cause.places.first().map(|place| words(&place.item)).unwrap_or_default();
    let own = words(&cause.summary[..cause.summary.floor_char_boundary(LONGEST_LINE)]);
    let shared =
        |words: &[String], line: &ChangedLine<'_>| words.iter().filter(|it| line.words.contains(*it)).count();
    let line = lines
        .iter()
        .rev()
        .max_by_key(|line| (line.is_code, 2 * shared(&own, line) + shared(&route, line)))?;
    Some(Location { file: line.file.to_owned(), line: line.number, side: Side::Head.into() })
}
