//! Services with a `dir`, a `setup` and `paths` of their own.

use serde_json::{Value, json};

use super::{Repo, assert_notes, causes, texts};

const APP: &str = "import os
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path in ('/', '/NAME/stock') else 404)
        self.end_headers()
        self.wfile.write(open('built').read().encode())
        with open(os.environ['OUTSIDE'] + '/NAME', 'a') as log:
            print(self.path, file=log)

HTTPServer(('127.0.0.1', int(os.environ['PORT'])), Handler).serve_forever()
";

fn service(name: &str) -> Value {
    json!({
        "name": name,
        "dir": format!("services/{name}"),
        "setup": format!("cat ../../top word >built && echo $SAMEDIFF_SIDE {name} >>/dev/stderr"),
        "paths": [format!("services/{name}/**"), "libs"],
        "command": "python3 -S app.py",
        "routes": "routes.yml",
        "rerun": 1,
    })
}

fn config(services: &[Value]) -> Value {
    json!({"safety": {"allowCommands": true}, "setup": "cp libs/word top", "services": services})
}

fn monorepo(services: &[Value]) -> Repo {
    let repo = Repo::with(config(services), &[("libs/word", "a ", "a ")]);
    for name in ["shop", "bank"] {
        repo.write(&format!("services/{name}/app.py"), &APP.replace("NAME", name));
        repo.write(&format!("services/{name}/word"), name);
        repo.write(&format!("services/{name}/routes.yml"), "routes: [{path: /}]");
    }
    repo.commit();
    repo
}

fn change(repo: &Repo, file: &str, text: &str, code: i32) -> Value {
    repo.write(file, text);
    repo.commit();
    repo.report(&[], code)
}

fn statuses(report: &Value) -> Vec<String> {
    let (names, statuses) = (texts(&report["services"], "name"), texts(&report["services"], "status"));
    names.iter().zip(statuses).map(|(name, status)| format!("{name} {status}")).collect()
}

#[test]
fn a_service_that_the_change_does_not_touch_is_skipped_with_its_setup() {
    let repo = monorepo(&[service("shop"), service("bank")]);
    let report = change(&repo, "services/shop/word", "store", 1);
    assert_eq!(statuses(&report), ["shop changed", "bank skipped"]);
    assert!(report["headline"].as_str().unwrap().contains("1 service skipped"));
    assert_eq!(
        repo.read(&format!("{}/head.setup.log", report["artifactsDirectory"].as_str().unwrap())),
        "head shop\n"
    );
    assert_eq!(statuses(&repo.report(&["--only", "bank"], 0)), ["bank passed"]);

    assert_eq!(statuses(&change(&repo, "libs/word", "the ", 1)), ["shop changed", "bank changed"]);
    assert_eq!(change(&repo, "README.md", "Words", 0)["verdict"], "skipped");
    let against_itself = repo.run(&["--base", "HEAD", "--head", "HEAD", "--json"]).exits(0).json();
    assert_eq!(statuses(&against_itself), ["shop passed", "bank passed"]);
    repo.check(&["--base", "HEAD~1"]).exits(0).says("the change touches none of its `paths`");
}

#[test]
fn a_change_to_its_config_touches_a_service_and_narrower_paths_are_a_cause() {
    let repo = monorepo(&[service("shop"), service("bank")]);
    let mut narrowed = service("bank");
    narrowed["paths"] = json!(["services/bank/**"]);
    let report = change(&repo, "samediff.yml", &config(&[service("shop"), narrowed]).to_string(), 1);
    assert_eq!(statuses(&report), ["bank passed", "shop skipped"]);
    assert!(matches!(&causes(&report)[..], [only] if only.contains("`libs` from the `paths` of `bank`")));
}

#[test]
fn a_misspelled_pattern_skips_nothing_and_a_bad_one_is_an_error() {
    let mut shop = service("shop");
    shop["paths"] = json!(["*.py", "libs"]);
    let repo = monorepo(&[shop]);
    assert_notes(&change(&repo, "services/shop/word", "store", 1), "`*.py` under `paths` names no file");

    for (key, value, error) in [
        ("paths", json!([]), "`paths` is empty"),
        ("paths", json!(["!docs"]), "leaves files out"),
        ("paths", json!(["a[b"]), "is no pattern"),
        ("paths", json!(["../other/**"]), "files of the repository"),
        ("dir", json!("../other"), "a folder of the repository"),
    ] {
        let service = json!({"name": "a", "command": "true", "explore": true, key: value});
        repo.write("samediff.yml", &config(&[service]).to_string());
        repo.check(&[]).exits(2).says(error);
    }
}

#[test]
fn a_setup_that_fails_costs_only_its_own_service() {
    let repo = monorepo(&[service("shop"), service("bank")]);
    std::fs::remove_file(repo.root().join("services/shop/word")).unwrap();
    let report = change(&repo, "services/bank/word", "fund", 1);
    assert_eq!(statuses(&report), ["shop failed", "bank changed"]);
    assert!(report["services"][0]["error"].as_str().unwrap().contains("`setup` exited with code 1"));
}

#[test]
fn base_is_set_up_and_started_where_its_own_config_has_the_service() {
    let repo = monorepo(&[service("shop")]);
    repo.git(&["mv", "services/shop", "services/store"]);
    let mut moved = service("shop");
    moved["dir"] = json!("services/store");
    moved["paths"].as_array_mut().unwrap().push(json!("services/store"));
    let report = change(&repo, "samediff.yml", &config(&[moved]).to_string(), 0);
    assert_eq!(statuses(&report), ["shop passed"]);
    assert_notes(&report, "Base ran the `setup` of its own config");
}

#[test]
fn each_service_is_explored_by_its_own_source() {
    let explored = |name| {
        let mut service = service(name);
        (service["explore"], service["rerun"]) = (json!({"requests": 40}), json!(2));
        service
    };
    let repo = monorepo(&[explored("shop"), explored("bank")]);
    let edited = |name| APP.replace("NAME", name).replace("self.end_headers()", "self.end_headers() or None");
    repo.write("services/shop/app.py", &edited("shop"));
    repo.write("tools/report.py", "print('of no service')\n");
    let report = change(&repo, "services/bank/app.py", &edited("bank"), 0);

    for (own, other) in [("shop", "bank"), ("bank", "shop")] {
        let asked = repo.outside(own);
        assert!(asked.contains(&format!("/{own}/stock")) && !asked.contains(other), "{asked}");
    }
    let lines = &report["changedLines"];
    assert_eq!((&lines["ran"], &lines["total"], &lines["untraced"]), (&json!(2), &json!(2), &Value::Null));
}
