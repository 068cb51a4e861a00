//! Two documents, split at a NUL, are the same exactly when their values are equal.

#![no_main]

use samediff_core::document::{Document, Node};
use samediff_core::{Format, Input, Options, Verdict, compare_json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((before, after)) = text.split_once('\0') else { return };
    let [before, after] = [before, after].map(|text| Input::new("a.json", text.as_bytes()));
    let Ok(report) = compare_json(before, after, &Options::default()) else { return };
    let [before, after] = [before, after].map(|input| Document::read(input).unwrap());
    let has_repeated_keys = |document: &Document<'_>| {
        let is_shadowed = |object: Node<'_>| {
            object.entries().any(|(key, value)| object.get(key).unwrap().id() != value.id())
        };
        document.root().descendants().any(is_shadowed)
    };
    if !has_repeated_keys(&before) && !has_repeated_keys(&after) {
        assert_eq!(report.verdict() == Verdict::Same, before.root().equals(after.root()));
    }
    for format in [Format::Text, Format::Json, Format::Html, Format::Markdown] {
        report.render(format);
    }
});
