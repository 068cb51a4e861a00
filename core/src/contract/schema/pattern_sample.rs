//! A guess at text that a regular expression matches. Callers check the guess.

use std::collections::HashSet;
use std::str::Chars;

use super::pattern_syntax::{class_name, outermost};
use super::patterns::{LARGEST_SAMPLE, Patterns, Size};

const MOST_ALTERNATIVES: usize = 24;
/// What a look-ahead may ask a text to have one of.
const KINDS: [&str; 4] = [
    "abcdefghijklmnopqrstuvwxyz",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "1234567890",
    "!@#$%*-_.+=?&^/:,~()[]{}<>'\"\\;|` ",
];

/// Takes the first alternative of each group, and repeats what it may until `length` is reached.
pub fn matching_text(pattern: &str, length: usize) -> Option<String> {
    write(pattern, length, None)
}

/// Guesses in which each class gives letters of both cases, digits and signs in turn.
pub fn mixed_texts(pattern: &str, size: Size, patterns: &Patterns) -> Vec<String> {
    let lengths =
        [12, 8, 4, 20].map(|length| length.clamp(size.least, size.most).min(LARGEST_SAMPLE) as usize);
    let guesses = lengths.into_iter().flat_map(|length| (0..KINDS.len()).map(move |turn| (length, turn)));
    guesses.filter_map(|(length, turn)| write(pattern, length, Some((patterns, turn)))).collect()
}

/// The shortest guess for each alternative. It has `word` at an end that takes any text.
pub fn texts_around(pattern: &str, word: &str) -> Vec<String> {
    let patterns = Patterns::default();
    let shortest = (0..=pattern.matches('|').count().min(MOST_ALTERNATIVES)).filter_map(|alternative| {
        Writer { chars: pattern.chars(), spare: 0, mixing: None, alternative }.sequence(0)
    });
    let with_the_word = |text: String| {
        let starts = [text.strip_suffix('a').unwrap_or(&text), &text].map(|start| format!("{start}{word}"));
        let ends = [text.strip_prefix('a').unwrap_or(&text), &text].map(|end| format!("{word}{end}"));
        let fits =
            |it: &String| it != word && patterns.matches(&format!("^(?:{pattern})$"), it) == Some(true);
        starts.into_iter().chain(ends).find(fits).unwrap_or(text)
    };
    distinct(shortest.map(with_the_word))
}

/// Guesses that reach the bounds of what repeats, and some with all kinds of character.
pub fn long_texts(pattern: &str) -> Vec<String> {
    let patterns = Patterns::default();
    let mixed = (0..KINDS.len()).filter_map(|turn| write(pattern, 16, Some((&patterns, turn))));
    distinct(matching_text(pattern, 80).into_iter().chain(mixed))
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.filter(|text| !text.is_empty() && seen.insert(text.clone())).collect()
}

fn write(pattern: &str, length: usize, mixing: Option<(&Patterns, usize)>) -> Option<String> {
    let with = |spare| Writer { chars: pattern.chars(), spare, mixing, alternative: 0 }.sequence(0);
    with(length.saturating_sub(with(0)?.len()))
}

struct Writer<'p> {
    chars: Chars<'p>,
    /// How many more characters are wanted than the shortest match has.
    spare: usize,
    /// What tells the members of a class, and whose turn it is among them.
    mixing: Option<(&'p Patterns, usize)>,
    /// Which one it takes in each group, counting round.
    alternative: usize,
}

