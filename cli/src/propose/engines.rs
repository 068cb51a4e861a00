//! The database servers that `init` can propose, and how a service is led to one.

use super::settings::Settings;
use super::sources::captures;
use super::stacks::Framework;

pub struct Engine {
    pub name: &'static str,
    /// Its key under `databases`, and the scheme of its URLs.
    pub key: &'static str,
    jdbc: &'static str,
    drivers: &'static [&'static str],
    /// What an address in the source holds.
    pub signs_of_address: &'static [&'static str],
    /// The name of its user and of its database.
    pub owner: &'static str,
    /// The variables that its clients read by themselves.
    pub variables: &'static [&'static str],
    pub script: &'static str,
    /// Without it, an open port is enough.
    pub ready: Option<&'static str>,
    pub programs: &'static str,
}

#[rustfmt::skip]
static ENGINES: [Engine; 2] = [
    Engine {
        name: "PostgreSQL",
        key: "postgres",
        jdbc: "postgresql",
        drivers: &[
            "psycopg", "psycopg2", "psycopg2-binary", "psycopg-binary", "asyncpg", "pg", "postgres", "pg-promise", "postgresql",
            "tokio-postgres", "github.com/lib/pq", "github.com/jackc/pgx/v4", "github.com/jackc/pgx/v5",
        ],
        signs_of_address: &["postgres://", "postgresql://", "postgresql+", "5432", "host="],
        owner: "postgres",
        variables: &["PGHOST", "PGPORT", "PGUSER", "PGDATABASE"],
        script: include_str!("postgres.sh"),
        ready: Some("pg_isready -h 127.0.0.1 -p $PORT"),
        programs: "initdb, postgres and pg_isready",
    },
    Engine {
        name: "MariaDB",
        key: "mysql",
        jdbc: "mysql",
        drivers: &[
            "mysqlclient", "pymysql", "aiomysql", "mysql-connector-python", "mysql", "mysql2", "mariadb", "trilogy",
            "mysql-connector-j", "mysql-connector-java", "mariadb-java-client", "github.com/go-sql-driver/mysql",
        ],
        // Most of its clients read no variable, so any source may hold their address.
        signs_of_address: &[""],
        owner: "app",
        variables: &[],
        script: include_str!("mariadb.sh"),
        ready: None,
        programs: "mariadbd",
    },
];

pub const PORT: &str = "{{companions.db.port}}";
/// The servers take any password, but settings may demand one.
const PASSWORD: &str = "samediff-password";
/// A variable is about the database if its name has one of these words.
const SUBJECTS: [&str; 9] =
    ["DB", "DATABASE", "DATASOURCE", "PG", "POSTGRES", "POSTGRESQL", "MYSQL", "MARIADB", "SQL"];
const OTHER_STORES: [&str; 4] = ["REDIS", "MONGO", "MONGODB", "SQLITE"];

impl Engine {
    pub fn url(&self) -> String {
        format!("{0}://{1}@127.0.0.1:{PORT}/{1}", self.key, self.owner)
    }

    /// The engine whose driver the service depends on. Of several, the one that its settings name.
    pub fn find(settings: &Settings<'_>, framework: Option<Framework>) -> Option<&'static Self> {
        let mut candidates = ENGINES.iter().filter(|engine| settings.depends_on(engine.drivers).is_some());
        let named = match framework {
            Some(Framework::Spring) => {
                let url = settings.spring("spring.datasource.url").map(|url| url.replace("mariadb", "mysql"));
                // Without an address, Spring starts a database inside the process.
                if url.is_none() && settings.depends_on(&["h2", "hsqldb", "derby"]).is_some() {
                    return None;
                }
                url.filter(|url| url.contains("jdbc:"))
            }
            Some(Framework::Rails) => {
                let file = settings.project.text("config/database.yml");
                captures("(?m)^ +adapter: *([a-z0-9]+)", &file)
                    .first()
                    .map(|it| it.replace("trilogy", "mysql"))
            }
            Some(Framework::Django) | None => None,
        };
        match named {
            Some(named) => candidates.find(|engine| named.contains(engine.key)),
            None => candidates.next(),
        }
    }

    /// What a variable must hold to lead to the companion.
    pub fn value(&self, variable: &str, settings: &Settings<'_>) -> Option<String> {
        let name = variable.strip_prefix("PG").map_or(variable.to_owned(), |rest| format!("PG_{rest}"));
        let words = Vec::from_iter(name.split('_'));
        let has = |list: &[&str]| words.iter().any(|word| list.contains(word));
        if !has(&SUBJECTS) || has(&OTHER_STORES) {
            return None;
        }
        Some(match *words.last()? {
            "URL" | "URI" | "DSN" | "STRING" => self.url_for(settings),
            "HOST" | "HOSTNAME" | "SERVER" => "127.0.0.1".to_owned(),
            "PORT" => PORT.to_owned(),
            "USER" | "USERNAME" | "NAME" | "DB" | "DATABASE" => self.owner.to_owned(),
            "PASSWORD" | "PASS" => PASSWORD.to_owned(),
            _ => return None,
        })
    }

    /// Some clients choose their driver by the scheme.
    pub fn url_for(&self, settings: &Settings<'_>) -> String {
        let driver = settings.depends_on(self.drivers).unwrap_or_default();
        let has_sqlalchemy = settings.depends_on(&["sqlalchemy", "sqlmodel", "flask-sqlalchemy"]).is_some();
        let scheme = match driver {
            "psycopg" | "asyncpg" | "pymysql" | "aiomysql" if has_sqlalchemy => {
                format!("{}+{driver}", self.jdbc)
            }
            "mariadb-java-client" => "jdbc:mariadb".to_owned(),
            "postgresql" | "mysql-connector-j" | "mysql-connector-java" => format!("jdbc:{}", self.jdbc),
            "mysql2" | "trilogy" if settings.project.has("Gemfile") => driver.to_owned(),
            _ => self.jdbc.to_owned(),
        };
        let owner = self.owner;
        if scheme.starts_with("jdbc:") {
            return format!("{scheme}://127.0.0.1:{PORT}/{owner}?user={owner}");
        }
        format!("{scheme}://{owner}@127.0.0.1:{PORT}/{owner}")
    }
}
