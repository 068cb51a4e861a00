//! CSV as `{columns: [name], rows: [{name: cell}]}`.

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};

use crate::document::{Class, tokenize};
use crate::limits::BODY_BYTES;

pub(crate) const COLUMNS: &str = "columns";
pub(crate) const ROWS: &str = "rows";

#[derive(Serialize)]
struct Table<'t> {
    columns: &'t [String],
    rows: Vec<Row<'t>>,
}

struct Row<'t>(&'t [String], &'t csv::StringRecord);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, writer: S) -> Result<S::Ok, S::Error> {
        writer.collect_map(self.0.iter().zip(self.1))
    }
}

/// `None` unless all rows have the same two or more cells, and the tree stays within the limit for a body.
pub(super) fn read(text: &str, separator: u8) -> Option<String> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).delimiter(separator).from_reader(text.as_bytes());
    let records: Vec<_> = reader.into_records().collect::<Result<_, _>>().ok()?;
    let first = records.first().filter(|first| first.len() > 1)?;
    let is_name = |cell: &str| {
        tokenize(cell, &[])
            .iter()
            .all(|token| matches!(token.class, Class::Word | Class::Space | Class::Mark))
    };
    let has_header = first.iter().all(is_name) && first.iter().collect::<FxHashSet<_>>().len() == first.len();
    let name =
        |(index, cell): (usize, &str)| if has_header { cell.to_owned() } else { (index + 1).to_string() };
    let columns: Vec<_> = first.iter().enumerate().map(name).collect();
    // Every row repeats the names.
    if columns.iter().map(String::len).sum::<usize>().saturating_mul(records.len()) > BODY_BYTES {
        return None;
    }
    let rows = records[usize::from(has_header)..].iter().map(|record| Row(&columns, record)).collect();
    serde_json::to_string(&Table { columns: &columns, rows }).ok()
}
