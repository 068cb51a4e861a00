//! Which lines ran, and reading that from a coverage file in LCOV, Cobertura or Go's format.

use std::collections::{BTreeMap, BTreeSet};

use quick_xml::events::{BytesStart, Event};

use crate::words::plain_path;
use crate::{Error, Input};

/// No statement is longer, and a damaged range must not fill the memory.
const LONGEST_BLOCK: usize = 100_000;

/// For each line that could run, whether it did.
pub(crate) type Ran = BTreeMap<usize, bool>;

/// Where the files that a coverage file names may lie.
pub struct Checkout<'c> {
    /// The worktree's folder.
    pub root: &'c str,
    /// The folder in which the service ran, from the root.
    pub project: &'c str,
    /// Every file of the commit, from the root.
    pub files: &'c BTreeSet<String>,
}

/// By path from the top of the repository.
#[derive(Debug, Clone, Default)]
pub struct Lines(pub(crate) BTreeMap<String, Ran>);

/// A coverage file, with paths as it spells them.
#[derive(Default)]
struct Listing {
    files: BTreeMap<String, Ran>,
    /// The folders at which relative paths may start.
    sources: Vec<String>,
    /// Paths start with the name of a module, and not of a folder.
    names_modules: bool,
}

impl Lines {
    /// Adds what one start ran.
    pub fn add(&mut self, file: Input<'_>, checkout: &Checkout<'_>) -> Result<(), Error> {
        let text = file.text()?;
        let listing = match text.trim_start() {
            start if start.starts_with('<') => {
                cobertura(start).map_err(|error| file.error(error.to_string()))?
            }
            start if start.starts_with("mode:") => by_line(file, &text, go_block)?,
            _ => by_line(file, &text, lcov_line)?,
        };
        let Some(example) = listing.files.keys().next() else {
            return Err(file.error("it lists no line; expected LCOV, Cobertura or Go's format"));
        };
        let mut found = listing
            .files
            .iter()
            .filter_map(|(path, ran)| Some((listing.locate(path, checkout)?, ran)))
            .peekable();
        if found.peek().is_none() {
            return Err(file.error(format!("none of its files, such as {example}, is in the commit")));
        }
        if !listing.files.values().flat_map(Ran::values).any(|has_run| *has_run) {
            return Err(file.error("it says that no line ran at all"));
        }
        found.for_each(|(path, ran)| self.add_file(path, ran));
        Ok(())
    }

    #[must_use]
    pub fn union(mut self, other: Self) -> Self {
        for (path, ran) in other.0 {
            self.add_file(path, &ran);
        }
        self
    }

    fn add_file(&mut self, path: String, ran: &Ran) {
        let known = self.0.entry(path).or_default();
        ran.iter().for_each(|(number, did)| *known.entry(*number).or_default() |= did);
    }
}

impl Listing {
    fn note(&mut self, path: &str, number: usize, has_run: bool) {
        if !self.files.contains_key(path) {
            self.files.insert(path.to_owned(), Ran::new());
        }
        if let Some(ran) = self.files.get_mut(path) {
            *ran.entry(number).or_default() |= has_run;
        }
    }

    fn locate(&self, path: &str, checkout: &Checkout<'_>) -> Option<String> {
        let tracked = |path: &str| {
            let inside = match path.strip_prefix(checkout.root) {
                Some(inside) => plain_path(inside),
                None if path.starts_with('/') => return None,
                None => plain_path(&format!("{}/{path}", checkout.project)),
            };
            checkout.files.get(&inside).cloned()
        };
        if self.names_modules {
            let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
            let mut tails = std::iter::once(path).chain(tails);
            return tails.clone().find_map(tracked).or_else(|| tails.find_map(|it| ending_in(it, checkout)));
        }
        let mut in_sources = self.sources.iter().filter(|source| !source.is_empty());
        (in_sources.find_map(|source| tracked(&format!("{source}/{path}"))))
            .or_else(|| tracked(path))
            .or_else(|| ending_in(path, checkout))
    }
}

/// The only file whose path ends like this, as a Java file's does with its package.
fn ending_in(tail: &str, checkout: &Checkout<'_>) -> Option<String> {
    let ends = |file: &&String| {
        file.strip_suffix(tail).is_some_and(|start| start.is_empty() || start.ends_with('/'))
    };
    let mut found = checkout.files.iter().filter(ends);
    found.next().filter(|_| found.next().is_none()).cloned()
}

/// `read` gets the file that the lines before were about, and gives `None` for a line that is damaged.
fn by_line(
    file: Input<'_>,
    text: &str,
    read: fn(&str, &mut String, &mut Listing) -> Option<()>,
) -> Result<Listing, Error> {
    let (mut listing, mut path) = (Listing::default(), String::new());
    for (line, number) in text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()) {
        read(line, &mut path, &mut listing)
            .ok_or_else(|| file.error("this line is damaged").on_line(number))?;
    }
    Ok(listing)
}

