//! What `init` knows of stacks. The first row that fits is taken. `{…}` stands for what was found in the project.

use super::ecosystem::Ecosystem;

/// What shows that a stack is in use, and gives `{entry}`.
pub enum EntryPoint {
    /// The first of these scripts that `package.json` has.
    Script(&'static [&'static str]),
    /// The `main` of `package.json`, or a file with a usual name.
    NodeFile,
    File(&'static str),
    /// The first source file that holds one of these texts.
    Source(&'static [&'static str]),
    /// `module:name` of a Python object that this class makes.
    PythonApp(&'static str),
    /// The folder of a Go program.
    GoMain,
    /// The name of a Rust program.
    RustBinary,
}

/// A framework whose settings can be replaced from outside, whatever its files say.
#[derive(Clone, Copy, PartialEq)]
pub enum Framework {
    Django,
    Rails,
    Spring,
}

/// A recipe for a language that is not traced.
pub struct Coverage {
    /// What must be so of the service for this to work.
    pub condition: &'static str,
    pub command: &'static str,
    pub file: &'static str,
}

pub struct Stack {
    pub name: &'static str,
    pub ecosystem: Ecosystem,
    /// A dependency that the project must have.
    pub dependency: Option<&'static str>,
    pub entry: EntryPoint,
    /// In a folder below the config, its source must hold one of these, if any are given. Else it is a library or a tool.
    pub signs_of_serving: &'static [&'static str],
    pub framework: Option<Framework>,
    /// What the installer adds to the project's own dependencies.
    pub tools: &'static str,
    /// After the installer. Without one, a Node project's `build` script is run.
    pub build: Option<&'static str>,
    pub migrate: Option<&'static str>,
    pub command: &'static str,
    pub env: &'static [(&'static str, &'static str)],
    pub coverage: Option<Coverage>,
}

const FASTAPI: Stack = Stack {
    name: "FastAPI",
    ecosystem: Ecosystem::Python,
    dependency: None,
    entry: EntryPoint::PythonApp("FastAPI"),
    signs_of_serving: &[],
    framework: None,
    tools: "uvicorn",
    build: None,
    migrate: None,
    command: ".venv/bin/python -m uvicorn {entry} --port $PORT",
    env: &[],
    coverage: None,
};

const NODE: Stack = Stack {
    name: "Node",
    ecosystem: Ecosystem::Node,
    entry: EntryPoint::Script(&["start:prod", "start", "serve"]),
    signs_of_serving: &[".listen(", "serve(", "server.start("],
    tools: "",
    command: "{run} {entry}",
    ..FASTAPI
};

const SINATRA: Stack = Stack {
    name: "Sinatra",
    ecosystem: Ecosystem::Ruby,
    dependency: Some("sinatra"),
    entry: EntryPoint::File("config.ru"),
    tools: "",
    command: "bundle exec rackup -E deployment -o 127.0.0.1 -p $PORT",
    ..FASTAPI
};

/// `install` would put marked code outside the worktree. Of the archives that a build makes, the one that runs holds
/// the dependencies, and so is the largest.
const SPRING: Stack = Stack {
    name: "Spring Boot",
    ecosystem: Ecosystem::Maven,
    entry: EntryPoint::Source(&["@SpringBootApplication"]),
    framework: Some(Framework::Spring),
    tools: "",
    build: Some("{maven} -B -q -DskipTests package"),
    command: "java -jar \"$(ls -S target/*.?ar | head -1)\" --server.address=127.0.0.1 --server.port=$PORT",
    ..FASTAPI
};

pub static STACKS: [Stack; 17] = [
    Stack {
        name: "Django",
        entry: EntryPoint::File("manage.py"),
        framework: Some(Framework::Django),
        tools: "",
        migrate: Some(".venv/bin/python manage.py migrate"),
        command: ".venv/bin/python manage.py runserver --noreload 127.0.0.1:$PORT",
        ..FASTAPI
    },
    FASTAPI,
    Stack { name: "Litestar", entry: EntryPoint::PythonApp("Litestar"), ..FASTAPI },
    Stack { name: "Starlette", entry: EntryPoint::PythonApp("Starlette"), ..FASTAPI },
    Stack {
        name: "Flask",
        entry: EntryPoint::PythonApp("Flask"),
        tools: "",
        command: ".venv/bin/python -m flask --app {entry} run --port $PORT",
        ..FASTAPI
    },
    Stack {
        name: "Rails",
        dependency: None,
        entry: EntryPoint::File("bin/rails"),
        framework: Some(Framework::Rails),
        migrate: Some("RAILS_ENV=development bundle exec ruby bin/rails db:prepare"),
        command: "bundle exec ruby bin/rails server -e development -b 127.0.0.1 -p $PORT",
        ..SINATRA
    },
    Stack {
        dependency: Some("puma"),
        command: "bundle exec puma -e deployment -b tcp://127.0.0.1:$PORT",
        name: "Rack",
        ..SINATRA
    },
    SINATRA,
    Stack {
        entry: EntryPoint::Source(&["require 'sinatra'", "require \"sinatra\""]),
        command: "bundle exec ruby {entry} -e deployment -o 127.0.0.1 -p $PORT",
        ..SINATRA
    },
    SPRING,
    Stack {
        ecosystem: Ecosystem::Gradle,
        // A daemon would outlive `setup`.
        build: Some("{gradle} --no-daemon -q bootJar"),
        command: "java -jar \"$(ls -S build/libs/*.jar | head -1)\" --server.address=127.0.0.1 --server.port=$PORT",
        ..SPRING
    },
    Stack {
        name: "Go",
        ecosystem: Ecosystem::Go,
        entry: EntryPoint::GoMain,
        signs_of_serving: &["Listen", "gin-gonic", "labstack/echo"],
        build: Some("go build -o .service {entry}"),
        command: "./.service",
        ..NODE
    },
    Stack {
        name: "Rust",
        ecosystem: Ecosystem::Rust,
        entry: EntryPoint::RustBinary,
        signs_of_serving: &["bind(", "serve(", "rocket::"],
        build: Some("cargo build --target-dir target --bin {entry}"),
        command: "target/debug/{entry}",
        coverage: Some(Coverage {
            condition: "build with cargo-llvm-cov's environment, and let main return on SIGTERM",
            command: "cargo llvm-cov report --lcov --output-path lcov.info",
            file: "lcov.info",
        }),
        ..NODE
    },
    Stack {
        name: "Next.js",
        dependency: Some("next"),
        entry: EntryPoint::Script(&["build"]),
        signs_of_serving: &[],
        build: Some("NEXT_TELEMETRY_DISABLED=1 {run} build"),
        command: "{exec} next start -H 127.0.0.1 -p $PORT",
        env: &[("NEXT_TELEMETRY_DISABLED", "1")],
        ..NODE
    },
    Stack { name: "NestJS", dependency: Some("@nestjs/core"), ..NODE },
    NODE,
    Stack { entry: EntryPoint::NodeFile, command: "{node} {entry}", ..NODE },
];
