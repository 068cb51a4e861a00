//! PostgreSQL.

use std::time::Duration;

use postgres::{Client, Config, NoTls, SimpleQueryMessage};

use super::engine::{Engine, Table, identifier, literal};
use crate::transport::variables::{Environment, environment};

const SESSION: &str = "SET default_transaction_read_only = on; SET standard_conforming_strings = on; \
    SET statement_timeout = '30s'; SET TimeZone = 'UTC'; SET jit = off";

struct Postgres(Client);

/// What the address leaves out comes from the variables that `psql` reads.
pub(super) fn open(address: &str, own: &Environment) -> Result<Box<dyn Engine>, String> {
    let mut config: Config = address.parse().map_err(explained)?;
    let variable =
        |name: &str, is_given: bool| own.get(name).cloned().or(environment(name).ok()).filter(|_| !is_given);
    if config.get_hosts().is_empty() {
        config.host(&variable("PGHOST", false).unwrap_or("localhost".to_owned()));
    }
    variable("PGPORT", !config.get_ports().is_empty())
        .and_then(|it| it.parse().ok())
        .map(|it| config.port(it));
    variable("PGUSER", config.get_user().is_some()).map(|it| config.user(&it));
    variable("PGPASSWORD", config.get_password().is_some()).map(|it| config.password(it));
    variable("PGDATABASE", config.get_dbname().is_some()).map(|it| config.dbname(&it));

    let mut client = config.connect_timeout(Duration::from_secs(10)).connect(NoTls).map_err(explained)?;
    client.batch_execute(SESSION).map_err(explained)?;
    Ok(Box::new(Postgres(client)))
}

fn explained(error: postgres::Error) -> String {
    format!("{:#}", anyhow::Error::new(error))
}

impl Engine for Postgres {
    fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>, String> {
        let values = |message| match message {
            SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|at| row.get(at).unwrap_or_default().to_owned()).collect())
            }
            _ => None,
        };
        Ok(self.0.simple_query(sql).map_err(explained)?.into_iter().filter_map(values).collect())
    }

    fn stamp(&mut self) -> Result<(String, bool), String> {
        let stamp = self.value(
            "SELECT txid_current_snapshot(), EXISTS (SELECT FROM pg_stat_get_activity(NULL) AS a, pg_database AS d
            WHERE a.backend_xid IS NOT NULL AND a.datid = d.oid AND d.datname = current_database())",
        )?;
        Ok((stamp.clone(), stamp.ends_with('t')))
    }

    fn schema_stamp(&mut self) -> Result<String, String> {
        // The system's own objects have lower numbers.
        self.value("SELECT count(*), sum(xmin::text::bigint) FROM pg_attribute WHERE attrelid >= 16384")
    }

    fn table_stamps(&mut self, tables: &[&Table]) -> Result<Vec<String>, String> {
        let select =
            |table: &&Table| format!("SELECT count(*), sum(xmin::text::bigint) FROM {};", table.quoted);
        Ok(self
            .query(&tables.iter().map(select).collect::<String>())?
            .iter()
            .map(|it| it.join(" "))
            .collect())
    }

    fn columns_query(&self) -> &'static str {
        "SELECT n.nspname, t.relname, c.attname, format_type(c.atttypid, c.atttypmod), c.attnotnull::int,
            pg_get_expr(d.adbin, d.adrelid), (c.attnum = ANY (k.indkey))::int
        FROM pg_class AS t JOIN pg_namespace AS n ON n.oid = t.relnamespace
        JOIN pg_attribute AS c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
        LEFT JOIN pg_attrdef AS d ON d.adrelid = t.oid AND d.adnum = c.attnum
        LEFT JOIN pg_index AS k ON k.indrelid = t.oid AND k.indisprimary
        WHERE t.relkind = 'r' AND t.relpersistence <> 't' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
        ORDER BY n.nspname, t.relname, c.attnum"
    }

    fn row_as_json(&self, _: &Table) -> String {
        "to_json(t.*)::text".to_owned()
    }

    fn tail(&mut self, table: &Table) -> Result<String, String> {
        if let [key] = Vec::from_iter(table.key())[..]
            && key.is_an_integer()
        {
            let key = identifier(&key.name);
            return Ok(format!(
                "t.{key} > {}",
                self.value(&format!("SELECT max({key}) FROM {}", table.quoted))?
            ));
        }
        let size = format!("pg_relation_size({})", literal(&table.quoted));
        let last_page = self.value(&format!("SELECT {size} / current_setting('block_size')::int - 1"))?;
        Ok(format!("t.ctid >= '({last_page},0)'"))
    }
}
