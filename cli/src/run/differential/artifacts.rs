//! The files that a run leaves for people to look at, where codedecay puts them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use jiff::Timestamp;
use samediff_core::sides::Side;

use crate::config::project::RUNS;
use crate::parallel::lock;
use crate::vault;

const LONGEST_ID: usize = 80;

pub struct Artifacts {
    project: PathBuf,
    /// This run's folder, from the project's.
    pub folder: String,
    /// They wait for the end of the run, when all its secrets are known.
    pending: Mutex<BTreeMap<String, String>>,
}

impl Artifacts {
    pub fn new(project: &Path) -> Result<Self> {
        let runs = project.join(RUNS);
        let name = hide_from_git(runs.parent().unwrap_or(project), &runs).and_then(|()| new_run(&runs));
        let name = name.with_context(|| format!("{}: cannot write to the folder", runs.display()))?;
        Ok(Self { project: project.to_owned(), folder: format!("{RUNS}/{name}"), pending: Mutex::default() })
    }

    /// `path` starts at the project's folder.
    pub fn add(&self, path: String, content: String) {
        lock(&self.pending).insert(path, content);
    }

    /// Writes what was added, and as much of it as there is room for. Each file is new, so there is no older one
    /// to protect.
    pub fn save(&self) -> Result<()> {
        let (masker, mut outcome) = (vault::masker(), Ok(()));
        for (path, content) in std::mem::take(&mut *lock(&self.pending)) {
            let file = self.project.join(path);
            let written = fs::create_dir_all(file.parent().unwrap_or(&file))
                .and_then(|()| fs::write(&file, &*masker.leaving(&content)))
                .inspect_err(|_| _ = fs::remove_file(&file));
            outcome =
                outcome.and(written.with_context(|| format!("{}: cannot write the file", file.display())));
        }
        outcome
    }
}

/// The logs of a run that ends in an error may explain it.
impl Drop for Artifacts {
    fn drop(&mut self) {
        // That error is the one to tell.
        let _ = self.save();
    }
}

/// Ignore files that ignore themselves keep `git status` clean, with no edit to the user's files.
fn hide_from_git(local: &Path, runs: &Path) -> std::io::Result<()> {
    fs::create_dir_all(runs)?;
    // Only a new file is written, since an existing one may be a committed link to anywhere.
    let create = |folder: &Path, rules: &str| match File::create_new(folder.join(".gitignore")) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        file => file?.write_all(rules.as_bytes()),
    };
    create(local, "/.gitignore\n/differential/\n")?;
    create(runs, "*\n")
}

fn new_run(runs: &Path) -> std::io::Result<String> {
    loop {
        let name = format!("{:.3}", Timestamp::now()).to_lowercase().replace([':', '.'], "-");
        match fs::create_dir(runs.join(&name)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| name),
        }
    }
}

/// An id for each name, such as `probe-build-log`. No two are equal.
pub fn ids<'n>(kind: &str, names: impl Iterator<Item = &'n str>) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let id = |name: &str| {
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = Vec::from_iter([kind].into_iter().chain(words)).join("-").to_lowercase();
        stem.truncate(LONGEST_ID);
        let mut numbered =
            (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
        numbered.find(|id| taken.insert(id.clone())).unwrap_or_default()
    };
    names.map(id).collect()
}

/// `base` for a side's first start, and `base.2` for its second.
pub fn stem(side: Side, earlier_starts: usize) -> String {
    match earlier_starts {
        0 => side.name().to_owned(),
        earlier => format!("{}.{}", side.name(), earlier + 1),
    }
}
