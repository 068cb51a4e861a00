//! The address of a database server as settings by libpq's names, however a framework writes it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use percent_encoding::percent_decode_str;

/// What other drivers call the settings.
const ALIASES: [(&str, &str); 13] = [
    ("server", "host"),
    ("socket", "host"),
    ("socketpath", "host"),
    ("unix_socket", "host"),
    ("database", "dbname"),
    ("username", "user"),
    ("userid", "user"),
    ("uid", "user"),
    ("pwd", "password"),
    ("ssl-mode", "sslmode"),
    ("ssl_mode", "sslmode"),
    ("rootcertificate", "sslrootcert"),
    ("datasource", "host"),
];
pub(super) const MALFORMED: &str = "its address is neither a URL nor `key=value` pairs";
/// Part of the password would otherwise be taken for a host, and be shown in an error.
const UNESCAPED: &str = "its address has an `@` after the host; write a `/` in a password as `%2F`";

/// Gives the value of an environment variable.
pub(super) type Variable<'v> = &'v dyn Fn(&str) -> Option<String>;

#[derive(Default)]
pub(super) struct Settings(BTreeMap<String, String>);

/// The text before the first `end` that no backslash escapes, and the text after it.
pub(super) fn unescaped_until(text: &str, end: impl Fn(char) -> bool) -> (String, &str) {
    let (mut value, mut rest) = (String::new(), text.chars());
    while let Some(c) = rest.next().filter(|c| !end(*c)) {
        value.extend(if c == '\\' { rest.next() } else { Some(c) });
    }
    (value, rest.as_str())
}

impl Settings {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The first value for a key counts, and an empty one is none.
    pub fn fill(&mut self, key: &str, value: &str) {
        let key = key.to_lowercase().replace(' ', "");
        let key = ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key.as_str(), |(_, key)| key);
        if !value.is_empty() {
            self.0.entry(key.to_owned()).or_insert_with(|| value.to_owned());
        }
    }

    pub fn parse(address: &str) -> Result<Self> {
        let mut settings = Self::default();
        let is_scheme = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "+-_:".contains(c));
        if let Some((_, rest)) = address.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
            settings.add_url(rest)?;
        } else if address.split_once(';').is_some_and(|(first, _)| first.matches('=').count() == 1) {
            // As .NET and PDO write it.
            let pairs = address.trim_start_matches("pgsql:").trim_start_matches("mysql:");
            for pair in pairs.split(';').filter(|it| !it.trim().is_empty()) {
                let (key, value) = pair.split_once('=').context(MALFORMED)?;
                settings.fill(key, value.trim());
            }
        } else {
            settings.add_pairs(address)?;
        }
        Ok(settings)
    }

    /// `rest` follows the scheme. The query overrides what stands before it.
    fn add_url(&mut self, rest: &str) -> Result<()> {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let at = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@');
        let (credentials, rest) = at.map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        for (key, value) in query.rsplit('&').filter_map(|pair| pair.split_once('=')) {
            self.fill(&decoded(key), &decoded(value));
        }

        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (servers, dbname) = rest.split_once('/').unwrap_or((rest, ""));
        if dbname.contains('@') {
            bail!(UNESCAPED);
        }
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
        Ok(())
    }

    /// Of two values for one key, the last counts.
    fn add_pairs(&mut self, mut text: &str) -> Result<()> {
        let mut pairs = Vec::new();
        while !text.is_empty() {
            let (key, rest) = text.split_once('=').context(MALFORMED)?;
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
}
