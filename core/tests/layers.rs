//! Each of core's modules uses only those that `lib.rs` lists before it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// The words and marks of a source, without its comments and literals.
fn tokens(source: &str) -> Vec<&str> {
    let skipped = r##"//[^\n]*|r#"(?s:.*?)"#|r"[^"]*"|"(?s:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'"##;
    let token = Regex::new(&format!(r"{skipped}|(\w+|::|\S)")).unwrap();
    token.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// The first name of each path that `tokens` start with: `a::b` gives `a`, and `{a::{b}, c}` gives `a` and `c`.
fn first_names<'t>(tokens: &[&'t str]) -> Vec<&'t str> {
    let (mut names, mut depth, mut starts_path) = (Vec::new(), 0, true);
    for &token in tokens {
        match token {
            "{" => depth += 1,
            "}" => depth -= 1,
            name if starts_path => names.push(name),
            _ => {}
        }
        if depth == 0 {
            break;
        }
        starts_path = depth == 1 && matches!(token, "{" | ",");
    }
    names
}

/// What a source takes from the crate's root, which lies `depth` modules above it.
fn root_names(source: &str, depth: usize) -> Vec<&str> {
    let tokens = tokens(source);
    let ways = [vec!["crate", "::"], ["super", "::"].repeat(depth)];
    let paths = (0..tokens.len()).flat_map(|at| ways.iter().map(move |way| (at, way)));
    paths.filter_map(|(at, way)| tokens[at..].strip_prefix(&way[..])).flat_map(first_names).collect()
}

/// Each name at the root, with the place in the order of the module that it is or comes from.
fn ranks(lib: &str) -> BTreeMap<&str, usize> {
    let tokens = tokens(lib);
    let modules = tokens.windows(2).filter(|pair| pair[0] == "mod").map(|pair| pair[1]);
    let mut ranks: BTreeMap<_, _> = modules.zip(0..).collect();
    for statement in tokens.split(|token| *token == ";") {
        let Some(start) = statement.iter().position(|token| *token == "use") else { continue };
        let path = &statement[start + 1..];
        let Some(rank) = path.iter().find_map(|name| ranks.get(name).copied()) else { continue };
        for name in path.iter().filter(|token| token.starts_with(char::is_alphabetic)) {
            ranks.entry(name).or_insert(rank);
        }
    }
    ranks
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| sources(entry.unwrap().path())).collect();
    }
    Vec::from_iter(path.extension().is_some_and(|ending| ending == "rs").then_some(path))
}

#[test]
fn no_module_uses_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    let ranks = ranks(&lib);

    let mut faults = Vec::new();
    for file in sources(root.clone()).into_iter().filter(|file| *file != root.join("lib.rs")) {
        let shown = file.strip_prefix(&root).unwrap();
        let stem = shown.with_extension("");
        let modules: Vec<_> =
            stem.iter().map(|name| name.to_str().unwrap()).filter(|name| *name != "mod").collect();
        for name in root_names(&fs::read_to_string(&file).unwrap(), modules.len()) {
            if ranks.get(name).is_some_and(|rank| *rank > ranks[modules[0]]) {
                faults.push(format!("{} uses crate::{name}", shown.display()));
            }
        }
    }
    faults.sort();
    faults.dedup();
    assert!(
        faults.is_empty(),
        "these use a module that lib.rs lists after their own:\n{}",
        faults.join("\n")
    );
}

#[test]
fn every_way_to_the_root_is_seen() {
    let source = r#"
        use crate::{a::{inner, other}, B};
        use super::super::c;
        use super::sibling;
        // crate::comment
        fn f() { g('"', "crate::text"); crate::d::run() }
    "#;
    assert_eq!(root_names(source, 2), ["a", "B", "c", "d"]);

    let ranks = ranks("mod early; pub mod late; pub use late::{Thing, make};");
    assert_eq!(["early", "late", "Thing", "make"].map(|name| ranks[name]), [0, 1, 1, 1]);
}
