//! A proposal as YAML, with comments on what a user may add.

use samediff_core::document::Json;

use super::Proposal;
use super::service::Service;

/// Written beside the config, which names it for editors.
pub const SCHEMA_FILE: &str = "samediff.schema.json";

const SAFETY: &str = "version: 1

safety:
  # Services and probes run only when this is true. The code of both refs then runs with your rights.
  allowCommands: false
  commandTimeoutMs: 600000 # a first install or build can be slow
";

/// A start that hangs should not take as long as a build may.
const START_TIMEOUT: &str = "timeoutMs: 120000";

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
        let mut sections = vec![format!("# yaml-language-server: $schema={SCHEMA_FILE}\n{SAFETY}")];
        if !self.setup.is_empty() {
            sections.push(format!(
                "# Runs once in each ref's temporary worktree.\nsetup:\n{}",
                list(&self.setup)
            ));
        }

        let mut services = if self.service_count() == 0 { "# services:\n" } else { "services:\n" }.to_owned();
        for service in &self.services {
            let entry = format!("  - {}", prefixed("    ", &service.to_yaml()).trim_start());
            services += &prefixed(if service.is_left_out { "# " } else { "" }, &entry);
        }
        sections.push(if self.services.is_empty() { NO_SERVICE.to_owned() } else { services });

        if !self.contracts.is_empty() {
            let files = prefixed("  ", &list(&self.contracts));
            sections.push(format!(
                "# These are compared without running anything.\napiContracts:\n  openapi:\n{files}"
            ));
        }
        sections.push(PROBES.to_owned());
        sections.join("\n")
    }
}

impl Service {
    fn to_yaml(&self) -> String {
        let mut lines = vec![format!("name: {}", scalar(&self.name))];
        if !self.dir.is_empty() {
            lines.push(format!("dir: {}", scalar(&self.dir)));
        }
        if !self.paths.is_empty() {
            let paths = Vec::from_iter(self.paths.iter().map(|path| Json::of(path).as_str().to_owned()));
            lines.push(
                "# It is skipped when a change touches none of these. Add each new folder that it uses."
                    .to_owned(),
            );
            lines.push(format!("paths: [{}]", paths.join(", ")));
        }
        if !self.setup.is_empty() {
            lines.push(format!("setup:\n{}", list(&self.setup).trim_end()));
        }
        lines.extend([
            format!("command: {}", scalar(&self.command)),
            "ready: /".to_owned(),
            START_TIMEOUT.to_owned(),
        ]);
        if !self.env.is_empty() {
            lines.push("env:".to_owned());
            lines.extend(self.env.iter().map(|(name, value)| format!("  {name}: {}", scalar(value))));
        }

        if let Some(engine) = self.database {
            let script = Vec::from_iter(
                engine.script.lines().filter(|line| !line.is_empty() && !line.starts_with('#')),
            );
            lines.push(format!("companions:\n  - name: db # an empty {} for each start", engine.name));
            lines.push(
                prefixed("    ", &format!("command: {}", scalar(&script.join("\n")))).trim_end().to_owned(),
            );
            lines.extend(engine.ready.map(|command| format!("    ready: {{command: {command}}}")));
            lines.push(format!("    {START_TIMEOUT}"));
            lines.push(format!("databases: [{{name: db, {}: \"{}\"}}]", engine.key, engine.url()));
        } else {
            lines.push("# reset: ./seed-db  # before every start, for data outside the worktree".to_owned());
        }
        if self.has_mail {
            lines.push("upstreams: [{name: mail, smtp: true}]".to_owned());
        }

        lines.extend(self.openapi.iter().map(|contract| format!("openapi: {}", scalar(contract))));
        lines.push("explore: true".to_owned());
        if let Some(coverage) = self.coverage {
            lines.push(format!("# For coverage, {}.", coverage.condition));
            lines.push(format!("# coverage: {{command: {}, file: {}}}", coverage.command, coverage.file));
        } else {
            lines.push("trace: true # coverage of the changed lines, with nothing to install".to_owned());
        }
        if let Some((user, login)) = &self.user {
            lines.extend(["users:".to_owned(), "  - name: member".to_owned()]);
            lines.extend(login.iter().map(|login| format!("    login: [{}]", Json::of(login).as_str())));
            lines.push(format!("    headers: {}", Json::of(&user.headers).as_str()));
        }
        lines.join("\n")
    }
}

fn list(items: &[String]) -> String {
    items.iter().map(|item| prefixed("  ", &format!("- {}", scalar(item)))).collect()
}

fn prefixed(prefix: &str, text: &str) -> String {
    text.lines().flat_map(|line| [prefix, line, "\n"]).collect()
}

/// A script is a block. Other text is in quotes, unless it is sure to be read back as it is.
fn scalar(text: &str) -> String {
    let is_printable = text.bytes().all(|byte| byte.is_ascii_graphic() || b" \n".contains(&byte));
    if is_printable && text.contains('\n') && text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return format!("|\n{}", prefixed("  ", text).trim_end());
    }
    let is_plain = is_printable
        && text
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '/' || (c == '.' && text.contains('/')))
        && !["true", "false", "null", "yes", "no", "on", "off"].contains(&text.to_lowercase().as_str())
        && !text.ends_with([' ', ':'])
        && ![": ", " #", "\n"].iter().any(|mark| text.contains(mark));
    if is_plain { text.to_owned() } else { Json::of(text).as_str().to_owned() }
}
