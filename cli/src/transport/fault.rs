//! Why an exchange failed, in words that name no address or port, so that it reads the same in two captures.

use std::error::Error;
use std::fmt;
use std::io::{self, ErrorKind};

use samediff_core::limits::{HEADER_BYTES, HEADERS};
use samediff_core::observation::snapshot::{CLOSED, REFUSED};

use super::socket::is_dropped;

#[derive(Debug)]
pub enum Fault {
    Dropped,
    Other(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::of_io(&error)
    }
}

impl Fault {
    fn of_io(error: &io::Error) -> Self {
        Self::Other(match error.kind() {
            _ if is_dropped(error) => return Self::Dropped,
            ErrorKind::ConnectionRefused => REFUSED.to_owned(),
            _ if error.get_ref().is_some_and(|cause| cause.is::<tokio_rustls::rustls::Error>()) => {
                format!("TLS failed: {error}")
            }
            ErrorKind::InvalidData | ErrorKind::InvalidInput => {
                format!("the reply is not valid HTTP: {error}")
            }
            _ => error.to_string(),
        })
    }
}

impl From<hyper::Error> for Fault {
    fn from(error: hyper::Error) -> Self {
        let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
        Self::Other(match causes.clone().find_map(|cause| cause.downcast_ref()) {
            Some(io) => return Self::of_io(io),
            None if error.is_incomplete_message() || error.is_canceled() || error.is_closed() => {
                return Self::Dropped;
            }
            None if error.is_parse_too_large() => {
                format!("the headers are past the limit of {HEADERS} lines or {} KiB", HEADER_BYTES / 1024)
            }
            None if error.is_parse() => format!("the reply is not valid HTTP: {error}"),
            None => causes.next().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")),
        })
    }
}

impl From<hyper::http::Error> for Fault {
    fn from(error: hyper::http::Error) -> Self {
        Self::Other(format!("the request is not valid HTTP: {error}"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dropped => CLOSED,
            Self::Other(words) => words,
        })
    }
}
