//! The part of a log that tells why a command failed.

use samediff_core::words::{counted, shortened};

const LINES_SHOWN: usize = 20;
const LONGEST_LINE: usize = 300;
/// Languages differ in which end of a stack trace is nearest to the error, so some frames stay at both.
const FRAMES_AT_EACH_END: usize = 2;

/// `file` has the whole log, and is named if something is left out.
pub fn with_end_of_log(fault: &str, log: &str, file: Option<&str>) -> String {
    // Colours mean nothing outside a terminal.
    let log = anstream::adapter::strip_str(log).to_string();
    // In a report, an empty line starts the next fault.
    let whole = Vec::from_iter(log.trim_end().lines().filter(|line| !line.trim().is_empty()));
    if whole.is_empty() {
        return format!("{fault}. Its log is empty.");
    }

    let lines = if whole.len() > LINES_SHOWN { with_short_traces(&whole) } else { owned(&whole) };
    let end = &lines[lines.len().saturating_sub(LINES_SHOWN)..];
    let end = Vec::from_iter(end.iter().map(|line| shortened(line, LONGEST_LINE)));
    let rest = file.filter(|_| end != whole).map(|file| format!("\nThe whole log is in {file}"));
    format!("{fault}. The end of its log:\n{}{}", end.join("\n"), rest.unwrap_or_default())
}

fn owned(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|line| (*line).to_owned()).collect()
}

fn with_short_traces(lines: &[&str]) -> Vec<String> {
    // Most languages indent their frames. PHP numbers them, and Go indents only the file under each function.
    let is_frame = |at: &usize| {
        let is_numbered =
            lines[*at].strip_prefix('#').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let is_above_a_file = lines.get(at + 1).is_some_and(|next| next.starts_with("\t/"));
        lines[*at].starts_with([' ', '\t']) || is_numbered || is_above_a_file
    };

    let mut kept = Vec::new();
    for run in Vec::from_iter(0..lines.len()).chunk_by(|a, b| is_frame(a) && is_frame(b)) {
        let mut run = owned(&lines[run[0]..][..run.len()]);
        if run.len() > 4 * FRAMES_AT_EACH_END {
            let middle = FRAMES_AT_EACH_END..run.len() - FRAMES_AT_EACH_END;
            run.splice(middle.clone(), [format!("    … {}", counted(middle.len(), "more line"))]);
        }
        kept.append(&mut run);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::with_end_of_log;

    #[test]
    fn an_error_is_shown_above_its_long_trace_in_any_language() {
        for frame in [
            "    at f (app.js:1:2)",
            "\tat shop.Main.run(Main.java:3)",
            "#7 app.php(3)",
            "main.f()\n\t/app/main.go:3",
        ] {
            let log = format!("starting\nError: no database\n\n{}", format!("{frame}\n").repeat(60));
            let shown = with_end_of_log("it exited", &log, Some("head.log"));
            assert!(shown.contains("Error: no database") && shown.ends_with("is in head.log"), "{shown}");
        }
    }
}
