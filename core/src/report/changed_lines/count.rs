//! Holding each line of the change against what ran.

use std::collections::BTreeSet;

use super::{ChangedLines, DiffFile, LineRange, NearestRequest, Statement, UntracedFile};
use crate::explore::Reach;
use crate::observation::file_kind::{FileKind, language_or_ending};
use crate::observation::lines::{Lines, Ran};
use crate::observation::patch::{Edit, File, Line, Patch};
use crate::observation::secrets::without_credentials;
use crate::report::differential::ServiceResult;
use crate::sides::Sides;

const COMMENTS: [&str; 6] = ["//", "#", "/*", "* ", "*/", "--"];
/// No statement is likely to be longer.
const LONGEST_STATEMENT: usize = 50;

/// All that is known of which lines ran.
struct Measures<'m> {
    /// Of each traced service, with its name.
    reaches: &'m [(&'m str, &'m Reach)],
    /// Their lines, joined.
    traced: Sides<Lines>,
    /// Of head, from coverage files.
    covered: Lines,
    covered_languages: BTreeSet<String>,
}

impl ChangedLines {
    /// `covered` is from the coverage files of all services.
    #[doc(hidden)]
    pub fn new(patch: &Patch, covered: Lines, services: &[ServiceResult]) -> Self {
        let reaches = Vec::from_iter(services.iter().filter_map(|it| Some((it.name.as_str(), it.reach()?))));
        let mut explored = services.iter().filter_map(|service| service.explored.as_ref());
        Self {
            ended_at_cause: explored.any(|it| it.has_ended_early),
            ..Self::count(patch, covered, &reaches)
        }
    }

    pub(super) fn count(patch: &Patch, covered: Lines, reaches: &[(&str, &Reach)]) -> Self {
        let traced = Sides::BOTH.map(|side| {
            reaches.iter().map(|(_, reach)| reach.lines[side].clone()).fold(Lines::default(), Lines::union)
        });
        let covered_languages = covered.0.keys().map(|path| language_or_ending(path).to_owned()).collect();
        let measures = Measures { reaches, traced, covered, covered_languages };

        let mut changed = Self::default();
        for file in &patch.files {
            changed.add(file, &measures);
        }
        changed
    }

    fn add(&mut self, file: &File, measures: &Measures<'_>) {
        let kind = FileKind::of(&file.path);
        let traced = Sides::new(
            listed(&measures.traced.base, &file.path_in_base),
            listed(&measures.traced.head, &file.path),
        );
        let covered = listed(&measures.covered, &file.path);
        let added_code = file.lines.iter().filter(|line| line.edit == Edit::Added && is_code(line)).count();
        let is_unmeasured = traced.head.or(covered).is_none()
            && added_code > 0
            && file.is_code()
            && measures.covered_languages.contains(language_or_ending(&file.path))
            && may_run(file);
        if is_unmeasured {
            self.total += added_code;
            self.unmeasured.push(file.path.clone());
        }

        let mut outcomes = outcomes_on_head(file, traced.head, covered);
        let deleted = deleted_lines(file, &outcomes, traced.head.or(covered).is_some());
        for at in &deleted {
            outcomes[*at] = traced.base.and_then(|ran| by_trace(&file.lines[*at], ran));
        }
        for (line, outcome) in file.lines.iter().zip(&outcomes) {
            if let Some(has_run) = outcome {
                self.tally(file, line, *has_run, measures);
            }
        }

        if kind == FileKind::Source && traced.any(Option::is_some) {
            self.diff.extend(DiffFile::new(file, &outcomes));
        }
        if measures.reaches.is_empty() || is_unmeasured {
            return;
        }
        let is_listed = traced.head.or(covered).is_some();
        let deleted_code = deleted.iter().filter(|at| is_code(&file.lines[**at])).count();
        let unknown = if is_listed { 0 } else { added_code } + traced.base.map_or(deleted_code, |_| 0);
        let code_lines = match kind {
            FileKind::Source if unknown > 0 => unknown,
            FileKind::Data if !is_listed && !file.path.is_empty() && !is_hidden(&file.path) => 0,
            _ => return,
        };
        self.untraced.push(UntracedFile { file: file.path.clone(), code_lines });
    }

