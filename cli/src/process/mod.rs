//! Starting, watching and ending commands, so that none outlives its side.

pub mod children;
#[cfg(unix)]
mod leftovers;
#[cfg(target_os = "linux")]
mod resources;
#[cfg(unix)]
pub mod stop;
#[cfg(unix)]
mod table;
#[cfg(unix)]
mod watched;

#[cfg(unix)]
pub use leftovers::{Leftovers, adopt_orphans};
#[cfg(target_os = "linux")]
pub use resources::Owned;
#[cfg(unix)]
pub use watched::{
    Completeness, Ending, Keep, Owner, Process, Streams, has_unmarked_daemon, stop_all, uninterrupted,
    with_leftovers,
};
