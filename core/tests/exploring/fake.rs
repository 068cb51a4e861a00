//! An executor whose instances are closures, and the loop that a host runs around exploring.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use samediff_core::document::{Document, Json, Selector};
use samediff_core::experiment::{Confirmation, Experiment, Next};
use samediff_core::explore::{
    Answer, Binding, Brief, Ending, Executor, Request, Settings, StartTrace, Writes, explore,
};
use samediff_core::input::sha256_hex;
use samediff_core::observation::patch::Patch;
use samediff_core::observation::snapshot::{BodyKind, Content, Entry, Snapshot, timeout_error};
use samediff_core::observation::source::{DeclaredRoute, Function, Literal, Role, Source, SourceFile};
use samediff_core::observation::trace::Mark;
use samediff_core::plan::{Route, Standalone, StepId, last_segment};
use samediff_core::report::differential::{Explored, Gap, open_suspects};
use samediff_core::sides::{Side, Sides};
use samediff_core::{Input, Options, Spec};
use serde_json::{Value, json};

/// A request as a service gets it.
#[derive(Debug, Clone)]
pub struct Call {
    pub user: String,
    pub method: String,
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Call {
    pub fn segments(&self) -> Vec<&str> {
        self.path.split('/').skip(1).collect()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.query.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }
}

pub enum Reply {
    Json(u16, Value),
    WithHeader(u16, Value, &'static str, String),
    /// The process ends, after this reply if there is one.
    Exit(Option<Value>),
    Hang,
}

pub type Process = Box<dyn FnMut(&Call) -> Reply>;

/// Makes the process of one start.
pub type Service<'s> = &'s dyn Fn(Side, &mut fastrand::Rng) -> Process;

struct Instance {
    process: Option<Process>,
    is_stuck: bool,
    replies: BTreeMap<StepId, (Answer, Entry<'static>)>,
}

pub struct Fake<'s> {
    service: Service<'s>,
    takes_turns: bool,
    instances: Sides<Option<Instance>>,
    rng: fastrand::Rng,
    pub starts: usize,
    pub calls: Sides<Vec<Call>>,
    pub waited: Duration,
}

impl Executor for Fake<'_> {
    fn takes_turns(&self) -> bool {
        self.takes_turns
    }

    fn is_running(&self, side: Side) -> bool {
        self.instances[side].is_some()
    }

    fn origin(&self, _: Side) -> String {
        "http://127.0.0.1:1".to_owned()
    }

    fn start(&mut self, sides: Sides<bool>) -> Result<(), Gap> {
        assert!(!(self.takes_turns && sides.all(|it| *it)), "both sides were started at once");
        for side in Sides::BOTH {
            if sides[side] {
                let process = Some((self.service)(side, &mut self.rng));
                self.instances[side] = Some(Instance { process, is_stuck: false, replies: BTreeMap::new() });
                self.starts += 1;
            } else if self.takes_turns {
                self.instances[side] = None;
            }
        }
        Ok(())
    }

    fn send(&mut self, batch: Sides<&[Request]>) -> Result<Sides<Vec<Answer>>, Gap> {
        Ok(Sides::BOTH.map(|side| {
            let mut answers: Vec<Answer> = Vec::new();
            for request in batch[side] {
                if !answers.last().is_some_and(Answer::interrupts) {
                    answers.push(self.instances[side].as_mut().unwrap().ask(request, &mut self.calls[side]));
                }
            }
            answers
        }))
    }

    fn record(&mut self, steps: Sides<&[StepId]>) -> Sides<Snapshot<'static>> {
        let unsent = Entry { error: Some("it was not sent".to_owned()), unsent: true, ..Entry::default() };
        Sides::BOTH.map(|side| {
            let entry = |id| {
                self.instances[side]
                    .as_ref()
                    .unwrap()
                    .replies
                    .get(id)
                    .map_or(unsent.clone(), |it| it.1.clone())
            };
            Snapshot {
                format_version: Some(2),
                routes: steps[side].iter().map(entry).collect(),
                ..Snapshot::default()
            }
        })
    }

