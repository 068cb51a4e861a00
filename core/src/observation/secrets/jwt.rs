//! What a JSON Web Token says. Its signature is what makes it a secret, and is never read.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Serialize;

use super::values::is_jwt;
use crate::document::{Document, Json, Kind};

#[derive(Serialize)]
struct Content {
    header: Json,
    claims: Json,
}

/// `{"header": …, "claims": …}`, unmasked. Nothing for an encrypted token, or one that only looks like a JWT.
pub(super) fn decoded(token: &str) -> Option<Json> {
    let object = |part: &str| {
        let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok()?).ok()?;
        let document = Document::from_json(text).ok()?;
        (document.root().kind() == Kind::Object).then(|| document.root().to_json())
    };
    let mut parts = is_jwt(token).then(|| token.split('.'))?;
    let (header, claims) = (object(parts.next()?)?, object(parts.next()?)?);
    Some(Json::of(&Content { header, claims }))
}
