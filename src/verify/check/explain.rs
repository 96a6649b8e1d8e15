//! The pictures, the blame and the command to reproduce it, for each failing frame that was chosen.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::job::CheckJob;
use crate::image::Tolerance;
use crate::replay::FrameSet;
use crate::scene::Frame;
use crate::verify::blame::{Evidence, ReportImage};
use crate::verify::render::{Drawn, external};
use crate::verify::store::PROFILE;
use crate::verify::verdict::{Cause, Finding, Verdict};

impl CheckJob<'_> {
    pub fn explain(
        &self,
        chosen: BTreeMap<u64, (Frame, Cause)>,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let has_picture = |frame: u64| self.stored_picture(frame).is_some_and(|it| it.is_ok());
        let wanting = FrameSet::of(chosen.keys().copied().filter(|&frame| !has_picture(frame)));
        let baseline = self.check.baseline.filter(|_| !wanting.is_empty()).and_then(|program| {
            let drawn = external::run(|out| self.render_words(program, "--frames", &wanting, out));
            drawn.map_err(|error| verdict.add_note(format!("--baseline: {error:#}"))).ok()
        });
        let findings = chosen
            .into_par_iter()
            .map(|(_, (frame, cause))| self.finding(&frame, cause, baseline.as_ref()));
        verdict.findings = self.check.engine.install(|| findings.collect::<Result<_>>())?;
        Ok(())
    }

    fn finding(&self, frame: &Frame, cause: Cause, baseline: Option<&Drawn>) -> Result<Finding> {
        let (number, mut worker) = (frame.number.0, self.check.engine.worker());
        self.painter.paint(&mut worker, frame)?;
        let actual = ReportImage::drawn(std::mem::take(&mut worker.image));
        let (expected, note) = self.expected(number, baseline);
        let exact = Tolerance::default();
        let evidence = Evidence::new(number, expected.as_ref(), &actual, &exact);
        let mut finding = evidence.measure();
        evidence.add_pictures(&mut finding);
        if cause != Cause::GoldenPicture {
            evidence.add_blame(&mut finding, frame, &self.painter.settings, &mut worker)?;
        }
        let words = match self.check.renderer {
            Some(renderer) => renderer.words(self.capture.path(), Path::new("frames")),
            None => {
                let out = format!("frame-{number}.png");
                self.render_words(Path::new("vpxm"), "--frame", &number, Path::new(&out))
            }
        };
        finding.reproduce =
            Some(crate::shell::command_line(words.iter().map(|it| it.to_string_lossy())));
        finding.cause = Some(cause);
        finding.notes.extend(note.map(String::from));
        Ok(finding)
    }

    /// The "before" picture, and what the reader should know about it.
    fn expected(
        &self,
        frame: u64,
        baseline: Option<&Drawn>,
    ) -> (Option<ReportImage>, Option<&'static str>) {
        if let Some(Ok(stored)) = self.stored_picture(frame) {
            return (Some(stored), None);
        }
        let Some(drawn) = baseline.and_then(|it| ReportImage::read(it.files.get(&frame)?).ok())
        else {
            return (
                None,
                Some(
                    "no picture of this frame is stored; --baseline OLD_VPXM gets one from another build",
                ),
            );
        };
        let hash = drawn.picture.as_plain().map(|image| image.hash());
        let note = if hash.as_ref() == self.snapshot.hashes.get(frame as usize) {
            "the expected picture comes from the baseline, and matches the stored hash"
        } else {
            "the expected picture comes from the baseline, but is NOT the one that was blessed"
        };
        (Some(drawn), Some(note))
    }

    /// A `render` command with the settings and the profile of this job.
    fn render_words(
        &self,
        program: &Path,
        option: &str,
        frames: &dyn ToString,
        out: &Path,
    ) -> Vec<OsString> {
        let mut words: Vec<OsString> =
            vec![program.into(), "render".into(), self.capture.path().into()];
        words.extend([option.into(), frames.to_string().into()]);
        for (name, value) in self.snapshot.options.settings.words(self.snapshot.options.view) {
            words.extend([format!("--{name}").into(), value.into()]);
        }
        words.extend(self.snapshot.options.keep_going.then(|| "--keep-going".into()));
        let profile = self.check.profile.map_or_else(|| self.folder.join(PROFILE), Into::into);
        words.extend(["--profile".into(), profile.into(), "-o".into(), out.into()]);
        words
    }
}
