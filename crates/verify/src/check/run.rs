//! Goes through the store, and gives a verdict for every capture and every set of goldens. It writes nothing.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use twox_hash::XxHash3_64;
use vpxm_base::files::{Access, FolderLock};
use vpxm_replay::{Input, Player};
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::Profile;

use super::replay::CheckJob;
use super::request::{Check, Checked};
use crate::parallel::{CAPTURES_AHEAD, map_in_order};
use crate::render::{Painter, Renderer};
use crate::store::{Entry, GoldenOptions, Snapshot, stored_profile};
use crate::verdict::{Cause, Status, Verdict};

impl Check<'_> {
    /// Checks the captures that `wanted` names, or all. One that fails does not stop the others.
    pub fn run(
        &self,
        wanted: &[String],
        mut deliver: impl FnMut(&Entry, Checked) -> Result<()>,
    ) -> Result<()> {
        let _lock = FolderLock::acquire(&self.store.golden, Access::Read, self.waiting)?;
        let all = self.store.entries()?;
        let selected = self.store.select(&all, wanted)?;
        // If every capture is external and absent, list them as skipped before failing.
        let (has_work, chosen) = (selected.ensure_captures(), selected.entries);
        if has_work.is_err() && !chosen.iter().all(|entry| entry.is_external()) {
            return has_work;
        }
        let mut dealt = 0;
        let entries = chosen.into_iter().map(|entry| {
            let snapshot =
                entry.goldens.as_deref().filter(|_| entry.fault.is_none()).map(Snapshot::read);
            let count = snapshot.iter().flatten().map(|it| it.hashes.len() as u64).sum::<u64>();
            dealt += count;
            Ok((entry, snapshot, dealt - count))
        });
        let check = |(entry, snapshot, dealt): (&'_ Entry, _, _)| {
            let mut checked = Checked { verdict: Verdict::new(&entry.name), ..Checked::default() };
            if let Err(error) = self.entry(entry, snapshot, dealt, &mut checked) {
                checked.verdict.set_error(&error);
            }
            // With another renderer's goldens, the likely mistake is in the command and not in them.
            let verdict = &mut checked.verdict;
            if verdict.status() == Status::Failed
                && !verdict.causes.contains_key(&Cause::OtherRenderer)
            {
                let is_shorter =
                    checked.drawn.as_ref().is_some_and(|it| it.frame_count < verdict.frames);
                verdict.accept = self.accept_command(entry, is_shorter || !verdict.lost.is_empty());
            }
            Ok((entry.clone(), checked))
        };
        map_in_order(self.jobs, CAPTURES_AHEAD, entries, check, |(entry, checked)| {
            deliver(&entry, checked)
        })?;
        has_work
    }

    fn entry(
        &self,
        entry: &Entry,
        snapshot: Option<Result<Snapshot>>,
        dealt: u64,
        checked: &mut Checked,
    ) -> Result<()> {
        let verdict = &mut checked.verdict;
        if let Some(fault) = &entry.fault {
            bail!("{fault}");
        }
        let Some((folder, mut snapshot)) = entry.goldens.as_deref().zip(snapshot.transpose()?)
        else {
            if !self.renderer.is_own() {
                let path = entry.capture.as_ref().expect("an entry has a capture or goldens");
                let mut player = Player::new(&Capture::open(path)?)?.keep_going(self.keep_going);
                ensure!(player.next().transpose()?.is_some(), "the capture has no frames");
            }
            verdict.problem = Some("it has no goldens".into());
            return Ok(());
        };
        let hash = XxHash3_64::oneshot(snapshot.to_string().as_bytes());
        verdict.goldens_hash = Some(format!("{hash:016x}"));
        let Some(path) = &entry.capture else {
            match snapshot.options.external {
                true => verdict.skipped = Some("the external capture is absent".into()),
                false => verdict.problem = Some("its goldens have no capture".into()),
            }
            return Ok(());
        };
        snapshot.options.keep_going |= self.keep_going;
        let GoldenOptions { settings, view, keep_going, .. } = snapshot.options;
        let capture = Capture::open(path)?;
        let profile = self.profile.map_or_else(|| stored_profile::read(folder), Profile::load)?;
        let painter = Painter {
            engine: self.engine,
            input: &Input { capture, profile, keep_going, view },
            settings,
            renderer: self.renderer,
            progress: &|frames, share| (self.progress)(&entry.name, frames, share),
        };
        let keys = snapshot.key_frames();
        CheckJob { check: self, folder, snapshot: &snapshot, keys, painter }.run(dealt, checked)
    }

    fn accept_command(&self, entry: &Entry, loses_frames: bool) -> Option<String> {
        let profile = self.profile.map(Path::to_string_lossy);
        let mut options = Vec::new();
        if entry.capture.is_none() {
            options.push("--prune");
        } else {
            options.extend(profile.iter().flat_map(|profile| ["--profile", profile]));
            match self.renderer {
                Renderer::BuiltIn => {}
                Renderer::Command(command) => options.extend(["--renderer", command.as_str()]),
                Renderer::Function(_) => return None,
            }
            options.extend(self.keep_going.then_some("--keep-going"));
            options.extend(loses_frames.then_some("--force"));
        }
        Some(self.store.bless_command(&options, &entry.name))
    }
}
