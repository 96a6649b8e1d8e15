//! A capture's decompressed bytes, in a form that can be read from any offset at no cost.
//!
//! A plain file is that already. Compressed files, pipes, followed files and any file on Windows are read into an
//! unnamed temporary file that only ever grows.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Context, Result};

use super::{Capture, Follower};

pub struct SpooledCapture {
    name: PathBuf,
    spool: Arc<Mutex<Spool>>,
}

struct Spool {
    file: File,
    extent: Extent,
}

/// How much of the capture there is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extent {
    /// How often a followed file has started over.
    pub restarts: u64,
    pub bytes: u64,
    pub is_whole: bool,
    /// Why no more will come, other than the end.
    pub failure: Option<String>,
}

impl SpooledCapture {
    pub fn open(path: &Path, follow: bool) -> Result<Self> {
        if follow {
            return Self::follow(path, |file| Ok(Box::new(file)));
        }
        if path == Path::new("-") {
            return Self::from_reader(Path::new("stdin"), io::stdin());
        }
        let is_pipe = path.exists() && !path.is_file() && !path.is_dir();
        let mut reader = (!is_pipe).then(|| Capture::open(path)?.reader()).transpose()?;
        if let Some(reader) = &mut reader {
            reader.next_record().with_context(|| path.display().to_string())?;
        }
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        // Windows would not let the emulator rewrite a file that is mapped.
        if cfg!(unix) && reader.is_some_and(|reader| reader.total_bytes().is_some()) {
            let spool = Spool { file, extent: Extent { is_whole: true, ..Extent::default() } };
            return Ok(Self { name: path.into(), spool: Arc::new(spool.into()) });
        }
        Self::from_reader(path, file)
    }

    pub fn from_reader(name: &Path, reader: impl Read + Send + 'static) -> Result<Self> {
        Self::spooled(name.into(), |spool| copy(reader, spool))
    }

    /// What `filter` makes of a growing file. It is called again whenever the file starts over.
    pub fn follow(
        path: &Path,
        filter: impl Fn(Follower) -> Result<Box<dyn Read + Send>> + Send + 'static,
    ) -> Result<Self> {
        let follower = Follower::open(path)?;
        Self::spooled(path.into(), move |spool| {
            let start_over = || {
                let mut spool = lock(spool);
                *spool = Spool::new(spool.extent.restarts + 1)?;
                Ok(())
            };
            follower.restarting(|follower| copy(filter(follower)?, spool), start_over)
        })
    }

    fn spooled(
        name: PathBuf,
        fill: impl FnOnce(&Mutex<Spool>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let spool = Arc::new(Mutex::new(Spool::new(0)?));
        let filled = spool.clone();
        thread::spawn(move || {
            let failure = fill(&filled).err().map(|error| format!("{error:#}"));
            let extent = &mut lock(&filled).extent;
            (extent.is_whole, extent.failure) = (true, failure);
        });
        Ok(Self { name, spool })
    }

    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The capture as it stands.
    pub fn snapshot(&self) -> Result<(Arc<Capture>, Extent)> {
        let spool = lock(&self.spool);
        let capture = Arc::new(Capture::from_file(&self.name, spool.file.try_clone()?)?);
        let bytes = capture.reader()?.total_bytes().context("the capture is compressed twice")?;
        Ok((capture, Extent { bytes, ..spool.extent.clone() }))
    }
}

impl Spool {
    fn new(restarts: u64) -> Result<Self> {
        let file = tempfile::tempfile().context("cannot make a temporary copy of the capture")?;
        Ok(Self { file, extent: Extent { restarts, ..Extent::default() } })
    }
}

fn lock(spool: &Mutex<Spool>) -> std::sync::MutexGuard<'_, Spool> {
    spool.lock().expect("no panic while locked")
}

fn copy(source: impl Read + Send + 'static, spool: &Mutex<Spool>) -> Result<()> {
    let mut file = lock(spool).file.try_clone()?;
    Capture::from_reader("the capture", source)?.copy_to(&mut file)
}
