//! How a list or an object is spelled in a parameter or in the field of a form.

use crate::contract::model;
use crate::plan::location::Location;
use crate::plan::value::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// `id=1&id=2`, and `x=1&y=2` for an object.
    Exploded,
    /// `id=1,2`, with this between the items.
    Joined(&'static str),
    /// `filter[x]=1`
    Deep,
    /// `.1.2`
    Label {
        explode: bool,
    },
    /// `;id=1;id=2`
    Matrix {
        explode: bool,
    },
    Json,
}

impl Style {
    pub fn of(stated: model::Style<'_>) -> Self {
        match stated {
            model::Style::Content(media_type) if model::is_json(&model::essence(media_type)) => Self::Json,
            model::Style::Content(_) => Self::Joined(","),
            model::Style::Named { name: "deepObject", .. } => Self::Deep,
            model::Style::Named { name: "label", explode } => Self::Label { explode },
            model::Style::Named { name: "matrix", explode } => Self::Matrix { explode },
            model::Style::Named { explode: true, .. } => Self::Exploded,
            model::Style::Named { name: "spaceDelimited", .. } => Self::Joined(" "),
            model::Style::Named { name: "pipeDelimited", .. } => Self::Joined("|"),
            model::Style::Named { name: "tsv", .. } => Self::Joined("\t"),
            model::Style::Named { .. } => Self::Joined(","),
        }
    }

    pub fn usual_in(location: Location) -> Self {
        if location == Location::Query { Self::Exploded } else { Self::Joined(",") }
    }

    /// A value as names and texts. `escape` is for names and separators, and `text` spells what the value holds.
    pub fn pairs(
        self,
        name: &str,
        value: &Value,
        escape: &dyn Fn(&str) -> String,
        text: &dyn Fn(&Value) -> String,
    ) -> Vec<(String, String)> {
        if !matches!(value, Value::Object(_) | Value::List(_)) {
            return vec![(escape(name), text(value))];
        }
        let children = value.children().into_iter();
        let separator = match self {
            Self::Deep => {
                let inner = |key: Option<&str>| format!("{name}[{}]", key.unwrap_or_default());
                return children.flat_map(|(key, it)| self.pairs(&inner(key), it, escape, text)).collect();
            }
            Self::Exploded | Self::Label { explode: true } | Self::Matrix { explode: true } => {
                return children.map(|(key, it)| (escape(key.unwrap_or(name)), text(it))).collect();
            }
            // An escaped comma would be a part of an item.
            Self::Joined(separator) if separator != "," => escape(separator),
            _ => ",".to_owned(),
        };
        let parts = children.flat_map(|(key, it)| key.map(escape).into_iter().chain([text(it)]));
        vec![(escape(name), Vec::from_iter(parts).join(&separator))]
    }

    /// Its pairs as one piece of a path or one header, which leave out the parameter's own name.
    pub fn unnamed(self, name: &str, pairs: &[(String, String)]) -> String {
        let keeps_name = matches!(self, Self::Matrix { .. });
        let part = |(key, text): &(String, String)| {
            if key == name && !keeps_name { text.clone() } else { format!("{key}={text}") }
        };
        let parts = Vec::from_iter(pairs.iter().map(part));
        match self {
            Self::Label { .. } => format!(".{}", parts.join(".")),
            Self::Matrix { .. } => format!(";{}", parts.join(";")),
            _ => parts.join(","),
        }
    }
}
