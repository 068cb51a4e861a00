//! What a marked copy of a side says about the code that it runs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use crate::document::Json;

/// A place in the source that reports when it runs.
#[derive(Debug, Clone, PartialEq)]
pub struct Mark {
    /// Among the files of the side's [`Source`](super::source::Source).
    pub file: usize,
    /// From 1. A statement that holds others has only its heading, such as `if ready:`.
    pub lines: RangeInclusive<usize>,
    pub kind: MarkKind,
    /// The statement that runs just before it, and so decides whether it runs: the one before it in its block, or
    /// else the one that holds it. The first of a function has none. A comparison has the statement that it is in.
    pub after: Option<MarkId>,
    /// Its source, on one line and shortened. That of a block is empty.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MarkKind {
    /// Statements that follow each other, far from the change. It reports once in each process.
    Block,
    /// Near the change. It reports each time that it begins.
    Statement,
    /// The same, for the heading of a branch or a loop.
    Condition,
    /// Near the change. It reports both operands each time.
    Comparison(Operator),
    /// The computed path of a route, anywhere. It reports that as its first operand.
    RoutePath,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    /// Its negation too, and a subject with one of its cases.
    Equal,
    /// Less or greater.
    Order,
    /// The first operand is looked for in the second, which is a text or a collection.
    Within,
    /// The first is looked for at the start of the second.
    Prefix,
    Suffix,
    /// Either operand is a regular expression, given as its source, and the other a text.
    Matches,
}

/// Among the marks of one side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MarkId(pub usize);

/// What ran between two looks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trace {
    /// Each once, in the order in which they first ran, with how often they reported.
    pub marks: Vec<(MarkId, usize)>,
    /// Each once.
    pub comparisons: Vec<Comparison>,
    /// Those that ran after the reply to the request before.
    pub late: Vec<MarkId>,
}

impl Trace {
    pub fn ids(&self) -> impl Iterator<Item = MarkId> {
        self.marks.iter().map(|(id, _)| *id)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    pub mark: MarkId,
    /// Each is a text, a number, a boolean or null, or a list of the first such items or keys of a collection. Anything
    /// else is `{}`.
    pub operands: [Json; 2],
}

/// Of one mark in one look.
const MOST_COMPARISONS: usize = 24;

/// Reads what marks wrote, and skips any other line. `ids` gives the marks of each file, by its number in the text.
pub fn parse(text: &str, ids: &BTreeMap<usize, Range<usize>>) -> Trace {
    let (mut trace, mut places) = (Trace::default(), HashMap::new());
    let (mut open, mut seen) = (HashMap::<MarkId, ([Option<&str>; 2], usize)>::new(), HashSet::new());
    for (mark, operand) in text.lines().filter_map(|line| parse_line(line, ids)) {
        let Some((side, json)) = operand else {
            let place = *places.entry(mark).or_insert(trace.marks.len());
            if place == trace.marks.len() {
                trace.marks.push((mark, 0));
            }
            trace.marks[place].1 += 1;
            continue;
        };

        let (operands, count) = open.entry(mark).or_default();
        operands[side] = Some(json);
        if let [Some(first), Some(second)] = *operands {
            *operands = [None; 2];
            if *count < MOST_COMPARISONS
                && seen.insert((mark, first, second))
                && let [Some(first), Some(second)] = [first, second].map(Json::parse)
            {
                *count += 1;
                trace.comparisons.push(Comparison { mark, operands: [first, second] });
            }
        }
    }
    trace
}

/// `FILE INDEX`, or `FILE INDEX SIDE JSON` for an operand.
fn parse_line<'l>(
    line: &'l str,
    ids: &BTreeMap<usize, Range<usize>>,
) -> Option<(MarkId, Option<(usize, &'l str)>)> {
    let mut words = line.splitn(4, ' ');
    let of_file = ids.get(&words.next()?.parse().ok()?)?;
    let mark = MarkId(of_file.clone().nth(words.next()?.parse().ok()?)?);
    match words.next() {
        None => Some((mark, None)),
        Some(side) => Some((mark, Some((["0", "1"].iter().position(|it| *it == side)?, words.next()?)))),
    }
}
