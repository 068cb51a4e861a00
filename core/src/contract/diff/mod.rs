//! Pairs the operations of two contracts, and finds the facts that tell them apart.

mod content;
mod declared;
mod encodings;
mod finding;
mod operations;
mod pairing;
mod parameters;
mod responses;
mod retirement;
mod schemas;
mod security;
mod servers;
mod unmodelled;

use finding::Where;
pub use finding::{Change, Finding, Origin, Site};
pub use pairing::Paired;
pub use retirement::Retirement;

use rustc_hash::FxHashSet;

use super::model::{Contract, Direction};
use super::schema::{SchemaId, Shapes};
use crate::Options;
use crate::sides::Sides;
use schemas::{Context, Graph, PairId};

pub struct Comparison<'d> {
    /// Every operation of either side. A [`Site`] indexes this.
    pub operations: Vec<Paired<'d>>,
    pub changes: Vec<Change<'d>>,
    /// Operations, by index, with a schema that is past a limit.
    pub too_large: Vec<usize>,
}

struct Differ<'s, 'd> {
    contracts: Sides<&'d Contract<'d>>,
    graph: Graph<'s, 'd>,
    roots: Vec<(PairId, Site)>,
    changes: Vec<Change<'d>>,
    /// Parameters that did not change, by their place and schema. Many operations share each.
    unchanged: FxHashSet<(Sides<(usize, SchemaId)>, Direction)>,
}

pub fn compare<'d>(contracts: Sides<&'d Contract<'d>>, options: &Options) -> Comparison<'d> {
    let shapes = contracts.map(|contract| Shapes::new(&contract.terms));
    let (roots, changes, unchanged) = Default::default();
    let mut differ = Differ { contracts, graph: Graph::new(&shapes), roots, changes, unchanged };
    let operations = pairing::pair_operations(contracts);
    differ.operations(&operations);
    let Differ { mut graph, roots, mut changes, .. } = differ;
    let (in_schemas, too_large) = graph.changes(&roots);
    changes.extend(in_schemas);
    options.release(graph);
    options.release(shapes);
    Comparison { operations, changes, too_large }
}

impl<'d> Differ<'_, 'd> {
    fn report(&mut self, finding: Finding<'d>, direction: Direction, site: Site) {
        self.changes.push(Change { finding, direction, sites: vec![site], witness: None });
    }

    fn compare_schemas(&mut self, schemas: Sides<SchemaId>, context: Context, site: impl FnOnce() -> Site) {
        self.roots.extend(self.graph.schemas(schemas, context).map(|pair| (pair, site())));
    }
}
