//! Which frames are kept, and how much of what they depend on.

use std::collections::BTreeMap;

use vpxm_wire::capture::ByteOffset;
use vpxm_wire::scene::FrameNumber;

/// How much is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every record of the chosen frames, and every live upload.
    Evidence,
    /// Only the records that hold at a chosen commit, and the uploads that it draws with.
    Drawn,
    /// The same, less geometry that lies outside the view in every chosen frame.
    InView,
}

/// What is kept from before the chosen frames, besides the records that they are known to need.
/// These are tried in order, until the pictures agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum History {
    /// Each view's latest camera.
    Cameras,
    /// With the commits between them gone, an earlier frame's camera may win over the right one.
    None,
    /// All but uploads, poses and cameras. A frame may depend on a record that was overwritten, such as a
    /// link that made another close a cycle.
    Graph,
    /// Uploads too.
    All,
}

/// The chosen frames, by the offsets of their commits: where each begins, and its number before any trimming.
#[derive(Default)]
pub struct Chosen(pub BTreeMap<ByteOffset, (ByteOffset, FrameNumber)>);

impl Chosen {
    /// Whether a record is part of a chosen frame.
    pub fn holds(&self, record: ByteOffset) -> bool {
        self.0.range(record..).next().is_some_and(|(_, &(start, _))| start <= record)
    }

    pub fn source_number(&self, commit: ByteOffset) -> Option<FrameNumber> {
        self.0.get(&commit).map(|&(_, number)| number)
    }

    pub fn ends_at(&self, commit: ByteOffset) -> bool {
        self.0.keys().next_back() == Some(&commit)
    }
}
