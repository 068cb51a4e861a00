//! What behavior-diff stores in place of a body that is not JSON.

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::input::hex;

/// Of the body read as UTF-8 whatever its charset, without a BOM, and with U+FFFD for what is not valid.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TextHash {
    pub text_hash: String,
    bytes: usize,
}

impl TextHash {
    /// The text is never held, since that of a download is twice its size.
    pub fn of(body: &[u8]) -> Self {
        let (mut hash, mut bytes) = (Sha256::new(), 0);
        for chunk in body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).utf8_chunks() {
            hash.update(chunk.valid());
            bytes += chunk.valid().len();
            if !chunk.invalid().is_empty() {
                hash.update("\u{fffd}");
                bytes += "\u{fffd}".len();
            }
        }
        Self { text_hash: hex(&hash.finalize()), bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::TextHash;
    use crate::input::sha256_hex;

    #[test]
    fn a_bom_is_left_out_and_each_broken_sequence_is_one_replacement() {
        let text = "a\u{fffd}\u{fffd}é\u{feff}\u{fffd}";
        let hash = TextHash::of(b"\xef\xbb\xbfa\xff\xfe\xc3\xa9\xef\xbb\xbf\xe2\x82");
        assert_eq!((hash.text_hash, hash.bytes), (sha256_hex(text.as_bytes()), text.len()));
    }
}
