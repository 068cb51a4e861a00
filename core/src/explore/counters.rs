//! How often each thing was tried, by any key that can be hashed.

use super::feedback::hash;
use rustc_hash::FxHashMap;

/// What is counted beside mutations, each with the operation or the resource that it is about.
#[derive(Hash)]
pub(super) enum Event {
    /// An input was sent without the others of its query.
    Alone,
    /// A repeated write was refused at last.
    Blocked,
    /// A repeated write was never refused.
    Endless,
    /// A mutation of a request that worked got a 409.
    Conflict,
    /// The same, for that one request.
    Stale,
    /// A write that worked got a 401 or a 403 with another body.
    Denied,
    /// A resource was deleted to make room for another.
    Free,
    Freed,
    StillInConflict,
    /// A body was made of the keys that the code reads.
    GuessedBody,
    /// A mutation was refused for an input that it lacked, and was repaired.
    MissingInput,
    /// A refused body was replaced by its example.
    ExampleBody,
    /// A creation was sent with a made-up word, for a reply to show.
    AskedToShow,
    /// An input changed the reply.
    Live,
    MakesNothing,
    /// A creation worked, and did not show what it made.
    Fruitless,
    /// A request that went one way through the changed functions was mutated.
    Path,
    /// A path was given a resource of another kind than its name says.
    OtherKind,
    /// The same, where it has resources already and lacks one of exploring's own.
    OwnOfOtherKind,
    ReadBack,
    SameReply,
    /// A user acted on another's resource.
    Stranger,
}

/// How often things were tried, and gave nothing new.
#[derive(Default)]
pub(super) struct Counters(FxHashMap<u64, u32>);

impl Counters {
    pub fn of(&self, what: impl std::hash::Hash) -> f64 {
        f64::from(self.0.get(&hash(what)).copied().unwrap_or(0))
    }

    pub fn add(&mut self, what: impl std::hash::Hash) {
        *self.0.entry(hash(what)).or_default() += 1;
    }
}
