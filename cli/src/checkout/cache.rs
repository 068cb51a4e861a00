//! Worktrees that are kept between runs, as `setup` left them.
//!
//! A slot is a locked folder with one worktree, which is used where it is. Its seal is removed before use and written
//! last, so a run that is killed leaves nothing that another would trust.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::reads::Unread;
use super::restore::remove;
use super::state::{Clock, Fingerprint, fingerprint, fingerprint_of_content};
use crate::files;

const MOST_BYTES: u64 = 5 << 30;
const MOST_SLOTS: usize = 32;
/// What `setup` fetches changes with time, and nothing on this machine shows that.
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
/// All are uploaded after each run, and only the latest base and head are likely to come again.
const MOST_PORTABLE_SLOTS: usize = 3;
const PORTABLE_VARIABLE: &str = "SAMEDIFF_PORTABLE_CACHE";
const SEAL: &str = "seal.json";

pub struct Cache {
    folder: PathBuf,
    /// It is packed after a run, and unpacked on another machine of the same kind. Only content tells its files apart.
    pub is_portable: bool,
}

/// Dropping it removes the folder, unless it was sealed.
pub struct Slot<'c> {
    cache: &'c Cache,
    folder: PathBuf,
    /// The worktree.
    pub root: PathBuf,
    /// `None` if the slot is empty.
    pub content: Option<Content>,
    _lock: File,
}

/// What an earlier run left in a slot.
#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    pub set_up_at: SystemTime,
    /// The one whose files it has.
    pub commit: String,
    pub unread: Unread,
}

#[derive(Serialize, Deserialize)]
struct Seal {
    content: Content,
    fingerprint: Fingerprint,
}

impl Cache {
    /// `None` if the user has no folder that only they can enter. Tools look for files above their project, so it
    /// must not be inside the `checkout` either.
    pub fn of_user(checkout: &Path) -> Option<Self> {
        if let Some(folder) =
            std::env::var_os(PORTABLE_VARIABLE).map(PathBuf::from).filter(|it| it.is_absolute())
        {
            return Some(Self {
                is_portable: true,
                ..Self::at(&folder).filter(|it| !it.folder.starts_with(checkout))?
            });
        }
        let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let top =
            named.filter(|it| it.is_absolute()).or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
        if !top.is_absolute() || top.starts_with(checkout) {
            return None;
        }
        Self::at(&top.join("samediff/setups"))
    }

    fn at(folder: &Path) -> Option<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).ok()?;
        let (found, folder) = (folder.metadata().ok()?, folder.canonicalize().ok()?);
        let is_private = found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o077 == 0;
        is_private.then_some(Self { folder, is_portable: false })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `None` while another run has it. `name` is that of the worktree's folder.
    pub fn take(&self, key: &str, name: &Path) -> Option<Slot<'_>> {
        let folder = self.folder.join(key);
        fs::create_dir_all(&folder).ok()?;
        let (lock, root) = (lock(&folder)?, folder.join("work").join(name));

        let seal = Seal::valid_in(&folder).filter(|seal| Some(seal.fingerprint) == self.fingerprint(&root));
        remove(&folder.join(SEAL)).ok()?;
        if seal.is_none() {
            remove(&folder.join("work")).ok()?;
        }
        Some(Slot { cache: self, folder, root, content: seal.map(|seal| seal.content), _lock: lock })
    }

    fn fingerprint(&self, root: &Path) -> Option<Fingerprint> {
        Some(if self.is_portable {
            fingerprint_of_content(root)
        } else {
            fingerprint(root, &Clock::of(&self.folder).ok()?)
        })
    }

    /// A flag is a fact about a `setup` that outlasts its slots.
    pub fn has_flag(&self, key: &str) -> bool {
        self.folder.join(key).is_file()
    }

    /// A flag that cannot be written only costs time.
    pub fn set_flag(&self, key: &str, is_set: bool) {
        let file = self.folder.join(key);
        _ = if is_set { fs::write(file, "") } else { fs::remove_file(file) };
    }

    /// Keeps the slots that were used last, and those in use.
    fn evict(&self, most_bytes: u64) {
        let mut paths = Vec::from_iter(fs::read_dir(&self.folder).into_iter().flatten().flatten());
        paths.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
        let (slots, flags): (Vec<_>, Vec<_>) = paths.iter().map(|it| it.path()).partition(|it| it.is_dir());
        for flag in flags.iter().skip(MOST_SLOTS * 8) {
            _ = fs::remove_file(flag);
        }

        let (mut bytes_left, mut slots_left) =
            (most_bytes, if self.is_portable { MOST_PORTABLE_SLOTS } else { MOST_SLOTS });
        for folder in slots {
            match Seal::valid_in(&folder).map(|seal| seal.fingerprint.bytes) {
                Some(bytes) if bytes <= bytes_left && slots_left > 0 => {
                    (bytes_left, slots_left) = (bytes_left - bytes, slots_left - 1);
                }
                _ => {
                    if let Some(_lock) = lock(&folder) {
                        _ = remove(&folder.join(SEAL)).and_then(|()| remove(&folder));
                    }
                }
            }
        }
    }
}

