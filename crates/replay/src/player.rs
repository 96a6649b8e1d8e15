//! Reads a capture from one commit to the next.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use vpxm_base::error::{CaptureError, CaptureErrorKind};
use vpxm_infer as infer;
use vpxm_wire::capture::{ByteOffset, Capture, Reader, Record};
use vpxm_wire::protocol::{
    Command, Decoded, Decoder, DiagnosticKind, Diagnostics, NodeName, Note, Operation, Profile,
};
use vpxm_wire::scene::{Frame, Scene};

use super::mesh_prebuilder::MeshPrebuilder;

/// How far to look for the next commit. A stream buffers this much at most.
const LOOK_AHEAD_BYTES: usize = 16 << 20;

/// An iterator over a capture's frames. It ends after the first error.
pub struct Player {
    pub(super) path: PathBuf,
    reader: Reader,
    state: Checkpoint,
    late_dcs: infer::LateDcs,
    prebuilder: MeshPrebuilder,
    skipped_damage: Vec<ByteOffset>,
    is_finished: bool,
}

/// A player's state between two records, from which another can go on.
#[derive(Clone)]
pub struct Checkpoint {
    position: ByteOffset,
    decoder: Decoder,
    scene: Scene,
    diagnostics: Diagnostics,
    keep_going: bool,
    view: Option<NodeName>,
    /// Set by [`Note::SkipOversized`].
    skips_oversized: bool,
}

impl Checkpoint {
    /// The frames before it.
    pub fn frame_count(&self) -> u64 {
        self.scene.frame_count()
    }
}

impl Player {
    /// Plays a capture under the profile that it names, or else one inferred from it.
    pub fn new(capture: &Capture) -> Result<Self> {
        Self::with_profile(capture, infer::choose_profile(capture)?.profile)
    }

    /// Plays a capture under the given profile.
    pub fn with_profile(capture: &Capture, profile: Profile) -> Result<Self> {
        let diagnostics = profile.diagnostics();
        let (decoder, scene) = (Decoder::new(profile.clone()), Scene::new(profile));
        Self::resume(
            capture,
            Checkpoint {
                position: ByteOffset(0),
                decoder,
                scene,
                diagnostics,
                keep_going: false,
                view: None,
                skips_oversized: false,
            },
        )
    }

    /// Skips damage and uploads that are past a limit, and lists each loss in the diagnostics.
    pub fn keep_going(mut self, keep_going: bool) -> Self {
        self.state.keep_going = keep_going;
        self
    }

    /// Draws the view node of this name, in place of the one that each frame chooses.
    /// Rendering a frame that has no such view is an error.
    pub fn view(mut self, name: Option<u32>) -> Self {
        self.state.view = name.map(NodeName);
        self
    }

    /// What has been passed over or put right so far.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.state.diagnostics
    }
}

impl Player {
    #[doc(hidden)]
    pub fn resume(capture: &Capture, state: Checkpoint) -> Result<Self> {
        let mut reader = capture.reader()?;
        reader.skip_to(state.position);
        ensure!(
            reader.position() == state.position,
            "{} ends before byte {}",
            capture.path().display(),
            state.position
        );
        Ok(Self {
            path: capture.path().into(),
            reader,
            late_dcs: infer::LateDcs::new(capture, state.decoder.profile()),
            state,
            prebuilder: MeshPrebuilder::default(),
            skipped_damage: Vec::new(),
            is_finished: false,
        })
    }

