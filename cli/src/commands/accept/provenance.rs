//! Which report `accept` takes, which config that run used, and whether the run is of the code in the checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use samediff_core::Report;
use samediff_core::report::Provenance;

use crate::checkout::repository::Repository;
use crate::config::project::{RUNS, config_in};

/// Runs lie in folders that are named for their time. An earlier run never stands in for the last.
pub fn last_report(here: &Path) -> Result<PathBuf> {
    let last_run = |folder: &Path| {
        let runs = std::fs::read_dir(folder.join(RUNS)).ok()?.flatten();
        runs.map(|run| run.path()).filter(|run| run.is_dir()).max()
    };
    let run = here.ancestors().find_map(last_run).context(
        "there is no report of `samediff check` or `samediff differential` here; run one first, or name a report in JSON with --report",
    )?;
    let report = run.join("report.json");
    ensure!(
        report.is_file(),
        "the last run left no report; run it again, or name a report in JSON with --report"
    );
    Ok(report)
}

/// A report that the user named may come from another machine, so it can only point into this repository.
pub fn config(report: &Report, is_named: bool, here: &Path) -> Result<PathBuf> {
    let Some(Provenance { config_source: Some(source), config_path, .. }) = report.provenance() else {
        return here
            .ancestors()
            .find_map(config_in)
            .context("there is no samediff.yml here; name a file with --to");
    };
    let on_this_machine = Path::new(source).canonicalize().ok();
    let root = Repository::around(here).ok().map(|repository| repository.root);
    let file = on_this_machine.or_else(|| root.as_ref()?.join(config_path?).canonicalize().ok());
    let is_inside = |file: &PathBuf| root.as_ref().is_some_and(|root| file.starts_with(root));
    file.filter(|file| !is_named || is_inside(file)).with_context(|| {
        format!("the run used {source}, which is not in this checkout; name a file with --to")
    })
}

/// The run's head must be the commit that is checked out, but for edits to `target`.
pub fn check_commits(report: &Report, is_named: bool, here: &Path, target: &Path) -> Result<()> {
    let Some(Provenance { head_commit: Some(head), .. }) = report.provenance() else { return Ok(()) };
    let folders = if is_named { [target.parent(), Some(here)] } else { [Some(here), target.parent()] };
    let mut repositories = folders.into_iter().flatten().filter_map(|folder| Repository::around(folder).ok());
    let Some((head, repository)) = repositories.find_map(|it| Some((it.git.commit(head).ok()?, it))) else {
        // CI compares a merge that only it has.
        ensure!(is_named, "the last run is of a commit that this repository does not have; run it again");
        return Ok(());
    };

    let target = target.canonicalize().unwrap_or(target.to_owned());
    let mut is_current = false;
    for commit in stand_ins(&repository, &head)? {
        let changed =
            repository.git.text(&["diff-tree", "-r", "-z", "--name-only", &commit, "HEAD", "--"])?;
        is_current |= changed.split_terminator('\0').all(|path| repository.root.join(path) == target);
    }
    ensure!(
        is_current,
        "the report is of {head:.12}, and the checkout has other code; run it again, or check \
         out that commit"
    );
    Ok(())
}

/// The run's head, the commit under its uncommitted edits, and the branch that it merges into base.
fn stand_ins(repository: &Repository, head: &str) -> Result<Vec<String>> {
    let merged = repository.git.commit(&format!("{head}^2")).ok();
    Ok([head.to_owned(), repository.without_edits(head)?].into_iter().chain(merged).collect())
}
