//! Look-ahead and Unicode classes in terms of an engine that has neither, and so needs no backtracking.

use std::str::Chars;

use unicode_general_category::get_general_category;

/// For `^(?=a)(?!b)c`: each look-ahead with whether it must match, and `^c`. Nothing if they hold for only one alternative.
pub fn split_look_aheads(pattern: &str) -> Option<(Vec<(&str, bool)>, String)> {
    let (mut found, mut rest) = (Vec::new(), pattern.strip_prefix('^').unwrap_or(pattern));
    while rest.starts_with("(?=") || rest.starts_with("(?!") {
        let end = 3 + outermost(&rest[3..], ')')?;
        found.push((&rest[3..end], rest.starts_with("(?=")));
        rest = &rest[end + 1..];
    }
    if found.is_empty() {
        return Some((found, pattern.to_owned()));
    }
    let is_anchored = pattern.starts_with('^') || rest.starts_with('^');
    (is_anchored && outermost(rest, '|').is_none()).then(|| (found, format!("^{rest}")))
}

/// Where a mark first stands outside any group or class.
pub fn outermost(pattern: &str, mark: char) -> Option<usize> {
    let (mut depth, mut is_in_a_class, mut chars) = (0, false, pattern.char_indices());
    while let Some((at, next)) = chars.next() {
        match next {
            '\\' => _ = chars.next(),
            _ if is_in_a_class => is_in_a_class = next != ']',
            _ if next == mark && depth == 0 => return Some(at),
            '[' => is_in_a_class = true,
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// With the ASCII members of each class such as `\p{Lu}`. Nothing for a class that is not known.
pub fn with_ascii_classes(pattern: &str) -> Option<String> {
    let (mut written, mut is_in_a_class, mut chars) = (String::new(), false, pattern.chars());
    while let Some(next) = chars.next() {
        if next != '\\' {
            is_in_a_class = next == '[' || (is_in_a_class && next != ']');
            written.push(next);
            continue;
        }
        match chars.next()? {
            letter @ ('p' | 'P') => {
                let members = members(&class_name(&mut chars)?, letter == 'p')?;
                written += &if is_in_a_class { members } else { format!("[{members}]") };
            }
            other => written.extend(['\\', other]),
        }
    }
    Some(written)
}

/// What follows `\p`.
pub fn class_name(chars: &mut Chars<'_>) -> Option<String> {
    match chars.next()? {
        '{' => Some(chars.take_while(|c| *c != '}').collect()),
        letter => Some(letter.into()),
    }
}

fn members(name: &str, is_wanted: bool) -> Option<String> {
    let categories: &[&str] = match name.rsplit('=').next()?.trim_start_matches("Is") {
        "Letter" | "Alpha" | "Alphabetic" | "Latin" => &["L"],
        "Upper" | "Uppercase" | "Uppercase_Letter" => &["Lu"],
        "Lower" | "Lowercase" | "Lowercase_Letter" => &["Ll"],
        "Digit" | "Number" | "Decimal_Number" => &["N"],
        "Alnum" => &["L", "N"],
        short if short.len() <= 2 && short.starts_with(['L', 'M', 'N', 'P', 'S', 'Z', 'C']) => &[short],
        _ => return None,
    };
    let has = |c: &char| categories.iter().any(|it| get_general_category(*c).abbreviation().starts_with(it));
    // A class may not be empty, and no ASCII text has this letter.
    let members = ('\0'..='\x7f').filter(|c| has(c) == is_wanted).chain(['é']);
    Some(members.map(|c| format!("\\x{:02x}", u32::from(c))).collect())
}

#[cfg(test)]
mod tests {
    use crate::contract::schema::patterns::Patterns;
    use crate::contract::schema::strings::TextRule;

    #[test]
    fn look_aheads_and_unicode_classes_are_checked_and_sampled() {
        let cases = [
            (r"^(?=.*[A-Z])(?=.*\d)(?=.*[@$!])[A-Za-z\d@$!]{8,20}$", "Abcdefg1!", "abcdefg1!"),
            (r"^(?!\d)(?=.{3,}$)[0-9a-z]+$", "a12", "12a"),
            (r"^(?=.*[a-z])(?=.*\d).{6,}$", "abc123", "abcdef"),
            (r"^\p{Lu}{2}[\p{N}-]{4}\P{L}$", "AB12-4!", "Ab1234!"),
        ];
        let patterns = Patterns::default();
        for (pattern, good, bad) in cases {
            assert_eq!([good, bad].map(|it| patterns.matches(pattern, it)), [Some(true), Some(false)]);
            let samples = TextRule { patterns: vec![pattern], ..TextRule::ANY }.samples(&[], &patterns);
            assert!(!samples.is_empty(), "{pattern}");
        }
        assert_eq!(patterns.matches(r"^(?=a)b|c", "c"), None);
        assert_eq!(patterns.matches(r"^\p{Lu}$", "É"), None);
    }
}
