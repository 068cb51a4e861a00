//! A PostgreSQL address, read as libpq reads it and as frameworks write it.
//!
//! The client library's own parser refuses each option that it does not know, and gives a URL without a port 5432
//! before `PGPORT` can count.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use postgres::Config;

use super::settings::{Settings, Variable, unescaped_until};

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
/// The same for the files of TLS, which the client library does not take.
const TLS_FILES: [(&str, &str); 3] =
    [("sslrootcert", "PGSSLROOTCERT"), ("sslcert", "PGSSLCERT"), ("sslkey", "PGSSLKEY")];
const DEFAULT_PORT: &str = "5432";
/// Where builds of libpq look for a server if no host is given.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// The address counts first, then its service file, and then the variables.
pub(super) fn settings(address: &str, variable: Variable<'_>) -> Result<Settings> {
    let mut settings = Settings::parse(address.trim())?;
    if let Some(service) = settings.get("service").map(str::to_owned).or_else(|| variable("PGSERVICE")) {
        settings.add_service(&service, variable)?;
    }
    // As JDBC and Node's driver ask for TLS.
    if matches!(settings.get("ssl"), Some("true" | "1")) {
        settings.fill("sslmode", "require");
    }
    for (key, name) in SETTINGS.into_iter().chain(TLS_FILES) {
        settings.fill(key, &variable(name).unwrap_or_default());
    }

    settings.fill("port", DEFAULT_PORT);
    if settings.get("hostaddr").is_none() {
        settings.fill("host", default_host(settings.get("port").unwrap_or_default()));
    }
    let password = settings.password_from_file(variable);
    settings.fill("password", &password.unwrap_or_default());
    // TLS needs a name for the server.
    let address = settings.get("hostaddr").unwrap_or_default().to_owned();
    settings.fill("host", &address);
    Ok(settings)
}

fn default_host(port: &str) -> &'static str {
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or("localhost")
}

pub(super) fn in_home(file: &str, variable: Variable<'_>) -> Option<PathBuf> {
    variable("HOME").map(|home| Path::new(&home).join(file))
}

impl Settings {
    fn add_service(&mut self, service: &str, variable: Variable<'_>) -> Result<()> {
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
        Err(anyhow!("no service file defines `{service}`"))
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

    pub fn for_postgres(&self) -> Result<Config> {
        let passed_on = SETTINGS.iter().filter(|(key, _)| !["passfile", "service", "sslmode"].contains(key));
        let pairs = passed_on.filter_map(|(key, _)| {
            Some(format!("{key}='{}' ", self.get(key)?.replace('\\', "\\\\").replace('\'', "\\'")))
        });
        String::from_iter(pairs).parse().map_err(|error| anyhow!("{:#}", anyhow::Error::new(error)))
    }
}

#[cfg(test)]
mod tests {
    use postgres::config::Host;

    use super::super::settings::MALFORMED;
    use super::*;

    fn read(address: &str, variables: &[(&str, &str)]) -> Result<String> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        let config = settings(address, &variable)?.for_postgres()?;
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
            assert_eq!(read(address, &[("PGPORT", "7")]).unwrap(), "ada:p@ss@db:7/shop", "{address}");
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
        assert_eq!(
            read("service=lost", &variables).unwrap_err().to_string(),
            "no service file defines `lost`"
        );
    }

    #[test]
    fn an_address_that_cannot_be_followed_is_an_error() {
        assert_eq!(read("shop", &[]).unwrap_err().to_string(), MALFORMED);
        assert!(read("postgres://db:many/shop", &[]).unwrap_err().to_string().contains("port"));
        assert!(read("postgres://ada:12/34@db/shop", &[]).unwrap_err().to_string().contains("%2F"));
    }
}
