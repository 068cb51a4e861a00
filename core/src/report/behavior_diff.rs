//! The keys of `compare --json` and `json --json` that behavior-diff's readers know.

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::document::Json;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CompareResult {
    pub(crate) identical: usize,
    /// Added and removed routes count too.
    pub(crate) changed: usize,
    pub(crate) unreachable: usize,
    pub(crate) result: RouteLists,
    #[serde(skip)]
    pub(crate) errored: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RouteLists {
    pub(crate) identical: Vec<String>,
    pub(crate) changed: Vec<ChangedRoute>,
    /// Every route that was not checked.
    pub(crate) unreachable: Vec<UnreachableRoute>,
    pub(crate) only_in_before: Vec<String>,
    pub(crate) only_in_after: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) skipped: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ChangedRoute {
    pub(crate) route: String,
    pub(crate) diffs: Vec<Diff>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct UnreachableRoute {
    pub(crate) route: String,
    pub(crate) error: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "field", rename_all = "camelCase")]
pub(crate) enum Diff {
    Error(Values),
    Status(Values),
    ContentType(Values),
    Body(BodyDiff),
    Redirect(Named),
    Header(Named),
    Page(Named),
    Call(Named),
    Database(Named),
    Contract(Named),
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum BodyDiff {
    Text(Values),
    Json(JsonChanges),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Values {
    pub(crate) before: Option<Json>,
    pub(crate) after: Option<Json>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) before: Option<Json>,
    pub(crate) after: Option<Json>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct JsonChanges {
    pub(crate) changes: Vec<JsonChange>,
    pub(crate) capped: bool,
    pub(crate) total: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct JsonChange {
    pub(crate) path: String,
    #[serde(rename = "type")]
    pub(crate) kind: ChangeType,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub(crate) before: Option<Json>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub(crate) after: Option<Json>,
    /// RFC 6901. Unlike `path`, it stays exact when a key holds a dot or a bracket.
    pub(crate) pointer: String,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ChangeType {
    ValueChanged,
    TypeChanged,
    KeyAdded,
    KeyRemoved,
    ArrayLengthChanged,
}

/// Reads the tags first and then the rest, since serde's own way with tags cannot read exact numbers.
impl<'de> Deserialize<'de> for Diff {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Tags {
            field: String,
            r#type: Option<String>,
        }

        fn read<T: DeserializeOwned, E: Error>(raw: &RawValue) -> Result<T, E> {
            serde_json::from_str(raw.get()).map_err(|error| E::custom(crate::error::in_plain_words(&error)))
        }

        let raw = Box::<RawValue>::deserialize(reader)?;
        let tags: Tags = read(&raw)?;
        match (tags.field.as_str(), tags.r#type.as_deref()) {
            ("error", _) => read(&raw).map(Self::Error),
            ("status", _) => read(&raw).map(Self::Status),
            ("contentType", _) => read(&raw).map(Self::ContentType),
            ("body", Some("text")) => read(&raw).map(BodyDiff::Text).map(Self::Body),
            ("body", Some("json")) => read(&raw).map(BodyDiff::Json).map(Self::Body),
            ("redirect", _) => read(&raw).map(Self::Redirect),
            ("header", _) => read(&raw).map(Self::Header),
            ("page", _) => read(&raw).map(Self::Page),
            ("call", _) => read(&raw).map(Self::Call),
            ("database", _) => read(&raw).map(Self::Database),
            ("contract", _) => read(&raw).map(Self::Contract),
            (field, _) => Err(Error::custom(format!("unknown kind of difference in `{field}`"))),
        }
    }
}
