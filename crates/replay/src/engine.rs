//! The threads that render.

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::{Mutex, Once, TryLockError};

use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use vpxm_image::Image;
use vpxm_raster::{Counters, Projection, RenderScene, Renderer, SimdLevel};
use vpxm_wire::scene::{Frame, SceneHash};

use super::{Settings, pipeline};

/// In an unoptimised build a SIMD kernel's frame takes up to a megabyte, and kernels call each other.
/// So all drawing happens on the pool's threads. Pages that are never touched cost no memory.
const STACK_BYTES: usize = 32 << 20;

/// A pool of rendering threads. Neither its size nor its SIMD level ever changes a pixel.
pub struct Engine {
    pool: ThreadPool,
    simd: SimdLevel,
    /// Held by the replay that has every thread of the pool.
    turn: Mutex<()>,
}

impl Engine {
    /// A thread for each core, at the fastest SIMD level.
    pub fn new() -> Result<Self> {
        Self::with(None, SimdLevel::default())
    }

    /// `threads` counts all that decode or draw, as decoding takes turns on them.
    pub fn with(threads: Option<NonZeroUsize>, simd: SimdLevel) -> Result<Self> {
        advise_optimising();
        Ok(Self { pool: new_pool(threads.map_or(0, usize::from))?, simd, turn: Mutex::new(()) })
    }

    /// Renders one frame, with its tiles spread over the threads.
    pub fn render(&self, frame: &Frame, settings: &Settings) -> Result<Image> {
        let mut worker = self.worker();
        self.install(|| worker.render(frame, settings).map(drop))?;
        Ok(worker.image)
    }

    /// Renders frames in parallel. `each` sees every picture on the thread that drew it, and `deliver`
    /// gets the results in the frames' order. Whatever comes before an error is still delivered.
    /// A thread does not draw a frame again whose scene equals that of its last.
    ///
    /// A replay may start while another runs, and never waits for it. One that starts within the
    /// other's closures draws a frame at a time; any other gets threads of its own.
    pub fn replay<T: Send>(
        &self,
        frames: impl Iterator<Item = Result<Frame>> + Send,
        settings: &Settings,
        each: impl Fn(&Frame, &Image) -> T + Sync,
        deliver: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let work = |worker: &mut Worker, frame: Frame| {
            let list = settings.draw_list(&frame)?;
            Ok(each(&frame, worker.update(&list.scene, settings)))
        };
        self.map_in_order(frames, work, deliver)
    }
}

#[doc(hidden)]
impl Engine {
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn simd(&self) -> SimdLevel {
        self.simd
    }

    /// For use within [`Self::install`].
    pub fn worker(&self) -> Worker {
        Worker {
            renderer: Renderer::new(self.simd),
            image: Image::default(),
            counters: Counters::default(),
            shown: None,
            camera: None,
            was_still: true,
        }
    }

    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// As [`Self::replay`], but `work` decides whether and how to render.
    pub fn map_in_order<T: Send>(
        &self,
        mut frames: impl Iterator<Item = Result<Frame>> + Send,
        work: impl Fn(&mut Worker, Frame) -> Result<T> + Sync,
        mut deliver: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        // Waiting would never end if the running replay is itself waiting for this one.
        match self.turn.try_lock() {
            Err(TryLockError::WouldBlock) if self.pool.current_thread_index().is_some() => {
                let mut worker = self.worker();
                frames.try_for_each(|frame| deliver(work(&mut worker, frame?)?))
            }
            Err(TryLockError::WouldBlock) => {
                pipeline::run(&new_pool(self.threads())?, frames, || self.worker(), work, deliver)
            }
            _turn => pipeline::run(&self.pool, frames, || self.worker(), work, deliver),
        }
    }
}

/// Says once how to make an unoptimised build fast. Unlike `eprintln!`, this shows in a test that passes.
fn advise_optimising() {
    const ADVICE: &str = "vpxm was built without optimisation, so it draws hundreds of times slower than it can. \
        Add these lines to your workspace's Cargo.toml:\n\n[profile.dev.package.vpxm-raster]\nopt-level = 2\n\n";
    static ONCE: Once = Once::new();
    if !vpxm_raster::IS_OPTIMISED {
        ONCE.call_once(|| _ = std::io::stderr().write_all(ADVICE.as_bytes()));
    }
}

/// Zero stands for a thread a core.
fn new_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.context("cannot start the rendering threads")
}

/// One thread's buffers.
pub struct Worker {
    pub renderer: Renderer,
    /// What the latest drawing cost.
    pub counters: Counters,
    image: Image,
    /// What `image` is a picture of, where that is known.
    shown: Option<(SceneHash, Settings)>,
    /// That of the latest update, and whether the one before had the same.
    camera: Option<Projection>,
    was_still: bool,
}

impl Worker {
    pub fn render(&mut self, frame: &Frame, settings: &Settings) -> Result<&Image> {
        let list = settings.draw_list(frame)?;
        Ok(self.render_scene(&list.scene, settings))
    }

    pub fn render_scene(&mut self, scene: &RenderScene<'_>, settings: &Settings) -> &Image {
        self.shown = None;
        let rgb = self.image.reshape(scene.projection.width, scene.projection.height);
        self.counters = self.renderer.render(scene, settings.samples, settings.gamma, rgb);
        &self.image
    }

    /// As [`Self::render_scene`], but draws nothing if the picture is of this scene already.
    pub fn update(&mut self, scene: &RenderScene<'_>, settings: &Settings) -> &Image {
        // While the camera moves no scene repeats, so none is hashed. So a pause is drawn twice.
        let is_still = self.camera.replace(scene.projection) == Some(scene.projection);
        let may_repeat = std::mem::replace(&mut self.was_still, is_still) || is_still;
        let wanted = may_repeat.then(|| (SceneHash::of(scene), *settings));
        if wanted.is_none() || self.shown != wanted {
            self.render_scene(scene, settings);
            self.shown = wanted;
        }
        &self.image
    }

    /// The latest picture.
    pub fn image(&self) -> &Image {
        &self.image
    }

    pub fn image_mut(&mut self) -> &mut Image {
        self.shown = None;
        &mut self.image
    }
}
