//! Where the key for masks comes from. Two captures can compare their guessable secrets only if they share it.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use samediff_core::input::hex;
use samediff_core::observation::secrets::MaskKey;

const VARIABLE: &str = "SAMEDIFF_MASK_KEY";
/// A shorter key could be guessed from its id, which every keyed mask shows.
const SHORTEST: usize = 16;

pub struct CaptureKey {
    pub key: MaskKey,
    /// What the user should know, if a mask was made with it.
    pub warning: Option<String>,
}

/// From the environment, or else the user's own, or else one for this capture alone.
pub fn for_capture() -> Result<CaptureKey> {
    if let Some(given) = std::env::var_os(VARIABLE).filter(|given| !given.is_empty()) {
        let material = given.as_encoded_bytes().trim_ascii();
        let warning = (material.len() < SHORTEST).then(|| {
            format!("{VARIABLE} is short enough to guess, and so are the secrets that it masks; use {SHORTEST} or more random characters")
        });
        return Ok(CaptureKey { key: MaskKey::new(material), warning });
    }
    Ok(match users_own() {
        Ok(key) => CaptureKey { key, warning: None },
        Err(fault) => CaptureKey {
            key: random()?,
            warning: Some(format!(
                "some masked secrets cannot be compared with another capture's ({fault:#}); set {VARIABLE} for both"
            )),
        },
    })
}

/// A key that no other run has.
pub fn random() -> Result<MaskKey> {
    random_text().map(|text| MaskKey::new(text.as_bytes()))
}

/// Text, so that the content of the user's file also serves as the variable.
fn random_text() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gives no random numbers: {error}"))?;
    Ok(hex(&bytes))
}

fn users_own() -> Result<MaskKey> {
    let folder = state_folder().context("there is no home folder to keep a key in")?.join("samediff");
    let file = folder.join("mask-key");
    if !file.exists() {
        create(&folder, &file).with_context(|| format!("{}: cannot write the file", file.display()))?;
    }
    let text = fs::read(&file).with_context(|| format!("{}: cannot read the file", file.display()))?;
    ensure!(text.trim_ascii().len() >= SHORTEST, "{}: this is no key, so remove the file", file.display());
    Ok(MaskKey::new(text.trim_ascii()))
}

fn state_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(std::env::home_dir().filter(|home| home.is_absolute())?.join(".local/state")))
}

/// The file appears whole, and only its owner can read it. Of two captures that race, the first one's stays.
fn create(folder: &Path, file: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(draft, "{}", random_text()?)?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error.into()),
        _ => Ok(()),
    }
}
