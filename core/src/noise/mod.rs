//! The evidence on which a difference is set aside. `docs/noise.md` describes each kind.

mod clock;
mod judge;
mod ledger;
mod minted;
mod pool;
mod rulebook;
mod scene;
mod shape;

pub(crate) use judge::{Judge, Ruling, TokenCase};
pub(crate) use ledger::{Excuse, Ledger, SetAside};
pub(crate) use minted::{FirstSeen, Minted};
pub(crate) use pool::{Pool, Slip};
pub(crate) use rulebook::{Marks, Rulebook, Scope, Subject};
pub(crate) use scene::{Run, Scene, Seen};
pub(crate) use shape::without_fresh_values;
