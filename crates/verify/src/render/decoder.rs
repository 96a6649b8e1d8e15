//! Runs the user's decoder, whose stdout stands in for the capture.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use vpxm_base::text::counted;
use vpxm_replay::FrameSet;
use vpxm_wire::capture::{
    Action, Capture, DecoderFailure, Follower, Reader, SpooledCapture, write_record,
};
use vpxm_wire::protocol::{DiagnosticKind, DrawingKind, NOTE_ACTION, Note};

use super::command::DecoderCommand;
use super::program::{Program, Scratch, read_ahead};

/// A set with no end is listed this far, which is over an hour of frames, and all later ones are asked for.
const LISTED_FRAMES: u64 = 1 << 18;
/// What `{capture}` stands for when the capture comes on the decoder's stdin.
const STDIN: &str = if cfg!(unix) { "/dev/stdin" } else { "-" };
/// `draw_scene`, in a decoder's output as in the capture.
const COMMIT: Action = Action(9);

/// `is_whole` if they end in a commit.
struct FrameRecords {
    bytes: Vec<u8>,
    is_whole: bool,
}

/// A decoder's records, a whole frame at a time. Dropping it ends the decoder.
struct DecoderOutput {
    program: Program,
    /// What `{capture}` stands for.
    input: PathBuf,
    frames: Receiver<Result<FrameRecords>>,
    frame: Cursor<Vec<u8>>,
    /// The frames so far, or `None` after the end.
    count: Option<u64>,
}

impl DecoderCommand {
    /// Starts the decoder. Its output can be read once; [`Capture::rereadable`] keeps it for several passes.
    pub fn open(&self, path: &Path, frames: &FrameSet) -> Result<Capture> {
        let original = Capture::open(path)?;
        let output = self.start_on(&original, frames)?;
        Ok(Capture::decoded(original, self.as_str(), output))
    }

    /// Every frame, kept as it arrives, and the original, unless that is not made of records.
    /// To `follow` a file, the decoder runs again whenever that starts over.
    pub fn spool(
        &self,
        path: &Path,
        follow: bool,
    ) -> Result<(SpooledCapture, Option<SpooledCapture>)> {
        if follow {
            let decoder = self.clone().with_timeout(Duration::MAX);
            let output = SpooledCapture::follow(path, move |it| Ok(Box::new(decoder.feed(it)?)))?;
            return Ok((output, SpooledCapture::open(path, follow).ok()));
        }
        let original = Capture::open(path)?;
        let output = self.start_on(&original, &FrameSet::all())?;
        let kept = SpooledCapture::open(&output.input, follow).ok();
        Ok((SpooledCapture::from_reader(original.path(), output)?, kept))
    }

    /// The decoder is given a plain file, so that it need know nothing of compression or pipes.
    fn start_on(&self, original: &Capture, frames: &FrameSet) -> Result<DecoderOutput> {
        // An absolute path cannot be taken for an option.
        let (scratch, mut path) = (Scratch::new()?, std::path::absolute(original.path())?);
        if !original.is_plain() {
            path = scratch.file("capture.raw.bin");
            original.copy_to(&mut File::create(&path)?)?;
        }
        self.start(scratch, &path, frames, Stdio::null())
    }

    /// Its input ends when the file is truncated or replaced.
    fn feed(&self, mut file: Follower) -> Result<DecoderOutput> {
        let (stdin, mut pipe) = io::pipe()?;
        std::thread::Builder::new().spawn(move || io::copy(&mut file, &mut pipe))?;
        self.start(Scratch::new()?, Path::new(STDIN), &FrameSet::all(), stdin.into())
    }

    fn start(
        &self,
        scratch: Scratch,
        capture: &Path,
        frames: &FrameSet,
        stdin: Stdio,
    ) -> Result<DecoderOutput> {
        let list = if self.0.takes_frames() { frame_list(frames) } else { String::new() };
        let (program, stdout) = Program::start(&self.0, scratch, capture, &list, stdin)?;
        let frames = read_frames(stdout.expect("a decoder's command has no {out}"))?;
        Ok(DecoderOutput {
            program,
            input: capture.into(),
            frames,
            frame: Cursor::default(),
            count: Some(0),
        })
    }
}

