//! Reaching a service: over HTTP, through a browser, and by its database; and standing between it and others.

pub mod archive;
pub mod body;
pub mod browser;
pub mod client;
pub mod cookies;
#[cfg(unix)]
pub mod database;
mod events;
pub mod fault;
#[cfg(unix)]
mod get;
#[cfg(unix)]
pub mod listener;
mod multipart;
mod pool;
#[cfg(unix)]
pub mod proxy;
pub mod request;
#[cfg(unix)]
pub mod smtp;
mod socket;
pub mod tls;
pub mod variables;

#[cfg(unix)]
pub use get::get;
