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
    let cases: [(&[_], &str, &str); 16] = [
        (
            &[("package.json", r#"{"scripts": {"start": "x"}}"#), ("pnpm-lock.yaml", "")],
            "pnpm install",
            "pnpm run start",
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
        (
            &[("package.json", "{}"), ("app.js", ""), ("yarn.lock", "__metadata:")],
            "--immutable",
            "yarn node app.js",
        ),
        (
            &[("package.json", r#"{"dependencies": {"next": "1"}, "scripts": {"build": "x"}}"#)],
            "run build",
            "next start",
        ),
        (
            &[("pom.xml", ""), ("A.java", "@SpringBootApplication")],
            "mvn -B -q -DskipTests package",
            "target/",
        ),
        (
            &[("build.gradle.kts", ""), ("gradlew", ""), ("A.kt", "@SpringBootApplication")],
            "sh gradlew --no-daemon",
            "build/libs",
        ),
        (
            &[("Gemfile", ""), ("bin/rails", ""), ("config/database.yml", ""), ("package.json", "{}")],
            "db:prepare",
            "rails server",
        ),
        (&[("Gemfile", "gem 'sinatra'\n# gem 'puma'"), ("config.ru", "")], "bundle check", "rackup"),
        (&[("Gemfile", "gem 'sinatra'"), ("a.rb", "require 'sinatra'")], "bundle check", "ruby a.rb"),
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
fn compose_gives_a_start_its_own_project_ports_images_and_volumes() {
    let compose = "services:
  web: {build: ., image: shop, ports: ['80:8000'], depends_on: [db, worker], environment: {A: $$a}}
  worker: {image: shop}
  db: {image: postgres, container_name: my-db, ports: ['5432:5432'], volumes: ['rows:/a', 'files:/b']}
volumes: {rows: {name: kept}, files: {external: true}}";
    let (repo, config, _) = proposed(&[("compose.yaml", compose)]);
    // The real Compose says what `run` and `down` would be given.
    let docker = r#"shift; case $1 in
        config) exec docker-compose "$@" ;;
        run) docker-compose config --format json > run.json ;;
        down) docker-compose config --format json > record ;;
    esac"#;
    let record = run_with_recorder(&repo, &config["services"][0]["command"], "docker", docker);
    assert_eq!(record, repo.read("run.json"));

    let project: Value = record.parse().unwrap();
    let services = &project["services"];
    assert_eq!(project["name"], "samediff-4100");
    assert_eq!(
        project["volumes"],
        json!({"rows": {"name": "samediff-4100-rows"}, "files": {"name": "samediff-4100-files"}})
    );
    assert_eq!(project["networks"]["default"]["name"], "samediff-4100_default");
    assert_eq!(
        [&services["db"]["ports"], &services["db"]["container_name"], &services["web"]["image"]],
        [&Value::Null; 3]
    );
    assert_eq!([&services["worker"]["image"], &services["db"]["image"]], ["samediff-4100-web", "postgres"]);
    assert_eq!(services["web"]["environment"]["A"], "$$a");
}

#[test]
fn compose_is_never_given_a_folder_of_the_user() {
    for (mount, is_proposed) in [("~/rows:/data", false), ("../a:/a:z", false), ("/etc/ssl:/ssl:ro", true)] {
        let compose = format!("services:\n  web: {{build: ., ports: [8000], volumes: ['{mount}']}}");
        let (_, config, said) = proposed(&[("compose.yaml", &compose)]);
        assert_eq!(config["services"].is_array(), is_proposed, "{said}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_slow_compose_down_is_waited_for() {
    let (repo, _, _) = proposed(&[("compose.yaml", "services:\n  web: {build: ., ports: [8000]}")]);
    // Longer than a process has after SIGTERM.
    let docker = r#"#!/bin/sh
    case $2 in
        run) exec node -e 'require("http").createServer((_, reply) => reply.end()).listen(process.env.PORT, "127.0.0.1")' ;;
        down) sleep 3; touch "$SAMEDIFF_CHECKOUT/down-$SAMEDIFF_SIDE" ;;
    esac"#;
    repo.write("bin/docker", docker);
    let config = repo.read("samediff.yml").replace("allowCommands: false", "allowCommands: true");
    let (config, _) = config.split_once("    explore: true").unwrap();
    repo.write("samediff.yml", &format!("{config}    routes: [{{path: /}}]\n    rerun: false\n"));
    repo.commit();
    repo.paste("chmod +x bin/* && PATH=\"$PWD/bin:$PATH\" samediff differential --base HEAD --head HEAD")
        .exits(0);
    assert!(["down-base", "down-head"].iter().all(|file| repo.root().join(file).exists()));
}

#[test]
fn a_monorepo_gives_each_service_with_the_install_of_its_workspace() {
    let server = "createServer().listen(process.env.PORT)";
    let (_, config, said) = proposed(&[
        ("package.json", r#"{"workspaces": ["apps/*", "libs/*"], "scripts": {"start": "all"}}"#),
        ("package-lock.json", ""),
        ("Makefile", ""),
        ("apps/shop/package.json", r#"{"dependencies": {"@m/db": "*"}}"#),
        ("apps/shop/server.js", server),
        ("apps/shop/api.yaml", "openapi: 3.1.0\npaths: {}"),
        ("apps/page/package.json", r#"{"scripts": {"start": "vite"}}"#),
        (
            "libs/db/package.json",
            r#"{"name": "@m/db", "scripts": {"build": "x"}, "dependencies": {"pg": "8"}}"#,
        ),
        ("libs/db/index.js", "const {DB_HOST, DB_PORT} = process.env"),
        ("tool/package.json", "{}"),
        ("tool/server.js", server),
        ("java/pom.xml", "<module>web</module>"),
        ("java/web/pom.xml", ""),
        ("java/web/A.java", "@SpringBootApplication"),
    ]);
    let [tool, shop, web] = &config["services"].as_array().unwrap()[..] else { panic!("{said}") };
    assert_eq!(config["setup"], json!(["npm ci"]));
    assert_eq!(tool["setup"], json!(["npm install"]));
    assert_eq!(web["setup"], json!(["mvn -f ../pom.xml -pl web -am -B -q -DskipTests package"]));
    assert_eq!([&shop["name"], &shop["dir"], &shop["openapi"]], ["shop", "apps/shop", "api.yaml"]);
    assert_eq!(shop["setup"], json!(["(cd ../../libs/db && npm run build)"]));
    assert_eq!(shop["paths"], json!(["*.*", "Makefile", "apps/**", "java/*.*", "libs/**"]));
    assert_eq!(shop["env"]["DB_PORT"], "{{companions.db.port}}");
}

#[test]
fn a_contract_route_is_read_from_the_source_or_left_out() {
    let cases = [
        ("fastapi", "app = FastAPI()", json!("/openapi.json")),
        (
            "fastapi",
            "V1: str = '/v1'\napp = FastAPI(openapi_url=f'{settings.V1}/a.json')",
            json!("/v1/a.json"),
        ),
        ("fastapi", "app = FastAPI(openapi_url=None)", Value::Null),
        ("flask\ndrf-spectacular", "app = Flask()", Value::Null),
        (
            "flask\ndrf-spectacular",
            "app = Flask()\nROOT_URLCONF = 'a'\nurls = [path('v2/schema/', SpectacularAPIView.as_view())]",
            json!("/v2/schema/"),
        ),
    ];
    for (requirements, source, route) in cases {
        let (_, config, _) = proposed(&[("requirements.txt", requirements), ("a.py", source)]);
        assert_eq!(config["services"][0]["openapi"], route, "{source}");
    }
}

#[test]
fn a_service_whose_database_cannot_be_replaced_is_only_a_comment() {
    let rails = |database| [("Gemfile", "gem 'pg'"), ("bin/rails", ""), ("config/database.yml", database)];
    let node = |source| [("package.json", r#"{"dependencies": {"pg": "8"}}"#), ("app.js", source), ("a", "")];
    for (files, is_proposed) in [
        (rails("development:\n  database: mine\nproduction:\n  url: postgres://x"), true),
        (rails("development:\n  url: postgres://localhost/mine"), false),
        (rails("development:\n  primary:\n    database: a\n  cache:\n    database: b"), false),
        (node("new Pool({connectionString: process.env.PG_URL ?? 'postgres://localhost/mine'})"), true),
        (node("new Pool({host: process.env.DB_HOST, port: 5432})"), false),
    ] {
        let (_, config, said) = proposed(&files);
        assert_eq!(
            (config["services"].is_array(), said.contains("only a comment")),
            (is_proposed, !is_proposed),
            "{said}"
        );
    }
}

#[test]
fn mail_is_led_away_only_by_its_host_and_its_port() {
    for (source, is_led_away) in [
        (
            "nodemailer({host: process.env.SMTP_HOST, port: process.env['SMTP_PORT']}, process.env.EMAIL_LOGO_URL)",
            true,
        ),
        ("nodemailer({host: 'smtp.example', port: process.env.SMTP_PORT})", false),
    ] {
        let (_, config, said) = proposed(&[("package.json", "{}"), ("app.js", source)]);
        let env = json!({"SMTP_HOST": "127.0.0.1", "SMTP_PORT": "{{upstreams.mail.port}}"});
        assert_eq!(config["services"][0]["env"], if is_led_away { env } else { Value::Null });
        assert_eq!(said.contains("may send real mail"), !is_led_away, "{said}");
    }
}

#[test]
fn django_is_led_away_from_addresses_that_its_settings_fix() {
    let (repo, config, _) = proposed(&[
        ("requirements.txt", "django\npsycopg[binary]"),
        ("manage.py", "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'own')"),
        (
            "own.py",
            "DATABASES = {'a': {'ENGINE': 'postgresql', 'HOST': 'db.example', 'PORT': 5432}}\nEMAIL_HOST = 'mail.example'",
        ),
    ]);
    let service = &config["services"][0];
    assert_eq!(
        [&service["env"]["DB_PORT"], &service["env"]["EMAIL_PORT"]],
        ["{{companions.db.port}}", "{{upstreams.mail.port}}"]
    );
    repo.write("step.sh", config["setup"][1].as_str().unwrap());
    let show = "from samediff_settings import *; a = DATABASES['a']; print(a['HOST'], a['PORT'], EMAIL_HOST, EMAIL_PORT)";
    let run = repo.paste(&format!("sh step.sh && DB_PORT=1 EMAIL_PORT=2 python3 -c \"{show}\"")).exits(0);
    assert_eq!(run.stdout, "127.0.0.1 1 127.0.0.1 2\n");
}

#[test]
fn uv_is_pointed_away_from_an_active_environment() {
    let (repo, config, _) = proposed(&[("pyproject.toml", ""), ("uv.lock", ""), ("a.py", "app = FastAPI()")]);
    let record =
        run_with_recorder(&repo, &config["setup"][0], "uv", r#"echo "$UV_PROJECT_ENVIRONMENT $*" >> record"#);
    assert!(
        record.ends_with("/.venv sync --frozen\n/active pip install --python .venv uvicorn\n"),
        "{record}"
    );
}

#[test]
fn a_release_step_is_no_reset_and_does_not_see_the_users_database() {
    let (repo, config, _) = proposed(&[("Procfile", "release: app migrate\nweb: app serve")]);
    let service = &config["services"][0];
    let record = run_with_recorder(&repo, &service["command"], "app", r#"echo "$1:$DATABASE_URL" >> record"#);
    assert_eq!((record.as_str(), &service["reset"]), ("migrate:\nserve:\n", &Value::Null));
}
