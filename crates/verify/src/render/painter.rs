//! Draws a capture's frames with whichever renderer is under test.

use anyhow::{Context, Result, bail, ensure};
#[cfg(feature = "cli")]
use itertools::Itertools;
use vpxm_base::error::{CaptureError, CaptureErrorKind};
use vpxm_image::Image;
use vpxm_raster::RenderScene;
use vpxm_replay::{Engine, FrameSet, Input, Settings, Worker};
use vpxm_wire::protocol::Diagnostics;
use vpxm_wire::scene::{Frame, SceneHash};

use super::command::RendererCommand;
use crate::parallel::map_in_order;

#[derive(Clone, Copy)]
pub enum Renderer<'a> {
    BuiltIn,
    Command(&'a RendererCommand),
    /// Called for one frame at a time, in order.
    Function(&'a (dyn Fn(Frame) -> Result<Image> + Sync)),
}

impl<'a> Renderer<'a> {
    pub fn command(self) -> Option<&'a RendererCommand> {
        if let Self::Command(command) = self { Some(command) } else { None }
    }

    /// Whether it is the user's own.
    pub fn is_own(self) -> bool {
        !matches!(self, Self::BuiltIn)
    }

    /// Whether it draws just the frames that it is asked for.
    pub fn takes_frames(self) -> bool {
        !matches!(self, Self::Command(command) if !command.takes_frames())
    }
}

pub struct Painter<'a> {
    pub engine: &'a Engine,
    pub input: &'a Input,
    pub settings: Settings,
    pub renderer: Renderer<'a>,
    /// Receives the number of frames done and, if known, their share of the whole.
    pub progress: &'a (dyn Fn(u64, Option<f64>) + Sync),
}

/// One frame's picture.
pub struct Painted<'a> {
    pub number: u64,
    pub image: &'a Image,
    /// As vpxm decodes it, if it can.
    pub frame: Option<&'a Frame>,
    /// What the built-in renderer drew it from.
    scene: Option<&'a RenderScene<'a>>,
}

/// What is learnt about a capture besides its pictures. It is filled in even if painting fails.
#[derive(Default)]
pub struct Survey {
    /// The capture's frames, once they have all been decoded.
    pub count: Option<u64>,
    /// Why they cannot be. The user's own renderer may still know how.
    pub undecodable: Option<String>,
    pub diagnostics: Diagnostics,
    /// Every frame that a command gave, wanted or not.
    pub given: FrameSet,
}

impl Painted<'_> {
    pub fn scene_hash(&self) -> Option<SceneHash> {
        self.scene.map(SceneHash::of)
    }
}

