//! What the names in a contract are about, so that `author_id`, `authorId` and `/authors` meet.

/// The ends of names that identify something, most telling first.
const KEY_WORDS: [&str; 13] = [
    "id",
    "uuid",
    "guid",
    "uid",
    "key",
    "slug",
    "code",
    "ref",
    "reference",
    "number",
    "sku",
    "handle",
    "name",
];

const DESTRUCTIVE_WORDS: [&str; 14] = [
    "delete", "remove", "destroy", "purge", "clear", "reset", "wipe", "truncate", "drop", "flush", "prune",
    "empty", "cleanup", "restore",
];

/// Equal for a word and its plural. It need not be a word itself.
fn stem(word: &str) -> String {
    let lower = word.to_lowercase();
    let stem = Some(lower.trim_end_matches(['s', 'e'])).filter(|stem| stem.len() > 1).unwrap_or(&lower);
    stem.strip_suffix('y').map_or_else(|| stem.to_owned(), |start| format!("{start}i"))
}

/// The stems of the words in a name of any spelling.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let pairs = run.chars().zip(run.char_indices().skip(1));
        let humps = pairs.filter(|(before, (_, c))| before.is_lowercase() && c.is_uppercase());
        let mut start = 0;
        for end in humps.map(|(_, (at, _))| at).chain([run.len()]) {
            words.push(stem(&run[start..end]));
            start = end;
        }
    }
    words
}

pub(crate) fn noun(name: &str) -> String {
    words(name).concat()
}

pub(crate) fn has_word(name: &str, wanted: &[&str]) -> bool {
    let words = words(name);
    wanted.iter().any(|word| words.contains(&stem(word)))
}

/// For a stem that can identify something: how telling it is, from 0.
pub(crate) fn key_rank(word: &str) -> Option<usize> {
    KEY_WORDS.iter().position(|key| word.starts_with(&key[..2]) && stem(key) == word)
}

/// How well a field of a resource of some kind fills an input, from 0.
pub(crate) fn field_rank(field: &str, kind: &str, input: &str) -> Option<usize> {
    let own = noun(field);
    let bare = own.strip_prefix(kind).unwrap_or(&own);
    if own == noun(input) {
        Some(0)
    } else if !bare.is_empty() && words(input).last().is_some_and(|last| last == bare) {
        Some(1)
    } else {
        // A page of a wiki has nothing but its title.
        key_rank(bare).or((bare == noun("title")).then_some(KEY_WORDS.len())).map(|rank| 2 + rank)
    }
}

/// The words before the key word of a name such as `from_account_id`.
pub(crate) fn referent(name: &str) -> Option<Vec<String>> {
    let mut words = words(name);
    key_rank(&words.pop()?)?;
    Some(words).filter(|words| !words.is_empty())
}

/// Whether a path or a word is named for removing data.
pub(crate) fn is_named_destructive(path: &str) -> bool {
    let counts = |word: &&str| *word != "reset" || !is_a_password_reset(path);
    has_word(path, &Vec::from_iter(DESTRUCTIVE_WORDS.into_iter().filter(counts)))
}

/// Where someone who forgot a password asks for a new one. A path with an id may overwrite that account's.
pub(crate) fn is_a_password_reset(path: &str) -> bool {
    !path.contains('{') && has_word(path, &["password"]) && has_word(path, &["reset"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_and_plurals_meet() {
        let pairs = [
            ("categories", "Category"),
            ("statuses", "status"),
            ("line-items", "LineItem"),
            ("boxes", "box"),
        ];
        for (plural, singular) in pairs {
            assert_eq!(noun(plural), noun(singular));
        }
        assert_eq!(referent("warehouseID"), Some(words("warehouses")));
        assert_eq!(referent("tag_ids"), Some(words("tags")));
        assert_eq!((referent("id"), referent("unit_price")), (None, None));
    }
}
