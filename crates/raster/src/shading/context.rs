//! The parts of a frame that shading reads.

use crate::binning::cull::Plan;
use crate::scene::RenderScene;
use crate::scene::screen_door::ScreenDoor;
use crate::screen::Screen;

/// What shading needs to know of a frame.
#[derive(Clone, Copy)]
pub struct ShadingContext<'a> {
    pub scene: &'a RenderScene<'a>,
    pub screen: &'a Screen,
    pub plan: &'a Plan<'a>,
}

impl ShadingContext<'_> {
    /// The screen door of the triangle with this id.
    #[inline(always)]
    pub fn screen_door(&self, id: i32) -> ScreenDoor {
        self.scene.draws[self.plan.ids.span(id).draw as usize].paint.opacity
    }
}
