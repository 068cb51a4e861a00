//! Saving a folder, and putting it back in place.
//!
//! What was there is kept as a tree in memory, and the content of its files in a store. An entry
//! whose stat is as it was is left alone, and a folder is not even entered if its watches say that nothing
//! in it was touched. No symlink is followed, and no file is written in place, since it may be a
//! hard link into a package manager's store.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use memchr::memmem::Finder;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT, utimensat};

use super::state::{Clock, Stat};
use super::store::{Store, Stored};
use super::watcher::{Watch, Watcher};

const PERMISSIONS: u32 = 0o7777;
const OWNER_READS: u32 = 0o400;
const OWNER_DOES_ALL: u32 = 0o700;
/// Looking at fewer entries takes less time than closing a watcher does.
const FEWEST_WATCHED: usize = 1_000;

#[derive(Clone)]
struct SavedFile {
    /// As it was when it was last saved or restored.
    stat: Stat,
    content: Content,
    /// Without one, every restore looks at the entry.
    watch: Option<Watch>,
}

#[derive(Clone)]
enum Content {
    File(Stored),
    Symlink(PathBuf),
    Folder(BTreeMap<OsString, SavedFile>),
    /// A socket or a pipe. It is nothing without the process that made it, so it is not made again.
    Special,
}

/// A folder as it was. Dropping it frees the copy.
pub struct SavedTree {
    root: PathBuf,
    top: SavedFile,
    store: Arc<Store>,
    watcher: Option<Watcher>,
}

/// What all entries of one restore share.
struct Pass<'p> {
    store: &'p Store,
    watcher: Option<&'p Watcher>,
    /// `None` if anything may have been.
    touched: Option<HashSet<Watch>>,
    looked_at: usize,
}

impl SavedTree {
    /// `root` has no symlink in it. The copy goes into `scratch`.
    pub fn save(root: &Path, scratch: &Path, clock: &Clock) -> Result<Self> {
        let mut store = Store::new(scratch).with_context(|| fault(scratch, "write to"))?;
        let top = SavedFile::save(root, &mut store)?;
        clock.wait_for_next_tick();
        let is_large = top.count() >= FEWEST_WATCHED;
        let mut saved = Self { root: root.to_owned(), top, store: Arc::new(store), watcher: None };
        if is_large {
            saved.watch(Watcher::most_watches());
        }
        Ok(saved)
    }

    /// The same content, to be put at `root`.
    pub fn copy_for(&self, root: &Path) -> Self {
        Self { root: root.to_owned(), top: self.top.clone(), store: Arc::clone(&self.store), watcher: None }
    }

    /// Folders and symlinks count too.
    pub fn files(&self) -> usize {
        self.top.count()
    }

    /// Whether a file or a symlink has `text` in it, or cannot be read.
    pub fn holds(&self, text: &[u8]) -> bool {
        self.top.holds(&Finder::new(text), &self.store)
    }

    fn watch(&mut self, mut most_watches: usize) {
        self.watcher = Watcher::new();
        if let Some(watcher) = &self.watcher {
            self.top.watch(&self.root, watcher, &mut most_watches);
        }
    }

    /// Returns how many entries it looked at.
    pub fn restore(&mut self, clock: &Clock) -> Result<usize> {
        let parent = self.root.parent().unwrap_or(&self.root);
        fs::create_dir_all(parent).with_context(|| fault(parent, "restore"))?;
        ensure!(
            parent.canonicalize().is_ok_and(|real| real == parent),
            "{}: a command put a symlink in place of this folder",
            parent.display()
        );

        // A restore that fails has used up the events, so it leaves no watcher to trust.
        let watcher = self.watcher.take();
        let touched = watcher.as_ref().and_then(Watcher::take_touched);
        let mut pass = Pass { store: &self.store, watcher: watcher.as_ref(), touched, looked_at: 0 };
        self.top.restore(&self.root, &mut pass)?;
        let looked_at = pass.looked_at;

        // These events are the restore's own.
        self.watcher = watcher.inspect(|watcher| drop(watcher.take_touched()));
        clock.wait_for_next_tick();
        Ok(looked_at)
    }
}

