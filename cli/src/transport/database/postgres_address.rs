//! A PostgreSQL address, read as libpq reads it and as frameworks write it.
//!
//! The client library's own parser refuses each option that it does not know, and gives a URL without a port 5432
//! before `PGPORT` can count.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use postgres::Config;

/// The settings that say which database is meant and who reads it, each with the variable that stands in for it.
/// All others tune a client, and are passed over.
const SETTINGS: [(&str, &str); 11] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("service", "PGSERVICE"),
    ("sslmode", "PGSSLMODE"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
];
/// What other drivers call them.
const ALIASES: [(&str, &str); 6] = [
    ("server", "host"),
    ("socket", "host"),
    ("database", "dbname"),
    ("username", "user"),
    ("userid", "user"),
    ("pwd", "password"),
];
const DEFAULT_PORT: &str = "5432";
/// Where builds of libpq look for a server if no host is given.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
const MALFORMED: &str = "its address is neither a URL nor `key=value` pairs";

type Variable<'v> = &'v dyn Fn(&str) -> Option<String>;

#[derive(Default)]
struct Settings(BTreeMap<String, String>);

/// The address counts first, then its service file, and then the variables.
pub(super) fn config(address: &str, variable: Variable<'_>) -> Result<Config, String> {
    let mut settings = Settings::parse(address.trim())?;
    if let Some(service) = settings.get("service").map(str::to_owned).or_else(|| variable("PGSERVICE")) {
        settings.add_service(&service, variable)?;
    }
    for (key, name) in SETTINGS {
        settings.fill(key, &variable(name).unwrap_or_default());
    }
    if let Some(mode @ ("require" | "verify-ca" | "verify-full")) = settings.get("sslmode") {
        return Err(format!("`sslmode={mode}` asks for TLS, and samediff connects without it"));
    }

    settings.fill("port", DEFAULT_PORT);
    if settings.get("hostaddr").is_none() {
        settings.fill("host", default_host(settings.get("port").unwrap_or_default()));
    }
    let password = settings.password_from_file(variable);
    settings.fill("password", &password.unwrap_or_default());
    settings.into_config()
}

fn default_host(port: &str) -> &'static str {
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or("localhost")
}

fn in_home(file: &str, variable: Variable<'_>) -> Option<PathBuf> {
    variable("HOME").map(|home| Path::new(&home).join(file))
}

/// The text before the first `end` that no backslash escapes, and the text after it.
fn unescaped_until(text: &str, end: impl Fn(char) -> bool) -> (String, &str) {
    let (mut value, mut rest) = (String::new(), text.chars());
    while let Some(c) = rest.next().filter(|c| !end(*c)) {
        value.extend(if c == '\\' { rest.next() } else { Some(c) });
    }
    (value, rest.as_str())
}

