//! Renders a frame in a debug mode, with nodes hidden, or through a free camera.

use std::borrow::Cow;

use anyhow::{Context, Result};
use serde::Deserialize;
use vpxm_image::Image;
use vpxm_raster::{RenderScene, Supersampling, Visibility};
use vpxm_replay::{Settings, Worker};
use vpxm_wire::scene::{DrawList, Frame};

use super::node_ref::draws_involving;
use super::{FreeCamera, NodeRef, false_colour, wireframe};

/// The largest visibility buffer, at 8 bytes a sample.
const MAX_SAMPLES: u64 = 1 << 26;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The picture itself
    #[default]
    Shaded,
    /// White for the frame's nearest sample, darker with distance
    Depth,
    /// A colour for each geometry node
    #[value(aliases = ["id", "node-id"])]
    Node,
    /// A colour for each polygon
    Polygon,
    /// Surfaces over each pixel: blue 1, cyan 2, green 3, yellow 4, orange 6, red 8, white 16
    Overdraw,
    /// The polygons' visible edges, over the dimmed picture
    Wireframe,
}

/// The default draws exactly what a replay does. Call its methods within `Engine::install`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Shot {
    pub mode: Mode,
    /// Leaves out whatever these nodes place, hold or paint.
    pub hide: Vec<NodeRef>,
    /// If there are any, leaves out all else.
    pub isolate: Vec<NodeRef>,
    pub camera: Option<FreeCamera>,
    #[serde(skip)]
    pub settings: Settings,
}

impl Shot {
    pub fn render<'a>(&self, worker: &'a mut Worker, frame: &Frame) -> Result<&'a Image> {
        let frame = self.aim(frame)?;
        let list = self.draw_list(&frame)?;
        let (scene, settings) = (&list.scene, &self.settings);
        let visibility =
            |worker: &mut Worker| worker.renderer.visibility(scene, Supersampling::One);
        let geometry = |draw: usize| frame.nodes[list.sources[draw].geometry].name;
        match self.mode {
            Mode::Shaded => _ = worker.update(scene, settings),
            Mode::Depth => false_colour::depth(&visibility(worker), worker.image_mut()),
            Mode::Node => false_colour::ids(&visibility(worker), worker.image_mut(), |hit| {
                [geometry(hit.draw).0, 0]
            }),
            Mode::Polygon => false_colour::ids(&visibility(worker), worker.image_mut(), |hit| {
                [geometry(hit.draw).0, hit.polygon]
            }),
            Mode::Overdraw => false_colour::overdraw(scene, worker.image_mut()),
            Mode::Wireframe => {
                worker.render_scene(scene, settings);
                wireframe::draw_over(scene, &visibility(worker), worker.image_mut());
            }
        }
        Ok(worker.image())
    }

    /// The frame through the view that the user named, and this shot's camera.
    pub fn aim<'a>(&self, frame: &'a Frame) -> Result<Cow<'a, Frame>> {
        let mut frame = frame.aimed().with_context(|| format!("frame {}", frame.number))?;
        if let Some(camera) = &self.camera {
            camera.aim(frame.to_mut());
        }
        Ok(frame)
    }

    /// The draws that this shot leaves in. `aimed` comes from [`Self::aim`].
    pub fn draw_list<'a>(&self, aimed: &'a Frame) -> Result<DrawList<'a>> {
        let mut list = self.settings.draw_list(aimed)?;
        for (nodes, stays) in [(&self.isolate, true), (&self.hide, false)] {
            if !nodes.is_empty() {
                let slots: Vec<_> = nodes.iter().flat_map(|node| node.find(aimed)).collect();
                let involved = draws_involving(aimed, &list.sources, &slots);
                retain_draws(&mut list, |draw| involved[draw] == stays);
            }
        }
        Ok(list)
    }

    /// The nearest surface at each sample, and the samples along a pixel's side: fewer than asked in a huge viewport.
    pub(crate) fn samples(
        &self,
        worker: &mut Worker,
        scene: &RenderScene<'_>,
    ) -> (Visibility, u32) {
        let pixels = u64::from(scene.projection.width) * u64::from(scene.projection.height);
        let fits = pixels * (self.settings.samples as u64).pow(2) <= MAX_SAMPLES;
        let samples = if fits { self.settings.samples } else { Supersampling::One };
        (worker.renderer.visibility(scene, samples), samples as u32)
    }
}

pub(crate) fn retain_draws(list: &mut DrawList<'_>, keep: impl Fn(usize) -> bool) {
    let draws = list.scene.draws.iter().copied().zip(list.sources.iter().copied());
    let kept = draws.enumerate().filter(|&(index, _)| keep(index)).map(|(_, draw)| draw);
    (list.scene.draws, list.sources) = kept.unzip();
}
