//! The line of a contract to which a change goes back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::Role;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: String,
    pub line: usize,
    /// Head, unless only base has the thing.
    pub side: Role,
}
