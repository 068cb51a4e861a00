//! Reaching a service: over HTTP, and through a browser.

pub mod body;
pub mod browser;
pub mod client;
pub mod cookies;
mod events;
mod fault;
#[cfg(unix)]
mod get;
mod pool;
pub mod request;
mod socket;
pub mod tls;
pub mod variables;

#[cfg(unix)]
pub use get::get;
