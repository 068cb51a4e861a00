//! How many starts a run takes, and what it makes of sides that go down or turn a user away.

use samediff_core::explore::Writes;
use samediff_core::sides::Side;
use serde_json::{Value, json};

use crate::fake::{Call, Plan, Process, Reply};
use crate::notes::{contract, counter, process};

const MOST_STARTS: usize = 24;

fn plan() -> Plan {
    Plan::new(contract(), 400)
}

/// Head's replies pass through `change`.
fn changed(change: fn(&Call, Reply) -> Reply) -> impl Fn(Side, &mut fastrand::Rng) -> Process {
    move |side, _| {
        process(counter(), move |call, reply| if side == Side::Head { change(call, reply) } else { reply })
    }
}

fn random_ids(rng: &mut fastrand::Rng) -> impl FnMut() -> String + use<> {
    let mut rng = rng.fork();
    move || (0..8).map(|_| rng.alphanumeric()).collect()
}

#[test]
fn a_green_run_takes_three_starts_or_two_if_the_data_is_disposable() {
    let service = changed(|_, reply| reply);
    let run = plan().run(&service);
    run.assert_green();
    assert_eq!(run.fake.starts, 3);
    assert!(run.fake.calls.head.len() <= 440, "{}", run.fake.calls.head.len());

    let mut disposable = plan();
    disposable.settings.writes = Writes::Anything;
    assert_eq!(disposable.run(&service).fake.starts, 2);
}

#[test]
fn ids_that_each_side_draws_cost_no_further_start() {
    let run = plan().run(&|_, rng| process(random_ids(rng), |_, reply| reply));
    run.assert_green();
    assert_eq!(run.fake.starts, 3);
}

#[test]
fn many_causes_share_one_set_of_starts() {
    let service = changed(|call, reply| match (call.method.as_str(), reply) {
        (_, Reply::Json(409, _)) => Reply::Json(200, json!({})),
        (_, Reply::Json(422, body)) => Reply::Json(400, body),
        (_, Reply::Json(400, _)) => Reply::Json(400, json!({"error": "size"})),
        ("GET", Reply::Json(200, body)) if body.get("count").is_some() => {
            Reply::Json(200, json!({"total": body["count"]}))
        }
        ("DELETE", Reply::Json(200, body)) => Reply::WithHeader(200, body, "warning", "gone".to_owned()),
        (_, reply) => reply,
    });
    for takes_turns in [false, true] {
        let run = Plan { takes_turns, ..plan() }.run(&service);
        assert_eq!(run.causes().len(), 6, "{:#?}", run.causes());
        assert!(run.fake.starts <= MOST_STARTS, "{}", run.fake.starts);
    }
}

#[test]
fn one_changed_line_is_one_cause_wherever_it_shows() {
    let service = changed(|_, reply| match reply {
        Reply::Json(status @ (404 | 409), _) => Reply::Json(status, json!({"problem": status})),
        Reply::Json(400 | 422, _) => Reply::Json(500, Value::Null),
        reply => reply,
    });
    assert!(plan().run(&service).causes().len() > 1);
    let diff = "diff --git a a\n--- app.py\n+++ app.py\n@@ -1 +1 @@\n-refuse(why)\n+refuse()\n".to_owned();
    assert_eq!(Plan { diff, ..plan() }.run(&service).causes().len(), 1);
}

#[test]
fn a_reproducer_has_only_the_steps_that_it_needs() {
    let service = |side, rng: &mut fastrand::Rng| {
        process(random_ids(rng), move |_, reply| match reply {
            Reply::Json(409, body) if side == Side::Head => Reply::Json(423, body),
            reply => reply,
        })
    };
    let run = plan().run(&service);
    assert_eq!(run.causes(), ["POST /notes/{id}/pin: status: 409 → 423"]);
    assert!(
        run.report["causes"][0]["reproducer"]["routes"].as_array().unwrap().len() <= 4,
        "{:#}",
        run.report["causes"][0]
    );
}

#[test]
fn a_crash_is_blamed_on_the_request_that_caused_it_and_not_on_the_next() {
    let service = changed(|call, reply| match reply {
        Reply::Json(200, body) if call.path == "/stats" => Reply::Exit(Some(body)),
        reply => reply,
    });
    let run = plan().run(&service);
    assert!(
        matches!(&run.causes()[..], [cause] if cause.starts_with("GET /stats: error")),
        "{:?}",
        run.causes()
    );
    assert!(run.fake.starts <= MOST_STARTS, "{}", run.fake.starts);
}

#[test]
fn a_head_that_hangs_is_given_up_on() {
    let service = changed(|_, _| Reply::Hang);
    let run = plan().run(&service);
    assert!(run.causes()[0].contains("timeout"), "{:?}", run.causes());
    assert!(run.fake.calls.head.len() < 30, "{}", run.fake.calls.head.len());
}

#[test]
fn a_request_that_brings_both_sides_down_is_no_change() {
    let run = plan().run(&|_, _| {
        process(
            counter(),
            |call, reply| if call.get("limit") == Some("0") { Reply::Exit(None) } else { reply },
        )
    });
    run.assert_green();
    assert!(run.report["notes"][0]["text"].as_str().unwrap().starts_with("GET /notes brought base down"));
}

#[test]
fn a_login_that_runs_out_is_renewed_without_a_start() {
    let service = |_, _: &mut fastrand::Rng| {
        let (mut inner, mut left) = (process(counter(), |_, reply| reply), 25);
        Box::new(move |call: &Call| {
            left = if call.method == "LOGIN" { 25 } else { left - i32::from(call.user == "ada") };
            match call.method.as_str() {
                "LOGIN" => Reply::Json(200, json!({})),
                _ if call.user != "ada" || left < 0 => Reply::Json(401, json!({})),
                _ => inner(call),
            }
        }) as Process
    };
    let run = plan().with_users(&["ada"]).run(&service);
    run.assert_green();
    assert_eq!(run.fake.starts, 3);
}

#[test]
fn it_waits_as_long_as_a_rate_limit_says() {
    let service = |_, _: &mut fastrand::Rng| {
        let (mut inner, mut count) = (process(counter(), |_, reply| reply), 0);
        Box::new(move |call: &Call| {
            count += 1;
            if count % 100 == 0 {
                Reply::WithHeader(429, json!({}), "retry-after", "3".to_owned())
            } else {
                inner(call)
            }
        }) as Process
    };
    let run = plan().run(&service);
    run.assert_green();
    assert!((9..=30).contains(&run.fake.waited.as_secs()));
}

#[test]
fn the_time_at_which_each_side_installed_a_file_is_no_cause() {
    for (minute_and_second, causes) in [("00:41", 0), ("30:00", 1)] {
        let service = |side: Side, _: &mut fastrand::Rng| {
            let time = format!(
                "Sat, 02 Jan 2027 10:{} GMT",
                if side == Side::Base { "00:00" } else { minute_and_second }
            );
            Box::new(move |_: &Call| Reply::WithHeader(200, json!({}), "last-modified", time.clone()))
                as Process
        };
        let contract = json!({"openapi": "3.1.0", "paths": {"/logo": {"get": {}}}});
        assert_eq!(Plan::new(contract, 20).run(&service).causes().len(), causes, "{minute_and_second}");
    }
}
