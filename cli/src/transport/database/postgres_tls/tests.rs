//! Against a real server.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process_group};

use super::super::{Server, postgres};

/// `own.crt` is made as PostgreSQL's manual says, and names `localhost` only in its subject. `plain` may not use TLS,
/// `signed` needs a certificate, and all others need TLS.
const SERVER: &str = r#"
set -eu
for programs in /usr/lib/postgresql/*/bin; do PATH=$PATH:$programs; done
for pair in own:localhost other:localhost client:signed; do
  openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj "/CN=${pair#*:}" \
    -keyout "${pair%:*}.key" -out "${pair%:*}.crt"
done
as_owner=env
if [ "$(id -u)" = 0 ]; then
  chown -R postgres .
  as_owner='setpriv --reuid=postgres --regid=postgres --clear-groups'
fi
$as_owner initdb --pgdata data --username postgres --no-sync
printf '%s\n' 'CREATE ROLE plain LOGIN' 'CREATE ROLE signed LOGIN' | $as_owner postgres --single -D data postgres
printf '%s\n' 'hostssl all plain all reject' 'hostnossl all plain all trust' 'hostssl all signed all cert' \
  'hostssl all all all trust' >data/pg_hba.conf
exec $as_owner postgres -D data -h 127.0.0.1 -p "$PORT" -k '' -F -c ssl=on -c lc_messages=C \
  -c ssl_cert_file=../own.crt -c ssl_key_file=../own.key -c ssl_ca_file=../client.crt
"#;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.0), Signal::QUIT);
        _ = self.0.wait();
    }
}

/// Whether the connection is encrypted.
fn connect(address: &str, port: u16, folder: &Path) -> Result<bool> {
    let variables =
        [("PGPORT", port.to_string()), ("PGUSER", "postgres".to_owned()), ("HOME", "/none".to_owned())];
    let server = Server {
        address: format!("host=localhost hostaddr=127.0.0.1 dbname=postgres {address}"),
        variables: variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        folder: folder.to_owned(),
    };
    Ok(postgres::open(&server)?.value("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")? == "t")
}

#[test]
fn each_mode_encrypts_and_verifies_as_libpq_does() {
    let (folder, port) = (tempfile::tempdir_in("/tmp").unwrap(), crate::instance::Port::free().unwrap());
    let mut command = Command::new("sh");
    command.args(["-c", SERVER]).current_dir(&folder).env("PORT", port.number.to_string()).process_group(0);
    let mut server = Running(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines();
    assert!(
        log.any(|line| line.unwrap().contains("ready to accept connections")),
        "the server did not start"
    );

    for (address, expected) in [
        ("", Ok(true)),
        ("user=plain", Ok(false)),
        ("sslmode=allow", Ok(true)),
        ("sslmode=allow user=plain", Ok(false)),
        ("sslmode=disable", Err("no encryption")),
        ("sslmode=require", Ok(true)),
        ("sslmode=require user=plain", Err("rejects")),
        ("sslmode=require sslrootcert=other.crt", Err("certificate")),
        ("sslmode=verify-ca", Err("`sslrootcert` must name a file")),
        ("sslmode=verify-ca sslrootcert=lost.crt", Err("lost.crt: cannot read a certificate")),
        ("sslmode=verify-ca sslrootcert=own.crt host=elsewhere", Ok(true)),
        ("sslmode=verify-full sslrootcert=own.crt", Ok(true)),
        ("sslmode=verify-full sslrootcert=own.crt host=elsewhere", Err("not valid for name")),
        ("sslrootcert=system", Err("certificate")),
        ("sslrootcert=system sslmode=require", Err("needs `sslmode=verify-full`")),
        ("sslmode=require user=signed", Err("client certificate")),
        ("sslmode=always", Err("is none of")),
    ] {
        match (connect(address, port.number, folder.path()), expected) {
            (Err(error), Err(part)) => assert!(error.to_string().contains(part), "{address}: {error}"),
            (found, expected) => assert_eq!(found.ok(), expected.ok(), "{address}"),
        }
    }
    assert!(connect("user=signed sslcert=client.crt sslkey=client.key", port.number, folder.path()).unwrap());
}
