//! The keys in the path of an address, such as that of a webhook.

use super::values::{is_distinctive, is_uuid, looks_like_a_token};

const COMMIT_DIGITS: usize = 40;

/// The segments of an address's path that grant access. `name` is that of the variable or the upstream.
pub(super) fn keys_in_path<'a>(name: &str, address: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
    let is_a_hook = [name, address].iter().any(|text| text.to_ascii_lowercase().contains("hook"));
    let path = match address.split_once("://") {
        Some(("http" | "https" | "ws" | "wss", rest)) => rest.split_once('/').map_or("", |(_, path)| path),
        None if address.starts_with("{{upstreams.") => address,
        None if name.to_ascii_lowercase().contains("hook") && address.contains('/') => address,
        _ => "",
    };
    let path = path.split(['?', '#', ' ']).next().unwrap_or_default();

    let segments = path.rsplit('/').filter(|segment| !segment.is_empty()).enumerate();
    let keys = segments.filter(move |(from_end, segment)| match is_a_hook {
        _ if segment.contains("{{") => false,
        // The last segment of a webhook is its key even if it is short.
        true => looks_like_a_token(segment) || (*from_end == 0 && is_short_key(segment)),
        // CI systems put ids and commits in the links that they give a job.
        false => looks_like_a_token(segment) && !is_uuid(segment) && !is_a_commit(segment),
    });
    keys.map(|(_, segment)| segment)
}

fn is_short_key(segment: &str) -> bool {
    is_distinctive(segment) && segment.contains(|c: char| c.is_ascii_digit())
}

fn is_a_commit(segment: &str) -> bool {
    segment.len() == COMMIT_DIGITS && segment.bytes().all(|byte| byte.is_ascii_hexdigit())
}
