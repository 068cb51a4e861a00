//! The kind of resource that a part of a path is named for.

use crate::nouns::{noun, referent};

/// `pet`, for `pets.json` too.
pub(super) fn segment_noun(segment: &str) -> String {
    noun(segment.split(['.', ':']).next().unwrap_or_default())
}

/// The segment before a parameter says what it takes, unless the parameter's own name says otherwise.
pub(super) fn kind_in_path(path: &str, parameter: &str) -> String {
    let before = path.split_once(&format!("{{{parameter}}}")).map_or("", |(before, _)| before);
    let segment = before.strip_suffix('/').and_then(|it| it.rsplit('/').next());
    let segment = segment.filter(|it| !it.is_empty() && !it.contains('{'));
    let own = referent(parameter).map(|words| words.concat());
    match (segment, own) {
        (Some(segment), Some(own)) if !segment.ends_with('s') && !segment_noun(segment).ends_with(&own) => {
            own
        }
        (Some(segment), _) => segment_noun(segment),
        (None, own) => own.unwrap_or_else(|| noun(parameter)),
    }
}
