//! Goes through the store, and gives a verdict for every capture and every set of goldens. It writes nothing.

use anyhow::{Error, Result, bail, ensure};
use vpxm_base::files::{Access, FolderLock};
use vpxm_replay::{FrameSet, Input};
use vpxm_wire::protocol::Profile;

use super::replay::CheckJob;
use super::request::{Check, Checked};
use crate::bless::fresh_profile;
use crate::parallel::{CAPTURES_AHEAD, map_in_order};
use crate::render::{Painter, program_options};
use crate::store::{Entry, GoldenOptions, Selected, Snapshot, stored_profile};
use crate::verdict::{Invocations, Objection, Status, Verdict};

impl Check<'_> {
    /// Checks the captures that `wanted` names, or all. One that fails does not stop the others.
    pub fn run(
        &self,
        wanted: &[String],
        mut deliver: impl FnMut(&Entry, Checked) -> Result<()>,
    ) -> Result<()> {
        let _lock = FolderLock::acquire(&self.store.golden, Access::Read, self.waiting)?;
        let all = self.store.entries()?;
        let Selected { entries: chosen, has_captures } = self.store.select(&all, wanted)?;
        // If every capture is external and absent, list them as skipped before failing.
        if has_captures.is_err() && !chosen.iter().all(|entry| entry.is_external()) {
            return has_captures;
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
            self.advise(entry, &mut checked.verdict);
            Ok((entry.clone(), checked))
        };
        map_in_order(self.jobs, CAPTURES_AHEAD, entries, check, |(entry, checked)| {
            deliver(&entry, checked)
        })?;
        has_captures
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
        let snapshot = snapshot.transpose()?;
        verdict.goldens_hash = snapshot.as_ref().map(Snapshot::fingerprint);
        verdict.problem = snapshot.is_none().then(|| "it has no goldens".into());
        let mut snapshot = snapshot.unwrap_or_else(|| {
            verdict
                .notes
                .extend(self.new.unusual().map(|it| format!("its settings would be {it}")));
            Snapshot { options: self.new.clone(), ..Snapshot::default() }
        });
        let Some(path) = &entry.capture else {
            match snapshot.options.external {
                true => verdict.skipped = Some("the external capture is absent".into()),
                false => verdict.problem = Some("its goldens have no capture".into()),
            }
            return Ok(());
        };
        snapshot.options.keep_going |= self.keep_going;
        let options = GoldenOptions {
            own_renderer: self.renderer.is_own(),
            own_decoder: self.store.decoder.is_some(),
            chosen_profile: snapshot.options.chosen_profile || self.profile.is_some(),
            ..snapshot.options.clone()
        };
        ensure!(options.own_decoder || !snapshot.options.own_decoder, Objection::NoDecoder);

        let blessed = (dealt..).zip(snapshot.hashes.keys());
        let ours = FrameSet::of(blessed.filter(|it| self.shard.takes(it.0)).map(|it| *it.1));
        // Any shard may have to draw a frame past the old end, or the new last one.
        let wanted = match self.shard.count() == 1 || options.frames.has_last() {
            true => options.frames.clone(),
            false => format!("{ours},{}-", snapshot.frame_count).parse().map_err(Error::msg)?,
        };
        let capture = self.store.open(path, &wanted)?;
        let folder = &entry.goldens.clone().unwrap_or_else(|| self.store.golden.join(&entry.name));
        let profile = match self.profile {
            Some(choice) => Profile::load(choice)?,
            None if entry.goldens.is_some() && !options.own_decoder => {
                stored_profile::read(folder)?
            }
            None => fresh_profile(&capture, options.own_renderer, &mut verdict.notes)?,
        };
        let GoldenOptions { settings, view, keep_going, .. } = options;
        let painter = Painter {
            engine: self.engine,
            input: &Input { capture, profile, keep_going, view },
            settings,
            renderer: self.renderer,
            progress: &|frames, share| (self.progress)(&entry.name, frames, share),
        };
        CheckJob { check: self, folder, snapshot: &snapshot, options, ours, painter }.run(checked)
    }

    /// Gives a failure the commands that accept it.
    fn advise(&self, entry: &Entry, verdict: &mut Verdict) {
        let bless = self.store.command("bless", &entry.name);
        if entry.capture.is_none() && verdict.status() == Status::Failed {
            verdict.accept = Some(bless.with(&["--prune"]));
        } else if verdict.recording.is_some() {
            let mut redraw = bless.clone();
            let profile = self.profile.map(|it| ["--profile".into(), it.display().to_string()]);
            redraw.words.extend(profile.into_iter().flatten());
            redraw
                .words
                .extend(program_options(self.renderer.command(), self.store.decoder.as_ref()));
            redraw.words.extend(self.keep_going.then(|| "--keep-going".into()));
            verdict.invocations = Some(Invocations { redraw: Some(redraw), bless: Some(bless) });
            verdict.advise(None);
        }
    }
}
