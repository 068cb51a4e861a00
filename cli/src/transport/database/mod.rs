//! Watching a database: which rows each step added, changed or removed. It is only read.

mod engine;
mod postgres;
mod rows;
mod sqlite;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use samediff_core::limits::{WHOLE_TABLE_BYTES, WHOLE_TABLE_ROWS};
use samediff_core::observation::snapshot::Effects;
use samediff_core::words::matches_wildcards;

use super::variables::Environment;
use engine::{Engine, Table};
use rows::Rows;

/// A service may commit just after it has replied.
const LONGEST_COMMIT: Duration = Duration::from_millis(500);

pub enum Address {
    Sqlite(PathBuf),
    /// With the service's variables, such as `PGHOST`.
    Postgres(String, Environment),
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
    /// The conditions by which `rows` were read.
    conditions: Vec<String>,
    stamp: String,
    rows: Rows,
}

impl Database {
    /// With the columns of all its tables.
    pub fn open(address: Address, prefix: String, exclude: &[String]) -> Result<(Self, Effects), String> {
        let (engine, stamp, schema_stamp, tables) = Default::default();
        let exclude = exclude.iter().map(|pattern| pattern.to_lowercase()).collect();
        let mut database = Self { address, prefix, exclude, engine, stamp, schema_stamp, tables };
        let effects = database.read(false)?;
        Ok((database, effects))
    }

    pub fn exists(&self) -> bool {
        self.engine.is_some()
    }

    /// Those of which only the newest rows, and those that a request names, are watched.
    pub fn large_tables(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().filter(|(_, watched)| watched.tail.is_some()).map(|(name, _)| name.as_str())
    }

    /// Before a request that holds these words, any of which may be the key of a row in a large table.
    pub fn expect(&mut self, words: impl Fn() -> Vec<String>) -> Result<(), String> {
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
    pub fn changes(&mut self) -> Result<Effects, String> {
        self.read(true)
    }

    fn read(&mut self, is_running: bool) -> Result<Effects, String> {
        let mut effects = Effects::default();
        if self.engine.is_none() {
            self.engine = match &self.address {
                Address::Sqlite(file) => sqlite::open(file)?,
                Address::Postgres(address, environment) => Some(postgres::open(address, environment)?),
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
    ) -> Result<(), String> {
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
                    Watched::new(engine, table, is_running && altered.is_none())?
                }
            };
            self.tables.insert(name, watched);
        }
        effects.tables.extend(earlier.into_keys().map(|dropped| (dropped, Default::default())));
        self.schema_stamp = stamp;
        Ok(())
    }

    fn read_rows(&mut self, engine: &mut dyn Engine, effects: &mut Effects) -> Result<(), String> {
        let whole = Vec::from_iter(self.tables.values().filter(|it| it.tail.is_none()).map(|it| &it.table));
        let mut stamps = engine.table_stamps(&whole)?.into_iter();
        for (name, watched) in &mut self.tables {
            let stamp = watched.tail.is_none().then(|| stamps.next()).flatten();
            if stamp.as_ref() != Some(&watched.stamp) {
                let rows = Rows::read(engine, &watched.table, &watched.conditions)?;
                effects.rows.extend(rows.since(&watched.rows, name, &watched.table));
                (watched.rows, watched.stamp) = (rows, stamp.unwrap_or_default());
            }
        }
        Ok(())
    }
}

impl Watched {
    /// The rows of a table that `is_new` are still to be told.
    fn new(engine: &mut dyn Engine, table: Table, is_new: bool) -> Result<Self, String> {
        let first = Rows::read(engine, &table, &[format!("true LIMIT {}", WHOLE_TABLE_ROWS + 1)])?;
        let is_large = first.count() > WHOLE_TABLE_ROWS || first.bytes() > WHOLE_TABLE_BYTES;
        let tail = is_large.then(|| engine.tail(&table)).transpose()?;
        let conditions = vec![tail.clone().unwrap_or_else(|| "true".to_owned())];
        let rows = match is_large {
            true => Rows::read(engine, &table, &conditions)?,
            false if is_new => Rows::default(),
            false => first,
        };
        Ok(Self { table, tail, conditions, stamp: String::new(), rows })
    }
}

fn settled_stamp(engine: &mut dyn Engine) -> Result<String, String> {
    let started = Instant::now();
    loop {
        match engine.stamp()? {
            (_, true) if started.elapsed() < LONGEST_COMMIT => std::thread::sleep(Duration::from_millis(2)),
            (stamp, _) => return Ok(stamp),
        }
    }
}
