//! End-to-end tests: each runs the built program as a user would.

mod capture;
#[cfg(unix)]
mod differential;
mod compare;
mod documents;
mod init;
mod noise;
mod support;
mod usage;
