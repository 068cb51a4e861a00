//! Adds marks to a source file, each of which reports to the trace when it runs.
//!
//! A report is one line, appended to the file that [`TRACE_VARIABLE`] names. A mark writes `NUMBER INDEX`. A comparison
//! writes `NUMBER INDEX SIDE JSON` for each operand. Each marked file carries the code that writes them.

mod comparisons;
pub mod dialects;
mod excerpts;
mod nodes;
mod repeatable;
#[cfg(test)]
mod tests;
mod walk;

use std::ops::RangeInclusive;

use samediff_core::observation::source::Expression;
use samediff_core::observation::trace::Mark;

use super::languages::Language;
use walk::Walk;

pub const TRACE_VARIABLE: &str = "SAMEDIFF_TRACE";
/// They hold only types, and may hold no statement.
const DECLARATION_ENDINGS: [&str; 3] = [".d.ts", ".d.mts", ".d.cts"];

pub struct Marked {
    pub text: String,
    /// The `file` of each is 0, and its `after` counts within this list.
    pub marks: Vec<Mark>,
}

/// `number` names the file in the trace. `near` are the lines of whole functions, or of top-level statements.
/// `route_paths` report their values.
/// There is no result for a file of no known language, with a syntax error, or with nothing to mark.
pub fn mark(
    path: &str,
    text: &str,
    number: usize,
    near: &[RangeInclusive<usize>],
    route_paths: &[Expression],
) -> Option<Marked> {
    if DECLARATION_ENDINGS.iter().any(|it| path.ends_with(it)) {
        return None;
    }

    let language = Language::of(path)?;
    let tree = language.parse(text).filter(|it| !it.root_node().has_error())?;
    Walk::new(language, text, tree.root_node(), number, near, route_paths).file()
}
