//! What a caller knows about how the items of two lists pair up.

use crate::document::Node;

/// What the caller knows about the two arrays.
pub(crate) struct Hints<'h> {
    /// The member that identifies an item.
    pub key: Option<&'h str>,
    pub unordered: bool,
    /// Items that differ in this member, as elements do in name, never pair for their place alone.
    pub sort: Option<&'h str>,
    pub ignored: &'h dyn Fn(Node<'_>) -> bool,
    /// A hash that is equal for two texts that stand for one thing.
    pub identity: &'h dyn Fn(&str) -> u64,
}
