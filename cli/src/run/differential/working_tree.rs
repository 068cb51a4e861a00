//! What `check` knows and says of the working tree, before anything runs.

use anyhow::{Result, ensure};
use samediff_core::report::differential::WorkingTree;
use samediff_core::report::{Note, NoteKind};
use samediff_core::sides::Side;
use samediff_core::words::counted;

use super::Run;
use crate::checkout::diff;
use crate::reporting;

impl Run<'_> {
    pub(super) fn review_working_tree(&mut self) -> Result<()> {
        ensure!(self.project.source.is_some(), "there is no samediff.yml here; `samediff init` writes one");
        let (git, commits) = (&self.repository.git, self.refs.commits());
        let files = diff::changed_paths(git, commits)?.len();
        let base = format!("{:.12}, where it left {}", commits.base, self.refs.names.base);

        let text = if files == 0 {
            format!("The working tree has the files of {base}. `--base HEAD~1` checks the last commit.")
        } else {
            let last = self.repository.without_edits(commits.head)?;
            let count =
                git.text(&["rev-list", "--count", &format!("{}..{last}", commits.base), "--"])?.parse()?;
            let parts = [
                (count > 0).then(|| counted(count, "commit")),
                (last != commits.head).then(|| "uncommitted edits".to_owned()),
            ];
            let parts = Vec::from_iter(parts.into_iter().flatten()).join(" and ");
            let text = format!("The working tree against {base}: {parts}, in {}.", counted(files, "file"));
            reporting::tell(&text);
            text
        };
        self.own_notes.push(Note { kind: NoteKind::Info, text });
        let edited_submodules = self.repository.edited_submodules()?;
        self.working_tree = Some(WorkingTree { is_unchanged: files == 0, edited_submodules });
        Ok(())
    }

    pub(super) fn is_working_tree(&self, side: Side) -> bool {
        side == Side::Head && self.refs.includes_edits
    }

    pub(super) fn has_nothing_to_compare(&self) -> bool {
        self.working_tree.as_ref().is_some_and(|tree| tree.is_unchanged)
    }
}
