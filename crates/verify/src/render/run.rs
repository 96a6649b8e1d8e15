//! Runs a renderer's command and yields the frames that it draws.
//!
//! A stream is read by a thread of its own into reused buffers, so that the renderer never waits for
//! a frame to be judged. Files are listed once the renderer has ended, since until then any of them
//! may be half written.

use std::collections::btree_map;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use vpxm_base::files::Temporary;
use vpxm_image::{Alpha, Image, ImageFolder, Picture, read_ppm};
use vpxm_replay::FrameSet;

use super::command::RendererCommand;
use super::process::Process;
use crate::verdict::ProgramError;

/// How many frames of a stream may wait to be taken.
const READ_AHEAD: usize = 2;
/// How much of the end of a failed renderer's output is shown.
const OUTPUT_BYTES: u64 = 8 << 10;
const OUTPUT_LINES: usize = 40;

/// An iterator over every frame that a renderer gives, in order. It ends after the first error, which
/// is a [`ProgramError`]. Dropping it ends the renderer.
pub struct RendererRun {
    process: Process,
    program: String,
    timeout: Duration,
    started: SystemTime,
    state: State,
    scratch: Arc<Scratch>,
}

enum State {
    Streaming { frames: Receiver<Result<RenderedFrame>>, count: u64 },
    WritingFiles,
    Listed(btree_map::IntoIter<u64, PathBuf>),
    Ended,
}

/// The temporary folder of one run.
struct Scratch {
    folder: TempDir,
    _listed: Temporary,
}

pub struct RenderedFrame {
    pub number: u64,
    /// From the renderer's start until the frame's last byte was read, or its file was last written.
    pub arrived: Duration,
    image: Image,
    source: Source,
}

enum Source {
    /// Takes the buffer back for a later frame.
    Stream(Sender<Image>),
    File {
        path: PathBuf,
        _scratch: Arc<Scratch>,
    },
}

impl RendererCommand {
    /// Starts the renderer. `frames` are plain ranges, and go unused if the command has no `{frames}`.
    pub fn start(&self, capture: &Path, frames: &FrameSet) -> Result<RendererRun> {
        let (_listed, folder) =
            Temporary::make(tempfile::tempdir).context("cannot make a temporary folder")?;
        let scratch = Arc::new(Scratch { folder, _listed });
        let asked = self.takes_frames().then(|| Vec::from_iter(frames.numbers()));
        let list = scratch.folder.path().join("frames.txt");
        let prepare = || {
            fs::create_dir(scratch.out())?;
            fs::write(
                &list,
                String::from_iter(asked.iter().flatten().map(|it| format!("{it}\n"))),
            )?;
            File::create(scratch.log())
        };
        let log = prepare()
            .with_context(|| format!("cannot write in {}", scratch.folder.path().display()))?;

        // An absolute path cannot be taken for an option.
        let words = self.words(&std::path::absolute(capture)?, &list, &scratch.out());
        let (program, mut command) = (words[0].display().to_string(), Command::new(&words[0]));
        let stdout = if self.is_streaming() { Stdio::piped() } else { log.try_clone()?.into() };
        command.args(&words[1..]).stdin(Stdio::null()).stdout(stdout).stderr(log);
        let (started, clock) = (SystemTime::now(), Instant::now());
        let (process, stdout) =
            Process::spawn(command).with_context(|| format!("cannot run {program}"))?;
        let state = match stdout {
            Some(stdout) => {
                State::Streaming { frames: read_stream(stdout, asked, clock)?, count: 0 }
            }
            None => State::WritingFiles,
        };
        Ok(RendererRun { process, program, timeout: self.timeout, started, state, scratch })
    }
}

/// The frames are those that were `asked` for, in that order; or else all, from 0.
fn read_stream(
    stdout: ChildStdout,
    asked: Option<Vec<u64>>,
    clock: Instant,
) -> io::Result<Receiver<Result<RenderedFrame>>> {
    // With the default 64 KiB, the two processes would wake each other twenty times a frame.
    #[cfg(target_os = "linux")]
    let _ = nix::fcntl::fcntl(&stdout, nix::fcntl::FcntlArg::F_SETPIPE_SZ(1 << 20));
    let ((arrivals, frames), (recycle, spare)) = (mpsc::sync_channel(READ_AHEAD), mpsc::channel());
    let mut stream = BufReader::new(stdout);
    let read = move |index: usize| {
        let mut image = spare.try_recv().unwrap_or_default();
        let place =
            || format!("picture {} on its stdout, which must hold nothing but frames", index + 1);
        if !read_ppm(&mut stream, &mut image).with_context(place)? {
            return Ok(None);
        }
        let number = asked.as_ref().map_or(Some(index as u64), |asked| asked.get(index).copied());
        let number = number
            .with_context(|| format!("it gave more than the {index} that {{frames}} lists"))?;
        let source = Source::Stream(recycle.clone());
        Ok(Some(RenderedFrame { number, arrived: clock.elapsed(), image, source }))
    };
    std::thread::Builder::new().spawn(move || {
        (0..).map(read).map_while(Result::transpose).try_for_each(|it| arrivals.send(it).ok())
    })?;
    Ok(frames)
}

