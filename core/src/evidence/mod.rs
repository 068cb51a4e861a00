//! Every reason to set a difference aside, the user's rules too. `docs/noise.md` describes them.
//!
//! A place that differs is described on each side by the `facts` that held in all its samples. A fact that the
//! other side breaks is a lead, and `ruling` turns leads into noise, a change, or a wish for more samples.
//! `guess` has what is assumed where none can be taken. The other files bring the parts of a reply or an output
//! to the `classifier`, and word what it finds.

mod answers;
mod classifier;
mod column;
mod contrast;
mod describe;
mod documents;
mod effects;
mod facts;
mod failure_rates;
mod finding;
mod gap;
mod guess;
mod noise_reason;
mod outcome;
mod probe;
mod profile;
mod reply;
mod routes;
mod rulebook;
mod ruling;
mod scalars;
mod second_capture;
mod side_by_side;
mod spots;
mod structure;
mod texts;
mod trees;
mod types;

pub(crate) use crate::kinds::Change;
pub use crate::kinds::Harm;
pub(crate) use documents::{weigh_documents, weigh_texts};
pub(crate) use finding::{Finding, Standing};
pub use gap::{Gap, GapKind};
pub(crate) use noise_reason::{NoiseReason, SetAside};
pub(crate) use outcome::{Judged, Judgement, Outcome};
pub use probe::ProbeRun;
pub(crate) use probe::weigh_probe;
pub(crate) use routes::{Capture, Captures, RoutePair};
pub(crate) use ruling::FEW_STARTS;
pub use ruling::Want;
pub(crate) use second_capture::{fault_of_order, fault_of_second_capture};
pub use side_by_side::{Layout, Mark, MarkKind};
pub(crate) use side_by_side::{Line, Row, SideBySide, strongest_mark};
pub use types::{Context, Evidence, Images, Part, Place, StartCount, Starts};
