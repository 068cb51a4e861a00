use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::document::Json;
use crate::explore::{NearMiss, RanLine, Reach, Stop};
use crate::observation::lines::Lines;
use crate::observation::patch::Patch;
use crate::report::{Cause, Command, Details, Findings, Harm, Part};
use crate::sides::{Side, Sides};
use crate::{Format, Input, Report};

fn lines(files: &[(&str, &[(usize, bool)])]) -> Lines {
    Lines(files.iter().map(|(path, ran)| ((*path).to_owned(), ran.iter().copied().collect())).collect())
}

fn edit(path: &str, body: &str) -> String {
    format!("diff --git a a\n--- {path}\n+++ {path}\n@@ -1 +1 @@\n{body}\n")
}

fn traced(base: Lines, head: Lines) -> Reach {
    Reach { lines: Sides::new(base, head), ..Reach::default() }
}

fn count(diff: &str, reach: &Reach) -> ChangedLines {
    ChangedLines::count(&Patch::parse(diff), Lines::default(), &[("shop", reach)])
}

fn gaps(changed: &ChangedLines) -> Vec<String> {
    changed.gaps().into_iter().map(|gap| gap.text).collect()
}

#[test]
fn a_continuation_counts_with_its_statement_and_a_comment_not_at_all() {
    let diff = [
        edit("a.py", " total = sum(\n+    prices,\n )\n+# why\n+if total:\n+    a()\n+    b()\n+else:"),
        edit("b.py", "+x = 1"),
        edit("c.md", "+words"),
    ];
    let covered = lines(&[("a.py", &[(1, true), (4, false), (5, true), (6, false), (7, false)])]);
    let changed = ChangedLines::count(&Patch::parse(&diff.concat()), covered, &[]);
    assert_eq!(changed.summary(), "ran 2 of the 5 changed lines");
    assert_eq!(gaps(&changed), ["a.py:6-7 never ran", "b.py is not in the coverage file"]);
}

#[test]
fn a_file_that_was_never_loaded_counts_unless_it_is_a_test() {
    let paths = ["jobs.mjs", "tests/listed.js", "tests/loaded.js", "jobs.test.js", "tool.py"];
    let diff = paths.map(|path| edit(path, "+a()\n+  .b()")).concat();
    let covered = lines(&[("tests/listed.js", &[(1, false)]), ("tests/loaded.js", &[(1, true)])]);
    let changed = ChangedLines::count(&Patch::parse(&diff), covered, &[]);
    assert_eq!(changed.summary(), "ran 2 of the 4 changed lines");
    assert_eq!(gaps(&changed), ["jobs.mjs is not in the coverage file"]);
}

#[test]
fn a_line_ran_if_any_service_or_coverage_file_says_so() {
    let diff = edit("a.js", "+--a;\n+b();\n+c();\n+d();\n+type E = 1;") + &edit("b.rs", "+b();");
    let ran = |number| {
        let listed = [1, 2, 3, 4].map(|at| (at, at == number));
        traced(Lines::default(), lines(&[("a.js", &listed)]))
    };
    let covered = lines(&[("a.js", &[(3, true), (5, true)]), ("b.rs", &[(1, true)])]);
    let changed = ChangedLines::count(&Patch::parse(&diff), covered, &[("one", &ran(1)), ("two", &ran(2))]);
    assert_eq!(changed.summary(), "ran 4 of the 5 changed lines");
    assert_eq!(gaps(&changed), ["a.js:4 never ran"]);
}

#[test]
fn deleted_lines_count_by_base_unless_a_statement_takes_their_place() {
    let diff = "diff --git a a\n--- old.py\n+++ new.py\n@@ -1 +1 @@\n-a(1)\n+a(2)\n b()\n-c()\n+# c()\n d()\n-e()\n\
        diff --git b b\n--- gone.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-f()\n";
    let base = lines(&[("old.py", &[(1, true), (3, true), (5, false)]), ("gone.py", &[(1, true)])]);
    let changed = count(diff, &traced(base, lines(&[("new.py", &[(1, true)])])));
    assert_eq!(changed.summary(), "ran 1 of the 1 changed line, and 2 of the 3 deleted lines on base");
    assert_eq!(gaps(&changed), ["old.py:5 never ran on base, and is deleted"]);
    assert_eq!(changed.on_both_sides(), (3, 4));
}

#[test]
fn what_was_not_traced_is_named_and_none_of_its_text_is_kept() {
    let others = ["b.php", "page.html", ".env", ".env.local", "README.md", "tests/a.py"];
    let diff =
        edit("a.py", "+a()") + &others.map(|path| edit(path, "+private")).concat() + &edit("c.rs", "-c()");
    let changed = count(&diff, &traced(Lines::default(), lines(&[("a.py", &[(1, true)])])));
    assert_eq!(changed.summary(), "ran 1 of the 1 changed line; 3 changed files not traced");
    assert_eq!(gaps(&changed), ["b.php is not traced", "page.html is not traced", "c.rs is not traced"]);
    assert_eq!(changed.untraced_code_lines(), 2);
    assert!(!Json::of(&changed).as_str().contains("private"));
}

#[test]
fn the_summary_says_when_there_was_nothing_to_run_or_exploring_stopped() {
    let summary = |path| count(&edit(path, "+x"), &Reach::default()).summary();
    assert_eq!(summary("requirements.txt"), "no changed statement to run");
    assert_eq!(summary("package.json"), "1 changed file not traced");
    let early =
        |ran| ChangedLines { total: 4, ran, ended_at_cause: true, ..ChangedLines::default() }.summary();
    assert_eq!(early(1), "ran 1 of the 4 changed lines, then stopped at a cause");
    assert_eq!(early(4), "ran 4 of the 4 changed lines");
}

