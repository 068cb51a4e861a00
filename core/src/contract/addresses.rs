//! Which other files a spec names, and where they lie.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use crate::Input;
use crate::document::{Document, Node};
use crate::words::plain_path;

/// The local files that `file` refers to. Its `path`, and theirs, lead from the main file's folder.
/// The main file's own path is its name without a folder.
pub fn referenced_files(path: &str, file: Input<'_>) -> BTreeSet<String> {
    if !file.text().is_ok_and(|text| may_refer_to_files(&text)) {
        return BTreeSet::new();
    }
    let Ok(document) = Document::read(file) else { return BTreeSet::new() };
    let mut references = Vec::new();
    for (key, value) in document.root().descendants().flat_map(Node::entries) {
        match key {
            "$ref" => references.extend(value.as_str()),
            "discriminator" => {
                let targets = value.get("mapping").into_iter().flat_map(Node::entries);
                references.extend(targets.map(|(_, target)| target.text()).filter(|to| names_a_file(to)));
            }
            "security" => {
                let names = value.items().flat_map(Node::entries).map(|(name, _)| name);
                references.extend(names.filter(|name| is_scheme_reference(name)));
            }
            _ => {}
        }
    }
    let addresses = references.into_iter().filter_map(|reference| reference.split('#').next());
    addresses
        .filter(|address| !address.is_empty() && is_local(address))
        .map(|address| resolve_path(path, &percent_decode_str(address).decode_utf8_lossy()))
        .collect()
}

/// Most specs are one file, and this spares them a second parse.
fn may_refer_to_files(text: &str) -> bool {
    values_of("$ref", text).any(may_name_a_file)
        || values_of("mapping", text).any(maps_to_a_file)
        || may_refer_to_schemes(text)
}

/// From OpenAPI 3.2 on, a security requirement may name its scheme by a URI. A referenced file states no version.
fn may_refer_to_schemes(text: &str) -> bool {
    let is_before_3_2 = |version: &str| {
        let version = version.trim_ascii_start().trim_start_matches(['"', '\'']);
        ["2", "3.0", "3.1"].iter().any(|start| version.starts_with(start))
    };
    let has_pointer = || memchr::memmem::find(text.as_bytes(), b"/securitySchemes/").is_some();
    let mut versions = values_of("openapi", text).chain(values_of("swagger", text));
    values_of("security", text).next().is_some() && (!versions.any(is_before_3_2) || has_pointer())
}

/// Whether a name in a security requirement, if no scheme has it, is meant as a URI.
pub(super) fn is_scheme_reference(name: &str) -> bool {
    name.contains(['#', '/']) || names_a_file(name)
}

/// What follows each use of `key` as a key, up to its next use, so that no text is read twice.
fn values_of<'t>(key: &'static str, text: &'t str) -> impl Iterator<Item = &'t str> {
    let mut uses = memchr::memmem::find_iter(text.as_bytes(), key)
        .filter_map(move |at| {
            let rest = &text[at + key.len()..];
            let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
            Some(text.len() - rest.trim_ascii_start().strip_prefix(':')?.len())
        })
        .peekable();
    std::iter::from_fn(move || Some(&text[uses.next()?..uses.peek().copied().unwrap_or(text.len())]))
}

fn may_name_a_file(reference: &str) -> bool {
    let value = reference.trim_ascii_start().trim_start_matches(['>', '|', '-']).trim_ascii_start();
    match value.as_bytes() {
        [b'"' | b'\'', b'#', ..] | [b'#', b'/', ..] => false,
        // A property that is itself named `$ref` is followed by a schema, not by a path.
        [b'{', ..] => false,
        _ => !value.split_ascii_whitespace().next().is_some_and(|word| word.ends_with(':')),
    }
}

fn maps_to_a_file(mapping: &str) -> bool {
    let names_one = |text: &str| text.split([' ', '\r', '\n', '"', '\'', ',']).any(names_a_file);
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let is_content = |line: &&str| !matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#'));
    match mapping.trim_ascii_start().as_bytes().first() {
        Some(b'{') => mapping.split('}').next().is_some_and(names_one),
        // What an alias or an anchor leads to may stand anywhere.
        Some(b'*' | b'&') => true,
        _ => {
            let mut lines = mapping.lines().skip(1).filter(is_content).peekable();
            let least = lines.peek().map_or(0, |first| indent(first));
            lines.take_while(|line| indent(line) >= least).any(names_one)
        }
    }
}

/// A discriminator's target is a schema's name unless it looks like a file's.
pub(super) fn names_a_file(target: &str) -> bool {
    let address = target.split('#').next().unwrap_or_default();
    [".json", ".yaml", ".yml"].iter().any(|extension| address.ends_with(extension))
}

/// Whether `address` is a relative path, and no URL or absolute path.
pub(super) fn is_local(address: &str) -> bool {
    !address.starts_with(['/', '\\']) && !address.split('/').next().is_some_and(|first| first.contains(':'))
}

/// The path of `relative` as seen from the file at `from`, with `..` left only at its start.
pub fn resolve_path(from: &str, relative: &str) -> String {
    let folder = from.rsplit_once('/').map_or("", |(folder, _)| folder);
    plain_path(&format!("{folder}/{}", relative.replace('\\', "/")))
}

/// `reference` as seen from `base`. Either may be a URI, or a path from the main file's folder.
pub(super) fn resolve_uri(base: &str, reference: &str) -> String {
    let host_end = base.find("://").map(|scheme| scheme + "://".len());
    let (origin, path) =
        base.split_at(host_end.map_or(0, |at| base[at..].find('/').map_or(base.len(), |end| at + end)));
    let path = match reference.strip_prefix('/') {
        Some(absolute) => plain_path(absolute),
        None if is_local(reference) => resolve_path(path, reference),
        None => return reference.to_owned(),
    };
    let (start, end) =
        (if origin.is_empty() { "" } else { "/" }, if reference.ends_with('/') { "/" } else { "" });
    format!("{origin}{start}{path}{end}")
}

#[cfg(test)]
mod tests {
    use super::{may_refer_to_files, referenced_files};
    use crate::Input;

    #[test]
    fn a_file_is_found_however_it_is_named() {
        let inner: String = (0..20).map(|tag| format!("    t{tag}: '#/a'\n")).collect();
        let flow = inner.replace('\n', ",");
        for text in [
            "$ref: cat.yaml".to_owned(),
            "openapi: 3.2.0\nsecurity: [{./cat.yaml: []}]".to_owned(),
            "{\"$ref\"\n:\n\"cat.yaml#/Cat\"}".to_owned(),
            "$ref: >-\n  cat.yaml".to_owned(),
            "$ref: # the cat\n  cat.yaml".to_owned(),
            format!("discriminator:\n  mapping:\n{inner}\n# last\n    cat: cat.yaml\n"),
            format!("discriminator: {{mapping: {{{flow} cat: cat.yaml}}}}"),
            "a: &tags {cat: cat.yaml}\ndiscriminator: {mapping: *tags}".to_owned(),
        ] {
            assert_eq!(
                Vec::from_iter(referenced_files("a", Input::new("a", text.as_bytes()))),
                ["cat.yaml"],
                "{text}"
            );
        }
    }

    #[test]
    fn a_spec_of_one_file_is_not_parsed_to_learn_that() {
        let text = "a: {$ref: '#/b'}\nb:\n  mapping:\n    c: '#/c'\n/mapping/a.json: {$ref: {type: string}}";
        assert!(!may_refer_to_files(text));
    }
}
