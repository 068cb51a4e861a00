//! Doing the same work for many items on a few threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ScopedJoinHandle;

use samediff_core::sides::Sides;

/// The results in the items' order. With one job, all runs on the calling thread.
pub fn map<'i, I: Sync, T: Send>(items: &'i [I], jobs: usize, work: impl Fn(&'i I) -> T + Sync) -> Vec<T> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::from_iter(items.iter().map(|_| None))));
    let take_turns = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (index, item) in turns.map_while(|index| Some((index, items.get(index)?))) {
            let result = work(item);
            lock(&results)[index] = Some(result);
        }
    };
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..jobs.min(items.len())).map(|_| scope.spawn(take_turns)).collect();
        take_turns();
        helpers.into_iter().for_each(result);
    });
    // Unlike `flatten`, this reuses the list's memory.
    results
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .into_iter()
        .map_while(|result| result)
        .collect()
}

/// Does `here` on this thread, and `beside` on another.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let beside = scope.spawn(beside);
        (here(), result(beside))
    })
}

/// Waits for it. A panic goes on in this thread.
pub fn result<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Works on both sides at once.
pub fn both<I: Send, T: Send>(Sides { base, head }: Sides<I>, work: impl Fn(I) -> T + Sync) -> Sides<T> {
    let (base, head) = join(|| work(base), || work(head));
    Sides { base, head }
}

/// A panic elsewhere must not stop the clean-up that follows it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
