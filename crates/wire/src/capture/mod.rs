//! From bytes to records.
//!
//! Compression is detected from the first bytes, not the name. A plain file is mapped and its records are slices of the map;
//! gzip, zstd and pipes stream through a buffer that holds little more than the record at hand.

mod compression;
mod damage;
mod follow;
mod framing;
mod mapping;
mod reader;
mod source;
mod spool;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use compression::Stream;
pub use compression::decompress;
pub use damage::Damage;
pub use follow::Follower;
pub use framing::{Action, ByteOffset, Payload, Record, write_record};
use mapping::Mapping;
pub use reader::Reader;
use source::{ByteSource, Held};
pub use spool::{Extent, SpooledCapture};
use vpxm_base::text::cannot_read;

/// The bytes of a capture: a file, plain or compressed with gzip or zstd; a pipe; or memory.
pub struct Capture {
    path: PathBuf,
    origin: Origin,
}

enum Origin {
    Held(Held),
    /// Decompressed already. `None` once it has been read.
    Pipe(Mutex<Option<Stream>>),
}

impl Capture {
    /// Opens a file, or standard input for `-`.
    ///
    /// The file is mapped into memory. On Unix, the first call installs a SIGBUS handler for the whole
    /// process, so that a file which is truncated meanwhile gives an error and not a crash. A bus error
    /// anywhere else restores the handler that was there before. [`Self::read`] installs none.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_reader("stdin", io::stdin());
        }
        if path.is_dir() {
            bail!("{} is a folder, not a capture", path.display());
        }
        let file = File::open(path).with_context(|| cannot_read(path))?;
        if !file.metadata().with_context(|| cannot_read(path))?.is_file() {
            return Self::from_reader(path, file);
        }
        Self::from_file(path, file)
    }

    /// Maps a plain file as far as it goes now. `path` is what messages call it.
    #[doc(hidden)]
    pub fn from_file(path: &Path, file: File) -> Result<Self> {
        let mapping = Mapping::new(file).with_context(|| cannot_read(path))?;
        Ok(Self { path: path.into(), origin: Origin::Held(Held::Mapped(Arc::new(mapping))) })
    }

    /// Reads a whole file into memory. Unlike [`Self::open`], it installs no signal handler.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).with_context(|| cannot_read(path))?;
        Ok(Self { path: path.into(), ..Self::from_bytes(bytes) })
    }

    /// A capture that is already in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: "capture".into(), origin: Origin::Held(Held::Memory(Arc::new(bytes.into()))) }
    }

    /// A capture that can be read only once. `name` is what messages call it.
    pub fn from_reader(
        name: impl Into<PathBuf>,
        reader: impl Read + Send + 'static,
    ) -> Result<Self> {
        let path = name.into();
        let stream = decompress(Box::new(reader)).with_context(|| cannot_read(&path))?;
        Ok(Self { path, origin: Origin::Pipe(Mutex::new(Some(stream))) })
    }

    /// What messages call this capture.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the capture can be read only once.
    #[doc(hidden)]
    pub fn is_pipe(&self) -> bool {
        matches!(self.origin, Origin::Pipe(_))
    }

    /// A reader from the first byte.
    #[doc(hidden)]
    pub fn reader(&self) -> Result<Reader> {
        Ok(Reader::new(self.source()?))
    }

    /// A reader that leaves the capture unread: of all of a file, but only `pipe_bytes` of a pipe.
    #[doc(hidden)]
    pub fn preview(&self, pipe_bytes: u64) -> Result<Reader> {
        let Origin::Pipe(pipe) = &self.origin else { return self.reader() };
        let mut stream = self.take(pipe)?;
        let mut prefix = Vec::new();
        let failure = stream.by_ref().take(pipe_bytes).read_to_end(&mut prefix).err();
        let prefix = Held::Memory(Arc::new(prefix));
        let rest = failure.map_or(stream, |error| Box::new(source::Failing(error)));
        *pipe.lock().expect("no panic while locked") =
            Some(Box::new(Cursor::new(prefix.clone()).chain(rest)));
        Ok(Reader::new(ByteSource::held(prefix)))
    }

    /// XXH3-128 of the decompressed bytes.
    #[doc(hidden)]
    pub fn content_hash(&self) -> Result<u128> {
        self.source()?.hash().with_context(|| cannot_read(&self.path))
    }

    fn source(&self) -> Result<ByteSource> {
        match &self.origin {
            Origin::Held(held) => {
                ByteSource::decompressing(held.clone()).with_context(|| cannot_read(&self.path))
            }
            Origin::Pipe(pipe) => Ok(ByteSource::stream(self.take(pipe)?)),
        }
    }

    fn take(&self, pipe: &Mutex<Option<Stream>>) -> Result<Stream> {
        let stream = pipe.lock().expect("no panic while locked").take();
        stream.with_context(|| {
            format!("{} can be read only once; save it to a file first", self.path.display())
        })
    }
}
