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
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
pub use compression::decompress;
use compression::{Compression, Stream};
pub use damage::{Damage, DecoderFailure};
pub use follow::Follower;
pub use framing::{Action, ByteOffset, Payload, Record, write_record};
use mapping::Mapping;
pub use reader::Reader;
use source::{ByteSource, Held};
pub use spool::{Extent, SpooledCapture};
use twox_hash::XxHash3_128;
use vpxm_base::text::cannot_read;

/// The bytes of a capture: a file, plain or compressed with gzip or zstd; a pipe; or memory.
pub struct Capture {
    path: PathBuf,
    origin: Origin,
    decoding: Option<Box<Decoding>>,
}

/// What the bytes were made from, where the user's decoder wrote them.
struct Decoding {
    original: Capture,
    command: String,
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

    /// Reads a whole file into memory. Unlike [`Self::open`], it installs no signal handler.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).with_context(|| cannot_read(path))?;
        Ok(Self { path: path.into(), ..Self::from_bytes(bytes) })
    }

    /// A capture that is already in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new("capture", Origin::Held(Held::Memory(Arc::new(bytes.into()))))
    }

    /// A capture that can be read only once. `name` is what messages call it.
    pub fn from_reader(
        name: impl Into<PathBuf>,
        reader: impl Read + Send + 'static,
    ) -> Result<Self> {
        let path = name.into();
        let stream = decompress(Box::new(reader)).map_err(|it| explain(it, cannot_read(&path)))?;
        Ok(Self::new(path, Origin::Pipe(Mutex::new(Some(stream)))))
    }

    /// What messages call this capture.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

#[doc(hidden)]
impl Capture {
    fn new(path: impl Into<PathBuf>, origin: Origin) -> Self {
        Self { path: path.into(), origin, decoding: None }
    }

    /// Maps a plain file as far as it goes now. `path` is what messages call it.
    pub fn from_file(path: &Path, file: File) -> Result<Self> {
        let mapping = Mapping::new(file).with_context(|| cannot_read(path))?;
        Ok(Self::new(path, Origin::Held(Held::Mapped(Arc::new(mapping)))))
    }

    /// The `output` of a decoder's `command`. It goes by the name and the hash of the `original`.
    pub fn decoded(original: Self, command: &str, output: impl Read + Send + 'static) -> Self {
        let capture = Self::new(&original.path, Origin::Pipe(Mutex::new(Some(Box::new(output)))));
        Self { decoding: Some(Box::new(Decoding { original, command: command.into() })), ..capture }
    }

    /// The command that wrote these records, if a decoder did.
    pub fn decoder(&self) -> Option<&str> {
        self.decoding.as_ref().map(|it| &*it.command)
    }

    /// The same capture, to be read any number of times. A pipe is copied to a temporary file.
    pub fn rereadable(self) -> Result<Self> {
        if !self.is_pipe() {
            return Ok(self);
        }
        let mut copy = tempfile::tempfile().context("cannot make a temporary file")?;
        self.copy_to(&mut copy)?;
        Ok(Self { decoding: self.decoding, ..Self::from_file(&self.path, copy)? })
    }

    /// Writes the decompressed bytes.
    pub fn copy_to(&self, file: &mut File) -> Result<()> {
        let (mut source, path) = (self.source()?, self.path.display());
        while let Some(bytes) = source.next_chunk() {
            file.write_all(bytes)
                .with_context(|| format!("cannot copy {path} to a temporary file"))?;
        }
        let place = format!("{path}: byte {}: cannot read on", source.position());
        source.finish().map_err(|error| explain(error, place))
    }

    /// Whether the bytes are all at hand, and not compressed.
    pub fn is_plain(&self) -> bool {
        matches!(&self.origin, Origin::Held(held) if Compression::of(held.as_ref()).is_none())
    }

    /// Whether the capture can be read only once.
    pub fn is_pipe(&self) -> bool {
        matches!(self.origin, Origin::Pipe(_))
    }

    /// A reader from the first byte.
    pub fn reader(&self) -> Result<Reader> {
        Ok(Reader::new(self.source()?))
    }

    /// A reader that leaves the capture unread: of all of a file, but only `pipe_bytes` of a pipe.
    pub fn preview(&self, pipe_bytes: u64) -> Result<Reader> {
        let Origin::Pipe(pipe) = &self.origin else { return self.reader() };
        let mut stream = self.take(pipe)?;
        let mut prefix = Vec::new();
        let failure = stream.by_ref().take(pipe_bytes).read_to_end(&mut prefix).err();
        let prefix = Held::Memory(Arc::new(prefix));
        let rest = failure.map_or(stream, |error| Box::new(source::Failing(Some(error))));
        *pipe.lock().expect("no panic while locked") =
            Some(Box::new(Cursor::new(prefix.clone()).chain(rest)));
        Ok(Reader::new(ByteSource::held(prefix)))
    }

    /// XXH3-128 of the decompressed bytes, as they were before any decoder.
    pub fn content_hash(&self) -> Result<u128> {
        let original = self.decoding.as_ref().map_or(self, |it| &it.original);
        let (mut source, mut hasher) = (original.source()?, XxHash3_128::new());
        while let Some(bytes) = source.next_chunk() {
            hasher.write(bytes);
        }
        source.finish().with_context(|| cannot_read(&self.path))?;
        Ok(hasher.finish_128())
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

/// A decoder's failure needs no context: it names the program, and holds its output.
fn explain(error: io::Error, context: String) -> anyhow::Error {
    match error.downcast() {
        Ok(DecoderFailure(failure)) => failure,
        Err(error) => anyhow::Error::from(error).context(context),
    }
}
