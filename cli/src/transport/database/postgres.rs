//! PostgreSQL.

use anyhow::{Result, anyhow};
use postgres::config::{Host, SslMode};
use postgres::fallible_iterator::FallibleIterator;
use postgres::{Client, NoTls, SimpleQueryMessage};

use super::engine::{Access, Column, Engine, Table, literal};
use super::postgres_tls::{self, Mode};
use super::{CONNECT_TIMEOUT, Server, postgres_address};

const SESSION: &str = "SET default_transaction_read_only = on; SET standard_conforming_strings = on; \
    SET statement_timeout = '30s'; SET TimeZone = 'UTC'; SET jit = off";

/// A partitioned table stands for its partitions. Each row has a column's schema and table, whether that table may be
/// read and whether a policy filters it, and then what [`Column::new`] takes.
const COLUMNS: &str = "SELECT n.nspname, t.relname,
        has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(t.oid, 'SELECT'), row_security_active(t.oid),
        c.attname, format_type(c.atttypid, c.atttypmod), c.attnotnull::int,
        pg_get_expr(d.adbin, d.adrelid), (c.attnum = ANY (k.indkey))::int
    FROM pg_class AS t JOIN pg_namespace AS n ON n.oid = t.relnamespace
    JOIN pg_attribute AS c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
    LEFT JOIN pg_attrdef AS d ON d.adrelid = t.oid AND d.adnum = c.attnum
    LEFT JOIN pg_index AS k ON k.indrelid = t.oid AND k.indisprimary
    WHERE t.relkind IN ('r', 'p') AND NOT t.relispartition AND t.relpersistence <> 't'
        AND n.nspname NOT IN ('pg_catalog', 'information_schema')
    ORDER BY n.nspname, t.relname, c.attnum";

const DENIED: &str = "the role in `postgres` may not read it";
const FILTERED: &str = "row security hides rows from the role in `postgres`, which needs BYPASSRLS";

struct Postgres(Client);

pub(super) fn port(server: &Server) -> Option<u16> {
    let settings = postgres_address::settings(&server.address, &|name| server.variable(name)).ok()?;
    settings.get("port")?.parse().ok()
}

pub(super) fn open(server: &Server) -> Result<Box<dyn Engine>> {
    let variable = |name: &str| server.variable(name);
    let settings = postgres_address::settings(&server.address, &variable)?;
    let mut config = settings.for_postgres()?;
    config.connect_timeout(CONNECT_TIMEOUT);

    // Like libpq, it uses no TLS on a socket file.
    let mode = match config.get_hosts().iter().all(|host| matches!(host, Host::Unix(_))) {
        true => Mode::Disable,
        false => Mode::of(&settings)?,
    };
    let plain = || config.clone().ssl_mode(SslMode::Disable).connect(NoTls).map_err(explained);
    let encrypted = || {
        let tls = postgres_tls::connector(mode, &settings, &server.folder, &variable)?;
        config.clone().ssl_mode(SslMode::Require).connect(tls).map_err(explained)
    };
    let both = |without: anyhow::Error, with: anyhow::Error| match without.to_string() == with.to_string() {
        true => without,
        false => anyhow!("{without} (with TLS: {with})"),
    };
    let mut client = match mode {
        Mode::Disable => plain(),
        Mode::Allow => plain().or_else(|without| encrypted().map_err(|with| both(without, with))),
        Mode::Prefer => encrypted().or_else(|with| plain().map_err(|without| both(without, with))),
        Mode::Require | Mode::VerifyCa | Mode::VerifyFull => encrypted(),
    }?;

    client.batch_execute(SESSION).map_err(explained)?;
    Ok(Box::new(Postgres(client)))
}

fn explained(error: postgres::Error) -> anyhow::Error {
    anyhow!("{:#}", anyhow::Error::new(error))
}

impl Engine for Postgres {
    fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let values = |message| match message {
            SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|at| row.get(at).unwrap_or_default().to_owned()).collect())
            }
            _ => None,
        };
        Ok(self.0.simple_query(sql).map_err(explained)?.into_iter().filter_map(values).collect())
    }

    fn stamp(&mut self) -> Result<(String, bool)> {
        let stamp = self.value(
            "SELECT txid_current_snapshot(), EXISTS (SELECT FROM pg_stat_get_activity(NULL) AS a, pg_database AS d
            WHERE a.backend_xid IS NOT NULL AND a.datid = d.oid AND d.datname = current_database())",
        )?;
        Ok((stamp.clone(), stamp.ends_with('t')))
    }

    fn schema_stamp(&mut self) -> Result<String> {
        // The system's own objects have lower numbers.
        self.value(
            "SELECT count(*), sum(xmin::text::bigint) FROM pg_attribute WHERE attrelid >= 16384;
            SELECT sum(xmin::text::bigint) FROM pg_class WHERE oid >= 16384",
        )
    }

    fn table_stamps(&mut self, tables: &[&Table]) -> Result<Vec<String>> {
        let select =
            |table: &&Table| format!("SELECT count(*), sum(xmin::text::bigint) FROM {};", table.quoted);
        Ok(self
            .query(&tables.iter().map(select).collect::<String>())?
            .iter()
            .map(|it| it.join(" "))
            .collect())
    }

    fn scan(&mut self, sql: &str, each: &mut dyn FnMut(&str)) -> Result<()> {
        let mut rows = self.0.query_raw(sql, [0_i32; 0]).map_err(explained)?;
        while let Some(row) = rows.next().map_err(explained)? {
            each(row.try_get(0).map_err(explained)?);
        }
        Ok(())
    }

    fn tables(&mut self) -> Result<Vec<Table>> {
        let table = |rows: &[Vec<String>]| {
            let first = &rows[0];
            let access = match (first[2] == "t", first[3] == "t") {
                (false, _) => Access::None(DENIED.to_owned()),
                (true, true) => Access::Some(FILTERED.to_owned()),
                (true, false) => Access::All,
            };
            Table::new(&first[0], &first[1], rows.iter().map(|row| Column::new(&row[4..])).collect(), access)
        };
        Ok(self.query(COLUMNS)?.chunk_by(|a, b| a[..2] == b[..2]).map(table).collect())
    }

    fn row_as_json(&self, _: &Table) -> String {
        "to_json(t.*)::text".to_owned()
    }

    fn tail(&mut self, table: &Table) -> Result<String> {
        if let Some(key) = table.numeric_key() {
            return self.beyond_the_last(table, key);
        }
        let name = literal(&table.quoted);
        let last_page = |relation: &str| {
            format!("greatest(pg_relation_size({relation}) / current_setting('block_size')::int - 1, 0)")
        };
        let partitions =
            self.query(&format!("SELECT relid::oid, {} FROM pg_partition_tree({name})", last_page("relid")))?;
        if partitions.is_empty() {
            return Ok(format!("t.ctid >= '({},0)'", self.value(&format!("SELECT {}", last_page(&name)))?));
        }
        let cases =
            String::from_iter(partitions.iter().map(|it| format!("WHEN {} THEN '({},0)' ", it[0], it[1])));
        Ok(format!("t.ctid >= (CASE t.tableoid {cases}ELSE '(0,0)'::tid END)"))
    }
}
