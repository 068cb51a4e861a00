//! A guess at text that a regular expression matches. Callers check the guess.

use std::iter::Peekable;
use std::str::Chars;

use super::strings::LARGEST_SAMPLE;

/// Takes the first alternative of each group, and repeats what it may until `length` is reached.
pub fn matching_text(pattern: &str, length: usize) -> Option<String> {
    let shortest = Writer { chars: pattern.chars().peekable(), spare: 0 }.sequence(0)?;
    Writer { chars: pattern.chars().peekable(), spare: length.saturating_sub(shortest.len()) }.sequence(0)
}

struct Writer<'p> {
    chars: Peekable<Chars<'p>>,
    /// How many more characters are wanted than the shortest match has.
    spare: usize,
}

impl Writer<'_> {
    fn sequence(&mut self, depth: usize) -> Option<String> {
        let (mut text, mut first_alternative) = (String::new(), None);
        while let Some(next) = self.chars.next() {
            let piece = match next {
                ')' => break,
                '^' | '$' => continue,
                '|' => {
                    first_alternative.get_or_insert(std::mem::take(&mut text));
                    continue;
                }
                '(' if depth > 16 => return None,
                '(' => {
                    self.chars.next_if_eq(&'?').and_then(|_| self.chars.next());
                    self.sequence(depth + 1)?
                }
                '[' => self.class()?.into(),
                '\\' => self.escape()?.into(),
                '.' => "a".into(),
                plain => plain.into(),
            };
            let (least, most) = self.repetition()?;
            let extra = (self.spare / piece.len().max(1)).min(most.checked_sub(least)?);
            self.spare -= extra * piece.len();
            if piece.len().checked_mul(least + extra)? > LARGEST_SAMPLE as usize - text.len() {
                return None;
            }
            text.push_str(&piece.repeat(least + extra));
        }
        Some(first_alternative.unwrap_or(text))
    }

    fn escape(&mut self) -> Option<char> {
        Some(match self.chars.next()? {
            'd' => '1',
            'w' | 'S' | 'D' => 'a',
            's' | 'W' => ' ',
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
        let counts = match self.chars.next_if(|c| "*+?{".contains(*c)) {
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
        self.chars.next_if_eq(&'?');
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
}
