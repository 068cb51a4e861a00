//! Which of the lines that head changed ran.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::observation::file_kind::{FileKind, language_or_ending};
use crate::observation::lines::Lines;
use crate::observation::patch::{Edit, File, Line, Patch};
use crate::words::counted;

const COMMENTS: [&str; 6] = ["//", "#", "/*", "* ", "*/", "--"];
/// No statement is likely to be longer.
const LONGEST_STATEMENT: usize = 50;

/// The lines that head adds or edits, as far as they can run.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ChangedLines {
    pub total: usize,
    pub ran: usize,
    /// The others.
    pub missed: Vec<LineRange>,
    /// Changed files of a language that is measured, on which the coverage file is silent. Their lines did not run.
    pub unmeasured: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineRange {
    /// From the top of the repository.
    pub file: String,
    pub first: usize,
    pub last: usize,
}

impl ChangedLines {
    pub fn new(patch: &Patch, lines: &Lines) -> Self {
        let measured = BTreeSet::from_iter(lines.0.keys().map(|path| language_or_ending(path)));
        let mut changed = Self::default();
        for file in patch.files.iter().filter(|file| file.lines.iter().any(is_new_code)) {
            let kind = FileKind::of(&file.path);
            match lines.0.get(&file.path) {
                // What the service runs is its code, whatever the file is called.
                Some(ran) if kind != FileKind::Test || ran.values().any(|has_run| *has_run) => {
                    changed.add(file, ran)
                }
                None if matches!(kind, FileKind::Source | FileKind::Data)
                    && measured.contains(language_or_ending(&file.path))
                    && may_run(file) =>
                {
                    changed.total += file.lines.iter().filter(|line| is_new_code(line)).count();
                    changed.unmeasured.push(file.path.clone());
                }
                _ => {}
            }
        }
        changed
    }

    fn add(&mut self, file: &File, ran: &BTreeMap<usize, bool>) {
        let lines = Vec::from_iter(file.lines.iter().filter(|line| line.edit != Edit::Removed));
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| is_new_code(line)) {
            let Some(has_run) = has_run(&lines[..=at], ran) else { continue };
            self.total += 1;
            self.ran += usize::from(has_run);
            match self.missed.last_mut() {
                _ if has_run => {}
                Some(range) if range.file == file.path && range.last + 1 == line.number => {
                    range.last = line.number
                }
                _ => self.missed.push(LineRange {
                    file: file.path.clone(),
                    first: line.number,
                    last: line.number,
                }),
            }
        }
    }

    /// `ran 41 of the 47 changed lines`.
    pub(crate) fn summary(&self) -> String {
        match self.total {
            0 => "no changed line can run".to_owned(),
            total => format!("ran {} of the {}", self.ran, counted(total, "changed line")),
        }
    }

    /// One line for each thing that did not run, or may not have.
    pub(crate) fn gaps(&self) -> Vec<String> {
        let missed = self.missed.iter().map(|LineRange { file, first, last }| match first == last {
            true => format!("{file}:{first} never ran"),
            false => format!("{file}:{first}-{last} never ran"),
        });
        missed
            .chain(self.unmeasured.iter().map(|file| format!("{file} is not in the coverage file")))
            .collect()
    }
}

/// Go's coverage files name only files with a function.
fn may_run(file: &File) -> bool {
    !file.path.ends_with(".go") || file.lines.iter().any(|line| line.text.contains("func"))
}

/// Some tools count every line, blank ones and comments too.
fn is_new_code(line: &Line) -> bool {
    let text = line.text.trim_start();
    line.edit == Edit::Added
        && text.contains(char::is_alphanumeric)
        && !COMMENTS.iter().any(|start| text.starts_with(start))
}

/// For the last of `lines`. Other tools list only a statement's first line, which then speaks for the rest.
fn has_run(lines: &[&Line], ran: &BTreeMap<usize, bool>) -> Option<bool> {
    let (own, before) = lines.split_last()?;
    let count = |line: &Line, brackets: [char; 3]| line.text.matches(brackets).count() as isize;
    let mut open = 0;
    ran.get(&own.number).copied().or_else(|| {
        let first = before.iter().rev().take(LONGEST_STATEMENT).find(|line| {
            open += count(line, ['(', '[', '{']) - count(line, [')', ']', '}']);
            ran.contains_key(&line.number)
        })?;
        let opens_a_block = first.text.trim_end().ends_with(") {");
        let continues_a_chain = own.text.trim_start().starts_with(['.', '?', '&', '|']);
        (continues_a_chain || (open > 0 && !opens_a_block)).then(|| ran[&first.number])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continuation_counts_with_its_statement_and_a_comment_not_at_all() {
        let diff = "diff --git a a\n--- a.py\n+++ a.py\n@@ -1,3 +1,8 @@\n total = sum(\n+    prices,\n )\n+# why\n+if total:\n\
            +    a()\n+    b()\n+else:\ndiff --git b b\n--- /dev/null\n+++ b.py\n@@ -0,0 +1 @@\n+x = 1\n\
            diff --git c c\n--- /dev/null\n+++ c.md\n@@ -0,0 +1 @@\n+words\n";
        let ran = [(1, true), (4, false), (5, true), (6, false), (7, false)].into();
        let changed = ChangedLines::new(&Patch::parse(diff), &Lines([("a.py".to_owned(), ran)].into()));
        assert_eq!(changed.summary(), "ran 2 of the 5 changed lines");
        assert_eq!(changed.gaps(), ["a.py:6-7 never ran", "b.py is not in the coverage file"]);
    }

    #[test]
    fn a_file_that_was_never_loaded_counts_unless_it_is_a_test() {
        let new =
            |path| format!("diff --git a a\n--- /dev/null\n+++ {path}\n@@ -0,0 +1,2 @@\n+a()\n+  .b()\n");
        let paths = ["jobs.mjs", "tests/listed.js", "tests/loaded.js", "jobs.test.js", "tool.py"];
        let listed = [("tests/listed.js", false), ("tests/loaded.js", true)];
        let lines = Lines(listed.map(|(path, has_run)| (path.to_owned(), [(1, has_run)].into())).into());
        let changed = ChangedLines::new(&Patch::parse(&paths.map(new).concat()), &lines);
        assert_eq!(changed.summary(), "ran 2 of the 4 changed lines");
        assert_eq!(changed.gaps(), ["jobs.mjs is not in the coverage file"]);
    }
}
