//! What is worth knowing of a term in advance.

/// What a schema says of `null`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Null {
    Refused,
    /// `type` allows it and `enum` does not, so a validator refuses it.
    Unlisted,
    /// The author meant to allow it, in a spelling that a strict validator does not honour.
    Intended,
    Allowed,
    /// No keyword speaks of types.
    #[default]
    Unsaid,
}

impl Null {
    pub fn is_allowed(self) -> bool {
        self >= Self::Intended
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Summary {
    pub null: Null,
    pub read_only: bool,
    pub write_only: bool,
    /// Equal for terms that say the same, whatever their names and order. A term that reaches a
    /// cycle has none.
    pub hash: Option<u64>,
    pub(super) reaches_unresolved: bool,
}