/// One number a line. A last line such as `600-` stands for that frame and all after it.
fn frame_list(frames: &FrameSet) -> String {
    if frames.has_last() || *frames == FrameSet::all() {
        return "0-\n".into();
    }
    let end = frames.end().unwrap_or(LISTED_FRAMES);
    let mut listed = Vec::from_iter(frames.numbers().take_while(|&frame| frame < end));
    let mut rest = frames.end().is_none().then_some(end);
    while let Some(frame) = listed.pop_if(|frame| Some(*frame + 1) == rest) {
        rest = Some(frame);
    }
    let lines = listed.iter().map(|frame| format!("{frame}\n"));
    lines.chain(rest.map(|frame| format!("{frame}-\n"))).collect()
}

fn read_frames(stdout: ChildStdout) -> io::Result<Receiver<Result<FrameRecords>>> {
    let mut reader = Reader::from_stream(stdout);
    read_ahead(move || {
        let (mut frame, mut has_view) = (Vec::new(), false);
        let place = "its stdout must hold nothing but records, so print to stderr";
        while !reader.is_at_end() {
            let Some(record) = reader.next_record().context(place)? else { break };
            write_record(&mut frame, record.action, record.payload.0)?;
            if record.action == COMMIT {
                return Ok(Some(FrameRecords { bytes: frame, is_whole: true }));
            }
            if record.action == NOTE_ACTION {
                let (at, note) = (record.offset, Note::decode(record.payload));
                ensure!(note.is_some(), "the record at byte {at} of its stdout has no known kind");
                has_view |= matches!(note, Some(Note::Drawing(DrawingKind::View, _)));
            }
        }
        let cut = |why| io::Error::new(ErrorKind::UnexpectedEof, why);
        ensure!(reader.cut().is_none(), cut("its stdout ends within a record"));
        ensure!(!has_view, cut("its stdout ends with no action 9 after the last view"));
        Ok((!frame.is_empty()).then_some(FrameRecords { bytes: frame, is_whole: false }))
    })
}

/// What a capture's framing says against the `given` frames, as records. The decoder's own warnings are not seen.
fn warnings(capture: &Path, given: u64) -> Result<Vec<u8>> {
    let (mut reader, mut commits, mut records) = (Capture::open(capture)?.reader()?, 0, Vec::new());
    // A decoder may know of framing that we do not.
    while let Ok(Some(record)) = reader.next_record() {
        commits += u64::from(record.action == COMMIT);
    }
    let short = (given < commits).then(|| {
        let given = counted(given, "frame");
        format!("the decoder gave {given}, but the capture has {commits} draw_scene records")
    });
    let cut = reader.cut().map(|offset| format!("byte {offset}: {}", DiagnosticKind::Cut));
    for text in short.into_iter().chain(cut) {
        let note = Note::Drawing(DrawingKind::Warning, text.as_bytes());
        write_record(&mut records, NOTE_ACTION, &note.encode())?;
    }
    Ok(records)
}

impl DecoderOutput {
    fn next_frame(&mut self) -> Result<Vec<u8>> {
        let Some(count) = self.count else { return Ok(Vec::new()) };
        if let Some(FrameRecords { bytes: frame, is_whole }) = self.program.receive(&self.frames)? {
            self.count = Some(count + u64::from(is_whole));
            return Ok(frame);
        }
        ensure!(count > 0, "it wrote no frames to stdout");
        self.count = None;
        let is_file = self.input != Path::new(STDIN);
        Ok(is_file.then(|| warnings(&self.input, count).ok()).flatten().unwrap_or_default())
    }
}

impl Read for DecoderOutput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.frame.position() == self.frame.get_ref().len() as u64 {
            let frame = self.next_frame().map_err(|error| self.program.failure(error));
            self.frame = Cursor::new(frame.map_err(DecoderFailure).map_err(io::Error::other)?);
        }
        self.frame.read(buffer)
    }
}
