//! End-to-end tests: each runs the built program as a user would.

mod accept;
mod capture;
mod compare;
#[cfg(unix)]
mod differential;
mod documents;
mod gate;
mod init;
mod limits;
mod noise;
#[cfg(unix)]
mod openapi;
#[cfg(unix)]
mod pages;
mod reading;
mod schemas;
mod suggestions;
mod support;
mod usage;
mod versions;