    fn log_in(&mut self, side: Side, user: &str) -> bool {
        let route = Route {
            user: Some(user.to_owned()),
            method: "LOGIN".to_owned(),
            path: "/".to_owned(),
            ..Route::default()
        };
        self.instances[side]
            .as_mut()
            .unwrap()
            .ask(&Request { route, ..Request::default() }, &mut Vec::new())
            .ending
            .is_success()
    }

    fn is_up(&mut self, side: Side) -> bool {
        self.instances[side].as_ref().is_some_and(|instance| instance.process.is_some())
    }

    fn wait(&mut self, time: Duration) {
        self.waited += time;
    }

    fn has_time_left(&self) -> bool {
        true
    }

    fn marks(&self) -> Option<Sides<Arc<[Mark]>>> {
        None
    }

    fn take_start_trace(&mut self, _: Side) -> Option<StartTrace> {
        None
    }

    fn computed_routes(&self, _: Side) -> Vec<(usize, DeclaredRoute)> {
        Vec::new()
    }

    fn tell_suspect(&mut self, _: &str) {}

    fn standalone(&self, routes: &[Route]) -> Standalone {
        Standalone { routes: routes.to_vec(), requests: routes.to_vec() }
    }
}

impl Instance {
    fn ask(&mut self, request: &Request, calls: &mut Vec<Call>) -> Answer {
        let bound =
            request.bindings.iter().map(|binding| Some((binding.variable.clone(), self.value_of(binding)?)));
        let Some(mut values) = bound.collect::<Option<BTreeMap<_, _>>>() else {
            let Route { name, method, path, .. } = request.route.clone();
            let entry =
                Entry { name, method, path: Some(path), unsent: true, ..entry_of(&Answer::default()) };
            self.replies.extend(request.id.map(|id| (id, (Answer::default(), entry))));
            return Answer::default();
        };
        values.extend(request.values.clone());
        let (route, call) = (&request.route, call_of(&request.route, &values));

        let mut samples = Vec::new();
        for _ in 0..route.repeat.unwrap_or(1) {
            calls.push(call.clone());
            samples.push(Answer { values: values.clone(), ..self.answer(&call) });
        }
        let mut entries = samples.iter().map(entry_of);
        let (first, name, method, path) =
            (entries.next().unwrap(), route.name.clone(), route.method.clone(), Some(route.path.clone()));
        let entry = Entry { name, method, path, samples: entries.collect(), ..first };
        let answer = samples.pop().unwrap();
        self.replies.extend(request.id.map(|id| (id, (answer.clone(), entry))));
        answer
    }

    fn answer(&mut self, call: &Call) -> Answer {
        let ended = |ending| Answer { ending, ..Answer::default() };
        let Some(process) = &mut self.process else { return ended(Ending::Refused) };
        let json = |status, body: Value, header: Option<(&str, String)>| {
            let (media, body) = match body {
                Value::String(page) => ("text/html", page),
                other => ("application/json", other.to_string()),
            };
            let headers = header
                .into_iter()
                .chain([("content-type", media.to_owned())])
                .map(|(name, it)| (name.to_owned(), it))
                .collect();
            Answer { ending: Ending::Status(status), headers, body, ..Answer::default() }
        };
        match if self.is_stuck { Reply::Hang } else { process(call) } {
            Reply::Json(status, body) => json(status, body, None),
            Reply::WithHeader(status, body, name, value) => json(status, body, Some((name, value))),
            Reply::Exit(body) => {
                self.process = None;
                body.map_or(ended(Ending::Closed), |body| json(200, body, None))
            }
            Reply::Hang => {
                self.is_stuck = true;
                ended(Ending::TimedOut)
            }
        }
    }

