//! Telling whether files have changed, by their stats alone where those last.

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

/// No file system's clock is coarser.
const LONGEST_TICK: Duration = Duration::from_secs(2);

/// Seconds and nanoseconds.
pub type Time = (i64, i64);

#[derive(Clone, Copy, PartialEq, Hash)]
pub struct Stat {
    /// The type too.
    pub mode: u32,
    size: u64,
    inode: u64,
    pub modified: Time,
    /// No program can set this one back.
    changed: Time,
}

impl Stat {
    pub fn of(found: &Metadata) -> Self {
        Self {
            mode: found.mode(),
            size: found.size(),
            inode: found.ino(),
            modified: (found.mtime(), found.mtime_nsec()),
            changed: (found.ctime(), found.ctime_nsec()),
        }
    }

    pub fn at(path: &Path) -> io::Result<Self> {
        path.symlink_metadata().map(|found| Self::of(&found))
    }
}

/// The clock of a file system. It moves in ticks, so a write in the tick of the one before it would not show.
pub struct Clock(File);

impl Clock {
    pub fn of(folder: &Path) -> io::Result<Self> {
        tempfile::tempfile_in(folder).map(Self)
    }

    fn now(&self) -> Option<Time> {
        let touched = self.0.set_modified(SystemTime::now()).and_then(|()| self.0.metadata());
        touched.ok().map(|found| Stat::of(&found).changed)
    }

    pub fn wait_for_next_tick(&self) {
        let (started, first) = (Instant::now(), self.now());
        while first.is_some() && self.now() == first && started.elapsed() < LONGEST_TICK {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// A hash over the names and stats below a folder. A file that came and went leaves no trace in it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    hash: u64,
    /// The size of all files.
    pub bytes: u64,
}

pub fn fingerprint(root: &Path, clock: &Clock) -> Fingerprint {
    let mut listing = Listing::default();
    listing.add(root, root.symlink_metadata());
    if clock.now() <= Some(listing.last_change) {
        clock.wait_for_next_tick();
    }
    Fingerprint { hash: listing.hasher.finish(), bytes: listing.bytes }
}

/// For files that were packed and unpacked since, which gives them other stats.
pub fn fingerprint_of_content(root: &Path) -> Fingerprint {
    let mut listing = Listing { reads_content: true, ..Listing::default() };
    listing.add(root, root.symlink_metadata());
    Fingerprint { hash: listing.hasher.finish(), bytes: listing.bytes }
}

#[derive(Default)]
struct Listing {
    reads_content: bool,
    hasher: DefaultHasher,
    last_change: Time,
    bytes: u64,
}

impl Listing {
    fn add(&mut self, path: &Path, found: io::Result<Metadata>) {
        let added = found.and_then(|found| {
            if found.is_dir() {
                found.mode().hash(&mut self.hasher);
                return self.add_entries(path);
            }
            let mut stat = Stat::of(&found);
            self.last_change = self.last_change.max(stat.changed);
            self.bytes = self.bytes.saturating_add(stat.size);
            if self.reads_content {
                found.mode().hash(&mut self.hasher);
                return self.add_content(path, &found);
            }
            // A package manager moves this time whenever it links the same file into another project.
            if found.nlink() > 1 {
                stat.changed = Time::default();
            }
            (stat, found.is_symlink() && path.exists()).hash(&mut self.hasher);
            Ok(())
        });
        // What cannot be read may have changed, so no two such states are equal.
        if added.is_err() {
            Instant::now().hash(&mut self.hasher);
        }
    }

    fn add_content(&mut self, path: &Path, found: &Metadata) -> io::Result<()> {
        if found.is_symlink() {
            (fs::read_link(path)?, path.exists()).hash(&mut self.hasher);
        } else if found.is_file() {
            let (mut reader, mut chunk) = (File::open(path)?, Vec::new());
            while reader.by_ref().take(1 << 20).read_to_end(&mut chunk)? > 0 {
                std::mem::take(&mut chunk).hash(&mut self.hasher);
            }
        }
        Ok(())
    }

    fn add_entries(&mut self, folder: &Path) -> io::Result<()> {
        // Asked of the open folder, a stat does not walk the whole path again.
        let named = |entry: fs::DirEntry| (entry.file_name(), entry.metadata());
        let mut entries =
            fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));

        entries.len().hash(&mut self.hasher);
        for (name, found) in entries {
            name.hash(&mut self.hasher);
            self.add(&folder.join(name), found);
        }
        Ok(())
    }
}
