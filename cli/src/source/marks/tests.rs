//! Each snippet runs with the real interpreter or compiler: as it is, with nothing near, and with all of it near.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Arc;

use samediff_core::observation::trace::MarkKind;

use super::*;
use crate::instance::TraceReader;

const ALL: [RangeInclusive<usize>; 1] = [1..=usize::MAX];

/// The way in for `bench/marks`. It marks each file in place.
#[test]
#[ignore = "needs SAMEDIFF_MARK"]
fn marks_the_named_files() {
    let is_near = std::env::var("SAMEDIFF_MARK_NEAR").unwrap() == "all";
    for (number, path) in std::env::split_paths(&std::env::var("SAMEDIFF_MARK").unwrap()).enumerate() {
        let (name, text) = (path.to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        if let Some(marked) = mark(name, &text, number, if is_near { &ALL } else { &[] }, &[]) {
            std::fs::write(&path, marked.text).unwrap();
        } else if Language::of(name).unwrap().parse(&text).is_none_or(|it| it.root_node().has_error()) {
            eprintln!("not parsed, and so not marked: {name}");
        }
    }
}

fn snippet(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/fixtures/marks/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Checks that marks do not change what `command` prints. Returns the comparisons of the first file, each as
/// `Operator FIRST SECOND`.
#[track_caller]
fn compared(files: &[(&str, &str)], command: &str) -> BTreeSet<String> {
    let (mut outputs, mut comparisons) = (Vec::new(), BTreeSet::new());
    for near in [None, Some(&[][..]), Some(&ALL[..])] {
        let folder = tempfile::tempdir().unwrap();
        let mut marks = Vec::new();
        for (number, (name, text)) in files.iter().enumerate() {
            let marked = near
                .filter(|_| Language::of(name).is_some())
                .map(|it| mark(name, text, number, it, &[]).unwrap());
            std::fs::write(folder.path().join(name), marked.as_ref().map_or(*text, |it| &it.text)).unwrap();
            marks.push(marked.map(|it| it.marks).unwrap_or_default());
        }

        let path = folder.path().join("trace");
        let mut reader = TraceReader::open(&path, Arc::new([(0, 0..marks[0].len())].into())).unwrap();
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-ec", command]).current_dir(&folder).env(TRACE_VARIABLE, path).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success() && !printed.is_empty(), "near {near:?}: {printed}");
        outputs.push(printed);

        let trace = reader.take();
        assert_eq!(trace.marks.is_empty(), near.is_none());
        for comparison in trace.comparisons {
            let MarkKind::Comparison(operator) = marks[0][comparison.mark.0].kind else {
                panic!("{comparison:?}")
            };
            let [first, second] = comparison.operands.map(|it| it.as_str().to_owned());
            comparisons.insert(format!("{operator:?} {first} {second}"));
        }
    }
    assert_eq!([&outputs[1], &outputs[2]], [&outputs[0]; 2]);
    comparisons
}

#[track_caller]
fn assert_holds(comparisons: &BTreeSet<String>, expected: &[&str]) {
    for one in expected {
        assert!(comparisons.contains(*one), "no `{one}` in {comparisons:#?}");
    }
}

#[test]
fn python_runs_the_same_and_reports_operands() {
    let text = snippet("python.txt");
    let from_windows = format!("\u{feff}{}", text.replace("    ", "\t").replace('\n', "\r\n"));
    for text in [text, from_windows] {
        let comparisons = compared(&[("a.py", &text)], "python3 -S a.py");
        assert_holds(
            &comparisons,
            &["Order 1 7", "Order 7 10", r#"Equal "b" "a""#, r#"Within "x" ["eur","usd"]"#],
        );
        assert!(!comparisons.contains("Equal 9 1"), "the case is -1");
    }
}

#[test]
fn javascript_runs_the_same_and_reports_operands() {
    let text = snippet("javascript.txt");
    for text in [text.replace('\n', "\r\n"), text] {
        let comparisons = compared(&[("a.js", &text)], "node a.js");
        assert_holds(&comparisons, &["Equal 3 1", r#"Prefix "a" "list""#, r#"Within "x" ["eur","usd"]"#]);
    }
}

#[test]
fn a_pattern_and_a_computed_key_of_a_request_are_reported() {
    let expected = [r#"Matches "ab" "a+""#, r#"Within "k" ["q"]"#];
    let python = "import re\nparams, key = {'q': 1}, 'k'\nprint(re.compile('a+').match(key and 'ab')[0], params.get(key))";
    assert_holds(&compared(&[("a.py", python)], "python3 -S a.py"), &expected);
    let script =
        "const req = {query: {q: 1}}, key = 'k'\nconsole.log(/a+/.test(key && 'ab'), req.query[key])";
    assert_holds(&compared(&[("a.js", script)], "node a.js"), &expected);
    let ruby = "params, key = {'q' => 1}, 'k'\nputs(/a+/.match(key && 'ab'), $~, params[key])";
    assert_holds(&compared(&[("a.rb", ruby)], "ruby a.rb"), &expected);
}

#[test]
fn a_module_in_a_cycle_is_called_before_it_has_run() {
    let first =
        "import './b.mjs'\nexport function early(n) { if (n > 1) return 'big' }\nconsole.log(await 1)";
    let second = "\u{feff}import { early } from './a.mjs'\nconsole.log(early(2))";
    assert_holds(&compared(&[("a.mjs", first), ("b.mjs", second)], "node a.mjs"), &["Order 2 1"]);
}

#[test]
fn typescript_and_checked_javascript_compile_and_run_the_same() {
    let checked = "/** @param {string | number} n */\nexport const size = (n) => n === 'a' ? n.length : 0;";
    let command = "tsc --strict --noUnusedLocals --declaration --experimentalDecorators --allowJs --checkJs \
        --jsx react --target es2020 --module commonjs --lib es2020,dom --skipLibCheck --outDir out a.tsx; node out/a.js";
    let comparisons = compared(&[("a.tsx", &snippet("typescript.txt")), ("b.js", checked)], command);
    assert_holds(&comparisons, &[r#"Equal "square" "circle""#, "Order 2 1"]);
}

#[test]
fn go_compiles_and_runs_the_same_and_reports_operands() {
    let files = [("a.go", &*snippet("go.txt")), ("go.mod", "module a\n\ngo 1.16\n")];
    assert_holds(
        &compared(&files, "go run ."),
        &[
            "Order 21 40",
            r#"Equal "b" "GET""#,
            r#"Equal "b" "gold""#,
            r#"Prefix "x-" "b""#,
            r#"Equal "up" "down""#,
        ],
    );
}

#[test]
fn java_compiles_and_runs_the_same_and_reports_operands() {
    assert_holds(
        &compared(&[("A.java", &snippet("java.txt"))], "java -XX:TieredStopAtLevel=1 A.java"),
        &["Order 7 40", r#"Equal "b" "gold""#, r#"Within "x" ["eur"]"#, "Equal 97 0"],
    );
}

#[test]
fn ruby_runs_the_same_and_reports_operands() {
    let comparisons = compared(&[("a.rb", &snippet("ruby.txt"))], "ruby a.rb");
    assert_holds(&comparisons, &["Order 7 40", r#"Equal "b" "gold""#, r#"Within "x" ["eur","usd"]"#]);
}

#[test]
fn the_text_of_a_mark_has_each_word_and_quoted_text_whole_or_not_at_all() {
    let long = "x".repeat(100);
    for (path, source, expected) in [
        ("a.py", "if a  ==  'open  sesame':\n  pass".to_owned(), "if a == 'open  sesame':".to_owned()),
        ("a.py", format!("{long} = 'correct horse battery staple'"), format!("{long} = …")),
        ("a.py", format!("a = {long}{long}"), "a = …".to_owned()),
        ("a.py", "key = '''first\nsecond'''".to_owned(), "key = …".to_owned()),
        ("a.js", format!("{long} = `correct horse ${{a}} battery staple`"), format!("{long} = …")),
        ("a.js", format!("{long}(/* it's */ 'correct horse battery')"), format!("{long}(/* it's */ …")),
        ("a.rb", format!("{long} = %q(correct horse battery staple)"), format!("{long} = …")),
    ] {
        assert_eq!(mark(path, &source, 0, &ALL, &[]).unwrap().marks[0].text, expected);
    }
}

#[test]
fn a_statement_does_not_claim_the_lines_of_its_callbacks() {
    let source = "later(\n  () => {\n    if (a) {\n      b()\n    } else {\n      c()\n    }\n  },\n  500\n)";
    let marks = mark("a.js", source, 0, &ALL, &[]).unwrap().marks;
    let lines = BTreeSet::from_iter(marks.into_iter().flat_map(|it| it.lines));
    assert_eq!(Vec::from_iter(lines), [1, 2, 3, 4, 6, 9]);
}
