//! Compares two API contracts by what they mean on the wire.
//!
//! `load` turns each spec into one `model`, and `diff` finds the facts that `kinds::contract` lists.

mod addresses;
pub(crate) mod conformance;
pub(crate) mod diff;
pub(crate) mod load;
mod location;
pub(crate) mod model;
pub(crate) mod schema;
pub mod served;
pub(crate) mod source;
mod spec;
mod unfetched;
pub(crate) mod unmodelled;

pub(crate) use crate::kinds::contract::Severity;
pub use addresses::{referenced_files, resolve_path};
pub use location::Location;
pub use spec::{Spec, is_openapi};

use std::sync::OnceLock;

use crate::input::InputDigest;
use crate::sides::Sides;
use crate::{Error, Options};
use model::{Contract, Direction, Operation};
use source::Files;

/// Loads both sides at once, and lends them to `work`.
pub(crate) fn with_contracts<T>(
    specs: Sides<&Spec<'_>>,
    options: &Options,
    work: impl for<'d> FnOnce(Sides<&'d Contract<'d>>, Sides<InputDigest>) -> T,
) -> Result<T, Error> {
    let parsed = Sides::BOTH.map(|_| OnceLock::new());
    let Sides { base: (base, base_digest), head: (head, head_digest) } = options.both(Sides::BOTH, |&side| {
        let files = parsed[side].get_or_init(|| Files::parse(specs[side])).as_ref();
        (files.map(load::load), options.digest(specs[side].main, side.into()))
    });
    let mut contracts = Sides { base, head }.both_ok().map_err(Error::clone)?.both_ok()?;
    unfetched::settle(&mut contracts);
    let result = work(contracts.as_ref(), Sides::new(base_digest, head_digest));
    options.release(contracts);
    Ok(result)
}

/// For each change, each operation that it reaches.
pub(crate) fn changed_operations<'d>(
    contracts: Sides<&'d Contract<'d>>,
) -> Vec<(&'d Operation<'d>, Direction, Severity)> {
    let diff::Comparison { operations, changes, .. } = diff::compare(contracts, &Options::default());
    let reached = changes.iter().flat_map(|change| change.sites.iter().map(move |site| (change, site)));
    reached
        .map(|(change, site)| (operations[site.operation].shown, change.direction, change.verdict().1))
        .collect()
}
