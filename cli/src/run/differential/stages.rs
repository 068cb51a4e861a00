//! Both worktrees, for one check to start from as often as it likes.

use anyhow::Result;
use samediff_core::experiment::Preparation;
use samediff_core::sides::{Side, Sides};

use super::check::Check;
use super::stage::Stage;
use crate::parallel;

pub struct Stages<'t, 's> {
    pub stages: &'t mut Sides<Stage<'s>>,
    /// The checks before it that may prepare others, and on which sides they were seen to.
    pub earlier: Vec<(&'t dyn Check, Sides<bool>)>,
    /// `setup` was found to install outside its worktree.
    pub are_shared: bool,
}

impl<'s> Stages<'_, 's> {
    /// Whether what prepares one side may reach the other.
    pub fn take_turns(&self) -> bool {
        self.are_shared
            || self.stages.any(Stage::needs_setup_for_each_start)
            || self.earlier.iter().any(|(_, left_something)| left_something.any(|it| *it))
    }

    pub fn refresh(&mut self, sides: Sides<bool>, preparation: Preparation) -> Result<()> {
        let preparation = if self.are_shared { Preparation::SetUpAgain } else { preparation };
        let refresh = |(stage, is_due): (&mut Stage<'s>, bool)| {
            if is_due { stage.refresh(preparation) } else { Ok(()) }
        };
        parallel::both(self.stages.as_mut().zip(sides), refresh).both_ok()?;
        for side in Sides::BOTH.into_iter().filter(|side| sides[*side]) {
            let needed =
                self.earlier.iter().filter(|(_, left)| left[side] || preparation == Preparation::SetUpAgain);
            needed.for_each(|(check, _)| check.rehearse(&self.stages[side]));
        }
        Ok(())
    }

    pub fn stage(&self, side: Side) -> &Stage<'s> {
        &self.stages[side]
    }

    pub fn clear(&mut self, side: Side, spares_the_other: bool) {
        self.stages[side].clear(spares_the_other);
    }
}
