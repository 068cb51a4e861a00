//! The two versions that are compared, and a value for each.

use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Side {
    Base,
    Head,
}

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Base => Self::Head,
            Self::Head => Self::Base,
        }
    }

    /// Both have one length, so that a path which holds the name moves no column in a probe's output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Head => "head",
        }
    }
}

/// One value for each side.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Sides<T> {
    pub base: T,
    pub head: T,
}

impl Sides<Side> {
    pub const BOTH: Self = Self { base: Side::Base, head: Side::Head };
}

impl<T> Sides<T> {
    pub const fn new(base: T, head: T) -> Self {
        Self { base, head }
    }

    /// The same value on both sides.
    pub fn twice(value: T) -> Self
    where
        T: Clone,
    {
        Self { base: value.clone(), head: value }
    }

    /// Base first.
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { base: change(self.base), head: change(self.head) }
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides { base: &self.base, head: &self.head }
    }

    pub fn as_mut(&mut self) -> Sides<&mut T> {
        Sides { base: &mut self.base, head: &mut self.head }
    }

    pub fn zip<U>(self, other: Sides<U>) -> Sides<(T, U)> {
        Sides { base: (self.base, other.base), head: (self.head, other.head) }
    }

    /// `own` on `side`, and `other` on the other.
    pub fn placed(side: Side, own: T, other: T) -> Self {
        match side {
            Side::Base => Self { base: own, head: other },
            Side::Head => Self { base: other, head: own },
        }
    }

    pub fn take(self, side: Side) -> T {
        match side {
            Side::Base => self.base,
            Side::Head => self.head,
        }
    }

    pub fn swapped(self) -> Self {
        Self { base: self.head, head: self.base }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.as_ref().into_iter()
    }

    pub fn all(&self, test: impl FnMut(&T) -> bool) -> bool {
        self.iter().all(test)
    }

    pub fn any(&self, test: impl FnMut(&T) -> bool) -> bool {
        self.iter().any(test)
    }

    pub fn agree(&self) -> bool
    where
        T: PartialEq,
    {
        self.base == self.head
    }
}

impl<T> Sides<Option<T>> {
    /// Both values, if both sides have one.
    pub fn both(self) -> Option<Sides<T>> {
        Some(Sides { base: self.base?, head: self.head? })
    }
}

impl<T, E> Sides<Result<T, E>> {
    /// Both values, or the first error.
    pub fn both_ok(self) -> Result<Sides<T>, E> {
        Ok(Sides { base: self.base?, head: self.head? })
    }
}

impl<T> IntoIterator for Sides<T> {
    type Item = T;
    type IntoIter = std::array::IntoIter<T, 2>;

    fn into_iter(self) -> Self::IntoIter {
        [self.base, self.head].into_iter()
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        self.as_ref().take(side)
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        self.as_mut().take(side)
    }
}
