//! Each format is read back by an independent parser.

use html5gum::{Token, Tokenizer};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::{Format, Input, Report};

const FORMATS: [Format; 7] =
    [Format::Text, Format::Ansi, Format::Markdown, Format::Json, Format::Html, Format::Junit, Format::Sarif];

/// Markup, fences, pipes, mentions, control characters and terminal escapes.
const HOSTILE: [&str; 12] = [
    "<script>alert(1)</script><img src=x onerror=alert(1)>",
    "\"><evil a='b' onclick=\"c\">",
    "</details></summary></testcase>]]><!--",
    "```\n# heading\n````\n~~~",
    "` <evil> `` x",
    "a | b\n--- | ---\n1 | 2",
    "[link](http://evil.test) ![image](http://evil.test/i.png) http://evil.test",
    "**bold** _em_ ~~gone~~ &lt; \\",
    "@someone #12 :smile:",
    "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}2J",
    "\0\u{8}\r\u{b}\u{ffff}\u{202e}",
    "{0} {x}",
];

fn cause(text: &str, number: usize) -> Value {
    let place = json!({
        "item": text, "path": text, "before": text, "after": format!("{text} more"), "leading": text,
        "trailing": text, "folded": [text], "images": {"before": text, "after": text, "marked": text},
    });
    json!({
        "fingerprint": format!("{number:012x}"), "kind": "value-changed", "harm": "value", "part": "body",
        "summary": text, "places": [place], "rule": text, "declared": false,
        "lines": [{"file": text, "first": 1, "last": 2, "side": "after"}],
        "contract": {"location": {"file": text, "line": 7, "side": "after"}, "witness": {text: text}},
    })
}

/// A saved report with `text` wherever a user's text can stand.
fn saved(text: &str) -> Value {
    let mut accepted = cause(text, 2);
    accepted["acceptedBecause"] = text.into();
    let side = json!({"status": "passed", "durationMs": 1, "stdout": text, "stderr": text});
    let probe = json!({
        "id": text, "name": text, "command": text, "status": "changed", "differences": [text],
        "rerunCommand": text, "base": side, "head": side,
        "artifacts": {
            "directory": text, "baseResult": text, "headResult": text, "baseStdout": text,
            "headStdout": text, "baseStderr": text, "headStderr": text,
        },
    });
    let summary = json!({
        "status": "failed", "total": 4, "unchanged": 1, "changed": 1, "skipped": 1, "failed": 1, "durationMs": 1,
        "apiContracts": {
            "total": 0, "passed": 0, "changed": 0, "failed": 0, "breakingChanges": 0, "nonBreakingChanges": 0,
        },
    });
    let nearest = json!({
        "service": text, "operation": text, "reproducer": {"routes": [{"path": text}], "curl": [text]},
        "stoppedAt": {"file": text, "line": 1, "text": text},
    });
    let line = json!({"head": 1, "text": text, "state": "made-a-difference", "cause": text});
    let changed_lines = json!({
        "total": 2, "ran": 1, "missed": [{"file": text, "first": 2, "last": 2, "nearest": nearest}],
        "unmeasured": [text], "untraced": [{"file": text, "codeLines": 1}],
        "diff": [{"file": text, "renamedFrom": text, "hunks": [[line]]}],
    });
    json!({
        "changedLines": changed_lines,
        "tool": "samediff", "version": text, "generatedAt": text, "base": text, "head": text,
        "configSource": text, "summary": summary, "results": [probe], "services": [], "apiContracts": [],
        "formatVersion": 1, "exitCode": 1, "command": "differential", "verdict": "not-checked",
        "headline": "1 changed", "rerunCommand": text,
        "inputs": [{"role": "before", "name": text, "sha256": "ab12"}, {"role": "after", "name": text, "commit": "cd34"}],
        "notes": [{"kind": "warning", "text": text}],
        "causes": [cause(text, 1)], "accepted": [accepted],
        "noise": [{
            "evidence": "rule", "part": "body", "path": text, "why": text, "count": 1, "items": [text],
            "before": text, "after": text,
        }],
        "items": [
            {"name": text, "verdict": "changed", "sides": [text, format!("more\n{text}")]},
            {"name": format!("{text} 2"), "verdict": "not-checked", "reason": format!("{text}\n{text}")},
            {"name": format!("{text} 3"), "verdict": "skipped", "reason": text},
            {"name": format!("{text} 4"), "verdict": "same"},
        ],
        "coverage": {"operations": 2, "missed": [{"operation": text, "changed": true}]},
    })
}

