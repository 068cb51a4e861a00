//! What comes from git: refs, the files of a commit, and a worktree for each side.

#[cfg(unix)]
pub mod cache;
#[cfg(unix)]
mod default_branch;
pub mod diff;
pub mod git;
#[cfg(unix)]
pub mod reads;
#[cfg(unix)]
pub mod refs;
pub mod repository;
#[cfg(unix)]
mod restore;
#[cfg(unix)]
pub mod scratch;
pub mod specs;
#[cfg(unix)]
pub mod state;
#[cfg(unix)]
mod store;
#[cfg(unix)]
mod watcher;
#[cfg(unix)]
pub mod worktree;
