//! A port that stays free until its command listens on it, which may take seconds.
//!
//! If anything else took it meanwhile, that program's replies would be taken for the service's.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::ops::Range;

use anyhow::{Result, anyhow};
use tokio::net::TcpSocket;

use crate::transport::variables::Environment;

/// Below the ports that systems give to whoever asks for any, and to outgoing connections.
const NUMBERS: Range<u16> = 20_000..30_000;
/// A port is claimed by holding the UDP port this far above it, where few programs have a fixed one. Every run of
/// samediff on the machine sees the claim, and it ends with its process.
const CLAIM_OFFSET: u16 = 30_000;

pub struct Port {
    pub number: u16,
    _claim: UdpSocket,
}

impl Port {
    pub fn free() -> Result<Self> {
        let mut reason = String::new();
        for _ in NUMBERS {
            // Not in turn, since a service may also use the port after its own.
            let draw = getrandom::u32().map_err(|error| anyhow!("no port can be drawn: {error}"))?;
            match Self::claim(NUMBERS.start + (draw as usize % NUMBERS.len()) as u16) {
                Ok(port) => return Ok(port),
                Err(error) => reason = error.to_string(),
            }
        }
        Err(anyhow!("no port from {} to {} is free: {reason}", NUMBERS.start, NUMBERS.end - 1))
    }

    fn claim(number: u16) -> std::io::Result<Self> {
        let claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, number + CLAIM_OFFSET))?;
        // The standard listener would pass over closed connections that linger, which not every server does.
        TcpSocket::new_v4()?.bind(SocketAddr::from((Ipv4Addr::UNSPECIFIED, number)))?;
        let on_ipv6 = TcpSocket::new_v6().and_then(|it| it.bind((Ipv6Addr::UNSPECIFIED, number).into()));
        match on_ipv6 {
            Err(error) if error.kind() == ErrorKind::AddrInUse => Err(error),
            _ => Ok(Self { number, _claim: claim }),
        }
    }

    pub fn beside(&self, variables: &Environment) -> Environment {
        variables.clone().into_iter().chain([("PORT".to_owned(), self.number.to_string())]).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, TcpListener};

    use super::Port;

    #[test]
    fn a_port_is_not_given_twice_while_nothing_listens_on_it() {
        let port = Port::free().unwrap();
        assert!(Port::claim(port.number).is_err());
    }

    #[test]
    fn a_port_is_not_given_while_a_server_outlives_its_claim() {
        let port = Port::free().unwrap();
        let (number, _server) = (port.number, TcpListener::bind((Ipv4Addr::LOCALHOST, port.number)).unwrap());
        drop(port);
        assert!(Port::claim(number).is_err());
    }
}
