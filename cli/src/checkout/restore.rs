//! Saving a folder, and putting it back in place.
//!
//! What was there is kept as a tree in memory, and the content of its files in a store. An entry
//! whose stat is as it was is left alone, so a restore costs one `lstat` for each entry, and a copy
//! only for what changed. No symlink is followed, and no file is written in place, since it may be a
//! hard link into a package manager's store.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT, utimensat};

use super::state::{Clock, Stat};
use super::store::{Store, Stored};

const PERMISSIONS: u32 = 0o7777;
const OWNER_READS: u32 = 0o400;
const OWNER_DOES_ALL: u32 = 0o700;

struct Entry {
    /// As it was when it was last saved or restored.
    stat: Stat,
    content: Content,
}

enum Content {
    File(Stored),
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
    pub fn save(root: &Path, scratch: &Path, clock: &Clock) -> Result<Self> {
        let mut store = Store::new(scratch).with_context(|| fault(scratch, "write to"))?;
        let top = Entry::save(root, &mut store)?;
        clock.wait_for_next_tick();
        Ok(Self { root: root.to_owned(), top, store })
    }

    pub fn restore(&mut self, clock: &Clock) -> Result<()> {
        let parent = self.root.parent().unwrap_or(&self.root);
        fs::create_dir_all(parent).with_context(|| fault(parent, "restore"))?;
        ensure!(
            parent.canonicalize().is_ok_and(|real| real == parent),
            "{}: a command put a symlink in place of this folder",
            parent.display()
        );
        self.top.restore(&self.root, &self.store)?;
        clock.wait_for_next_tick();
        Ok(())
    }
}

impl Entry {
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
        Ok(Self { stat: Stat::at(path).with_context(failed)?, content })
    }

    fn restore(&mut self, path: &Path, store: &Store) -> Result<()> {
        let failed = || fault(path, "restore");
        let found = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found.with_context(failed)?),
        };
        match &mut self.content {
            Content::Folder(entries) => {
                let opened = ready_folder(path, found, entries).with_context(failed)?;
                entries.iter_mut().try_for_each(|(name, entry)| entry.restore(&path.join(name), store))?;
                drop(opened);
            }
            _ if found.as_ref().map(Stat::of) == Some(self.stat) => return Ok(()),
            Content::File(stored) => {
                remove(path).and_then(|()| store.put_back(stored, path)).with_context(failed)?
            }
            Content::Symlink(target) => {
                remove(path).and_then(|()| symlink(target, path)).with_context(failed)?
            }
            Content::Special => return remove(path).with_context(failed),
        }
        self.stat = set_mode_and_time(path, self.stat).with_context(failed)?;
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

#[cfg(test)]
mod tests;
