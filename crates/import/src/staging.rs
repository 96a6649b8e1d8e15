//! Chooses what a source leaves open: the camera, clipping, light and the number of frames.

use std::f32::consts::TAU;
use std::io::Write;

use anyhow::{Result, bail, ensure};
use glam::{Affine3, Vec3};
use vpxm_bake::{Camera, Form, Light, Model, View, Writer, world_transforms};

use super::scene::Imported;

/// From the target towards the eye, when we choose the camera: in front, to the right and above.
const VIEWPOINT: Vec3 = Vec3::new(0.45, 0.35, 1.0);
const DEFAULT_AMBIENT: Vec3 = Vec3::splat(0.3);
const DEFAULT_LIGHT: Light =
    Light { colour: Vec3::splat(0.75), direction: Vec3::new(0.2, -0.7, -0.68) };
const FRAMES_WHEN_MOVING: u32 = 60;

/// The user's choices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Staging {
    pub eye: Option<Vec3>,
    pub target: Option<Vec3>,
    pub frames: Option<u32>,
    pub orbit: bool,
    pub size: Option<[u32; 2]>,
    pub form: Form,
}

/// A source with nothing left open.
pub struct Staged {
    pub source: Imported,
    pub camera: Camera,
    pub frames: u32,
    staging: Staging,
}

impl Staging {
    pub fn scene(self, mut source: Imported) -> Result<Staged> {
        let Some(bounds) = Extent::of_source(&source) else { bail!("it has no polygons to draw") };
        ensure!(bounds.reach_from(Vec3::ZERO).is_finite(), "it is too large for 32-bit numbers");

        let description = &mut source.description;
        if description.ambient.is_none() && description.lights.is_empty() {
            description.ambient = Some(DEFAULT_AMBIENT);
            description.lights.push(DEFAULT_LIGHT);
        }
        description.view.size = self.size.unwrap_or(description.view.size);
        let camera = self.camera(source.camera, &bounds, &description.view);
        ensure!(camera.eye != camera.target, "the eye and the target are both at {}", camera.eye);
        if !source.has_clipping {
            fit_clipping(&mut description.view, &camera, &bounds);
        }
        let moves = self.orbit || source.moves();
        let frames = self.frames.unwrap_or(if moves { FRAMES_WHEN_MOVING } else { 1 });
        Ok(Staged { source, camera, frames, staging: self })
    }

    fn camera(&self, own: Option<Camera>, bounds: &Extent, view: &View) -> Camera {
        let target = self.target.unwrap_or(bounds.centre());
        match (self.eye, own) {
            (Some(eye), _) => Camera::look_at(eye, target),
            (None, Some(own)) if self.target.is_some() => Camera::look_at(own.eye, target),
            (None, Some(own)) => {
                // An orbit needs a pivot: the point ahead that is as far away as the scene.
                let distance = own.eye.distance(target).max(bounds.reach_from(target) / 10.0);
                Camera { target: own.eye - own.axes().z_axis * distance, ..own }
            }
            (None, None) => self.framing(target, bounds, view),
        }
    }

    /// Backs away from `target` until every corner of the bounds is in the picture.
    fn framing(&self, target: Vec3, bounds: &Extent, view: &View) -> Camera {
        const MARGIN: f32 = 1.05;
        const ORBIT_STEPS: u32 = 36;
        let start = Camera::look_at(VIEWPOINT, Vec3::ZERO);
        let slopes = view.slopes() / MARGIN;
        let mut distance = 0.0_f32;
        for step in 0..if self.orbit { ORBIT_STEPS } else { 1 } {
            let to_camera =
                start.orbited(TAU * step as f32 / ORBIT_STEPS as f32).axes().transpose();
            for corner in bounds.corners() {
                let seen = to_camera * (corner - target);
                distance = distance.max(seen.z + (seen.truncate().abs() / slopes).max_element());
            }
        }
        Camera::look_at(target + VIEWPOINT.normalize() * distance, target)
    }
}

/// Moves the near and far planes only if they could cut the scene.
fn fit_clipping(view: &mut View, camera: &Camera, bounds: &Extent) {
    let (distance, reach) = (camera.eye.distance(camera.target), bounds.reach_from(camera.target));
    if distance - reach < view.near {
        // An eye inside the scene may be close to a wall, whatever the bounds say.
        let inside = bounds.reach_from(bounds.centre()) / 500.0;
        view.near = view.near.min(inside.max((distance - reach) / 2.0));
    }
    if distance + reach > view.far {
        view.far = (distance + reach) * 1.01;
    }
}

impl Staged {
    /// Writes the capture, and calls `after_frame` as it goes.
    pub fn write(&self, out: impl Write, mut after_frame: impl FnMut()) -> Result<()> {
        let mut writer = Writer::new(out, &self.source.description, self.staging.form)?;
        for frame in 0..self.frames {
            for (placement, motion) in &self.source.motions {
                writer.move_to(*placement, motion.at(frame));
            }
            let angle = TAU * frame as f32 / self.frames as f32;
            let camera = if self.staging.orbit { self.camera.orbited(angle) } else { self.camera };
            writer.frame(&camera)?;
            after_frame();
        }
        writer.finish()?;
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Extent {
    low: Vec3,
    high: Vec3,
}

impl Extent {
    fn of(points: impl Iterator<Item = Vec3>) -> Option<Self> {
        let boxes = points.map(|point| Self { low: point, high: point });
        boxes.reduce(|a, b| Self { low: a.low.min(b.low), high: a.high.max(b.high) })
    }

    fn of_model(model: &Model) -> Option<Self> {
        Self::of(model.finest_parts().iter().flat_map(|part| {
            part.mesh.polygons().flatten().map(|&index| part.mesh.positions[index as usize])
        }))
    }

    /// Everything visible, with each moving model all along its path.
    fn of_source(source: &Imported) -> Option<Self> {
        let placements = source.description.placements();
        let still = placements.iter().zip(world_transforms(placements));
        let moving = source.motions.iter().flat_map(|(id, motion)| {
            motion.extremes().map(|transform| (&placements[id.0], transform))
        });
        let mut models = foldhash::HashMap::default();
        let visible = still.chain(moving).filter(|(placement, _)| !placement.hidden);
        let corners = visible.filter_map(|(placement, world): (_, Affine3)| {
            let model = placement.model.as_deref()?;
            let bounds = models.entry(&raw const *model).or_insert_with(|| Self::of_model(model));
            Some(bounds.as_ref()?.corners().map(|corner| world.transform_point3(corner)))
        });
        Self::of(corners.flatten())
    }

    fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|corner| {
            let side = |axis: usize| [self.low, self.high][corner >> axis & 1][axis];
            Vec3::new(side(0), side(1), side(2))
        })
    }

    fn centre(&self) -> Vec3 {
        self.low.midpoint(self.high)
    }

    fn reach_from(&self, point: Vec3) -> f32 {
        (self.low - point).abs().max((self.high - point).abs()).length()
    }
}
