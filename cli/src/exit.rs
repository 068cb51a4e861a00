//! The exit code for an error. A report carries the code for its own verdict.

use std::ffi::OsStr;

/// `differential` numbers its exits the other way round, as its predecessor does, and `check` follows it.
pub fn error_code(verb: Option<&OsStr>) -> u8 {
    if verb.is_some_and(|verb| verb == "differential" || verb == "check") { 2 } else { 1 }
}
