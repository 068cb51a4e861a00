//! Kinds of noise, each drawn anew for every request or once for every process.

use jiff::Timestamp;
use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;
use serde_json::{Map, Value, json};

use crate::service::{Ask, Field, Status};

pub const WORDS: [&str; 12] = [
    "amber", "brave", "clever", "eager", "golden", "humble", "plain", "quiet", "rapid", "sleepy", "white",
    "wise",
];
const BASE62: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const TIME_FORMATS: [&str; 6] = ["%FT%T.%3fZ", "%FT%TZ", "%F %T", "%a, %d %b %Y %T GMT", "%F %R", "%T"];

pub fn drawn(rng: &mut TestRng, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| alphabet.as_bytes()[rng.random_range(0..alphabet.len())] as char).collect()
}

pub fn uuid(rng: &mut TestRng) -> String {
    [8, 4, 4, 4, 12].map(|length| drawn(rng, "0123456789abcdef", length)).join("-")
}

pub fn shuffled<T>(rng: &mut TestRng, mut items: Vec<T>) -> Vec<T> {
    (1..items.len()).rev().for_each(|at| items.swap(at, rng.random_range(0..=at)));
    items
}

pub fn time(format: &str, millis: i64) -> String {
    Timestamp::from_millisecond(millis).unwrap().strftime(format).to_string()
}

/// Draws `value` for each request, or once for each process.
pub fn scoped<T>(
    rng: &mut TestRng,
    is_per_process: bool,
    value: impl Fn(&mut TestRng) -> T + 'static,
) -> Box<dyn Fn(&mut Ask) -> T> {
    let salt: u64 = rng.random();
    Box::new(
        move |ask| if is_per_process { value(&mut crate::rng(ask.process ^ salt)) } else { value(ask.rng) },
    )
}

pub fn flaky_status(rng: &mut TestRng) -> Status {
    let (is_per_process, chance) = (rng.random_bool(0.5), rng.random_range(0.02..0.5));
    let of = scoped(rng, is_per_process, move |rng| if rng.random_bool(chance) { 503 } else { 200 });
    Status { is_per_process, of }
}

pub fn any(rng: &mut TestRng) -> Field {
    let is_per_process = rng.random_bool(0.5);
    match rng.random_range(0..12) {
        0 | 1 => clock(rng, is_per_process),
        2 => counter(rng),
        // A key that a process has or lacks by chance is the one kind that samediff takes for a change.
        3 => {
            let chance = rng.random_range(0.05..0.95);
            scoped(rng, false, move |rng| rng.random_bool(chance).then_some(json!(true)))
        }
        _ => {
            let value = random_value(rng);
            scoped(rng, is_per_process, move |rng| Some(value(rng)))
        }
    }
}

fn random_value(rng: &mut TestRng) -> Box<dyn Fn(&mut TestRng) -> Value> {
    let chance = if rng.random_bool(0.5) { 0.5 } else { rng.random_range(0.05..0.95) };
    let (size, length) = (rng.random_range(2..8), rng.random_range(8..40));
    let word = |rng: &mut TestRng| WORDS[rng.random_range(0..WORDS.len())];
    match rng.random_range(0..17) {
        0 => Box::new(move |rng| json!(rng.random_bool(chance))),
        1 => Box::new(move |rng| json!(if rng.random_bool(chance) { "hit" } else { "miss" })),
        2 => Box::new(move |rng| if rng.random_bool(chance) { json!({"by": "job"}) } else { Value::Null }),
        3 => Box::new(move |rng| json!(WORDS[rng.random_range(0..size)])),
        4 => Box::new(move |rng| json!(format!("{}-{}", word(rng), word(rng)))),
        5 => Box::new(|rng| json!(uuid(rng))),
        6 => Box::new(move |rng| json!(format!("req_{}", drawn(rng, BASE62, length)))),
        7 => Box::new(move |rng| json!(drawn(rng, &format!("{BASE62}+/"), length))),
        8 => Box::new(|rng| json!(format!("$2b$10${}", drawn(rng, &format!("{BASE62}./"), 53)))),
        9 => Box::new(move |rng| json!(u8::from(rng.random_bool(chance)) * rng.random_range(1..3))),
        10 => Box::new(|rng| json!(format!("took {:.2}ms", rng.random_range(0.1..90.0)))),
        11 => Box::new(move |rng| json!(shuffled(rng, WORDS[..size].to_vec()))),
        12 => Box::new(move |rng| {
            json!(format!("must be one of: {}.", shuffled(rng, WORDS[..size].to_vec()).join(", ")))
        }),
        13 => Box::new(move |rng| {
            json!([&WORDS[..3], &shuffled(rng, WORDS[3..3 + size].to_vec()), &WORDS[11..]].concat())
        }),
        14 => Box::new(move |rng| {
            let adverts =
                (0..rng.random_range(1..=size)).map(|_| json!({"id": rng.random::<u32>(), "kind": "ad"}));
            [json!({"id": 1, "kind": "tea"})].into_iter().chain(adverts).collect()
        }),
        15 => Box::new(move |rng| (0..size).map(|_| rng.random_range(0..10)).collect()),
        _ => {
            Box::new(move |rng| (0..size).map(|n| (uuid(rng), json!({"n": n}))).collect::<Map<_, _>>().into())
        }
    }
}

fn counter(rng: &mut TestRng) -> Field {
    let span = [1, 3, 100_000][rng.random_range(0..3)];
    Box::new(move |ask| Some(json!(ask.process % span + ask.turn as u64)))
}

/// The time of the request or of the process's start, in any zone, or an expiry from then.
fn clock(rng: &mut TestRng, is_per_process: bool) -> Field {
    let zone = rng.random_range(-48..=56) * 900_000 * i64::from(rng.random_bool(0.7));
    let shift = zone + [0, 0, 90_000, 3_600_000, 14 * 86_400_000][rng.random_range(0..5)];
    let format = rng.random_range(0..TIME_FORMATS.len() + 2);
    Box::new(move |ask| {
        let millis = shift + if is_per_process { ask.booted_at } else { ask.now };
        Some(match TIME_FORMATS.get(format) {
            Some(format) => json!(time(format, millis)),
            None if format == TIME_FORMATS.len() => json!(millis / 1000),
            None => json!(millis),
        })
    })
}
