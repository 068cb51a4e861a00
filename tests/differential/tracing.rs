//! Exploring by what each request runs. No value here stands in the source as a literal.

use serde_json::{Value, json};

use super::safety::{contract, explored};
use super::{Repo, causes};

const ANSWER: &str = "def answer(method, path, body, user):\n";

/// Head has `'new'` in place of `'old'`. A write takes a `count` and a `title`.
fn changed(keys: Value, operations: &[&str], logic: &str) -> Repo {
    let mut all = json!({"explore": {"requests": 400, "writes": true}, "rerun": 2});
    all.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let contract = contract(operations, &json!({"count": {"type": "integer"}, "title": {"type": "string"}}));
    explored(all, [&contract; 2], [logic, &logic.replace("'old'", "'new'")])
}

fn behind(condition: &str) -> String {
    format!(
        "{ANSWER}    if path != '/quotes' or method != 'POST' or type(body.get('count')) is not int:
        return 404, {{}}
    if {condition}:
        return 200, {{'rate': 'old'}}
    return 200, {{'rate': 'usual'}}\n"
    )
}

fn notes(report: &Value) -> String {
    report["notes"].to_string()
}

#[test]
fn the_other_operand_of_a_comparison_is_sent() {
    for condition in [
        "body['count'] == 7 * 191",
        "body['count'] * 25 == 5 ** 5 * 3",
        "len(str(body.get('title'))) == 7 * 11",
        "str(body.get('title')).startswith('ELAS'[::-1])",
        "__import__('re').compile('QX'[::-1] + r'-(?P<n>\\d{3})$').match(str(body.get('title')))",
    ] {
        let report = changed(json!({}), &["POST /quotes"], &behind(condition)).report(&[], 1);
        assert_eq!(causes(&report), ["app: POST /quotes rate: old → new"], "{condition}");
        assert_eq!(report["changedLines"]["ran"], 1, "{condition}");
    }
}

#[test]
fn without_traces_that_value_is_not_found_and_no_line_is_claimed() {
    let report = changed(json!({"trace": false}), &["POST /quotes"], &behind("body['count'] == 7 * 191"))
        .report(&[], 0);
    assert_eq!(report["changedLines"]["ran"].as_u64().unwrap_or(0), 0);
}

const NOTES: &str = "notes = []
def answer(method, path, body, user):
    id = path.split('/')[-1]
    if (method, path) == ('POST', '/notes'):
        notes.append({'title': str(body.get('title')), 'likes': 0})
        return 201, {'id': len(notes)}
    if not path.startswith('/notes/') or not id.isascii() or not id.isdigit() or not 0 < int(id) <= len(notes):
        return 404, {}
    note = notes[int(id) - 1]
    if method == 'POST':
        note['likes'] += 1
        return 200, {}
    return 200, {'id': int(id), 'flag': flag(note)}
def flag(note):
    if CONDITION:
        return 'old'
    return 'none'
";

#[test]
fn what_an_earlier_step_stored_is_changed_and_a_count_is_brought_to_its_limit() {
    for condition in ["'tnegru'[::-1] in note['title']", "note['likes'] > 2 * 17"] {
        let operations = ["POST /notes", "GET /notes/{id}", "POST /notes/{id}"];
        let repo = changed(json!({}), &operations, &NOTES.replace("CONDITION", condition));
        assert_eq!(causes(&repo.report(&[], 1)), ["app: GET /notes/{id} flag: old → new"], "{condition}");
    }
}

#[test]
fn a_line_that_no_request_can_run_is_named_with_what_stops_it_and_ends_the_search_early() {
    // So many operations get the largest budget, of 2,400 requests.
    let reads = Vec::from_iter((0..27).map(|number| format!("GET /page-{number}")));
    let operations = Vec::from_iter(["POST /quotes"].into_iter().chain(reads.iter().map(String::as_str)));
    let repo = changed(json!({"explore": true}), &operations, &behind("user is answer"));
    let report = repo.report(&[], 0);
    let (lines, requests) = (&report["changedLines"], report["requests"].as_u64().unwrap());
    assert_eq!((&lines["ran"], &lines["missed"][0]["first"]), (&json!(0), &json!(5)));
    assert!(
        ["POST /quotes", "if user is answer"].iter().all(|it| lines.to_string().contains(it)),
        "{lines:#}"
    );
    assert!(requests < 2000, "{requests}");
}

