//! What `bless` is asked to do, and what it reports back.

use std::path::Path;

use vpxm_replay::{Engine, FrameSet};
use vpxm_wire::protocol::Diagnostics;

use super::reported::Reported;
use crate::render::Renderer;
use crate::store::{GoldenOptions, GoldenStore};
use crate::verdict::Progress;

pub struct Bless<'a> {
    pub store: &'a GoldenStore,
    pub engine: &'a Engine,
    /// Lays what the command line says over what the store remembers.
    pub revise: &'a (dyn Fn(&mut GoldenOptions) + Sync),
    /// `auto` works the profile out afresh.
    pub profile: Option<&'a Path>,
    pub renderer: Renderer<'a>,
    pub force: bool,
    pub prune: bool,
    /// Takes the frames from this report, and draws none.
    pub from: Option<&'a Reported<'a>>,
    /// How many captures are blessed at a time.
    pub jobs: usize,
    pub progress: Progress<'a>,
    /// Called before waiting for another run to release this folder.
    pub waiting: &'a (dyn Fn(&Path) + Sync),
}

/// What happened to one capture. The remarks and diagnostics are filled in even if it fails.
#[derive(Default)]
pub struct BlessDetails {
    pub frames: u64,
    pub pictures: u64,
    /// How many frames changed within the tolerance, and were left as they were.
    pub tolerated: u64,
    /// The frames whose hashes are not the old ones; `None` if there were no old ones.
    pub changed: Option<FrameSet>,
    pub wrote_anything: bool,
    pub remarks: Vec<String>,
    pub diagnostics: Diagnostics,
}

/// What became of a name.
pub enum BlessOutcome {
    Blessed,
    Pruned,
    /// Goldens without a capture were left alone, for this reason.
    Skipped(&'static str),
}
