//! Records, while checking, the goldens that would pass. That tells whether and how `bless` would
//! accept a failure, and lets it do so from the report.

use anyhow::{Result, bail};
use vpxm_base::files::ensure_no_links;
use vpxm_replay::FrameSet;
use vpxm_wire::scene::SceneHash;

use super::replay::CheckJob;
use crate::bless::Recorder;
use crate::render::Survey;
use crate::store::stored_profile;
use crate::verdict::{Basis, Recording};

impl CheckJob<'_> {
    /// Draws this shard's part of the frames that have no golden, and of the new key frames.
    pub fn record(&self, recorder: &mut Recorder<'_>, survey: &mut Survey) -> Result<Recording> {
        let (options, input) = (&self.options, self.painter.input);
        if let Some(objection) = self.objection() {
            bail!(objection);
        }
        ensure_no_links(&self.check.store.golden, self.folder)?;
        if survey.count.is_none() && self.is_new() {
            recorder.draw(&options.frames, survey)?;
        }
        let chosen = recorder.chosen(survey)?;
        if let Some(count) = survey.count.filter(|_| self.is_new()) {
            options.frames.ensure_within(count, input.capture.path())?;
            options.keys.ensure_among(&chosen)?;
        }
        let is_ours = |&(place, frame): &(u64, u64)| match self.snapshot.hashes.contains_key(&frame)
        {
            true => self.ours.has(frame),
            false => self.check.shard.takes(place),
        };
        let ours = FrameSet::of((0..).zip(chosen.numbers()).filter(is_ours).map(|it| it.1));
        let undrawn = recorder.undrawn(&ours);
        if undrawn.numbers().all(|frame| !self.ours.has(frame)) && !undrawn.is_empty() {
            recorder.foreseen = options.key_frames(&chosen);
            recorder.draw(&undrawn, survey)?;
        }
        let basis = Basis {
            capture: format!("{:032x}", input.capture.content_hash()?),
            settings: options.to_string(),
            profile: (!options.own_decoder).then(|| input.profile.to_toml()),
            stored_profile: stored_profile::fingerprint(self.folder),
            scene_version: SceneHash::VERSION,
        };
        Ok(Recording { basis, ..recorder.finish(&chosen, &ours, survey, true)? })
    }
}
