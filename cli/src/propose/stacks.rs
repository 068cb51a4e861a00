//! What `init` knows of stacks. The first row that fits is taken. `{…}` stands for what was found in the project.

/// How a project's dependencies are installed.
pub struct Installer {
    /// The manifest of the stacks that it serves.
    pub manifest: &'static str,
    /// It is used if this file is there.
    pub sign: &'static str,
    pub command: &'static str,
    /// Follows the command where the stack has `tools`.
    pub adds_tools: &'static str,
}

pub const PYTHON: &str = "a Python manifest";
pub const PYTHON_MANIFESTS: [&str; 4] = ["pyproject.toml", "requirements.txt", "setup.py", "manage.py"];

/// Each installs inside the worktree, so that the two sides keep their own code, and an active environment is left alone.
/// Tools get a call of pip to themselves where requirements may have hashes, since one hash demands them for all.
#[rustfmt::skip]
pub const INSTALLERS: [Installer; 11] = [
    Installer { manifest: "package.json", sign: "pnpm-lock.yaml", command: "pnpm install --frozen-lockfile", adds_tools: "" },
    Installer { manifest: "package.json", sign: "yarn.lock", command: "yarn install --frozen-lockfile", adds_tools: "" },
    Installer { manifest: "package.json", sign: "bun.lock", command: "bun install --frozen-lockfile", adds_tools: "" },
    Installer { manifest: "package.json", sign: "package-lock.json", command: "npm ci", adds_tools: "" },
    Installer { manifest: "package.json", sign: "package.json", command: "npm install", adds_tools: "" },
    Installer { manifest: PYTHON, sign: "uv.lock", command: "UV_PROJECT_ENVIRONMENT=.venv uv sync --frozen", adds_tools: " && uv pip install --python .venv {tools}" },
    Installer { manifest: PYTHON, sign: "poetry.lock", command: "python3 -m venv .venv && . .venv/bin/activate && poetry install", adds_tools: " && .venv/bin/pip install -q {tools}" },
    Installer { manifest: PYTHON, sign: "requirements.txt", command: "python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt", adds_tools: " && .venv/bin/pip install -q {tools}" },
    Installer { manifest: PYTHON, sign: "pyproject.toml", command: "python3 -m venv .venv && .venv/bin/pip install -q -e .", adds_tools: " {tools}" },
    Installer { manifest: PYTHON, sign: "setup.py", command: "python3 -m venv .venv && .venv/bin/pip install -q -e .", adds_tools: " {tools}" },
    Installer { manifest: PYTHON, sign: "manage.py", command: "python3 -m venv .venv && .venv/bin/pip install -q django", adds_tools: " {tools}" },
];

/// What shows that a stack is in use, and gives `{entry}`.
pub enum Entry {
    /// The first of these scripts that `package.json` has.
    Script(&'static [&'static str]),
    /// The `main` of `package.json`, or a file with a usual name.
    NodeFile,
    File(&'static str),
    /// `module:name` of a Python object that this class makes.
    PythonApp(&'static str),
    /// The folder of a Go program.
    GoMain,
    /// The name of a Rust program.
    RustBinary,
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
    pub manifest: &'static str,
    pub entry: Entry,
    /// What the installer adds to the project's own dependencies.
    pub tools: &'static str,
    /// After the installer.
    pub build: &'static [&'static str],
    /// After the build.
    pub migrate: Option<&'static str>,
    pub command: &'static str,
    pub coverage: Option<Coverage>,
}

const NODE: Stack = Stack {
    name: "Node",
    manifest: "package.json",
    entry: Entry::Script(&["start:prod", "start", "serve"]),
    tools: "",
    build: &["npm run build --if-present"],
    migrate: None,
    command: "npm run {entry}",
    coverage: None,
};

const FASTAPI: Stack = Stack {
    name: "FastAPI",
    manifest: PYTHON,
    entry: Entry::PythonApp("FastAPI"),
    tools: "uvicorn",
    build: &[],
    migrate: None,
    command: ".venv/bin/python -m uvicorn {entry} --port $PORT",
    coverage: None,
};

pub const STACKS: [Stack; 9] = [
    Stack {
        name: "Django",
        entry: Entry::File("manage.py"),
        tools: "",
        migrate: Some(".venv/bin/python manage.py migrate"),
        command: ".venv/bin/python manage.py runserver --noreload 127.0.0.1:$PORT",
        ..FASTAPI
    },
    FASTAPI,
    Stack { name: "Litestar", entry: Entry::PythonApp("Litestar"), ..FASTAPI },
    Stack { name: "Starlette", entry: Entry::PythonApp("Starlette"), ..FASTAPI },
    Stack {
        name: "Flask",
        entry: Entry::PythonApp("Flask"),
        tools: "",
        command: ".venv/bin/python -m flask --app {entry} run --port $PORT",
        ..FASTAPI
    },
    Stack {
        name: "Go",
        manifest: "go.mod",
        entry: Entry::GoMain,
        tools: "",
        build: &["go build -o .service {entry}"],
        migrate: None,
        command: "./.service",
        coverage: None,
    },
    Stack {
        name: "Rust",
        manifest: "Cargo.toml",
        entry: Entry::RustBinary,
        tools: "",
        build: &["cargo build --target-dir target --bin {entry}"],
        migrate: None,
        command: "target/debug/{entry}",
        coverage: Some(Coverage {
            condition: "build with cargo-llvm-cov's environment, and let main return on SIGTERM",
            command: "cargo llvm-cov report --lcov --output-path lcov.info",
            file: "lcov.info",
        }),
    },
    NODE,
    Stack { entry: Entry::NodeFile, command: "node {entry}", ..NODE },
];

/// A dependency, and the route at which it serves a contract unless told otherwise.
pub const SERVED_CONTRACTS: [(&str, &str); 7] = [
    ("fastapi", "/openapi.json"),
    ("litestar", "/schema/openapi.json"),
    ("drf-spectacular", "/api/schema/"),
    ("django-ninja", "/api/openapi.json"),
    ("apiflask", "/openapi.json"),
    ("@nestjs/swagger", "/api-json"),
    ("@fastify/swagger-ui", "/documentation/json"),
];
