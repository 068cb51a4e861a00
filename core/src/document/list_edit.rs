//! Edits one list in the text of a YAML or JSON file, so that its comments and its layout stay.

use std::ops::Range;

use granit_parser::{Event, StructureStyle};

/// A value and where it is written.
struct Spot {
    bytes: Range<usize>,
    form: Form,
    /// Of a map, keys and values in turn.
    children: Vec<Spot>,
}

#[derive(PartialEq)]
enum Form {
    Scalar(String),
    List(StructureStyle),
    Map(StructureStyle),
}

/// An entry on one line, and a comment for it.
type Entry = (String, String);

/// The list that a file is, or has under one key at its top.
pub(crate) struct ListEdit<'t> {
    text: &'t str,
    key: &'t str,
    /// None in a file of comments.
    root: Option<Spot>,
    line_end: &'static str,
}

impl<'t> ListEdit<'t> {
    pub fn new(text: &'t str, key: &'t str) -> Option<Self> {
        let mut open = vec![Spot { bytes: 0..0, form: Form::Scalar(String::new()), children: Vec::new() }];
        for event in super::yaml::events(text) {
            let (event, span) = event.ok()?;
            let spot = |form| Some(Spot { bytes: span.byte_range()?, form, children: Vec::new() });
            let finished = match event {
                Event::Scalar { value, .. } => spot(Form::Scalar(value.into_owned()))?,
                Event::Alias { .. } => spot(Form::Scalar("*".to_owned()))?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    open.pop()?.closed(span.byte_range()?)
                }
                Event::SequenceStart { style, .. } => {
                    open.push(spot(Form::List(style))?);
                    continue;
                }
                Event::MappingStart { style, .. } => {
                    open.push(spot(Form::Map(style))?);
                    continue;
                }
                _ => continue,
            };
            open.last_mut()?.children.push(finished);
        }
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Some(Self { text, key, root: open.pop()?.children.pop(), line_end })
    }

    /// The key, unless the file is a bare list, and its value.
    fn list(&self) -> Option<(Option<&Spot>, &Spot)> {
        let root = self.root.as_ref()?;
        if let Form::List(_) = root.form {
            return Some((None, root));
        }
        let is_wanted = |pair: &&[Spot]| matches!(&pair[0].form, Form::Scalar(key) if key == self.key);
        root.children.chunks_exact(2).rfind(is_wanted).map(|pair| (Some(&pair[0]), &pair[1]))
    }

    /// The text with `entries` at the end of the list, which is made if there is none.
    pub fn with(&self, entries: &[Entry]) -> Option<String> {
        let bare = Vec::from_iter(entries.iter().map(|(entry, _)| entry.clone()));
        let in_flow = self.root.as_ref().filter(|root| root.is_flow());
        Some(match (self.list(), in_flow) {
            (Some((_, list)), _) if list.is_flow() && !list.children.is_empty() => {
                self.after_last(list, &bare)?
            }
            (Some((_, list)), _) if !list.children.is_empty() => {
                let indent = self.indent_at(self.dash_of(&list.children[0])?);
                self.replaced(self.end_of_line(list.bytes.end), &self.block(entries, indent))
            }
            (Some((key, empty)), Some(_)) => self.replaced(empty.bytes.clone(), &self.flow(&bare, key)),
            (Some((key, empty)), None) => {
                let (key, gone) = (key?, self.text[empty.bytes.clone()].trim());
                let end = if gone.is_empty() || gone == ":" { key.bytes.end } else { empty.bytes.end };
                let colon = key.bytes.end + self.text[key.bytes.end..].find(':')? + 1;
                let block = self.block(entries, &format!("{}  ", self.indent_at(key.bytes.start)));
                let mut text = self.replaced(self.end_of_line(end), &block);
                text.replace_range(colon..end.max(colon), "");
                text
            }
            (None, Some(root)) => {
                let member = format!("\"{}\": {}", self.key, self.flow(&bare, root.children.first()));
                match root.children.is_empty() {
                    true => self.replaced(root.bytes.clone(), &format!("{{{member}}}")),
                    false => self.after_last(root, &[member])?,
                }
            }
            (None, None) => {
                let (indent, end) = match &self.root {
                    Some(root) => (self.indent_at(root.children.first()?.bytes.start), root.bytes.end),
                    None => ("", self.text.trim_end().len()),
                };
                let block = self.block(entries, &format!("{indent}  "));
                let gap = if end == 0 { "" } else { self.line_end };
                let closing = if self.text.is_empty() { self.line_end } else { "" };
                self.replaced(self.end_of_line(end), &format!("{gap}{indent}{}:{block}{closing}", self.key))
            }
        })
    }

    /// The text without one entry, and without the comment on its line.
    pub fn without(&self, index: usize) -> Option<String> {
        let (key, list) = self.list()?;
        let entry = list.children.get(index)?;
        if !list.is_flow() {
            let start = self.start_of_line(self.dash_of(entry)?);
            let end = (self.end_of_line(entry.bytes.end).end + self.line_end.len()).min(self.text.len());
            // A file must hold something.
            let left = if key.is_none() && list.children.len() == 1 { "[]" } else { "" };
            return Some(self.replaced(start..end, left));
        }
        let Range { start, end } = entry.bytes;
        let after = self.text[end..].trim_start_matches([' ', '\t']).strip_prefix(',');
        let end = after.map_or(end, |rest| self.text.len() - rest.trim_start_matches(' ').len());
        let is_alone = self.starts_its_line(start) && self.end_of_line(end).end == end;
        let gone = if is_alone { self.start_of_line(start)..end + self.line_end.len() } else { start..end };
        let mut text = self.replaced(gone, "");
        // JSON allows no comma after the last entry.
        if let Some(earlier) = list.children[..index].last().filter(|_| after.is_none()) {
            let comma = earlier.bytes.end + text[earlier.bytes.end..].find(',')?;
            text.replace_range(comma..=comma, "");
        }
        Some(text)
    }

    /// Adds to a list or a map in brackets: on lines of their own if its last entry has one.
    fn after_last(&self, container: &Spot, entries: &[String]) -> Option<String> {
        let step = if let Form::Map(_) = container.form { 2 } else { 1 };
        let (start, end) =
            (container.children.chunks(step).last()?[0].bytes.start, container.children.last()?.bytes.end);
        let line_end = self.end_of_line(end);
        let gap = match self.starts_its_line(start) {
            true => format!("{}{}", self.line_end, self.indent_at(start)),
            false => " ".to_owned(),
        };
        let added = format!("{gap}{}", entries.join(&format!(",{gap}")));
        if gap == " " || container.bytes.end <= line_end.end {
            return Some(self.replaced(end..end, &format!(",{added}")));
        }
        let mut text = self.replaced(line_end, &added);
        if !self.text[end..].trim_start_matches([' ', '\t']).starts_with(',') {
            text.insert(end, ',');
        }
        Some(text)
    }

    fn block(&self, entries: &[Entry], indent: &str) -> String {
        entries
            .iter()
            .map(|(entry, about)| format!("{}{indent}- {entry}  # {about}", self.line_end))
            .collect()
    }

    /// A new list in brackets, laid out under `key` if that starts a line.
    fn flow(&self, entries: &[String], key: Option<&Spot>) -> String {
        let indent = match key.map(|key| key.bytes.start) {
            Some(start) if self.starts_its_line(start) => self.indent_at(start),
            Some(_) => return format!("[{}]", entries.join(", ")),
            None => "",
        };
        let gap = format!("{}{indent}{}", self.line_end, if indent.is_empty() { "  " } else { indent });
        format!("[{gap}{}{}{indent}]", entries.join(&format!(",{gap}")), self.line_end)
    }

    fn dash_of(&self, entry: &Spot) -> Option<usize> {
        let mut dashes = self.text[..entry.bytes.start].rmatch_indices('-').map(|(at, _)| at);
        dashes.find(|at| self.starts_its_line(*at))
    }

    fn start_of_line(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    fn starts_its_line(&self, at: usize) -> bool {
        self.text[self.start_of_line(at)..at].trim().is_empty()
    }

    fn indent_at(&self, at: usize) -> &'t str {
        let line = &self.text[self.start_of_line(at)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// The empty range before the end of the line on which a value ends.
    fn end_of_line(&self, end: usize) -> Range<usize> {
        // A block of text ends after its last line end.
        let end = self.text[..end].trim_end().len();
        let at = self.text[end..].find(['\r', '\n']).map_or(self.text.len(), |length| end + length);
        at..at
    }

    fn replaced(&self, range: Range<usize>, new: &str) -> String {
        [&self.text[..range.start], new, &self.text[range.end..]].concat()
    }
}

impl Spot {
    fn is_flow(&self) -> bool {
        matches!(self.form, Form::List(StructureStyle::Flow) | Form::Map(StructureStyle::Flow))
    }

    /// A block ends with its last value, while the parser sees its end only at whatever comes next.
    fn closed(mut self, closing: Range<usize>) -> Self {
        let written = self.children.iter().filter(|child| !child.bytes.is_empty());
        let last = written.map(|child| child.bytes.end).max().filter(|_| !self.is_flow());
        self.bytes.end = last.unwrap_or(closing.end);
        self
    }
}
