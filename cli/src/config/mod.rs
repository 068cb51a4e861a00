//! The files that users write, parsed into types.

pub mod added_routes;
pub mod around;
pub mod capture;
pub mod changes;
pub mod differential;
pub mod explore;
pub mod extraction;
mod left_out;
pub mod mask_key;
pub mod of_base;
mod policy;
pub mod project;
pub mod render;
pub mod rerun;
pub mod routes;
pub mod scope;
pub mod time_limit;
pub mod users;
mod values;
pub mod wiring;
