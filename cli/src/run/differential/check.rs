//! What the rounds ask of a probe or a service.

use anyhow::Result;
use samediff_core::experiment::{Question, Round};
use samediff_core::sides::Sides;

use super::workspace::Workspace;
use super::workspaces::Workspaces;

/// Why a start did not come to its end.
pub type Fault = crate::kept_error::KeptError;

pub enum Observed {
    /// With the fault of each side that has one.
    Started(Sides<Option<Fault>>),
    /// The sides got in each other's way. Nothing was kept, and each is to be started by itself.
    NotAtOnce,
}

/// A probe or a service.
pub trait Check: Send {
    fn label(&self) -> String;
    fn most_starts(&self) -> usize;
    /// Starts these sides once, and keeps what they showed. `round` is `None` for a side's first start. The error is
    /// for a run that was stopped meanwhile, which keeps nothing of this start.
    fn observe(
        &mut self,
        workspaces: Sides<Option<&Workspace<'_>>>,
        round: Option<&Round>,
    ) -> Result<Observed>;
    fn questions(&mut self) -> Vec<Question>;
    /// The run ended while it still had questions.
    fn leave_open(&mut self);
    /// Drops base's starts between its first and its latest.
    fn forget_base(&mut self);

    /// Whether both sides may run at once.
    fn is_isolated(&self) -> bool {
        false
    }
    /// Whether each start must follow a `setup` of its own side.
    fn needs_fresh_setups(&self) -> bool {
        false
    }
    /// Whether a round would change any data. The sides then show whether they share it.
    fn writes(&self) -> bool {
        false
    }
    /// Whether later checks may need what it leaves behind, as they may of a probe that builds.
    fn may_prepare_others(&self) -> bool {
        false
    }
    /// Runs it for that alone.
    fn rehearse(&self, _: &Workspace<'_>) {}
    /// Whether it needs [`Self::record`].
    fn has_a_suite(&self) -> bool {
        false
    }
    /// Starts base once before all rounds, to learn what to ask.
    fn record(&mut self, _: &Workspace<'_>) {}
    /// Nothing else runs between its first starts and [`Self::explore`], so those may stay up for that.
    fn may_keep_first_starts(&mut self) {}
    /// How many spares it would start beside its next start of this side.
    fn room_for_spares(&self, _: &Workspace<'_>) -> usize {
        0
    }
    fn end_spares(&mut self) {}
    /// Whether a first start has stayed up, or a spare is waiting.
    fn is_running(&self) -> bool {
        false
    }
    /// After the first start of each side.
    fn explore(&mut self, _: &mut Workspaces<'_, '_>) -> Result<()> {
        Ok(())
    }
    /// After the last round: whether exploring ended early for what proved to be no cause. It then forgets that.
    fn must_explore_again(&mut self) -> bool {
        false
    }
    /// After each round. If its suspects have had fewer starts than its routes, it returns how many.
    fn review(&mut self) -> Option<Sides<usize>> {
        None
    }
}
