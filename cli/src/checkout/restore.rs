//! Saving a folder, and putting it back in place.
//!
//! What was there is kept as a tree in memory, and the content of its files in a flat store. An entry
//! whose stat is as it was is left alone, so a restore costs one `lstat` for each entry, and a copy
//! only for what changed. No symlink is followed, and no file is written in place, since it may be a
//! hard link into a package manager's store.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT, utimensat};
use tempfile::TempDir;

use crate::process;

const PERMISSIONS: u32 = 0o7777;
const OWNER_READS: u32 = 0o400;
const OWNER_DOES_ALL: u32 = 0o700;
/// No file system's clock is coarser.
const LONGEST_TICK: Duration = Duration::from_secs(2);

/// Seconds and nanoseconds.
type Time = (i64, i64);

#[derive(Clone, Copy, PartialEq, Hash)]
struct Stat {
    /// The type too.
    mode: u32,
    size: u64,
    inode: u64,
    modified: Time,
    /// No program can set this one back.
    changed: Time,
}

impl Stat {
    fn of(found: &Metadata) -> Self {
        Self {
            mode: found.mode(),
            size: found.size(),
            inode: found.ino(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (found.ctime(), found.ctime_nsec()),
        }
    }

    fn at(path: &Path) -> io::Result<Self> {
        path.symlink_metadata().map(|found| Self::of(&found))
    }
}

struct Entry {
    /// As it was when it was last saved or restored.
    stat: Stat,
    content: Content,
}

enum Content {
    /// Its number in the store.
    File(usize),
    Symlink(PathBuf),
    Folder(BTreeMap<OsString, Entry>),
    /// A socket or a pipe. It is nothing without the process that made it, so it is not made again.
    Special,
}

/// A folder as it was. Dropping it frees the copy.
pub struct SavedTree {
    root: PathBuf,
    top: Entry,
    store: Store,
}

impl SavedTree {
    /// `root` has no symlink in it. The copy goes into `scratch`.
    pub fn save(root: &Path, scratch: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("saved-").tempdir_in(scratch);
        let mut store = Store { folder: folder.with_context(|| fault(scratch, "write to"))?, files: 0 };
        let top = store.save(root)?;
        wait_for_next_tick(scratch);
        Ok(Self { root: root.to_owned(), top, store })
    }

    pub fn restore(&mut self) -> Result<()> {
        let parent = self.root.parent().unwrap_or(&self.root);
        fs::create_dir_all(parent).with_context(|| fault(parent, "restore"))?;
        ensure!(
            parent.canonicalize().is_ok_and(|real| real == parent),
            "{}: a command put a symlink in place of this folder",
            parent.display()
        );
        self.store.restore(&self.root, &mut self.top)?;
        wait_for_next_tick(self.store.folder.path());
        Ok(())
    }
}

struct Store {
    folder: TempDir,
    files: usize,
}

impl Store {
    fn file(&self, number: usize) -> PathBuf {
        self.folder.path().join(number.to_string())
    }

    fn save(&mut self, path: &Path) -> Result<Entry> {
        let failed = || fault(path, "save");
        let found = path.symlink_metadata().with_context(failed)?;
        let content = if found.is_dir() {
            let opened = Opened::new(path, &found, OWNER_DOES_ALL).with_context(failed)?;
            let mut entries = BTreeMap::new();
            for name in names(path).with_context(failed)? {
                let entry = self.save(&path.join(&name))?;
                entries.insert(name, entry);
            }
            drop(opened);
            Content::Folder(entries)
        } else if found.is_file() {
            let _opened = Opened::new(path, &found, OWNER_READS).with_context(failed)?;
            self.files += 1;
            // The clean-up after an interrupt cannot remove a folder that keeps filling.
            process::uninterrupted(|| reflink_copy::reflink_or_copy(path, self.file(self.files)))
                .with_context(failed)?;
            Content::File(self.files)
        } else if found.is_symlink() {
            Content::Symlink(fs::read_link(path).with_context(failed)?)
        } else {
            Content::Special
        };
        Ok(Entry { stat: Stat::at(path).with_context(failed)?, content })
    }

