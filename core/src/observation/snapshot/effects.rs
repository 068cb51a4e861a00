//! What a service did beside replying: the calls that it made, and what it wrote to its databases.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Headers;
use crate::document::Json;

/// The key under which a report has what a service did before its first request.
pub const START_UP: &str = "(start-up)";

/// By the name of a column.
pub type Columns = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Effects {
    /// In the order in which they came.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Row>,
    /// At start-up every table, and later those whose columns changed, each with the definitions of its columns.
    /// A table that was dropped has none.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tables: BTreeMap<String, Columns>,
    /// At start-up: what each table holds when the service is ready.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub starting_rows: BTreeMap<String, StartingRows>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StartingRows {
    pub count: u64,
    /// If there are rows: the columns that are null in all of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub null_columns: Vec<String>,
}

impl Effects {
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
            && self.rows.is_empty()
            && self.tables.is_empty()
            && self.starting_rows.is_empty()
    }
}

/// A request to an upstream. A mail has the method `SMTP` and no path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    pub upstream: String,
    pub method: String,
    /// With its query.
    pub path: String,
    #[serde(default)]
    pub headers: Headers,
    /// JSON as it is, a form or a multipart body as an object of its fields, other text as a string, and else `{sha256, bytes}`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub body: Option<Json>,
}

impl Call {
    const MAIL: &str = "SMTP";

    pub fn mail(upstream: &str, headers: Headers, body: Json) -> Self {
        let (upstream, method) = (upstream.to_owned(), Self::MAIL.to_owned());
        Self { upstream, method, path: String::new(), headers, body: Some(body) }
    }

    pub fn is_mail(&self) -> bool {
        self.method == Self::MAIL && self.path.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    /// After the name of its database, if the service has several.
    pub table: String,
    pub was: Write,
    /// The columns of its primary key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
    /// An object of all its columns: as it is now, or as it was when it was removed.
    pub values: Json,
    /// For a changed row: an object of the columns that changed, as they were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Json>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Write {
    Added,
    Changed,
    Removed,
}

impl Write {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        }
    }
}
