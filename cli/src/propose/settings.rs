//! What a project and its libraries depend on, and the variables and settings that they read.

use std::collections::BTreeSet;

use samediff_core::document::Node;

use super::ecosystem::Ecosystem;
use super::sources::{Project, captures, file_name};

/// As in `getenv("NAME")`, `process.env.NAME` and `${NAME}`.
const READ_VARIABLE: &str = r#"(?:[(\[][[:space:]]*["']|env\.|env:"|\$\{)([A-Z][A-Z0-9_]+)"#;
/// A field of a class of pydantic's, which takes it from the variable of that name.
const SETTINGS_FIELD: &str = "(?m)^    ([A-Za-z][A-Za-z0-9_]+): ";
const UNPACKED_VARIABLES: &str = r"\{([^{}]*)\} *= *process\.env";

pub struct Settings<'s> {
    pub project: Project<'s>,
    pub dependencies: BTreeSet<String>,
    pub variables: BTreeSet<String>,
    /// All source and settings files, without the lines that are comments.
    pub code: String,
}

impl<'s> Settings<'s> {
    /// `makers` are the project's libraries, and the folder that names its requirements.
    pub fn read(project: Project<'s>, ecosystem: Ecosystem, makers: &[Project<'s>]) -> Self {
        let mut dependencies = project.dependencies(ecosystem);
        let (mut code, mut variables) = (String::new(), BTreeSet::new());
        for maker in makers {
            dependencies.extend(maker.dependencies(ecosystem));
        }

        for part in [&project].into_iter().chain(makers) {
            let is_settings =
                |path: &str| path.starts_with("config/") || file_name(path).starts_with("application");
            let settings =
                part.code(&[".yml", ".yaml", ".json", ".properties"]).filter(|(path, _)| is_settings(path));
            for (_, text) in part.code(ecosystem.endings()).chain(settings) {
                if text.contains("(BaseSettings)") {
                    variables.extend(captures(SETTINGS_FIELD, &text).into_iter().map(str::to_uppercase));
                }
                code.extend(
                    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(['#', '/', '*'])),
                );
                code.push('\n');
            }
        }

        variables.extend(captures(READ_VARIABLE, &code).into_iter().map(str::to_owned));
        for list in captures(UNPACKED_VARIABLES, &code) {
            variables.extend(captures("([A-Z][A-Z0-9_]+)", list).into_iter().map(str::to_owned));
        }
        Self { project, dependencies, variables, code }
    }

    pub fn depends_on<'n>(&self, names: &[&'n str]) -> Option<&'n str> {
        names.iter().copied().find(|name| self.dependencies.contains(*name))
    }

    /// A property of Spring's default profile.
    pub fn spring(&self, key: &str) -> Option<String> {
        let properties = self.project.text("src/main/resources/application.properties");
        let mut pairs = properties.lines().filter_map(|line| line.split_once('='));
        if let Some((_, value)) = pairs.find(|(name, _)| name.trim() == key) {
            return Some(value.trim().to_owned());
        }
        ["yml", "yaml"].into_iter().find_map(|ending| {
            self.project.tree(&format!("src/main/resources/application.{ending}"), |root| nested(root, key))
        })
    }
}

/// Spring's YAML may split a dotted key anywhere.
fn nested(node: Node<'_>, key: &str) -> Option<String> {
    node.entries().find_map(|(name, value)| match key.strip_prefix(name)? {
        "" => Some(value.text().to_owned()),
        rest => nested(value, rest.strip_prefix('.')?),
    })
}
