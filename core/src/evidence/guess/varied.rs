//! What varied at a field, and what held still there.

use crate::document::tokenize;
use crate::evidence::Part;
use crate::evidence::facts::shape::{is_quantity, skeleton};
use crate::sides::Sides;

/// A place without its indexes and, in text, with the words on either side.
pub(crate) type Field = (Part, String);

/// One token or one order that varied among base's samples.
#[derive(Debug)]
pub(crate) struct Varied {
    pub field: Field,
    /// Its distinct values. An order has none.
    pub values: Vec<String>,
    /// Two of its samples agreed, so agreement elsewhere may be chance.
    pub repeats: bool,
}

/// One token or one order that differs between the sides, and held still on each.
#[derive(Debug, Clone)]
pub(crate) struct SteadyDifference {
    pub field: Field,
    /// An order has none.
    pub values: Option<Sides<String>>,
    /// Base has several samples of it.
    pub was_sampled: bool,
    /// How many array items have this field.
    pub siblings: usize,
}

impl SteadyDifference {
    pub fn is_numeric(&self) -> bool {
        self.values.as_ref().is_some_and(|values| {
            values.all(|value| matches!(tokenize(value, &[])[..], [token] if is_quantity(&token)))
                && values.as_ref().map(|value| skeleton(value)).agree()
        })
    }

    pub(crate) fn is_timing(&self) -> bool {
        const NAMES: [&str; 8] = ["time", "timing", "took", "dur", "elapsed", "latency", "millis", "seconds"];
        let field = self.field.1.to_ascii_lowercase();
        let mut words = field.split(|c: char| !c.is_ascii_alphabetic());
        let named = NAMES.iter().any(|name| field.contains(name)) || words.any(|word| word == "ms");
        let has_unit = self.values.as_ref().is_some_and(|values| values.base.ends_with('s'));
        self.is_numeric() && (named || self.field.1.contains("Ms") || has_unit)
    }
}
