//! Work that blocks, on threads of its own. The rayon pool is left to rendering.

use std::sync::{Mutex, mpsc};

use anyhow::Result;

/// How many finished captures may wait for a slow one before them.
pub const CAPTURES_AHEAD: usize = 64;

/// Runs `work` on `threads` items at a time, and gives `deliver` the results in the items' order, on
/// this thread. At most `ahead` results wait. It stops at the first error.
pub fn map_in_order<I: Send, T: Send>(
    threads: usize,
    ahead: usize,
    mut items: impl Iterator<Item = Result<I>> + Send,
    work: impl Fn(I) -> Result<T> + Sync,
    mut deliver: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    if threads <= 1 {
        return items.try_for_each(|item| deliver(work(item?)?));
    }
    let (queue, results) = mpsc::sync_channel(ahead);
    let shared = Mutex::new((items, queue));
    // A place in the queue is taken together with the item, which keeps the order.
    let take = || {
        let ((items, queue), (result, pending)) = (&mut *shared.lock().ok()?, mpsc::channel());
        queue.send(pending).ok()?;
        Some((items.next()?, result))
    };
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((item, result)) = take() {
                    _ = result.send(item.and_then(&work));
                }
            });
        }
        // A place that is never filled marks the end of the items, or a panic.
        results.into_iter().map_while(|pending| pending.recv().ok()).try_for_each(|it| deliver(it?))
    })
}
