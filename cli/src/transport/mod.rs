//! Reaching a service: over HTTP, and through a browser.

pub mod body;
pub mod browser;
pub mod client;
mod cookies;
#[cfg(unix)]
mod get;
pub mod request;
pub mod variables;

#[cfg(unix)]
pub use get::get;