impl Slot<'_> {
    pub fn emptied(mut self) -> Option<Self> {
        self.content = None;
        remove(&self.folder.join("work")).ok().map(|()| self)
    }

    /// The worktree must be as `setup` left it, with nothing running in it.
    pub fn seal(self, content: Content) {
        // What a command put beside the worktree was not restored.
        let is_alone = |path: &Path| {
            path.parent().and_then(|parent| fs::read_dir(parent).ok()).is_some_and(|all| all.count() == 1)
        };
        if self.root.ancestors().take(2).all(is_alone)
            && let Some(fingerprint) = self.cache.fingerprint(&self.root)
            && let Ok(text) = serde_json::to_vec(&Seal { content, fingerprint })
        {
            _ = files::write(&self.folder.join(SEAL), &text);
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        if Seal::valid_in(&self.folder).is_none_or(|seal| seal.fingerprint.bytes > MOST_BYTES) {
            _ = remove(&self.folder);
        }
        self.cache.evict(MOST_BYTES);
    }
}

impl Seal {
    fn valid_in(folder: &Path) -> Option<Self> {
        let seal: Self = serde_json::from_slice(&fs::read(folder.join(SEAL)).ok()?).ok()?;
        seal.content.set_up_at.elapsed().is_ok_and(|age| age < LONGEST_LIFE).then_some(seal)
    }
}

fn lock(folder: &Path) -> Option<File> {
    let lock = File::open(folder).ok()?;
    lock.try_lock().ok()?;
    // Another run may have removed the folder between the two steps.
    (lock.metadata().ok()?.ino() == folder.symlink_metadata().ok()?.ino()).then_some(lock)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_locked_and_is_evicted_by_age_and_by_size() {
        let top = tempfile::tempdir().unwrap();
        let cache = Cache::at(&top.path().join("cache")).unwrap();
        let take = |key| cache.take(key, Path::new("app"));
        let fill = |key, set_up_at| {
            let slot = take(key).unwrap();
            assert!(take(key).is_none());
            fs::create_dir_all(&slot.root).unwrap();
            fs::write(slot.root.join("built"), [0; 1000]).unwrap();
            slot.seal(Content { set_up_at, commit: String::new(), unread: Unread::default() });
        };
        fill("old", SystemTime::now() - LONGEST_LIFE);
        fill("first", SystemTime::now());
        fill("second", SystemTime::now());
        let kept = || ["old", "first", "second"].map(|key| cache.folder.join(key).exists());
        assert_eq!(kept(), [false, true, true]);

        cache.evict(1500);
        assert_eq!(kept(), [false, false, true]);
    }
}
