//! Choosing the profile that a capture is read with.
//!
//! Inference is a pass of its own. It gathers [`evidence`] under `rel410`, draws [`findings`] about the dcs
//! [`matrix`] and the [`links`] from it, and writes them as TOML, so that what replay uses by default and
//! what `vpxm infer` prints cannot differ.

mod census;
mod evidence;
mod findings;
mod hints;
mod links;
mod matrix;
mod study;
mod tally;
mod writing;

use anyhow::Result;
pub use study::{Conclusion, Report, Study};

use crate::capture::{Capture, Reader, Record};
use crate::protocol::{Field, NodeType, Operation, Profile, profile_named_by};

/// How much of a pipe inference sees, as all of that must be kept for replay.
pub const PIPE_BYTES: u64 = 16 << 20;

// The Rel4.10 type numbers that inference builds on.
const DCS: NodeType = NodeType(5);
const OBJECT: NodeType = NodeType(7);
const LOD: NodeType = NodeType(8);
const GEOGROUP: NodeType = NodeType(9);

/// A profile, and what the user should be told about how it was found.
pub struct Choice {
    pub profile: Profile,
    /// One line.
    pub remark: Option<String>,
}

/// The profile that the capture names, or else `rel410` with whatever the capture's structure proves.
pub fn choose_profile(capture: &Capture) -> Result<Choice> {
    if let Some(profile) = profile_named_by(capture)? {
        return Ok(Choice { profile, remark: None });
    }
    if !has_dcs(capture.preview(PIPE_BYTES)?) {
        return Ok(Choice { profile: Profile::rel410(), remark: None });
    }
    let (mut reader, mut study) = (capture.preview(PIPE_BYTES)?, Study::default());
    // Damage is for replay to report.
    while let (false, Ok(Some(record))) = (study.is_settled(), reader.next_record()) {
        study.observe(record);
    }
    let is_cut_off =
        capture.is_pipe() && !study.is_settled() && reader.total_bytes() == Some(PIPE_BYTES);
    let mut choice = study.finish().choice(capture.path());
    if let (true, Some(remark)) = (is_cut_off, &mut choice.remark) {
        *remark += &format!(" (inference saw only the pipe's first {} MiB)", PIPE_BYTES >> 20);
    }
    Ok(choice)
}

/// Touches only the framing and a word of each create and flush: all that a flat capture pays.
fn has_dcs(mut reader: Reader) -> bool {
    let profile = Profile::rel410();
    while let Ok(Some(record)) = reader.next_record() {
        if is_dcs(&profile, record) {
            return true;
        }
    }
    false
}

#[inline]
fn is_dcs(profile: &Profile, record: Record<'_>) -> bool {
    profile.action(record.action).is_some_and(|layout| {
        matches!(layout.operation, Operation::Create | Operation::Flush)
            && layout.words.read(Field::Type, record.payload) == Some(DCS.0)
    })
}

/// Watches a replay for dcs nodes that begin beyond what inference sees of a pipe.
pub struct LateDcs(Option<Profile>);

impl LateDcs {
    pub fn new(capture: &Capture, profile: &Profile) -> Self {
        Self((capture.is_pipe() && *profile == Profile::rel410()).then(Profile::rel410))
    }

    /// True at most once: for the first dcs record, if it came too late.
    #[inline]
    pub fn begin_at(&mut self, record: Record<'_>) -> bool {
        self.0.take_if(|profile| is_dcs(profile, record)).is_some()
            && record.offset.0 + record.payload.0.len() as u64 + 12 > PIPE_BYTES
    }
}