#[test]
fn a_large_diff_is_cut_and_keeps_what_never_ran() {
    let diff =
        edit("a.py", "+a()\n".repeat(3000).trim_end()) + &edit("b.py", &format!("+{}", "b".repeat(1001)));
    let changed =
        count(&diff, &traced(Lines::default(), lines(&[("a.py", &[(1, true)]), ("b.py", &[(1, false)])])));
    let cut = changed.clone().with_causes([].iter(), false);
    assert_eq!((&*cut.diff[0].file, cut.diff_lines_left_out), ("b.py", Some(1)));
    assert_eq!(cut.diff[0].hunks[0][0].text, "[a line of over 1,000 bytes]");
    assert_eq!(changed.with_causes([].iter(), true).diff[1].lines().count(), 3000);
}

/// One line made a difference, one ran, and two lie behind a condition. The second cause ran none.
fn shop() -> Report {
    let body = " def order(body):\n-    fee = 0\n+    fee = 490\n+    log(api_key=\"plainword\")\n     if body.coupon == \"SPRING\":\n\
        +        fee = 0\n+        thank()\n     return fee";
    let patch = Patch::parse(
        &(edit("README.md", "+words") + &edit("auth.py", "+# why\n+a()") + &edit("shop.py", body)),
    );
    let head = lines(&[("shop.py", &[(2, true), (3, true), (4, true), (5, false), (6, false)])]);
    let mut reach = traced(lines(&[("shop.py", &[(2, true)])]), head);
    let miss = Arc::new(NearMiss {
        operation: "POST /orders".to_owned(),
        reproducer: Reproducer {
            routes: vec![Json::of(&json!({"path": "/orders"}))],
            curl: vec!["curl \"$BASE_URL/orders\"".to_owned()],
        },
        stop: Stop { file: "shop.py".to_owned(), line: 4, text: "if body.coupon == \"SPRING\":".to_owned() },
    });
    reach.near_misses.extend([5, 6].map(|line| (("shop.py".to_owned(), line), miss.clone())));

    let ran = [Side::Base, Side::Head].map(|side| RanLine { file: "shop.py".to_owned(), side, line: 2 });
    let cause = |fingerprint: &str, lines| Cause {
        fingerprint: fingerprint.to_owned(),
        lines,
        ..Cause::new("value-changed", Harm::Value, Part::Body, "fee: 0 → 490".to_owned(), Vec::new())
    };
    let mut findings = Findings::new(Command::Json);
    findings.causes = vec![cause("aa", CauseLines::of(&ran)), cause("bb", Vec::new())];
    let changed = ChangedLines::count(&patch, Lines::default(), &[("shop", &reach)]);
    findings.changed_lines = Some(changed.with_causes(findings.causes.iter(), false));

    let empty = Input::new("a.json", b"{}");
    let details: Details = crate::compare_json(empty, empty, &crate::Options::default()).unwrap().details;
    let mut report = Report::new(findings, details, 1, false);
    report.point_into(&patch);
    Report::open(Input::new("report.json", report.render(Format::Json).as_bytes())).unwrap()
}

#[test]
fn every_format_says_what_stopped_the_nearest_request() {
    for format in [Format::Text, Format::Markdown, Format::Html, Format::Junit, Format::Sarif] {
        let shown = shop().render(format);
        for expected in ["POST /orders came nearest", "shop.py:4", "if body.coupon =="] {
            assert!(shown.contains(expected), "{expected} in {shown}");
        }
        assert!(!shown.contains("plainword"), "{shown}");
    }
    let saved: Value = serde_json::from_str(&shop().render(Format::Json)).unwrap();
    let nearest = json!({
        "service": "shop", "operation": "POST /orders",
        "reproducer": {"routes": [{"path": "/orders"}], "curl": ["curl \"$BASE_URL/orders\""]},
        "stoppedAt": {"file": "shop.py", "line": 4, "text": "if body.coupon == \"SPRING\":"},
    });
    assert_eq!(
        saved["changedLines"]["missed"],
        json!([{"file": "shop.py", "first": 5, "last": 6, "nearest": nearest}])
    );
}

#[test]
fn a_cause_names_the_lines_that_it_ran_and_no_others() {
    let report = shop();
    for format in [Format::Text, Format::Markdown, Format::Html, Format::Sarif] {
        let shown = report.render(format);
        assert_eq!(
            (shown.matches("Changed lines that it ran").count(), shown.contains("shop.py:2")),
            (1, true)
        );
    }
    let sarif: Value = serde_json::from_str(&report.render(Format::Sarif)).unwrap();
    let spot = |at: usize, list: &str| {
        let place = &sarif["runs"][0]["results"][at][list][0]["physicalLocation"];
        json!([place["artifactLocation"]["uri"], place["region"]["startLine"]])
    };
    assert_eq!(
        [spot(0, "locations"), spot(0, "relatedLocations")],
        [json!(["shop.py", 2]), json!(["shop.py", 2])]
    );
    assert_eq!(
        [spot(1, "locations"), spot(1, "relatedLocations")],
        [json!(["auth.py", 2]), json!([null, null])]
    );

    let changed = report.findings.changed_lines.as_ref().unwrap();
    let states = Vec::from_iter(changed.diff[0].lines().filter_map(|line| line.state));
    let (differed, missed) = (LineState::MadeADifference, LineState::NeverRan);
    assert_eq!(states, [differed, differed, LineState::Ran, missed, missed]);
    assert!(report.render(Format::Html).contains(r##"<a href="#cause-aa">made a difference</a>"##));
}
