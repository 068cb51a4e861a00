//! Ids from common generators must be quiet however they happen to be drawn.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use samediff_core::{Format, Input, Options, Snapshots};
use serde_json::{Value, json};

const ROUTES: usize = 300;
const DIGITS: &str = "0123456789";
const SMALL: &str = "abcdefghijklmnopqrstuvwxyz";
const CAPITALS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Each route's reply holds a fresh id. Reads have three samples and writes one.
fn snapshot(method: &str, mut id: impl FnMut() -> String) -> String {
    let mut body = || json!({"ref": format!("see {} here", id())});
    let route = |n: usize| {
        let samples: Vec<_> =
            (0..if method == "GET" { 2 } else { 0 }).map(|_| json!({"body": body()})).collect();
        json!({"method": method, "path": format!("/{n}"), "status": 200, "contentType": "application/json", "body": body(), "samples": samples})
    };
    json!({"formatVersion": 1, "routes": (0..ROUTES).map(route).collect::<Vec<_>>()}).to_string()
}

fn false_alarms(method: &str, alphabet: &str, length: usize) -> Vec<String> {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut id =
        || (0..length).map(|_| alphabet.as_bytes()[rng.random_range(0..alphabet.len())] as char).collect();
    let [before, after] = [(); 2].map(|()| snapshot(method, &mut id));
    let snapshots =
        Snapshots::new(Input::new("before", before.as_bytes()), Input::new("after", after.as_bytes()));
    let report: Value = snapshots.compare(&Options::default()).unwrap().render(Format::Json).parse().unwrap();
    let places =
        report["causes"].as_array().unwrap().iter().flat_map(|cause| cause["places"].as_array().unwrap());
    places.map(|place| format!("{method} {} → {}", place["before"], place["after"])).collect()
}

#[test]
fn fresh_ids_raise_fewer_than_one_alarm_in_a_thousand() {
    let base62 = [DIGITS, SMALL, CAPITALS].concat();
    let generators = [
        (format!("{DIGITS}abcdef"), &[8, 12, 32][..]),
        ([DIGITS, SMALL].concat(), &[8, 11, 25]),
        ([DIGITS, CAPITALS].concat(), &[8, 26]),
        (SMALL.to_owned(), &[16]),
        (format!("{base62}-_"), &[11, 21, 43]),
        (format!("{base62}+/"), &[16, 32]),
        (base62, &[8, 14]),
    ];
    let (mut alarms, mut routes) = (Vec::new(), 0);
    for (alphabet, lengths) in &generators {
        for &length in *lengths {
            alarms.extend(false_alarms("GET", alphabet, length));
            routes += ROUTES;
            // A write has one sample, so an id that can pass for a name or a number needs a second capture.
            if length > 8 && alphabet != SMALL {
                alarms.extend(false_alarms("POST", alphabet, length));
            }
        }
    }
    assert!(1000 * alarms.len() < routes, "{}", alarms.join("\n"));
}
