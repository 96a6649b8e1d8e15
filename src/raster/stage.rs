//! Everything that decides a frame's pixels, short of the render settings.

use glam::{DAffine3, DVec3};

use super::{Mesh, Texture};

#[derive(Clone)]
pub struct Stage<'a> {
    pub lens: Lens,
    pub background: [f32; 3],
    /// At equal depth, the later draw wins.
    pub draws: Vec<Draw<'a>>,
    /// Model to world, for the draws to share.
    pub placements: Vec<DAffine3>,
    /// `None` leaves colours as they are.
    pub lighting: Option<Lighting>,
    pub fog: Option<Fog>,
}

/// The camera and its viewport.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// From 1 to 8192.
    pub width: u32,
    pub height: u32,
    /// Takes a world point to (x * w, y * w, w): x and y in pixels right of and below the viewport's
    /// centre, and w the depth along the line of sight.
    pub projection: DAffine3,
    pub eye: DVec3,
    pub near: f32,
    /// May be infinite.
    pub far: f32,
}

#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub mesh: &'a Mesh,
    /// An index into [`Stage::placements`].
    pub placement: u32,
    pub paint: Paint<'a>,
}

#[derive(Clone, Copy)]
pub struct Paint<'a> {
    pub diffuse: [f32; 3],
    /// Has no effect on a mesh without texture coordinates.
    pub mapping: Option<Mapping<'a>>,
}

#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    pub texture: &'a Texture,
    /// Added to every texture coordinate.
    pub offset: [f32; 2],
    /// Whether samples with less than half alpha are left out.
    pub cutout: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lighting {
    pub ambient: DVec3,
    pub lights: Vec<Light>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    pub colour: DVec3,
    /// A unit vector in world space, pointing at the light.
    pub towards: DVec3,
}

/// Linear in depth. `end` must lie beyond `start`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    pub start: f32,
    pub end: f32,
    pub colour: [f32; 3],
}

impl<'a> Draw<'a> {
    /// The texture that shows on this draw.
    #[inline]
    pub fn mapping(&self) -> Option<Mapping<'a>> {
        self.paint.mapping.filter(|_| self.mesh.vertices().uv.is_some())
    }
}

impl Stage<'_> {
    /// The triangles of all draws, in view or not.
    pub fn triangle_count(&self) -> u64 {
        self.draws.iter().map(|draw| u64::from(draw.mesh.most_triangles())).sum()
    }
}
