//! From the bytes on the wire to JSON, text or binary.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Result, anyhow, bail};
use encoding_rs::{Encoding, UTF_8};
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use samediff_core::document::{Document, escape_invalid_utf8};
use samediff_core::limits::{BODY_BYTES, ENCODINGS, MIB};
use samediff_core::observation::snapshot::Headers;

/// Undoes each `Content-Encoding`, last first. An unknown one leaves the bytes as they are.
pub fn decompress(mut bytes: Vec<u8>, headers: &Headers) -> Result<Vec<u8>> {
    let encodings =
        headers.get("content-encoding").map(|names| names.to_ascii_lowercase()).unwrap_or_default();
    if encodings.split([',', '\n']).count() > ENCODINGS {
        bail!("the body is compressed more than the limit of {ENCODINGS} times");
    }
    for name in encodings.rsplit([',', '\n']).map(str::trim) {
        let decoder: Box<dyn Read> = match (name, bytes.as_slice()) {
            ("" | "identity", _) | (_, []) => continue,
            ("gzip" | "x-gzip", packed) => Box::new(MultiGzDecoder::new(packed)),
            // The standard asks for a zlib header, and some servers leave it out.
            ("deflate", packed @ [first, ..]) if first & 0x0f == 8 => Box::new(ZlibDecoder::new(packed)),
            ("deflate", packed) => Box::new(DeflateDecoder::new(packed)),
            // Brotli's large windows are not for HTTP, and the decoder would fill a gigabyte for one.
            ("br", [first, ..]) if first & 0x7f == 0x11 => {
                bail!("the body is not valid br: its window is too large");
            }
            ("br", packed) => Box::new(brotli_decompressor::Decompressor::new(packed, 8192)),
            _ => break,
        };
        let mut plain = Vec::new();
        let read = { decoder }.take(BODY_BYTES as u64 + 1).read_to_end(&mut plain);
        read.map_err(|error| anyhow!("the body is not valid {name}: {error}"))?;
        if plain.len() > BODY_BYTES {
            bail!("the decompressed body is larger than the limit of {} MiB", BODY_BYTES / MIB);
        }
        bytes = plain;
    }
    Ok(bytes)
}

/// What a body turned out to be.
pub enum Decoded<'b> {
    Json(Document<'b>),
    Text(Cow<'b, str>),
    Binary,
}

pub fn decode<'b>(bytes: &'b [u8], content_type: &str) -> Decoded<'b> {
    let media = content_type.parse().unwrap_or(mime::APPLICATION_OCTET_STREAM);
    let is_json = media.subtype() == mime::JSON || media.suffix() == Some(mime::JSON);
    let declared =
        media.get_param(mime::CHARSET).and_then(|label| Encoding::for_label(label.as_str().as_bytes()));
    // JSON is UTF-8 even where a server's default charset says otherwise.
    let assumed = declared.filter(|it| !is_json || !it.is_single_byte()).unwrap_or(UTF_8);
    // Decoding a large file only to find that it is binary is slow.
    if assumed.is_ascii_compatible() && bytes.contains(&0) && Encoding::for_bom(bytes).is_none() {
        return Decoded::Binary;
    }
    let (text, encoding, is_malformed) = assumed.decode(bytes);

    let says_text = declared.is_some() || media.type_() == mime::TEXT || media.essence_str().contains("json");
    let is_control = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace() && c != '\x1b';
    if text.contains('\0') || (!says_text && (is_malformed || text.contains(is_control))) {
        return Decoded::Binary;
    }
    let text = if is_malformed && encoding == UTF_8 { escape_invalid_utf8(bytes).into() } else { text };
    match is_json.then(|| Document::from_json(text.clone())) {
        Some(Ok(document)) => Decoded::Json(document),
        _ => Decoded::Text(text),
    }
}

/// The media type that the first bytes of a binary body show.
pub fn format_of(bytes: &[u8]) -> &'static str {
    infer::get(bytes).map_or("unknown", |format| format.mime_type())
}
