//! Compares schemas as a graph of pairs, so that each pair is compared once however it is reached.
//!
//! A pair holds its own remarks and leads to the pairs of its parts. Nothing recurses: pairs are
//! built from a queue, and what depends on deeper pairs, such as which branch of a union answers
//! to which, is settled afterwards by a fixed point, which is right on cycles too.

mod arrays;
mod constraints;
mod objects;
mod overlap;
mod reach;
mod scalars;
mod settle;
mod shapes;
mod tags;
mod tracing;
mod variants;
mod witness;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finding, Origin};
use crate::contract::model::Direction;
use crate::contract::schema::{ArrayShape, Literal, ObjectShape, SchemaId, Shapes, TermId};
use crate::contract::source::Spot;
use crate::document::Kind;
use crate::sides::{Side, Sides};

pub type PairId = usize;

/// Every kind of value but null, which is compared apart.
const KINDS: [Kind; 5] = [Kind::Boolean, Kind::Number, Kind::String, Kind::Array, Kind::Object];

/// What the bookkeeping for one pair counts as, in steps. It keeps memory within bounds too.
const PAIR_COST: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context {
    pub direction: Direction,
    /// The value travels as text, as in a query, where a number is a string too and there is no null.
    pub textual: bool,
}

/// What a pair compares.
#[derive(Clone)]
enum Operands<'d> {
    Schemas(Sides<SchemaId>),
    Objects(Sides<Rc<ObjectShape<'d>>>),
    Arrays(Sides<Rc<ArrayShape<'d>>>),
}

/// From a value to a part of it.
#[derive(Clone, Copy)]
enum Step<'d> {
    /// To one alternative of the same value.
    Variant,
    Field(&'d str),
    /// To a property that is not declared.
    Undeclared,
    /// To a property whose name matches this pattern.
    Pattern(&'d str),
    /// To the name of a property.
    Name,
    /// To the item at this index, or with `true` to all items from there on.
    Item(usize, bool),
}

struct Remark<'d> {
    finding: Finding<'d>,
    /// The property that it is about, in a pair of objects.
    field: Option<&'d str>,
}

/// One alternative of the sender's union, and those of the receiver that may accept it.
struct Choice<'d> {
    /// The alternative that it most likely became or came from, with its index.
    partner: Option<(usize, Option<PairId>)>,
    others: Vec<(usize, Option<PairId>)>,
    /// What to say if none of them will do.
    unmatched: Option<Finding<'d>>,
}

struct Pair<'d> {
    operands: Operands<'d>,
    context: Context,
    remarks: Vec<Remark<'d>>,
    edges: Vec<(Step<'d>, PairId)>,
    choices: Vec<Choice<'d>>,
    /// For each alternative of the receiver: whether it has a partner, and what to say if no choice falls on it.
    spare: Vec<(bool, Finding<'d>)>,
    /// Findings that hold if one of their pairs differs at all.
    conditional: Vec<(Finding<'d>, Vec<PairId>)>,
    too_large: bool,
}

impl<'d> Pair<'d> {
    fn new(operands: Operands<'d>, context: Context) -> Self {
        let (remarks, edges, choices, spare, conditional) = Default::default();
        Self { operands, context, remarks, edges, choices, spare, conditional, too_large: false }
    }

    fn remark(&mut self, finding: impl IntoIterator<Item = Finding<'d>>) {
        self.remarks.extend(finding.into_iter().map(|finding| Remark { finding, field: None }));
    }
}

pub struct Graph<'s, 'd> {
    pub shapes: &'s Sides<Shapes<'d>>,
    pairs: Vec<Pair<'d>>,
    ids: FxHashMap<(std::mem::Discriminant<Operands<'d>>, Sides<SchemaId>, Context), PairId>,
}

impl<'s, 'd> Graph<'s, 'd> {
    pub fn new(shapes: &'s Sides<Shapes<'d>>) -> Self {
        Self { shapes, pairs: Vec::new(), ids: FxHashMap::default() }
    }

    /// The pair of two schemas, unless they are written alike.
    pub fn schemas(&mut self, schemas: Sides<SchemaId>, context: Context) -> Option<PairId> {
        self.pair(Operands::Schemas(schemas), context)
    }

    fn are_alike(&self, Sides { base, head }: Sides<SchemaId>) -> bool {
        self.shapes.base.hash(base).is_some_and(|hash| self.shapes.head.hash(head) == Some(hash))
    }

    fn pair(&mut self, operands: Operands<'d>, context: Context) -> Option<PairId> {
        let ids = match &operands {
            Operands::Schemas(schemas) => *schemas,
            Operands::Objects(objects) => objects.as_ref().map(|object| object.rules.id),
            Operands::Arrays(arrays) => arrays.as_ref().map(|array| array.rules.id),
        };
        if self.are_alike(ids) {
            return None;
        }
        Some(*self.ids.entry((std::mem::discriminant(&operands), ids, context)).or_insert_with(|| {
            self.pairs.push(Pair::new(operands, context));
            self.pairs.len() - 1
        }))
    }

    fn link(&mut self, pair: &mut Pair<'d>, step: Step<'d>, schemas: Sides<SchemaId>) {
        pair.edges.extend(self.schemas(schemas, pair.context).map(|child| (step, child)));
    }

    /// Builds every pair that has been asked for, and all that those lead to.
    fn build(&mut self) {
        let mut next = 0;
        while let Some(Pair { operands, context, .. }) = self.pairs.get(next) {
            let mut pair = Pair::new(operands.clone(), *context);
            match pair.operands.clone() {
                _ if !self.shapes.all(|side| side.spend(PAIR_COST)) => pair.too_large = true,
                Operands::Schemas(schemas) => self.compare_shapes(&mut pair, schemas),
                Operands::Objects(Sides { base, head }) => {
                    self.compare_objects(&mut pair, Sides::new(&base, &head))
                }
                Operands::Arrays(Sides { base, head }) => {
                    self.compare_arrays(&mut pair, Sides::new(&base, &head))
                }
            }
            self.pairs[next] = pair;
            next += 1;
        }
    }
}

/// Finds the line to which a difference between two lists of terms goes back.
#[derive(Clone, Copy)]
struct Blame<'a, 'd> {
    shapes: &'a Sides<Shapes<'d>>,
    terms: Sides<&'a [TermId]>,
}

impl<'d> Blame<'_, 'd> {
    fn spots(self, side: Side) -> impl Iterator<Item = Spot<'d>> + Clone {
        self.terms[side].iter().filter_map(move |term| self.shapes[side].terms.all[*term].at)
    }

    /// The first of `keywords` that one side writes in a way that the other does not.
    fn origin(self, keywords: &[&'d str]) -> Origin<'d> {
        for side in [Side::Head, Side::Base] {
            for &keyword in keywords {
                let others = self.spots(side.other()).filter_map(|at| at.get(keyword));
                let others: FxHashSet<_> = others.map(|value| Literal::of(value.node)).collect();
                let is_own = |at: &Spot<'d>| {
                    at.get(keyword).is_some_and(|value| !others.contains(&Literal::of(value.node)))
                };
                if let Some(at) = self.spots(side).find(is_own) {
                    return Origin::on(side, at).keyword(keyword);
                }
            }
        }
        self.outermost()
    }

    fn outermost(self) -> Origin<'d> {
        Origin::of(Sides::BOTH.map(|side| self.spots(side).next()))
            .unwrap_or_else(|| Origin::head(self.shapes.head.terms.root))
    }
}