fn lcov_line(line: &str, path: &mut String, listing: &mut Listing) -> Option<()> {
    match line.split_once(':') {
        Some(("SF", name)) => name.clone_into(path),
        Some(("DA", numbers)) => {
            let mut numbers = numbers.split(',');
            listing.note(path, numbers.next()?.parse().ok()?, numbers.next()?.parse::<f64>().ok()? > 0.0);
        }
        _ => {}
    }
    Some(())
}

/// `shop/cart.go:12.30,14.2 1 0`: from line 12 to line 14, one statement, which never ran.
fn go_block(line: &str, _: &mut String, listing: &mut Listing) -> Option<()> {
    listing.names_modules = true;
    let (path, block) = line.rsplit_once(':')?;
    if path == "mode" {
        return Some(());
    }
    let numbers =
        block.split(['.', ',', ' ']).map(|number| number.parse().ok()).collect::<Option<Vec<usize>>>()?;
    let [first, _, last, _, _, count] = numbers[..] else { return None };
    (last.checked_sub(first)? <= LONGEST_BLOCK)
        .then(|| (first..=last).for_each(|at| listing.note(path, at, count > 0)))
}

fn cobertura(text: &str) -> Result<Listing, quick_xml::Error> {
    let (mut listing, mut path) = (Listing::default(), String::new());
    let mut reader = quick_xml::Reader::from_str(text);
    let attribute = |element: &BytesStart<'_>, name: &str| {
        let value = element.try_get_attribute(name).ok()??.value;
        Some(quick_xml::escape::unescape(&value).ok()?.into_owned())
    };
    loop {
        match reader.read_event()? {
            Event::Start(element) if element.name().as_ref() == "source" => {
                listing.sources.push(reader.read_text(element.name())?.trim().to_owned());
            }
            Event::Start(element) | Event::Empty(element) => {
                let number = |name| attribute(&element, name)?.parse::<usize>().ok();
                if let Some(name) = attribute(&element, "filename") {
                    path = name;
                } else if let Some((line, hits)) = number("number").zip(number("hits")) {
                    listing.note(&path, line, hits > 0);
                }
            }
            Event::Eof => return Ok(listing),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(texts: &[&str]) -> Result<Vec<(String, Ran)>, Error> {
        let files = ["api/index.js", "api/cart/cart.go", "api/src/com/shop/Cart.java", "index.js"];
        let checkout = Checkout { root: "/w/head", project: "api", files: &files.map(str::to_owned).into() };
        let mut lines = Lines::default();
        texts.iter().try_for_each(|text| lines.add(Input::new("cover", text.as_bytes()), &checkout))?;
        Ok(Vec::from_iter(lines.0))
    }

    #[test]
    fn each_format_finds_its_files_and_starts_add_up() {
        let lcov = "\u{feff}TN:\r\nSF:/w/head/api/index.js\r\nDA:1,3\r\nDA:2,0\r\nDA:3,0\r\nend_of_record\r\n\
            SF:node_modules/x/index.js\nDA:9,1\nSF:/usr/lib/index.js\nDA:9,1\n";
        let go = "mode: set\nexample.com/shop/cart/cart.go:4.2,5.10 2 0\nexample.com/shop/cart/cart.go:3.1,4.2 1 1\n";
        let xml = r#"<coverage><sources><source>/w/head</source></sources><class filename="index.js">
            <line number="7" hits="0"/></class><class filename="com/shop/Cart.java"><line number="1" hits="2"/>
            </class></coverage>"#;
        let expected = [
            ("api/cart/cart.go", vec![(3, true), (4, true), (5, false)]),
            ("api/index.js", vec![(1, true), (2, true), (3, false)]),
            ("api/src/com/shop/Cart.java", vec![(1, true)]),
            ("index.js", vec![(7, false)]),
        ];
        let found = read(&[lcov, "SF:./index.js\nDA:1,0\nDA:2,1\n", go, xml]).unwrap();
        assert_eq!(found, expected.map(|(path, ran)| (path.to_owned(), Ran::from_iter(ran))));
    }

    #[test]
    fn a_file_that_says_nothing_of_the_commit_is_refused() {
        for (text, fault) in [
            ("", "it lists no line"),
            ("{\"total\": 1}", "it lists no line"),
            ("SF:index.js\nDA:x,1", "cover:2"),
            ("mode: set\na.go:1.1,999999999.1 1 1", "damaged"),
            ("SF:index.js\nDA:1,0", "no line ran"),
            ("SF:dist/bundle.js\nDA:1,1", "such as dist/bundle.js"),
        ] {
            let error = read(&[text]).unwrap_err().to_string();
            assert!(error.contains(fault), "{error}");
        }
    }
}
