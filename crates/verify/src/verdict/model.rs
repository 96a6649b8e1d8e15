//! What a comparison found. `check` and `diff` both end in these values, and the reports show them.

use std::collections::BTreeMap;

use derive_more::Display;
use serde::{Deserialize, Serialize};
use vpxm_image::{Bounds, Change, Needed, Tolerance, ToleranceUse};
use vpxm_replay::FrameSet;
use vpxm_wire::protocol::{NodeName, Role};

use super::advice::Invocations;
use super::program_error::ProgramError;
use super::recording::Recording;

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Skipped,
    Passed,
    Failed,
    /// The comparison could not be made.
    Error,
}

/// Why a frame is not what its golden says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    #[display("the capture's bytes changed")]
    Capture,
    #[display("the same bytes now decode to another scene")]
    Decoding,
    #[display("the capture is the same and your decoder's scene changed")]
    OwnDecoder,
    #[display("the scene is the same and rasterization changed")]
    Rasterization,
    #[display("the capture is the same and your renderer's output changed")]
    OwnRenderer,
    #[display("the goldens were drawn by another renderer (see --renderer)")]
    OtherRenderer,
    #[display("a stored picture is missing or does not match its hash")]
    GoldenPicture,
    #[display("it is new, so there is no picture to compare it with")]
    NoGolden,
    #[display("cause unknown: the stored scene hashes are absent or of another version")]
    Unknown,
}

/// The result for one capture, series of pictures or pair of pictures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub name: String,
    /// The highest frame number of either side, plus one.
    pub frames: u64,
    /// How many frames were compared.
    pub compared: u64,
    /// Which those were. Older reports have only the count.
    #[serde(default)]
    pub compared_frames: FrameSet,
    pub differing: FrameSet,
    /// Those of them whose expected or actual picture could not be had, so that only hashes were compared.
    #[serde(default, skip_serializing_if = "FrameSet::is_empty")]
    pub unpictured: FrameSet,
    /// Expected, and not there.
    pub lost: FrameSet,
    /// There, and not expected.
    pub extra: FrameSet,
    /// Frames whose PNG file is missing or corrupt.
    #[serde(rename = "spoiled")]
    pub corrupt: FrameSet,
    /// What is wrong with the first few of those.
    #[serde(rename = "spoiled_how")]
    pub corrupt_how: BTreeMap<u64, String>,
    pub causes: BTreeMap<Cause, FrameSet>,
    /// A reason to fail that concerns no single frame.
    pub problem: Option<String>,
    pub error: Option<String>,
    /// The last lines that a failed renderer printed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub output: Vec<String>,
    pub skipped: Option<String>,
    pub notes: Vec<String>,
    /// A usual mistake of a renderer that explains the change from the goldens.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mistake: Option<String>,
    /// For a report: each material under changed pixels, and the frames in which it is, shown or not.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub blamed: BTreeMap<String, FrameSet>,
    /// The smallest tolerances that would pass, if any would.
    pub needed: Option<Needed>,
    /// The tolerance in force, unless the comparison was exact.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerated>,
    /// The command that accepts the change.
    pub accept: Option<String>,
    /// The one that accepts it from this report, and draws nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accept_report: Option<String>,
    /// The one that takes the tolerance that would pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerate: Option<String>,
    /// What those three are made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invocations: Option<Invocations>,
    /// Tells whether shards ran against the same goldens.
    pub goldens_hash: Option<String>,
    /// In a shard: what else all shards must share, such as the hash of the "capture".
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    /// A bounded choice of the differing frames, in order.
    pub findings: Vec<Finding>,
    /// The goldens that would pass. Only a failure or a shard has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recording: Option<Recording>,
}

/// A tolerance, and how much of it the passing frames used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tolerated {
    pub allowed: Tolerance,
    pub used: ToleranceUse,
}

/// One differing frame, in detail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub frame: u64,
    pub cause: Option<Cause>,
    pub expected_size: Option<[u32; 2]>,
    pub actual_size: [u32; 2],
    /// Absent without an expected picture of the same size.
    pub change: Option<Change>,
    pub notes: Vec<String>,
    /// What now covers the changed pixels, largest first: the largest few, and the largest of each material.
    pub blame: Vec<Culprit>,
    /// The same pixels by material, largest first.
    pub materials: Vec<MaterialShare>,
    /// Where the materials that are not listed lie.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_regions: Vec<Bounds>,
    /// How many surfaces and materials there are, listed or not.
    #[serde(default)]
    pub surface_count: usize,
    #[serde(default)]
    pub material_count: usize,
    /// The first of the fields in which two captures differ.
    pub fields: Vec<FieldChange>,
    /// How many such fields there are.
    pub field_count: usize,
    pub reproduce: Option<String>,
    /// The paths of the pictures within a report's folder.
    pub pictures: BTreeMap<PictureKind, String>,
    /// The pictures, until a report stores them.
    #[serde(skip)]
    pub pngs: BTreeMap<PictureKind, Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PictureKind {
    Expected,
    Actual,
    Diff,
}

