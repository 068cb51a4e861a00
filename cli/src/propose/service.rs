//! The service that one project gives.

use std::collections::BTreeMap;
use std::path::Path;

use samediff_core::plan::{Route, user_from_openapi};

use super::contracts;
use super::ecosystem::Ecosystem;
use super::engines::Engine;
use super::entries::Found;
use super::installers::Installer;
use super::settings::Settings;
use super::sources::{Project, below, captures, join, quoted, way};
use super::stacks::{Coverage, Framework, STACKS, Stack};
use crate::checkout::specs::SpecFiles;

/// The shell's `DATABASE_URL` is the user's own database, which head's migrations must not reach.
const WITHOUT_OWN_DATABASE: &str = "unset DATABASE_URL; ";

#[derive(Default)]
pub struct Service {
    pub name: String,
    /// From the top of the repository, as are `libraries`.
    pub folder: String,
    pub libraries: Vec<String>,
    /// From the config's folder, as are `paths`.
    pub dir: String,
    pub paths: Vec<String>,
    /// What installs a whole workspace. It runs in the config's folder, once for all members.
    pub shared_setup: Option<String>,
    pub setup: Vec<String>,
    pub framework: Option<Framework>,
    pub migrate: Option<&'static str>,
    pub command: String,
    pub env: BTreeMap<String, String>,
    pub database: Option<&'static Engine>,
    pub has_mail: bool,
    /// Lines of code that follow the project's own settings, for Django and Rails.
    pub overrides: Vec<String>,
    /// It could reach the user's own data, so it is written as a comment.
    pub is_left_out: bool,
    /// Its own contract: a file, or a route.
    pub openapi: Option<String>,
    /// The headers of a user, and the login that they may need.
    pub user: Option<(Route, Option<Route>)>,
    pub coverage: Option<&'static Coverage>,
    /// What was guessed, and what is left to do.
    pub notes: Vec<String>,
}

impl Service {
    pub fn find(project: Project<'_>) -> Option<Self> {
        let found = STACKS.iter().find_map(|stack| Some((stack, stack.find(project)?)));
        let web = project.process("web");
        if found.is_none() && web.is_none() {
            return None;
        }
        let dir = way(&project.sources.here, project.folder);
        let mut service = Self { folder: project.folder.to_owned(), dir, ..Self::default() };

        // What a Procfile starts needs its dependencies too.
        let used = Ecosystem::ALL.into_iter().find(|ecosystem| project.uses(*ecosystem));
        if let Some(ecosystem) = found.as_ref().map(|(stack, _)| stack.ecosystem).or(used) {
            service.take_project(project, ecosystem, found);
        }
        if let Some(web) = web {
            service.take_procfile(project, &web);
        }
        service.write_overrides(project);
        service.place_migration(project);
        Some(service)
    }

    fn take_project(
        &mut self,
        project: Project<'_>,
        ecosystem: Ecosystem,
        found: Option<(&'static Stack, Found)>,
    ) {
        let mut makers = project.libraries(ecosystem);
        self.libraries = makers.iter().map(|library| library.folder.to_owned()).collect();
        let installed = Installer::find(project, ecosystem);
        if let Some((installer, top)) = installed {
            self.take_installer(project, installer, top, found.as_ref().map_or("", |(stack, _)| stack.tools));
            if ecosystem == Ecosystem::Node {
                for library in makers.iter().filter(|library| library.has_script("build")) {
                    self.setup.push(in_folder(
                        &way(project.folder, library.folder),
                        &format!("{} build", installer.run),
                    ));
                }
            } else if top.folder != project.folder {
                makers.push(top);
            }
        }

        let settings = Settings::read(project, ecosystem, &makers);
        if let Some((stack, found)) = found {
            self.take_stack(&settings, stack, &found, installed.map(|(installer, _)| installer));
        }
        self.take_database(&settings);
        self.take_mail(&settings);
        if let Some((dependency, route)) = contracts::served(&settings) {
            self.notes.push(format!("Guessed that {dependency} serves the contract at {route}."));
            self.openapi = Some(route);
        }
    }

    fn take_installer(&mut self, project: Project<'_>, installer: &Installer, top: Project<'_>, tools: &str) {
        let sign = way(project.folder, &join(top.folder, installer.sign));
        self.notes.push(format!("Guessed `setup` from {sign}."));
        if top.folder != project.folder && installer.ecosystem == Ecosystem::Node {
            self.shared_setup = Some(in_folder(&way(&project.sources.here, top.folder), installer.command));
            return;
        }

        let folder = Some(way(project.folder, top.folder))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| ".".to_owned());
        let mut command =
            installer.command.replace("{sign}", &quoted(&[sign])).replace("{folder}", &quoted(&[folder]));
        if !tools.is_empty() {
            command += &installer.adds_tools.replace("{tools}", tools);
        }
        self.setup.push(command);
    }

