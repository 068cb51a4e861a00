//! What the experiment asks for, and what it rules, in single cases.

use proptest::prelude::RngExt;
use samediff_core::sides::{Side, Sides};
use serde_json::{Value, json};

use crate::noise::{time, uuid};
use crate::service::{Ask, Route, Run, Service, Status, causes_on};

type Answer = fn(&mut Ask) -> Value;

fn route(method: &'static str, path: &str, value: Answer) -> Route {
    let fields = vec![("it".to_owned(), Box::new(move |ask: &mut Ask| Some(value(ask))) as _)];
    Route { method, path: path.to_owned(), status: None, fields }
}

fn run_of(routes: Vec<Route>) -> Run {
    Service { routes }.run(8, &mut crate::rng(1))
}

fn read(value: Answer) -> Run {
    run_of(vec![route("GET", "/", value)])
}

fn summaries(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|cause| cause["summary"].as_str().unwrap()).collect()
}

#[test]
fn noise_that_shows_within_a_process_needs_no_second_start() {
    let run =
        read(|ask| json!([uuid(ask.rng), time("%FT%T.%3fZ", ask.now), ask.rng.random_range(0.1..9.0), 7]));
    assert_eq!((run.starts, &run.report["verdict"]), (Sides::twice(1), &json!("same")));
}

#[test]
fn a_fresh_id_needs_two_starts_a_lost_key_three_and_a_value_eight() {
    assert_eq!(run_of(vec![route("POST", "/", |ask| json!(uuid(ask.rng)))]).starts, Sides::twice(2));
    assert_eq!(read(|ask| ask.pick(json!({"a": 1}), json!({}))).starts, Sides::twice(3));
    let run = read(|ask| json!(ask.pick(17, 1700)));
    assert_eq!((run.starts, run.setups), (Sides::twice(8), Sides::twice(1)));
    assert_eq!(
        run.report["causes"][0]["starts"],
        json!({"base": {"seen": 0, "of": 8}, "head": {"seen": 8, "of": 8}})
    );
}

#[test]
fn a_replay_ends_with_the_last_open_route_and_names_it() {
    let steady: Answer = |_| json!(1);
    let run = run_of(vec![
        route("GET", "/a", steady),
        route("GET", "/b", |ask| json!(ask.pick(1, 2))),
        route("GET", "/c", steady),
    ]);
    assert!(run.rounds.iter().all(|round| round.routes == 2 && round.settling == ["GET /b: it"]));
}

#[test]
fn what_one_start_in_eight_shows_is_unsettled_and_does_not_fail() {
    let run = read(|ask| json!(ask.side == Side::Head && ask.start == 0));
    assert_eq!(summaries(&run.report["unsettled"]), ["it: false → true"]);
    assert_eq!(run.report["unsettled"][0]["starts"]["head"], json!({"seen": 1, "of": 8}));
    assert!(run.report["headline"].as_str().unwrap().ends_with("; 1 place unsettled"));
    assert_eq!(run.report["exitCode"], 0);
}

#[test]
fn a_larger_allowance_settles_a_coin_that_only_head_tosses() {
    let service = Service {
        routes: vec![route("GET", "/", |ask| json!(ask.side == Side::Head && ask.start % 2 == 0))],
    };
    let run = service.run(30, &mut crate::rng(1));
    assert_eq!(summaries(&run.report["causes"]), ["it became unstable: its value varies"]);
}

#[test]
fn a_short_allowance_calls_a_change_what_never_agreed() {
    let run =
        Service { routes: vec![route("GET", "/", |ask| json!(ask.pick(1, 2)))] }.run(2, &mut crate::rng(1));
    assert_eq!((summaries(&run.report["causes"]), run.starts), (vec!["it: 1 → 2"], Sides::twice(2)));
}

#[test]
fn an_id_that_setup_made_is_noise_once_each_side_was_set_up_again() {
    let run = read(|ask| json!(uuid(&mut crate::rng(ask.setup))));
    assert_eq!((summaries(&run.report["causes"]), run.setups), (vec![], Sides::twice(2)));
    assert!(run.report.get("unsettled").is_none());
}

#[test]
fn two_salts_that_setup_drew_say_nothing_of_the_form_of_a_third() {
    let salt: Answer = |ask| json!(crate::noise::drawn(&mut crate::rng(ask.setup), "ABCDEFabcdef012+/", 6));
    let id: Answer = |ask| json!(uuid(&mut crate::rng(ask.setup)));
    for seed in 0..40 {
        let service = Service {
            routes: vec![route("GET", "/id", id), route("GET", "/salt", salt), route("GET", "/id2", id)],
        };
        assert_eq!(summaries(&service.run(8, &mut crate::rng(seed)).report["causes"]), [""; 0], "{seed}");
    }
}

#[test]
fn an_id_must_be_the_same_id_wherever_it_recurs() {
    fn made(ask: &Ask, number: u64) -> Value {
        json!(uuid(&mut crate::rng(ask.process ^ number)))
    }
    let run = run_of(vec![
        route("POST", "/a", |ask| made(ask, 1)),
        route("POST", "/b", |ask| made(ask, 2)),
        route("GET", "/right", |ask| made(ask, 1)),
        route("GET", "/wrong", |ask| made(ask, ask.pick(2, 1))),
    ]);
    assert_eq!(summaries(&run.report["causes"]), ["it: the it of POST /b → the it of POST /a"]);
    assert_eq!(causes_on(&run.report, "GET /right"), [""; 0]);
}