    /// Costs time in proportion to the scene's nodes.
    #[doc(hidden)]
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { position: self.reader.position(), ..self.state.clone() }
    }

    #[doc(hidden)]
    pub fn profile(&self) -> &Profile {
        self.state.decoder.profile()
    }

    #[doc(hidden)]
    pub fn decoder(&self) -> &Decoder {
        &self.state.decoder
    }

    #[doc(hidden)]
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// Where each stretch of damage that this player has met begins.
    #[doc(hidden)]
    pub fn skipped_damage(&self) -> &[ByteOffset] {
        &self.skipped_damage
    }

    /// The commits so far.
    #[doc(hidden)]
    pub fn frame_count(&self) -> u64 {
        self.state.scene.frame_count()
    }

    /// The scene as it stands. `offset` is that of the commit just read, or else the position.
    #[doc(hidden)]
    pub fn frame(&self, offset: ByteOffset) -> Frame {
        Frame { wanted_view: self.state.view, ..self.state.scene.frame(offset) }
    }

    /// Reads on to the capture's end, and gives the scene as it stands there.
    #[doc(hidden)]
    pub fn final_frame(&mut self) -> Result<Frame> {
        while self.advance()?.is_some() {}
        Ok(self.frame(self.reader.position()))
    }

    /// Whether another commit is sure to come, judged by the records' headers alone.
    pub(super) fn sees_next_commit(&mut self) -> bool {
        let profile = self.state.decoder.profile();
        self.reader.comes_within(LOOK_AHEAD_BYTES, |record| {
            let layout = profile.action(record.action).filter(|it| it.variants.is_none());
            layout.is_some_and(|it| it.operation == Operation::Commit)
        })
    }

    /// Reads up to the next commit and returns its offset, or `None` at the end.
    #[doc(hidden)]
    pub fn advance(&mut self) -> Result<Option<ByteOffset>> {
        self.advance_watching(|_, _| {})
    }

    /// As [`Self::advance`], showing each record to `watch` before it is applied.
    #[doc(hidden)]
    pub fn advance_watching(
        &mut self,
        watch: impl FnMut(Record<'_>, &Decoded<'_>),
    ) -> Result<Option<ByteOffset>> {
        let commit = self.read_to_commit(watch);
        self.prebuilder.end_frame();
        commit
    }

    fn read_to_commit(
        &mut self,
        mut watch: impl FnMut(Record<'_>, &Decoded<'_>),
    ) -> Result<Option<ByteOffset>> {
        let Checkpoint { decoder, scene, diagnostics, keep_going, skips_oversized, .. } =
            &mut self.state;
        while !self.is_finished {
            let failure = match self.reader.next_record() {
                Ok(Some(record)) => {
                    let mut decoded = Decoded::default();
                    decoder.decode_into(record, diagnostics, &mut decoded);
                    watch(record, &decoded);
                    if self.late_dcs.begin_at(record) {
                        diagnostics.add(DiagnosticKind::LateDcs, record.offset);
                    }
                    *skips_oversized |=
                        matches!(decoded.command, Command::Note(Note::SkipOversized));
                    let is_commit = matches!(decoded.command, Command::Commit);
                    match scene.apply(&mut decoded, record.offset, diagnostics) {
                        Ok(_) if is_commit => return Ok(Some(record.offset)),
                        Ok(new_mesh) => {
                            new_mesh.inspect(|mesh| self.prebuilder.add(mesh));
                            if let Some(init) = scene.take_restart() {
                                decoder.forget_before(init, diagnostics);
                            }
                            scene.fault().map(|it| ((CaptureErrorKind::Damaged, None), it.into()))
                        }
                        Err(error) if *keep_going || *skips_oversized => {
                            diagnostics.add(
                                DiagnosticKind::Lost(format!("{error}; it was skipped")),
                                error.offset,
                            );
                            None
                        }
                        Err(error) => Some((
                            (CaptureErrorKind::PastLimit, Some(error.offset)),
                            error.to_string(),
                        )),
                    }
                }
                Ok(None) => {
                    self.is_finished = true;
                    match self.reader.cut() {
                        Some(offset) => diagnostics.add(DiagnosticKind::Cut, offset),
                        None => decoder.abandon_uploads(diagnostics),
                    }
                    None
                }
                Err(damage) => {
                    self.skipped_damage.extend(damage.skippable_at());
                    let skipped =
                        decoder.skip_damage(&mut self.reader, &damage, *keep_going, diagnostics);
                    skipped.err().map(|text| (damage.classify(), text))
                }
            };
            if let Some(((kind, offset), text)) = failure {
                self.is_finished = true;
                scene.finish(&decoder.refreshes());
                let message = format!("{}: {text}", self.path.display());
                return Err(CaptureError { kind, offset: offset.map(|it| it.0), message }.into());
            }
        }
        scene.finish(&decoder.refreshes());
        Ok(None)
    }
}

impl Iterator for Player {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Result<Frame>> {
        Some(self.advance().transpose()?.map(|offset| self.frame(offset)))
    }
}
