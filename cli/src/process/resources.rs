//! What running processes hold that a second copy of them would hold too, as Linux shows it in `/proc`.

use std::collections::BTreeSet;
use std::path::Path;

use procfs::net::{self, TcpState, UnixState};
use procfs::process::{FDPermissions, FDTarget, Process};

/// The lowest port that Linux gives by default to whoever asks for any. A second copy gets another.
const FIRST_EPHEMERAL_PORT: u16 = 32_768;
/// A connected Unix socket has one fewer once its peer is closed.
const REFERENCES_WITH_A_PEER: u32 = 3;
const SYSTEM_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];
const TEMPORARY_FOLDERS: [&str; 2] = ["/tmp", "/var/tmp"];
/// Such a file is state even in a temporary folder.
const DATABASE_EXTENSIONS: [&str; 5] = ["db", "sqlite", "sqlite3", "duckdb", "mdb"];
/// Parts of the names of files that no reply is read from.
const STATELESS: [&str; 6] = ["log", "logs", "out", "err", "lock", "pid"];

/// The processes of one start, and what is theirs alone.
pub struct Owned<'o> {
    pub service: Vec<i32>,
    /// A database server has sockets and files of its own choice, so only their connections are judged.
    pub companions: Vec<i32>,
    pub ports: Vec<u16>,
    pub folder: &'o Path,
}

impl Owned<'_> {
    /// Says what they hold beyond that. What cannot be read is passed over.
    pub fn shared_resource(&self) -> Option<String> {
        let of_service = sockets(&self.service);
        let of_all = &of_service | &sockets(&self.companions);
        self.shared_tcp(&of_service, &of_all)
            .or_else(|| {
                has_unix_client(&of_service, &of_all).then(|| "a connection to a Unix socket".to_owned())
            })
            .or_else(|| self.shared_file())
    }

    fn shared_tcp(&self, of_service: &BTreeSet<u64>, of_all: &BTreeSet<u64>) -> Option<String> {
        let mut entries = Vec::from_iter([net::tcp(), net::tcp6()].into_iter().flatten().flatten());
        entries.retain(|entry| of_all.contains(&entry.inode));
        let (listeners, connections): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.state == TcpState::Listen);

        let listens_on = |port: u16| listeners.iter().any(|it| it.local_address.port() == port);
        for connection in &connections {
            let (server, port) = (connection.remote_address, connection.remote_address.port());
            let is_local = server.ip() == connection.local_address.ip() || server.ip().is_loopback();
            let is_own = is_local && (self.ports.contains(&port) || listens_on(port));
            if !is_own && !listens_on(connection.local_address.port()) {
                return Some(format!("a connection to {server}"));
            }
        }

        let own = listeners.iter().filter(|listener| of_service.contains(&listener.inode));
        own.map(|listener| listener.local_address.port())
            .find(|port| !self.ports.contains(port) && *port < FIRST_EPHEMERAL_PORT)
            .map(|port| format!("the port {port}"))
    }

    fn shared_file(&self) -> Option<String> {
        let folder = self.folder.canonicalize().ok()?;
        for descriptor in descriptors(&self.service) {
            if let FDTarget::Path(file) = &descriptor.target
                && descriptor.mode().contains(FDPermissions::WRITE)
                && !file.starts_with(&folder)
                && may_hold_state(file)
                && file.is_file()
            {
                return Some(format!("{} open for writing", file.display()));
            }
        }
        None
    }
}

fn descriptors(processes: &[i32]) -> impl Iterator<Item = procfs::process::FDInfo> {
    processes.iter().filter_map(|id| Process::new(*id).ok()?.fd().ok()).flatten().flatten()
}

fn sockets(processes: &[i32]) -> BTreeSet<u64> {
    let inode = |target| if let FDTarget::Socket(inode) = target { Some(inode) } else { None };
    descriptors(processes).filter_map(|descriptor| inode(descriptor.target)).collect()
}

/// `/proc` does not name the peer of a Unix socket, so clients are counted. A client has no path, and the server's end
/// has one. The two ends of a `socketpair` have no path either, but their inodes are neighbours.
fn has_unix_client(of_service: &BTreeSet<u64>, of_all: &BTreeSet<u64>) -> bool {
    let mut entries = net::unix().unwrap_or_default();
    entries.retain(|it| it.state == UnixState::CONNECTED && i32::from(it.socket_type) == libc::SOCK_STREAM);
    // The JVM keeps one end of a pair whose other end it has closed.
    entries.retain(|it| it.ref_count >= REFERENCES_WITH_A_PEER);
    let (accepted, unnamed): (Vec<_>, Vec<_>) = entries.into_iter().partition(|it| it.path.is_some());
    let unnamed = BTreeSet::from_iter(unnamed.iter().map(|it| it.inode));

    let is_paired = |inode: u64| unnamed.contains(&(inode + 1)) || unnamed.contains(&inode.saturating_sub(1));
    let clients = unnamed.intersection(of_service).filter(|inode| !is_paired(**inode)).count();
    let served_within = accepted.iter().filter(|it| of_all.contains(&it.inode)).count();
    clients > served_within
}

fn may_hold_state(file: &Path) -> bool {
    if file.extension().is_some_and(|own| DATABASE_EXTENSIONS.iter().any(|it| own == *it)) {
        return true;
    }
    let is_temporary =
        file.starts_with(std::env::temp_dir()) || TEMPORARY_FOLDERS.iter().any(|it| file.starts_with(it));
    let is_stateless = file
        .iter()
        .rev()
        .take(2)
        .any(|name| name.to_string_lossy().split(['.', '-', '_']).any(|word| STATELESS.contains(&word)));
    !is_temporary && !is_stateless && !SYSTEM_FOLDERS.iter().any(|it| file.starts_with(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unix_socket_is_a_client_only_while_it_has_a_peer() {
        use std::os::unix::net::{UnixListener, UnixStream};

        let is_a_client = |stream: &UnixStream| {
            let own = [rustix::fs::fstat(stream).unwrap().st_ino].into();
            has_unix_client(&own, &own)
        };
        let folder = tempfile::tempdir().unwrap();
        let listener = UnixListener::bind(folder.path().join("db")).unwrap();
        let client = UnixStream::connect(folder.path().join("db")).unwrap();
        let accepted = listener.accept().unwrap();
        assert!(is_a_client(&client));

        drop(accepted);
        assert!(!is_a_client(&client));
    }

    #[test]
    fn logs_devices_and_temporary_files_hold_no_state() {
        for file in ["/srv/catalog.json", "/tmp/shop.db"] {
            assert!(may_hold_state(Path::new(file)), "{file}");
        }
        for file in ["/var/log/shop", "/srv/shop.log.1", "/srv/.lock", "/dev/shm/a", "/tmp/hsperfdata_a/12"] {
            assert!(!may_hold_state(Path::new(file)), "{file}");
        }
    }
}
