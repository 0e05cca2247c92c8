//! Does independent work at the same time.

use std::thread::{self, ScopedJoinHandle};

/// Runs both at once, the second on this thread.
pub fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|threads| {
        let first = threads.spawn(first);
        let second = second();
        (join(first), second)
    })
}

/// Splits `items` among at most `most` threads, and returns what `work` gives for each share.
pub fn in_shares<T: Sync, R: Send>(
    items: &[T],
    most: usize,
    work: impl Fn(&[T]) -> R + Sync,
) -> Vec<R> {
    let mut shares = items.chunks(items.len().div_ceil(most).max(1));
    let own = shares.next_back();
    thread::scope(|threads| {
        let others = Vec::from_iter(shares.map(|share| threads.spawn(|| work(share))));
        let own = own.map(&work);
        others.into_iter().map(join).chain(own).collect()
    })
}

/// Waits for a thread, and passes its panic on.
pub fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    let result = thread.join();
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
