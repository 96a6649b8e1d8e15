//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use vpxm_base::limits::VIEWPORT_SIDE;
use vpxm_infer as infer;
use vpxm_raster::{Gamma, SimdLevel, Supersampling};
use vpxm_replay::{Engine, FrameSet, Input, Settings};
use vpxm_tools::debug::NodeRef;
use vpxm_verify::{DecoderCommand, open_capture};
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::Profile;

use super::terminal;

/// How a capture is read.
#[derive(clap::Args, Clone)]
pub struct DecodeOptions {
    /// The protocol profile: rel410, baked1, baked2 or a TOML file [default: the one that the capture names, else inferred]
    #[arg(long, value_name = "NAME|FILE", help_heading = "Decoding")]
    pub profile: Option<PathBuf>,
    /// Skip damaged records and oversized uploads, and report what was lost
    #[arg(long, help_heading = "Decoding")]
    pub keep_going: bool,
}

impl DecodeOptions {
    /// The profile in force. Tells the user what inference did.
    pub fn profile(&self, capture: &Capture) -> Result<Profile> {
        if let Some(profile) = &self.profile {
            return Profile::load(profile);
        }
        let choice = infer::choose_profile(capture)?;
        choice.remark.into_iter().for_each(terminal::note);
        Ok(choice.profile)
    }

    /// The files that a command reads: its captures, and the profile.
    pub fn inputs<'a>(&'a self, captures: impl IntoIterator<Item = &'a Path>) -> Vec<&'a Path> {
        captures.into_iter().chain(self.profile.as_deref()).collect()
    }

    pub fn input(&self, capture: Capture, view: Option<u32>) -> Result<Input> {
        Ok(Input { profile: self.profile(&capture)?, capture, keep_going: self.keep_going, view })
    }
}

/// How the commands that draw frames get them: by a profile, or from the user's decoder.
#[derive(clap::Args, Clone)]
pub struct SourceOptions {
    #[command(flatten)]
    pub decode: DecodeOptions,
    #[command(flatten)]
    pub program: DecoderOptions,
}

#[derive(clap::Args, Clone)]
pub struct DecoderOptions {
    /// Your own decoder, such as 'python3 mine.py {capture}'. It runs without a shell, and writes vpxm's records to stdout.
    /// With {frames}, a file of frame numbers, it may skip the others
    #[arg(long, value_name = "COMMAND", conflicts_with = "profile", help_heading = "Decoding")]
    decoder: Option<DecoderCommand>,
    /// End a decoder or a renderer that goes this long without a new frame; inf for never
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = parse_timeout, help_heading = "Decoding")]
    pub timeout: Duration,
}

impl DecoderOptions {
    pub fn decoder(&self) -> Option<DecoderCommand> {
        Some(self.decoder.clone()?.with_timeout(self.timeout))
    }
}

impl SourceOptions {
    /// A decoder may skip all but `frames`.
    pub fn open(&self, path: &Path, frames: &FrameSet) -> Result<Capture> {
        open_capture(path, self.program.decoder().as_ref(), frames)
    }

    pub fn input(&self, path: &Path, frames: &FrameSet, view: Option<u32>) -> Result<Input> {
        self.decode.input(self.open(path, frames)?, view)
    }
}

/// What decides the pixels. Unset options stay `None`, so that stored settings can show through.
#[derive(clap::Args, Clone, Copy)]
pub struct PictureOptions {
    /// Samples along each side of a pixel [default: 2]
    #[arg(long, value_parser = ss_parser(), help_heading = "Picture")]
    pub ss: Option<Supersampling>,
    /// The curve that is applied last [default: dac]
    #[arg(long, value_parser = gamma_parser(), help_heading = "Picture")]
    pub gamma: Option<Gamma>,
    /// Override the view's far plane; `inf` for none
    #[arg(long, value_name = "D", value_parser = parse_far, help_heading = "Picture")]
    pub far: Option<f32>,
    #[command(flatten)]
    pub view: ViewOption,
}

#[derive(clap::Args, Clone, Copy)]
pub struct ViewOption {
    /// Draw this view node (12, 0xc) [default: the largest that the frame's cameras name]
    #[arg(id = "view", long = "view", value_name = "NAME", value_parser = parse_name, help_heading = "Picture")]
    pub name: Option<u32>,
}

impl PictureOptions {
    pub fn settings(self) -> Settings {
        self.over(Settings::default())
    }

