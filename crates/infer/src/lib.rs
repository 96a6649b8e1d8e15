//! Choosing the profile that a capture is read with.
//!
//! Inference is a pass of its own. It keeps a [`sample`] of the records, proposes candidates from the profile
//! language's constructs, and judges each by how much of the sample it explains. The [`findings`] are written
//! as TOML, so that what replay uses by default and what `vpxm infer` prints cannot differ.
//!
//! | Question | Proposed and judged in |
//! |---|---|
//! | Where is the matrix? | [`matrix`] |
//! | What does an action do? | [`actions`], [`pairs`] |
//! | Which node is whose child? | [`links`], [`graph`], over a [`timeline`] |
//! | How do vertices make triangles? | [`vertex`], [`topology`] |

mod actions;
mod census;
mod draft;
mod entries;
mod findings;
mod graph;
mod hints;
mod links;
mod matrix;
mod pairs;
mod placement;
mod sample;
mod study;
mod timeline;
mod topology;
mod vertex;
mod writing;

use anyhow::Result;
pub use study::Inference;
pub use study::{Choice, Study};
use vpxm_wire::capture::{Action, Capture, Reader, Record};
use vpxm_wire::protocol::{Field, NodeType, Operation, Profile, Role, profile_named_by};

/// How much of a pipe inference sees, as all of that must be kept for replay.
pub const PIPE_BYTES: u64 = 16 << 20;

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
    let mut choice = study.choice(capture.path());
    if let (true, Some(remark)) = (is_cut_off, &mut choice.remark) {
        *remark += &format!(" (inference saw only the pipe's first {} MiB)", PIPE_BYTES >> 20);
    }
    Ok(choice)
}

/// Touches only the framing and a word of each create and flush: all that a flat capture pays.
fn has_dcs(mut reader: Reader) -> bool {
    let detector = DcsDetector::new();
    while let Ok(Some(record)) = reader.next_record() {
        if detector.is_in(record) {
            return true;
        }
    }
    false
}

/// What marks a record as being about a dcs, under `rel410`.
struct DcsDetector {
    kind: NodeType,
    /// The create and the flush, each with the word that holds its type.
    actions: [(Action, usize); 2],
}

impl DcsDetector {
    fn new() -> Self {
        let profile = Profile::rel410();
        let dcs = profile.node_types().find(|layout| layout.role == Some(Role::Dcs));
        let action = |operation| {
            let layout = profile.actions().find(|layout| layout.operation == operation)?;
            Some((layout.action, layout.words.get(Field::Type)?))
        };
        let actions =
            [Operation::Create, Operation::Flush].map(|it| action(it).expect("rel410 has it"));
        Self { kind: dcs.expect("rel410 has a dcs").kind, actions }
    }

    #[inline]
    fn is_in(&self, record: Record<'_>) -> bool {
        let holds = |&(action, word): &(Action, usize)| {
            action == record.action && record.payload.word(word) == Some(self.kind.0)
        };
        self.actions.iter().any(holds)
    }
}

/// Watches a replay for dcs nodes that begin beyond what inference sees of a pipe.
pub struct LateDcs(Option<DcsDetector>);

impl LateDcs {
    pub fn new(capture: &Capture, profile: &Profile) -> Self {
        Self((capture.is_pipe() && *profile == Profile::rel410()).then(DcsDetector::new))
    }

    /// True at most once: for the first dcs record, if it came too late.
    #[inline]
    pub fn begin_at(&mut self, record: Record<'_>) -> bool {
        self.0.take_if(|detector| detector.is_in(record)).is_some() && record.end().0 > PIPE_BYTES
    }
}
