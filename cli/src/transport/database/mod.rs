//! Watching a database: which rows each step added, changed or removed. It is only read.

mod engine;
mod mysql;
mod mysql_address;
mod postgres;
mod postgres_address;
mod postgres_tls;
mod rows;
mod settings;
mod sqlite;
mod start_up;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use samediff_core::limits::{WHOLE_TABLE_BYTES, WHOLE_TABLE_ROWS};
use samediff_core::observation::snapshot::Effects;
use samediff_core::words::matches_wildcards;

pub use start_up::Contents;

use super::variables::{Environment, environment};
use engine::{Access, Engine, Table};
use rows::{Checksum, Rows, table_checksum};

/// A service may commit just after it has replied.
const LONGEST_COMMIT: Duration = Duration::from_millis(500);

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

const UNWATCHED: &str =
    "it is too large to be read whole, and a row changed that is neither new nor named by the request";

#[derive(Clone)]
pub enum Address {
    /// The first of these files that exists.
    Sqlite(Vec<PathBuf>),
    Postgres(Server),
    /// MariaDB too.
    Mysql(Server),
}

#[derive(Clone)]
pub struct Server {
    pub address: String,
    /// The service's own, such as `PGHOST`.
    pub variables: Environment,
    /// Where the paths in the address start.
    pub folder: PathBuf,
}

impl Server {
    fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned().or_else(|| environment(name).ok())
    }
}

impl Address {
    /// A path from `folder`, or a URL such as `sqlite:///data.db`.
    pub fn sqlite(address: &str, folder: &Path) -> Self {
        Self::Sqlite(sqlite::files(address, folder))
    }

    /// The port of its server, if the address is valid and has only one.
    pub fn port(&self) -> Option<u16> {
        match self {
            Self::Sqlite(_) => None,
            Self::Postgres(server) => postgres::port(server),
            Self::Mysql(server) => mysql::port(server),
        }
    }
}

pub struct Database {
    address: Address,
    /// What stands before the names of its tables.
    prefix: String,
    exclude: Vec<String>,
    /// None while its file does not exist.
    engine: Option<Box<dyn Engine>>,
    /// Equal for as long as nothing is committed, and for as long as no table is altered.
    stamp: String,
    schema_stamp: String,
    tables: BTreeMap<String, Watched>,
}

struct Watched {
    table: Table,
    /// For a large table: the condition for the rows that are newer than the start.
    tail: Option<String>,
    /// For a large table: what all its rows sum to, unless one was written unseen.
    checksum: Option<Checksum>,
    /// The conditions by which `rows` were read.
    conditions: Vec<String>,
    stamp: String,
    rows: Rows,
}

impl Database {
    /// With the columns of all its tables.
    pub fn open(address: Address, prefix: String, exclude: &[String]) -> Result<(Self, Effects)> {
        let (engine, stamp, schema_stamp, tables) = Default::default();
        let exclude = exclude.iter().map(|pattern| pattern.to_lowercase()).collect();
        let mut database = Self { address, prefix, exclude, engine, stamp, schema_stamp, tables };
        let effects = database.read(false)?;
        Ok((database, effects))
    }

    pub fn exists(&self) -> bool {
        self.engine.is_some()
    }

    /// Where its file really is, if it has one.
    pub fn file(&self) -> Option<PathBuf> {
        let Address::Sqlite(files) = &self.address else { return None };
        files.iter().find_map(|file| file.canonicalize().ok())
    }

    /// A text that changes with each commit. No row is read, and a fault is left for `changes` to report.
    pub fn peek(&mut self) -> Option<String> {
        Some(self.engine.as_mut()?.stamp().ok()?.0)
    }

    /// After the last request: the tables in which a write may have gone unseen, each with the reason.
    pub fn unseen_rows(&mut self) -> Vec<(String, String)> {
        let Some(engine) = &mut self.engine else { return Vec::new() };
        let mut unseen = Vec::new();
        for (name, Watched { table, checksum, .. }) in &self.tables {
            let reason = match (&table.access, checksum) {
                (Access::Some(reason) | Access::None(reason), _) => reason.clone(),
                (Access::All, None) => continue,
                (Access::All, Some(expected)) => match table_checksum(&mut **engine, table) {
                    Ok(found) if found == *expected => continue,
                    Ok(_) => UNWATCHED.to_owned(),
                    Err(fault) => fault.to_string(),
                },
            };
            unseen.push((name.clone(), format!("{reason}; to leave the table out, name it under `exclude`")));
        }
        unseen
    }

    /// Before a request that holds these words, any of which may be the key of a row in a large table.
    pub fn expect(&mut self, words: impl Fn() -> Vec<String>) -> Result<()> {
        let Some(engine) = &mut self.engine else { return Ok(()) };
        for Watched { table, tail, conditions, rows, .. } in self.tables.values_mut() {
            let Some(tail) = tail else { continue };
            let wanted = Vec::from_iter([tail.clone()].into_iter().chain(table.with_key_among(&words())));
            if wanted != *conditions {
                (*rows, *conditions) = (Rows::read(&mut **engine, table, &wanted)?, wanted);
            }
        }
        Ok(())
    }

