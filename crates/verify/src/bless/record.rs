//! Draws one capture, and makes that its goldens.

use std::path::Path;

use anyhow::Result;
use vpxm_image::Image;
use vpxm_replay::Input;
use vpxm_wire::scene::SceneHash;

use super::profile_choice::improved_by_inference;
use super::recorder::Recorder;
use super::request::{Bless, BlessDetails};
use super::update::Update;
use crate::render::Painter;
use crate::store::{Entry, GoldenOptions};
use crate::verdict::Recording;

impl Bless<'_> {
    pub(super) fn record(
        &self,
        entry: &Entry,
        path: &Path,
        details: &mut BlessDetails,
    ) -> Result<()> {
        let as_drawn = |options: &mut GoldenOptions| {
            options.own_renderer = self.renderer.is_own();
            options.own_decoder = self.store.decoder.is_some();
        };
        let mut update = Update::begin(self, entry, &as_drawn, &mut details.remarks)?;
        let capture = self.store.open(path, &update.options.frames)?;
        // Hashing reads to the end, so where it can wait, the replay gets to refuse a bad capture first.
        let early_hash = update.old_origins.as_ref().map(|_| capture.content_hash()).transpose()?;
        let is_same = update.old_origins.as_ref().map(|old| old.capture) == early_hash;
        let (profile, source) =
            self.profile(&capture, &mut update, is_same, &mut details.remarks)?;
        let options = update.options.clone();
        let input = Input { capture, profile, keep_going: options.keep_going, view: options.view };
        let painter = Painter {
            engine: self.engine,
            input: &input,
            settings: options.settings,
            renderer: self.renderer,
            progress: &|frames, share| (self.progress)(&entry.name, frames, share),
        };

        let recording = self.draw(&painter, &update, details)?;
        let capture = early_hash.map_or_else(|| input.capture.content_hash(), Ok)?;
        let profile = Some(&input.profile).filter(|_| !options.own_decoder);
        update.commit(&recording, capture, SceneHash::VERSION, profile, details)?;

        // This is only advice, and an inferred profile that cannot replay the capture is no better.
        if let Ok(Some(frame)) =
            improved_by_inference(&painter, source, &recording.scenes(), &details.diagnostics)
        {
            let command = self.store.command("bless", &entry.name).with(&["--profile", "auto"]);
            details.remarks.push(format!(
                "inference now finds more than the stored profile, and would draw another scene, as in frame {frame}; `{command}` takes it"
            ));
        }
        Ok(())
    }

    fn draw(
        &self,
        painter: &Painter<'_>,
        update: &Update<'_>,
        details: &mut BlessDetails,
    ) -> Result<Recording> {
        let (options, mut survey) = (&update.options, painter.survey());
        let old =
            update.old.as_ref().filter(|old| old.options.own_renderer == options.own_renderer);
        let keep = |frame, image: &Image| update.stage_picture(frame, image);
        let mut recorder = Recorder::new(painter, options, &update.home, old, &keep);
        // The user's renderer may be slow. With ours, nothing is encoded for a capture that is refused.
        if options.own_renderer {
            recorder.foreseen = options.likely_key_frames(survey.count);
        }
        // A capture may have become too short for the remembered frames, but a new choice must fit.
        let ensure_fit = |count: Option<u64>| {
            let count = count.filter(|_| options.frames != update.remembered.frames);
            count
                .map_or(Ok(()), |it| options.frames.ensure_within(it, painter.input.capture.path()))
        };
        ensure_fit(survey.count)?;
        let drawn = recorder.draw(&options.frames, &mut survey);
        details.diagnostics.clone_from(&survey.diagnostics);
        details.remarks.extend(survey.undecodable.clone());
        drawn?;
        ensure_fit(survey.count)?;
        let chosen = recorder.chosen(&survey)?;
        let recording = recorder.finish(&chosen, &chosen, &mut survey, self.force)?;
        details.tolerated = recorder.tolerated();
        Ok(recording)
    }
}
