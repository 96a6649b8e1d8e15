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

/// A reader that waits at the end of its file for more. It fails once the file has been truncated or replaced.
///
/// Whatever asks it for a fixed number of bytes waits for them all, as `Capture::from_reader` does for
/// four and `Capture::preview` for many. So choose the profile from the file as it stands.
pub struct Follower {
    path: PathBuf,
    file: Handle,
    position: u64,
    tail: Vec<u8>,
    is_stale: Arc<AtomicBool>,
}

impl Follower {
    pub fn open(path: &Path) -> Result<Self> {
        let place = || format!("cannot follow {}", path.display());
        let is_file = path != Path::new("-") && path.metadata().with_context(place)?.is_file();
        ensure!(is_file, "{}: only a plain file can be followed", place());
        let file = File::open(path).and_then(Handle::from_file).with_context(place)?;
        let path = path.into();
        Ok(Self { path, file, position: 0, tail: Vec::new(), is_stale: Arc::default() })
    }

    /// Returns what `read` does, unless it stopped because the file was truncated or replaced. Then this
    /// calls `on_restart`, and `read` again from the new file's first byte.
    pub fn restarting<T>(
        mut self,
        mut read: impl FnMut(Self) -> Result<T>,
        mut on_restart: impl FnMut() -> Result<()>,
    ) -> Result<T> {
        loop {
            let (path, is_stale) = (self.path.clone(), self.is_stale.clone());
            let result = read(self);
            if !is_stale.load(SeqCst) {
                return result;
            }
            self = loop {
                match Self::open(&path) {
                    Ok(next) => break next,
                    Err(_) => std::thread::sleep(POLL),
                }
            };
            on_restart()?;
        }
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
        while !buffer.is_empty() {
            self.file.as_file().seek(SeekFrom::Start(self.position))?;
            let count = self.file.as_file().read(buffer)?;
            // Checked after the read, so that no byte of a new file is passed off as the old one's.
            if !self.is_intact()? || (count == 0 && self.is_replaced()) {
                self.is_stale.store(true, SeqCst);
                return Err(io::Error::other("the file was truncated or replaced"));
            }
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