impl Iterator for RendererRun {
    type Item = Result<RenderedFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.advance().transpose();
        if !matches!(next, Some(Ok(_))) {
            self.state = State::Ended;
        }
        Some(next?.map_err(|error| {
            let output = self.scratch.output().unwrap_or_default();
            ProgramError { summary: format!("{}: {error:#}", self.program), output }.into()
        }))
    }
}

impl RendererRun {
    fn advance(&mut self) -> Result<Option<RenderedFrame>> {
        match &mut self.state {
            State::Streaming { frames, count } => match frames.recv_timeout(self.timeout) {
                Ok(Ok(frame)) => {
                    *count += 1;
                    Ok(Some(frame))
                }
                // If the stream was cut short, the exit status probably says why.
                Ok(Err(error)) if error.is::<io::Error>() => self.wait().and(Err(error)),
                Ok(Err(error)) => Err(error),
                Err(RecvTimeoutError::Timeout) => Err(self.timed_out()),
                Err(RecvTimeoutError::Disconnected) => {
                    let count = *count;
                    self.wait()?;
                    ensure!(count > 0, "it wrote no PPM to stdout, and its command has no {{out}}");
                    Ok(None)
                }
            },
            State::WritingFiles => {
                self.wait()?;
                let files = ImageFolder::below(&self.scratch.out())?.remove("").unwrap_or_default();
                ensure!(!files.numbered.is_empty(), "it wrote no numbered pictures into {{out}}");
                self.state = State::Listed(files.numbered.into_iter());
                self.advance()
            }
            State::Listed(files) => Ok(files.next().map(|(number, path)| {
                let arrived = modified(&path).and_then(|it| it.duration_since(self.started).ok());
                let source = Source::File { path, _scratch: self.scratch.clone() };
                RenderedFrame {
                    number,
                    arrived: arrived.unwrap_or_default(),
                    image: Image::default(),
                    source,
                }
            })),
            State::Ended => Ok(None),
        }
    }

    /// Waits for a successful exit. Each new file in `{out}` starts the timeout afresh.
    fn wait(&self) -> Result<()> {
        let (out, began) = (self.scratch.out(), Instant::now());
        let mut latest = (modified(&out), began);
        loop {
            if let Some(status) = self.process.try_wait()? {
                ensure!(status.success(), "it failed ({status})");
                return Ok(());
            }
            match modified(&out) {
                now if now != latest.0 => latest = (now, Instant::now()),
                _ if latest.1.elapsed() > self.timeout => return Err(self.timed_out()),
                _ => {}
            }
            let [least, most] = [1, 20].map(Duration::from_millis);
            std::thread::sleep((began.elapsed() / 100).clamp(least, most));
        }
    }

    fn timed_out(&self) -> anyhow::Error {
        let seconds = self.timeout.as_secs_f64();
        anyhow::anyhow!(
            "it timed out after {seconds} s without a new frame; --timeout allows longer"
        )
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

impl Scratch {
    fn out(&self) -> PathBuf {
        self.folder.path().join("frames")
    }

    fn log(&self) -> PathBuf {
        self.folder.path().join("log")
    }

    /// The last lines that the renderer printed.
    fn output(&self) -> io::Result<Vec<String>> {
        let (mut log, mut bytes) = (File::open(self.log())?, Vec::new());
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(OUTPUT_BYTES)))?;
        log.take(OUTPUT_BYTES).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        // A progress bar redraws its line after each carriage return.
        let lines = text.trim_end().lines().filter_map(|line| line.trim_end().rsplit('\r').next());
        let lines: Vec<_> = lines.map(|line| line.replace('\t', "    ")).collect();
        Ok(lines[lines.len().saturating_sub(OUTPUT_LINES)..].to_vec())
    }
}

impl RenderedFrame {
    /// Its picture, without alpha. Each call reads a file again, on the caller's thread.
    pub fn image(&mut self) -> Result<&Image> {
        if let Source::File { path, .. } = &self.source {
            let Picture::Plain(image) = Picture::read_as(path, Alpha::Drop)?.0 else {
                bail!(
                    "the renderer's frame {} has 16-bit values, and goldens hold only 8; `vpxm diff` compares such pictures",
                    self.number
                );
            };
            self.image = image;
        }
        Ok(&self.image)
    }
}

impl Drop for RenderedFrame {
    fn drop(&mut self) {
        if let Source::Stream(recycle) = &self.source {
            _ = recycle.send(std::mem::take(&mut self.image));
        }
    }
}
