//! One capture and its goldens, opened for checking.

use std::path::Path;

use anyhow::Result;

use super::request::Check;
use crate::image::{Alpha, frame_file};
use crate::replay::FrameSet;
use crate::verify::blame::ReportImage;
use crate::verify::render::Painter;
use crate::verify::store::Snapshot;

pub struct CheckJob<'a> {
    pub check: &'a Check<'a>,
    pub folder: &'a Path,
    pub snapshot: &'a Snapshot,
    pub keys: FrameSet,
    pub painter: Painter<'a>,
}

impl CheckJob<'_> {
    /// `None` unless it is a key frame.
    pub fn stored_picture(&self, frame: u64) -> Option<Result<ReportImage>> {
        self.keys
            .has(frame)
            .then(|| ReportImage::read(&self.folder.join(frame_file(frame)), Alpha::Keep))
    }
}
