//! Where a frame's picture comes from: our rasterizer, or the files of the user's renderer.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::external::{Drawn, OwnRenderer};
use crate::image::{Image, Picture};
use crate::raster::RenderScene;
use crate::replay::{FrameSet, Settings, Worker};
use crate::scene::{DrawList, Frame};

pub struct Painter {
    pub settings: Settings,
    own: Option<Drawn>,
}

impl Painter {
    /// FrameSet the user's renderer, if there is one.
    pub fn new(settings: Settings, renderer: Option<&OwnRenderer>, capture: &Path) -> Result<Self> {
        Ok(Self { settings, own: renderer.map(|it| it.draw(capture)).transpose()? })
    }

    /// Leaves the picture in `worker.image`. `None` if the user's renderer drew no such frame.
    pub fn paint<'a>(&self, worker: &mut Worker, frame: &'a Frame) -> Result<Option<DrawList<'a>>> {
        let number = frame.number;
        let list = self.settings.draw_list(frame).with_context(|| format!("frame {number}"))?;
        match self.own.as_ref().map(|drawn| drawn.files.get(&number.0)) {
            None => drop(worker.render_scene(&list.scene, &self.settings)),
            Some(None) => return Ok(None),
            Some(Some(path)) => match Picture::read(path)? {
                Picture::Plain(image) => worker.image = image,
                Picture::Deep { .. } => bail!(
                    "the renderer's frame {number} has alpha or 16-bit values, and goldens hold \
                     only opaque 8-bit RGB; `vpxm diff` compares such pictures"
                ),
            },
        }
        Ok(Some(list))
    }

    /// Whether the picture that was just painted from `list` shows more than a background.
    pub fn shows_anything(&self, worker: &mut Worker, list: &DrawList<'_>) -> bool {
        let rgb = worker.image.rgb();
        let is_one_colour = rgb[3..] == rgb[..rgb.len() - 3];
        if !is_one_colour || self.own.is_some() {
            return !is_one_colour;
        }
        // One polygon may fill the view, and counts unless it has the background's colour.
        let (empty, mut background) =
            (RenderScene { draws: Vec::new(), ..list.scene.clone() }, Image::default());
        worker.renderer.render(&empty, self.settings.samples, self.settings.gamma, &mut background);
        background != worker.image
    }

    /// The frames that the user's renderer drew beyond a capture's `count`.
    pub fn surplus(&self, count: u64) -> FrameSet {
        FrameSet::of(self.own.iter().flat_map(|drawn| drawn.files.range(count..)).map(|it| *it.0))
    }
}