impl Painter<'_> {
    /// The user's renderer must be told frame numbers, so the capture's frames are counted first. The
    /// built-in one counts them as it goes.
    pub fn survey(&self) -> Survey {
        let count = || {
            let mut player = self.input.player()?;
            while player.advance()?.is_some() {}
            ensure!(player.frame_count() > 0, "it finds no frames");
            let diagnostics = player.diagnostics().clone();
            Ok(Survey { count: Some(player.frame_count()), diagnostics, ..Survey::default() })
        };
        match self.renderer.is_own().then(count) {
            None => Survey::default(),
            Some(Ok(survey)) => survey,
            Some(Err(error)) => {
                let note = format!(
                    "vpxm cannot decode the capture, so it goes by the renderer alone ({error:#})"
                );
                Survey { undecodable: Some(note), ..Survey::default() }
            }
        }
    }

    /// Runs `work` on the pictures of those `wanted` frames that exist, in parallel, and gives `deliver`
    /// the results in order.
    pub fn paint<T: Send>(
        &self,
        wanted: &FrameSet,
        survey: &mut Survey,
        work: impl Fn(Painted<'_>) -> Result<T> + Sync,
        deliver: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let threads = self.engine.threads();
        match self.renderer {
            Renderer::BuiltIn => self.replay(wanted, survey, |frames| {
                let paint = |worker: &mut Worker, frame: Frame| {
                    let (number, list) = (frame.number.0, self.settings.draw_list(&frame)?);
                    let image = worker.update(&list.scene, &self.settings);
                    work(Painted { number, image, frame: Some(&frame), scene: Some(&list.scene) })
                };
                self.engine.map_in_order(frames, paint, deliver)
            }),
            Renderer::Function(draw) => self.replay(wanted, survey, |frames| {
                let images = frames.map(|frame| {
                    let (number, frame) = frame.map(|it| (it.number.0, it))?;
                    let image = draw(frame.clone()).with_context(|| format!("frame {number}"))?;
                    ensure!(!image.rgb().is_empty(), "the picture of frame {number} has no pixels");
                    Ok((frame, image))
                });
                let work = |(frame, image): (Frame, Image)| {
                    work(Painted {
                        number: frame.number.0,
                        image: &image,
                        frame: Some(&frame),
                        scene: None,
                    })
                };
                map_in_order(threads, 2 * threads, images, work, deliver)
            }),
            #[cfg(not(feature = "cli"))]
            Renderer::Command(_) => bail!("running a renderer's command needs the `cli` feature"),
            #[cfg(feature = "cli")]
            Renderer::Command(command) => {
                let wanted = match survey.count.or(wanted.end()) {
                    Some(count) => wanted.within(count),
                    None if command.takes_frames() || wanted.has_last() => bail!(
                        "vpxm cannot decode the capture to count its frames; give --frames an end, as in 0-599/10"
                    ),
                    None => wanted.clone(),
                };
                if wanted.is_empty() {
                    return Ok(());
                }
                let run = command.start(self.input.capture.path(), &wanted)?;
                let (end, given) = (wanted.end(), &mut survey.given);
                let frames = run.filter(|frame| {
                    frame.as_ref().map_or(true, |&super::run::RenderedFrame { number, .. }| {
                        given.add(number);
                        (self.progress)(
                            number + 1,
                            end.map(|end| (number + 1) as f64 / end as f64),
                        );
                        wanted.has(number)
                    })
                });
                let scenes = self.input.player().map(|player| player.select(wanted.clone()));
                let mut scenes = scenes.into_iter().flatten().map_while(Result::ok);
                let frames =
                    frames.map_ok(|it| (scenes.find(|scene| scene.number.0 == it.number), it));
                let work = |(frame, mut drawn): (Option<Frame>, super::run::RenderedFrame)| {
                    let (number, frame) = (drawn.number, frame.as_ref());
                    work(Painted { number, image: drawn.image()?, frame, scene: None })
                };
                map_in_order(threads, 2 * threads, frames, work, deliver)
            }
        }
    }

    /// Lets `paint` take the wanted frames, then decodes the rest to count them.
    fn replay(
        &self,
        wanted: &FrameSet,
        survey: &mut Survey,
        paint: impl FnOnce(&mut (dyn Iterator<Item = Result<Frame>> + Send)) -> Result<()>,
    ) -> Result<()> {
        let (mut selection, end) = (self.input.player()?.select(wanted.clone()), wanted.end());
        let is_past_end = |error: &anyhow::Error| {
            error
                .downcast_ref::<CaptureError>()
                .is_some_and(|it| it.kind == CaptureErrorKind::NoSuchFrame)
        };
        let painted = paint(&mut std::iter::from_fn(|| {
            let frame = selection.next().filter(|it| !it.as_ref().is_err_and(is_past_end))?;
            let (count, reader) = (selection.player().frame_count(), selection.player().reader());
            let in_bytes = reader.total_bytes().map(|total| (reader.position().0, total));
            let share = end
                .map(|end| (count, end))
                .or(in_bytes)
                .map(|(done, all)| done as f64 / all as f64);
            (self.progress)(count, share);
            Some(frame)
        }));
        let mut player = selection.into_player();
        let counted = painted.and_then(|()| {
            while survey.count.is_none() && player.advance()?.is_some() {}
            Ok(())
        });
        if survey.count.is_none() {
            survey.diagnostics.clone_from(player.diagnostics());
            survey.count = counted.is_ok().then(|| player.frame_count());
        }
        counted?;
        ensure!(survey.count != Some(0), "the capture has no frames");
        Ok(())
    }

    /// Whether a picture shows more than a background.
    pub fn shows_anything(&self, painted: &Painted<'_>) -> bool {
        let rgb = painted.image.rgb();
        let is_one_colour = rgb[3..] == rgb[..rgb.len() - 3];
        let Some(scene) = painted.scene.filter(|_| is_one_colour) else {
            return !is_one_colour;
        };
        // One polygon may fill the view, and counts unless it has the background's colour.
        let empty = RenderScene { draws: Vec::new(), ..scene.clone() };
        self.engine.worker().render_scene(&empty, &self.settings) != painted.image
    }
}
