//! The contents of saved files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use tempfile::TempDir;

use crate::process;

/// Making and removing a file costs more than copying this much, and installed packages are mostly smaller files.
const MOST_PACKED_BYTES: u64 = 64 * 1024;
const MOST_SEARCHED_BYTES: u64 = 256 << 20;

/// Dropping it frees the copies.
pub struct Store {
    scratch: PathBuf,
    /// The small files, one after another.
    pack: File,
    packed_bytes: u64,
    /// For the others. It is made when the first one comes.
    folder: Option<TempDir>,
    copies: usize,
}

/// Where a [`Store`] has the content of one file.
#[derive(Clone)]
pub enum Stored {
    Packed { start: u64, bytes: usize },
    Copied(PathBuf),
}

impl Store {
    pub fn new(scratch: &Path) -> io::Result<Self> {
        let pack = tempfile::tempfile_in(scratch)?;
        Ok(Self { scratch: scratch.to_owned(), pack, packed_bytes: 0, folder: None, copies: 0 })
    }

    pub fn add(&mut self, file: &Path, size: u64) -> io::Result<Stored> {
        if size > MOST_PACKED_BYTES {
            // The clean-up after an interrupt cannot remove a folder that keeps filling.
            return process::uninterrupted(|| self.copy(file)).map(Stored::Copied);
        }
        let (content, start) = (fs::read(file)?, self.packed_bytes);
        self.pack.write_all_at(&content, start)?;
        self.packed_bytes += content.len() as u64;
        Ok(Stored::Packed { start, bytes: content.len() })
    }

    fn copy(&mut self, file: &Path) -> io::Result<PathBuf> {
        let folder =
            self.folder.take().map_or_else(|| TempDir::with_prefix_in("saved-", &self.scratch), Ok)?;
        self.copies += 1;
        let copy = self.folder.insert(folder).path().join(self.copies.to_string());
        reflink_copy::reflink_or_copy(file, &copy).map(|_| copy)
    }

    /// A file that is too large to search is taken to hold it.
    pub fn holds(&self, stored: &Stored, text: &Finder<'_>) -> io::Result<bool> {
        let content = match stored {
            Stored::Copied(copy) if copy.metadata()?.len() > MOST_SEARCHED_BYTES => return Ok(true),
            Stored::Copied(copy) => fs::read(copy)?,
            Stored::Packed { start, bytes } => self.unpack(*start, *bytes)?,
        };
        Ok(text.find(&content).is_some())
    }

    fn unpack(&self, start: u64, bytes: usize) -> io::Result<Vec<u8>> {
        let mut content = vec![0; bytes];
        self.pack.read_exact_at(&mut content, start).map(|()| content)
    }

    /// Makes a new file at `path`. Its mode is the caller's to set.
    pub fn put_back(&self, stored: &Stored, path: &Path) -> io::Result<()> {
        match stored {
            Stored::Copied(copy) => reflink_copy::reflink_or_copy(copy, path).map(drop),
            Stored::Packed { start, bytes } => {
                let content = self.unpack(*start, *bytes)?;
                File::options().write(true).create_new(true).mode(0o600).open(path)?.write_all(&content)
            }
        }
    }
}
