//! End-to-end tests: each runs the built program as a user would.

mod capture;
#[cfg(unix)]
mod differential;
mod init;
mod support;
mod usage;