impl Settings {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The first value for a key counts, and an empty one is none.
    fn fill(&mut self, key: &str, value: &str) {
        let key = key.to_lowercase().replace(' ', "");
        let key = ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key.as_str(), |(_, key)| key);
        if !value.is_empty() {
            self.0.entry(key.to_owned()).or_insert_with(|| value.to_owned());
        }
    }

    fn parse(address: &str) -> Result<Self, String> {
        let mut settings = Self::default();
        let is_scheme = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "+-_:".contains(c));
        if let Some((_, rest)) = address.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
            settings.add_url(rest);
        } else if address.split_once(';').is_some_and(|(first, _)| first.matches('=').count() == 1) {
            // As .NET and PDO write it.
            for pair in address.trim_start_matches("pgsql:").split(';').filter(|it| !it.trim().is_empty()) {
                let (key, value) = pair.split_once('=').ok_or(MALFORMED)?;
                settings.fill(key, value.trim());
            }
        } else {
            settings.add_pairs(address)?;
        }
        Ok(settings)
    }

    /// `rest` follows the scheme. The query overrides what stands before it.
    fn add_url(&mut self, rest: &str) {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let at = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@');
        let (credentials, rest) = at.map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        for (key, value) in query.rsplit('&').filter_map(|pair| pair.split_once('=')) {
            self.fill(&decoded(key), &decoded(value));
        }

        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (servers, dbname) = rest.split_once('/').unwrap_or((rest, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers
            .split(',')
            .map(|server| server.rsplit_once(':').filter(|_| !server.ends_with(']')).unwrap_or((server, "")))
            .map(|(host, port)| (host.trim_matches(['[', ']']), port))
            .unzip();
        let (host, port) = (hosts.join(","), ports.join(","));
        let port = if port.trim_matches(',').is_empty() { "" } else { &port };
        for (key, value) in
            [("user", user), ("password", password), ("host", &host), ("port", port), ("dbname", dbname)]
        {
            self.fill(key, &decoded(value));
        }
    }

    /// Of two values for one key, the last counts.
    fn add_pairs(&mut self, mut text: &str) -> Result<(), String> {
        let mut pairs = Vec::new();
        while !text.is_empty() {
            let (key, rest) = text.split_once('=').ok_or(MALFORMED)?;
            let (value, rest) = match rest.trim_start().strip_prefix('\'') {
                Some(quoted) => unescaped_until(quoted, |c| c == '\''),
                None => unescaped_until(rest.trim_start(), char::is_whitespace),
            };
            pairs.push((key, value));
            text = rest.trim_start();
        }
        pairs.iter().rev().for_each(|(key, value)| self.fill(key, value));
        Ok(())
    }

    fn add_service(&mut self, service: &str, variable: Variable<'_>) -> Result<(), String> {
        let own =
            variable("PGSERVICEFILE").map(PathBuf::from).or_else(|| in_home(".pg_service.conf", variable));
        let shared = variable("PGSYSCONFDIR").map(|folder| Path::new(&folder).join("pg_service.conf"));
        let heading = format!("[{service}]");
        for text in own.into_iter().chain(shared).filter_map(|file| std::fs::read_to_string(file).ok()) {
            let mut lines = text.lines().map(str::trim);
            if lines.any(|line| line == heading) {
                let section = lines.take_while(|line| !line.starts_with('['));
                section
                    .filter_map(|line| line.split_once('='))
                    .for_each(|(key, value)| self.fill(key, value));
                return Ok(());
            }
        }
        Err(format!("no service file defines `{service}`"))
    }

    fn password_from_file(&self, variable: Variable<'_>) -> Option<String> {
        let file = self.get("passfile").map(PathBuf::from).or_else(|| in_home(".pgpass", variable))?;
        let user = self.get("user").map(str::to_owned).or_else(|| variable("USER")).unwrap_or_default();
        let host = self.get("host").or(self.get("hostaddr"))?;
        let host = if SOCKET_FOLDERS.contains(&host) { "localhost" } else { host };
        let wanted = [host, self.get("port")?, self.get("dbname").unwrap_or(&user), &user];

        std::fs::read_to_string(file).ok()?.lines().find_map(|mut line| {
            for wanted in wanted {
                let (field, rest) = unescaped_until(line, |c| c == ':');
                line = (field == "*" || field == wanted).then_some(rest)?;
            }
            Some(unescaped_until(line, |c| c == ':').0)
        })
    }

    fn into_config(self) -> Result<Config, String> {
        let passed_on = SETTINGS.iter().filter(|(key, _)| !["passfile", "service", "sslmode"].contains(key));
        let pairs = passed_on.filter_map(|(key, _)| {
            Some(format!("{key}='{}' ", self.get(key)?.replace('\\', "\\\\").replace('\'', "\\'")))
        });
        String::from_iter(pairs).parse().map_err(|error| format!("{:#}", anyhow::Error::new(error)))
    }
}

#[cfg(test)]
mod tests {
    use postgres::config::Host;

    use super::*;

    fn read(address: &str, variables: &[(&str, &str)]) -> Result<String, String> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        let config = config(address, &variable)?;
        let host = match &config.get_hosts()[0] {
            Host::Tcp(name) => name.clone(),
            Host::Unix(folder) => folder.display().to_string(),
        };
        let password = String::from_utf8_lossy(config.get_password().unwrap_or_default());
        let (user, name) = (config.get_user().unwrap_or_default(), config.get_dbname().unwrap_or_default());
        Ok(format!("{user}:{password}@{host}:{}/{name}", config.get_ports()[0]))
    }

    #[test]
    fn each_spelling_of_an_address_means_the_same_database() {
        for address in [
            "postgres://ada:p%40ss@db/shop",
            "postgresql+psycopg://ada:p%40ss@db:1/shop?port=7&sslmode=allow&gssencmode=disable",
            "postgresql://ada:p%40ss@db:7/shop?schema=public&connection_limit=5",
            "jdbc:postgresql://db/shop?user=ada&password=p%40ss",
            "postgres:///shop?host=db&user=ada&password=p%40ss",
            "host=other host = db user=ada password='p@ss' dbname=shop client_encoding=utf8",
            "Host=db;User ID=ada;Password=p@ss;Database=shop;",
        ] {
            assert_eq!(read(address, &[("PGPORT", "7")]).as_deref(), Ok("ada:p@ss@db:7/shop"), "{address}");
        }
        assert_eq!(read("postgres://[::1]/shop", &[("PGUSER", "ben")]).unwrap(), "ben:@::1:5432/shop");
    }

    #[test]
    fn the_service_file_and_the_password_file_fill_in_the_rest() {
        let home = tempfile::tempdir().unwrap();
        let services = "[other]\nport=1\n[shop]\nhost=db\nport=7\nuser=ada\n[last]\ndbname=wrong";
        std::fs::write(home.path().join(".pg_service.conf"), services).unwrap();
        std::fs::write(home.path().join(".pgpass"), "db:1:*:ada:wrong\ndb:*:shop:ada:a\\:b").unwrap();
        let variables = [("HOME", home.path().to_str().unwrap()), ("PGPORT", "2"), ("PGDATABASE", "shop")];
        assert_eq!(read("service=shop", &variables).unwrap(), "ada:a:b@db:7/shop");
        assert_eq!(read("service=lost", &variables).unwrap_err(), "no service file defines `lost`");
    }

    #[test]
    fn an_address_that_cannot_be_followed_is_an_error() {
        assert_eq!(read("shop", &[]).unwrap_err(), MALFORMED);
        assert!(read("postgres://db:many/shop", &[]).unwrap_err().contains("port"));
        assert!(read("postgres://db/shop", &[("PGSSLMODE", "require")]).unwrap_err().contains("TLS"));
    }
}