#[test]
fn what_held_beside_the_noise_is_still_checked() {
    let cases: [(Answer, &str); 10] = [
        (|ask| json!(ask.rng.random_range(1..900) * ask.pick(1, -1)), "→ -"),
        (|ask| json!(ask.rng.random_range(1.0..2.0) * ask.pick(1.0, 1000.0)), "value-changed"),
        (
            |ask| {
                json!(if ask.side == Side::Base { uuid(ask.rng) } else { uuid(&mut crate::rng(ask.process)) })
            },
            "became-constant: it became constant: it is no longer made",
        ),
        (|ask| json!(time("%FT%T.%3fZ", ask.pick(ask.now, ask.booted_at))), "it"),
        (|ask| json!(ask.turn * ask.pick(1, 2)), "value-changed: it: 1 → 2"),
        (|ask| json!(if ask.rng.random() { "hit" } else { ask.pick("miss", "bypass") }), "bypass"),
        (
            |ask| ask.pick([json!({"a": 1}), Value::Null][ask.turn % 2].clone(), Value::Null),
            "it is always null",
        ),
        (|ask| json!(ask.pick(100, [0, 0, 100][ask.turn % 3])), "became-unstable"),
        (
            |ask| json!([{"id": ask.rng.random::<u32>(), "kind": ask.pick("ad", "add")}, {"id": 1}]),
            r#"added {"id":<number>,"kind":"add"}"#,
        ),
        (
            |ask| {
                json!(
                    crate::noise::shuffled(ask.rng, vec!["a x", ask.pick("b y", "b"), ask.pick("c", "c y")])
                        .join("; ")
                )
            },
            "b y",
        ),
    ];
    for (value, expected) in cases {
        let causes = causes_on(&read(value).report, "GET /");
        assert!(causes.iter().any(|cause| cause.contains(expected)), "no `{expected}` in {causes:?}");
    }
}

#[test]
fn a_key_that_only_a_first_visit_gets_is_missed_when_head_never_gives_it() {
    let run =
        read(
            |ask| {
                if ask.turn == 0 && ask.side == Side::Base {
                    json!({"sid": uuid(ask.rng)})
                } else {
                    json!({})
                }
            },
        );
    assert_eq!(summaries(&run.report["causes"]), ["it.sid removed"]);
}

#[test]
fn a_write_that_works_only_in_the_very_first_start_is_not_checked() {
    let of = Box::new(|ask: &mut Ask| if ask.side == Side::Base && ask.start == 0 { 201 } else { 409 });
    let run = run_of(vec![Route {
        status: Some(Status { is_per_process: true, of }),
        ..route("POST", "/", |_| json!(1))
    }]);
    assert_eq!(run.report["verdict"], "not-checked");
    assert!(run.report["notes"].to_string().contains("POST /: 201, then 409"));
}

#[test]
fn a_clock_in_an_unknown_spelling_is_no_change_between_whichever_starts_it_ticks() {
    let spellings: [fn(usize) -> Value; 2] =
        [|ticks| json!(format!("stock-20270101-08184{ticks}")), |ticks| json!(ticks)];
    // It makes base start alone for a while.
    let steady: Answer = |ask| json!(ask.side == Side::Head && ask.start == 0);
    for (most_starts, spell) in [(8, spellings[0]), (8, spellings[1]), (14, spellings[0])] {
        let last = 2 * most_starts + 1;
        let once = (1..=last).map(|at| vec![at]);
        for ticks in once.chain((2..=last).map(|at| vec![1, at])) {
            let name = format!("{ticks:?} of {most_starts}");
            let clock = move |ask: &mut Ask| {
                Some(spell(ticks.iter().filter(|at| **at <= ask.earlier_starts).count()))
            };
            let mut both = route("GET", "/", steady);
            both.fields.push(("clock".to_owned(), Box::new(clock)));
            let run = Service { routes: vec![both] }.run(most_starts, &mut crate::rng(1));
            assert_eq!(summaries(&run.report["causes"]), [""; 0], "{name}");
        }
    }
}

#[test]
fn a_change_is_found_although_each_setup_installs_over_the_other() {
    let run = read(|ask| json!(Sides::new(17, 1700).take(ask.installed)));
    assert_eq!(summaries(&run.report["causes"]), ["it: 17 → 1700"]);

    let run = read(|ask| json!(uuid(&mut crate::rng(Sides::new(ask.process, 1).take(ask.installed)))));
    assert!(causes_on(&run.report, "GET /")[0].starts_with("became-constant"), "{}", run.report);
}

#[test]
fn what_only_head_gives_and_only_to_a_first_visit_was_added() {
    let run =
        read(|ask| if ask.turn == 0 { ask.pick(json!({}), json!({"greeting": "hi"})) } else { json!({}) });
    assert_eq!(summaries(&run.report["causes"]), ["it.greeting added"]);
}
