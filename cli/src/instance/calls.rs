//! The calls that have come to a service's upstreams, and whether the service waited for them.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use samediff_core::observation::snapshot::Call;

use crate::parallel::lock;

/// The answers to the first calls of each kind of step on a side are held back. If the step's reply comes meanwhile, the
/// call was made in the background, perhaps for an earlier step.
const HELD_CALLS: usize = 2;
const HOLD: Duration = Duration::from_millis(80);

/// How many calls each kind of step has made, over all starts of a side.
pub type CallCounts = Arc<Mutex<BTreeMap<String, usize>>>;

/// Those of one start.
pub struct Calls {
    counts: CallCounts,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The label of the step whose reply is awaited.
    step: Option<String>,
    arrived: Vec<(Instant, Call)>,
    unanswered: usize,
    is_last_step_a_write: bool,
}

impl Calls {
    pub fn new(counts: CallCounts) -> Self {
        Self { counts, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Keeps a call, and has it answered.
    pub fn answer<T>(&self, call: Call, answer: impl FnOnce() -> T) -> T {
        let mut state = lock(&self.state);
        state.arrived.push((Instant::now(), call));
        state.unanswered += 1;
        self.changed.notify_all();
        let count = state
            .step
            .clone()
            .map(|step| *lock(&self.counts).entry(step).and_modify(|count| *count += 1).or_insert(1));
        let hold = if count.is_some_and(|count| count <= HELD_CALLS) { HOLD } else { Duration::ZERO };
        drop(self.changed.wait_timeout_while(state, hold, |state| state.step.is_some()));

        let answer = answer();
        lock(&self.state).unanswered -= 1;
        self.changed.notify_all();
        answer
    }

    /// Says whether calls have come since the last step ended.
    pub fn begin(&self, step: Option<String>) -> bool {
        let mut state = lock(&self.state);
        state.step = step;
        !std::mem::take(&mut state.arrived).is_empty()
    }

    /// When the step's reply has come. Says whether a call is still unanswered.
    pub fn end(&self) -> bool {
        let mut state = lock(&self.state);
        state.step = None;
        self.changed.notify_all();
        state.unanswered > 0
    }

    /// Those since the step began, once all are answered.
    pub fn take(&self) -> Vec<(Instant, Call)> {
        let answered = self.changed.wait_while(lock(&self.state), |state| state.unanswered > 0);
        std::mem::take(&mut answered.unwrap_or_else(PoisonError::into_inner).arrived)
    }

    /// Until one has come since the step began.
    pub fn wait_for_mail(&self, longest: Duration) {
        let lacks_mail = |state: &mut State| !state.arrived.iter().any(|(_, call)| call.is_mail());
        drop(self.changed.wait_timeout_while(lock(&self.state), longest, lacks_mail));
    }

    pub fn note_step(&self, is_write: bool) {
        lock(&self.state).is_last_step_a_write = is_write;
    }

    pub fn follow_a_write(&self) -> bool {
        lock(&self.state).is_last_step_a_write
    }

    pub fn hold_again(&self) {
        lock(&self.counts).clear();
    }
}
