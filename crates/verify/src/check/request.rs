//! What `check` is asked to do, and what it reports back.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use vpxm_image::Image;
use vpxm_replay::Engine;
use vpxm_wire::protocol::Diagnostics;

use super::shard::Shard;
use crate::render::{Renderer, RendererCommand};
use crate::store::{GoldenOptions, GoldenStore, Snapshot};
use crate::verdict::{Progress, Verdict};

/// Takes the picture that a capture's key frame would get if the change were accepted.
pub type Keep<'a> = &'a (dyn Fn(&str, u64, &Image) -> Result<()> + Sync);

pub struct Check<'a> {
    pub store: &'a GoldenStore,
    pub engine: &'a Engine,
    pub shard: Shard,
    /// For captures that have no goldens yet.
    pub new: GoldenOptions,
    /// In place of the stored profiles.
    pub profile: Option<&'a Path>,
    /// Reads on past damage, even where the goldens were not blessed so.
    pub keep_going: bool,
    pub renderer: Renderer<'a>,
    pub baseline: Option<&'a Baseline>,
    /// How many captures are checked at a time.
    pub jobs: usize,
    pub max_findings: usize,
    pub keep: Keep<'a>,
    pub progress: Progress<'a>,
    /// Called before waiting for another run to release this folder.
    pub waiting: &'a (dyn Fn(&Path) + Sync),
}

/// What draws the expected pictures that the store lacks.
#[derive(Clone)]
pub enum Baseline {
    /// Another build of vpxm.
    Vpxm { program: PathBuf, timeout: Duration },
    /// The user's renderer as it was.
    Renderer(RendererCommand),
}

#[derive(Default)]
pub struct Checked {
    pub verdict: Verdict,
    /// The hashes as they are now, under the stored settings.
    pub drawn: Option<Snapshot>,
    pub diagnostics: Diagnostics,
}

impl<'a> Check<'a> {
    pub const MAX_FINDINGS: usize = 16;

    /// A plain check of every frame, with no progress reports.
    pub fn new(store: &'a GoldenStore, engine: &'a Engine) -> Self {
        Self {
            store,
            engine,
            shard: Shard::WHOLE,
            new: GoldenOptions::default(),
            profile: None,
            keep_going: false,
            renderer: Renderer::BuiltIn,
            jobs: 1,
            baseline: None,
            max_findings: Self::MAX_FINDINGS,
            keep: &|_, _, _| Ok(()),
            progress: &|_, _, _| {},
            waiting: &|_| {},
        }
    }
}
