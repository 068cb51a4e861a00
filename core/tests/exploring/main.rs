//! All of exploring in memory, against a fake executor.

mod fake;
mod mutators;
mod notes;
mod repairs;
mod safety;
mod sources;
mod starts;
