//! Starting, watching and ending commands.

mod watched;

pub use watched::{Ending, Keep, Process, Streams, stop_all, stop_marked, uninterrupted};
