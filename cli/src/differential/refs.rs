//! The two commits, and the command that compares them again.

use anyhow::{Context, Result, ensure};
use samediff_core::report::{InputDigest, Role};
use samediff_core::sides::Sides;

use super::Selection;
use super::repository::Repository;
use crate::parallel;

pub struct Refs {
    /// As the user wrote them.
    pub names: [String; 2],
    commits: [String; 2],
    includes_edits: bool,
    /// The words of the rerun command, but for `--only`.
    command: Vec<String>,
}

impl Refs {
    pub fn resolve(repository: &Repository, selection: &Selection, flags: &[String]) -> Result<Self> {
        let named = [("--base", &selection.base), ("--head", &selection.head)];
        let resolved = parallel::map(&named, 2, |(flag, name)| repository.git.commit(name).context(*flag));
        let mut commits = [String::new(), String::new()];
        for (commit, resolved) in commits.iter_mut().zip(resolved) {
            *commit = resolved?;
        }
        if selection.merge_base {
            commits[0] = repository.merge_base(&commits[0], &commits[1])?;
        }
        // Ids, because the names may have moved on when someone pastes the command.
        let mut command = ["samediff", "differential", "--base", &commits[0], "--head", &commits[1]]
            .map(str::to_owned)
            .to_vec();
        for (flag, path) in [("--cwd", &selection.cwd), ("--config", &selection.config)] {
            command.extend(path.iter().flat_map(|path| [flag.to_owned(), path.display().to_string()]));
        }
        command.extend_from_slice(flags);
        if selection.include_uncommitted {
            let has_edits = repository.has_edits_on(&commits[1])?;
            ensure!(
                has_edits.is_some(),
                "--include-uncommitted needs --head to be the commit that is checked out"
            );
            command.push("--include-uncommitted".to_owned());
            if has_edits == Some(true) {
                commits[1] = repository.commit_edits().context("--include-uncommitted")?;
            }
        }
        let names = [selection.base.clone(), selection.head.clone()];
        Ok(Self { names, commits, includes_edits: selection.include_uncommitted, command })
    }

    pub fn commits(&self) -> [&str; 2] {
        self.commits.each_ref().map(String::as_str)
    }

    pub fn digests(&self) -> Sides<InputDigest> {
        Sides::new((0, Role::Before), (1, Role::After)).map(|(side, role)| InputDigest {
            role,
            name: self.names[side].clone(),
            sha256: None,
            commit: Some(self.commits[side].clone()),
        })
    }

    pub fn leaves_out_edits(&self, repository: &Repository) -> bool {
        !self.includes_edits && matches!(repository.has_edits_on(&self.commits[1]), Ok(Some(true)))
    }

    pub fn rerun_command(&self, only: &[String]) -> String {
        let only = only.iter().flat_map(|name| ["--only", name]);
        let words = self.command.iter().map(String::as_str).chain(only);
        shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
    }
}