fn open(saved: &Value) -> Report {
    Report::open(Input::new("report.json", saved.to_string().as_bytes())).unwrap()
}

fn render(text: &str, format: Format) -> String {
    open(&saved(text)).render(format)
}

/// The text that must be found again: a hostile string's first line, where it is printable.
fn visible(text: &str) -> String {
    crate::words::printable(text.split('\n').next().unwrap()).into_owned()
}

#[test]
fn no_format_passes_a_control_character_on() {
    for (text, format) in HOSTILE.iter().flat_map(|text| FORMATS.map(|format| (text, format))) {
        let mut output = render(text, format);
        if format == Format::Ansi {
            output =
                regex_lite::Regex::new("\u{1b}\\[[0-9;]*m").unwrap().replace_all(&output, "").into_owned();
        }
        let found = output.chars().find(|&c| (c.is_control() && c != '\n' && c != '\t') || c == '\u{202e}');
        assert_eq!(found, None, "{format:?} with {text:?}");
    }
}

#[test]
fn users_text_stays_text_in_html() {
    let read = |text| {
        let (mut names, mut words) = (std::collections::BTreeSet::new(), Vec::new());
        for token in Tokenizer::new(&render(text, Format::Html)).flatten() {
            match token {
                Token::StartTag(tag) => {
                    names.extend(tag.attributes.into_keys().chain([tag.name]).map(|name| name.to_vec()));
                }
                Token::String(text) => words.extend_from_slice(&text),
                _ => {}
            }
        }
        (names, String::from_utf8(words).unwrap())
    };
    let (harmless, _) = read("plain");
    for text in HOSTILE {
        let (names, words) = read(text);
        assert!(names.is_subset(&harmless), "{text:?} added an element or an attribute");
        assert!(words.contains(&visible(text)), "{text:?} was lost");
        assert_eq!(render(text, Format::Html).matches("<script").count(), 1);
    }
}

#[test]
fn users_text_stays_text_in_markdown() {
    let read = |text| {
        let markdown = render(text, Format::Markdown);
        let (mut structure, mut prose, mut words, mut in_block) =
            (Vec::new(), String::new(), String::new(), false);
        for event in Parser::new_ext(&markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => in_block = true,
                Event::End(TagEnd::CodeBlock) => in_block = false,
                Event::Text(text) if !in_block => (prose, words) = (prose + &text, words + &text),
                Event::Text(text) | Event::Code(text) => words += &text,
                other => structure.push(format!("{other:?}")),
            }
        }
        (structure, prose, words)
    };
    let (harmless, ..) = read("plain");
    for text in HOSTILE {
        let (structure, prose, words) = read(text);
        assert_eq!(structure, harmless, "{text:?}");
        assert!(words.contains(&visible(text)), "{text:?} was lost");
        for linked in ["@someone", "#12", ":smile:", "http://"] {
            assert!(!prose.contains(linked), "a forge would act on {linked}");
        }
    }
}

#[test]
fn junit_has_one_case_for_each_item_and_keeps_users_text() {
    for text in HOSTILE {
        let xml = render(text, Format::Junit);
        let document = roxmltree::Document::parse(&xml).unwrap();
        let named = |name| document.descendants().filter(|node| node.has_tag_name(name)).collect::<Vec<_>>();
        let counts = ["tests", "failures", "errors", "skipped"]
            .map(|key| named("testsuite")[0].attribute(key).unwrap());
        assert_eq!(counts, ["4", "1", "1", "1"]);
        assert_eq!(["testcase", "failure", "error", "skipped"].map(|name| named(name).len()), [4, 1, 1, 1]);
        assert!(named("testcase")[0].attribute("name").unwrap().contains(&visible(text)));
        assert!(named("failure")[0].text().unwrap().contains(&visible(text)));
    }
}

