//! What a capture holds, and how much of it is understood. One pass, which goes on past damage.

mod coverage;
mod names;
mod words;

use anyhow::{Result, bail};
pub use coverage::{ActionRow, Share, TypeRow};
pub use names::MissingNodes;
use serde::Serialize;
use vpxm_replay::Player;
use vpxm_wire::capture::{ByteOffset, Capture};
pub use vpxm_wire::protocol::Subject;
use vpxm_wire::protocol::{Command, DiagnosticKind, Fields, Note, Profile};
use vpxm_wire::scene::{Frame, FrameNumber};
pub use words::{Likely, WordRow, WordTable};

use self::coverage::Coverage;
use self::names::Names;
use self::words::WordSurvey;
use super::{NamedValues, NodeTitle};

/// Counting a frame's triangles costs far more than decoding it, so only some frames are sampled:
/// those whose count is a power of two, and one in every so many bytes.
const SAMPLE_BYTES: u64 = 8 << 20;
const MAX_REMARKS: usize = 8;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// Decompressed.
    pub bytes: u64,
    pub records: u64,
    pub frames: u64,
    pub profile: String,
    /// The first init's arguments.
    pub init: Option<String>,
    /// Our own notes, such as where a trimmed capture came from.
    pub remarks: Vec<String>,
    /// Nodes at the end of the capture.
    pub nodes: usize,
    /// The scene at the end of the capture.
    pub end: Option<SceneFacts>,
    /// Of the frames sampled, the first with the most triangles.
    pub fullest: Option<SceneFacts>,
    /// Of all payload bytes.
    pub coverage: Share,
    pub actions: Vec<ActionRow>,
    pub types: Vec<TypeRow>,
    /// Nodes that are referred to, but never created, flushed or uploaded.
    pub missing: MissingNodes,
    pub diagnostics: Vec<String>,
    /// What stops a replay, and what was skipped to get past it.
    pub errors: Vec<String>,
    /// Empty unless asked for.
    pub words: Vec<WordTable>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SceneFacts {
    pub frame: FrameNumber,
    /// With each instance counted, in view or not.
    pub triangles: u64,
    pub draws: usize,
    /// Geogroups that no dcs leads to, under a profile that places them.
    pub unplaced: usize,
    /// `None` for the default view.
    pub view_node: Option<NodeTitle>,
    pub view: NamedValues,
}

impl Summary {
    /// Fails only if not one record can be read.
    pub fn of(capture: &Capture, profile: &Profile, with_words: bool) -> Result<Self> {
        let mut player = Player::with_profile(capture, profile.clone())?.keep_going(true);
        let mut summary = Self { profile: profile.name().into(), ..Self::default() };
        let (mut coverage, mut names) = (Coverage::new(profile), Names::default());
        let mut words = with_words.then(|| WordSurvey::new(profile));
        let (mut refusal, mut next_sample) = (None, SAMPLE_BYTES);
        let failure = loop {
            let step = player.advance_watching(|record, decoded| {
                summary.note(&decoded.command);
                coverage.add(record, decoded);
                decoded.commands().for_each(|command| names.add(record.offset, command));
                words.iter_mut().for_each(|words| words.add(record, decoded));
            });
            let offset = match step {
                Ok(Some(offset)) => offset,
                Ok(None) => break None,
                Err(error) => break Some(error),
            };
            let is_due = player.frame_count().is_power_of_two() || offset.0 >= next_sample;
            if is_due && refusal.is_none() {
                next_sample = offset.0 + SAMPLE_BYTES;
                refusal = summary.sample(&player.frame(offset)).err();
            }
        };
        let is_loss = |kind: &DiagnosticKind| matches!(kind, DiagnosticKind::Lost(_));
        summary.errors = player.diagnostics().doubts_about(capture.path(), is_loss);
        summary.diagnostics =
            player.diagnostics().doubts_about(capture.path(), |kind| !is_loss(kind));
        if summary.records == 0 {
            failure.map_or(Ok(()), Err)?;
            let cause = summary.errors.iter().chain(&summary.diagnostics).next();
            let cause = cause.map_or("the capture has no records", String::as_str);
            bail!("{}: {cause}", capture.path().display());
        }
        let ByteOffset(bytes) = player.reader().position();
        let end = player.frame(ByteOffset(bytes));
        match SceneFacts::of(&end) {
            Ok(facts) => summary.end = Some(facts),
            Err(error) => _ = refusal.get_or_insert(error),
        }
        summary.errors.extend(refusal.into_iter().chain(failure).map(|error| format!("{error:#}")));
        let (actions, types, coverage) = coverage.rows(&end, &names, player.diagnostics());
        Ok(Self {
            bytes,
            frames: player.frame_count(),
            nodes: end.nodes.iter().filter(|(_, node)| node.exists()).count(),
            coverage,
            actions,
            types,
            missing: names.missing(),
            words: words.map_or_else(Vec::new, |words| words.tables(&names, player.diagnostics())),
            ..summary
        })
    }

    #[inline]
    fn note(&mut self, command: &Command<'_>) {
        self.records += 1;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match *command {
            Command::Init(arguments) if self.init.is_none() => self.init = Some(text(arguments)),
            Command::Note(Note::Remark(remark)) if self.remarks.len() < MAX_REMARKS => {
                self.remarks.push(text(remark))
            }
            _ => {}
        }
    }

    fn sample(&mut self, frame: &Frame) -> Result<()> {
        let facts = SceneFacts::of(frame)?;
        if self.fullest.as_ref().is_none_or(|fullest| facts.triangles > fullest.triangles) {
            self.fullest = Some(facts);
        }
        Ok(())
    }
}

impl SceneFacts {
    fn of(frame: &Frame) -> Result<Self> {
        let list = frame.draw_list()?;
        Ok(Self {
            frame: frame.number,
            triangles: list.scene.triangle_count(),
            draws: list.sources.len(),
            unplaced: frame.unplaced().count(),
            view_node: frame.view_node.map(|slot| NodeTitle::of(&frame.nodes[slot])),
            view: NamedValues::in_effect(&Fields::View(frame.view.into())),
        })
    }
}
