//! End-to-end tests: each runs the built program as a user would.

mod capture;
mod init;
mod support;
mod usage;