#[test]
fn what_a_secret_is_compared_with_is_not_sent() {
    let logic = format!("admin_password = 'emases'[::-1]\n{}", behind("body.get('title') == admin_password"));
    let report = changed(json!({}), &["POST /quotes"], &logic).report(&[], 0);
    assert!(!report.to_string().contains("sesame"));
}

#[test]
fn a_difference_that_only_marked_code_shows_is_no_cause() {
    let logic = format!(
        "import os\n{ANSWER}    return 200, {{'rate': 'old' if 'SAMEDIFF_TRACE' in os.environ else ''}}\n"
    );
    let report = changed(json!({}), &["GET /quotes"], &logic).report(&[], 0);
    assert_eq!((causes(&report).len(), &report["changedLines"]["ran"]), (0, &json!(1)));
}

#[test]
fn a_marked_copy_that_does_not_start_leaves_exploring_to_go_by_replies() {
    let keys = json!({"command": "git diff --quiet && exec python3 -S plain.py"});
    let report = changed(keys, &["POST /quotes"], &behind("body['count'] < 0")).report(&[], 1);
    assert_eq!(causes(&report), ["app: POST /quotes rate: old → new"]);
    assert!(notes(&report).contains("exploring went by replies alone"), "{}", notes(&report));
}

#[test]
fn built_output_is_built_again_with_marks_and_the_cache_keeps_none() {
    let keys = json!({
        "setup": "mkdir -p built && cp plain.py logic.py built/",
        "command": "cd built && cat logic.py >> \"$OUTSIDE/$SAMEDIFF_SIDE-${SAMEDIFF_TRACE:+marked}\" && exec python3 -S plain.py",
    });
    let repo = changed(keys, &["POST /quotes"], &behind("body['count'] == 7 * 191"));
    for _ in 0..2 {
        assert_eq!(causes(&repo.report(&[], 1)), ["app: POST /quotes rate: old → new"]);
    }
    assert!(repo.outside("head-marked").contains("SAMEDIFF_TRACE"));
    assert!(repo.outside("head-").contains("'new'") && !repo.outside("head-").contains("SAMEDIFF_TRACE"));
}

#[test]
fn a_body_that_no_contract_or_refusal_gives_away_is_made_of_the_keys_that_the_code_reads() {
    for otherwise in ["400", "200"] {
        let logic = format!(
            "{ANSWER}    if (method, path) != ('POST', '/orders'):
        return 404, {{}}
    try:
        return 201, {{'rate': 'old', 'price': body['tins'] - 0}}
    except (KeyError, TypeError):
        return {otherwise}, {{}}\n"
        );
        let repo = changed(json!({"openapi": null, "ready": "/"}), &[], &logic);
        assert_eq!(causes(&repo.report(&[], 1)), ["app: POST /orders rate: old → new"], "{otherwise}");
    }
}

#[test]
fn a_difference_that_only_a_list_shows_is_reproduced_by_the_writes_that_ran_the_change() {
    let logic = "marks = []
def answer(method, path, body, user):
    if (method, path) == ('GET', '/marks'):
        return 200, {'last': marks[-1] if len(marks) > 0 else None}
    if (method, path) == ('POST', '/orders') and body.get('count') == 7 * 191:
        marks.append('old')
    return 200, {}
";
    let others = Vec::from_iter((0..8).map(|number| format!("POST /other-{number}")));
    let operations =
        Vec::from_iter(["GET /marks", "POST /orders"].into_iter().chain(others.iter().map(String::as_str)));
    let report = changed(json!({}), &operations, logic).report(&[], 1);

    let steps = report["causes"][0]["reproducer"]["routes"].as_array().unwrap();
    assert!(steps.iter().all(|step| !step["path"].as_str().unwrap().starts_with("/other")), "{steps:#?}");
}
