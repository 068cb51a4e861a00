//! A text, compared in the most telling way that both sides allow.

use super::finding::Outcome;
use super::samples::{Samples, compare_as};
use super::walk::Context;
use crate::document::Dialect;
use crate::noise::SetAside;
use crate::report::Part;

/// Tries `dialects` in turn, and last compares line by line.
pub(crate) fn compare_text(
    context: Context<'_>,
    part: Part,
    dialects: &[Dialect],
    texts: &Samples<'_, &str>,
) -> Outcome {
    let has_structure = texts.records().iter().all(|text| text.trim_start().starts_with(['{', '[']));
    let mut as_json = dialects.iter().filter(|dialect| dialect.is_json() && has_structure);
    if let Some(outcome) = as_json.find_map(|dialect| compare_as(context, part, *dialect, texts)) {
        return outcome;
    }

    let cleaned = texts.map(|text| context.rules.without_ignored(text));
    let kept = cleaned.map(|(text, _)| &**text);
    let by_lines = || compare_as(context, part, Dialect::Lines, &kept).unwrap_or_default();
    let mut outcome =
        match dialects.iter().filter(|it| !it.is_json()).find_map(|it| compare_as(context, part, *it, &kept))
        {
            // A tree leaves out quotes, letter case and white space, which a caller still receives.
            Some(tree) if tree.findings.is_empty() && (tree.noise.is_empty() || layout_changed(&kept)) => {
                by_lines()
            }
            Some(tree) => tree,
            None => by_lines(),
        };
    let [before, after] = texts.records();
    if let Some(excuse) =
        cleaned.records().into_iter().find_map(|(_, excuse)| excuse.clone()).filter(|_| before != after)
    {
        let differing = before.lines().zip(after.lines()).find(|(a, b)| a != b).unwrap_or_default();
        outcome.noise.push(SetAside::new(excuse, part, "text".to_owned(), differing.into()));
    }
    outcome
}

/// Whether base's samples agree on their white space and quotes, and head's record has others.
fn layout_changed(texts: &Samples<'_, &str>) -> bool {
    let layout = |text: &str| b" \t\r\n\"'".map(|mark| memchr::memchr_iter(mark, text.as_bytes()).count());
    let usual = layout(texts.base[0].value);
    layout(texts.head[0].value) != usual && texts.base[1..].iter().all(|sample| layout(sample.value) == usual)
}
