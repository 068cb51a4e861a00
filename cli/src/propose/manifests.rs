//! What a project's manifests say: its name, its dependencies, and the workspace that it belongs to.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use samediff_core::document::Node;

use super::ecosystem::Ecosystem;
use super::sources::{Project, below, captures, file_name};

impl Project<'_> {
    pub fn uses(self, ecosystem: Ecosystem) -> bool {
        ecosystem.manifests().iter().any(|manifest| self.has(manifest))
    }

    pub fn has_script(self, name: &str) -> bool {
        self.tree("package.json", |root| root.get("scripts")?.get(name).map(drop)).is_some()
    }

    /// In lower case. Most manifests are programs, so each of their words outside a comment may be a dependency.
    pub fn dependencies(self, ecosystem: Ecosystem) -> BTreeSet<String> {
        if ecosystem == Ecosystem::Node {
            let names = self.tree("package.json", |root| {
                let lists = ["dependencies", "devDependencies"].into_iter().filter_map(|key| root.get(key));
                Some(lists.flat_map(Node::entries).map(|(name, _)| name.to_lowercase()).collect())
            });
            return names.unwrap_or_default();
        }

        let mut text = String::new();
        for manifest in ecosystem.manifests() {
            text += &(self.text(manifest) + "\n");
        }
        if ecosystem == Ecosystem::Python {
            for (path, list) in self.code(&[".txt"]) {
                if path.starts_with("requirements") {
                    text += &(list + "\n");
                }
            }
        }
        let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
        let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c)));
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    }

    /// The name by which other projects depend on it.
    fn package_name(self, ecosystem: Ecosystem) -> Option<String> {
        let name = match ecosystem {
            Ecosystem::Node => self.tree("package.json", |root| Some(root.get("name")?.text().to_owned()))?,
            Ecosystem::Python => self.toml("pyproject.toml", &["project", "name"])?.as_str()?.to_owned(),
            Ecosystem::Rust => self.toml("Cargo.toml", &["package", "name"])?.as_str()?.to_owned(),
            Ecosystem::Go => (*captures("(?m)^module +([!-~]+)", &self.text("go.mod")).first()?).to_owned(),
            Ecosystem::Maven => {
                let pom = self.text("pom.xml");
                let own = pom.rsplit("</parent>").next()?;
                (*captures("<artifactId>([^<]+)", own).first()?).to_owned()
            }
            Ecosystem::Ruby | Ecosystem::Gradle => file_name(self.folder).to_owned(),
        };
        Some(name.to_lowercase())
    }

    /// The projects of the repository that it depends on, each after those that it needs.
    pub fn libraries(self, ecosystem: Ecosystem) -> Vec<Self> {
        let mut unvisited = Vec::new();
        for folder in &self.sources.project_folders {
            let project = self.sources.project(folder);
            if folder != self.folder && project.uses(ecosystem) {
                unvisited.extend(project.package_name(ecosystem).map(|name| (name, project)));
            }
        }

        let mut libraries = Vec::new();
        self.visit_libraries(ecosystem, &mut unvisited, &mut libraries);
        libraries
    }

    fn visit_libraries(
        self,
        ecosystem: Ecosystem,
        unvisited: &mut Vec<(String, Self)>,
        found: &mut Vec<Self>,
    ) {
        let dependencies = self.dependencies(ecosystem);
        while let Some(index) = unvisited.iter().position(|(name, _)| dependencies.contains(name)) {
            let (_, library) = unvisited.remove(index);
            library.visit_libraries(ecosystem, unvisited, found);
            found.push(library);
        }
    }

    /// The top of the workspace that lists it, or else itself.
    pub fn workspace(self, ecosystem: Ecosystem) -> Self {
        let mut top = self;
        for above in self.upwards().skip(1) {
            // Maven's modules nest, so the search goes on from each.
            if below(above.folder, top.folder).is_some_and(|path| above.lists(ecosystem, path)) {
                top = above;
            }
        }
        top
    }

    fn lists(self, ecosystem: Ecosystem, member: &str) -> bool {
        let strings = |list: Node<'_>| Some(Vec::from_iter(list.items().map(|item| item.text().to_owned())));
        let mut patterns = Vec::new();
        match ecosystem {
            Ecosystem::Node => {
                let of_pnpm = self.tree("pnpm-workspace.yaml", |root| strings(root.get("packages")?));
                let of_others = self.tree("package.json", |root| {
                    let workspaces = root.get("workspaces")?;
                    strings(workspaces.get("packages").unwrap_or(workspaces))
                });
                patterns = of_pnpm.or(of_others).unwrap_or_default();
            }
            Ecosystem::Python => {
                for (key, sign) in [("members", ""), ("exclude", "!")] {
                    if let Some(toml::Value::Array(list)) =
                        self.toml("pyproject.toml", &["tool", "uv", "workspace", key])
                    {
                        patterns
                            .extend(list.iter().filter_map(|item| Some(format!("{sign}{}", item.as_str()?))));
                    }
                }
            }
            Ecosystem::Maven => {
                patterns.extend(
                    captures("<module>([^<]+)", &self.text("pom.xml")).into_iter().map(str::to_owned),
                );
            }
            Ecosystem::Ruby | Ecosystem::Gradle | Ecosystem::Go | Ecosystem::Rust => {}
        }

        let fits = |pattern: &str| {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            let glob = GlobBuilder::new(pattern).literal_separator(true).build();
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(member))
        };
        patterns.iter().any(|pattern| fits(pattern))
            && !patterns.iter().any(|pattern| pattern.strip_prefix('!').is_some_and(fits))
    }
}
