//! SQLite.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use percent_encoding::percent_decode_str;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::engine::{Access, Column, Engine, Table, identifier, literal};

/// Each table's name, `1` if it is virtual, and the statement that made it. The tables in which a virtual one keeps
/// its data are left out.
const TABLES: &str =
    "SELECT t.name, t.type = 'virtual', m.sql FROM pragma_table_list AS t JOIN sqlite_schema AS m
    ON m.name = t.name AND m.type = 'table'
    WHERE t.type IN ('table', 'virtual') AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name";

const CONTENTLESS: &str = "it is a full-text index that does not keep its text";

struct Sqlite {
    file: PathBuf,
    connection: Connection,
    /// How often the file has been opened. SQLite's own versions cannot be compared across connections.
    generation: usize,
    seen: Option<FileState>,
    data_version: String,
}

#[derive(Clone, Copy, PartialEq)]
struct FileState {
    inode: u64,
    modified: Option<SystemTime>,
}

/// The files that a path or a framework's URL may mean, the likeliest first.
pub(super) fn files(address: &str, folder: &Path) -> Vec<PathBuf> {
    let url = address.strip_prefix("jdbc:").unwrap_or(address).split_once(':');
    let Some((_, rest)) = url.filter(|(scheme, _)| *scheme == "file" || scheme.starts_with("sqlite")) else {
        return vec![folder.join(address)];
    };
    let path = percent_decode_str(rest.split('?').next().unwrap_or_default()).decode_utf8_lossy();
    match path.strip_prefix("//") {
        // After three slashes, SQLAlchemy and Django read a relative path, and other libraries an absolute one.
        Some(path) => vec![folder.join(path.strip_prefix('/').unwrap_or(path)), folder.join(path)],
        // Prisma starts from the folder of its schema.
        None => vec![folder.join(&*path), folder.join("prisma").join(&*path)],
    }
}

/// None if no file exists yet.
pub(super) fn open(files: &[PathBuf]) -> Result<Option<Box<dyn Engine>>> {
    let Some(file) = files.iter().find(|file| file.exists()) else { return Ok(None) };
    let seen = FileState::of(file);
    let connection = connect(file, seen)?;
    Ok(Some(Box::new(Sqlite {
        file: file.clone(),
        connection,
        generation: 0,
        seen,
        data_version: String::new(),
    })))
}

/// A file that has been deleted reads as an empty database.
fn connect(file: &Path, state: Option<FileState>) -> Result<Connection> {
    let connection = match state {
        Some(_) => Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY),
        None => Connection::open_in_memory(),
    };
    connection.map_err(Into::into)
}

impl FileState {
    fn of(file: &Path) -> Option<Self> {
        let metadata = file.metadata().ok()?;
        Some(Self { inode: metadata.ino(), modified: metadata.modified().ok() })
    }
}

impl Sqlite {
    fn table(&mut self, name: &str, is_virtual: bool, statement: &str) -> Result<Table> {
        let columns = self.query(&format!(
            r#"SELECT name, type, "notnull", dflt_value, pk > 0, hidden FROM pragma_table_xinfo({})
            WHERE hidden <> 1 ORDER BY cid"#,
            literal(name)
        ));
        let columns = match columns {
            // Its module or its tokenizer is an extension that only the service loads.
            Err(fault) if is_virtual => {
                return Ok(Table::new("main", name, Vec::new(), Access::None(fault.to_string())));
            }
            columns => columns?,
        };
        let mut table =
            Table::new("main", name, columns.iter().map(|it| Column::new(it)).collect(), Access::All);

        let options = statement.to_lowercase().replace(char::is_whitespace, "").replace('"', "'");
        if is_virtual && options.contains("content=''") {
            table.access = Access::None(CONTENTLESS.to_owned());
        } else if is_virtual || columns.iter().any(|column| column[5] != "0") {
            // A generated column may call a function that only the service defines.
            let trial = self.query(&format!("SELECT * FROM {} LIMIT 1", table.quoted));
            table.access = trial.map_or_else(|fault| Access::None(fault.to_string()), |_| Access::All);
        }
        Ok(table)
    }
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
    fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let rows = self.connection.prepare(sql).and_then(|mut statement| {
            let width = statement.column_count();
            statement.query_map([], |row| (0..width).map(|at| row.get_ref(at).map(text)).collect())?.collect()
        });
        rows.map_err(Into::into)
    }

    fn stamp(&mut self) -> Result<(String, bool)> {
        let state = FileState::of(&self.file);
        let is_replaced = state.map(|it| it.inode) != self.seen.map(|it| it.inode);
        // A copy over the file is no commit, so the connection would go on reading its cache.
        if is_replaced || (state != self.seen && self.value("PRAGMA data_version")? == self.data_version) {
            self.connection = connect(&self.file, state)?;
            self.generation += 1;
        }
        (self.seen, self.data_version) = (state, self.value("PRAGMA data_version")?);
        Ok((format!("{} {}", self.generation, self.data_version), false))
    }

    fn schema_stamp(&mut self) -> Result<String> {
        let version = self.value("PRAGMA schema_version")?;
        Ok(format!("{} {version}", self.generation))
    }

    fn table_stamps(&mut self, _: &[&Table]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn scan(&mut self, sql: &str, each: &mut dyn FnMut(&str)) -> Result<()> {
        let scanned = self.connection.prepare(sql).and_then(|mut statement| {
            statement.query_map([], |row| row.get_ref(0).map(|value| each(&text(value))))?.collect()
        });
        scanned.map_err(Into::into)
    }

    fn tables(&mut self) -> Result<Vec<Table>> {
        self.query(TABLES)?.iter().map(|row| self.table(&row[0], row[1] == "1", &row[2])).collect()
    }

    fn row_as_json(&self, table: &Table) -> String {
        let members = table.columns.iter().map(|column| {
            let value = format!("t.{}", identifier(&column.name));
            format!("{}, iif(typeof({value}) = 'blob', hex({value}), {value})", literal(&column.name))
        });
        format!("json_object({})", Vec::from_iter(members).join(", "))
    }

    fn tail(&mut self, table: &Table) -> Result<String> {
        // A table `WITHOUT ROWID` has no order of arrival.
        let last = self.value(&format!("SELECT max(_rowid_) FROM {}", table.quoted));
        Ok(last.map_or("false".to_owned(), |last| format!("t._rowid_ > {last}")))
    }
}
