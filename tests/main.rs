//! End-to-end tests: each runs the built program as a user would.

mod capture;
mod compare;
#[cfg(unix)]
mod differential;
mod documents;
mod init;
mod limits;
mod noise;
#[cfg(unix)]
mod openapi;
#[cfg(unix)]
mod pages;
mod schemas;
mod support;
mod usage;
mod versions;
