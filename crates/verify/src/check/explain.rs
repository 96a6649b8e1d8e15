//! The pictures, the blame and the command to reproduce it, for each failing frame that was chosen.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use vpxm_image::Image;
use vpxm_replay::FrameSet;
use vpxm_wire::scene::Frame;

use super::job::CheckJob;
use super::request::Baseline;
use crate::blame::{Evidence, ReportImage, resembles};
use crate::render::{Painted, Painter, Renderer, RendererCommand, Survey};
use crate::store::PROFILE;
use crate::verdict::{Cause, Finding, ProgramError, Verdict};

impl CheckJob<'_> {
    pub fn explain(
        &self,
        chosen: BTreeMap<u64, (Image, Cause)>,
        verdict: &mut Verdict,
    ) -> Result<()> {
        if chosen.is_empty() {
            return Ok(());
        }
        let has_picture = |frame: u64| self.stored_picture(frame).is_some_and(|it| it.is_ok());
        let wanting = FrameSet::of(chosen.keys().copied().filter(|&frame| !has_picture(frame)));
        let mut baseline = BTreeMap::new();
        if let Err(error) = self.draw_baseline(&wanting, &mut baseline) {
            let (text, output) = ProgramError::split(&error);
            verdict.add_note(format!("--baseline: {text}"));
            verdict.output = output;
        }
        let frames =
            self.painter.input.player().map(|it| it.select(FrameSet::of(chosen.keys().copied())));
        let scenes = frames.into_iter().flatten().map_while(Result::ok);
        let scenes: BTreeMap<_, _> = scenes.map(|frame| (frame.number.0, frame)).collect();
        let findings = chosen.into_par_iter().map(|(frame, (image, cause))| {
            let (expected, note) = self.expected(frame, cause, baseline.get(&frame));
            let (actual, tolerance) = (ReportImage::drawn(image), &self.snapshot.options.tolerance);
            let evidence = Evidence::new(frame, expected.as_ref(), &actual, tolerance);
            let mut finding = Finding {
                cause: Some(cause),
                reproduce: self.reproduce(frame),
                ..evidence.measure()
            };
            evidence.add_pictures(&mut finding);
            finding.notes.extend(note);
            if cause != Cause::GoldenPicture && evidence.deltas.is_some() {
                self.blame(&evidence, scenes.get(&frame), &mut finding)?;
            }
            Ok(finding)
        });
        verdict.findings = self.check.engine.install(|| findings.collect::<Result<_>>())?;
        Ok(())
    }

    /// Blame rests on what vpxm would draw, which is only of use where the user's renderer draws the same.
    fn blame(
        &self,
        evidence: &Evidence<'_>,
        scene: Option<&Frame>,
        finding: &mut Finding,
    ) -> Result<()> {
        let (mut worker, settings) = (self.check.engine.worker(), &self.painter.settings);
        let is_own = self.painter.renderer.is_own();
        let obstacle = match scene
            .map(|scene| (scene, is_own.then(|| resembles(evidence, scene, settings, &mut worker))))
        {
            None | Some((_, Some(Err(_)))) => "vpxm cannot draw this frame",
            Some((_, Some(Ok(false)))) => {
                "vpxm's own picture of this frame is not like the renderer's, so it would name the wrong nodes"
            }
            Some((scene, _)) => return evidence.add_blame(finding, scene, settings, &mut worker),
        };
        finding.notes.push(format!("no blame: {obstacle}"));
        Ok(())
    }

    fn draw_baseline(&self, frames: &FrameSet, drawn: &mut BTreeMap<u64, Image>) -> Result<()> {
        let command = match self.check.baseline {
            None => return Ok(()),
            Some(Baseline::Renderer(command)) => command.clone(),
            Some(Baseline::Vpxm { program, timeout }) => RendererCommand::ending_in_out(
                self.render_words(program, "--frames", frames),
                *timeout,
            ),
        };
        let painter = Painter { renderer: Renderer::Command(&command), ..self.painter };
        let keep = |painted: Painted<'_>| Ok((painted.number, painted.image.clone()));
        painter.paint(frames, &mut Survey::default(), keep, |(frame, image)| {
            drawn.insert(frame, image);
            Ok(())
        })
    }

    /// The "before" picture, and what the reader should know about it.
    fn expected(
        &self,
        frame: u64,
        cause: Cause,
        baseline: Option<&Image>,
    ) -> (Option<ReportImage>, Option<String>) {
        if let Some(Ok(stored)) = self.stored_picture(frame) {
            return (Some(stored), None);
        }
        let how = match baseline {
            Some(image) if image.hash() == self.snapshot.hashes[&frame] => {
                "and matches the stored hash"
            }
            // Where the capture changed, the baseline has only drawn the new one again.
            Some(_) if cause != Cause::Capture => "but is NOT the one that was blessed",
            _ => {
                return (
                    None,
                    Some(format!("no picture of this frame is stored; {}", cause.advice())),
                );
            }
        };
        let note = format!("the expected picture comes from the baseline, {how}");
        (baseline.cloned().map(ReportImage::drawn), Some(note))
    }

    fn reproduce(&self, frame: u64) -> Option<String> {
        match self.painter.renderer {
            Renderer::Function(_) => None,
            Renderer::Command(command) => {
                Some(command.reproduce(self.painter.input.capture.path(), frame))
            }
            Renderer::BuiltIn => {
                let mut words = self.render_words(Path::new("vpxm"), "--frame", &frame);
                words.push(format!("frame-{frame}.png").into());
                Some(vpxm_base::shell::command_line(words.iter().map(|it| it.to_string_lossy())))
            }
        }
    }

    /// A `render` command with the settings and the profile of this job, up to its `-o`.
    fn render_words(&self, program: &Path, option: &str, frames: &dyn ToString) -> Vec<OsString> {
        let input = self.painter.input;
        let mut words: Vec<OsString> =
            vec![program.into(), "render".into(), input.capture.path().into()];
        words.extend([option.into(), frames.to_string().into()]);
        for (name, value) in self.painter.settings.words(input.view) {
            words.extend([format!("--{name}").into(), value.into()]);
        }
        words.extend(input.keep_going.then(|| "--keep-going".into()));
        let profile = self.check.profile.map_or_else(|| self.folder.join(PROFILE), Into::into);
        words.extend(["--profile".into(), profile.into(), "-o".into()]);
        words
    }
}
