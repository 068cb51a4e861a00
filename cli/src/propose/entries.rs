//! Finding what starts a project.

use super::sources::{Project, parent};
use super::stacks::{EntryPoint, Stack};

pub struct Found {
    /// What stands for `{entry}`.
    pub words: Vec<String>,
    /// The file that gave them.
    pub file: String,
}

impl Found {
    fn new(word: &str, file: &str) -> Self {
        Self { words: vec![word.to_owned()], file: file.to_owned() }
    }
}

impl Stack {
    pub fn find(&self, project: Project<'_>) -> Option<Found> {
        if !project.uses(self.ecosystem)
            || self.dependency.is_some_and(|name| !project.dependencies(self.ecosystem).contains(name))
        {
            return None;
        }
        let code = || project.code(self.ecosystem.endings());
        let holds = |text: &str, signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        let needs_sign = project.folder != project.sources.here && !self.signs_of_serving.is_empty();
        if needs_sign && !code().any(|(_, text)| holds(&text, self.signs_of_serving)) {
            return None;
        }

        match self.entry {
            EntryPoint::Script(names) => {
                Some(Found::new(names.iter().find(|name| project.has_script(name))?, "package.json"))
            }
            EntryPoint::NodeFile => {
                let main = project.tree("package.json", |root| {
                    Some(root.get("main")?.text().trim_start_matches("./").to_owned())
                });
                let mut usual = main.as_deref().into_iter().chain(["server.js", "app.js", "index.js"]);
                usual.find(|file| project.has(file)).map(|file| Found::new(file, file))
            }
            EntryPoint::File(file) => project.has(file).then(|| Found::new(file, file)),
            EntryPoint::Source(signs) => {
                code().find(|(_, text)| holds(text, signs)).map(|(file, _)| Found::new(file, file))
            }
            EntryPoint::PythonApp(class) => code().find_map(|(path, text)| {
                Some(Found { words: python_app(path, &text, class)?, file: path.to_owned() })
            }),
            EntryPoint::GoMain => {
                let programs =
                    code().filter(|(_, text)| text.contains("package main") && text.contains("func main("));
                let (path, _) = programs
                    .min_by_key(|(path, text)| !(text.contains("Listen") || path.contains("serve")))?;
                Some(Found::new(&format!("./{}", parent(path)), path))
            }
            EntryPoint::RustBinary => {
                let listed =
                    project.toml("Cargo.toml", &["bin"]).and_then(|all| all.get(0)?.get("name").cloned());
                let own =
                    project.toml("Cargo.toml", &["package", "name"]).filter(|_| project.has("src/main.rs"));
                Some(Found::new(listed.or(own)?.as_str()?, "Cargo.toml"))
            }
        }
    }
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
