//! Both worktrees, for one check to start from as often as it likes.

use anyhow::Result;
use samediff_core::experiment::Preparation;
use samediff_core::sides::{Side, Sides};

use super::workspace::Workspace;
use crate::parallel;

/// Runs a check only for what it leaves behind.
pub type Rehearsal<'t> = Box<dyn Fn(&Workspace<'_>) + 't>;

pub struct Workspaces<'t, 's> {
    pub workspaces: &'t mut Sides<Workspace<'s>>,
    /// The checks before it that may prepare others, and on which sides they were seen to.
    pub earlier: Vec<(Rehearsal<'t>, Sides<bool>)>,
    /// `setup` was found to install outside its worktree.
    pub are_shared: bool,
}

impl<'s> Workspaces<'_, 's> {
    /// Whether what prepares one side may reach the other.
    pub fn take_turns(&self) -> bool {
        self.are_shared
            || self.workspaces.any(Workspace::needs_setup_for_each_start)
            || self.earlier.iter().any(|(_, left_something)| left_something.any(|it| *it))
    }

    pub fn refresh(&mut self, sides: Sides<bool>, preparation: Preparation) -> Result<()> {
        let preparation = if self.are_shared { Preparation::SetUpAgain } else { preparation };
        let refresh = |(workspace, is_due): (&mut Workspace<'s>, bool)| {
            if is_due { workspace.refresh(preparation) } else { Ok(()) }
        };
        parallel::both(self.workspaces.as_mut().zip(sides), refresh).both_ok()?;
        for side in Sides::BOTH.into_iter().filter(|side| sides[*side]) {
            let needed =
                self.earlier.iter().filter(|(_, left)| left[side] || preparation == Preparation::SetUpAgain);
            needed.for_each(|(rehearse, _)| rehearse(&self.workspaces[side]));
        }
        Ok(())
    }

    pub fn workspace(&self, side: Side) -> &Workspace<'s> {
        &self.workspaces[side]
    }

    pub fn clear(&mut self, side: Side, spares_the_other: bool) {
        self.workspaces[side].clear(spares_the_other);
    }
}
