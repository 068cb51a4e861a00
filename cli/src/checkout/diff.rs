//! What head changes in each file.

use anyhow::Result;
use samediff_core::observation::file_kind::FileKind;
use samediff_core::observation::patch::Patch;
use samediff_core::sides::Sides;

use super::git::Git;

const PLAIN: [&str; 7] = [
    "--literal-pathspecs",
    "-c",
    "core.quotePath=false",
    "-c",
    "diff.suppressBlankEmpty=false",
    "diff-tree",
    "-r",
];
/// With enough around each edit to hold the constants that it names.
const AS_PATCH: [&str; 4] = ["-p", "-M", "--no-prefix", "-U400"];
/// So many paths fit on any command line.
const PATHS_AT_ONCE: usize = 200;

/// A file that was renamed is there with both its paths.
pub fn changed_paths(git: &Git, commits: Sides<&str>) -> Result<Vec<String>> {
    git.paths(&[
        "diff-tree",
        "-r",
        "-z",
        "--name-only",
        "--ignore-submodules=none",
        commits.base,
        commits.head,
        "--",
    ])
}

pub fn patch(git: &Git, commits: Sides<&str>) -> Result<Patch> {
    let diff = |flags: &[&str], paths: &[&str]| {
        git.text(&[&PLAIN[..], flags, &[commits.base, commits.head, "--"], paths].concat())
    };
    let mut text = diff(&AS_PATCH, &[])?;

    // An attribute or one zero byte makes git call a file binary, and show none of its lines.
    if text.contains("\nBinary files ") {
        let counts = diff(&["--numstat", "-z"], &[])?;
        let binary = counts.split('\0').filter_map(|line| line.strip_prefix("-\t-\t"));
        let hidden = Vec::from_iter(binary.filter(|path| FileKind::of(path) == FileKind::Source));
        for paths in hidden.chunks(PATHS_AT_ONCE) {
            text.extend(["\n", &diff(&[&AS_PATCH[..], &["--text"]].concat(), paths)?]);
        }
    }
    Ok(Patch::parse(&text))
}
