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
mod left_out;
pub mod mask_key;
#[cfg(unix)]
pub mod of_base;
mod policy;
#[cfg(unix)]
pub mod project;
pub mod render;
#[cfg_attr(not(unix), allow(dead_code, reason = "only its schema is printed there"))]
pub mod rerun;
pub mod routes;
#[cfg(unix)]
pub mod scope;
#[cfg_attr(not(unix), allow(dead_code, reason = "only its schema is printed there"))]
pub mod time_limit;
pub mod users;
mod values;
