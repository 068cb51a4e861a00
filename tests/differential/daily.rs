//! The daily loop: a policy, accepting, one route, and both sides left up.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{LAST_COMMIT, Repo, assert_notes, causes, texts};
use crate::support::{Run, fixture};

/// Notes each request in `$OUTSIDE/asked`. `/me` wants the id that `/login` gives.
fn logic(tier: &str) -> String {
    format!(
        "import os
def answer(path, body):
    print(path, file=open(os.environ['OUTSIDE'] + '/asked', 'a'))
    return {{'id': 'ada'}} if path == '/login' else {{'tier': '{tier}'}} if path in ('/info', '/me/ada') else {{}}"
    )
}

fn two_services(more: Value) -> Repo {
    let service = |name| json!({"name": name, "command": "python3 -S app.py", "rerun": false, "routes": [{"path": "/info"}]});
    let mut config = json!({"services": [service("billing"), service("stock")]});
    config.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let app = std::fs::read_to_string(fixture("around/app.py")).unwrap();
    Repo::with(config, &[("app.py", &app, &app), ("logic.py", &logic("gold"), &logic("iron"))])
}

fn flow() -> Repo {
    let routes = json!([
        {"path": "/login", "extract": {"id": "$.id"}}, {"path": "/other"}, {"method": "POST", "path": "/seed"},
        {"path": "/me/{{vars.id}}"}, {"method": "POST", "path": "/later"},
    ]);
    Repo::serving(json!({"routes": routes, "rerun": false}), &logic("gold"), &logic("iron"))
}

#[test]
fn a_rule_of_any_sort_may_name_its_service() {
    let repo = two_services(json!({}));
    let fingerprint = repo.report(&[], 1)["causes"][0]["fingerprint"].clone();
    for mut rule in [json!({"ignore": "$.tier"}), json!({"accept": fingerprint}), json!({"level": "note"})] {
        (rule["routes"], rule["reason"]) = ("billing: GET /info".into(), "known".into());
        repo.write("rules.json", &json!([rule]).to_string());
        let report = repo.report(&["--rules", "rules.json"], 1);
        assert_eq!(texts(&report["services"], "status"), ["passed", "changed"], "{rule}");

        // The artifacts give each service's verdict by themselves.
        for (service, code) in report["services"].as_array().unwrap().iter().zip([0, 2]) {
            let folder = service["artifactsDirectory"].as_str().unwrap();
            repo.paste(&format!("cd {folder} && samediff compare base.snapshot.json head.snapshot.json"))
                .exits(code);
        }
    }
}

#[test]
fn accept_takes_the_last_run_and_keeps_to_the_service_that_was_seen() {
    let repo = two_services(json!({}));
    repo.report(&["--only", "billing"], 1);
    repo.paste("samediff accept --prune").exits(1).says("--only");
    repo.paste("mkdir deep && cd deep && samediff accept --all --reason 'new tiers'").exits(0);
    let report = repo.report(&[], 1);
    assert_eq!(report["headline"], "2 routes: 1 changed, 1 accepted");
    assert_notes(&report, "new tiers");

    repo.paste("samediff accept --all --reason 'there too'").exits(0);
    repo.report(&[], 0);
    repo.commit();
    repo.report(&[], 0);
    repo.paste("samediff accept --prune").exits(0).says("removed 2 rules");
}

#[test]
fn accept_writes_to_the_config_that_the_run_used() {
    let repo = Repo::probing_twice("echo 1", "echo 2");
    let usual = repo.read("samediff.yml");
    repo.write("nightly.yml", &usual);
    repo.report(&["--config", "nightly.yml"], 1);
    repo.paste("samediff accept --all --reason next").exits(0).says("nightly.yml");
    assert_eq!(repo.read("samediff.yml"), usual);
    repo.report(&["--config", "nightly.yml"], 0);
}

#[test]
fn accept_refuses_a_run_of_other_code_and_never_falls_back_on_an_earlier_run() {
    let repo = Repo::probing_twice("echo 1", "echo 2");
    let saved = format!("{}/report.json", repo.report(&[], 1)["artifactsDirectory"].as_str().unwrap());
    let accept = |flags: &str| repo.paste(&format!("samediff accept --all --reason next {flags}"));
    repo.git(&["switch", "-q", "-c", "other", "HEAD~1"]);
    accept("").exits(1).says("the checkout has other code");
    accept(&format!("--report {saved}")).exits(1).says("the checkout has other code");

    repo.git(&["switch", "-q", "main"]);
    accept("").exits(0).says("added 1 rule");
    repo.commit();
    accept("").exits(0).says("added 0 rules");
    repo.run(&[&LAST_COMMIT[..], &["--only", "nothing"]].concat()).exits(2);
    accept("").exits(1).says("the last run left no report");

    repo.write("p.sh", "echo 3");
    repo.report(&["--include-uncommitted"], 1);
    accept("").exits(0).says("added 1 rule");
}

#[test]
fn only_takes_a_route_with_the_steps_that_it_depends_on() {
    let repo = flow();
    let report = repo.report(&["--only", "app: GET /me/*"], 1);
    assert_eq!(
        texts(&report["items"], "name"),
        ["app: GET /login", "app: POST /seed", "app: GET /me/{{vars.id}}"]
    );
    assert!(!repo.outside("asked").contains("/other") && !repo.outside("asked").contains("/later"));
    let again = repo.paste(&format!("{} --json", report["rerunCommand"].as_str().unwrap())).exits(1).json();
    assert_eq!(causes(&again), causes(&report));
    repo.run(&[&LAST_COMMIT[..], &["--only", "GET /nowhere"]].concat())
        .exits(2)
        .says("no such name or route");
}

#[test]
fn both_sides_stay_up_for_a_causes_request_until_an_interrupt() {
    let repo = flow();
    let mut command =
        repo.command(&[&LAST_COMMIT[..], &["--keep-running", "--output", "report.json"]].concat());
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let urls = Vec::from_iter(
        lines.by_ref().filter_map(|line| Some(line[line.find("http://")?..].to_owned())).take(2),
    );

    let report: Value = repo.read("report.json").parse().unwrap();
    let curl =
        Vec::from_iter(report["causes"][0]["curl"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    let replies = urls.iter().map(|url| repo.paste(&format!("BASE_URL={url}\n{}", curl.join("\n"))).stdout);
    let replies = Vec::from_iter(replies);
    Run::of(Command::new("kill").args(["-INT", &child.id().to_string()])).exits(0);
    child.wait().unwrap();
    assert!(replies[0].contains("gold") && replies[1].contains("iron"), "{curl:?} {replies:?}");
    repo.assert_tidy();
    repo.paste(&format!("curl -s {}", urls[0])).exits(7);
}
