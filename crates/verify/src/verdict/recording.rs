//! What a run drew, in the form that goldens are made from.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use vpxm_image::PixelHash;
use vpxm_replay::FrameSet;
use vpxm_wire::scene::SceneHash;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// Only a report needs one.
    pub basis: Basis,
    /// The capture's frames, chosen or not.
    pub frame_count: u64,
    /// The key frames that have new pictures.
    pub pictures: FrameSet,
    pub objections: BTreeSet<Objection>,
    pub frames: BTreeMap<u64, Hashes>,
}

/// What a check went by, besides the goldens' snapshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// The hash of its bytes.
    pub capture: String,
    /// The lines of the new snapshot that hold them.
    pub settings: String,
    /// The one in force, as TOML. A decoder needs none.
    pub profile: Option<String>,
    /// The checksum of the one in the store.
    pub stored_profile: Option<String>,
    pub scene_version: u32,
}

/// As text, the pixel hash and then any scene hash.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Hashes {
    /// A frame that is within tolerance of its golden has the golden's.
    pub pixels: PixelHash,
    pub scene: Option<SceneHash>,
}

/// A reason to doubt that new goldens are meant, which `--force` overrides.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[serde(rename_all = "snake_case")]
pub enum Objection {
    #[error("your own renderer drew its goldens, and no --renderer is named")]
    NoRenderer,
    #[error("vpxm drew its goldens, so your renderer's belong in another --golden folder")]
    OwnRenderer,
    #[error("its goldens were made with your decoder, and no --decoder is named")]
    NoDecoder,
    #[error("no frame draws anything that differs from the background (`vpxm info` may tell why)")]
    Blank,
    #[error("the renderer wrote no picture for {0}, so only the frames before can be kept")]
    EndsEarly(String),
    /// A capture that was cut between two records looks whole, so any loss of frames is suspect.
    #[error(
        "this would shorten the goldens from {0} frames to {1}, so the capture may be cut short"
    )]
    Shorter(u64, u64),
    #[error("a new key frame would replace {0}, which `bless` did not write")]
    InTheWay(String),
}

impl Recording {
    pub fn scenes(&self) -> BTreeMap<u64, SceneHash> {
        self.frames.iter().filter_map(|(&frame, it)| Some((frame, it.scene?))).collect()
    }

    /// Takes in another shard's frames, unless the two disagree on what they were drawing.
    pub(super) fn joined(mut self, other: Self) -> Option<Self> {
        let is_blank = [&self, &other].iter().all(|it| it.objections.contains(&Objection::Blank));
        self.objections.extend(other.objections);
        self.objections.retain(|it| is_blank || *it != Objection::Blank);
        self.frames.extend(other.frames);
        self.pictures.add_all(&other.pictures);
        (self.basis == other.basis && self.frame_count == other.frame_count).then_some(self)
    }
}

impl Objection {
    /// Fails with these, if there are any, unless `force` is given.
    pub(crate) fn raise(all: impl IntoIterator<Item = Self>, force: bool) -> anyhow::Result<()> {
        let all = Vec::from_iter(all.into_iter().map(|it| it.to_string()));
        anyhow::ensure!(force || all.is_empty(), "{}; --force accepts that", all.join("; "));
        Ok(())
    }
}

impl From<Hashes> for String {
    fn from(Hashes { pixels, scene }: Hashes) -> Self {
        scene.map_or_else(|| pixels.to_string(), |scene| format!("{pixels} {scene}"))
    }
}

impl TryFrom<String> for Hashes {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        let mut words = text.splitn(2, ' ');
        let pixels = words.next().unwrap_or_default().parse().map_err(anyhow::Error::msg)?;
        let scene = words.next().map(|word| u64::from_str_radix(word, 16)).transpose()?;
        Ok(Self { pixels, scene: scene.map(SceneHash) })
    }
}
