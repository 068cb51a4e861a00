//! Which files of a commit a `setup` never opened. Its result holds whatever those contain.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::watcher::{Watch, Watcher};

/// Whatever asks git opens this first, and may then learn of any file.
const GIT_LINK: &str = ".git";
/// These bear on how other files are checked out.
const FOR_GIT: [&str; 2] = [".gitattributes", ".gitmodules"];

pub struct Reads {
    watcher: Watcher,
    /// Each file and folder, from the top of the worktree. A symlink has no watch, since nothing tells of its use.
    watches: BTreeMap<PathBuf, Option<Watch>>,
}

/// Files, and folders in which nothing was opened, listed or made.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Unread(BTreeSet<PathBuf>);

impl Reads {
    /// `None` where the system cannot tell.
    pub fn watch(root: &Path, files: &[String]) -> Option<Self> {
        let files = files.iter().map(Path::new).chain([Path::new(GIT_LINK)]);
        let paths = BTreeSet::from_iter(files.flat_map(Path::ancestors));
        let watcher = Watcher::new().filter(|_| paths.len() <= Watcher::most_watches())?;
        let watch = |path: &Path| {
            let place = root.join(path);
            (path.to_owned(), (!place.is_symlink()).then(|| watcher.add_for_any_use(&place)).flatten())
        };
        let watches = paths.into_iter().map(watch).collect();
        Some(Self { watcher, watches })
    }

    pub fn unread(self) -> Unread {
        let Some(touched) = self.watcher.take_touched() else { return Unread::default() };
        let used = self.watches.iter().filter(|(_, watch)| watch.is_none_or(|it| touched.contains(&it)));
        let used = BTreeSet::from_iter(used.flat_map(|(path, _)| path.ancestors()));
        if used.contains(Path::new(GIT_LINK)) {
            return Unread::default();
        }
        Unread(self.watches.keys().filter(|path| !used.contains(path.as_path())).cloned().collect())
    }
}

impl Unread {
    /// Whether `setup` would do the same if this file were edited, added or removed.
    pub fn has(&self, path: &str) -> bool {
        let path = Path::new(path);
        !FOR_GIT.iter().any(|name| path.ends_with(name)) && path.ancestors().any(|it| self.0.contains(it))
    }
}
