//! What `check` adds to a finding: an expected picture from the baseline, and the command that reproduces it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use vpxm_image::{Image, Picture};
use vpxm_replay::FrameSet;

use super::replay::CheckJob;
use super::request::Baseline;
use crate::judge::{Case, Judge, Tally};
use crate::render::{Painted, Painter, Renderer, RendererCommand, Survey, program_options};
use crate::store::PROFILE;
use crate::verdict::{Cause, PictureKind, ProgramError, Verdict};

impl CheckJob<'_> {
    pub fn explain(&self, judge: &Judge, tally: Tally, verdict: &mut Verdict) -> Result<()> {
        let mut cases =
            Vec::from_iter(tally.shortlist.finish(self.check.baseline.is_some()).into_values());
        let wanting = cases.iter().filter(|(finding, _)| finding.expected_size.is_none());
        let mut baseline = BTreeMap::new();
        if let Err(error) =
            self.draw_baseline(&FrameSet::of(wanting.map(|it| it.0.frame)), &mut baseline)
        {
            let (text, output) = ProgramError::split(&error);
            verdict.add_note(format!("--baseline: {text}"));
            verdict.output = output;
        }
        for case in &mut cases {
            case.0.reproduce = self.reproduce(case.0.frame);
            if case.0.expected_size.is_none() {
                supply_expected(baseline.remove(&case.0.frame), case);
            }
        }
        verdict.findings = judge.explain(cases, &PictureKind::ALL, self.check.engine)?;
        let pictured = verdict.findings.iter().filter(|finding| finding.expected_size.is_some());
        let pictured = FrameSet::of(pictured.map(|finding| finding.frame));
        verdict.unpictured =
            FrameSet::of(verdict.unpictured.numbers().filter(|&it| !pictured.has(it)));
        let is_cut =
            verdict.findings.len() == self.check.max_findings && !verdict.unpictured.is_empty();
        if is_cut && self.check.baseline.is_some() && !verdict.causes.contains_key(&Cause::Capture)
        {
            verdict.add_note("--pictures N has the baseline draw more frames".into());
        }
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
        match &self.check.store.decoder {
            None => words.extend(["--profile".into(), profile.into()]),
            decoder => words.extend(program_options(None, decoder.as_ref()).iter().map(Into::into)),
        }
        words.push("-o".into());
        words
    }
}

/// Takes the baseline's picture as the expected one where it is of use, and notes where that came from.
fn supply_expected(baseline: Option<Image>, (finding, [expected, _]): &mut Case) {
    let cause = finding.cause.unwrap_or(Cause::Unknown);
    let how = match &baseline {
        Some(image) if Some(image.hash()) == expected.hash => "and matches the stored hash",
        // Where the capture changed, the baseline has only drawn the new one again.
        Some(_) if cause != Cause::Capture => "but is NOT the one that was blessed",
        _ => {
            return finding
                .notes
                .push(format!("no picture of this frame is stored; {}", cause.advice()));
        }
    };
    finding.notes.push(format!("the expected picture comes from the baseline, {how}"));
    expected.picture = baseline.map(|image| Picture::Plain(image).into());
}
