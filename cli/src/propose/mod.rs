//! A first `samediff.yml`, guessed from the files of a project.

mod compose;
mod sources;
mod stacks;
mod yaml;

use std::path::Path;

use anyhow::Result;
use samediff_core::plan::{Route, user_from_openapi};

use crate::checkout::specs::SpecFiles;
use compose::Compose;
use sources::Sources;
use stacks::{Coverage, INSTALLERS, PYTHON, SERVED_CONTRACTS, STACKS};
pub use yaml::SCHEMA_FILE;

/// The shell's `DATABASE_URL` is the user's own database, which head's migrations must not reach.
const WITHOUT_OWN_DATABASE: &str = "unset DATABASE_URL; ";

#[derive(Default)]
pub struct Proposal {
    pub contracts: Vec<String>,
    setup: Vec<String>,
    pub command: Option<String>,
    /// Whether `setup` or `command` migrates a database.
    migrates: bool,
    has_src_layout: bool,
    /// The service's own contract: a file, or a route.
    openapi: Option<String>,
    /// The headers of a user, and the login that they may need.
    user: Option<(Route, Option<Route>)>,
    coverage: Option<&'static Coverage>,
    /// What was guessed, and what is left to do.
    pub notes: Vec<String>,
}

impl Proposal {
    /// For the current folder.
    pub fn new() -> Result<Self> {
        let sources = Sources::list()?;
        let mut proposal = Self {
            contracts: sources.contracts().into_iter().map(str::to_owned).collect(),
            ..Self::default()
        };
        proposal.take_stack(&sources);
        proposal.take_procfile(&sources);
        proposal.take_compose_file(&sources);
        if let Some(command) = proposal.command.as_mut().filter(|_| proposal.migrates) {
            command.insert_str(0, WITHOUT_OWN_DATABASE);
        }
        if proposal.command.is_some() {
            proposal.take_contract(&sources);
        } else {
            proposal
                .notes
                .push("Found no service to start. Write its `command` under `services`.".to_owned());
        }
        let is_codedecays =
            |path: &&String| path.starts_with(".codedecay/config.") || path.starts_with("codedecay.config.");
        let shadowed = sources.paths.iter().find(is_codedecays);
        proposal.notes.extend(
            shadowed.map(|path| {
                format!("warning: samediff.yml is read in place of {path}; copy its probes over.")
            }),
        );
        Ok(proposal)
    }

    fn take_stack(&mut self, sources: &Sources) {
        let present = || STACKS.iter().filter(|stack| sources.has(stack.manifest));
        let found = present().find_map(|stack| Some((stack, sources.entry(&stack.entry)?)));
        // What a Procfile starts needs its dependencies too.
        let Some(manifest) =
            found.as_ref().map(|(stack, _)| *stack).or(present().next()).map(|stack| stack.manifest)
        else {
            return;
        };
        let installer = INSTALLERS.iter().find(|it| it.manifest == manifest && sources.has(it.sign));
        let tools = found.as_ref().map_or("", |(stack, _)| stack.tools);
        self.setup.extend(installer.map(|it| match tools {
            "" => it.command.to_owned(),
            _ => it.command.to_owned() + &it.adds_tools.replace("{tools}", tools),
        }));
        self.notes.extend(installer.map(|it| format!("Guessed `setup` from {}.", it.sign)));

        let Some((stack, (entry, file))) = found else { return };
        let fill = |template: &str| template.replace("{entry}", &quoted(&entry));
        self.setup.extend(stack.build.iter().map(|command| fill(command)));
        (self.command, self.coverage) = (Some(fill(stack.command)), stack.coverage.as_ref());
        self.setup.extend(stack.migrate.map(|command| format!("{WITHOUT_OWN_DATABASE}{command}")));
        self.migrates = stack.migrate.is_some();
        self.has_src_layout = manifest == PYTHON && file.starts_with("src/");
        if sources.process("web").is_some() {
            return;
        }
        self.notes.push(format!("Guessed `command` from {file}: a {} service.", stack.name));
        let reads_port = || {
            [".js", ".mjs", ".ts", ".go", ".rs"]
                .iter()
                .any(|end| sources.code(end).any(|(_, text)| text.contains("PORT")))
        };
        if !stack.command.contains("$PORT") && !reads_port() {
            self.notes.push("warning: no source file reads PORT. Make `command` listen on $PORT.".to_owned());
        }
    }

    /// The project's own word beats a guess.
    fn take_procfile(&mut self, sources: &Sources) {
        let Some(command) = sources.process("web") else { return };
        let programs = [(PYTHON, ".venv/bin"), ("package.json", "node_modules/.bin")];
        let folder = programs.into_iter().find(|(manifest, _)| sources.has(manifest));
        let on_path =
            folder.map(|(_, folder)| format!("export PATH=\"$PWD/{folder}:$PATH\"; ")).unwrap_or_default();
        // As `reset`, a release step would tell exploring that deleted data comes back. It only migrates.
        let release = sources.process("release");
        self.migrates |= release.is_some();
        let release = release.map(|it| format!("sh -c {} || exit; ", quoted(&[it]))).unwrap_or_default();
        self.command = Some(format!("{on_path}{release}{command}"));
        self.notes.push("Took `command` from the Procfile.".to_owned());
    }

    fn take_compose_file(&mut self, sources: &Sources) {
        let Some(Compose { file, own, others, shared_volumes, outside }) = Compose::find(sources) else {
            return;
        };
        match (own, &self.command) {
            (Some(_), None) if !outside.is_empty() => self.notes.push(format!(
                "Took no `command` from {file}, since a run would share {} with your own containers.",
                outside.join(", ")
            )),
            (Some(service), None) => {
                self.setup.clear();
                self.command = Some(service.command());
                self.notes = vec![format!(
                    "Guessed `command` from {file}: its service `{}`, in Docker.",
                    service.name
                )];
                self.notes.extend(
                    shared_volumes
                        .iter()
                        .map(|name| format!("Each start gets an empty volume in place of {name}.")),
                );
            }
            _ if others.is_empty() => {}
            _ => self.notes.push(format!(
                "{file} also starts {}. Add what the service needs under `companions`.",
                others.join(", ")
            )),
        }
    }

    fn take_contract(&mut self, sources: &Sources) {
        let served = SERVED_CONTRACTS.iter().find(|(dependency, _)| sources.depends_on(dependency));
        let file = self.contracts.first().cloned();
        self.user = file
            .as_ref()
            .and_then(|file| user_from_openapi(&SpecFiles::from_disk(Path::new(file)).ok()?.spec()));
        self.notes.push(match (served, &file) {
            (Some((dependency, route)), _) => {
                format!("Guessed that {dependency} serves the contract at {route}.")
            }
            (None, Some(file)) => format!("Took {file} as its contract."),
            (None, None) => "Found no contract, so exploring goes by its source and its replies.".to_owned(),
        });
        self.openapi = served.map(|(_, route)| (*route).to_owned()).or(file);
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

fn quoted(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
