//! The files that users write, parsed into types.

#[cfg(unix)]
pub mod around;
#[cfg(unix)]
pub mod changes;
#[cfg_attr(not(unix), allow(dead_code, reason = "only its schema is printed there"))]
pub mod differential;
#[cfg_attr(not(unix), allow(dead_code, reason = "only its schema is printed there"))]
pub mod explore;
pub mod extraction;
pub mod mask_key;
#[cfg(unix)]
pub mod project;
pub mod render;
#[cfg_attr(not(unix), allow(dead_code, reason = "only its schema is printed there"))]
pub mod rerun;
pub mod routes;
pub mod users;
mod values;
