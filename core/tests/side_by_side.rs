//! The HTML report's side-by-side view shows what the comparison found, and nothing else.

use std::collections::BTreeSet;

use html5gum::{Token, Tokenizer};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use samediff_core::{Format, Input, Options, Report, Snapshots};
use serde_json::{Value, json};

const JSON: &str = "application/json";
const HTML: &str = "text/html";
const CSV: &str = "text/csv";
const TEXT: &str = "text/plain";

/// One reply. `Date` differs by `turn`, so every route has noise.
fn reply(media_type: &str, body: &str, turn: usize) -> Value {
    let kind = if media_type == JSON { "json" } else { "text" };
    let hash =
        format!("{:064x}", body.bytes().fold(0_u64, |all, it| all.wrapping_mul(257).wrapping_add(it.into())));
    let mut reply = json!({
        "status": 200, "contentType": media_type, "redirects": [],
        "headers": {"date": format!("Thu, 01 Jan 2026 00:00:0{turn} GMT")},
        "content": {"kind": kind, "sha256": hash, "size": body.len()},
    });
    match media_type {
        JSON => reply["body"] = body.parse().unwrap(),
        _ => (reply["text"], reply["body"]) = (body.into(), json!({"textHash": hash, "bytes": body.len()})),
    }
    reply
}

/// Of one route, from each side's samples.
fn compare(sides: [Vec<Value>; 2], rules: &Value) -> Report {
    let [before, after] = sides.map(|mut samples| {
        let mut route = samples.remove(0);
        (route["method"], route["path"], route["samples"]) = ("GET".into(), "/".into(), samples.into());
        let time = "2026-01-01T00:00:00Z";
        json!({"formatVersion": 2, "baseUrl": "http://shop", "capturedAt": time, "rules": rules, "routes": [route]})
            .to_string()
    });
    let (before, after) =
        (Input::new("before.json", before.as_bytes()), Input::new("after.json", after.as_bytes()));
    Snapshots::new(before, after).compare(&Options::default()).unwrap()
}

fn compare_bodies(media_type: &str, before: &str, after: &str) -> Report {
    compare([vec![reply(media_type, before, 0)], vec![reply(media_type, after, 1)]], &json!([]))
}

/// What a reader sees in the view.
#[derive(Debug, Default)]
struct View {
    /// The marks that are not folded away.
    removed: Vec<String>,
    added: Vec<String>,
    noise: Vec<String>,
    /// The cells of each row that is not the same on both sides.
    rows: Vec<[String; 2]>,
}

fn view(report: &Report) -> View {
    // A report that was saved shows the same.
    let html = Report::open(Input::new("report.json", report.render(Format::Json).as_bytes()))
        .unwrap()
        .render(Format::Html);
    let section = html.split_once(r#"<section id="side-by-side">"#).expect("a view").1;
    let diff = section.split_once("</section>").unwrap().0.split_once(r#"<div class="diff">"#).unwrap().1;

    let (mut view, mut open) = (View::default(), Vec::new());
    for token in Tokenizer::new(diff).flatten() {
        match token {
            Token::StartTag(tag) => {
                let name = tag.attributes.get(&b"class"[..]).map_or(&tag.name, |class| class);
                open.push(String::from_utf8_lossy(name).into_owned());
                view.rows.extend((name.as_slice() == b"pair").then(Default::default));
            }
            Token::EndTag(_) => _ = open.pop(),
            Token::String(text) => {
                let (text, is_in) =
                    (String::from_utf8_lossy(&text), |name: &str| open.iter().any(|it| it == name));
                for (side, marks, cell, mark) in
                    [(0, &mut view.removed, "before", "del"), (1, &mut view.added, "after", "ins")]
                {
                    if is_in(cell) {
                        view.rows.last_mut().unwrap()[side] += &text;
                    }
                    marks.extend((is_in(mark) && !is_in("details")).then(|| text.to_string()));
                }
                view.noise.extend(is_in("noisy").then(|| text.to_string()));
            }
            _ => {}
        }
    }
    view
}

#[track_caller]
fn assert_marks(report: &Report, removed: &[&str], added: &[&str]) -> View {
    let view = view(report);
    assert!(view.removed == removed && view.added == added, "{view:#?}");
    view
}

#[derive(Clone)]
struct Record {
    name: String,
    state: String,
    /// Its line or row may be marked whole.
    is_on_one_side: bool,
}

fn word(rng: &mut TestRng) -> String {
    let syllable = |_| {
        format!(
            "{}{}",
            &"bdklmnprst"[rng.random_range(0..10)..][..1],
            &"aeiou"[rng.random_range(0..5)..][..1]
        )
    };
    (0..4).map(syllable).collect()
}

fn words<'t>(texts: impl IntoIterator<Item = &'t String>) -> BTreeSet<&'t str> {
    texts
        .into_iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()))
        .filter(|it| it.len() >= 8)
        .collect()
}

