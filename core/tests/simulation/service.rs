//! A simulated service, and the loop that a host runs around core's experiment.

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;
use samediff_core::document::Json;
use samediff_core::experiment::{Experiment, MANY_SAMPLES, Next, Preparation, Round};
use samediff_core::observation::snapshot::{Entry, Snapshot};
use samediff_core::report::{compare_starts, open_routes};
use samediff_core::sides::{Side, Sides};
use samediff_core::{Format, Options};
use serde_json::{Map, Value};

/// What a field can depend on.
pub struct Ask<'a> {
    pub side: Side,
    /// How often this side was started before, and how often this route was asked before in this start.
    pub start: usize,
    pub turn: usize,
    /// How many starts of either side came before.
    pub earlier_starts: usize,
    /// Whose `setup` ran last, and so whose packages a shared install holds.
    pub installed: Side,
    /// Milliseconds since 1970.
    pub now: i64,
    pub booted_at: i64,
    /// The same in every start between two runs of `setup`.
    pub setup: u64,
    /// The same in every request of a start.
    pub process: u64,
    pub rng: &'a mut TestRng,
}

impl Ask<'_> {
    pub fn pick<T>(&self, base: T, head: T) -> T {
        Sides { base, head }.take(self.side)
    }
}

/// `None` leaves the key out.
pub type Field = Box<dyn Fn(&mut Ask) -> Option<Value>>;

pub struct Status {
    pub is_per_process: bool,
    pub of: Box<dyn Fn(&mut Ask) -> u16>,
}

pub struct Route {
    pub method: &'static str,
    pub path: String,
    pub status: Option<Status>,
    pub fields: Vec<(String, Field)>,
}

pub struct Service {
    pub routes: Vec<Route>,
}

pub struct Run {
    pub report: Value,
    pub starts: Sides<usize>,
    pub setups: Sides<usize>,
    pub rounds: Vec<Round>,
}

struct Host<'h> {
    service: &'h Service,
    rng: &'h mut TestRng,
    now: i64,
    prepared_at: i64,
    starts: Sides<usize>,
    setups: Sides<Vec<u64>>,
    installed: Side,
}

impl Service {
    pub fn run(&self, most_starts: usize, rng: &mut TestRng) -> Run {
        let now = 1_790_000_000_000 + rng.random_range(0..30_000_000_000);
        let setups = Sides::BOTH.map(|_| vec![rng.random()]);
        let mut host = Host {
            service: self,
            rng,
            now,
            prepared_at: now,
            starts: Sides::twice(0),
            setups,
            installed: Side::Base,
        };
        let mut snapshots =
            Sides::BOTH.map(|side| Snapshot { most_starts: Some(most_starts), ..host.start(side, None) });

        let (mut experiment, mut rounds, options) =
            (Experiment::new(most_starts, true), Vec::new(), Options::default());
        loop {
            let round = match experiment.next(&open_routes(snapshots.as_ref(), None, &options)) {
                Next::Done => break,
                Next::ForgetBase => {
                    snapshots.base.restarts.drain(..snapshots.base.restarts.len() - 1);
                    continue;
                }
                Next::Run(round) => round,
            };
            for side in Experiment::order(rounds.len() + 1).filter(|side| round.starts[*side].is_some()) {
                snapshots[side].restarts.push(host.start(side, Some(&round)));
            }
            rounds.push(round);
        }
        let report = compare_starts(snapshots.as_ref(), None, &options).render(Format::Json).parse().unwrap();
        Run { report, starts: host.starts, setups: host.setups.map(|setups| setups.len()), rounds }
    }
}

impl Host<'_> {
    fn start(&mut self, side: Side, round: Option<&Round>) -> Snapshot<'static> {
        if round.is_some_and(|round| round.starts[side] == Some(Preparation::SetUpAgain)) {
            self.setups[side].push(self.rng.random());
            self.installed = side;
        } else if round.is_none() {
            self.installed = side;
        }
        self.now += self.rng.random_range(20..500);
        let (booted_at, process) = (self.now, self.rng.random());
        self.now += self.rng.random_range(50..4000);

        let asked = &self.service.routes[..round.map_or(self.service.routes.len(), |round| round.routes)];
        let mut routes = Vec::new();
        for (index, route) in asked.iter().enumerate() {
            let turns = match route.method {
                "POST" => 1,
                _ if round.is_some_and(|round| round.repeated.contains(&index)) => MANY_SAMPLES as usize,
                _ => 3,
            };
            let mut samples: Vec<_> =
                (0..turns).map(|turn| self.reply(route, side, turn, booted_at, process)).collect();
            let first = samples.remove(0);
            routes.push(Entry {
                method: route.method.to_owned(),
                path: Some(route.path.clone()),
                samples,
                ..first
            });
        }
        self.starts[side] += 1;
        Snapshot {
            format_version: Some(2),
            prepared_at: Some(self.prepared_at),
            fresh_setups: Some(self.setups[side].len() - 1),
            routes,
            ..Snapshot::default()
        }
    }

    fn reply(
        &mut self,
        route: &Route,
        side: Side,
        turn: usize,
        booted_at: i64,
        process: u64,
    ) -> Entry<'static> {
        let sent_at = self.now;
        self.now += self.rng.random_range(1..60);
        let (start, setup, now) = (self.starts[side], *self.setups[side].last().unwrap(), self.now);
        let (earlier_starts, installed) = (self.starts.base + self.starts.head, self.installed);
        let mut ask = Ask {
            side,
            start,
            turn,
            earlier_starts,
            installed,
            now,
            booted_at,
            setup,
            process,
            rng: self.rng,
        };

        let status = route.status.as_ref().map_or(200, |status| (status.of)(&mut ask));
        let fields = route.fields.iter().filter(|_| status < 400);
        let body: Map<_, _> =
            fields.filter_map(|(name, field)| Some((name.clone(), field(&mut ask)?))).collect();
        self.now += 1;
        Entry {
            sent_at: Some(sent_at),
            received_at: Some(self.now),
            status: Some(status),
            content_type: Some("application/json".to_owned()),
            body: Some(Json::of(&body).into()),
            ..Entry::default()
        }
    }
}

/// `kind: summary` for each cause that the route shows.
pub fn causes_on(report: &Value, route: &str) -> Vec<String> {
    let shows =
        |cause: &&Value| cause["places"].as_array().unwrap().iter().any(|place| place["item"] == route);
    let causes = report["causes"].as_array().unwrap().iter().filter(shows);
    causes
        .map(|it| format!("{}: {}", it["kind"].as_str().unwrap(), it["summary"].as_str().unwrap()))
        .collect()
}
