//! The command line of a program that draws frames: the user's renderer or decoder, or another build of vpxm.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, ensure};
use vpxm_base::shell;
use vpxm_replay::FrameSet;
use vpxm_wire::capture::Capture;

/// A command with placeholders in it. It never comes from the store, and runs without a shell.
#[derive(Clone, Debug)]
pub struct RendererCommand {
    text: String,
    words: Vec<Vec<Piece>>,
    pub(super) timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(OsString),
    Capture,
    /// A text file with one frame number a line.
    Frames,
    /// An empty folder for numbered pictures. Without it, frames are binary PPMs on stdout.
    Out,
}

/// That of `--timeout`, in seconds.
const DEFAULT_TIMEOUT: u64 = 600;
const PLACEHOLDERS: [(&str, Piece); 3] =
    [("{capture}", Piece::Capture), ("{frames}", Piece::Frames), ("{out}", Piece::Out)];

impl FromStr for RendererCommand {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let words: Vec<_> =
            shell::split(text, cfg!(windows))?.iter().map(|word| pieces(word)).collect();
        ensure!(
            words.iter().skip(1).flatten().any(|piece| *piece == Piece::Capture),
            "it needs {{capture}}, as in 'python3 mine.py {{capture}} {{frames}}'"
        );
        Ok(Self { text: text.into(), words, timeout: Duration::MAX })
    }
}

impl RendererCommand {
    /// Limits how long it may go without a new frame. A parsed command has no limit.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// These words as they are, and then `{out}`.
    pub(crate) fn ending_in_out(words: Vec<OsString>, timeout: Duration) -> Self {
        let words = words.into_iter().map(Piece::Text).chain([Piece::Out]);
        Self { text: String::new(), words: words.map(|piece| vec![piece]).collect(), timeout }
    }

    /// These words as they are, for a program that writes PPMs to stdout.
    #[doc(hidden)]
    pub fn streaming(words: Vec<OsString>, timeout: Duration) -> Self {
        let words = words.into_iter().map(|word| vec![Piece::Text(word)]);
        Self { text: String::new(), words: words.collect(), timeout }
    }

    /// As the user wrote it.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it is told which frames to draw. If not, it draws them all.
    pub fn takes_frames(&self) -> bool {
        self.words.iter().flatten().any(|piece| *piece == Piece::Frames)
    }

    /// Whether its frames come on stdout.
    pub fn is_streaming(&self) -> bool {
        !self.words.iter().flatten().any(|piece| *piece == Piece::Out)
    }

    /// The words are split before the paths go in, so no name can add an argument.
    pub(crate) fn words(&self, capture: &Path, frames: &Path, out: &Path) -> Vec<OsString> {
        let fill = |word: &Vec<Piece>| {
            let parts = word.iter().map(|piece| -> &OsStr {
                match piece {
                    Piece::Text(text) => text,
                    Piece::Capture => capture.as_ref(),
                    Piece::Frames => frames.as_ref(),
                    Piece::Out => out.as_ref(),
                }
            });
            parts.collect()
        };
        self.words.iter().map(fill).collect()
    }

    /// A shell command that draws `frame` again.
    pub(crate) fn reproduce(&self, capture: &Path, frame: u64) -> String {
        let words = self.words(capture, Path::new("frames.txt"), Path::new("frames"));
        let mut steps =
            vec![vpxm_base::shell::command_line(words.iter().map(|it| it.to_string_lossy()))];
        match self.is_streaming() {
            true => steps[0] += " > frames.ppm",
            false => steps
                .insert(0, if cfg!(windows) { "mkdir frames" } else { "mkdir -p frames" }.into()),
        }
        if self.takes_frames() {
            steps.insert(0, format!("echo {frame} > frames.txt"));
        }
        vpxm_base::shell::in_turn(&steps)
    }
}

/// A command that reads a capture, and writes our own records to stdout.
#[derive(Clone, Debug)]
pub struct DecoderCommand(pub(super) RendererCommand);

impl FromStr for DecoderCommand {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let command: RendererCommand = text.parse()?;
        ensure!(command.is_streaming(), "a decoder writes to stdout, so it takes no {{out}}");
        Ok(Self(command))
    }
}

impl DecoderCommand {
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self(self.0.with_timeout(timeout))
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

/// The options that name these programs in a command that we print.
pub fn program_options(
    renderer: Option<&RendererCommand>,
    decoder: Option<&DecoderCommand>,
) -> Vec<String> {
    let (mut words, mut timeout) = (Vec::new(), Duration::ZERO);
    for (option, command) in [("--renderer", renderer), ("--decoder", decoder.map(|it| &it.0))] {
        if let Some(command) = command {
            words.extend([option.into(), command.text.clone()]);
            timeout = timeout.max(command.timeout);
        }
    }
    if timeout > Duration::from_secs(DEFAULT_TIMEOUT) {
        let seconds = if timeout == Duration::MAX { f64::INFINITY } else { timeout.as_secs_f64() };
        words.extend(["--timeout".into(), seconds.to_string()]);
    }
    words
}

/// The capture's own records, or else those that `decoder` makes of it. It may skip all but `frames`.
#[cfg_attr(not(feature = "cli"), allow(unused_variables))]
pub fn open_capture(
    path: &Path,
    decoder: Option<&DecoderCommand>,
    frames: &FrameSet,
) -> Result<Capture> {
    match decoder {
        None => Capture::open(path),
        #[cfg(feature = "cli")]
        Some(decoder) => decoder.open(path, frames),
        #[cfg(not(feature = "cli"))]
        Some(_) => anyhow::bail!("running a decoder needs the `cli` feature"),
    }
}

fn pieces(mut word: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let find = |word: &str| {
        let found = PLACEHOLDERS.into_iter().filter_map(|it| Some((word.find(it.0)?, it)));
        found.min_by_key(|(at, _)| *at)
    };
    while let Some((at, (name, piece))) = find(word) {
        pieces.extend([Piece::Text(word[..at].into()), piece]);
        word = &word[at + name.len()..];
    }
    pieces.push(Piece::Text(word.into()));
    pieces
}
