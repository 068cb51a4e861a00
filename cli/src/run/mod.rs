//! Doing what a verb asks for: capturing a service, and running both sides of a change.

pub mod capture;
#[cfg(unix)]
pub mod differential;
