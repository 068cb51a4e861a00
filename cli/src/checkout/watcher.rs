//! Learning from the system which files were touched, so that a restore need not look at the others.
//!
//! Each file has a watch of its own, since a folder's watch is not told of a write through a hard link elsewhere.

#[cfg(target_os = "linux")]
pub use linux::Watcher;
#[cfg(not(target_os = "linux"))]
pub use other::Watcher;

/// It follows the file, whatever its name becomes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux makes one"))]
pub struct Watch(i32);

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashSet;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
    use rustix::io::Errno;

    use super::Watch;

    /// A write through a memory map shows only as `CLOSE_WRITE`, and a new hard link as `ATTRIB`.
    const CHANGES: WatchFlags = WatchFlags::ALL_EVENTS
        .difference(WatchFlags::ACCESS.union(WatchFlags::OPEN).union(WatchFlags::CLOSE_NOWRITE))
        .union(WatchFlags::DONT_FOLLOW);

    pub struct Watcher(OwnedFd);

    impl Watcher {
        pub fn new() -> Option<Self> {
            inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok().map(Self)
        }

        /// A quarter of the user's limit, so that both sides leave half of it to editors and to the services.
        pub fn most_watches() -> usize {
            let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
            limit.ok().and_then(|text| text.trim().parse::<usize>().ok()).map_or(0, |limit| limit / 4)
        }

        pub fn add(&self, path: &Path) -> Option<Watch> {
            inotify::add_watch(&self.0, path, CHANGES).ok().map(Watch)
        }

        /// It tells only of the first use, be that just a read. For a folder, a use of what is right in it counts too.
        pub fn add_for_any_use(&self, path: &Path) -> Option<Watch> {
            inotify::add_watch(&self.0, path, WatchFlags::ALL_EVENTS | WatchFlags::ONESHOT).ok().map(Watch)
        }

        /// What was touched since the last call. `None` if the system has lost count.
        pub fn take_touched(&self) -> Option<HashSet<Watch>> {
            let mut buffer = vec![MaybeUninit::uninit(); 1 << 16];
            let (mut events, mut touched) = (Reader::new(&self.0, &mut buffer), HashSet::new());
            let mut is_complete = true;
            loop {
                match events.next() {
                    Ok(event) if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => is_complete = false,
                    Ok(event) => _ = touched.insert(Watch(event.wd())),
                    Err(error) => return (is_complete && error == Errno::AGAIN).then_some(touched),
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod other {
    use std::collections::HashSet;
    use std::path::Path;

    use super::Watch;

    pub enum Watcher {}

    impl Watcher {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn most_watches() -> usize {
            0
        }

        pub fn add(&self, _: &Path) -> Option<Watch> {
            match *self {}
        }

        pub fn add_for_any_use(&self, _: &Path) -> Option<Watch> {
            match *self {}
        }

        pub fn take_touched(&self) -> Option<HashSet<Watch>> {
            match *self {}
        }
    }
}
