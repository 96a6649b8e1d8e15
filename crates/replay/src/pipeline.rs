//! Frames in parallel, results in order.
//!
//! No thread is set aside for decoding. Each takes its turn at the decoder, renders the frame that it
//! got, and delivers whatever has become next in line. A thread with no frame to take helps with the
//! others' tiles. Frames that are taken but not yet delivered are bounded in bytes.

use std::collections::VecDeque;
use std::sync::{Barrier, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use anyhow::{Error, Result, anyhow};
use rayon::{ThreadPool, Yield};
use vpxm_wire::scene::Frame;

/// Counted as raw pictures, the most that a result is likely to hold. One frame is always let through.
const WINDOW_BYTES: u64 = 128 << 20;
const MIN_FRAME_BYTES: u64 = 512 << 10;

struct Window<T> {
    /// The bytes and the result of each frame from number `delivered` on.
    slots: VecDeque<(u64, Option<Result<T>>)>,
    delivered: usize,
    bytes: u64,
    is_delivering: bool,
    /// Set by the first error in the frames' order.
    failure: Option<Error>,
}

pub fn run<W, T: Send>(
    pool: &ThreadPool,
    frames: impl Iterator<Item = Result<Frame>> + Send,
    new_worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, Frame) -> Result<T> + Sync,
    deliver: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let (frames, deliver) = (Mutex::new(frames.fuse()), Mutex::new(deliver));
    let window = Mutex::new(Window {
        slots: VecDeque::new(),
        delivered: 0,
        bytes: 0,
        is_delivering: false,
        failure: None,
    });
    // A thread that began its loop while waiting on a stolen tile would never finish that tile's frame.
    let started = Barrier::new(pool.current_num_threads());
    pool.broadcast(|_| {
        started.wait();
        let _guard = StopOnPanic(&window);
        let mut worker = new_worker();
        while let Some((index, frame)) = take(&frames, &window) {
            let result = frame.and_then(|frame| work(&mut worker, frame));
            finish(&window, &deliver, index, result);
        }
    });
    lock(&window).failure.take().map_or(Ok(()), Err)
}

fn take<T>(
    frames: &Mutex<impl Iterator<Item = Result<Frame>>>,
    window: &Mutex<Window<T>>,
) -> Option<(usize, Result<Frame>)> {
    let mut waits = 0;
    let mut frames = loop {
        match frames.try_lock() {
            Ok(frames) => break frames,
            Err(TryLockError::WouldBlock) => help_or_sleep(&mut waits),
            Err(TryLockError::Poisoned(_)) => return None,
        }
    };
    if lock(window).failure.is_some() {
        return None;
    }
    let frame = frames.next()?;
    let size = frame.as_ref().ok().and_then(|frame| frame.size().ok()).unwrap_or_default();
    let bytes = (u64::from(size[0]) * u64::from(size[1]) * 3).max(MIN_FRAME_BYTES);
    loop {
        let mut window = lock(window);
        if window.failure.is_some() {
            return None;
        }
        if window.slots.is_empty() || window.bytes + bytes <= WINDOW_BYTES {
            window.bytes += bytes;
            window.slots.push_back((bytes, None));
            return Some((window.delivered + window.slots.len() - 1, frame));
        }
        drop(window);
        help_or_sleep(&mut waits);
    }
}

/// Runs other frames' tiles while it waits, which blocking on the lock would not.
fn help_or_sleep(waits: &mut u32) {
    *waits = if rayon::yield_now() == Some(Yield::Executed) { 0 } else { waits.saturating_add(1) };
    match *waits {
        0..200 => std::thread::yield_now(),
        200..400 => std::thread::sleep(Duration::from_micros(50)),
        _ => std::thread::sleep(Duration::from_millis(1)),
    }
}

fn finish<T>(
    shared: &Mutex<Window<T>>,
    deliver: &Mutex<impl FnMut(T) -> Result<()>>,
    index: usize,
    result: Result<T>,
) {
    let mut window = lock(shared);
    let place = index - window.delivered;
    window.slots[place].1 = Some(result);
    if std::mem::replace(&mut window.is_delivering, true) {
        return;
    }
    while window.failure.is_none()
        && let Some(result) = window.slots.front_mut().and_then(|(_, result)| result.take())
    {
        drop(window);
        let failure = result.and_then(&mut *lock(deliver)).err();
        window = lock(shared);
        window.bytes -= window.slots.pop_front().map_or(0, |(bytes, _)| bytes);
        window.delivered += 1;
        window.failure = window.failure.take().or(failure);
    }
    window.is_delivering = false;
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets the other threads stop, so that a panic in a caller's closure surfaces instead of hanging.
struct StopOnPanic<'a, T>(&'a Mutex<Window<T>>);

impl<T> Drop for StopOnPanic<'_, T> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(self.0).failure = Some(anyhow!("a thread panicked"));
        }
    }
}
