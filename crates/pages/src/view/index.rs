//! What is known of the capture so far, and the checkpoints from which any frame is near.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use vpxm_replay::{Checkpoint, Player};
use vpxm_wire::capture::{ByteOffset, Capture};
use vpxm_wire::protocol::Profile;
use vpxm_wire::scene::Frame;

/// A seek decodes about this much at most, which takes a few milliseconds.
const FIRST_STRIDE: u64 = 1 << 20;
/// Past this many, every other one goes and the stride doubles.
const MAX_CHECKPOINTS: usize = 512;

/// What the page is told of the indexing.
#[derive(Clone, Default, Serialize)]
pub struct CaptureStatus {
    /// Goes up whenever the capture is read again from its start.
    pub epoch: u64,
    /// How often a followed file has been truncated or replaced.
    pub restarts: u64,
    pub frames: u64,
    /// Of the latest frame.
    pub frame_rate: f64,
    /// Whether the frames are draw lists, whose offsets are in another capture.
    pub is_decoded: bool,
    pub bytes: u64,
    pub bytes_indexed: u64,
    /// Whether every frame that there is has been reached.
    pub is_indexed: bool,
    pub profile: String,
    /// Why the profile's file, as last saved, is not in force.
    pub profile_error: Option<String>,
    pub remark: Option<String>,
    pub problem: Option<String>,
    /// Where the capture ends within a record. This is also among the diagnostics.
    pub cut: Option<String>,
    pub diagnostics: Vec<String>,
}

#[derive(Default)]
pub struct Index {
    pub status: CaptureStatus,
    /// A newer version of the profile, with which the indexing must start over.
    pub saved_profile: Option<Profile>,
    /// Holds at least `status.frames` frames.
    pub capture: Option<Arc<Capture>>,
    /// Where each frame's last record begins, for as long as that is known.
    pub commits: Vec<ByteOffset>,
    /// In order. Each but the first lies just after a commit.
    marks: Vec<(ByteOffset, Arc<Checkpoint>)>,
    stride: u64,
}

/// A place to play from, which needs no lock.
pub struct Start {
    pub epoch: u64,
    /// How many frames a player from here can reach.
    pub frames: u64,
    pub checkpoint: Arc<Checkpoint>,
    pub capture: Arc<Capture>,
}

impl Start {
    pub fn player(&self) -> Result<Player> {
        Player::resume(&self.capture, Checkpoint::clone(&self.checkpoint))
    }
}

impl Index {
    /// Forgets every frame. `player` stands at the first byte.
    pub fn start_over(&mut self, player: &Player) {
        self.marks = vec![(ByteOffset(0), Arc::new(player.checkpoint()))];
        self.stride = FIRST_STRIDE;
        self.status.epoch += 1;
        self.status.frames = 0;
        self.commits.clear();
        self.status.diagnostics.clear();
        (self.status.cut, self.status.problem) = (None, None);
        self.status.profile = player.profile().name().into();
    }

    /// A frame may be added again, as a capture that has grown is read on from its last checkpoint.
    pub fn add(&mut self, frame: &Frame) {
        if frame.number.0 == self.commits.len() as u64 {
            self.commits.extend(frame.commit_record());
        }
        let status = &mut self.status;
        (status.frames, status.bytes_indexed) =
            (status.frames.max(frame.number.0 + 1), frame.offset.0);
        (status.frame_rate, status.is_decoded) = (frame.frame_rate(), frame.is_decoded());
    }

    /// Keeps a checkpoint if one is due. It keeps about `weight` bytes alive, so large ones are spaced farther apart.
    pub fn offer(&mut self, player: &Player, weight: u64) {
        let position = player.reader().position();
        let last = self.marks.last().map_or(0, |(position, _)| position.0);
        if position.0 < last + self.stride.max(weight * 8) {
            return;
        }
        if self.marks.len() == MAX_CHECKPOINTS {
            self.marks = self.marks.drain(..).step_by(2).collect();
            self.stride *= 2;
        }
        self.marks.push((position, Arc::new(player.checkpoint())));
    }

    pub fn before_frame(&self, frame: u64) -> Result<Start> {
        let frames = self.status.frames;
        ensure!(frame < frames, "there is no frame {frame} among the {frames} read so far");
        self.start(frame)
    }

    /// The last checkpoint before a frame, which need not have been read yet.
    pub fn start(&self, frame: u64) -> Result<Start> {
        let before = self.marks.partition_point(|(_, mark)| mark.frame_count() <= frame);
        let parts = self.marks[..before].last().zip(self.capture.clone());
        let ((_, checkpoint), capture) = parts.context("nothing has been read yet")?;
        let (epoch, frames) = (self.status.epoch, self.status.frames);
        Ok(Start { epoch, frames, checkpoint: checkpoint.clone(), capture })
    }
}

/// The index, as the indexing thread and the server share it.
#[derive(Clone, Default)]
pub struct SharedIndex(Arc<std::sync::Mutex<Index>>);

impl SharedIndex {
    pub fn lock(&self) -> std::sync::MutexGuard<'_, Index> {
        self.0.lock().expect("no panic while locked")
    }
}
