//! Everything that decides a frame's pixels, short of the render settings.

pub mod colour;
pub mod screen_door;
pub mod texture;

use glam::{DAffine3, DVec3};

use self::screen_door::ScreenDoor;
use self::texture::Texture;
use super::geometry::mesh::Mesh;

#[derive(Clone)]
pub struct RenderScene<'a> {
    pub projection: Projection,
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
pub struct Projection {
    /// From 1 to 8192.
    pub width: u32,
    pub height: u32,
    /// Takes a world point to (x * w, y * w, w): x and y in pixels right of and below the viewport's
    /// centre, and w the depth along the line of sight.
    pub matrix: DAffine3,
    pub eye: DVec3,
    pub near: f32,
    /// May be infinite.
    pub far: f32,
}

#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub mesh: &'a Mesh,
    /// An index into [`RenderScene::placements`].
    pub placement: u32,
    pub paint: Paint<'a>,
    /// By its triangles' [`front_corners`](crate::Triangle::front_corners).
    pub sides: Sides,
}

// A scene of many small meshes spends much of its time writing and reading draws.
const _: () = assert!(size_of::<Draw<'_>>() <= 64);

/// The front of a triangle a, b, c is the side that (b - a) x (c - a) points to, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sides {
    /// Nothing is culled.
    #[default]
    Both,
    /// Back faces are culled.
    Front,
    /// Front faces are culled.
    Back,
}

/// Colour = texel x (emissive + diffuse x vertex colour x lighting), clamped to 1; then fog.
#[derive(Clone, Copy)]
pub struct Paint<'a> {
    pub diffuse: [f32; 3],
    pub emissive: [f32; 3],
    /// Whether the lighting is 1, whatever lights the render scene has.
    pub unlit: bool,
    pub fog_immune: bool,
    pub opacity: ScreenDoor,
    /// Has no effect on a mesh without texture coordinates.
    pub mapping: Option<Mapping<'a>>,
}

/// Packed so that a [`Draw`] fits a cache line.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Mapping<'a> {
    pub texture: &'a Texture,
    /// Added to every texture coordinate.
    pub offset: [f32; 2],
    /// Whether samples with less than half alpha are left out.
    pub cutout: bool,
    pub filter: Filter,
    /// Whether u and v stop at the edge texels instead of wrapping.
    pub clamp: [bool; 2],
}

/// How a point gets its texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Bilinear, in the mipmap level whose texels are nearest to a pixel in size.
    #[default]
    Mipmapped,
    /// Bilinear, in the full-size bitmap.
    Bilinear,
    /// The texel of the full-size bitmap that holds the point.
    Nearest,
}

impl Filter {
    /// Point sampling never uses mipmaps.
    pub const fn new(point_sampled: bool, mipmaps: bool) -> Self {
        match (point_sampled, mipmaps) {
            (true, _) => Self::Nearest,
            (false, true) => Self::Mipmapped,
            (false, false) => Self::Bilinear,
        }
    }
}

/// How a draw leaves samples out. Each kind has triangle queues of its own.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Zeroable)]
#[repr(u8)]
pub enum Opacity {
    Opaque,
    ScreenDoor,
    /// It may have a screen door too.
    CutOut,
}

impl Opacity {
    #[inline(always)]
    pub fn of(draw: &Draw<'_>) -> Self {
        match draw.mapping() {
            Some(mapping) if mapping.cutout => Self::CutOut,
            _ if draw.paint.opacity == ScreenDoor::OPAQUE => Self::Opaque,
            _ => Self::ScreenDoor,
        }
    }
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

impl Projection {
    /// The sign of the area on the screen of the triangles that show these sides, or `None` for either.
    /// With x right and y down, a clockwise triangle's area is positive.
    pub fn shown_sign(&self, sides: Sides) -> Option<f32> {
        // Three points' area has the sign of their determinant from the eye, which is negative for a front.
        let back = || self.matrix.matrix3.determinant().signum() as f32;
        match sides {
            Sides::Both => None,
            Sides::Front => Some(-back()),
            Sides::Back => Some(back()),
        }
    }
}

impl Paint<'_> {
    /// Opaque, lit, fogged and untextured.
    #[inline]
    pub const fn plain(diffuse: [f32; 3]) -> Self {
        Self {
            diffuse,
            emissive: [0.0; 3],
            unlit: false,
            fog_immune: false,
            opacity: ScreenDoor::OPAQUE,
            mapping: None,
        }
    }

    /// Its colour where there is no texture, vertex colour, light or fog.
    #[inline]
    pub fn flat_colour(&self) -> [f32; 3] {
        [0, 1, 2].map(|channel| self.emissive[channel] + self.diffuse[channel])
    }
}

impl<'a> Mapping<'a> {
    /// Filtered and wrapped, with no offset and no cut-out.
    pub const fn plain(texture: &'a Texture) -> Self {
        Self {
            texture,
            offset: [0.0; 2],
            cutout: false,
            filter: Filter::Mipmapped,
            clamp: [false; 2],
        }
    }
}

impl<'a> Draw<'a> {
    /// The texture that shows on this draw.
    #[inline]
    pub fn mapping(&self) -> Option<Mapping<'a>> {
        self.paint.mapping.filter(|_| self.mesh.vertices().uv.is_some())
    }
}

impl RenderScene<'_> {
    /// Whether a draw has its paint's [`flat_colour`](Paint::flat_colour) all over.
    #[inline(always)]
    pub fn is_flat(&self, draw: &Draw<'_>) -> bool {
        (self.lighting.is_none() || draw.paint.unlit)
            && (self.fog.is_none() || draw.paint.fog_immune)
            && !draw.mesh.has_colours()
            && draw.mapping().is_none()
    }

    /// The triangles of all draws, in view or not.
    pub fn triangle_count(&self) -> u64 {
        self.draws.iter().map(|draw| u64::from(draw.mesh.max_triangles())).sum()
    }
}