#[test]
fn junit_fails_when_the_run_fails_and_no_item_does() {
    let mut report = saved("plain");
    report["items"] = json!([{"name": "a", "verdict": "same"}]);
    assert!(open(&report).render(Format::Junit).contains(r#"tests="2" failures="0" errors="1""#));
}

#[test]
fn sarif_points_at_file_and_line_and_suppresses_what_was_accepted() {
    let log: Value = serde_json::from_str(&render("origin/main:docs/my api.yaml", Format::Sarif)).unwrap();
    let run = &log["runs"][0];
    let [unchecked, cause, accepted, missed] = &run["results"].as_array().unwrap()[..] else {
        panic!("{run}")
    };
    assert_eq!(missed["locations"][0]["physicalLocation"]["region"]["startLine"], 2);
    assert_eq!(unchecked["ruleId"], "not-checked");
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    assert_eq!([&cause["level"], &accepted["level"]], ["warning", "note"]);
    assert_eq!(
        cause["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "docs/my%20api.yaml"}, "region": {"startLine": 7}})
    );
    assert_eq!(cause["suppressions"], json!([]));
    assert_eq!(accepted["suppressions"][0]["kind"], "external");
}

#[test]
fn sarif_stays_within_what_code_scanning_takes_and_says_what_it_cut() {
    let mut report = saved("plain");
    report["causes"] = (0..5001).map(|number| cause("plain", number)).collect();
    let log: Value = serde_json::from_str(&open(&report).render(Format::Sarif)).unwrap();
    assert_eq!(log["runs"][0]["results"].as_array().unwrap().len(), 5000);
    assert!(log["runs"][0]["invocations"].to_string().contains("4 more results left out"));
}

#[test]
fn sarif_says_that_a_run_failed_if_no_result_does() {
    let mut report = saved("plain");
    report["items"] = json!([{"name": "a", "verdict": "same"}]);
    assert!(open(&report).render(Format::Sarif).contains(r#""executionSuccessful": false"#));
}

#[test]
fn a_saved_report_that_cannot_be_right_is_refused() {
    for (key, value, fault) in
        [("exitCode", 256, "not a samediff report"), ("formatVersion", 99, "99 is newer")]
    {
        let mut report = saved("plain");
        report[key] = value.into();
        let error = Report::open(Input::new("report.json", report.to_string().as_bytes())).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}

#[test]
fn sarif_messages_hold_no_link_and_no_placeholder() {
    let message = |text| {
        let log: Value = serde_json::from_str(&render(text, Format::Sarif)).unwrap();
        log["runs"][0]["results"][1]["message"]["text"].as_str().unwrap().to_owned()
    };
    assert!(message("[a](http://evil.test)").starts_with(r"\[a\](http://evil.test)"));
    assert!(message("items[0] {0}").starts_with("items[0] {{0}}"));
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_cut() {
    let long = "é`".repeat(400);
    let mut report = saved(&long);
    for key in ["notes", "causes", "accepted", "noise", "items", "results", "inputs"] {
        report[key] = report[key].as_array().unwrap().iter().cycle().take(120).cloned().collect();
    }
    let mut report = open(&report);
    let markdown = report.render(Format::Markdown);
    assert!(markdown.len() < 65_536, "{}", markdown.len());
    assert!(markdown.contains("**1. Value changed**") && markdown.contains("Cut to fit a comment"));
    assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
    report.all = true;
    let whole = report.render(Format::Markdown);
    assert!(whole.contains("**120. Value changed**") && !whole.contains("to fit a comment"));
}

#[test]
fn html_marks_changed_words_and_folds_unchanged_lines_of_a_report_without_a_layout() {
    let page = |word| {
        Vec::from_iter((0..40).map(|line| format!("line {line} {}", if line == 20 { word } else { "" })))
            .join("\n")
    };
    let mut report = saved("plain");
    report["items"][0]["sides"] = Value::from(["old", "new"].map::<_, String>(page).to_vec());
    let html = open(&report).render(Format::Html);
    for expected in
        ["line 20 <del>old</del>", "line 20 <ins>new</ins>", "17 unchanged lines", "16 unchanged lines"]
    {
        assert!(html.contains(expected), "{expected}");
    }
}

#[test]
fn every_format_names_the_inputs_hashes_and_commits() {
    for format in [Format::Markdown, Format::Json, Format::Html, Format::Junit, Format::Sarif] {
        let output = render("plain", format);
        assert!(output.contains("ab12") && output.contains("cd34"), "{format:?}");
    }
}