    fn take_stack(
        &mut self,
        settings: &Settings<'_>,
        stack: &'static Stack,
        found: &Found,
        installer: Option<&Installer>,
    ) {
        let project = settings.project;
        let fill = |template: &str| {
            let mut command = template.to_owned();
            if let Some(it) = installer {
                command =
                    command.replace("{run}", it.run).replace("{node}", it.node).replace("{exec}", it.exec);
            }
            let gradle = wrapper(project, "gradlew").unwrap_or_else(|| "gradle".to_owned());
            command
                .replace("{gradle}", &gradle)
                .replace("{maven}", &maven(project))
                .replace("{entry}", &quoted(&found.words))
        };
        let has_build_script = stack.ecosystem == Ecosystem::Node && project.has_script("build");
        self.setup.extend(stack.build.or(has_build_script.then_some("{run} build")).map(fill));
        self.command = fill(stack.command);
        (self.framework, self.coverage) = (stack.framework, stack.coverage.as_ref());
        let has_no_models = stack.framework == Some(Framework::Rails) && !project.has("config/database.yml");
        self.migrate = stack.migrate.filter(|_| !has_no_models);
        self.env.extend(stack.env.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        if stack.ecosystem == Ecosystem::Python && found.file.starts_with("src/") {
            self.env.insert("PYTHONPATH".to_owned(), "src".to_owned());
        }

        if project.process("web").is_none() {
            self.notes.push(format!("Guessed `command` from {}: a {} service.", found.file, stack.name));
            if !stack.command.contains("$PORT") && !settings.code.contains("PORT") {
                self.notes
                    .push("warning: no source file reads PORT. Make `command` listen on $PORT.".to_owned());
            }
        }
    }

    /// The project's own word beats a guess.
    fn take_procfile(&mut self, project: Project<'_>, web: &str) {
        let programs = [(Ecosystem::Python, ".venv/bin"), (Ecosystem::Node, "node_modules/.bin")];
        let folder = programs.into_iter().find(|(ecosystem, _)| project.uses(*ecosystem));
        let on_path =
            folder.map(|(_, folder)| format!("export PATH=\"$PWD/{folder}:$PATH\"; ")).unwrap_or_default();
        // As `reset`, a release step would tell exploring that deleted data comes back. It only migrates.
        let release = project.process("release").map(|it| format!("sh -c {} || exit; ", quoted(&[it])));
        self.command = format!("{on_path}{}{web}", release.unwrap_or_default());
        self.notes.push("Took `command` from the Procfile.".to_owned());
    }

    /// These frameworks' settings are code, which may or may not read variables. A file that follows them holds in both
    /// cases. It also turns off the error pages that quote the source, which would differ after any edit.
    fn write_overrides(&mut self, project: Project<'_>) {
        let (writer, start) = match self.framework {
            Some(Framework::Rails) => (
                "mkdir -p config/initializers && cat > config/initializers/zz_samediff.rb",
                "Rails.application.config.consider_all_requests_local = false".to_owned(),
            ),
            Some(Framework::Django) => {
                let manage = project.text("manage.py");
                let modules =
                    captures(r#"DJANGO_SETTINGS_MODULE["'],[[:space:]]*["']([A-Za-z0-9_.]+)"#, &manage);
                let Some(module) = modules.first() else {
                    if !self.overrides.is_empty() {
                        self.leave_out("manage.py names no settings");
                    }
                    return;
                };
                self.env.insert("DJANGO_SETTINGS_MODULE".to_owned(), "samediff_settings".to_owned());
                (
                    "cat > samediff_settings.py",
                    format!("import os\nfrom {module} import *\nDEBUG_PROPAGATE_EXCEPTIONS = True"),
                )
            }
            Some(Framework::Spring) | None => return,
        };
        self.overrides.insert(0, start);
        self.setup.push(format!("{writer} <<'END'\n{}\nEND", self.overrides.join("\n")));
    }

    pub fn leave_out(&mut self, reason: &str) {
        self.is_left_out = true;
        self.notes.push(format!(
            "warning: the service is only a comment, since {reason}. Make its settings read its `env`, and then take it in."
        ));
    }

    fn place_migration(&mut self, project: Project<'_>) {
        if self.database.is_some() {
            // The companion is new at each start.
            self.command.insert_str(0, &self.migrate.map(|it| format!("{it} || exit; ")).unwrap_or_default());
        } else if self.migrate.is_some() || project.process("release").is_some() {
            self.setup.extend(self.migrate.map(|command| format!("{WITHOUT_OWN_DATABASE}{command}")));
            self.command.insert_str(0, WITHOUT_OWN_DATABASE);
        }
    }

    /// `file` is from the config's folder.
    pub fn take_contract(&mut self, file: Option<&str>) {
        self.user =
            file.and_then(|file| user_from_openapi(&SpecFiles::from_disk(Path::new(file)).ok()?.spec()));
        if self.openapi.is_none() {
            self.openapi = file.and_then(|file| below(&self.dir, file)).map(str::to_owned);
            self.notes.push(match file {
                Some(file) => format!("Took {file} as its contract."),
                None => "Found no contract, so exploring goes by its source and its replies.".to_owned(),
            });
        }
        if let Some((user, login)) = &self.user {
            let names = Vec::from_iter(
                login.iter().chain([user]).flat_map(|route| &route.secrets).map(String::as_str),
            );
            self.notes.push(format!(
                "Made a user from its security schemes. Set {} before a run.",
                names.join(" and ")
            ));
        }
    }
}

fn in_folder(folder: &str, command: &str) -> String {
    if folder.is_empty() {
        command.to_owned()
    } else {
        format!("(cd {} && {command})", quoted(&[folder.to_owned()]))
    }
}

/// The nearest script of that name, which runs the project's own version of its build tool.
fn wrapper(project: Project<'_>, name: &str) -> Option<String> {
    let owner = project.upwards().find(|folder| folder.has(name))?;
    // Its mode is often lost on the way through Windows.
    Some(format!("sh {}", way(project.folder, &join(owner.folder, name))))
}

/// A module is built from the top, with the modules that it needs.
fn maven(project: Project<'_>) -> String {
    let program = wrapper(project, "mvnw").unwrap_or_else(|| "mvn".to_owned());
    let top = project.workspace(Ecosystem::Maven);
    if top.folder == project.folder {
        return program;
    }
    let (pom, module) = (way(project.folder, &join(top.folder, "pom.xml")), way(top.folder, project.folder));
    format!("{program} -f {pom} -pl {} -am", quoted(&[module]))
}