    pub fn over(self, base: Settings) -> Settings {
        Settings {
            samples: self.ss.unwrap_or(base.samples),
            gamma: self.gamma.unwrap_or(base.gamma),
            far: self.far.or(base.far),
        }
    }
}

/// What decides the speed, and never a pixel.
#[derive(clap::Args, Clone, Copy)]
pub struct EngineOptions {
    /// Threads in all, decoding included [default: one a core]
    #[arg(long, value_name = "N", value_parser = parse_threads, help_heading = "Speed")]
    pub threads: Option<NonZeroUsize>,
    /// The instruction set: auto, scalar, sse2, sse4.2, avx2, avx512 or neon
    #[arg(long, value_name = "LEVEL", default_value = "auto", help_heading = "Speed")]
    pub simd: SimdLevel,
}

impl EngineOptions {
    pub fn engine(self) -> Result<Engine> {
        Engine::with(self.threads, self.simd)
    }
}

#[derive(clap::Args, Clone)]
pub struct FrameOptions {
    /// One frame, counted from 0; -1 is the last
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_frame)]
    pub frame: Option<FrameSet>,
    /// `all`, or a list such as 2,6-7,100-,0-599/10, or @FILE for a file with one number a line
    #[arg(long, value_name = "SPEC", allow_negative_numbers = true, conflicts_with = "frame", value_parser = parse_frames)]
    pub frames: Option<FrameSet>,
}

impl FrameOptions {
    pub fn chosen(&self) -> Option<FrameSet> {
        self.frame.clone().or_else(|| self.frames.clone())
    }
}

/// For a `--frames` option.
pub fn parse_frames(text: &str) -> Result<FrameSet, String> {
    let Some(path) = text.strip_prefix('@') else { return text.parse() };
    let list = vpxm_base::files::read_text(Path::new(path))
        .map_err(|error| format!("cannot read {path}: {error}"))?;
    list.replace(['\r', '\n'], ",").parse()
}

/// For a `--frame` option.
pub fn parse_frame(text: &str) -> Result<FrameSet, String> {
    match text.trim().parse::<i64>() {
        Ok(-1..) => text.parse(),
        _ => Err("a frame is a number from 0, or -1 for the last".into()),
    }
}

/// Just `N` numbers, with commas between them.
pub fn parse_list<T: FromStr, const N: usize>(
    text: &str,
    allows: fn(&T) -> bool,
) -> Option<[T; N]> {
    let numbers = text.split(',').map(|part| part.trim().parse().ok().filter(allows));
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// For an `X,Y,Z` option.
pub fn parse_point(text: &str) -> Result<[f64; 3], &'static str> {
    let point = parse_list(text, |&value: &f64| (value as f32).is_finite());
    point.ok_or("expected three numbers, as in 0,30,-250.5")
}

/// For a `WxH` option.
pub fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|it| (1..=VIEWPORT_SIDE).contains(it));
    let sides = text.split_once(['x', 'X']).and_then(|(w, h)| Some([side(w)?, side(h)?]));
    sides.ok_or(format!("expected a width and a height from 1 to {VIEWPORT_SIDE}, such as 416x256"))
}

/// For an option that names a node.
pub fn parse_name(text: &str) -> Result<u32, &'static str> {
    match text.parse() {
        Ok(NodeRef::Name(name)) => Ok(name.0),
        _ => Err("expected a number such as 12 or 0xc"),
    }
}

fn ss_parser() -> impl TypedValueParser<Value = Supersampling> {
    PossibleValuesParser::new([
        PossibleValue::new("1").help("One sample, at the centre"),
        PossibleValue::new("2").help("2 x 2 samples"),
        PossibleValue::new("4").help("4 x 4 samples"),
    ])
    .try_map(|side| side.parse::<Supersampling>())
}

fn gamma_parser() -> impl TypedValueParser<Value = Gamma> {
    PossibleValuesParser::new([
        PossibleValue::new("dac").help("The board's 10-bit DAC, with a gamma of 1.7"),
        PossibleValue::new("linear").help("Nothing: the picture holds linear light"),
    ])
    .try_map(|name| name.parse::<Gamma>())
}

/// For `--timeout`.
pub fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    let seconds = seconds.ok_or("expected seconds above 0, or inf")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn parse_far(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|&far: &f32| far > 0.0).ok_or("expected a distance above 0, or inf")
}

pub fn parse_threads(text: &str) -> Result<NonZeroUsize, &'static str> {
    let threads = text.parse().ok().filter(|threads: &NonZeroUsize| threads.get() <= 1024);
    threads.ok_or("expected a number from 1 to 1024")
}
