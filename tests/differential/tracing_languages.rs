//! Tracing on a real framework of each language. Each service changes its reply for one count, which it computes.

use std::process::Command;

use serde_json::{Value, json};

use super::{Repo, causes};
use crate::support::{Run, fixture};

const NODE_MODULES: &str = r#"ln -sfn "$(frameworks-folder)/node_modules" node_modules"#;

#[track_caller]
fn assert_found(language: &str, names: &[&str], setup: Value, command: &str) {
    let read = |name: &&str| std::fs::read_to_string(fixture(&format!("tracing/{language}/{name}"))).unwrap();
    let texts = Vec::from_iter(names.iter().map(read).map(|base| (base.replace("\"old\"", "\"new\""), base)));
    let files =
        Vec::from_iter(names.iter().zip(&texts).map(|(name, (head, base))| (*name, &**base, &**head)));
    let service = json!({"name": "app", "command": command, "explore": {"requests": 100}, "rerun": 2});

    let report = Repo::with(json!({"setup": setup, "services": [service]}), &files).report(&[], 1);
    assert_eq!(causes(&report), ["app: GET /quote rate: old → new"], "{:#}", report["notes"]);
    assert_eq!(report["changedLines"]["ran"], 1, "{:#}", report["changedLines"]);
}

#[test]
fn python_on_django() {
    assert_found("python", &["app.py"], Value::Null, "exec python-with-frameworks app.py");
}

#[test]
fn javascript_on_express() {
    assert_found("javascript", &["app.mjs"], json!(NODE_MODULES), "exec node app.mjs");
}

#[test]
fn typescript_through_its_compiler() {
    let setup = json!([
        NODE_MODULES,
        "tsc --strict --skipLibCheck --module nodenext --lib es2020 --outDir dist app.mts"
    ]);
    assert_found("typescript", &["app.mts"], setup, "exec node dist/app.mjs");
}

#[test]
fn go_on_chi() {
    // The sandbox has a cache folder of its own, in which Go would build its whole library again.
    let cache = Run::of(Command::new("go").args(["env", "GOCACHE"])).exits(0).stdout;
    let setup = format!("GOCACHE='{}' GOPROXY=off go build -buildvcs=false -o app .", cache.trim());
    assert_found("go", &["main.go", "go.mod", "go.sum"], json!(setup), "exec ./app");
}

#[test]
fn java_on_javalin_through_maven() {
    let setup = r#"MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -B -o -q -Dmaven.repo.local="$(frameworks-folder)/maven" compile"#;
    let command =
        r#"exec java -XX:TieredStopAtLevel=1 -cp "target/classes:$(frameworks-folder)/jars/*" shop.App"#;
    assert_found("java", &["src/main/java/shop/App.java", "pom.xml"], json!(setup), command);
}

#[test]
fn ruby_on_sinatra() {
    assert_found("ruby", &["app.rb"], Value::Null, "APP_ENV=production exec ruby app.rb");
}

#[test]
fn a_route_whose_path_is_computed_is_found() {
    let base = "import express from 'express';
const app = express(), router = express.Router();
const paths = { rate: atob('L3JhdGVzLzpjb2Rl') };
router.get(paths.rate, (request, reply) => reply.json({ rate: 'old' }));
app.use('/shop', router);
app.listen(process.env.PORT, '127.0.0.1');
";
    let service =
        json!({"name": "app", "command": "exec node app.mjs", "explore": {"requests": 40}, "rerun": 2});
    let files = [("app.mjs", base, &*base.replace("'old'", "'new'"))];
    let report = Repo::with(json!({"setup": NODE_MODULES, "services": [service]}), &files).report(&[], 1);
    assert_eq!(causes(&report), ["app: GET /shop/rates/{code} rate: old → new"]);
}
