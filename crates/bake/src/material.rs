//! Materials, textures and bitmaps.

use std::sync::Arc;

use glam::{Vec2, Vec3};

/// How a surface looks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// A label for `vpxm pick` and reports.
    pub name: String,
    /// Multiplies the texture and the vertex colours.
    pub diffuse: Vec3,
    /// Used where a mesh has UVs.
    pub texture: Option<Texture>,
    /// Added to the lit colour, before the texture multiplies it.
    pub emissive: Vec3,
    /// From 0 to 1: the share of samples that it covers. Nothing is blended.
    pub opacity: f32,
    /// Shows its colour at full strength, whatever the lights.
    pub unlit: bool,
    /// Fog does not fade it.
    pub fog_immune: bool,
    /// How the parts that have this material look from behind.
    pub back: Back,
}

/// White, opaque and lit, from both sides.
impl Default for Material {
    fn default() -> Self {
        Self::new("", Vec3::ONE, None)
    }
}

impl Material {
    /// An opaque, lit material that looks the same from both sides.
    pub fn new(name: impl Into<String>, diffuse: Vec3, texture: Option<Texture>) -> Self {
        Self {
            name: name.into(),
            diffuse,
            texture,
            emissive: Vec3::ZERO,
            opacity: 1.0,
            unlit: false,
            fog_immune: false,
            back: Back::AsFront,
        }
    }

    /// A material with no texture.
    pub fn plain(name: impl Into<String>, diffuse: Vec3) -> Arc<Self> {
        Arc::new(Self::new(name, diffuse, None))
    }

    /// A material whose bitmap stands still.
    pub fn textured(name: impl Into<String>, diffuse: Vec3, bitmap: &Arc<Bitmap>) -> Arc<Self> {
        Arc::new(Self::new(name, diffuse, Some(Texture::new(bitmap, Scroll::default()))))
    }

    pub(crate) fn needs_baked2(&self) -> bool {
        let Self { name: _, diffuse: _, texture, emissive, opacity, unlit, fog_immune, back } =
            self;
        texture.as_ref().is_some_and(|it| it.point_sampled || it.clamp != [false; 2])
            || *emissive != Vec3::ZERO
            || *opacity != 1.0
            || *unlit
            || *fog_immune
            || !matches!(back, Back::AsFront)
    }
}

/// The side of a polygon from which its corners run clockwise.
#[derive(Clone, Debug, Default)]
pub enum Back {
    /// It looks like the front.
    #[default]
    AsFront,
    /// It is not drawn.
    Culled,
    /// It has this material.
    Material(Arc<Material>),
}

/// One use of a bitmap.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Texture {
    /// Textures that hold the same `Arc` share one copy in the capture.
    pub bitmap: Arc<Bitmap>,
    /// How it slides over the surface.
    pub scroll: Scroll,
    /// Takes the nearest texel, with no filtering.
    pub point_sampled: bool,
    /// Whether u and v stop at the bitmap's edge instead of wrapping.
    pub clamp: [bool; 2],
}

impl Texture {
    /// A filtered texture that wraps.
    pub fn new(bitmap: &Arc<Bitmap>, scroll: Scroll) -> Self {
        Self { bitmap: bitmap.clone(), scroll, point_sampled: false, clamp: [false; 2] }
    }
}

/// Adds `offset + seconds * velocity` to each UV, at 60 frames a second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scroll {
    /// The shift at frame 0.
    pub offset: Vec2,
    /// The shift a second.
    pub velocity: Vec2,
}

/// RGBA texels in linear light. A texel whose alpha is under 128 is a hole.
#[derive(Clone, Debug)]
pub struct Bitmap {
    #[doc(hidden)]
    pub size: [u32; 2],
    /// Row 0 lies at v = 0.
    #[doc(hidden)]
    pub texels: Vec<[u8; 4]>,
}

impl Bitmap {
    /// Asks `texel` for each column and row. Row 0 lies at v = 0.
    pub fn from_fn(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Arc<Self> {
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Arc::new(Self { size: [width, height], texels: places.map(|(x, y)| texel(x, y)).collect() })
    }

    #[doc(hidden)]
    pub fn solid_texels(&self) -> impl Iterator<Item = &[u8; 4]> {
        self.texels.iter().filter(|texel| !is_hole(texel))
    }

    pub(crate) fn has_holes(&self) -> bool {
        self.texels.iter().any(is_hole)
    }

    /// The colour of the texel that holds `uv`, unless it is a hole.
    pub(super) fn colour_at(&self, uv: Vec2) -> Option<Vec3> {
        let index = |at: f32, size: u32| (((at - at.floor()) * size as f32) as u32).min(size - 1);
        let [width, height] = self.size;
        let texel = self.texels[(index(uv.y, height) * width + index(uv.x, width)) as usize];
        let [r, g, b, _] = texel.map(f32::from);
        (!is_hole(&texel)).then_some(Vec3::new(r, g, b) / 255.0)
    }
}

fn is_hole(texel: &[u8; 4]) -> bool {
    texel[3] < 128
}
