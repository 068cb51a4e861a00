//! A MySQL address, as frameworks write it. The client library's own parser takes one scheme and few options.

use anyhow::{Context, Result, bail};
use mysql::OptsBuilder;

use super::settings::{Settings, Variable};

/// What the `mysql` program takes from the environment.
const VARIABLES: [(&str, &str); 3] =
    [("host", "MYSQL_HOST"), ("port", "MYSQL_TCP_PORT"), ("password", "MYSQL_PWD")];
/// The options by which drivers ask for TLS, and the values with which they do not insist.
const TLS_OPTIONS: [&str; 7] = ["sslmode", "ssl", "tls", "requiressl", "sslaccept", "ssl_ca", "ssl-ca"];
const WITHOUT_TLS: [&str; 8] = ["false", "0", "none", "disable", "disabled", "prefer", "preferred", "off"];

/// The address counts first, and then the variables.
pub(super) fn options(address: &str, variable: Variable<'_>) -> Result<OptsBuilder> {
    let mut settings = of_go(address.trim()).map_or_else(|| Settings::parse(address.trim()), Ok)?;
    for (key, name) in VARIABLES {
        settings.fill(key, &variable(name).unwrap_or_default());
    }

    let insists =
        |key: &&str| settings.get(key).is_some_and(|it| !WITHOUT_TLS.contains(&&*it.to_lowercase()));
    if let Some(key) = TLS_OPTIONS.into_iter().find(insists) {
        bail!("`{key}` asks for TLS, and samediff connects to MySQL without it");
    }
    let name = settings.get("dbname").context("its address names no database; end it with `/NAME`")?;
    let port = settings.get("port").unwrap_or("3306").parse().ok().context("its port is not one number")?;
    let host = settings.get("host").unwrap_or("localhost");
    let user = settings.get("user").map(str::to_owned).or_else(|| variable("USER"));

    // The library would otherwise move to the socket file that the server names, which may be another server's.
    let options = OptsBuilder::new().prefer_socket(false).tcp_port(port);
    let options = options.db_name(Some(name)).user(user).pass(settings.get("password"));
    Ok(if host.starts_with('/') { options.socket(Some(host)) } else { options.ip_or_hostname(Some(host)) })
}

/// `ada:password@tcp(db:3306)/shop`, in which nothing is escaped.
fn of_go(address: &str) -> Option<Settings> {
    let (start, rest) = address.rsplit_once(")/")?;
    let (start, server) = start.rsplit_once('(')?;
    let (credentials, protocol) = start.rsplit_once('@').unwrap_or(("", start));
    let server = match protocol {
        "tcp" => server.to_owned(),
        "unix" => server.replace('/', "%2F"),
        _ => return None,
    };

    let mut settings = Settings::parse(&format!("mysql://{server}/{rest}")).ok()?;
    let credentials = credentials.trim_start_matches("mysql://");
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    settings.fill("user", user);
    settings.fill("password", password);
    Some(settings)
}

#[cfg(test)]
mod tests {
    use mysql::Opts;

    use super::*;

    fn read(address: &str) -> Result<String> {
        let options =
            Opts::from(options(address, &|name| (name == "MYSQL_TCP_PORT").then(|| "7".to_owned()))?);
        let server = options.get_socket().map(str::to_owned);
        let server = server.unwrap_or(format!("{}:{}", options.get_ip_or_hostname(), options.get_tcp_port()));
        let [user, password, name] =
            [options.get_user(), options.get_pass(), options.get_db_name()].map(Option::unwrap_or_default);
        Ok(format!("{user}:{password}@{server}/{name}"))
    }

    #[test]
    fn each_spelling_of_an_address_means_the_same_database() {
        for address in [
            "mysql://ada:p%40ss@db/shop",
            "mysql+pymysql://ada:p%40ss@db:7/shop?charset=utf8mb4",
            "mysql2://ada:p@ss@db:7/shop?pool=5&ssl-mode=PREFERRED",
            "jdbc:mariadb://db/shop?user=ada&password=p%40ss&useSSL=false",
            "ada:p@ss@tcp(db:7)/shop?parseTime=true",
            "mysql://ada:p@ss@tcp(db:7)/shop",
            "Server=db;Uid=ada;Pwd=p@ss;Database=shop;",
            "mysql:host=db;dbname=shop;user=ada;password=p@ss",
        ] {
            assert_eq!(read(address).unwrap(), "ada:p@ss@db:7/shop", "{address}");
        }
        for address in ["mysql://ada@localhost/shop?unix_socket=/run/db", "ada@unix(/run/db)/shop"] {
            assert_eq!(read(address).unwrap(), "ada:@/run/db/shop", "{address}");
        }
    }

    #[test]
    fn an_address_that_cannot_be_followed_is_an_error_without_its_password() {
        for (address, fault) in [
            ("mysql://ada:hunter2@db", "names no database"),
            ("mysql://ada:hunter2/shop", "port"),
            ("mysql://ada:hunter2/x@db/shop", "%2F"),
            ("mysql://ada:hunter2@db/shop?ssl-mode=REQUIRED", "TLS"),
            ("hunter2", "neither a URL"),
        ] {
            let error = read(address).unwrap_err().to_string();
            assert!(error.contains(fault) && !error.contains("hunter2"), "{error}");
        }
    }
}