    fn restore(&self, path: &Path, entry: &mut Entry) -> Result<()> {
        let failed = || fault(path, "restore");
        let found = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found.with_context(failed)?),
        };
        match &mut entry.content {
            Content::Folder(entries) => {
                let opened = ready_folder(path, found, entries).with_context(failed)?;
                entries.iter_mut().try_for_each(|(name, entry)| self.restore(&path.join(name), entry))?;
                drop(opened);
            }
            _ if found.as_ref().map(Stat::of) == Some(entry.stat) => return Ok(()),
            Content::File(number) => {
                let copied =
                    remove(path).and_then(|()| reflink_copy::reflink_or_copy(self.file(*number), path));
                copied.with_context(failed)?;
            }
            Content::Symlink(target) => {
                remove(path).and_then(|()| symlink(target, path)).with_context(failed)?
            }
            Content::Special => return remove(path).with_context(failed),
        }
        entry.stat = set_mode_and_time(path, entry.stat).with_context(failed)?;
        Ok(())
    }
}

fn fault(path: &Path, verb: &str) -> String {
    format!("cannot {verb} {}", path.display())
}

fn names(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// Makes `path` a folder that can be written to, and that holds nothing but `wanted`.
fn ready_folder<'p>(
    path: &'p Path,
    found: Option<Metadata>,
    wanted: &BTreeMap<OsString, Entry>,
) -> io::Result<Opened<'p>> {
    let found = match found.filter(Metadata::is_dir) {
        Some(folder) => folder,
        None => remove(path).and_then(|()| fs::create_dir(path)).and_then(|()| path.symlink_metadata())?,
    };
    let opened = Opened::new(path, &found, OWNER_DOES_ALL)?;
    let mut extra = names(path)?.into_iter().filter(|name| !wanted.contains_key(name));
    extra.try_for_each(|name| remove(&path.join(name)))?;
    Ok(opened)
}

/// Removes whatever is at `path`, read-only folders too.
fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => {
            ready_folder(path, Some(found), &BTreeMap::new())?;
            fs::remove_dir(path)
        }
        _ => fs::remove_file(path),
    }
}

/// Returns the stat that results.
fn set_mode_and_time(path: &Path, wanted: Stat) -> io::Result<Stat> {
    let found = path.symlink_metadata()?;
    if found.mode() != wanted.mode && !found.is_symlink() {
        set_mode(path, wanted.mode)?;
    }
    if Stat::of(&found).modified != wanted.modified {
        let (seconds, nanoseconds) = wanted.modified;
        let times = Timestamps {
            last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
            last_modification: Timespec { tv_sec: seconds, tv_nsec: nanoseconds as _ },
        };
        utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?;
    }
    Stat::at(path)
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode & PERMISSIONS))
}

/// Lends the owner the rights that it lacks, until it is dropped.
struct Opened<'p> {
    path: &'p Path,
    mode_before: Option<u32>,
}

impl<'p> Opened<'p> {
    fn new(path: &'p Path, found: &Metadata, rights: u32) -> io::Result<Self> {
        let mode_before = Some(found.mode()).filter(|mode| mode & rights != rights);
        if let Some(mode) = mode_before {
            set_mode(path, mode | rights)?;
        }
        Ok(Self { path, mode_before })
    }
}

impl Drop for Opened<'_> {
    fn drop(&mut self) {
        if let Some(mode) = self.mode_before {
            let _ = set_mode(self.path, mode);
        }
    }
}

/// A file's times move in ticks, so a write in the tick of the one before it would not show in its stat.
fn wait_for_next_tick(scratch: &Path) {
    let now = || {
        tempfile::tempfile_in(scratch).and_then(|file| file.metadata()).ok().map(|it| Stat::of(&it).changed)
    };
    let (started, first) = (Instant::now(), now());
    while first.is_some() && now() == first && started.elapsed() < LONGEST_TICK {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A hash over the names and stats below `roots`. A file that came and went leaves no trace in it.
pub fn state(roots: &[&Path], scratch: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    for root in roots {
        hash_tree(root, &mut hasher);
    }
    wait_for_next_tick(scratch);
    hasher.finish()
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) {
    let listed = path.symlink_metadata().and_then(|found| {
        if !found.is_dir() {
            Stat::of(&found).hash(hasher);
            return Ok(Vec::new());
        }
        found.mode().hash(hasher);
        names(path)
    });
    match listed {
        Ok(mut names) => {
            names.sort_unstable();
            names.hash(hasher);
            names.iter().for_each(|name| hash_tree(&path.join(name), hasher));
        }
        // What cannot be read may have changed, so no two such states are equal.
        Err(_) => Instant::now().hash(hasher),
    }
}

#[cfg(test)]
mod tests;
