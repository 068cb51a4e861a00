//! One place at which samples differ.

use std::borrow::Cow;

use super::{Cut, Trail};
use crate::document::Node;
use crate::observation::sample::Samples;

pub(crate) struct Difference<'d> {
    pub trail: Trail<'d>,
    /// It lies inside items that come and go. They are all laid over each other, so a sample may have
    /// any number of values here.
    pub is_pooled: bool,
    pub what: What<'d>,
}

pub(crate) enum What<'d> {
    /// Values that the lens keeps closed.
    Opaque(Samples<'d, Node<'d>>),
    /// `8.5` and `"8.50"`.
    Kind(Samples<'d, Node<'d>>),
    /// A member or an item that some samples lack.
    Presence(Presence<'d>),
    /// The items that come and go, where their number differs.
    Turnover(Samples<'d, Vec<Node<'d>>>),
    Order(Box<Order<'d>>),
    /// Two strings, numbers or booleans, or the keys of a map.
    Scalar(Scalar<'d>),
}

pub(crate) struct Presence<'d> {
    pub nodes: Samples<'d, Option<Node<'d>>>,
    pub company: Company,
}

/// What happened to the neighbours of something that some samples lack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Company {
    /// Members only left its object, or only came to it.
    OneWay,
    /// It is an item, or some members left while others came.
    Mixed,
    /// Others come and go on both sides.
    Crowd,
    /// Its list is a window on a longer one, or a pick from it: on base, items take each other's place.
    Window,
}

/// The order of the items that every sample has.
pub(crate) struct Order<'d> {
    pub lists: Samples<'d, Node<'d>>,
    /// As base's record has them.
    pub items: Vec<Node<'d>>,
    /// For each sample, the indexes into `items` in the order in which it has them.
    pub sequences: Samples<'d, Vec<usize>>,
    /// For each sample, the fewest moves that make its list from base's record.
    pub moves: Vec<Vec<(usize, usize)>>,
    /// The member that tells the items apart.
    pub key: Option<&'d str>,
}

pub(crate) struct Scalar<'d> {
    /// None for the keys of a map.
    pub nodes: Option<Samples<'d, Node<'d>>>,
    /// For the keys of a map, the values under them.
    pub members: Option<Samples<'d, Node<'d>>>,
    /// As the lens shows them.
    pub texts: Samples<'d, Cow<'d, str>>,
    /// For [`super::spans`]. They take more room than all the rest, so they are found for one text at a time.
    pub cut: Cut,
}
