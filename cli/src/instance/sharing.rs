//! What a service's config says that its sides would share, before either is started.

use std::path::{Component, Path};
use std::sync::LazyLock;

use regex::Regex;

use super::variables::Addresses;
use crate::config::differential::{Service, each};
use crate::transport::database::Address;
use crate::transport::variables::Environment;

/// These stand for what each start has of its own.
const OWN_PORT: u16 = 65_535;
const OWN_FOLDER: &str = "/samediff-worktree";

/// The schemes of servers that keep state. They are also how variables name such servers.
const STORES: &str = "postgres(?:ql)?|postgis|pgsql|mysql2?|mariadb|mssql|sqlserver|oracle|cockroachdb|\
    mongo(?:db)?|couchdb|cassandra|clickhouse|neo4j|rediss?|valkey|memcached?|amqps?|rabbitmq|kafka|nats";

static STORE_URL: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"^(?:jdbc:)?(?:{STORES})(?:\+[a-z0-9]+)?:.*/")));
/// Such as `PGHOST`, `DB_HOST` or `ELASTICSEARCH_URL`.
static STORE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    let stores = format!("{STORES}|pg|db|database|datasource|cache|elasticsearch|opensearch");
    regex(&format!(r"^(?<stem>(?:.*_)?(?:{stores})_?)(?:host|hostname|addr|servers?|url|uri|dsn)$"))
});
/// An argument that is a path from the root, the home folder or a parent folder, or a program that drives a daemon.
static LEAVES_WORKTREE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"[ =>]["']?(?:/|~|\.\./)[^ "';]*|docker|podman|kubectl"#));
static SHELL_VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\{?([[:word:]]+)"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Why the sides must take turns. It holds no value from the environment, since that may be a secret.
pub fn in_config(service: &Service) -> Option<String> {
    if service.reset.is_some() && service.companions.is_empty() {
        return Some("it has a `reset` and no companion".to_owned());
    }
    // A start will report what is wrong with the config.
    let addresses = Addresses::example(service, OWN_PORT).ok()?;
    let variables = addresses.with_inherited();
    if each(&service.reset).iter().any(|command| leaves_worktree(command, &variables)) {
        return Some("its `reset` may reach outside its worktree".to_owned());
    }

    for (database, address) in addresses.databases(service, Path::new(OWN_FOLDER)).ok()? {
        if !is_own(&address) {
            return Some(format!(
                "the database `{}` is neither in its worktree nor on a companion",
                database.name
            ));
        }
    }
    let name = variables.keys().find(|name| names_shared_store(name, &variables))?;
    Some(format!("`{name}` names a database or a server that is no companion"))
}

fn is_own(address: &Address) -> bool {
    match address {
        Address::Sqlite(files) => files.first().is_some_and(|file| {
            file.starts_with(OWN_FOLDER) && !file.components().any(|part| part == Component::ParentDir)
        }),
        Address::Postgres(_) | Address::Mysql(_) => address.port() == Some(OWN_PORT),
    }
}

fn leaves_worktree(command: &str, variables: &Environment) -> bool {
    let is_outside = |name: &str| variables.get(name).is_some_and(|value| value.starts_with('/'));
    let mut names = SHELL_VARIABLE.captures_iter(command).map(|found| found.extract::<1>().1[0]);
    // The user's checkout only supplies scripts, and `PWD` is the worktree.
    names.any(|name| !["SAMEDIFF_CHECKOUT", "PWD", "PATH"].contains(&name) && is_outside(name))
        || LEAVES_WORKTREE.find_iter(command).any(|found| !found.as_str().ends_with("/dev/null"))
}

fn names_shared_store(name: &str, variables: &Environment) -> bool {
    let (value, own_port) = (variables[name].to_ascii_lowercase(), OWN_PORT.to_string());
    if value.is_empty() || value.contains(&own_port) {
        return false;
    }
    if STORE_URL.is_match(&value) {
        return true;
    }

    let lower_name = name.to_ascii_lowercase();
    let Some(found) = STORE_VARIABLE.captures(&lower_name) else { return false };
    let is_file = ["sqlite", "file:", "memory", ":mem", ".db"].iter().any(|word| value.contains(word));
    if is_file {
        return !is_own(&Address::sqlite(&value, Path::new(OWN_FOLDER)));
    }
    let port_name = format!("{}port", &found["stem"]);
    !variables.iter().any(|(name, value)| name.eq_ignore_ascii_case(&port_name) && *value == own_port)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(pairs: &str) -> Environment {
        let pairs = pairs.split(' ').filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    #[test]
    fn a_store_is_shared_unless_it_is_on_a_companion_or_in_the_worktree() {
        for (pairs, is_shared) in [
            ("DATABASE_URL=postgres://localhost/shop", true),
            ("QUEUE=redis://localhost:6379", true),
            ("SPRING_DATASOURCE_URL=jdbc:mysql://db/shop", true),
            ("DB_HOST=localhost DB_PORT=5432", true),
            ("DATABASE_URL=sqlite:////var/shop.db", true),
            ("DATABASE_URL=postgres://localhost:65535/shop", false),
            ("PGHOST=127.0.0.1 PGPORT=65535", false),
            ("DATABASE_URL=sqlite:///shop.db", false),
            ("MAIL_URL=https://mail.example REDIS_URL=", false),
        ] {
            let variables = variables(pairs);
            assert_eq!(variables.keys().any(|it| names_shared_store(it, &variables)), is_shared, "{pairs}");
        }
    }

    #[test]
    fn a_reset_that_names_a_path_outside_may_reach_the_other_side() {
        let variables = variables("DATA=/var/data DATABASE_URL=postgres://localhost:65535");
        for command in ["rm -rf /tmp/shop", "rm \"$DATA/a\"", "seed >../a", "docker compose restart"] {
            assert!(leaves_worktree(command, &variables), "{command}");
        }
        for command in ["npm run migrate", "/usr/bin/psql $DATABASE_URL -f db/seed.sql > /dev/null"] {
            assert!(!leaves_worktree(command, &variables), "{command}");
        }
    }
}
