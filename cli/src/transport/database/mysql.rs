//! MySQL and MariaDB.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow};
use mysql::prelude::Queryable;
use mysql::{Conn, Opts, Value};
use samediff_core::limits::CELL_BYTES;

use super::engine::{Access, Column, Engine, Table, identifier, literal};
use super::{CONNECT_TIMEOUT, Server, mysql_address};

const QUERY_TIMEOUT: Duration = Duration::from_secs(30);

/// Names and texts are then quoted as in standard SQL.
const SESSION: [&str; 3] = [
    "SET NAMES utf8mb4",
    "SET SESSION sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', time_zone = '+00:00', autocommit = 1",
    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY",
];

/// No counter of commits is open to every user, so the statements that may cause one are counted. A statement counts
/// as it begins, and the number of running threads shows that it has ended.
const ALTERING: &str = "alter|create|drop|rename|grant|revoke";
const WRITING: &str =
    "insert|update|delete|replace|load|truncate|call|commit|begin|set_option|xa|lock|unlock";
const RUNNING: &str = "Threads_running";

const TABLES: &str = "SELECT TABLE_NAME FROM information_schema.TABLES
    WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')";
/// Each row has a column's table, and then what [`Column::new`] takes.
const COLUMNS: &str = "SELECT TABLE_NAME, COLUMN_NAME,
        concat_ws(' ', COLUMN_TYPE, concat('character set ', nullif(CHARACTER_SET_NAME, 'utf8mb4')), nullif(EXTRA, '')),
        IS_NULLABLE = 'NO', nullif(COLUMN_DEFAULT, 'NULL'), COLUMN_KEY = 'PRI'
    FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() ORDER BY ORDINAL_POSITION";

const SPATIAL: [&str; 5] = ["point", "linestring", "polygon", "geometry", "collection"];

/// The server's codes for a table or a column that the user may not read.
const ACCESS_DENIED: [u16; 2] = [1142, 1143];
const DENIED: &str = "the user in `mysql` may not read it";
/// It stands for the tables that the server does not list to the user.
const UNLISTED: &str = "(unlisted)";
const MAY_BE_UNLISTED: &str =
    "the user in `mysql` lacks SELECT on the database as a whole, so the server may hide tables from it";

struct Mysql(Conn);

fn options(server: &Server) -> Result<mysql::OptsBuilder> {
    mysql_address::options(&server.address, &|name| server.variable(name))
}

pub(super) fn port(server: &Server) -> Option<u16> {
    let options = Opts::from(options(server).ok()?);
    options.get_socket().is_none().then(|| options.get_tcp_port())
}

pub(super) fn open(server: &Server) -> Result<Box<dyn Engine>> {
    let options =
        options(server)?.tcp_connect_timeout(Some(CONNECT_TIMEOUT)).read_timeout(Some(QUERY_TIMEOUT));
    let mut connection = Conn::new(options).map_err(explained)?;
    for statement in SESSION {
        connection.query_drop(statement).map_err(explained)?;
    }
    Ok(Box::new(Mysql(connection)))
}

/// Without the name of its kind, which says nothing to a user.
fn explained(error: mysql::Error) -> anyhow::Error {
    match error {
        mysql::Error::MySqlError(error) => anyhow!(error.message),
        mysql::Error::DriverError(error) => anyhow!("{error}"),
        mysql::Error::IoError(error) => anyhow!("{error}"),
        mysql::Error::CodecError(error) => anyhow!("{error}"),
        other => anyhow!("{other}"),
    }
}

fn text(value: Option<&Value>) -> std::borrow::Cow<'_, str> {
    match value {
        Some(Value::Bytes(bytes)) => String::from_utf8_lossy(bytes),
        _ => "".into(),
    }
}

/// An expression for a column's whole value, in a form that JSON can hold.
fn cell(column: &Column) -> String {
    let (name, kind) = (format!("t.{}", identifier(&column.name)), column.base_kind());
    let is_bytes = ["blob", "binary", "vector"].iter().chain(&SPATIAL).any(|end| kind.ends_with(end));
    if is_bytes {
        let hashed = format!("concat('[', length({name}), ' bytes, SHA-256 ', sha2({name}, 256), ']')");
        format!("if(length({name}) > {}, {hashed}, concat('0x', lower(hex({name}))))", CELL_BYTES / 2)
    } else if kind == "float" {
        // It would be printed with six digits.
        format!("{name} + 0e0")
    } else if ["bit", "year"].contains(&kind) || column.kind.contains(" zerofill") {
        format!("{name} + 0")
    } else if column.kind.contains("character set") {
        format!("convert({name} USING utf8mb4)")
    } else {
        name
    }
}

