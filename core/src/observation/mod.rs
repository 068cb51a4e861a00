//! What was seen: replies, pages and the output of commands, with secrets masked. Nothing here concludes.

pub mod access;
pub mod file_kind;
pub mod lines;
pub mod mail;
pub mod nearness;
pub mod patch;
pub(crate) mod sample;
pub mod secrets;
pub mod snapshot;
pub mod source;
pub mod trace;
