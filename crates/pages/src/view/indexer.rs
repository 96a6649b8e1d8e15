//! Plays the capture through once, and again from its last checkpoint whenever it has grown.
//! A new profile starts it over.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use vpxm_infer::Choice;
use vpxm_replay::{Player, ProfileTracker};
use vpxm_wire::capture::{Capture, Extent, SpooledCapture};
use vpxm_wire::protocol::{DiagnosticKind, Profile};

use super::index::SharedIndex;
use super::source::FrameSource;

const POLL: Duration = Duration::from_millis(15);
/// What a checkpoint copies for each node.
const BYTES_PER_NODE: u64 = 64;

pub struct Indexer {
    pub capture: SpooledCapture,
    pub index: SharedIndex,
    pub source: FrameSource,
    pub terminal: Terminal,
}

/// Where messages go, besides the page.
#[derive(Clone, Copy)]
pub struct Terminal {
    pub note: fn(&str),
    pub warning: fn(&str),
}

/// How far one reading of the capture has got.
struct Pass {
    indexed: Option<Extent>,
    inferred: Option<Extent>,
    given: Option<Profile>,
    profile: ProfileTracker,
    has_remarked: bool,
}

impl Pass {
    fn new(given: Option<Profile>) -> Self {
        let profile = ProfileTracker::new(given.clone());
        Self { indexed: None, inferred: None, given, profile, has_remarked: false }
    }
}

impl Indexer {
    pub fn run(self, profile: Option<Profile>) -> ! {
        let (mut pass, mut is_done) = (Pass::new(profile), false);
        loop {
            if let Some(profile) = self.index.lock().saved_profile.take() {
                (pass, is_done) = (Pass::new(Some(profile)), false);
            }
            let started = Instant::now();
            is_done = is_done
                || self.step(&mut pass).unwrap_or_else(|error| {
                    self.report(Some(format!("{error:#}")));
                    self.index.lock().status.is_indexed = true;
                    thread::sleep(POLL * 16);
                    !self.source.follow
                });
            thread::sleep(started.elapsed().clamp(POLL, POLL * 4));
        }
    }

    /// Returns whether nothing more can come.
    fn step(&self, pass: &mut Pass) -> Result<bool> {
        let (capture, extent) = self.capture.snapshot()?;
        if pass.indexed.as_ref().is_some_and(|before| before.restarts != extent.restarts) {
            (self.terminal.note)("the file was truncated or replaced, so the viewer started over");
            *pass = Pass::new(pass.given.take());
        }
        let is_due = pass.profile.delay().is_zero();
        if pass.inferred.as_ref() != Some(&extent) && (is_due || extent.is_whole) {
            self.choose(&capture, &extent, pass)?;
            pass.inferred = Some(extent.clone());
        }
        if pass.indexed.as_ref() != Some(&extent) {
            self.read_on(capture, &extent)?;
            pass.indexed = Some(extent.clone());
        }
        Ok(extent.is_whole)
    }

    /// A capture that grows may call for another profile. Every frame is then read again with that.
    fn choose(&self, capture: &Arc<Capture>, extent: &Extent, pass: &mut Pass) -> Result<()> {
        let (Choice { profile, remark }, is_new) = pass.profile.choose(capture)?;
        let mut index = self.index.lock();
        if is_new {
            let player = Player::with_profile(capture, profile)?;
            index.start_over(&player.keep_going(self.source.keep_going).view(self.source.view));
            index.capture = Some(capture.clone());
            (index.status.is_indexed, index.status.restarts) = (false, extent.restarts);
            (pass.indexed, pass.has_remarked) = (None, false);
        }
        if let Some(remark) = remark.as_ref().filter(|_| !pass.has_remarked) {
            (self.terminal.note)(remark);
            pass.has_remarked = true;
        }
        index.status.remark = remark;
        Ok(())
    }

    fn read_on(&self, capture: Arc<Capture>, extent: &Extent) -> Result<()> {
        let name = capture.path().to_owned();
        let start = {
            let mut index = self.index.lock();
            (index.capture, index.status.bytes) = (Some(capture), extent.bytes);
            index.start(u64::MAX)?
        };
        let mut player = start.player()?;
        let mut frame_start = player.reader().position().0;
        let damage = loop {
            let commit = match player.advance() {
                Ok(Some(commit)) => commit,
                ended => break ended.err(),
            };
            // A checkpoint keeps replaced meshes alive. The frame's bytes are an estimate of their size.
            let frame = player.frame(commit);
            let weight =
                (commit.0 - frame_start).max(frame.nodes.slot_count() as u64 * BYTES_PER_NODE);
            frame_start = commit.0;
            let mut index = self.index.lock();
            index.offer(&player, weight);
            index.add(&frame);
            if index.saved_profile.is_some() {
                return Ok(());
            }
        };

        // The end of a file that is still being written is not damage.
        let is_passing = |kind: &DiagnosticKind| {
            !extent.is_whole
                && matches!(kind, DiagnosticKind::Cut | DiagnosticKind::UnfinishedUpload)
        };
        let doubts = player.diagnostics().doubts_about(&name, |kind| !is_passing(kind));
        let cut = player
            .diagnostics()
            .doubts_about(&name, |kind| *kind == DiagnosticKind::Cut && !is_passing(kind))
            .pop();
        let is_following = self.source.follow;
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
            (self.terminal.warning)(&problem);
        }
    }
}
