//! What `bless` remembers for a capture, and its lines in `frames.snap`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use vpxm_base::text::counted;
use vpxm_image::Tolerance;
use vpxm_replay::{FrameSet, Settings};

use crate::verdict::Objection;

const FORMAT: &str = "1";
const SPREAD_KEYS: u64 = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct GoldenOptions {
    pub settings: Settings,
    pub view: Option<u32>,
    /// The frames that have goldens.
    pub frames: FrameSet,
    pub keys: Keys,
    pub tolerance: Tolerance,
    /// The stored profile came from `--profile`, and so outlasts a change to the capture.
    pub chosen_profile: bool,
    pub keep_going: bool,
    pub external: bool,
    /// A `--renderer` drew the frames. Which one is not stored: the store never names a command.
    pub own_renderer: bool,
    /// Likewise, a `--decoder` read the capture.
    pub own_decoder: bool,
}

/// The frames whose pictures are kept.
#[derive(Clone, Debug, Default, PartialEq, derive_more::Display)]
pub enum Keys {
    /// Up to 16, from the first to the last.
    #[default]
    #[display("auto")]
    Auto,
    Chosen(FrameSet),
}

/// Up to 16 of `frames`, from the first to the last.
pub fn spread(frames: &FrameSet) -> FrameSet {
    let last = frames.count().saturating_sub(1);
    let places = FrameSet::of((0..SPREAD_KEYS).map(|key| key * last / (SPREAD_KEYS - 1)));
    FrameSet::of((0..).zip(frames.numbers()).filter(|it| places.has(it.0)).map(|it| it.1))
}

impl Keys {
    /// Refuses a list that names none of the `frames` that get goldens.
    pub(crate) fn ensure_among(&self, frames: &FrameSet) -> Result<()> {
        let Self::Chosen(set) = self else { return Ok(()) };
        ensure!(
            set.has_last() || frames.numbers().any(|frame| set.has(frame)),
            "--keys {set} names none of the {} that get goldens",
            counted(frames.count(), "frame")
        );
        Ok(())
    }
}

impl FromStr for Keys {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "auto" { Ok(Self::Auto) } else { text.parse().map(Self::Chosen) }
    }
}

impl GoldenOptions {
    /// Those of the blessed `frames` whose pictures are kept. A tolerance needs them all.
    pub fn key_frames(&self, frames: &FrameSet) -> FrameSet {
        match &self.keys {
            _ if !self.tolerance.is_exact() => frames.clone(),
            Keys::Auto => spread(frames),
            Keys::Chosen(set) => {
                let set = set.with_last_numbered(frames.highest_named().map_or(0, |last| last + 1));
                let keys = FrameSet::of(frames.numbers().filter(|&frame| set.has(frame)));
                // The capture may have become too short for them.
                if keys.is_empty() { spread(frames) } else { keys }
            }
        }
    }

    /// The key frames of a capture of `count` frames, or the best guess if that is not known yet.
    pub fn likely_key_frames(&self, count: Option<u64>) -> FrameSet {
        match (count.or(self.frames.end()), &self.keys) {
            (Some(count), _) => self.key_frames(&self.frames.within(count)),
            _ if !self.tolerance.is_exact() => FrameSet::all(),
            (_, Keys::Chosen(set)) => set.clone(),
            (_, Keys::Auto) => FrameSet::of(self.frames.numbers().take(SPREAD_KEYS as usize)),
        }
    }

    /// To replacing goldens that were blessed so with those of another renderer, or of no decoder.
    pub(crate) fn objection_to(&self, new: &Self) -> Option<Objection> {
        match (self.own_renderer, new.own_renderer) {
            (true, false) => Some(Objection::NoRenderer),
            (false, true) => Some(Objection::OwnRenderer),
            _ => (self.own_decoder && !new.own_decoder).then_some(Objection::NoDecoder),
        }
    }

