//! End-to-end tests: each runs the built program as a user would.

mod capture;
mod support;
mod usage;
