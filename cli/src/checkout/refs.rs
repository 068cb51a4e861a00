//! The two commits, and the command that compares them again.

use anyhow::{Context, Result, ensure};
use samediff_core::report::{InputDigest, Role};
use samediff_core::sides::{Side, Sides};

use super::default_branch;
use super::repository::Repository;
use crate::parallel;

const FLAGS_WITH_TEXT: [&str; 5] = ["--only", "--cwd", "--config", "--rules", "--routes"];

/// The name of head in a report of `check`.
const WORKING_TREE: &str = "working-tree";

/// What the user asked to compare.
pub enum Wanted<'w> {
    Refs {
        names: Sides<&'w str>,
        /// Base is the commit where head forked from it.
        merge_base: bool,
        /// Head has the checkout's edits and new files.
        include_uncommitted: bool,
    },
    /// Against the commit where it left `base`, or else the default branch.
    WorkingTree { base: Option<&'w str> },
}

pub struct Refs {
    /// As the user wrote them.
    pub names: Sides<String>,
    commits: Sides<String>,
    pub includes_edits: bool,
    /// The words of the rerun command, but for `--only`.
    command: Vec<String>,
}

impl Refs {
    /// `flags` are the other words of the rerun command.
    pub fn resolve(repository: &Repository, wanted: &Wanted<'_>, flags: &[String]) -> Result<Self> {
        match *wanted {
            Wanted::Refs { names, merge_base, include_uncommitted } => {
                Self::named(repository, names, merge_base, include_uncommitted, flags)
            }
            Wanted::WorkingTree { base } => Self::of_working_tree(repository, base, flags),
        }
    }

    fn of_working_tree(repository: &Repository, base: Option<&str>, flags: &[String]) -> Result<Self> {
        let git = &repository.git;
        let last =
            git.commit("HEAD").ok().context("the branch has no commit to compare with; commit first")?;
        let name = base.map_or_else(|| default_branch::find(git), |base| Ok(base.to_owned()))?;
        let fork =
            repository.merge_base(&git.commit(&name).context("--base")?, &last).context(name.clone())?;
        let head = match repository.has_edits_on(&last)? {
            Some(true) => repository.commit_edits().context("cannot take the uncommitted edits")?,
            _ => last,
        };

        let mut command = ["samediff", "check", "--base", &fork].map(str::to_owned).to_vec();
        command.extend_from_slice(flags);
        let (names, commits) = (Sides::new(name, WORKING_TREE.to_owned()), Sides::new(fork, head));
        Ok(Self { names, commits, includes_edits: true, command })
    }

    fn named(
        repository: &Repository,
        names: Sides<&str>,
        merge_base: bool,
        include_uncommitted: bool,
        flags: &[String],
    ) -> Result<Self> {
        let resolve = |side: Side| repository.git.commit(names[side]).context(format!("--{}", side.name()));
        let mut commits = parallel::both(Sides::BOTH, resolve).both_ok()?;
        if merge_base {
            commits.base = repository.merge_base(&commits.base, &commits.head).context("--merge-base")?;
        }

        // Ids, because the names may have moved on when someone pastes the command.
        let mut command = ["samediff", "differential", "--base", &commits.base, "--head", &commits.head]
            .map(str::to_owned)
            .to_vec();
        command.extend_from_slice(flags);

        if include_uncommitted {
            let has_edits = repository.has_edits_on(&commits.head)?;
            ensure!(
                has_edits.is_some(),
                "--include-uncommitted needs --head to be the commit that is checked out"
            );
            command.push("--include-uncommitted".to_owned());
            if has_edits == Some(true) {
                commits.head = repository.commit_edits().context("--include-uncommitted")?;
            }
        }
        let names = names.map(str::to_owned);
        Ok(Self { names, commits, includes_edits: include_uncommitted, command })
    }

    pub fn commits(&self) -> Sides<&str> {
        self.commits.as_ref().map(String::as_str)
    }

    pub fn digests(&self) -> Sides<InputDigest> {
        Sides::BOTH.zip(Sides::new(Role::Before, Role::After)).map(|(side, role)| InputDigest {
            role,
            name: self.names[side].clone(),
            sha256: None,
            commit: Some(self.commits[side].clone()),
        })
    }

    pub fn leaves_out_edits(&self, repository: &Repository) -> bool {
        !self.includes_edits && matches!(repository.has_edits_on(&self.commits.head), Ok(Some(true)))
    }

    pub fn rerun_command(&self, only: &[String]) -> String {
        let only = only.iter().flat_map(|name| ["--only", name]);
        let mut words: Vec<String> = Vec::new();
        for word in self.command.iter().map(String::as_str).chain(only) {
            // Apart from its flag, a value that starts with a dash would be read as another flag.
            match words
                .last_mut()
                .filter(|last| FLAGS_WITH_TEXT.contains(&last.as_str()) && word.starts_with('-'))
            {
                Some(flag) => flag.extend(["=", word]),
                None => words.push(word.to_owned()),
            }
        }
        let words = words.iter().map(String::as_str);
        shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
    }
}
