//! A request to an upstream as a snapshot holds it, with its body read into fields.

use std::convert::Infallible;

use futures_util::{FutureExt, stream};
use mime::Mime;
use samediff_core::document::Json;
use samediff_core::input::sha256_hex;
use samediff_core::observation::snapshot::Call;

use crate::transport::body::{Decoded, decode, decompress};
use crate::transport::proxy::ProxiedRequest;

const CONTENT_TYPE: &str = "content-type";

pub fn read(upstream: &str, request: &ProxiedRequest) -> Call {
    let mut headers = request.headers.clone();
    let bytes = decompress(request.body.to_vec(), &headers).unwrap_or_else(|_| request.body.to_vec());
    let content_type = headers.get(CONTENT_TYPE).cloned().unwrap_or_default();

    let body = match multipart(&bytes, &content_type) {
        Some(fields) => {
            headers.insert(CONTENT_TYPE.to_owned(), without_boundary(&content_type));
            Some(fields)
        }
        None => (!bytes.is_empty()).then(|| content(&bytes, &content_type)),
    };
    let (method, path) = (request.method.to_string(), request.target.clone());
    Call { upstream: upstream.to_owned(), method, path, headers, body }
}

fn content(bytes: &[u8], content_type: &str) -> Json {
    match decode(bytes, content_type) {
        Decoded::Json(json) => json.root().to_json(),
        Decoded::Text(text)
            if content_type.contains("x-www-form-urlencoded") && !text.starts_with(['{', '[']) =>
        {
            let pairs = url::form_urlencoded::parse(bytes);
            object(pairs.map(|(name, value)| (name.into_owned(), Json::of(&value))).collect())
        }
        Decoded::Text(text) => serde_json::from_str(&text).unwrap_or_else(|_| Json::of(&text)),
        Decoded::Binary => Json::of(&serde_json::json!({"sha256": sha256_hex(bytes), "bytes": bytes.len()})),
    }
}

/// `None` unless the body is well-formed multipart.
fn multipart(bytes: &[u8], content_type: &str) -> Option<Json> {
    let media = content_type.parse::<Mime>().ok().filter(|media| media.type_() == mime::MULTIPART)?;
    let chunks = stream::iter([Ok::<_, Infallible>(bytes.to_vec())]);
    let mut parts = multer::Multipart::new(chunks, media.get_param(mime::BOUNDARY)?.as_str());

    let mut fields = Vec::new();
    // The whole body is there, so the parser never waits.
    while let Some(part) = parts.next_field().now_or_never()?.ok()? {
        let name = part.name().unwrap_or("part").to_owned();
        let kind = part.content_type().map(Mime::to_string);
        let mut members =
            Vec::from_iter(part.file_name().map(|name| ("filename".to_owned(), Json::of(name))));
        for (header, value) in part.headers() {
            if !matches!(header.as_str(), "content-disposition" | "content-length" | CONTENT_TYPE) {
                members.push((header.to_string(), Json::of(&String::from_utf8_lossy(value.as_bytes()))));
            }
        }

        let bytes = part.bytes().now_or_never()?.ok()?;
        let value = match (&kind, str::from_utf8(&bytes)) {
            // A field that holds `007` or `true` is text.
            (None, Ok(text)) if !text.starts_with(['{', '[']) && !text.contains('\0') => Json::of(text),
            _ => content(&bytes, kind.as_deref().unwrap_or_default()),
        };
        if members.is_empty() {
            fields.push((name, value));
        } else {
            members.extend(kind.map(|kind| ("type".to_owned(), Json::of(&kind))));
            members.push(("content".to_owned(), value));
            fields.push((name, object(members)));
        }
    }
    Some(object(fields))
}

/// Clients draw a new boundary for each call.
fn without_boundary(content_type: &str) -> String {
    let is_boundary = |parameter: &&str| parameter.trim().to_ascii_lowercase().starts_with("boundary=");
    Vec::from_iter(content_type.split(';').filter(|parameter| !is_boundary(parameter))).join(";")
}

/// A field that is repeated becomes a list.
fn object(mut fields: Vec<(String, Json)>) -> Json {
    fields.sort_by(|a, b| a.0.cmp(&b.0));
    Json::object(fields.chunk_by(|a, b| a.0 == b.0).map(|same| match same {
        [(name, value)] => (name.as_str(), value.clone()),
        _ => (same[0].0.as_str(), Json::of(&Vec::from_iter(same.iter().map(|(_, value)| value)))),
    }))
}
