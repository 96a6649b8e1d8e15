//! Runs a renderer's command and yields the frames that it draws.
//!
//! A stream is read by a thread of its own into reused buffers, so that the renderer never waits for
//! a frame to be judged. Files are listed once the renderer has ended, since until then any of them
//! may be half written.

use std::collections::btree_map;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use vpxm_image::{Alpha, Image, ImageFolder, Picture, read_ppm};
use vpxm_replay::FrameSet;

use super::command::RendererCommand;
use super::program::{Program, Scratch, modified, read_ahead};

/// An iterator over every frame that a renderer gives, in order. It ends after the first error, which
/// is a `ProgramError`. Dropping it ends the renderer.
pub struct RendererRun {
    program: Program,
    started: SystemTime,
    state: State,
}

enum State {
    Streaming { frames: Receiver<Result<RenderedFrame>>, count: u64 },
    WritingFiles,
    Listed(btree_map::IntoIter<u64, PathBuf>),
    Ended,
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
        let asked = self.takes_frames().then(|| Vec::from_iter(frames.numbers()));
        let list = String::from_iter(asked.iter().flatten().map(|it| format!("{it}\n")));
        // An absolute path cannot be taken for an option.
        let (scratch, capture) = (Scratch::new()?, std::path::absolute(capture)?);
        let (started, clock) = (SystemTime::now(), Instant::now());
        let (program, stdout) = Program::start(self, scratch, &capture, &list, Stdio::null())?;
        let state = match stdout {
            Some(stdout) => {
                State::Streaming { frames: read_stream(stdout, asked, clock)?, count: 0 }
            }
            None => State::WritingFiles,
        };
        Ok(RendererRun { program, started, state })
    }
}

/// The frames are those that were `asked` for, in that order; or else all, from 0.
fn read_stream(
    stdout: ChildStdout,
    asked: Option<Vec<u64>>,
    clock: Instant,
) -> io::Result<Receiver<Result<RenderedFrame>>> {
    let (recycle, spare) = mpsc::channel();
    let (mut stream, mut index) = (BufReader::new(stdout), 0);
    read_ahead(move || {
        let mut image = spare.try_recv().unwrap_or_default();
        let place =
            || format!("picture {} on its stdout, which must hold nothing but frames", index + 1);
        if !read_ppm(&mut stream, &mut image).with_context(place)? {
            return Ok(None);
        }
        let number = asked.as_ref().map_or(Some(index as u64), |asked| asked.get(index).copied());
        let number = number
            .with_context(|| format!("it gave more than the {index} that {{frames}} lists"))?;
        index += 1;
        let source = Source::Stream(recycle.clone());
        Ok(Some(RenderedFrame { number, arrived: clock.elapsed(), image, source }))
    })
}

impl Iterator for RendererRun {
    type Item = Result<RenderedFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.advance().transpose();
        if !matches!(next, Some(Ok(_))) {
            self.state = State::Ended;
        }
        Some(next?.map_err(|error| self.program.failure(error)))
    }
}

impl RendererRun {
    fn advance(&mut self) -> Result<Option<RenderedFrame>> {
        match &mut self.state {
            State::Streaming { frames, count } => {
                let frame = self.program.receive(frames)?;
                *count += u64::from(frame.is_some());
                ensure!(*count > 0, "it wrote no PPM to stdout, and its command has no {{out}}");
                Ok(frame)
            }
            State::WritingFiles => {
                self.program.wait()?;
                let files =
                    ImageFolder::below(&self.program.scratch.out())?.remove("").unwrap_or_default();
                ensure!(!files.numbered.is_empty(), "it wrote no numbered pictures into {{out}}");
                self.state = State::Listed(files.numbered.into_iter());
                self.advance()
            }
            State::Listed(files) => Ok(files.next().map(|(number, path)| {
                let arrived = modified(&path).and_then(|it| it.duration_since(self.started).ok());
                let source = Source::File { path, _scratch: self.program.scratch.clone() };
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
}

impl RenderedFrame {
    /// Its picture, without alpha. Each call reads a file again, on the caller's thread.
    pub fn image(&mut self) -> Result<&Image> {
        if let Source::File { path, .. } = &self.source {
            let Picture::Plain(image) = Picture::read_as(path, Alpha::Drop)? else {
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
