//! The pictures, the blame and the differing fields of a frame that fails.

use anyhow::Result;
use rayon::prelude::*;
use vpxm_image::Deltas;
use vpxm_replay::{Engine, Worker};

use super::frame::Judge;
use super::source::{Pair, Source};
use super::tally::Case;
use crate::blame::{blame, differing_fields, resembles};
use crate::verdict::{Cause, Finding, PictureKind};

impl Judge {
    /// Completes the findings, with these kinds of picture. A frame with no actual picture gets none.
    pub fn explain(
        &self,
        cases: Vec<Case>,
        kinds: &[PictureKind],
        engine: &Engine,
    ) -> Result<Vec<Finding>> {
        let explain = |case| self.explain_one(case, kinds, &mut engine.worker()).transpose();
        engine.install(|| cases.into_par_iter().filter_map(explain).collect())
    }

    /// Findings that only show frames for which there is no expected side.
    pub fn show_new(
        &self,
        frames: impl IntoIterator<Item = (u64, Source)>,
        kinds: &[PictureKind],
        engine: &Engine,
    ) -> Result<Vec<Finding>> {
        let case = |(frame, source)| {
            let finding = Finding { frame, cause: Some(Cause::NoGolden), ..Finding::default() };
            (finding, [Source::default(), source])
        };
        self.explain(frames.into_iter().map(case).collect(), kinds, engine)
    }

    fn explain_one(
        &self,
        (mut finding, pair): Case,
        kinds: &[PictureKind],
        worker: &mut Worker,
    ) -> Result<Option<Finding>> {
        let (pictures, _) = self.load(&pair, worker);
        let [expected, Some(actual)] = &pictures else { return Ok(None) };
        let deltas = self.measure(&pictures, &mut finding);
        let encode = |&kind: &PictureKind| match kind {
            PictureKind::Expected => Some((kind, expected.as_ref()?.to_png())),
            PictureKind::Actual => Some((kind, actual.to_png())),
            PictureKind::Diff => Some((kind, deltas.as_ref()?.to_png())),
        };
        finding.pngs = kinds.par_iter().filter_map(encode).collect();
        if !kinds.is_empty() && pictures.iter().flatten().any(|it| it.as_plain().is_none()) {
            let note = "alpha and 16-bit values count here, though a browser shows only 8 bits";
            finding.notes.push(note.into());
        }
        if let Some(deltas) = deltas.filter(|_| finding.cause != Some(Cause::GoldenPicture)) {
            add_blame(&mut finding, &pair, &deltas, worker)?;
        }
        if let [Some((expected, _)), Some((actual, _))] = pair.each_ref().map(|side| &side.scene) {
            (finding.fields, finding.field_count) = differing_fields([expected, actual]);
        }
        Ok(Some(finding))
    }
}

/// Blames the nodes of the actual side's scene, or else of the expected side's.
pub(super) fn add_blame(
    finding: &mut Finding,
    pair: &Pair,
    deltas: &Deltas<'_>,
    worker: &mut Worker,
) -> Result<()> {
    let side = pair.iter().rfind(|side| side.scene.is_some() || side.is_foreign);
    let Some(Source { scene, is_foreign, .. }) = side else { return Ok(()) };
    let is_alike = |(frame, settings): &_| {
        if *is_foreign { resembles(deltas, frame, settings, worker).ok() } else { Some(true) }
    };
    let obstacle = match scene.as_ref().zip(scene.as_ref().and_then(is_alike)) {
        Some(((frame, settings), true)) => return blame(finding, deltas, frame, settings, worker),
        Some(_) => {
            "vpxm's own picture of this frame is not like the renderer's, so it would name the wrong nodes"
        }
        None => "vpxm cannot draw this frame",
    };
    finding.notes.push(format!("no blame: {obstacle}"));
    Ok(())
}