    fn tally(&mut self, file: &File, line: &Line, has_run: bool, measures: &Measures<'_>) {
        let is_deleted = line.edit == Edit::Removed;
        let (total, ran, missed) = match is_deleted {
            true => (&mut self.deleted.total, &mut self.deleted.ran, &mut self.deleted.missed),
            false => (&mut self.total, &mut self.ran, &mut self.missed),
        };
        *total += 1;
        if has_run {
            *ran += 1;
            return;
        }

        let (path, number, nearest) = match is_deleted {
            true => (&file.path_in_base, line.number_in_base, None),
            false => (&file.path, line.number, measures.nearest(&file.path, line.number)),
        };
        match missed.last_mut() {
            Some(range)
                if range.file == *path
                    && range.last + 1 == number
                    && (nearest.is_none() || nearest == range.nearest) =>
            {
                range.last = number
            }
            _ => missed.push(LineRange { file: path.clone(), first: number, last: number, nearest }),
        }
    }
}

impl Measures<'_> {
    fn nearest(&self, file: &str, line: usize) -> Option<NearestRequest> {
        let key = (file.to_owned(), line);
        let (service, miss) =
            self.reaches.iter().find_map(|(name, reach)| Some((name, reach.near_misses.get(&key)?)))?;
        Some(NearestRequest {
            service: (*service).to_owned(),
            operation: miss.operation.clone(),
            reproducer: miss.reproducer.clone(),
            stopped_at: Statement {
                file: miss.stop.file.clone(),
                line: miss.stop.line,
                text: without_credentials(&miss.stop.text),
            },
        })
    }
}

/// What a service runs is its code, whatever the file is called. A test that it never ran is not.
fn listed<'l>(lines: &'l Lines, path: &str) -> Option<&'l Ran> {
    lines
        .0
        .get(path)
        .filter(|ran| FileKind::of(path) != FileKind::Test || ran.values().any(|has_run| *has_run))
}

/// For each of the file's lines: whether it ran, if it is added and can run. Tracing knows best what can.
fn outcomes_on_head(file: &File, traced: Option<&Ran>, covered: Option<&Ran>) -> Vec<Option<bool>> {
    let (mut in_head, mut outcomes) = (Vec::new(), Vec::new());
    for line in &file.lines {
        in_head.extend((line.edit != Edit::Removed).then_some(line));
        let by_file = || by_coverage(&in_head, covered.filter(|_| is_code(line))?);
        outcomes.push(match (line.edit, traced) {
            (Edit::Added, Some(ran)) => by_trace(line, ran).map(|has_run| has_run || by_file() == Some(true)),
            (Edit::Added, None) => by_file(),
            _ => None,
        });
    }
    outcomes
}

/// The indexes of the removed lines in whose place head has nothing that counts, such as a comment.
fn deleted_lines(file: &File, on_head: &[Option<bool>], is_listed: bool) -> Vec<usize> {
    let indexes = Vec::from_iter(0..file.lines.len());
    let edit = |at: &usize| file.lines[*at].edit;
    let counts = |at: &usize| match is_listed {
        true => on_head[*at].is_some(),
        false => edit(at) == Edit::Added && is_code(&file.lines[*at]),
    };

    let runs = indexes.chunk_by(|a, b| (edit(a) == Edit::Kept) == (edit(b) == Edit::Kept));
    runs.filter(|run| !run.iter().any(counts))
        .flatten()
        .copied()
        .filter(|at| edit(at) == Edit::Removed)
        .collect()
}

fn by_trace(line: &Line, ran: &Ran) -> Option<bool> {
    let number = if line.edit == Edit::Removed { line.number_in_base } else { line.number };
    ran.get(&number).copied().filter(|_| !line.text.trim().is_empty())
}

/// For the last of `lines`. Some tools list only a statement's first line, which then speaks for the rest.
fn by_coverage(lines: &[&Line], ran: &Ran) -> Option<bool> {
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

/// Go's coverage files name only files with a function.
fn may_run(file: &File) -> bool {
    !file.path.ends_with(".go") || file.lines.iter().any(|line| line.text.contains("func"))
}

/// Such as `.gitignore` and `.github/`, which are for tools.
fn is_hidden(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with('.'))
}

/// Some tools count every line, blank ones and comments too.
pub(super) fn is_code(line: &Line) -> bool {
    let text = line.text.trim_start();
    text.contains(char::is_alphanumeric) && !COMMENTS.iter().any(|start| text.starts_with(start))
}
