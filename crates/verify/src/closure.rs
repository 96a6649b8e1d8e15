//! Goldens for a renderer that is a closure.

use std::sync::mpsc;

use anyhow::{Context, Result, anyhow};
use vpxm_image::{Image, Tolerance};
use vpxm_replay::{Engine, FrameSet};
use vpxm_wire::scene::Frame;

use crate::{Bless, GoldenOptions, GoldenStore, Renderer};

/// What [`GoldenStore::bless_with`] stores. The default is every frame, exactly.
#[derive(Clone, Debug)]
pub struct BlessOptions {
    /// The frames that get goldens.
    pub frames: FrameSet,
    /// What later checks forgive. With any tolerance, each of the frames keeps a picture.
    pub tolerance: Tolerance,
    /// Accepts what `vpxm bless` refuses without `--force`, such as replacing vpxm's own pictures.
    pub force: bool,
}

impl Default for BlessOptions {
    fn default() -> Self {
        Self { frames: FrameSet::all(), tolerance: Tolerance::default(), force: false }
    }
}

impl GoldenStore {
    /// Stores what `draw` makes of the named captures, or of all if none is named, as their goldens.
    ///
    /// `draw` is called on this thread, for each capture's frames in order, so it may hold an OpenGL
    /// context. The [`draws`](vpxm_wire::draws) module has an example.
    pub fn bless_with(
        &self,
        names: &[&str],
        options: &BlessOptions,
        draw: impl FnMut(&Frame) -> Result<Image>,
    ) -> Result<()> {
        let names: Vec<_> = names.iter().map(|&name| name.into()).collect();
        let revise = |stored: &mut GoldenOptions| {
            (stored.frames, stored.tolerance) = (options.frames.clone(), options.tolerance.clone());
        };
        serve(draw, |renderer| {
            let bless = Bless {
                store: self,
                engine: &Engine::new()?,
                revise: &revise,
                profile: None,
                renderer,
                force: options.force,
                prune: false,
                from: None,
                jobs: 1,
                progress: &|_, _, _| {},
                waiting: &|_| {},
            };
            let mut failure = None;
            bless.run(&names, |entry, outcome, _| {
                failure = failure.take().or(outcome.with_context(|| entry.name.clone()).err());
            })?;
            failure.map_or(Ok(()), Err)
        })
    }

    /// As [`Self::check`], with the pictures that `draw` makes. It is called as in [`Self::bless_with`].
    pub fn check_with(
        &self,
        names: &[&str],
        draw: impl FnMut(&Frame) -> Result<Image>,
    ) -> Result<()> {
        serve(draw, |renderer| self.check_drawn_by(names, renderer))
    }

    /// As [`Self::assert`], with the pictures that `draw` makes.
    ///
    /// # Panics
    ///
    /// Where [`Self::check_with`] fails.
    #[track_caller]
    pub fn assert_with(&self, name: &str, draw: impl FnMut(&Frame) -> Result<Image>) {
        if let Err(error) = self.check_with(&[name], draw) {
            panic!("{error:#}");
        }
    }
}

/// Runs `job` on another thread, and draws on this one the frames that it asks for.
fn serve(
    mut draw: impl FnMut(&Frame) -> Result<Image>,
    job: impl FnOnce(Renderer<'_>) -> Result<()> + Send,
) -> Result<()> {
    let (ask, requests) = mpsc::channel();
    let request = move |frame: Frame| {
        let (answer, picture) = mpsc::channel();
        _ = ask.send((frame, answer));
        picture.recv().map_err(|_| anyhow!("the renderer panicked"))?
    };
    std::thread::scope(|scope| {
        let job = scope.spawn(move || job(Renderer::Function(&request)));
        for (frame, answer) in requests {
            _ = answer.send(draw(&frame));
        }
        job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
