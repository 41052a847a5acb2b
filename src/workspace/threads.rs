//! Shares work on many files among threads. Most of its time goes in the kernel.

use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

const MOST_THREADS: usize = 8;
/// A thread is worth starting for this many files or folders.
const SHARE: usize = 32;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS));

/// The results come in the order of `items`.
pub fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    if items.len() <= SHARE {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_shares = || {
        let take = || {
            let place = next.fetch_add(1, Ordering::Relaxed);
            Some((place, Vec::from_iter(items.chunks(SHARE).nth(place)?.iter().map(&work))))
        };
        Vec::from_iter(std::iter::from_fn(take))
    };
    let mut shares = thread::scope(|scope| {
        let others: Vec<_> = (1..*THREADS).map(|_| scope.spawn(take_shares)).collect();
        let mut shares = take_shares();
        for other in others {
            shares.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        shares
    });
    shares.sort_by_key(|(place, _)| *place);
    let mut results = Vec::with_capacity(items.len());
    shares.into_iter().for_each(|(_, share)| results.extend(share));
    results
}

/// A large garden takes long to free, and the process may be about to end.
pub fn drop_aside(large: impl Send + 'static) {
    thread::Builder::new().spawn(move || drop(large)).ok();
}

/// Does `there` on another thread, and `here` meanwhile.
pub fn together<A: Send, B>(there: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (there, here) = (scope.spawn(there), here());
        (there.join().unwrap_or_else(|panic| resume_unwind(panic)), here)
    })
}
