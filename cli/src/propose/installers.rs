//! How a project's dependencies are installed. The first row that fits is taken.

use super::ecosystem::Ecosystem::{self, Node, Python, Ruby};
use super::sources::Project;

pub struct Installer {
    pub ecosystem: Ecosystem,
    /// It is used if this file is there, and holds `sign_text`.
    pub sign: &'static str,
    sign_text: &'static str,
    /// `{sign}` is the way to that file, and `{folder}` to its folder, from the service's folder.
    pub command: &'static str,
    /// Follows the command where the stack has `tools`.
    pub adds_tools: &'static str,
    /// What runs a script of `package.json`, a file, and a package's program.
    pub run: &'static str,
    pub node: &'static str,
    pub exec: &'static str,
}

#[rustfmt::skip]
const NPM: Installer = Installer {
    ecosystem: Node, sign: "package-lock.json", sign_text: "", command: "npm ci", adds_tools: "",
    run: "npm run", node: "node", exec: "npm exec --no --",
};
const PIP: Installer =
    Installer { ecosystem: Python, adds_tools: " && .venv/bin/pip install -q {tools}", ..NPM };

/// Each installs inside the worktree, so that the two sides keep their own code, and an active environment is left alone.
/// Tools get a call of pip to themselves where requirements may have hashes, since one hash demands them for all.
#[rustfmt::skip]
static INSTALLERS: [Installer; 14] = [
    Installer { sign: "pnpm-lock.yaml", command: "pnpm install --frozen-lockfile", run: "pnpm run", exec: "pnpm exec", ..NPM },
    // Yarn 2 and later make no node_modules, so only Yarn finds the packages.
    Installer { sign: "yarn.lock", sign_text: "__metadata:", command: "yarn install --immutable", run: "yarn run", node: "yarn node", exec: "yarn run", ..NPM },
    Installer { sign: "yarn.lock", command: "yarn install --frozen-lockfile", ..NPM },
    Installer { sign: "bun.lock", command: "bun install --frozen-lockfile", ..NPM },
    NPM,
    Installer { sign: "npm-shrinkwrap.json", ..NPM },
    Installer { sign: "package.json", command: "npm install", ..NPM },
    Installer { sign: "uv.lock", command: "UV_PROJECT_ENVIRONMENT=\"$PWD/.venv\" uv sync --frozen", adds_tools: " && uv pip install --python .venv {tools}", ..PIP },
    Installer { sign: "poetry.lock", command: "python3 -m venv .venv && . .venv/bin/activate && poetry install", ..PIP },
    Installer { sign: "requirements.txt", command: "python3 -m venv .venv && .venv/bin/pip install -q -r {sign}", ..PIP },
    Installer { sign: "pyproject.toml", command: "python3 -m venv .venv && .venv/bin/pip install -q -e {folder}", adds_tools: " {tools}", ..PIP },
    Installer { sign: "setup.py", command: "python3 -m venv .venv && .venv/bin/pip install -q -e {folder}", adds_tools: " {tools}", ..PIP },
    Installer { sign: "manage.py", command: "python3 -m venv .venv && .venv/bin/pip install -q django", adds_tools: " {tools}", ..PIP },
    // Bundler loads the locked versions only, so gems that are there already can serve both sides.
    Installer { ecosystem: Ruby, sign: "Gemfile", command: "bundle check || (bundle config set --local path vendor/bundle && bundle install)", ..NPM },
];

impl Installer {
    /// With the folder that holds its sign.
    pub fn find(project: Project<'_>, ecosystem: Ecosystem) -> Option<(&'static Self, Project<'_>)> {
        let fits = |installer: &Self, folder: Project<'_>| {
            installer.ecosystem == ecosystem
                && folder.has(installer.sign)
                && folder.text(installer.sign).contains(installer.sign_text)
        };
        let top = project.workspace(ecosystem);
        if top.folder != project.folder {
            // Only uv's lock file speaks for the members of a Python workspace.
            let of_top =
                INSTALLERS.iter().find(|it| fits(it, top) && (ecosystem == Node || it.sign == "uv.lock"));
            if let Some(installer) = of_top {
                return Some((installer, top));
            }
        }

        let own = INSTALLERS.iter().find(|it| fits(it, project))?;
        // A Django project often lies below the file that names its requirements.
        if own.sign == "manage.py" {
            for above in project.upwards().skip(1) {
                if let Some(installer) = INSTALLERS.iter().find(|it| fits(it, above)) {
                    return Some((installer, above));
                }
            }
        }
        Some((own, project))
    }
}
