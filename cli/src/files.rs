//! Reading a user's file, and replacing one without ever leaving it half written.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use samediff_core::Input;
use samediff_core::limits::FILE_BYTES;
use samediff_core::sides::Sides;
use tempfile::NamedTempFile;

use crate::parallel;

/// A file's name and bytes.
pub struct Loaded {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Loaded {
    pub fn input(&self) -> Input<'_> {
        Input::new(&self.name, &self.bytes)
    }
}

/// Stops one byte past the size limit, which core then refuses by name.
pub fn read(path: &Path) -> Result<Loaded> {
    let name = path.display().to_string();
    let most = FILE_BYTES as u64 + 1;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            bytes.reserve(file.metadata()?.len().min(most) as usize);
            file.take(most).read_to_end(&mut bytes)
        })
        .with_context(|| format!("{name}: cannot read the file"))?;
    Ok(Loaded { name, bytes })
}

/// Reads two files at once.
pub fn read_both(paths: Sides<&Path>) -> Result<Sides<Loaded>> {
    parallel::both(paths, read).both_ok()
}

/// Makes the file's folders, writes beside it, and renames.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).with_context(|| format!("{}: cannot write the file", path.display()))
}

/// Like [`write`], but refuses to replace a file.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let name = path.display();
    anyhow::ensure!(
        path.symlink_metadata().is_err(),
        "{name} exists already; move it, or name another file with --out"
    );
    write(path, bytes)
}

/// Fails now if [`write`] is sure to fail later.
pub fn check_writable(path: &Path) -> Result<()> {
    let attempt = || match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(std::io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(()),
        _ => draft_beside(path).map(drop),
    };
    attempt().with_context(|| format!("{}: cannot write the file", path.display()))
}

/// An empty file in the folder where `path` really lies, and that real path.
fn draft_beside(path: &Path) -> std::io::Result<(NamedTempFile, PathBuf)> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    // Made like any new file, so that the umask decides who may read it.
    let draft =
        tempfile::Builder::new().prefix(".samediff-").make_in(folder, |name| File::create_new(name))?;
    Ok((draft, target))
}

fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        // A rename would replace a device or a pipe, such as /dev/stdout.
        return fs::write(path, bytes);
    }
    let (mut draft, target) = draft_beside(path)?;
    draft.write_all(bytes)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&target).map(drop).map_err(|failure| failure.error)
}
