//! The files of a project, read for what they say of how it starts. Nothing is run.

use std::path::Path;

use anyhow::Result;
use samediff_core::contract::is_openapi;
use samediff_core::document::{Document, Node};

use super::stacks::{Entry, PYTHON, PYTHON_MANIFESTS};
use crate::checkout::git::Git;
use crate::files;

/// Folders with other people's code, or with code that is not the service.
const ASIDE: [&str; 9] =
    ["node_modules", "vendor", ".venv", "venv", "test", "tests", "testdata", "example", "examples"];

pub struct Sources {
    /// What git does not ignore under the current folder, the least deep first.
    pub paths: Vec<String>,
}

impl Sources {
    pub fn list() -> Result<Self> {
        let listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
        let listed = Git::at(Path::new(".")).text(&listing)?;
        let mut paths = Vec::from_iter(listed.split_terminator('\0').map(str::to_owned));
        paths.sort_by_cached_key(|path| (path.matches('/').count(), path.clone()));
        Ok(Self { paths })
    }

    pub fn has(&self, manifest: &str) -> bool {
        self.paths
            .iter()
            .any(|path| path == manifest || (manifest == PYTHON && PYTHON_MANIFESTS.contains(&path.as_str())))
    }

    /// Empty for a file that is missing or is no text.
    pub fn text(&self, path: &str) -> String {
        if self.has(path) { text_of(path) } else { String::new() }
    }

    pub fn tree<T>(&self, path: &str, read: impl FnOnce(Node<'_>) -> Option<T>) -> Option<T> {
        let file = files::read(Path::new(path)).ok()?;
        read(Document::read(file.input()).ok()?.root())
    }

    /// The project's own files with this ending, each with its text.
    pub fn code(&self, ending: &str) -> impl Iterator<Item = (&str, String)> {
        let is_own =
            |path: &&String| !path.split('/').any(|step| ASIDE.contains(&step) || step.starts_with("test_"));
        self.paths
            .iter()
            .filter(move |path| path.ends_with(ending))
            .filter(is_own)
            .map(|path| (path.as_str(), text_of(path)))
    }

    /// By content, since contracts have any name. Other people's contracts are left out.
    pub fn contracts(&self) -> Vec<&str> {
        let is_contract = |path: &&str| {
            [".json", ".yaml", ".yml"].iter().any(|ending| path.to_ascii_lowercase().ends_with(ending))
                && !path.split('/').any(|step| step == "node_modules" || step == "vendor")
                && files::read(Path::new(path)).is_ok_and(|file| is_openapi(file.input()))
        };
        self.paths.iter().map(String::as_str).filter(is_contract).collect()
    }

    pub fn depends_on(&self, dependency: &str) -> bool {
        let manifests = PYTHON_MANIFESTS.into_iter().chain(["package.json"]);
        { manifests }.any(|manifest| self.text(manifest).to_ascii_lowercase().contains(dependency))
    }

    /// The command of a process in the Procfile.
    pub fn process(&self, name: &str) -> Option<String> {
        let procfile = self.text("Procfile");
        let mut processes = procfile.lines().filter_map(|line| line.split_once(':'));
        Some(processes.find(|(own, _)| own.trim().eq_ignore_ascii_case(name))?.1.trim().to_owned())
    }

    /// The words for `{entry}`, and the file that gave them.
    pub fn entry(&self, entry: &Entry) -> Option<(Vec<String>, String)> {
        let one = |word: &str, file: &str| (vec![word.to_owned()], file.to_owned());
        match entry {
            Entry::Script(names) => self.tree("package.json", |root| {
                Some(one(
                    names.iter().find(|name| root.get("scripts").and_then(|all| all.get(name)).is_some())?,
                    "package.json",
                ))
            }),
            Entry::NodeFile => {
                let main = self.tree("package.json", |root| {
                    Some(root.get("main")?.text().trim_start_matches("./").to_owned())
                });
                let usual = main.as_deref().into_iter().chain(["server.js", "app.js", "index.js"]);
                { usual }.find(|file| self.has(file)).map(|file| one(file, file))
            }
            Entry::File(file) => self.has(file).then(|| one(file, file)),
            Entry::PythonApp(class) => self
                .code(".py")
                .find_map(|(path, text)| Some((python_app(path, &text, class)?, path.to_owned()))),
            Entry::GoMain => {
                let programs = self
                    .code(".go")
                    .filter(|(_, text)| text.contains("package main") && text.contains("func main("));
                let (path, _) = programs
                    .min_by_key(|(path, text)| !(text.contains("Listen") || path.contains("serve")))?;
                Some(one(&format!("./{}", path.rsplit_once('/').map_or("", |(folder, _)| folder)), path))
            }
            Entry::RustBinary => {
                let (path, _) = self.code("src/main.rs").next()?;
                let manifest = path.replace("src/main.rs", "Cargo.toml");
                let text = self.text(&manifest);
                let table = text.split_once("[[bin]]").or(text.split_once("[package]"))?.1;
                let name = table
                    .lines()
                    .filter_map(|line| line.split_once('='))
                    .find(|(key, _)| key.trim() == "name")?
                    .1;
                Some(one(name.split(['"', '\'']).nth(1)?, &manifest))
            }
        }
    }
}

fn text_of(path: &str) -> String {
    let file = files::read(Path::new(path)).ok();
    file.and_then(|file| Some(file.input().text().ok()?.into_owned())).unwrap_or_default()
}

/// `module:name` of the app that a file makes, at its top or in a function.
fn python_app(path: &str, text: &str, class: &str) -> Option<Vec<String>> {
    let made =
        text.find(&format!("= {class}(")).or(text.find(&format!("= {}.{class}(", class.to_lowercase())))?;
    let module = path
        .trim_start_matches("src/")
        .trim_end_matches(".py")
        .trim_end_matches("/__init__")
        .replace('/', ".");
    let statement = text[..made].lines().last()?;
    if !statement.starts_with([' ', '\t']) {
        return Some(vec![format!("{module}:{}", statement.split(':').next()?.trim())]);
    }
    let factory = text[..made].lines().rev().find_map(|line| line.strip_prefix("def "))?.split('(').next()?;
    // Flask tells a factory from an app by itself.
    Some(
        [format!("{module}:{factory}")]
            .into_iter()
            .chain((class != "Flask").then(|| "--factory".to_owned()))
            .collect(),
    )
}
