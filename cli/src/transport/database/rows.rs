//! The rows of one table at one moment, and how they differ from those of an earlier one.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::Wrapping;

use anyhow::{Result, anyhow, bail};
use samediff_core::document::{Document, Json, Node};
use samediff_core::input::sha256_hex;
use samediff_core::limits::CELL_BYTES;
use samediff_core::observation::snapshot::{Row, Write};

use super::engine::{Engine, Table};

/// Each is a JSON object. They are sorted, and are only parsed where they differ.
#[derive(Default)]
pub(super) struct Rows(Vec<String>);

/// The sum of the hashes of rows, so that a row can be added to it or taken from it.
pub(super) type Checksum = Wrapping<u64>;

fn checksum(row: &str) -> Checksum {
    let mut hasher = DefaultHasher::new();
    row.hash(&mut hasher);
    Wrapping(hasher.finish())
}

/// Of all rows, however many there are.
pub(super) fn table_checksum(engine: &mut dyn Engine, table: &Table) -> Result<Checksum> {
    let (sql, mut sum) =
        (format!("SELECT {} FROM {} AS t", engine.row_as_json(table), table.quoted), Wrapping(0));
    engine.scan(&sql, &mut |row| sum += checksum(row))?;
    Ok(sum)
}

impl Rows {
    /// Those that meet any of the conditions. A query with `OR` would use no index.
    pub fn read(engine: &mut dyn Engine, table: &Table, conditions: &[String]) -> Result<Self> {
        let row = engine.row_as_json(table);
        let select = |condition| format!("SELECT {row} FROM {} AS t WHERE {condition}", table.quoted);
        let found = engine.query(&Vec::from_iter(conditions.iter().map(select)).join(" UNION "));
        let mut rows =
            Vec::from_iter(found.map_err(|fault| anyhow!("{}: {fault}", table.name))?.into_iter().flatten());
        // MySQL gives NULL for a result that does not fit a packet.
        if rows.iter().any(String::is_empty) {
            bail!("{}: a row is too large for the server to give as JSON", table.name);
        }
        rows.sort_unstable();
        Ok(Self(rows))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(String::len).sum()
    }

    pub fn checksum(&self) -> Checksum {
        self.0.iter().map(|row| checksum(row)).sum()
    }

    /// With only these columns, in this order.
    pub fn with_columns(&self, columns: &[&str]) -> Self {
        let cut = |row: Document<'_>| {
            let cells = columns.iter().filter_map(|name| Some((*name, row.root().get(name)?.to_json())));
            Json::object(cells).as_str().to_owned()
        };
        let mut rows =
            Vec::from_iter(self.0.iter().filter_map(|row| Document::from_json(row.as_str()).ok()).map(cut));
        rows.sort_unstable();
        Self(rows)
    }

    /// Rows are paired by their primary key. Without one, a change is a removal and an addition.
    pub fn since(&self, earlier: &Self, name: &str, table: &Table) -> Vec<Row> {
        let key = Vec::from_iter(table.key().map(|column| column.name.clone()));
        let (gone, came) = (earlier.beyond(self), self.beyond(earlier));
        let key_of = |row: &Document<'_>, at: usize| {
            let values = Vec::from_iter(key.iter().map(|column| row.root().get(column).map(cell)));
            (Json::of(&values).as_str().to_owned(), key.is_empty().then_some(at))
        };
        let mut gone =
            BTreeMap::from_iter(gone.iter().zip(came.len()..).map(|(row, at)| (key_of(row, at), row)));
        let row = |was, values: &Document<'_>, before| Row {
            table: name.to_owned(),
            was,
            key: key.clone(),
            values: Json::object(values.root().entries().map(|(column, value)| (column, cell(value)))),
            before,
        };
        let written = came.iter().enumerate().map(|(at, new)| match gone.remove(&key_of(new, at)) {
            None => row(Write::Added, new, None),
            Some(old) => {
                let differs = |(column, value): &(&str, Node<'_>)| {
                    new.root().get(column).is_none_or(|it| !it.equals(*value))
                };
                let before =
                    old.root().entries().filter(differs).map(|(column, value)| (column, cell(value)));
                row(Write::Changed, new, Some(Json::object(before)))
            }
        });
        let mut rows = Vec::from_iter(written);
        rows.extend(gone.into_values().map(|old| row(Write::Removed, old, None)));
        rows
    }

    /// Those that `other` lacks, or has fewer of.
    fn beyond(&self, other: &Self) -> Vec<Document<'_>> {
        let mut others = other.0.iter().peekable();
        let own = self.0.iter().filter(|row| {
            while others.next_if(|other| other < row).is_some() {}
            others.next_if(|other| other == row).is_none()
        });
        own.filter_map(|row| Document::from_json(row.as_str()).ok()).collect()
    }
}

fn cell(value: Node<'_>) -> Json {
    let json = value.to_json();
    match json.as_str() {
        long if long.len() > CELL_BYTES => {
            Json::of(&format!("[{} bytes, SHA-256 {}]", long.len(), sha256_hex(long.as_bytes())))
        }
        _ => json,
    }
}
