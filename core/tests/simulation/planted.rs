//! Changes that show in every start of head, most of them inside noise.

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;
use serde_json::{Value, json};

use crate::noise::{self, WORDS, drawn, shuffled, time, uuid};
use crate::service::{Ask, Field};

/// The second argument draws the noise, for each request or once for each process.
type Change = fn(&Ask, &mut TestRng) -> Option<Value>;

const CHANGES: [(&str, Change); 16] = [
    ("a number", |ask, _| Some(json!(ask.pick(17, 1700)))),
    ("a flag", |ask, _| Some(json!(ask.pick(true, false)))),
    ("a stored id", |ask, _| Some(json!(uuid(&mut crate::rng(ask.pick(1, 2)))))),
    ("a lost key", |ask, rng| ask.pick(Some(json!(uuid(rng))), None)),
    ("a type", |ask, rng| Some(ask.pick(json!(rng.random::<u32>()), json!(uuid(rng))))),
    ("a word beside an id", |ask, rng| Some(json!(format!("{} by {}", ask.pick("paid", "open"), uuid(rng))))),
    ("a cost beside a salt", |ask, rng| {
        Some(json!(format!("$2b${}${}", ask.pick(12, 10), drawn(rng, "./ABCDEFGHabcdefgh01234567", 53))))
    }),
    ("a frozen id", |ask, rng| Some(json!(ask.pick(uuid(rng), uuid(&mut crate::rng(0)))))),
    ("an id that is no longer stored", |ask, rng| Some(json!(ask.pick(uuid(&mut crate::rng(0)), uuid(rng))))),
    ("an id's form", |ask, rng| Some(json!(ask.pick(uuid(rng), drawn(rng, "0123456789abcdef", 32))))),
    ("a zone", |ask, _| Some(json!(time("%FT%T.%3fZ", ask.now + ask.pick(0, 5 * 3_600_000))))),
    ("an expiry", |ask, _| Some(json!(ask.now / 1000 + ask.pick(900, 600)))),
    ("an order beside a tie", |ask, rng| {
        let tied = shuffled(rng, WORDS[4..6].to_vec());
        Some(json!(
            [&ask.pick([WORDS[0], WORDS[1], WORDS[2]], [WORDS[2], WORDS[1], WORDS[0]])[..], &tied].concat()
        ))
    }),
    ("a member of a set", |ask, rng| Some(json!(shuffled(rng, WORDS[ask.pick(0, 1)..5].to_vec())))),
    ("a member of a set in a text", |ask, rng| {
        Some(json!(shuffled(rng, WORDS[ask.pick(0, 1)..5].to_vec()).join("; ")))
    }),
    ("an item among adverts", |ask, rng| {
        let mut advert = || json!({"id": rng.random::<u32>(), "kind": "ad"});
        let items = vec![advert(), advert(), ask.pick(json!({"id": 2, "kind": "jam"}), advert())];
        Some(shuffled(rng, items).into())
    }),
];

pub fn any(rng: &mut TestRng) -> (&'static str, Field) {
    let (kind, change) = CHANGES[rng.random_range(0..CHANGES.len())];
    let is_per_process = rng.random_bool(0.5);
    let seed = noise::scoped(rng, is_per_process, |rng| rng.random());
    let field = move |ask: &mut Ask| {
        let mut rng = crate::rng(seed(ask));
        change(ask, &mut rng)
    };
    (kind, Box::new(field))
}
