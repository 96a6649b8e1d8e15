//! A fingerprint of what a frame asks to have drawn, which tells a change in decoding from one in rasterization.

use itertools::chain;
use twox_hash::XxHash3_64;
use vpxm_raster::{Filter, Paint, RenderScene, ScreenDoor, Sides};

use super::Frame;

const HIGH_HALF: u64 = u64::MAX << 32;

/// Covers values alone, in drawing order: not names, slots or offsets.
///
/// Its high half leaves out the projection, and so is the same as in version 1 for any scene that version could draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
#[display("{_0:016x}")]
pub struct SceneHash(pub u64);

impl SceneHash {
    /// Raise it with any change below.
    pub const VERSION: u32 = 2;

    /// Whether this is the scene that had the hash `stored` in that version. `None` if they cannot be compared.
    pub fn matches(self, stored: Self, version: u32) -> Option<bool> {
        match version {
            Self::VERSION => Some(self == stored),
            1 => Some(self.0 & HIGH_HALF == stored.0 & HIGH_HALF),
            _ => None,
        }
    }

    /// `scene` must come from `frame`.
    pub fn of(frame: &Frame, scene: &RenderScene<'_>) -> Self {
        let capacity = 256 + 24 * scene.draws.len() + 48 * scene.placements.len();
        let mut bytes = Canonical(Vec::with_capacity(capacity));
        let (view, camera, projection) = (&frame.view, &frame.camera, &scene.projection);
        bytes.floats(chain!(view.window, view.size, view.background));
        bytes.floats([view.distance, projection.near, projection.far, frame.rules.mirror_x.into()]);
        bytes.floats(camera.rotation.into_iter().flatten().chain(camera.eye));
        if let Some(fog) = scene.fog {
            bytes.tag(b'f').floats([fog.start, fog.end].into_iter().chain(fog.colour));
        }
        if let Some(lighting) = &scene.lighting {
            bytes.tag(b'a').floats(lighting.ambient.as_vec3().to_array());
            for light in &lighting.lights {
                let vectors = [light.colour, light.towards].map(|it| it.as_vec3().to_array());
                bytes.tag(b'l').floats(vectors.into_iter().flatten());
            }
        }
        let mut placement = &glam::DAffine3::IDENTITY;
        for draw in &scene.draws {
            let next = &scene.placements[draw.placement as usize];
            if !std::ptr::eq(placement, next) && placement != next {
                bytes.tag(b'm').floats(next.to_cols_array().map(|value| value as f32));
            }
            placement = next;
            bytes.tag(b'd').hash(draw.mesh.content_hash()).floats(draw.paint.diffuse);
            let Paint { emissive, unlit, fog_immune, opacity, .. } = draw.paint;
            let switches =
                [unlit, fog_immune, draw.sides == Sides::Front, draw.sides == Sides::Back];
            if emissive != [0.0; 3] || opacity != ScreenDoor::OPAQUE || switches != [false; 4] {
                bytes.tag(b'p').flags(switches).floats(chain(emissive, [opacity.share()]));
            }
            if let Some(mapping) = draw.mapping() {
                let tag = if mapping.cutout { b'c' } else { b't' };
                bytes.tag(tag).hash(mapping.texture.content_hash()).floats(mapping.offset);
                if mapping.filter == Filter::Bilinear {
                    bytes.tag(b'b');
                }
                let switches =
                    [mapping.filter == Filter::Nearest, mapping.clamp[0], mapping.clamp[1]];
                if switches != [false; 3] {
                    bytes.tag(b's').flags(switches);
                }
            }
        }
        let contents = XxHash3_64::oneshot(&bytes.0);
        bytes.0.clear();
        bytes.hash(contents.into()).floats([projection.width as f32, projection.height as f32]);
        let camera = projection.matrix.to_cols_array().into_iter().chain(projection.eye.to_array());
        bytes.floats(camera.map(|value| value as f32).chain(scene.background));
        Self(contents & HIGH_HALF | XxHash3_64::oneshot(&bytes.0) & !HIGH_HALF)
    }
}

struct Canonical(Vec<u8>);

impl Canonical {
    fn tag(&mut self, tag: u8) -> &mut Self {
        self.0.push(tag);
        self
    }

    fn flags<const N: usize>(&mut self, flags: [bool; N]) -> &mut Self {
        self.0.extend(flags.map(u8::from));
        self
    }

    fn hash(&mut self, hash: u128) -> &mut Self {
        self.0.extend((hash as u64).to_le_bytes());
        self
    }

    /// One spelling for zero, and one for NaN, whose bits differ between CPUs.
    fn floats(&mut self, values: impl IntoIterator<Item = f32>) {
        for value in values {
            let bits = if value.is_nan() { u32::MAX } else { (value + 0.0).to_bits() };
            self.0.extend(bits.to_le_bytes());
        }
    }
}