    /// The settings that are not the defaults, if there are any.
    pub(crate) fn unusual(&self) -> Option<String> {
        let (ours, usual) = (self.to_string(), Self::default().to_string());
        let lines = Vec::from_iter(ours.lines().filter(|&line| usual.lines().all(|it| it != line)));
        (!lines.is_empty()).then(|| lines.join(", "))
    }

    fn flags(&mut self) -> [(&'static str, &mut bool); 6] {
        [
            ("forgive-edges", &mut self.tolerance.forgive_edges),
            ("chosen-profile", &mut self.chosen_profile),
            ("keep-going", &mut self.keep_going),
            ("external", &mut self.external),
            ("own-renderer", &mut self.own_renderer),
            ("own-decoder", &mut self.own_decoder),
        ]
    }

    /// Reads the settings alone, and forgivingly: `bless` mends a snapshot that a merge has corrupted.
    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = (1..).zip(text.lines().map(str::trim));
        let format = lines.find_map(|(_, line)| line.strip_prefix("vpxm-goldens "));
        match format.context("it has no `vpxm-goldens` line")? {
            FORMAT => {}
            other => bail!("it has format {other}, and this vpxm reads format {FORMAT}"),
        }
        let mut options = Self::default();
        let is_setting = |line: &str| line.starts_with(|first: char| first.is_ascii_lowercase());
        for (number, line) in lines.filter(|(_, line)| is_setting(line)) {
            options.set(line).map_err(|why| anyhow!("line {number}: `{line}`: {why}"))?;
        }
        Ok(options)
    }

    fn set(&mut self, line: &str) -> Result<(), String> {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("ss", value) => self.settings.samples = value.parse()?,
            ("gamma", value) => self.settings.gamma = value.parse()?,
            ("far", value) => {
                let far = value.parse().ok().filter(|&far: &f32| far > 0.0);
                self.settings.far = Some(far.ok_or("expected a distance above 0")?);
            }
            ("view", value) => {
                self.view = Some(value.parse().map_err(|_| "expected a node's name")?)
            }
            ("only", value) => self.frames = value.parse()?,
            ("max-delta", value) => {
                self.tolerance.max_delta = value.parse().map_err(|_| "expected 0 to 255")?
            }
            ("max-pixels", value) => {
                self.tolerance.max_pixels = value.parse().map_err(|_| "expected a count")?
            }
            ("ignore", value) => self.tolerance.ignore.push(value.parse()?),
            ("keys", value) => self.keys = value.parse()?,
            ("frames", _) => {}
            _ => {
                let flag = self.flags().into_iter().find(|(name, _)| *name == line);
                *flag.ok_or("there is no such setting")?.1 = true;
            }
        }
        Ok(())
    }
}

impl Default for GoldenOptions {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            view: None,
            frames: FrameSet::all(),
            keys: Keys::Auto,
            tolerance: Tolerance::default(),
            chosen_profile: false,
            keep_going: false,
            external: false,
            own_renderer: false,
            own_decoder: false,
        }
    }
}

/// A setting that came after the first release has a line only where it is in use.
impl fmt::Display for GoldenOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Tolerance { max_delta, max_pixels, ignore, .. }, mut lines) =
            (&self.tolerance, self.settings.words(self.view));
        lines.extend((self.frames != FrameSet::all()).then(|| ("only", self.frames.to_string())));
        lines.push(("keys", self.keys.to_string()));
        lines.extend((*max_delta > 0).then(|| ("max-delta", max_delta.to_string())));
        lines.extend((*max_pixels > 0).then(|| ("max-pixels", max_pixels.to_string())));
        lines.extend(ignore.iter().map(|rect| ("ignore", rect.to_string())));
        writeln!(out, "vpxm-goldens {FORMAT}")?;
        lines.iter().try_for_each(|(name, value)| writeln!(out, "{name} {value}"))?;
        self.clone()
            .flags()
            .iter()
            .filter(|it| *it.1)
            .try_for_each(|(name, _)| writeln!(out, "{name}"))
    }
}
