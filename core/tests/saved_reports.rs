//! A report that is saved and opened again is the same report, byte for byte.

use samediff_core::{FailOn, Format, Input, Options, Report, Snapshots, Spec, compare_json, compare_openapi};

/// More digits than a float holds.
const EXACT: &str = "12345678901234567890123.10";

/// The JSON of `report`, which opening must not change.
fn reopened(report: &Report) -> String {
    let saved = report.render(Format::Json);

    let opened = Report::open(Input::new("report.json", saved.as_bytes())).unwrap();
    assert_eq!(opened.render(Format::Json), saved);
    saved
}

fn input(text: &str) -> Input<'_> {
    Input::new("file.json", text.as_bytes())
}

#[test]
fn documents_keep_exact_numbers_and_nulls() {
    let after = format!(r#"{{"a": {EXACT}, "b": null}}"#);
    let report = compare_json(input(r#"{"a": null}"#), input(&after), &Options::default()).unwrap();
    assert!(reopened(&report).contains(EXACT));
}

#[test]
fn routes_keep_exact_numbers_and_nulls() {
    let snapshot = |status: u16, value: &str| {
        let route = format!(
            r#"{{"method": "GET", "path": "/", "status": {status}, "contentType": "application/json", "body": {{"a": {value}}}}}"#
        );
        format!(
            r#"{{"capturedAt": "2025-01-01T00:00:00Z", "baseUrl": "http://localhost", "routes": [{route}]}}"#
        )
    };
    let (before, after) = (snapshot(200, "null"), snapshot(201, EXACT));
    let report = Snapshots::new(input(&before), input(&after)).compare(&Options::default()).unwrap();
    assert!(reopened(&report).contains(EXACT));
}

#[test]
fn a_null_witness_stays() {
    let spec = |schema: &str| {
        let body = format!(r#"{{"content": {{"application/json": {{"schema": {schema}}}}}}}"#);
        format!(r#"{{"openapi": "3.1.0", "paths": {{"/": {{"post": {{"requestBody": {body}}}}}}}}}"#)
    };
    let base = spec(r#"{"type": ["number", "null"]}"#);
    let head = spec(r#"{"type": "number", "maximum": 5}"#);
    let (base, head) = (Spec::new(input(&base)), Spec::new(input(&head)));
    let report = compare_openapi(&base, &head, FailOn::Any, &Options::default()).unwrap();
    assert!(reopened(&report).contains(r#""witness": null"#));
}
