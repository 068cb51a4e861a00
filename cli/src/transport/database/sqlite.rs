//! SQLite.

use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::engine::{Engine, Table, identifier, literal};

struct Sqlite(Connection);

/// None if the file does not exist yet.
pub(super) fn open(file: &Path) -> Result<Option<Box<dyn Engine>>, String> {
    let connect = || Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY);
    let connection = file.exists().then(connect).transpose().map_err(|error| error.to_string())?;
    Ok(connection.map(|connection| Box::new(Sqlite(connection)) as Box<dyn Engine>))
}

fn text(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    }
}

impl Engine for Sqlite {
    fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>, String> {
        let rows = self.0.prepare(sql).and_then(|mut statement| {
            let width = statement.column_count();
            statement.query_map([], |row| (0..width).map(|at| row.get_ref(at).map(text)).collect())?.collect()
        });
        rows.map_err(|error| error.to_string())
    }

    fn stamp(&mut self) -> Result<(String, bool), String> {
        Ok((self.value("PRAGMA data_version")?, false))
    }

    fn schema_stamp(&mut self) -> Result<String, String> {
        self.value("PRAGMA schema_version")
    }

    fn table_stamps(&mut self, _: &[&Table]) -> Result<Vec<String>, String> {
        Ok(Vec::new())
    }

    fn columns_query(&self) -> &'static str {
        r#"SELECT t.schema, t.name, c.name, c.type, c."notnull", c.dflt_value, c.pk > 0
        FROM pragma_table_list AS t, pragma_table_info(t.name) AS c
        WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name, c.cid"#
    }

    fn row_as_json(&self, table: &Table) -> String {
        let members = table.columns.iter().map(|column| {
            let value = format!("t.{}", identifier(&column.name));
            format!("{}, iif(typeof({value}) = 'blob', hex({value}), {value})", literal(&column.name))
        });
        format!("json_object({})", Vec::from_iter(members).join(", "))
    }

    fn tail(&mut self, table: &Table) -> Result<String, String> {
        // A table `WITHOUT ROWID` has no order of arrival.
        let last = self.value(&format!("SELECT max(_rowid_) FROM {}", table.quoted));
        Ok(last.map_or("false".to_owned(), |last| format!("t._rowid_ > {last}")))
    }
}