impl Writer<'_> {
    fn sequence(&mut self, depth: usize) -> Option<String> {
        let (mut text, mut alternatives) = (String::new(), Vec::new());
        loop {
            let start = self.chars.as_str();
            let Some(next) = self.chars.next() else { break };
            let piece = match next {
                ')' => break,
                '^' | '$' => continue,
                '|' => {
                    alternatives.push(std::mem::take(&mut text));
                    continue;
                }
                '(' if depth > 16 => return None,
                '(' if ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|it| start.starts_with(it)) => {
                    let rest = self.chars.as_str();
                    self.chars = rest[outermost(rest, ')')? + 1..].chars();
                    continue;
                }
                '(' => {
                    if matches!(self.next_among("?").and_then(|_| self.chars.next()), Some('<' | 'P')) {
                        self.chars.find(|c| *c == '>');
                    }
                    self.sequence(depth + 1)?
                }
                '[' => self.class()?.into(),
                '\\' => self.escape()?.into(),
                '.' => "a".into(),
                plain => plain.into(),
            };
            let class =
                Some(&start[..start.len() - self.chars.as_str().len()]).filter(|_| "[\\.".contains(next));
            let (least, most) = self.repetition()?;
            let extra = (self.spare / piece.len().max(1)).min(most.checked_sub(least)?);
            self.spare -= extra * piece.len();
            if piece.len().checked_mul(least + extra)? > LARGEST_SAMPLE as usize - text.len() {
                return None;
            }
            let mixed = class.and_then(|class| self.mixed(class, least + extra));
            text += &mixed.unwrap_or_else(|| piece.repeat(least + extra));
        }
        alternatives.push(text);
        Some(alternatives.swap_remove(self.alternative % alternatives.len()))
    }

    fn mixed(&mut self, class: &str, count: usize) -> Option<String> {
        let (patterns, turn) = self.mixing.as_mut()?;
        let is_member = |c: &char| patterns.matches(class, &c.to_string()) == Some(true);
        let members = Vec::from_iter(KINDS.iter().filter_map(|kind| kind.chars().find(is_member)));
        let first = turn.checked_rem(members.len())?;
        *turn += count;
        Some(members.iter().cycle().skip(first).take(count).collect())
    }

    fn next_among(&mut self, marks: &str) -> Option<char> {
        self.chars.clone().next().filter(|c| marks.contains(*c)).and_then(|_| self.chars.next())
    }

    fn escape(&mut self) -> Option<char> {
        Some(match self.chars.next()? {
            'd' => '1',
            'w' | 'S' | 'D' => 'a',
            's' | 'W' => ' ',
            'p' | 'P' => class_name(&mut self.chars).map(|_| 'a')?,
            other => other,
        })
    }

    fn class(&mut self) -> Option<char> {
        let member = match self.chars.next()? {
            '^' => 'a',
            '\\' => self.escape()?,
            first => first,
        };
        loop {
            match self.chars.next()? {
                ']' => return Some(member),
                '\\' => drop(self.chars.next()),
                _ => {}
            }
        }
    }

    fn repetition(&mut self) -> Option<(usize, usize)> {
        let counts = match self.next_among("*+?{") {
            None => return Some((1, 1)),
            Some('*') => (0, usize::MAX),
            Some('+') => (1, usize::MAX),
            Some('?') => (0, 1),
            Some(_) => {
                let counts: String = self.chars.by_ref().take_while(|c| *c != '}').collect();
                let (least, most) = counts.split_once(',').unwrap_or((&counts, &counts));
                (least.parse::<u16>().ok()?.into(), most.parse::<u16>().map_or(usize::MAX, usize::from))
            }
        };
        self.next_among("?");
        Some(counts)
    }
}

#[cfg(test)]
mod tests {
    use super::matching_text;

    #[test]
    fn common_patterns_get_a_match_of_the_wanted_length() {
        assert_eq!(matching_text(r"^(SM|MM)[0-9a-f]{4}$", 0).as_deref(), Some("SM0000"));
        assert_eq!(matching_text(r"^\d{2}-(?:\w+)\.x?$", 7).as_deref(), Some("11-aaa."));
        assert_eq!(matching_text("(a{9999}){9999}", 1), None);
    }

    #[test]
    fn each_alternative_gets_the_word_where_it_fits() {
        assert_eq!(super::texts_around(r"^(lt|in)_([\w.]+)$", "name"), ["lt_name", "in_name"]);
        assert_eq!(super::texts_around(r"\w+\.(csv|xml)", "list"), ["list.csv", "list.xml"]);
        assert_eq!(super::texts_around(r"^\d{2}$", "list"), ["11"]);
    }
}
