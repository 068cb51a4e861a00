//! Exploring in memory, with its starts and its requests counted.

mod fake;
mod notes;
mod starts;