    /// What was committed since it was last asked.
    pub fn changes(&mut self) -> Result<Effects> {
        self.read(true)
    }

    fn read(&mut self, is_running: bool) -> Result<Effects> {
        let mut effects = Effects::default();
        if self.engine.is_none() {
            self.engine = match &self.address {
                Address::Sqlite(files) => sqlite::open(files)?,
                Address::Postgres(server) => Some(postgres::open(server)?),
                Address::Mysql(server) => Some(mysql::open(server)?),
            };
        }
        let Some(mut engine) = self.engine.take() else { return Ok(effects) };
        let stamp = settled_stamp(&mut *engine)?;
        if stamp != self.stamp {
            self.stamp = stamp;
            self.read_schema(&mut *engine, is_running, &mut effects)?;
            self.read_rows(&mut *engine, &mut effects)?;
        }
        self.engine = Some(engine);
        Ok(effects)
    }

    fn read_schema(
        &mut self,
        engine: &mut dyn Engine,
        is_running: bool,
        effects: &mut Effects,
    ) -> Result<()> {
        let stamp = engine.schema_stamp()?;
        if stamp == self.schema_stamp {
            return Ok(());
        }
        let mut earlier = std::mem::take(&mut self.tables);
        let is_excluded =
            |table: &Table| self.exclude.iter().any(|it| matches_wildcards(it, &table.name.to_lowercase()));
        for table in engine.tables()?.into_iter().filter(|table| !is_excluded(table)) {
            let name = format!("{}{}", self.prefix, table.name);
            let watched = match earlier.remove(&name) {
                Some(same) if same.table == table => same,
                altered => {
                    effects.tables.insert(name.clone(), table.definitions());
                    let mut watched = Watched::new(engine, table, is_running && altered.is_none())?;
                    if is_running {
                        watched.take_checksum(engine)?;
                    }
                    watched
                }
            };
            self.tables.insert(name, watched);
        }
        effects.tables.extend(earlier.into_keys().map(|dropped| (dropped, Default::default())));
        self.schema_stamp = stamp;
        Ok(())
    }

    fn read_rows(&mut self, engine: &mut dyn Engine, effects: &mut Effects) -> Result<()> {
        let readable = self.tables.values().filter(|it| it.table.is_readable());
        let whole = Vec::from_iter(readable.filter(|it| it.tail.is_none()).map(|it| &it.table));
        let mut stamps = engine.table_stamps(&whole)?.into_iter();
        for (name, watched) in self.tables.iter_mut().filter(|(_, it)| it.table.is_readable()) {
            let stamp = watched.tail.is_none().then(|| stamps.next()).flatten();
            if stamp.as_ref() != Some(&watched.stamp) {
                let rows = Rows::read(engine, &watched.table, &watched.conditions)?;
                effects.rows.extend(rows.since(&watched.rows, name, &watched.table));
                if let Some(checksum) = &mut watched.checksum {
                    *checksum += rows.checksum() - watched.rows.checksum();
                }
                (watched.rows, watched.stamp) = (rows, stamp.unwrap_or_default());
            }
        }
        Ok(())
    }
}

impl Watched {
    /// The rows of a table that `is_new` are still to be told.
    fn new(engine: &mut dyn Engine, table: Table, is_new: bool) -> Result<Self> {
        let first = match table.is_readable() {
            true => Rows::read(engine, &table, &[format!("true LIMIT {}", WHOLE_TABLE_ROWS + 1)])?,
            false => Rows::default(),
        };
        let is_large = first.count() > WHOLE_TABLE_ROWS || first.bytes() > WHOLE_TABLE_BYTES;
        let tail = is_large.then(|| engine.tail(&table)).transpose()?;
        let conditions = vec![tail.clone().unwrap_or_else(|| "true".to_owned())];
        let rows = match is_large {
            true => Rows::read(engine, &table, &conditions)?,
            false if is_new => Rows::default(),
            false => first,
        };
        Ok(Self { table, tail, checksum: None, conditions, stamp: String::new(), rows })
    }

    fn take_checksum(&mut self, engine: &mut dyn Engine) -> Result<()> {
        self.checksum = self.tail.as_ref().map(|_| table_checksum(engine, &self.table)).transpose()?;
        Ok(())
    }
}

fn settled_stamp(engine: &mut dyn Engine) -> Result<String> {
    let started = Instant::now();
    loop {
        match engine.stamp()? {
            (_, true) if started.elapsed() < LONGEST_COMMIT => std::thread::sleep(Duration::from_millis(2)),
            (stamp, _) => return Ok(stamp),
        }
    }
}
