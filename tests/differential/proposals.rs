//! The service that plain `init` writes for each stack.

use serde_json::{Value, json};

use super::Repo;
use crate::schemas::{faults, read};

/// The config for a project of these files, and what `init` said.
fn proposed(files: &[(&str, &str)]) -> (Repo, Value, String) {
    let repo = Repo::empty();
    repo.git(&["init", "-q"]);
    files.iter().for_each(|(name, content)| repo.write(name, content));
    let said = repo.paste("samediff init").exits(0).stderr;
    let config = read(repo.root().join("samediff.yml").to_str().unwrap());
    assert_eq!(faults("config", &config), [""; 0]);
    assert_eq!(config["safety"]["allowCommands"], false);
    (repo, config, said)
}

#[test]
fn each_stack_gets_its_setup_and_its_command() {
    let compose = "services:\n  db: {image: postgres}\n  web: {build: ., ports: ['80:8000/tcp']}";
    let cases: [(&[_], &str, &str); 9] = [
        (
            &[("package.json", r#"{"scripts": {"start": "x"}}"#), ("pnpm-lock.yaml", "")],
            "pnpm install",
            "npm run start",
        ),
        (&[("package.json", "\u{feff}{}"), ("server.js", "")], "npm install", "node server.js"),
        (
            &[("manage.py", ""), ("requirements.txt", ""), ("package.json", "{}")],
            "manage.py migrate",
            "runserver",
        ),
        (
            &[("pyproject.toml", ""), ("uv.lock", ""), ("src/a/main.py", "api: FastAPI = FastAPI()")],
            "uv sync",
            "uvicorn 'a.main:api' --port",
        ),
        (
            &[("setup.py", ""), ("a/__init__.py", "def make():\r\n    app = Flask(a)")],
            "-e .",
            "--app 'a:make' run",
        ),
        (&[("go.mod", ""), ("cmd/serve/a.go", "package main\nfunc main() {}")], "./cmd/serve", "./.service"),
        (
            &[("Cargo.toml", "[package]\nname = \"shop\""), ("src/main.rs", "")],
            "--bin shop",
            "target/debug/shop",
        ),
        (
            &[("Procfile", "\r\nweb: gunicorn a:b # c\r\n"), ("requirements.txt", "")],
            "-r requirements.txt",
            "gunicorn a:b # c",
        ),
        (&[("compose.yaml", compose)], "null", "127.0.0.1:$PORT:8000 web"),
    ];
    for (files, setup, command) in cases {
        let (_, config, said) = proposed(files);
        let found = config["services"][0]["command"].as_str().unwrap_or_default();
        assert!(
            config["setup"].to_string().contains(setup)
                && found.replace('\'', "").contains(&command.replace('\'', "")),
            "{config}"
        );
        assert!(said.contains("`command` from"), "{said}");
    }
}

#[test]
fn a_proposed_service_runs_as_the_user_of_its_contract() {
    const SERVER: &str = r#"require("http").createServer((request, reply) => {
        const isIn = request.url == "/token" || request.headers.authorization == "Bearer t0ken-of-ada";
        request.resume().on("end", () => reply.writeHead(isIn ? 200 : 401, {"content-type": "application/json"})
            .end(request.url == "/token" ? '{"access_token": "t0ken-of-ada"}' : "{}"));
    }).listen(process.env.PORT)"#;
    let contract = json!({"openapi": "3.1.0", "security": [{"login": []}], "paths": {"/me": {"get": {}}},
        "components": {"securitySchemes": {"login": {"type": "oauth2", "flows": {"password": {"tokenUrl": "token"}}}}}});
    let (repo, _, said) =
        proposed(&[("Procfile", "web: node a.js"), ("a.js", SERVER), ("api.json", &contract.to_string())]);
    assert!(said.contains("Set API_PASSWORD and API_USER"), "{said}");
    assert!(
        repo.read("samediff.yml").contains("$schema=samediff.schema.json")
            && repo.read("samediff.schema.json").contains("explore")
    );
    repo.write(
        "samediff.yml",
        &repo.read("samediff.yml").replace("allowCommands: false", "allowCommands: true"),
    );
    repo.commit();
    let run = repo
        .paste("API_USER=ada API_PASSWORD=pw samediff differential --base HEAD --head HEAD --json")
        .exits(0);
    assert!(run.json()["services"][0]["explored"]["requests"].as_u64() > Some(0));
}
