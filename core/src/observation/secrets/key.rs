//! The key under which a secret gets a tag that shows its identity and tests no guess.

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::input::hex;

pub(super) const KEYED: &str = "key.";
const ID_BYTES: usize = 3;
const TAG_BYTES: usize = 8;

/// Tags made under one key can be compared. It must stay out of every file that holds them.
#[derive(Clone)]
pub struct MaskKey {
    mac: Hmac<Sha256>,
    id: String,
}

impl MaskKey {
    /// `material` has any length, and is too random to guess.
    pub fn new(material: &[u8]) -> Self {
        Self::from_parts([material])
    }

    pub(super) fn from_parts<'p>(parts: impl IntoIterator<Item = &'p [u8]>) -> Self {
        let hash = parts.into_iter().fold(Sha256::new(), Digest::chain_update).finalize();
        let mut block = hmac::digest::Key::<Hmac<Sha256>>::default();
        block[..hash.len()].copy_from_slice(&hash);
        let mac = Hmac::new(&block);
        Self { id: digits(&mac, b"id", b"", ID_BYTES), mac }
    }

    /// What its tags start with. It tells two keys apart, so that their tags are not taken for a change.
    pub fn mark(&self) -> String {
        format!("{KEYED}{}.", self.id)
    }

    /// A digest of `secret` that only the holder of this key can make.
    pub fn tag(&self, secret: &[u8]) -> String {
        digits(&self.mac, b"tag", secret, TAG_BYTES)
    }
}

fn digits(mac: &Hmac<Sha256>, purpose: &[u8], message: &[u8], bytes: usize) -> String {
    let code = mac.clone().chain_update(purpose).chain_update(message).finalize().into_bytes();
    hex(&code[..bytes])
}