impl SavedFile {
    fn save(path: &Path, store: &mut Store) -> Result<Self> {
        let failed = || fault(path, "save");
        let found = path.symlink_metadata().with_context(failed)?;
        let content = if found.is_dir() {
            let opened = Opened::new(path, &found, OWNER_DOES_ALL).with_context(failed)?;
            let mut entries = BTreeMap::new();
            for name in names(path).with_context(failed)? {
                let entry = Self::save(&path.join(&name), store)?;
                entries.insert(name, entry);
            }
            drop(opened);
            Content::Folder(entries)
        } else if found.is_file() {
            let _opened = Opened::new(path, &found, OWNER_READS).with_context(failed)?;
            Content::File(store.add(path, found.len()).with_context(failed)?)
        } else if found.is_symlink() {
            Content::Symlink(fs::read_link(path).with_context(failed)?)
        } else {
            Content::Special
        };
        Ok(Self { stat: Stat::at(path).with_context(failed)?, content, watch: None })
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        let entries = if let Content::Folder(entries) = &self.content { Some(entries) } else { None };
        entries.into_iter().flat_map(BTreeMap::values)
    }

    fn holds(&self, text: &Finder<'_>, store: &Store) -> bool {
        match &self.content {
            Content::File(stored) => store.holds(stored, text).unwrap_or(true),
            Content::Symlink(target) => text.find(target.as_os_str().as_encoded_bytes()).is_some(),
            Content::Folder(_) | Content::Special => self.children().any(|entry| entry.holds(text, store)),
        }
    }

    fn count(&self) -> usize {
        1 + self.children().map(Self::count).sum::<usize>()
    }

    fn watch(&mut self, path: &Path, watcher: &Watcher, watches_left: &mut usize) {
        let Some(left) = watches_left.checked_sub(1) else { return };
        (*watches_left, self.watch) = (left, watcher.add(path));
        if let Content::Folder(entries) = &mut self.content {
            for (name, entry) in entries {
                entry.watch(&path.join(name), watcher, watches_left);
            }
        }
    }

    fn is_untouched(&self, touched: &HashSet<Watch>) -> bool {
        self.watch.is_some_and(|watch| !touched.contains(&watch))
            && self.children().all(|entry| entry.is_untouched(touched))
    }

    fn restore(&mut self, path: &Path, pass: &mut Pass<'_>) -> Result<()> {
        pass.looked_at += 1;
        let failed = || fault(path, "restore");
        let found = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found.with_context(failed)?),
        };
        let has_same_stat = found.as_ref().map(Stat::of) == Some(self.stat);
        if has_same_stat && pass.touched.as_ref().is_some_and(|touched| self.is_untouched(touched)) {
            return Ok(());
        }

        match &mut self.content {
            Content::Folder(entries) => {
                let opened = ready_folder(path, found, entries).with_context(failed)?;
                entries.iter_mut().try_for_each(|(name, entry)| entry.restore(&path.join(name), pass))?;
                drop(opened);
            }
            _ if has_same_stat => return Ok(()),
            Content::File(stored) => {
                remove(path).and_then(|()| pass.store.put_back(stored, path)).with_context(failed)?
            }
            Content::Symlink(target) => {
                remove(path).and_then(|()| symlink(target, path)).with_context(failed)?
            }
            Content::Special => return remove(path).with_context(failed),
        }
        self.stat = set_mode_and_time(path, self.stat).with_context(failed)?;
        self.watch = self.watch.and(pass.watcher).and_then(|watcher| watcher.add(path));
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
    wanted: &BTreeMap<OsString, SavedFile>,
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
pub fn remove(path: &Path) -> io::Result<()> {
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

#[cfg(test)]
mod tests;
