//! `frames.snap`: an insta text snapshot of the settings and of every frame's pixel hash.
//!
//! The parser accepts only the text that we write, give or take line endings and blank space at the
//! end of a line or of the file. So a damaged snapshot is an error, and never a weaker check.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::layout::{SNAPSHOT, read_text};
use crate::image::PixelHash;
use crate::replay::{FrameSet, Settings};

const FORMAT: &str = "1";
const FRONT_MATTER: &str = "---\nsource: vpxm bless\n---\n";
const SPREAD_KEYS: u64 = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub options: GoldenOptions,
    pub hashes: Vec<PixelHash>,
}

/// What `bless` remembers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GoldenOptions {
    pub settings: Settings,
    pub view: Option<u32>,
    pub keys: Keys,
    /// The stored profile came from `--profile`, and so outlasts a change to the capture.
    pub chosen_profile: bool,
    pub keep_going: bool,
    pub external: bool,
    /// A `--renderer` drew the frames. Which one is not stored: the store never names a command.
    pub own_renderer: bool,
}

/// The frames whose pictures are kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Keys {
    /// Up to 16, from the first to the last.
    #[default]
    Auto,
    Chosen(FrameSet),
}

impl Keys {
    /// The key frames among `count`.
    pub fn among(&self, count: u64) -> FrameSet {
        match self {
            Self::Auto if count <= SPREAD_KEYS => FrameSet::of(0..count),
            Self::Auto => {
                FrameSet::of((0..SPREAD_KEYS).map(|key| key * (count - 1) / (SPREAD_KEYS - 1)))
            }
            Self::Chosen(set) => set.within(count),
        }
    }
}

/// A snapshot's settings and frame count, parsed leniently so that a corrupt one still protects its goldens.
pub struct Outline {
    /// `None` if they cannot be read.
    pub options: Option<GoldenOptions>,
    pub frame_count: u64,
}

impl Outline {
    /// The two sides of a merge conflict, ours first. Without a conflict they are alike.
    pub fn of_each_side(text: &str) -> Vec<Self> {
        let side = |marker: &str| {
            let mut is_kept = true;
            let lines = text.lines().filter(|line| match line.get(..7) {
                Some(found @ ("<<<<<<<" | "|||||||" | "=======" | ">>>>>>>")) => {
                    is_kept = found == marker || found == ">>>>>>>";
                    false
                }
                _ => is_kept,
            });
            Self::of(&lines.collect::<Vec<_>>().join("\n"))
        };
        vec![side("<<<<<<<"), side("=======")]
    }

    fn of(text: &str) -> Self {
        let number = |word: &str| word.parse::<u32>().ok().map(u64::from);
        let count = |line: &str| match line.trim().split_once(' ')? {
            ("frames", count) => number(count),
            (frame, _) => number(frame).map(|frame| frame + 1),
        };
        Self {
            options: GoldenOptions::parse(text).ok(),
            frame_count: text.lines().filter_map(count).max().unwrap_or(0),
        }
    }

    pub fn key_frames(&self) -> Option<FrameSet> {
        Some(self.options.as_ref()?.keys.among(self.frame_count))
    }
}

impl FromStr for Keys {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "auto" { Ok(Self::Auto) } else { text.parse().map(Self::Chosen) }
    }
}

impl GoldenOptions {
    fn flags(&mut self) -> [(&'static str, &mut bool); 4] {
        [
            ("chosen-profile", &mut self.chosen_profile),
            ("keep-going", &mut self.keep_going),
            ("external", &mut self.external),
            ("own-renderer", &mut self.own_renderer),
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

impl Snapshot {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(SNAPSHOT);
        let read = || Self::parse(&read_text(&path)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Reads the text of a whole file.
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(!text.is_empty(), "it is empty");
        ensure!(
            !text.starts_with("version https://git-lfs"),
            "it is a Git LFS pointer; run `git lfs pull`"
        );
        let numbered = || (1..).zip(text.trim_end().lines().map(str::trim_end));
        if let Some((number, _)) = numbered().find(|(_, line)| line.starts_with("<<<<<<<")) {
            bail!("line {number}: a merge conflict is unresolved; `vpxm bless` settles it");
        }
        let mut lines = numbered();
        let is_rule = |(_, line): (u32, &str)| line == "---";
        let has_front_matter = lines.next().is_some_and(is_rule) && lines.any(is_rule);
        ensure!(
            has_front_matter,
            "it does not start as an insta snapshot does, between two `---` lines"
        );

        let hash = |(number, line): (u32, &str)| {
            let hash = line.split_once(' ').unwrap_or_default().1.parse();
            hash.map_err(|why| anyhow!("line {number}: {why}"))
        };
        let frames =
            lines.clone().filter(|(_, line)| line.starts_with(|it: char| it.is_ascii_digit()));
        let snapshot = Self {
            options: GoldenOptions::parse(text)?,
            hashes: frames.map(hash).collect::<Result<_>>()?,
        };
        ensure!(!snapshot.hashes.is_empty(), "it lists no frames");
        for due in snapshot.to_string().lines() {
            let (number, line) = lines.next().with_context(|| format!("it ends before `{due}`"))?;
            // A list of frames has many spellings, and the line has been parsed.
            let is_list = [line, due].iter().all(|it| it.starts_with("keys "));
            ensure!(line == due || is_list, "line {number}: found {line:?} where {due:?} is due");
        }
        match lines.next() {
            Some((number, line)) => bail!("line {number}: `{line}` follows the last frame"),
            None => Ok(snapshot),
        }
    }

    pub fn frame_count(&self) -> u64 {
        self.hashes.len() as u64
    }

    /// The whole file.
    pub fn to_file(&self) -> String {
        format!("{FRONT_MATTER}{self}")
    }
}

/// The snapshot's body: what insta compares.
impl fmt::Display for Snapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "vpxm-goldens {FORMAT}")?;
        for (name, value) in self.options.settings.words(self.options.view) {
            writeln!(out, "{name} {value}")?;
        }
        match &self.options.keys {
            Keys::Auto => writeln!(out, "keys auto")?,
            Keys::Chosen(set) => writeln!(out, "keys {set}")?,
        }
        for (name, _) in self.options.clone().flags().iter().filter(|(_, is_set)| **is_set) {
            writeln!(out, "{name}")?;
        }
        writeln!(out, "frames {}\n", self.hashes.len())?;
        self.hashes.iter().enumerate().try_for_each(|(frame, hash)| writeln!(out, "{frame} {hash}"))
    }
}
