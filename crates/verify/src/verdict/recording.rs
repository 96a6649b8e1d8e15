//! What a run drew, in the form that goldens are made from.

use std::collections::{BTreeMap, BTreeSet};

use vpxm_image::PixelHash;
use vpxm_replay::FrameSet;
use vpxm_wire::scene::SceneHash;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// The capture's frames, chosen or not.
    pub frame_count: u64,
    /// A frame that is within tolerance of its golden has the golden's hash.
    pub hashes: BTreeMap<u64, PixelHash>,
    pub scenes: BTreeMap<u64, SceneHash>,
    /// The key frames that have new pictures.
    pub pictures: FrameSet,
    pub objections: BTreeSet<Objection>,
}

/// A reason to doubt that new goldens are meant, which `--force` overrides.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Objection {
    #[error("your own renderer drew its goldens, and no --renderer is named")]
    NoRenderer,
    #[error("vpxm drew its goldens, so your renderer's belong in another --golden folder")]
    OwnRenderer,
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

impl Objection {
    /// Fails with these, if there are any, unless `force` is given.
    pub(crate) fn raise(all: impl IntoIterator<Item = Self>, force: bool) -> anyhow::Result<()> {
        let all = Vec::from_iter(all.into_iter().map(|it| it.to_string()));
        anyhow::ensure!(force || all.is_empty(), "{}; --force accepts that", all.join("; "));
        Ok(())
    }
}
