//! The `rerun` key of a service or a probe.

use std::borrow::Cow;

use anyhow::{Result, anyhow};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Enough to tell a change from a two-way random choice that each process makes once.
const USUAL_STARTS: usize = 8;
const QUICK_STARTS: usize = 2;
const MOST_STARTS: usize = 100;

/// How often each side may be started.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Rerun(usize);

impl Rerun {
    /// The first start counts.
    pub fn most_starts(self) -> usize {
        self.0
    }

    pub fn quick(self) -> Self {
        Self(self.0.min(QUICK_STARTS))
    }
}

impl Default for Rerun {
    fn default() -> Self {
        Self(USUAL_STARTS)
    }
}

impl TryFrom<Value> for Rerun {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> Result<Self> {
        let starts = match &value {
            Value::Null | Value::Bool(true) => Some(USUAL_STARTS),
            Value::Bool(false) => Some(1),
            other => other.as_u64().and_then(|starts| starts.try_into().ok()),
        };
        starts.filter(|starts| (1..=MOST_STARTS).contains(starts)).map(Self).ok_or_else(|| {
            anyhow!("`rerun` takes false, true or a whole number from 1 to {MOST_STARTS}, not {value}")
        })
    }
}

impl JsonSchema for Rerun {
    fn schema_name() -> Cow<'static, str> {
        "Rerun".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["boolean", "integer", "null"], "minimum": 1, "maximum": MOST_STARTS})
    }
}

#[cfg(test)]
mod tests {
    use super::Rerun;

    #[test]
    fn it_is_a_flag_or_a_count() {
        let read = |text| serde_json::from_str(text).map(Rerun::most_starts);
        for (text, starts) in [("true", 8), ("null", 8), ("false", 1), ("1", 1), ("100", 100)] {
            assert_eq!(read(text).unwrap(), starts);
        }
        for text in ["0", "101", "-1", "2.5", "\"3\"", "[]"] {
            assert!(read(text).unwrap_err().to_string().contains("a whole number from 1 to 100"), "{text}");
        }
    }
}
