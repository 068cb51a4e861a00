//! The whole loop of `differential` against simulated services, with no socket and no clock.
//!
//! `SAMEDIFF_SERVICES` sets how many services each of the two rates is measured on.

mod noise;
mod planted;
mod scenarios;
mod service;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use service::{Route, Service, causes_on};

const ROUTES: usize = 4;
const FIELDS: usize = 3;

fn rng(seed: u64) -> TestRng {
    let mut bytes = [0; 32];
    bytes[..8].copy_from_slice(&seed.to_le_bytes());
    TestRng::from_seed(RngAlgorithm::ChaCha, &bytes)
}

fn services() -> u64 {
    std::env::var("SAMEDIFF_SERVICES").map_or(60, |count| count.parse().unwrap())
}

/// Each route has `FIELDS` noisy fields, and one route in four a flaky status.
fn noisy_service(rng: &mut TestRng) -> Service {
    let route = |number| {
        let method = if rng.random_bool(0.3) { "POST" } else { "GET" };
        let fields = (0..FIELDS).map(|field| (format!("noise{field}"), noise::any(rng))).collect();
        let status = rng.random_bool(0.25).then(|| noise::flaky_status(rng));
        Route { method, path: format!("/{number}"), status, fields }
    };
    Service { routes: (0..ROUTES).map(route).collect() }
}

#[test]
fn identical_services_raise_an_alarm_in_under_one_of_ten_thousand_places() {
    let (mut places, mut alarms, mut unsettled, mut starts) = (0, Vec::new(), 0, 0);
    for seed in 0..services() {
        let mut rng = rng(seed);
        let service = noisy_service(&mut rng);
        places +=
            service.routes.iter().map(|it| it.fields.len() + usize::from(it.status.is_some())).sum::<usize>();

        let run = service.run(8, &mut rng);
        starts += run.starts.base + run.starts.head;
        unsettled += run.report["unsettled"].as_array().map_or(0, Vec::len);
        for cause in run.report["causes"].as_array().unwrap() {
            alarms.push(format!("seed {seed}: {} {}", cause["summary"], cause["starts"]));
        }
        if run.report["verdict"] == "not-checked" {
            alarms.push(format!("seed {seed}: {}", run.report["notes"]));
        }
        assert!(!run.report["headline"].as_str().unwrap().contains("assumed"));
    }
    let mean = starts as f64 / services() as f64 / 2.0;
    println!(
        "{} alarms and {unsettled} unsettled in {places} places; {mean:.1} starts of each side",
        alarms.len()
    );
    alarms.iter().for_each(|alarm| println!("  {alarm}"));
    assert!(10_000 * alarms.len() < places);
}

#[test]
fn a_change_beside_noise_is_found_in_999_of_a_thousand() {
    let mut missed = Vec::new();
    for seed in 0..services() {
        let mut rng = rng(u64::MAX - seed);
        let mut service = noisy_service(&mut rng);
        let (kind, field) = planted::any(&mut rng);
        let route = &mut service.routes[rng.random_range(0..ROUTES)];
        // Behind a status that fails for a whole start, a change would not show in every start.
        route.status.take_if(|status| route.method == "POST" || status.is_per_process);
        route.fields.push(("planted".to_owned(), field));
        let key = format!("{} {}", route.method, route.path);

        let run = service.run(8, &mut rng);
        if !causes_on(&run.report, &key).iter().any(|cause| cause.contains("planted")) {
            let unsettled = run.report["unsettled"].as_array().into_iter().flatten().map(|it| &it["summary"]);
            missed.push(format!(
                "seed {seed}: {kind} on {key}, {:?}, unsettled {:?}",
                run.starts,
                Vec::from_iter(unsettled)
            ));
        }
    }
    println!("{} missed of {} planted changes", missed.len(), services());
    missed.iter().for_each(|miss| println!("  {miss}"));
    assert!(1000 * missed.len() as u64 <= services());
}
