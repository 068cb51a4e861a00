//! What samediff's own CLI and WASM facade need beyond the public interface.
//! They pin this crate's exact version; nothing here is promised to anyone else.

pub use crate::compare::{ProbeRun, compare_probe};
pub use crate::differential::*;
pub use crate::document::{Document, Json, Kind, Node, Selector, escape_invalid_utf8};
pub use crate::har::replay_har;
pub use crate::identify::{FileKind, identify};
pub use crate::input::{UnknownKey, read_config, sha256_hex};
pub use crate::limits::*;
pub use crate::openapi::{OpenapiDetails, is_openapi, referenced_files, resolve_path, routes_from_openapi};
pub use crate::options::Task;
pub use crate::replay::{Replay, is_read};
pub use crate::report::*;
pub use crate::rules::{Rule, RulesFile};
pub use crate::secrets::{GIVEN_MASK, Masker, Origin, Secrets, Sensitivity, sensitivity};
pub use crate::snapshot::*;
pub use crate::words::{counted, printable, shortened};
