//! `frames.snap`: an insta text snapshot of the settings and of each chosen frame's pixel hash.
//!
//! The parser accepts only the text that we write, give or take line endings and blank space at the
//! end of a line or of the file. So a damaged snapshot is an error, and never a weaker check.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use twox_hash::XxHash3_64;
use vpxm_image::PixelHash;
use vpxm_replay::FrameSet;

use super::layout::{SNAPSHOT, read_text};
use super::options::GoldenOptions;

const FRONT_MATTER: &str = "---\nsource: vpxm bless\n---\n";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub options: GoldenOptions,
    /// The capture's frames, chosen or not.
    pub frame_count: u64,
    /// Of the chosen frames.
    pub hashes: BTreeMap<u64, PixelHash>,
}

/// A snapshot's settings and frame count, parsed leniently so that a corrupt one still protects its goldens.
pub struct Outline {
    /// `None` if they cannot be read.
    pub options: Option<GoldenOptions>,
    pub frame_count: u64,
    /// The frames that have a line.
    listed: FrameSet,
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
            listed: FrameSet::of(
                text.lines().filter_map(|line| number(line.trim().split_once(' ')?.0)),
            ),
        }
    }

    pub fn key_frames(&self) -> Option<FrameSet> {
        let options = self.options.as_ref()?;
        // Lines may have been lost, so the count tells more, unless it is itself absurd.
        let is_plausible = self.frame_count <= self.listed.count() * 16 + (1 << 20);
        let counted = is_plausible.then(|| options.frames.within(self.frame_count));
        Some(options.key_frames(counted.as_ref().unwrap_or(&self.listed)))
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
        let (options, hashes) =
            (GoldenOptions::parse(text)?, frames.map(hash).collect::<Result<Vec<_>>>()?);
        ensure!(!hashes.is_empty(), "it lists no frames");
        let stated = lines.clone().find_map(|(_, line)| line.strip_prefix("frames ")?.parse().ok());
        let frame_count =
            stated.filter(|_| options.frames != FrameSet::all()).unwrap_or(hashes.len() as u64);
        let chosen = options.frames.with_last_numbered(frame_count);
        let mut numbers = chosen.numbers().take_while(|&frame| frame < frame_count);
        let hashes = hashes.into_iter().map_while(|hash| Some((numbers.next()?, hash))).collect();
        if let Some(frame) = numbers.next() {
            bail!("it has no hash for one of its frames, up to {frame}");
        }
        let snapshot = Self { options, frame_count, hashes };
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

    pub fn key_frames(&self) -> FrameSet {
        self.options.key_frames(&FrameSet::of(self.hashes.keys().copied()))
    }

    /// Tells whether two runs had the same settings and hashes.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{:016x}", XxHash3_64::oneshot(self.to_string().as_bytes()))
    }

    /// The whole file.
    pub fn to_file(&self) -> String {
        format!("{FRONT_MATTER}{self}")
    }
}

/// The snapshot's body: what insta compares.
impl fmt::Display for Snapshot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}frames {}\n", self.options, self.frame_count)?;
        self.hashes.iter().try_for_each(|(frame, hash)| writeln!(out, "{frame} {hash}"))
    }
}
