//! Cutting steps that show a difference down to the fewest and plainest that still do.
//!
//! This is only a search, so it runs on the live instances, with new resources for each try.

mod passes;

use super::log::{Log, Script};

/// What a smaller script is tried with.
pub(super) trait Oracle {
    fn log(&self) -> &Log;
    fn shows_the_difference(&mut self, script: &Script) -> bool;
}

pub(super) struct Shrinker<'s> {
    oracle: &'s mut dyn Oracle,
    best: Script,
    failed: Vec<Script>,
    /// How many more requests may be sent.
    budget: usize,
}

/// `script` shows the difference in its last step. `budget` counts requests, and keeps what is left.
pub(super) fn shrink(script: Script, oracle: &mut dyn Oracle, budget: &mut usize) -> Script {
    let mut shrinker = Shrinker { oracle, best: script, failed: Vec::new(), budget: *budget };
    for pass in [passes::drop_steps, passes::drop_inputs, passes::drop_steps] {
        pass(&mut shrinker);
    }
    *budget = shrinker.budget;
    shrinker.best
}

/// A script is simpler if it has fewer steps, and then if it has fewer values.
fn size(script: &Script) -> (usize, usize) {
    (script.len(), script.values().map(|step| step.slots().len()).sum())
}

impl Shrinker<'_> {
    /// Makes `candidate` the best script if it is simpler and shows the difference.
    fn consider(&mut self, candidate: Script) -> bool {
        let ends_alike = candidate.keys().next_back() == self.best.keys().next_back();
        if !ends_alike
            || size(&candidate) >= size(&self.best)
            || candidate.len() > self.budget
            || self.failed.contains(&candidate)
        {
            return false;
        }
        self.budget -= candidate.len();
        let shows = self.oracle.shows_the_difference(&candidate);
        if shows {
            self.best = candidate;
        } else {
            self.failed.push(candidate);
        }
        shows
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::document::Json;
    use crate::plan::location::Location;
    use crate::plan::step::{Input, Step};
    use crate::plan::value::{Link, StepId, Value};

    /// A note is made, and the last of `pins` steps on it shows a difference if it is the third and has a colour.
    struct Pins {
        log: Log,
        counters: usize,
    }

    impl Oracle for Pins {
        fn log(&self) -> &Log {
            &self.log
        }

        fn shows_the_difference(&mut self, script: &Script) -> bool {
            self.counters += 1;
            let has_colour = script.values().next_back().unwrap().inputs.iter().any(|it| it.name == "colour");
            has_colour && script.values().filter(|step| step.path.ends_with("pin")).count() >= 3
        }
    }

    fn pins(count: usize) -> (Pins, Script) {
        let mut log = Log::default();
        log.push(Step { method: "POST".into(), path: "/notes".into(), ..Step::default() }, false);
        let link =
            Link { step: StepId(0), extraction: "$.id".into(), name: "id".into(), value: Json::of(&1) };
        for _ in 0..count {
            let mut inputs = vec![Input::new(Location::Path, "id", Value::Link(Rc::new(link.clone())))];
            inputs.extend(["size", "colour"].map(|name| Input::new(Location::Query, name, Value::text("x"))));
            log.push(
                Step { method: "POST".into(), path: "/notes/{id}/pin".into(), inputs, ..Step::default() },
                false,
            );
        }
        let script = log.script((0..=count).map(StepId));
        (Pins { log, counters: 0 }, script)
    }

    #[test]
    fn forty_steps_become_the_four_that_matter_in_few_tries() {
        let (mut oracle, script) = pins(40);
        let shrunk = shrink(script, &mut oracle, &mut 1000);
        assert_eq!(Vec::from_iter(shrunk.values().map(|step| step.inputs.len())), [0, 1, 1, 2]);
        assert!(oracle.counters <= 25, "{} tries", oracle.counters);
    }

    #[test]
    fn it_ends_with_its_budget() {
        let (mut oracle, script) = pins(40);
        assert_eq!(shrink(script.clone(), &mut oracle, &mut 0), script);
        assert_eq!(oracle.counters, 0);
    }
}
