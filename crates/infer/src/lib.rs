//! Choosing the profile that a capture is read with.
//!
//! Inference is a pass of its own. It keeps a [`sample`] of the records, proposes candidates from the profile
//! language's constructs, and gives each a [`score`], which alone decides what is applied and what is a doubt.
//! The findings are written as TOML, so that what replay uses and what `vpxm infer` prints cannot differ.

mod actions;
mod census;
mod draft;
mod entries;
mod floats;
mod graph;
mod hints;
mod links;
mod matrix;
mod operations;
mod pairs;
mod place;
mod placement;
mod sample;
mod score;
mod study;
mod timeline;
mod topology;
mod vertex;
mod writing;

use anyhow::Result;
pub use study::{Choice, Inference, Study};
use vpxm_wire::capture::{Action, Capture, Record};
use vpxm_wire::protocol::{Profile, profile_named_by};

/// How much of a pipe inference sees, as all of that must be kept for replay.
pub const PIPE_BYTES: u64 = 16 << 20;

/// The profile that the capture names, or else `rel410` with whatever the capture's structure proves.
pub fn choose_profile(capture: &Capture) -> Result<Choice> {
    if let Some(profile) = profile_named_by(capture)? {
        return Ok(Choice { profile, remark: None });
    }
    // This touches only the framing and a word of each create and flush: all that a flat capture pays.
    let mut reader = capture.preview(PIPE_BYTES)?;
    if !std::iter::from_fn(|| reader.next_record().ok()?.map(is_about_dcs)).any(|it| it) {
        return Ok(Choice { profile: Profile::rel410(), remark: None });
    }
    let (mut reader, mut study) = (capture.preview(PIPE_BYTES)?, Study::default());
    // Damage is for replay to report.
    while let (false, Ok(Some(record))) = (study.is_settled(), reader.next_record()) {
        study.observe(record);
    }
    let is_cut_off = !study.is_settled() && reader.total_bytes() == Some(PIPE_BYTES);
    let mut choice = study.choice(capture.path());
    if let (true, Some(remark)) = (capture.is_pipe() && is_cut_off, &mut choice.remark) {
        *remark += &format!(" (inference saw only the pipe's first {} MiB)", PIPE_BYTES >> 20);
    }
    Ok(choice)
}

/// Whether it is a create or a flush of type 5, as `rel410` has them.
#[inline]
fn is_about_dcs(Record { action, payload, .. }: Record<'_>) -> bool {
    let has_type = |word| payload.word(word) == Some(5);
    (action == Action(1) && has_type(0)) || (action == Action(3) && has_type(1))
}

/// Watches a replay for dcs nodes that begin beyond what inference sees of a pipe.
pub struct LateDcs {
    is_watching: bool,
}

impl LateDcs {
    pub fn new(capture: &Capture, profile: &Profile) -> Self {
        Self { is_watching: capture.is_pipe() && *profile == Profile::rel410() }
    }

    /// True at most once: for the first dcs record, if it came too late.
    #[inline]
    pub fn begin_at(&mut self, record: Record<'_>) -> bool {
        let is_first = self.is_watching && is_about_dcs(record);
        self.is_watching &= !is_first;
        is_first && record.end().0 > PIPE_BYTES
    }
}
