//! Reading a file that another program is still writing. It is read, never mapped.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use same_file::Handle;

const POLL: Duration = Duration::from_millis(10);
/// How much of what was read last is compared again, to notice a file that was emptied and has regrown.
const TAIL_BYTES: usize = 4096;

/// A reader that waits at the end of its file for more.
///
/// It ends once it is stopped, and fails once the file has been truncated or replaced: then open another.
/// Whatever asks it for a fixed number of bytes waits for them all, as `Capture::from_reader` does for
/// four and `Capture::preview` for many. So choose the profile from the file as it stands.
pub struct Follower {
    path: PathBuf,
    file: Handle,
    position: u64,
    tail: Vec<u8>,
    control: FollowControl,
}

/// Stays with the caller when the follower is handed on.
#[derive(Clone, Default)]
pub struct FollowControl(Arc<Flags>);

#[derive(Default)]
struct Flags {
    stopped: AtomicBool,
    truncated: AtomicBool,
    waiting: AtomicBool,
}

impl FollowControl {
    /// Makes the follower report the end of the file.
    pub fn stop(&self) {
        self.0.stopped.store(true, SeqCst);
    }

    pub fn is_stopped(&self) -> bool {
        self.0.stopped.load(SeqCst)
    }

    /// Whether the follower gave up because the file was truncated or replaced.
    pub fn was_truncated(&self) -> bool {
        self.0.truncated.load(SeqCst)
    }

    /// Whether it has handed over all that there is, and has been asked for more.
    pub fn is_waiting(&self) -> bool {
        self.0.waiting.load(SeqCst)
    }
}

impl Follower {
    pub fn open(path: &Path) -> Result<(Self, FollowControl)> {
        let place = || format!("cannot follow {}", path.display());
        let is_file = path != Path::new("-") && path.metadata().with_context(place)?.is_file();
        ensure!(is_file, "{}: only a plain file can be followed", place());
        let file = File::open(path).and_then(Handle::from_file).with_context(place)?;
        let control = FollowControl::default();
        let tail = Vec::new();
        Ok((Self { path: path.into(), file, position: 0, tail, control: control.clone() }, control))
    }

    /// Whether the bytes before `position` are still those that were read.
    fn is_intact(&mut self) -> io::Result<bool> {
        let (mut file, mut now) = (self.file.as_file(), Vec::with_capacity(self.tail.len()));
        file.seek(SeekFrom::Start(self.position - self.tail.len() as u64))?;
        file.take(self.tail.len() as u64).read_to_end(&mut now)?;
        Ok(now == self.tail)
    }

    fn is_replaced(&self) -> bool {
        self.path.is_file() && Handle::from_path(&self.path).is_ok_and(|now| now != self.file)
    }
}

impl Read for Follower {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.control.is_stopped() && !buffer.is_empty() {
            self.file.as_file().seek(SeekFrom::Start(self.position))?;
            let count = self.file.as_file().read(buffer)?;
            // Checked after the read, so that no byte of a new file is passed off as the old one's.
            if !self.is_intact()? || (count == 0 && self.is_replaced()) {
                self.control.0.truncated.store(true, SeqCst);
                return Err(io::Error::other("the file was truncated or replaced"));
            }
            self.control.0.waiting.store(count == 0, SeqCst);
            if count > 0 {
                self.position += count as u64;
                self.tail.extend(&buffer[count.saturating_sub(TAIL_BYTES)..count]);
                self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
                return Ok(count);
            }
            std::thread::sleep(POLL);
        }
        Ok(0)
    }
}
