//! Sets of strings: lengths, patterns and formats.

use super::pattern_sample::{matching_text, mixed_texts};
use super::patterns::{Patterns, Size};
use super::term::Keyword;
use crate::document::Kind;

/// A value in a format that validators know and enforce.
pub fn format_sample(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "2024-01-31",
        "date-time" => "2024-01-31T12:00:00Z",
        "time" => "12:00:00Z",
        "duration" => "P1D",
        "email" | "idn-email" => "user@example.com",
        "hostname" | "idn-hostname" => "example.com",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" => "https://example.com/",
        "uuid" => "00000000-0000-4000-8000-000000000001",
        "json-pointer" => "/a",
        "byte" => "YQ==",
        _ => return None,
    })
}

#[derive(Debug, Clone, PartialEq)]
pub struct TextRule<'d> {
    pub length: Size,
    /// Sorted.
    pub patterns: Vec<&'d str>,
    /// Sorted.
    pub formats: Vec<&'d str>,
}

impl<'d> TextRule<'d> {
    pub const ANY: Self = Self { length: Size::ANY, patterns: Vec::new(), formats: Vec::new() };

    /// Nothing if no length satisfies the keywords.
    pub fn new<'k>(keywords: impl Iterator<Item = &'k Keyword<'d>> + Clone) -> Option<Self>
    where
        'd: 'k,
    {
        let mut rule = Self { length: Size::of(Kind::String, keywords.clone()), ..Self::ANY };
        for keyword in keywords {
            match keyword {
                Keyword::Pattern(pattern) => rule.patterns.push(pattern),
                // A number's format on a string, as in `type: [integer, string]`, says nothing of it.
                Keyword::Format("int32" | "int64" | "float" | "double") => {}
                Keyword::Format(format) => rule.formats.push(format),
                _ => {}
            }
        }
        for list in [&mut rule.patterns, &mut rule.formats] {
            list.sort_unstable();
            list.dedup();
        }
        rule.length.overlaps(Size::ANY).then_some(rule)
    }

    /// Formats are not checked.
    pub fn accepts(&self, text: &str, patterns: &Patterns) -> Option<bool> {
        let answers = self.patterns.iter().map(|pattern| patterns.matches(pattern, text));
        let length = self.length.holds(text.chars().count() as u64);
        answers.chain([Some(length)]).min_by_key(|answer| answer.map_or(1, |fits| 2 * u8::from(fits)))?
    }

    /// Strings in it: plain ones first, then some that `near` may refuse.
    pub fn samples(&self, near: &[Self], patterns: &Patterns) -> Vec<String> {
        let mut samples: Vec<_> =
            self.formats.iter().filter_map(|format| format_sample(format)).map(str::to_owned).collect();
        if samples.is_empty() {
            for length in self.length.samples(near.iter().map(|rule| rule.length)) {
                samples.extend(
                    self.patterns.iter().filter_map(|pattern| matching_text(pattern, length as usize)),
                );
                samples.extend(["a", "1", "A", " ", "~"].map(|filler| filler.repeat(length as usize)));
            }
        }
        samples.retain(|sample| self.accepts(sample, patterns) == Some(true));
        if samples.is_empty() {
            let mixed = self.patterns.iter().flat_map(|pattern| mixed_texts(pattern, self.length, patterns));
            samples.extend(mixed.filter(|sample| self.accepts(sample, patterns) == Some(true)).take(1));
        }
        samples
    }

    /// Joins rules that differ only in lengths that touch.
    pub fn joined(mut rules: Vec<Self>) -> Vec<Self> {
        rules.sort_by(|a, b| {
            (&a.patterns, &a.formats, a.length.least).cmp(&(&b.patterns, &b.formats, b.length.least))
        });
        rules.dedup_by(|next, kept| {
            let joins = (&next.patterns, &next.formats) == (&kept.patterns, &kept.formats)
                && next.length.least <= kept.length.most.saturating_add(1);
            if joins {
                kept.length.most = kept.length.most.max(next.length.most);
            }
            joins
        });
        rules
    }
}