/// Each record stands beside a token that is new in every sample.
fn body(media_type: &str, records: &[Record], tokens: &[String]) -> String {
    let rows = records.iter().zip(tokens).map(|(Record { name, state, .. }, token)| match media_type {
        JSON => json!({"name": name, "note": format!("is {state} as of {token}"), "size": 1}).to_string(),
        HTML => format!(r#"<tr data-key="{token}"><td>{name}</td><td>is {state} as of {token}</td></tr>"#),
        CSV => format!("{name},{token},{state},1"),
        _ => format!("job {name} ran as {token} and is {state}"),
    });
    let rows = Vec::from_iter(rows);
    match media_type {
        JSON => format!(r#"{{"jobs": [{}]}}"#, rows.join(",")),
        HTML => format!("<h1>Jobs</h1><table>{}</table>", rows.concat()),
        CSV => format!("name,key,state,size\n{}\n", rows.join("\n")),
        _ => rows.join("\n"),
    }
}

#[test]
fn each_planted_change_is_marked_and_no_noise_beside_it() {
    for (seed, media_type) in (0..40).flat_map(|seed| [JSON, HTML, CSV, TEXT].map(|it| (seed, it))) {
        let rng = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let record =
            |rng: &mut TestRng, is_on_one_side| Record { name: word(rng), state: word(rng), is_on_one_side };
        let base = Vec::from_iter((0..rng.random_range(3..25)).map(|_| record(rng, false)));
        let mut sides = [base.clone(), base];

        // One edit, a record that only one side has, or both.
        let (mut planted, plan) = ([Vec::new(), Vec::new()], rng.random_range(0..3));
        if plan != 0 {
            let at = rng.random_range(0..sides[0].len());
            sides[1][at].state = word(rng);
            planted = [0, 1].map(|side| vec![sides[side][at].state.clone()]);
        }
        if plan != 1 {
            let (side, record) = (rng.random_range(0..2), record(rng, true));
            planted[side].extend([record.name.clone(), record.state.clone()]);
            sides[side].insert(rng.random_range(0..=sides[side].len()), record);
        }

        let mut noise = Vec::new();
        let samples = [0, 1].map(|side| {
            Vec::from_iter((0..3).map(|turn| {
                let tokens = Vec::from_iter(
                    sides[side].iter().map(|_| format!("a1{:030x}", rng.random::<u128>() >> 8)),
                );
                for (record, token) in sides[side].iter().zip(&tokens).filter(|_| turn == 0) {
                    if record.is_on_one_side { &mut planted[side] } else { &mut noise }.push(token.clone());
                }
                reply(media_type, &body(media_type, &sides[side], &tokens), 3 * side + turn)
            }))
        });

        let report = compare(samples, &json!([]));
        let view = view(&report);
        let case = format!("seed {seed}, {media_type}:\n{}", report.render(Format::Text));
        assert_eq!([words(&view.removed), words(&view.added)], planted.each_ref().map(words), "{case}");
        assert_eq!(words(&view.noise), words(&noise), "{case}");
        for record in sides[0].iter().filter(|record| !record.is_on_one_side) {
            let mut rows = view.rows.iter().filter(|row| row.iter().any(|cell| cell.contains(&record.name)));
            assert!(rows.all(|row| row.iter().all(|cell| cell.contains(&record.name))), "{case}");
        }
    }
}

#[test]
fn a_change_that_reads_like_its_old_text_is_no_noise() {
    let retyped = compare_bodies(JSON, r#"{"price": 1200}"#, r#"{"price": "1200"}"#);
    assert_marks(&retyped, &["1200"], &[r#""1200""#]);
    let renamed = compare_bodies(JSON, r#"{"cost": 5, "id": 1}"#, r#"{"price": 5, "id": 1}"#);
    assert_marks(&renamed, &[r#""cost": 5"#], &[r#""price": 5"#]);
    assert_marks(&compare_bodies(HTML, "<p>&pound; 5</p>", "<p>&euro; 5</p>"), &["£"], &["€"]);
    let narrower = compare_bodies(CSV, "id,tax,name\n1,20,ada\n2,30,bob\n", "id,name\n1,ada\n2,bob\n");
    assert_marks(&narrower, &["tax", "20", "30"], &[]);
}

#[test]
fn a_line_that_is_inserted_above_an_edited_one_stands_alone() {
    let report = compare_bodies(
        TEXT,
        "start\nthe total is due now\nend",
        "start\nnew heading\nthe total is paid now\nend",
    );
    let view = assert_marks(&report, &["due"], &["new heading", "paid"]);
    assert!(
        view.rows.contains(&["the total is due now", "the total is paid now"].map(String::from)),
        "{view:#?}"
    );
}

#[test]
fn of_a_logins_headers_only_the_lost_flag_is_marked() {
    let side = |first: usize, flag: &str| {
        Vec::from_iter((first..first + 3).map(|turn| {
            let token = format!("{:x}", 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(turn as u64 + 1));
            let mut reply = reply(JSON, &json!({"token": token}).to_string(), turn);
            reply["headers"]["x-request-id"] = token.clone().into();
            reply["headers"]["set-cookie"] = format!("session={token}; Path=/{flag}").into();
            reply
        }))
    };
    let view = assert_marks(&compare([side(0, "; HttpOnly"), side(3, "")], &json!([])), &["HttpOnly"], &[]);
    assert_eq!(view.noise.len(), 2 * 4, "{view:#?}");
}

#[test]
fn an_item_that_moved_is_marked_at_both_its_places() {
    let report = compare_bodies(JSON, r#"["ada", "bob", "cy", "di"]"#, r#"["bob", "cy", "di", "ada"]"#);
    assert_marks(&report, &[r#""ada""#], &[r#""ada""#]);
}

#[test]
fn what_a_rule_sets_aside_is_not_marked() {
    let rules =
        json!([{"ignore": "$.build", "reason": "varies"}, {"ignoreText": "node-\\w+ ", "reason": "varies"}]);
    let bodies = [
        json!({"build": "a", "note": "node-one says yes"}),
        json!({"build": "b", "note": "node-three says no"}),
    ];
    assert_marks(&compare(bodies.map(|it| vec![reply(JSON, &it.to_string(), 0)]), &rules), &["yes"], &["no"]);
}

#[test]
fn a_change_with_no_place_in_the_text_gets_a_row_of_its_own() {
    assert_marks(&compare_bodies(TEXT, "a\r\nb\r\n", "a\nb\n"), &["CRLF"], &["LF"]);
}

#[test]
fn one_cell_of_a_large_table_is_shown_in_its_row() {
    let table = |price: usize| {
        let row = |at| format!("<tr><td>item {at}</td><td>{}</td></tr>", if at == 2100 { price } else { at });
        format!("<table>{}</table>", String::from_iter((1..3000).map(row)))
    };
    let report = compare_bodies(HTML, &table(2100), &table(1));
    let view = assert_marks(&report, &["2100"], &["1"]);
    assert!(
        view.rows.iter().any(|row| row[1].ends_with("<tr><td>item 2100</td><td>1</td></tr>")),
        "{view:#?}"
    );
    assert!(report.render(Format::Text).contains("table > tr:nth-child(2100) > td: "));
    assert!(report.render(Format::Json).len() < 20_000);
}

#[test]
fn a_layout_that_does_not_fit_its_texts_loses_no_line() {
    let mut saved: Value = compare_bodies(TEXT, "one", "two").render(Format::Json).parse().unwrap();
    let marks = [(0, 1, 99), (0, 0, 1), (99, 5, 2)]
        .map(|(line, start, end)| json!({"line": line, "start": start, "end": end, "kind": "change"}));
    saved["items"][0]["sides"] = json!(["é\nfirst\nsecond", "third"]);
    saved["items"][0]["layout"] = json!({"rows": "+++?", "marks": {"base": marks, "head": marks}});
    let view = view(&Report::open(Input::new("report.json", saved.to_string().as_bytes())).unwrap());
    assert_eq!(view.rows.concat().concat(), "thirdéfirstsecond");
}
