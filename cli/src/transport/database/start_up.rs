//! The rows that a service starts with, and those that it destroyed on its way to being ready.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use samediff_core::document::{Document, Kind};
use samediff_core::observation::snapshot::{Effects, Row, StartingRows, Write};

use super::engine::{Engine, Table, identifier};
use super::{Database, Watched};

/// Parts of the names of the tables in which migration tools note what they have run.
const MIGRATION_LOGS: [&str; 6] =
    ["migration", "alembic_version", "schema_version", "schema_history", "db_version", "databasechangelog"];

/// The tables of a database at one moment, by their own names. It holds no connection.
#[derive(Default)]
pub struct Contents(BTreeMap<String, Watched>);

impl Database {
    pub fn into_contents(self) -> Contents {
        Contents(self.tables.into_values().map(|watched| (watched.table.name.clone(), watched)).collect())
    }

    /// When the service is ready. `earlier` is what the database held before the service's command ran.
    pub fn starting_rows(&mut self, earlier: &Contents) -> Result<Effects> {
        let mut effects = Effects::default();
        let Some(engine) = &mut self.engine else { return Ok(effects) };
        for (name, watched) in self.tables.iter_mut().filter(|(_, it)| it.table.is_readable()) {
            watched.take_checksum(&mut **engine)?;
            if MIGRATION_LOGS.iter().any(|part| watched.table.name.to_lowercase().contains(part)) {
                continue;
            }
            effects.starting_rows.insert(name.clone(), count(&mut **engine, &watched.table)?);
            if let Some(before) = earlier.0.get(&watched.table.name) {
                effects.rows.extend(destroyed(before, watched, name));
            }
        }
        Ok(effects)
    }
}

fn count(engine: &mut dyn Engine, table: &Table) -> Result<StartingRows> {
    let of_columns =
        String::from_iter(table.columns.iter().map(|it| format!(", count({})", identifier(&it.name))));
    let counts = engine.query(&format!("SELECT count(*){of_columns} FROM {}", table.quoted))?.concat();
    let count = counts.first().and_then(|count| count.parse().ok());
    let count = count.ok_or_else(|| anyhow!("{}: its rows cannot be counted", table.name))?;

    let null = table.columns.iter().zip(&counts[1..]).filter(|(_, values)| count > 0 && *values == "0");
    Ok(StartingRows { count, null_columns: null.map(|(column, _)| column.name.clone()).collect() })
}

/// The rows that were removed, or in which a value was overwritten. Only the columns that both have count.
fn destroyed(before: &Watched, after: &Watched, name: &str) -> Vec<Row> {
    if before.tail.is_some() || after.tail.is_some() {
        return Vec::new();
    }
    let mut rows = if before.table == after.table {
        after.rows.since(&before.rows, name, &after.table)
    } else {
        let columns = after.table.columns.iter().map(|column| column.name.as_str());
        let shared =
            Vec::from_iter(columns.filter(|name| before.table.columns.iter().any(|it| it.name == *name)));
        after.rows.with_columns(&shared).since(&before.rows.with_columns(&shared), name, &after.table)
    };
    rows.retain(|row| row.was == Write::Removed || overwrites_a_value(row));
    rows
}

fn overwrites_a_value(row: &Row) -> bool {
    let before = row.before.as_ref().and_then(|before| Document::from_json(before.as_str()).ok());
    before.is_some_and(|before| before.root().entries().any(|(_, value)| value.kind() != Kind::Null))
}
