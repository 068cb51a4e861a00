//! A proposal as YAML, with comments on what a user may add.

use samediff_core::document::Json;

use super::Proposal;

/// Written beside the config, which names it for editors.
pub const SCHEMA_FILE: &str = "samediff.schema.json";

const SAFETY: &str = "version: 1

safety:
  # Services and probes run only when this is true. The code of both refs then runs with your rights.
  allowCommands: false
";

const NO_SERVICE: &str = "# services:
#   - name: api
#     command: ./start  # must listen on $PORT
#     routes: [{path: /}]
";

const PROBES: &str = "# A probe is a command whose exit code and output are compared.
# probes:
#   - {name: help text, command: ./bin/tool --help}
";

impl Proposal {
    pub fn to_yaml(&self) -> String {
        let list = |key: &str, items: &[String], indent: &str| {
            let items = items.iter().map(|item| format!("{indent}- {}\n", scalar(item)));
            if items.len() == 0 { String::new() } else { format!("{key}\n{}", String::from_iter(items)) }
        };
        let sections = [
            format!("# yaml-language-server: $schema={SCHEMA_FILE}\n{SAFETY}"),
            list("# Runs once in each ref's temporary worktree.\nsetup:", &self.setup, "  "),
            self.command.as_deref().map_or(NO_SERVICE.to_owned(), |command| self.service(command)),
            list(
                "# These are compared without running anything.\napiContracts:\n  openapi:",
                &self.contracts,
                "    ",
            ),
            PROBES.to_owned(),
        ];
        Vec::from_iter(sections.into_iter().filter(|section| !section.is_empty())).join("\n")
    }

    fn service(&self, command: &str) -> String {
        let mut lines = vec![format!("command: {}", scalar(command)), "ready: /".to_owned()];
        lines.extend(self.has_src_layout.then(|| "env: {PYTHONPATH: src}".to_owned()));
        lines.push("# reset: ./seed-db  # before every start, for data outside the worktree".to_owned());
        lines.extend(self.openapi.iter().map(|contract| format!("openapi: {}", scalar(contract))));
        lines.push("explore: true".to_owned());
        if self.coverage.is_none() {
            lines.push("trace: true # coverage of the changed lines, with nothing to install".to_owned());
        }
        if let Some((user, login)) = &self.user {
            lines.extend(["users:".to_owned(), "  - name: member".to_owned()]);
            lines.extend(login.iter().map(|login| format!("    login: [{}]", Json::of(login).as_str())));
            lines.push(format!("    headers: {}", Json::of(&user.headers).as_str()));
        }
        if let Some(coverage) = self.coverage {
            lines.push(format!("# For coverage, {}.", coverage.condition));
            lines.push(format!("# coverage: {{command: {}, file: {}}}", coverage.command, coverage.file));
        }
        format!(
            "services:\n  - name: api\n{}",
            String::from_iter(lines.iter().map(|line| format!("    {line}\n")))
        )
    }
}

/// In quotes, unless it is sure to be read back as the same text.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/' || c == '.')
        && text.contains([' ', '/', '.'])
        && text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')
        && !text.ends_with([' ', ':'])
        && ![": ", " #"].iter().any(|mark| text.contains(mark));
    if is_plain { text.to_owned() } else { Json::of(text).as_str().to_owned() }
}