impl Mysql {
    fn counters(&mut self, statements: &str) -> Result<String> {
        self.value(&format!(
            "SHOW GLOBAL STATUS WHERE Variable_name REGEXP '^(Com_({statements})|{RUNNING})'"
        ))
    }

    /// For a table that does not exist, the server answers by the user's rights on the whole database.
    fn may_read(&mut self, table: &str) -> Result<bool> {
        match self.0.query_drop(format!("SELECT * FROM {} LIMIT 0", identifier(table))) {
            Ok(()) => Ok(true),
            Err(mysql::Error::MySqlError(error)) => Ok(!ACCESS_DENIED.contains(&error.code)),
            Err(other) => Err(explained(other)),
        }
    }
}

impl Engine for Mysql {
    fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let values = |row: mysql::Row| (0..row.len()).map(|at| text(row.as_ref(at)).into_owned()).collect();
        self.0.query_map(sql, values).map_err(explained)
    }

    fn stamp(&mut self) -> Result<(String, bool)> {
        Ok((self.counters(&format!("{ALTERING}|{WRITING}"))?, false))
    }

    fn schema_stamp(&mut self) -> Result<String> {
        self.counters(ALTERING)
    }

    fn table_stamps(&mut self, tables: &[&Table]) -> Result<Vec<String>> {
        if tables.is_empty() {
            return Ok(Vec::new());
        }
        // A CRC is linear, so with only one, two rows that swap a value could give the same sum.
        let select = |(at, table): (usize, &&Table)| {
            let row = self.row_as_json(table);
            format!("SELECT {at} AS place, count(*), sum(crc32(crc32({row}))) FROM {} AS t", table.quoted)
        };
        let sql = Vec::from_iter(tables.iter().enumerate().map(select)).join(" UNION ALL ");
        Ok(self.query(&format!("{sql} ORDER BY place"))?.iter().map(|row| row[1..].join(" ")).collect())
    }

    fn scan(&mut self, sql: &str, each: &mut dyn FnMut(&str)) -> Result<()> {
        for row in self.0.query_iter(sql).map_err(explained)? {
            each(&text(row.map_err(explained)?.as_ref(0)));
        }
        Ok(())
    }

    fn tables(&mut self) -> Result<Vec<Table>> {
        let names = self.query(TABLES)?.concat();
        let mut columns = BTreeMap::from_iter(names.into_iter().map(|name| (name, Vec::new())));
        for row in self.query(COLUMNS)? {
            if let Some(own) = columns.get_mut(&row[0]) {
                own.push(Column::new(&row[1..]));
            }
        }

        let table = |name: &str, columns, access| Table {
            name: name.to_owned(),
            quoted: identifier(name),
            columns,
            access,
        };
        let (may_read_all, mut tables) = (self.may_read(UNLISTED)?, Vec::new());
        for (name, columns) in columns {
            let is_readable = may_read_all || self.may_read(&name)?;
            tables.push(table(
                &name,
                columns,
                if is_readable { Access::All } else { Access::None(DENIED.to_owned()) },
            ));
        }
        if !may_read_all {
            tables.push(table(UNLISTED, Vec::new(), Access::None(MAY_BE_UNLISTED.to_owned())));
        }
        Ok(tables)
    }

    /// As bytes, or a `UNION` would take rows for one that differ only in letter case.
    fn row_as_json(&self, table: &Table) -> String {
        let members =
            table.columns.iter().map(|column| format!("{}, {}", literal(&column.name), cell(column)));
        format!("cast(json_object({}) AS BINARY)", Vec::from_iter(members).join(", "))
    }

    fn tail(&mut self, table: &Table) -> Result<String> {
        let counted = table.columns.iter().find(|column| column.kind.contains(" auto_increment"));
        match counted.or(table.numeric_key()) {
            Some(column) => self.beyond_the_last(table, column),
            // Rows have no place that could be asked for.
            None => Ok("false".to_owned()),
        }
    }
}