    fn value_of(&self, Binding { step, extraction, .. }: &Binding) -> Option<Json> {
        let (answer, _) = self.replies.get(step)?;
        match extraction.split_once(':').filter(|_| !extraction.starts_with('$')) {
            Some(("header", name)) => answer.headers.get(name).map(Json::of),
            Some(("cookie", name)) => Some(Json::of(
                answer.headers.get("set-cookie")?.strip_prefix(&format!("{name}="))?.split(';').next()?,
            )),
            Some(("segment", name)) => last_segment(answer.headers.get(name)?),
            Some((_, selector)) => {
                let name = selector.split('"').nth(1)?;
                Some(Json::of(
                    answer.body.split_once(&format!("name=\"{name}\" value=\""))?.1.split('"').next()?,
                ))
            }
            None => {
                let document = Document::from_json(answer.body.as_str()).ok()?;
                Selector::try_from(extraction.clone())
                    .unwrap()
                    .select(document.root())
                    .first()
                    .map(|node| node.to_json())
            }
        }
    }
}

fn call_of(route: &Route, values: &BTreeMap<String, Json>) -> Call {
    let fill = |text: &str| {
        values.iter().fold(text.to_owned(), |text, (name, value)| {
            let placeholder = format!("{{{{vars.{name}}}}}");
            text.replace(&format!("\"{placeholder}\""), value.as_str())
                .replace(&placeholder, &value.to_text())
        })
    };
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let target = fill(&route.path);
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    let pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    Call {
        user: route.user.clone().unwrap_or_default(),
        method: route.method.clone(),
        path: decoded(path),
        query: pairs.map(|(name, value)| (decoded(name), decoded(value))).collect(),
        headers: route.headers.iter().map(|(name, value)| (name.to_lowercase(), fill(value))).collect(),
        body: route
            .body
            .as_ref()
            .or(route.form.as_ref())
            .or(route.multipart.as_ref())
            .map_or(Value::Null, |body| fill(body.as_str()).parse().unwrap_or_default()),
    }
}

fn entry_of(answer: &Answer) -> Entry<'static> {
    let error = match answer.ending {
        Ending::Status(_) => None,
        Ending::TimedOut => Some(timeout_error(Duration::from_secs(10))),
        other => Some(format!("{other:?}")),
    };
    let Some(status) = answer.ending.status() else { return Entry { error, ..Entry::default() } };
    let json = answer.body.parse::<Value>().ok();
    let content = json!({"kind": if json.is_some() { BodyKind::Json } else { BodyKind::Text }, "sha256": sha256_hex(answer.body.as_bytes()), "size": answer.body.len()});
    Entry {
        status: Some(status),
        content_type: Some(answer.header("content-type").to_owned()),
        redirects: Some(Vec::new()),
        headers: Some(answer.headers.clone()),
        content: Some(serde_json::from_value::<Content>(content).unwrap()),
        text: json.is_none().then(|| answer.body.clone()),
        body: Some(
            Json::of(&json.unwrap_or_else(|| json!({"textHash": sha256_hex(answer.body.as_bytes())}))).into(),
        ),
        ..Entry::default()
    }
}

/// A file with one function that has these literals, and routes such as `GET /notes`. The diff changes that function.
pub fn source_with(literals: &[(Role, &str)], routes: &[&str]) -> (Source, String) {
    let literals = literals
        .iter()
        .map(|(role, text)| Literal { text: (*text).to_owned(), line: 2, role: *role })
        .collect();
    let function = Function { name: "handle".to_owned(), lines: 1..=9, literals, uses: Vec::new() };
    let route = |(method, path): (&str, &str)| DeclaredRoute {
        method: Some(method.to_owned()),
        path: path.to_owned(),
        line: 20,
        handlers: Vec::new(),
    };
    let routes = routes.iter().filter_map(|route| route.split_once(' ')).map(route).collect();
    let file = SourceFile {
        path: "app.py".to_owned(),
        functions: [function].into(),
        routes,
        ..SourceFile::default()
    };
    (
        Source { files: vec![file] },
        "diff --git a a\n--- app.py\n+++ app.py\n@@ -3 +3 @@\n-old()\n+new()\n".to_owned(),
    )
}