/// A surface under changed pixels. With no geometry it is the background.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Culprit {
    pub pixels: u64,
    pub geometry: Option<Traced>,
    pub geogroup: Option<Traced>,
    pub material: Option<Traced>,
    /// The dcs nodes and instances that place it, from the root down.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<Traced>,
    pub regions: Vec<Bounds>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaterialShare {
    pub pixels: u64,
    pub material: Traced,
    #[serde(default)]
    pub surface_count: usize,
    #[serde(default)]
    pub regions: Vec<Bounds>,
}

/// A node, and the byte offsets of the records that last wrote its parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Traced {
    pub node: NodeName,
    #[serde(default)]
    pub role: Option<Role>,
    pub label: Option<String>,
    pub records: BTreeMap<String, u64>,
}

/// A value that two scenes disagree on. `None` is a side that lacks it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldChange {
    /// Such as "material 12" or "camera".
    pub node: String,
    pub field: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
}

impl Verdict {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn of_error(name: &str, error: &anyhow::Error) -> Self {
        let (text, output) = ProgramError::split(error);
        Self { error: Some(text), output, ..Self::new(name) }
    }

    pub fn status(&self) -> Status {
        if self.error.is_some() {
            Status::Error
        } else if self.problem.is_some() || self.frame_faults().iter().any(|it| !it.is_empty()) {
            Status::Failed
        } else if self.skipped.is_some() {
            Status::Skipped
        } else {
            Status::Passed
        }
    }

    fn frame_faults(&self) -> [&FrameSet; 4] {
        [&self.differing, &self.lost, &self.extra, &self.corrupt]
    }

    /// Every frame that fails, in any way.
    pub fn failing(&self) -> FrameSet {
        let mut all = FrameSet::default();
        self.frame_faults().into_iter().for_each(|frames| all.add_all(frames));
        all
    }

    /// Every frame that passes or fails. The others were never compared.
    pub fn judged(&self) -> FrameSet {
        let mut all = self.failing();
        all.add_all(&self.compared_frames);
        let is_whole = self.compared + self.lost.count() + self.extra.count() == self.frames;
        if is_whole { FrameSet::all().within(self.frames) } else { all }
    }

    pub fn add_compared(&mut self, frame: u64) {
        self.compared += 1;
        self.compared_frames.add(frame);
    }

    pub fn set_error(&mut self, error: &anyhow::Error) {
        if self.error.is_none() {
            let (text, output) = ProgramError::split(error);
            (self.error, self.output) = (Some(text), output);
        }
    }

    pub fn add_corrupt(&mut self, frame: u64, how: String) {
        const EXPLAINED: usize = 4;
        self.corrupt.add(frame);
        self.corrupt_how.insert(frame, how);
        if self.corrupt_how.len() > EXPLAINED {
            self.corrupt_how.pop_last();
        }
    }

    pub fn use_tolerance(&mut self, allowed: &Tolerance, used: ToleranceUse) {
        if !allowed.is_exact() {
            let unused = || Tolerated { allowed: allowed.clone(), used: ToleranceUse::default() };
            self.tolerance.get_or_insert_with(unused).used.add(used);
        }
    }

    pub fn add_note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Takes in what another shard found for the same capture.
    pub fn joined(mut self, other: Self) -> Self {
        let failed = [&self, &other].into_iter().filter(|it| it.status() > Status::Passed);
        self.needed = failed.map(|it| it.needed).reduce(|a, b| Some(a?.and(b?))).flatten();
        self.frames = self.frames.max(other.frames);
        self.compared += other.compared;
        self.compared_frames.add_all(&other.compared_frames);
        self.differing.add_all(&other.differing);
        self.unpictured.add_all(&other.unpictured);
        self.lost.add_all(&other.lost);
        self.extra.add_all(&other.extra);
        self.corrupt.add_all(&other.corrupt);
        other.corrupt_how.into_iter().for_each(|(frame, how)| self.add_corrupt(frame, how));
        for (cause, frames) in other.causes {
            self.causes.entry(cause).or_default().add_all(&frames);
        }
        for (material, frames) in other.blamed {
            self.blamed.entry(material).or_default().add_all(&frames);
        }
        self.mistake = self.mistake.take().or(other.mistake);
        other.tolerance.iter().for_each(|it| self.use_tolerance(&it.allowed, it.used));
        self.problem = self.problem.take().or(other.problem);
        self.error = self.error.take().or(other.error);
        if self.output.is_empty() {
            self.output = other.output;
        }
        self.accept = self.accept.take().or(other.accept);
        self.invocations = self.invocations.take().or(other.invocations);
        self.recording = self.recording.take().zip(other.recording).and_then(|(a, b)| a.joined(b));
        other.notes.into_iter().for_each(|note| self.add_note(note));
        self.findings.extend(other.findings);
        self
    }

    /// The finding with the most changed pixels, or the earliest of those.
    pub fn worst(&self) -> Option<&Finding> {
        self.findings.iter().rev().max_by_key(|finding| finding.weight())
    }
}

impl Finding {
    pub fn is_resized(&self) -> bool {
        self.expected_size.is_some_and(|size| size != self.actual_size)
    }

    /// How many pixels changed: 0 if that is not known, and the most there can be for a new size.
    pub fn weight(&self) -> u64 {
        if self.is_resized() { u64::MAX } else { self.change.map_or(0, |change| change.pixels) }
    }
}
