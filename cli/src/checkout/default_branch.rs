//! The branch that changes are merged into, as far as this clone knows it.

use anyhow::{Context, Result};

use super::git::Git;

/// A fork has both.
const USUAL_REMOTES: [&str; 2] = ["origin", "upstream"];
const USUAL_NAMES: [&str; 3] = ["main", "master", "trunk"];

/// A remote's copy comes before the local branch, which may hold the very commits that are to be checked.
pub fn find(git: &Git) -> Result<String> {
    let configured = git.text(&["config", "init.defaultBranch"]).ok();
    let names = Vec::from_iter(USUAL_NAMES.into_iter().chain(configured.as_deref()));
    let listed = git.text(&["remote"])?;
    let mut remotes = Vec::from_iter(listed.lines());
    if remotes.len() > 1 {
        remotes.retain(|remote| USUAL_REMOTES.contains(remote));
    }

    let of_remote = |remote: &&str| {
        let folder = format!("refs/remotes/{remote}");
        let head = git.text(&["symbolic-ref", "--quiet", &format!("{folder}/HEAD")]).ok();
        first_known(git, head.into_iter().chain(names.iter().map(|name| format!("{folder}/{name}"))))
    };
    let commits_since = |branch: &String| {
        let count = git.text(&["rev-list", "--count", &format!("{branch}..HEAD"), "--"]).ok();
        count.and_then(|count| count.parse().ok()).unwrap_or(usize::MAX)
    };
    let local = || first_known(git, names.iter().map(|name| format!("refs/heads/{name}")));
    let branch = remotes.iter().filter_map(of_remote).min_by_key(commits_since).or_else(local);

    let branch = branch.with_context(|| {
        let by_remote = remotes
            .first()
            .map(|remote| format!(", or fetch it and run `git remote set-head {remote} BRANCH` once"));
        format!(
            "cannot tell the default branch, since there is none of {}; name it with `--base BRANCH`{}",
            names.join(", "),
            by_remote.unwrap_or_default()
        )
    })?;
    git.text(&["rev-parse", "--abbrev-ref=strict", &branch])
}

fn first_known(git: &Git, mut branches: impl Iterator<Item = String>) -> Option<String> {
    branches.find(|branch| git.bytes(&["show-ref", "--verify", "--quiet", branch]).is_ok())
}
