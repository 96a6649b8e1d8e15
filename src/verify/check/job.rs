//! One capture and its goldens, opened for checking.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;

use super::request::Check;
use crate::capture::Capture;
use crate::image::frame_file;
use crate::protocol::Profile;
use crate::replay::FrameSet;
use crate::verify::blame::ReportImage;
use crate::verify::render::Painter;
use crate::verify::store::{Origins, Snapshot, stored_profile};

pub struct CheckJob<'a> {
    pub check: &'a Check<'a>,
    pub capture: Capture,
    pub folder: &'a Path,
    pub snapshot: Snapshot,
    pub painter: Painter,
    keys: FrameSet,
    pub profile: Profile,
    /// The stored hashes and the capture's own, once a failure needs them.
    pub origins: OnceLock<Option<(Origins, u128)>>,
}

impl<'a> CheckJob<'a> {
    pub fn new(
        check: &'a Check<'a>,
        path: &Path,
        folder: &'a Path,
        snapshot: Snapshot,
    ) -> Result<Self> {
        Ok(Self {
            check,
            capture: Capture::open(path)?,
            folder,
            profile: check.profile.map_or_else(|| stored_profile::read(folder), Profile::load)?,
            painter: Painter::new(snapshot.options.settings, check.renderer, path)?,
            keys: snapshot.options.keys.among(snapshot.frame_count()),
            snapshot,
            origins: OnceLock::new(),
        })
    }

    /// `None` unless it is a key frame.
    pub fn stored_picture(&self, frame: u64) -> Option<Result<ReportImage>> {
        self.keys.has(frame).then(|| ReportImage::read(&self.folder.join(frame_file(frame))))
    }
}
