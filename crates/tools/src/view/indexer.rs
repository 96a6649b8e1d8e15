//! Plays the capture through once, and again from its last checkpoint whenever it has grown.
//! A new profile starts it over.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use vpxm_infer::Choice;
use vpxm_replay::{Player, ProfileTracker};
use vpxm_wire::capture::{Capture, Extent, SpooledCapture};
use vpxm_wire::protocol::{DiagnosticKind, Profile};

use super::event::{Event, Notify};
use super::index::SharedIndex;

const POLL: Duration = Duration::from_millis(15);
/// What a checkpoint copies for each node.
const BYTES_PER_NODE: u64 = 64;

pub struct Indexer {
    pub capture: SpooledCapture,
    pub index: SharedIndex,
    pub given_profile: Option<Profile>,
    pub keep_going: bool,
    pub view: Option<u32>,
    /// Each later version of the given profile.
    pub edits: Option<Receiver<Profile>>,
    pub notify: Notify,
}

/// How far the work has got.
struct Progress {
    indexed: Option<Extent>,
    inferred: Option<Extent>,
    profile: ProfileTracker,
    has_remarked: bool,
    /// A newer version of the given profile, with which the work must start over.
    edit: Option<Profile>,
}

impl Indexer {
    /// Returns once the capture is whole and indexed, and the profile cannot change.
    pub fn run(mut self) {
        loop {
            let edit = self.index_all().or_else(|| self.edits.as_ref()?.recv().ok());
            let Some(profile) = edit else { return };
            self.given_profile = Some(profile);
        }
    }

    /// Stops early for an edited profile, and returns that.
    fn index_all(&self) -> Option<Profile> {
        let mut progress = self.no_progress();
        while !self.is_edited(&mut progress) {
            let started = Instant::now();
            match self.step(&mut progress) {
                Ok(false) => thread::sleep(POLL.max(started.elapsed().min(POLL * 4))),
                Ok(true) => break,
                Err(error) => {
                    self.report(Some(format!("{error:#}")));
                    self.index.lock().status.is_indexed = true;
                    if !self.index.lock().status.is_following {
                        break;
                    }
                    thread::sleep(POLL * 16);
                }
            }
        }
        progress.edit
    }

    fn no_progress(&self) -> Progress {
        let profile = ProfileTracker::new(self.given_profile.clone());
        Progress { indexed: None, inferred: None, profile, has_remarked: false, edit: None }
    }

    fn is_edited(&self, progress: &mut Progress) -> bool {
        let newest = self.edits.iter().flat_map(Receiver::try_iter).last();
        progress.edit = newest.or(progress.edit.take());
        progress.edit.is_some()
    }

    /// Returns whether nothing more can come.
    fn step(&self, progress: &mut Progress) -> Result<bool> {
        let (capture, extent) = self.capture.snapshot()?;
        if progress.indexed.as_ref().is_some_and(|before| before.restarts != extent.restarts) {
            (self.notify)(Event::Remark(
                "the file was truncated or replaced, so the viewer started over",
            ));
            *progress = self.no_progress();
        }
        let is_due = progress.profile.delay().is_zero();
        if progress.inferred.as_ref() != Some(&extent) && (is_due || extent.is_whole) {
            self.choose(&capture, &extent, progress)?;
            progress.inferred = Some(extent.clone());
        }
        if progress.indexed.as_ref() != Some(&extent) {
            self.read_on(capture, &extent, progress)?;
            progress.indexed = Some(extent.clone());
        }
        Ok(extent.is_whole)
    }

    /// A capture that grows may call for another profile. Every frame is then read again with that.
    fn choose(
        &self,
        capture: &Arc<Capture>,
        extent: &Extent,
        progress: &mut Progress,
    ) -> Result<()> {
        let (Choice { profile, remark }, is_new) = progress.profile.choose(capture)?;
        let mut index = self.index.lock();
        if is_new {
            let player = Player::with_profile(capture, profile)?;
            index.start_over(&player.keep_going(self.keep_going).view(self.view));
            index.capture = Some(capture.clone());
            (index.status.is_indexed, index.status.restarts) = (false, extent.restarts);
            (progress.indexed, progress.has_remarked) = (None, false);
        }
        if let Some(remark) = remark.as_ref().filter(|_| !progress.has_remarked) {
            (self.notify)(Event::Remark(remark));
            progress.has_remarked = true;
        }
        index.status.remark = remark;
        Ok(())
    }

    fn read_on(
        &self,
        capture: Arc<Capture>,
        extent: &Extent,
        progress: &mut Progress,
    ) -> Result<()> {
        let start = {
            let mut index = self.index.lock();
            (index.capture, index.status.bytes) = (Some(capture), extent.bytes);
            index.last()?
        };
        let mut player = start.player()?;
        let mut frame_start = player.reader().position().0;
        let damage = loop {
            if self.is_edited(progress) {
                return Ok(());
            }
            let commit = match player.advance() {
                Ok(Some(commit)) => commit,
                ended => break ended.err(),
            };
            // A checkpoint keeps replaced meshes alive. The frame's bytes are an estimate of their size.
            let nodes = player.frame(commit).nodes.slot_count() as u64;
            let weight = (commit.0 - frame_start).max(nodes * BYTES_PER_NODE);
            frame_start = commit.0;
            let mut index = self.index.lock();
            index.offer(&player, weight);
            index.status.frames = index.status.frames.max(player.frame_count());
            index.status.bytes_indexed = commit.0;
        };

        // The end of a file that is still being written is not damage.
        let is_passing = |kind: &DiagnosticKind| {
            !extent.is_whole
                && matches!(kind, DiagnosticKind::Cut | DiagnosticKind::UnfinishedUpload)
        };
        let doubts = player.diagnostics().doubts_where(|kind| !is_passing(kind));
        let cut = player
            .diagnostics()
            .doubts_where(|kind| *kind == DiagnosticKind::Cut && !is_passing(kind))
            .pop();
        let is_following = self.index.lock().status.is_following;
        let damage = damage.filter(|_| extent.is_whole || (is_following && extent.bytes >= 4));
        self.report(extent.failure.clone().or(damage.map(|error| format!("{error:#}"))));
        let status = &mut self.index.lock().status;
        (status.diagnostics, status.cut) = (doubts, cut);
        status.is_indexed = extent.is_whole || is_following;
        Ok(())
    }

    fn report(&self, problem: Option<String>) {
        let before = std::mem::replace(&mut self.index.lock().status.problem, problem.clone());
        if let (None, Some(problem)) = (before, problem) {
            (self.notify)(Event::Problem(&problem));
        }
    }
}
