//! The colour of triangles at lists of points: texel x tint, then fog.
//!
//! Only triangles that show are set up, a vector of them at a time. Their points then go through the
//! shader in one list, in which each vector belongs to one triangle. So a small triangle costs no more
//! than its vectors.

mod corners;
mod light;
mod points;
mod sampler;
mod surface;
mod triple;

pub use points::{Cells, Points, SPARE_PLACE, place};
pub use sampler::LANES;
pub use surface::{MAX_SURFACES, Surfaces};

use super::cull::Plan;
use super::screen::Screen;
use super::{RenderScene, ScreenDoor};

/// What shading needs to know of a frame.
#[derive(Clone, Copy)]
pub struct Scenery<'a> {
    pub scene: &'a RenderScene<'a>,
    pub screen: &'a Screen,
    pub plan: &'a Plan<'a>,
}

impl Scenery<'_> {
    /// That of the triangle with this id.
    #[inline(always)]
    pub fn screen_door(&self, id: i32) -> ScreenDoor {
        self.scene.draws[self.plan.ids.span(id).draw as usize].paint.opacity
    }
}

/// The shader's working memory.
#[derive(Default)]
pub struct Scratch {
    pub surfaces: surface::Scratch,
    pub points: Points,
}
