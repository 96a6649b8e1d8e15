//! Turns two pictures of a frame into a finding.

use std::path::Path;

use anyhow::Result;
use vpxm_image::{Alpha, Deltas, Image, Picture, Tolerance};
use vpxm_replay::{Settings, Worker};
use vpxm_wire::scene::Frame;

use super::surfaces::blame;
use crate::verdict::{Finding, PictureKind};

/// A picture for a report. One from a PNG file is shown as that file.
pub struct ReportImage {
    pub picture: Picture,
    png: Option<Vec<u8>>,
}

impl ReportImage {
    pub fn read(path: &Path, alpha: Alpha) -> Result<Self> {
        Picture::read_as(path, alpha).map(|(picture, png)| Self { picture, png })
    }

    pub fn drawn(image: Image) -> Self {
        Self { picture: Picture::Plain(image), png: None }
    }

    fn to_png(&self) -> Vec<u8> {
        self.png.clone().unwrap_or_else(|| self.picture.to_png())
    }
}

impl From<Picture> for ReportImage {
    fn from(picture: Picture) -> Self {
        Self { picture, png: None }
    }
}

/// What is known of a frame that differs.
pub struct Evidence<'a> {
    frame: u64,
    expected: Option<&'a ReportImage>,
    actual: &'a ReportImage,
    pub(crate) deltas: Option<Deltas<'a>>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        frame: u64,
        expected: Option<&'a ReportImage>,
        actual: &'a ReportImage,
        tolerance: &'a Tolerance,
    ) -> Self {
        let deltas = expected.and_then(|it| Deltas::new(&it.picture, &actual.picture, tolerance));
        Self { frame, expected, actual, deltas }
    }

    /// A finding with the sizes and the change, but no pictures or blame.
    pub fn measure(&self) -> Finding {
        Finding {
            frame: self.frame,
            expected_size: self.expected.map(|it| it.picture.size()),
            actual_size: self.actual.picture.size(),
            change: self.deltas.as_ref().and_then(Deltas::change),
            ..Finding::default()
        }
    }

    pub fn add_pictures(&self, finding: &mut Finding) {
        finding.pngs.extend(self.expected.map(|it| (PictureKind::Expected, it.to_png())));
        finding.pngs.insert(PictureKind::Actual, self.actual.to_png());
        finding.pngs.extend(self.deltas.as_ref().map(|it| (PictureKind::Diff, it.to_png())));
        if self.expected.into_iter().chain([self.actual]).any(|it| it.picture.as_plain().is_none())
        {
            let note = "alpha and 16-bit values count here, though a browser shows only 8 bits";
            finding.notes.push(note.into());
        }
    }

    /// Blames the nodes of `scene`, if it has the pictures' size.
    pub fn add_blame(
        &self,
        finding: &mut Finding,
        source: &Frame,
        settings: &Settings,
        worker: &mut Worker,
    ) -> Result<()> {
        let list = settings.draw_list(source)?;
        let fits =
            [list.scene.projection.width, list.scene.projection.height] == finding.actual_size;
        if let Some(deltas) = self.deltas.as_ref().filter(|_| fits) {
            blame(finding, deltas, source, &list, settings.samples, &mut worker.renderer);
        }
        Ok(())
    }
}
