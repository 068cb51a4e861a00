//! A named file's bytes.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::sides::Side;
use crate::{Error, limits};

/// One file to compare: its bytes, and the name that reports and errors call it by.
#[derive(Debug, Clone, Copy)]
pub struct Input<'a> {
    pub(crate) name: &'a str,
    pub(crate) bytes: &'a [u8],
    sha256: Option<&'a str>,
}

impl<'a> Input<'a> {
    /// `bytes` are UTF-8, or UTF-16 with a byte order mark.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, bytes, sha256: None }
    }

    /// Supplies the bytes' SHA-256 in hex, for hosts that hash faster than WebAssembly can.
    #[must_use]
    pub fn with_sha256(self, sha256: &'a str) -> Self {
        Self { sha256: Some(sha256), ..self }
    }

    #[doc(hidden)]
    pub fn text(&self) -> Result<Cow<'a, str>, Error> {
        if self.bytes.len() > limits::FILE_BYTES {
            let limit = limits::FILE_BYTES / limits::MIB;
            return Err(self.error(format!("the file is larger than the limit of {limit} MiB")));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(self.bytes);
        match if malformed { text.find('\u{fffd}') } else { memchr::memchr(0, text.as_bytes()) } {
            Some(offset) => Err(self
                .error("this is not UTF-8 text; save the file as UTF-8")
                .on_line(text[..offset].matches('\n').count() + 1)),
            None => Ok(text),
        }
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.name, message)
    }

    pub(crate) fn sha256(&self) -> String {
        self.sha256.map_or_else(|| sha256_hex(self.bytes), str::to_owned)
    }
}

/// The SHA-256 of `bytes` in lower-case hex.
pub fn sha256_hex(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct InputDigest {
    pub role: Role,
    /// A file, or a git ref.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Before,
    After,
    /// A further capture of before.
    Noise,
}

impl From<Side> for Role {
    fn from(side: Side) -> Self {
        match side {
            Side::Base => Self::Before,
            Side::Head => Self::After,
        }
    }
}
