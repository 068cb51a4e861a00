//! Users' text as markdown that shows it and does nothing else.
//!
//! Backslashes do not stop a forge from linking `@name`, `#12` or an address. A code span does.

use crate::words::printable;

fn fence_for(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

pub(super) fn code(text: &str) -> String {
    let text = printable(text);
    let fence = fence_for(&text, 1);
    let pad =
        if text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// `lines` hold no control characters.
pub(super) fn block(language: &str, lines: &[String]) -> String {
    let text = lines.join("\n");
    let fence = fence_for(&text, 3);
    format!("{fence}{language}\n{text}\n{fence}\n")
}

/// Plain words stay plain, and each word that markdown or a forge would act on becomes a code span.
/// It must not start a line.
pub(super) fn words(text: &str) -> String {
    let acts = |word: &str| {
        word.contains(['\\', '`', '*', '_', '[', ']', '<', '>', '&', '|', '~', '#', '@', '$', '!'])
            || word.to_ascii_lowercase().contains("www.")
            || word.trim_end_matches(':').contains(':')
            || (word.starts_with(':') && word.len() > 1)
    };
    let word = |word| if acts(word) { code(word) } else { word.to_owned() };
    printable(text.trim()).split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// A sentence of our own, in which a pair of backticks marks code.
pub(super) fn sentence(text: &str) -> String {
    let pieces: Vec<_> = text.split('`').collect();
    if pieces.len() % 2 == 0 || pieces[1..].iter().rev().skip(1).any(|piece| piece.trim().is_empty()) {
        return words(text);
    }
    let mut line = String::new();
    for (index, piece) in pieces.into_iter().enumerate().filter(|(_, piece)| !piece.trim().is_empty()) {
        let piece = if index % 2 == 1 { code(piece) } else { words(piece) };
        // Two code spans must not touch, and punctuation follows its word.
        if !line.is_empty() && !line.ends_with('(') && !piece.starts_with([',', '.', ';', ':', ')']) {
            line.push(' ');
        }
        line.push_str(&piece);
    }
    line
}

/// `summary` is our own text.
pub(super) fn folded(summary: &str, content: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{content}\n</details>\n\n")
}
