//! One capture and its goldens, opened for checking.

use std::path::Path;

use anyhow::Result;
use vpxm_image::{Alpha, frame_file};
use vpxm_replay::FrameSet;

use super::request::Check;
use crate::blame::ReportImage;
use crate::render::Painter;
use crate::store::Snapshot;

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