/// How a service is explored.
pub struct Plan {
    pub contract: Value,
    pub settings: Settings,
    pub diff: String,
    pub source: Source,
    pub routes: Vec<Route>,
    pub takes_turns: bool,
}

impl Plan {
    pub fn new(contract: Value, requests: usize) -> Self {
        let settings = Settings {
            requests: Some(requests),
            seed: 1,
            writes: Writes::OwnData,
            callers: vec![None],
            ..Settings::default()
        };
        Self {
            contract,
            settings,
            diff: String::new(),
            source: Source::default(),
            routes: Vec::new(),
            takes_turns: false,
        }
    }

    pub fn with_users(mut self, users: &[&str]) -> Self {
        self.settings.callers =
            users.iter().chain(&["nobody"]).map(|name| Some((*name).to_owned())).collect();
        self
    }

    pub fn run<'s>(&self, service: Service<'s>) -> Run<'s> {
        let (instances, starts, calls, waited) = Default::default();
        let mut fake = Fake {
            service,
            takes_turns: self.takes_turns,
            instances,
            rng: fastrand::Rng::with_seed(7),
            starts,
            calls,
            waited,
        };
        let (text, options, empty) = (self.contract.to_string(), Options::default(), Snapshot::default());
        let spec = Spec::new(Input::new("api.json", text.as_bytes()));
        let brief = Brief {
            settings: self.settings.clone(),
            contracts: (!self.contract.is_null()).then_some(Sides::twice(&spec)),
            sources: Sides::twice(&self.source),
            logins: &[],
            patch: &Patch::parse(&self.diff),
            routes: &self.routes,
            snapshots: Sides::twice(&empty),
            options: &options,
        };
        let mut confirmation = Confirmation::new(explore(&brief, &mut fake), Vec::new(), 0, false);

        let mut experiment = Experiment::new(8, false);
        loop {
            confirmation.review(None, &options);
            experiment.count_from(confirmation.starts().unwrap_or_default());
            let Next::Run(round) = experiment.next(&open_suspects(&confirmation, &empty, &options)) else {
                break;
            };
            let requests = confirmation.requests(&round);
            for side in Sides::BOTH.into_iter().filter(|side| round.starts[*side].is_some()) {
                fake.start(Sides::placed(side, true, false)).unwrap();
                for request in &requests {
                    fake.send(Sides::placed(side, std::slice::from_ref(request), &[])).unwrap();
                }
                let ids = Vec::from_iter((0..requests.len()).map(StepId));
                confirmation.add(side, fake.record(Sides::placed(side, &ids, &[])).take(side));
            }
        }
        let exploration = confirmation.finish(false, 8);
        let report =
            serde_json::to_value(Explored::new(&exploration, &empty, None, &options).findings()).unwrap();
        Run { report, gaps: exploration.gaps, fake }
    }
}

pub struct Run<'s> {
    pub report: Value,
    pub gaps: Vec<Gap>,
    pub fake: Fake<'s>,
}

impl Run<'_> {
    /// Each with its first place, sorted.
    pub fn causes(&self) -> Vec<String> {
        let cause = |cause: &Value| {
            format!(
                "{}: {}",
                cause["places"][0]["item"].as_str().unwrap(),
                cause["summary"].as_str().unwrap()
            )
        };
        let mut causes = Vec::from_iter(self.report["causes"].as_array().unwrap().iter().map(cause));
        causes.sort();
        causes
    }

    #[track_caller]
    pub fn assert_green(&self) {
        assert_eq!((self.causes(), &self.gaps), (Vec::new(), &Vec::new()));
    }
}
