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
        assert!(!config.to_string().contains("coverage"), "{config}");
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

/// Runs a proposed step with a program that records what it is given, and returns that record.
fn run_with_recorder(repo: &Repo, step: &Value, program: &str, script: &str) -> String {
    repo.write(&format!("bin/{program}"), &format!("#!/bin/sh\n{script}\n"));
    repo.write("step.sh", step.as_str().unwrap());
    let variables = "PORT=4100 VIRTUAL_ENV=/active UV_PROJECT_ENVIRONMENT=/active DATABASE_URL=own";
    repo.paste(&format!("chmod +x bin/* && PATH=\"$PWD/bin:$PATH\" {variables} sh step.sh")).exits(0);
    repo.read("record")
}

#[test]
fn compose_is_never_given_a_volume_or_a_folder_of_the_user() {
    let compose = |mount: &str| {
        format!(
            "services:\n  web: {{build: ., ports: [8000], volumes: ['{mount}']}}\n\
             volumes: {{rows: {{name: kept}}, files: {{external: true}}}}"
        )
    };
    let (repo, config, _) = proposed(&[("compose.yaml", &compose("rows:/data"))]);
    let docker = r#"case "$2 $3" in
        "config --volumes") printf 'rows\nfiles\n' ;;
        config*) cat compose.yaml ;;
        *) echo "$2 $(cat "${COMPOSE_FILE#*:}")" >> record ;;
    esac"#;
    let own = "volumes: { 'rows': !override {name: samediff-4100-rows}, \
               'files': !override {name: samediff-4100-files},}";
    let record = run_with_recorder(&repo, &config["services"][0]["command"], "docker", docker);
    assert_eq!(record, format!("run {own}\ndown {own}\n"));

    for (mount, is_proposed) in [("~/rows:/data", false), ("../a:/a:z", false), ("/etc/ssl:/ssl:ro", true)] {
        let (_, config, said) = proposed(&[("compose.yaml", &compose(mount))]);
        assert_eq!(config["services"].is_array(), is_proposed, "{said}");
    }
}

#[test]
fn uv_is_pointed_away_from_an_active_environment() {
    let (repo, config, _) = proposed(&[("pyproject.toml", ""), ("uv.lock", ""), ("a.py", "app = FastAPI()")]);
    let record =
        run_with_recorder(&repo, &config["setup"][0], "uv", r#"echo "$UV_PROJECT_ENVIRONMENT $*" >> record"#);
    assert_eq!(record, ".venv sync --frozen\n/active pip install --python .venv uvicorn\n");
}

#[test]
fn a_release_step_is_no_reset_and_does_not_see_the_users_database() {
    let (repo, config, _) = proposed(&[("Procfile", "release: app migrate\nweb: app serve")]);
    let service = &config["services"][0];
    let record = run_with_recorder(&repo, &service["command"], "app", r#"echo "$1:$DATABASE_URL" >> record"#);
    assert_eq!((record.as_str(), &service["reset"]), ("migrate:\nserve:\n", &Value::Null));
}
