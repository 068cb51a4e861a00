//! What a kind of database must be able to say.

use anyhow::Result;
use samediff_core::observation::snapshot::Columns;

/// Longer words in a request are not taken for keys, and no more than so many.
const LONGEST_KEY: usize = 100;
const MOST_KEYS: usize = 50;

pub(super) trait Engine: Send {
    /// Every value as text, and NULL as none.
    fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>>;
    /// Equal for as long as nothing is committed. With it, whether a write is under way.
    fn stamp(&mut self) -> Result<(String, bool)>;
    fn schema_stamp(&mut self) -> Result<String>;
    /// For each, a text that is equal for as long as its rows are. None if there is no cheap one.
    fn table_stamps(&mut self, tables: &[&Table]) -> Result<Vec<String>>;
    /// The first value of each row, without holding them all.
    fn scan(&mut self, sql: &str, each: &mut dyn FnMut(&str)) -> Result<()>;
    fn tables(&mut self) -> Result<Vec<Table>>;
    /// An expression for a row of `t` as a JSON object.
    fn row_as_json(&self, table: &Table) -> String;
    /// A condition for the rows that come after those of now, which reads none of the others.
    fn tail(&mut self, table: &Table) -> Result<String>;

    fn value(&mut self, sql: &str) -> Result<String> {
        Ok(self.query(sql)?.concat().join(" "))
    }

    /// A condition for the rows in which a column of numbers is greater than in any row of now.
    fn beyond_the_last(&mut self, table: &Table, column: &Column) -> Result<String> {
        let column = identifier(&column.name);
        let last = self.value(&format!("SELECT max({column}) FROM {}", table.quoted))?;
        Ok(format!("t.{column} > {last}"))
    }
}

/// How many of a table's rows can be read, and why not all.
#[derive(PartialEq)]
pub(super) enum Access {
    All,
    Some(String),
    None(String),
}

#[derive(PartialEq)]
pub(super) struct Table {
    pub name: String,
    /// As SQL names it.
    pub quoted: String,
    pub columns: Vec<Column>,
    pub access: Access,
}

#[derive(PartialEq)]
pub(super) struct Column {
    pub name: String,
    pub kind: String,
    is_required: bool,
    default: String,
    is_key: bool,
}

pub(super) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

impl Column {
    /// From its name, type, `1` if not null, default, and `1` if in the primary key.
    pub fn new(facts: &[String]) -> Self {
        Self {
            name: facts[0].clone(),
            kind: facts[1].to_lowercase(),
            is_required: facts[2] == "1",
            default: facts[3].clone(),
            is_key: facts[4] == "1",
        }
    }

    /// `int` of `int(10) unsigned`.
    pub fn base_kind(&self) -> &str {
        self.kind.split(['(', ' ']).next().unwrap_or_default()
    }

    fn is_an_integer(&self) -> bool {
        ["int", "integer", "bigint", "mediumint", "smallint", "tinyint"].contains(&self.base_kind())
    }

    /// A word of another type would fail the query.
    fn may_hold(&self, word: &str) -> bool {
        match self.kind.as_str() {
            _ if self.is_an_integer() => word.parse::<i64>().is_ok(),
            "uuid" => {
                word.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                    && word.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
            }
            // MySQL names a character set here if it is not the one that holds every character.
            kind if kind.contains("character set") && !word.is_ascii() => false,
            kind => kind.contains("char") || kind.contains("text") || kind.is_empty(),
        }
    }
}

impl Table {
    pub fn new(schema: &str, name: &str, columns: Vec<Column>, access: Access) -> Self {
        Self {
            name: if ["main", "public"].contains(&schema) {
                name.to_owned()
            } else {
                format!("{schema}.{name}")
            },
            quoted: format!("{}.{}", identifier(schema), identifier(name)),
            columns,
            access,
        }
    }

    pub fn is_readable(&self) -> bool {
        !matches!(self.access, Access::None(_))
    }

    pub fn key(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| column.is_key)
    }

    /// Its key, if that is one column of integers.
    pub fn numeric_key(&self) -> Option<&Column> {
        match Vec::from_iter(self.key())[..] {
            [key] if key.is_an_integer() => Some(key),
            _ => None,
        }
    }

    /// `integer not null default 0`.
    pub fn definitions(&self) -> Columns {
        let definition = |column: &Column| {
            let words = [
                Some(column.kind.clone()).filter(|kind| !kind.is_empty()),
                column.is_key.then(|| "primary key".to_owned()),
                (column.is_required && !column.is_key).then(|| "not null".to_owned()),
                (!column.default.is_empty()).then(|| format!("default {}", column.default)),
            ];
            (column.name.clone(), Vec::from_iter(words.into_iter().flatten()).join(" "))
        };
        self.columns.iter().map(definition).collect()
    }

    /// A condition for the rows whose whole key is made of some of the words.
    pub fn with_key_among(&self, words: &[String]) -> Option<String> {
        let among = |column: &Column| {
            let fit = words
                .iter()
                .filter(|it| it.len() <= LONGEST_KEY && !it.contains('\0') && column.may_hold(it));
            let spell = |word: &String| if column.is_an_integer() { word.clone() } else { literal(word) };
            let list = Vec::from_iter(fit.take(MOST_KEYS).map(spell));
            (!list.is_empty()).then(|| format!("t.{} IN ({})", identifier(&column.name), list.join(", ")))
        };
        let conditions: Vec<_> = self.key().map(among).collect::<Option<_>>()?;
        (!conditions.is_empty()).then(|| conditions.join(" AND "))
    }
}
