//! What changed in the source between the two commits, from `git diff`.

use super::file_kind::FileKind;
use crate::sides::{Side, Sides};

/// More changed lines in a row may well be several changes.
const LONGEST_CHANGE: usize = 12;

/// Paths start at the top of the repository.
#[derive(Debug, Default)]
pub struct Patch {
    pub(crate) files: Vec<File>,
}

#[derive(Debug, Clone)]
pub(crate) struct File {
    /// In head, or in base if it was deleted.
    pub path: String,
    /// Another one only if it was renamed.
    pub path_in_base: String,
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub edit: Edit,
    /// In head. A removed line has that of the line after it.
    pub number: usize,
    /// The same in base, where an added line has that of the line after it.
    pub number_in_base: usize,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edit {
    Kept,
    Removed,
    Added,
}

impl File {
    /// Whether a service may run or read it.
    pub fn is_code(&self) -> bool {
        matches!(FileKind::of(&self.path), FileKind::Source | FileKind::Data)
    }

    /// Where a line of base is in head, unless it was removed.
    pub fn line_in_head(&self, in_base: usize) -> Option<usize> {
        let Some(last) = self.lines.iter().rfind(|line| line.number_in_base <= in_base) else {
            return Some(in_base);
        };
        let lines_after = in_base - last.number_in_base;
        match last.edit {
            Edit::Kept => Some(last.number + lines_after),
            Edit::Added => Some(last.number + lines_after + 1),
            Edit::Removed => (last.number + lines_after).checked_sub(1).filter(|_| lines_after > 0),
        }
    }

    /// The lines that a side has changed. Where only the other side has lines, those beside the gap stand for them.
    pub fn touched_lines(&self, side: Side) -> Vec<usize> {
        let own = if side == Side::Base { Edit::Removed } else { Edit::Added };
        let number = |line: &Line| if side == Side::Base { line.number_in_base } else { line.number };
        let mut touched = Vec::new();
        let runs = self.lines.chunk_by(|a, b| (a.edit == Edit::Kept) == (b.edit == Edit::Kept));
        for run in runs.filter(|run| run[0].edit != Edit::Kept) {
            match run.iter().any(|line| line.edit == own) {
                true => touched.extend(run.iter().filter(|line| line.edit == own).map(number)),
                false => touched.extend([number(&run[0]).saturating_sub(1), number(&run[0])]),
            }
        }
        touched
    }
}

impl Patch {
    /// Reads the unified format, without prefixes before the paths.
    pub fn parse(diff: &str) -> Self {
        let (mut files, mut next_number) = (Vec::<File>::new(), None);
        for line in diff.lines() {
            if line.starts_with("diff ") {
                files.push(File { path: String::new(), path_in_base: String::new(), lines: Vec::new() });
                next_number = None;
            }
            let Some(file) = files.last_mut() else { continue };
            let edit = match (line.split_at_checked(1), next_number) {
                (Some(("@", header)), _) => {
                    let start =
                        |sign| header.split_once(sign)?.1.split([',', ' ']).next()?.parse::<usize>().ok();
                    next_number = Sides::new('-', '+').map(start).both();
                    continue;
                }
                (Some(("-" | "+", name)), None) => {
                    let name = name.get(3..).unwrap_or_default().trim_end_matches('\t');
                    if name != "/dev/null" {
                        // Git quotes a name that holds a quote or a control character, much as JSON does.
                        let unquoted = serde_json::from_str(name).ok();
                        file.path = unquoted.unwrap_or_else(|| name.to_owned());
                        if file.path_in_base.is_empty() {
                            file.path_in_base.clone_from(&file.path);
                        }
                    }
                    continue;
                }
                (Some(("-", _)), _) => Edit::Removed,
                (Some(("+", _)), _) => Edit::Added,
                (Some((" ", _)), _) => Edit::Kept,
                _ => continue,
            };
            let Some(number) = &mut next_number else { continue };
            file.lines.push(Line {
                edit,
                number: number.head,
                number_in_base: number.base,
                text: line[1..].to_owned(),
            });
            number.head += usize::from(edit != Edit::Removed);
            number.base += usize::from(edit != Edit::Added);
        }
        Self { files }
    }

    /// A renamed file is kept if either of its paths is wanted.
    pub fn of_files(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        let files = self.files.iter().filter(|file| is_wanted(&file.path) || is_wanted(&file.path_in_base));
        Self { files: files.cloned().collect() }
    }

    /// Whether all that it changes in the source is one run of lines, which is then behind every difference.
    pub(crate) fn has_one_change(&self) -> bool {
        let runs = |file: &File| {
            file.lines
                .chunk_by(|a, b| (a.edit == Edit::Kept) == (b.edit == Edit::Kept))
                .filter(|run| run[0].edit != Edit::Kept)
                .count()
        };
        matches!(&self.files[..], [file] if FileKind::of(&file.path) == FileKind::Source && runs(file) == 1 && file.lines.iter().filter(|it| it.edit != Edit::Kept).count() <= LONGEST_CHANGE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_look_like_headers_stay_lines() {
        let diff = "diff --git my.sql my.sql\n--- my file.sql\t\n+++ my file.sql\t\n@@ -4,3 +7,3 @@ f\n a\n--- old\n\
            +++ new\n\\ No newline at end of file\ndiff --git x x\n--- gone.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n";
        let Patch { files } = Patch::parse(diff);
        assert_eq!(Vec::from_iter(files.iter().map(|file| &*file.path)), ["my file.sql", "gone.py"]);
        let lines = Vec::from_iter(files[0].lines.iter().map(|line| (line.edit, line.number, &*line.text)));
        assert_eq!(lines, [(Edit::Kept, 7, "a"), (Edit::Removed, 8, "-- old"), (Edit::Added, 8, "++ new")]);
    }
}
