//! A fingerprint of all that a frame asks to have drawn.
//!
//! Equal hashes stand for equal pictures: replay and `diff` skip frames by them. So every struct is taken
//! apart here without `..`, and a new field does not compile until it is hashed.

use glam::DAffine3;
use twox_hash::XxHash3_64;
use vpxm_raster::{Draw, Fog, Light, Lighting, Mapping, Paint, Projection, RenderScene};

/// Covers values alone, in drawing order and at full precision: not names, slots or offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
#[display("{_0:016x}")]
pub struct SceneHash(pub u64);

impl SceneHash {
    /// Raise it with any change below. Hashes of different versions cannot be compared.
    pub const VERSION: u32 = 3;

    #[deny(unused_variables)]
    pub fn of(scene: &RenderScene<'_>) -> Self {
        let RenderScene { projection, background, draws, placements, lighting, fog } = scene;
        let mut words =
            HashInput(Vec::with_capacity(64 + 10 * draws.len() + 25 * placements.len()));
        let Projection { width, height, matrix, eye, near, far } = *projection;
        words.add([width, height]).floats([near, far]).floats(*background);
        words.doubles(matrix.to_cols_array()).doubles(eye.to_array());
        if let Some(Fog { start, end, colour }) = *fog {
            words.tag(b'f').floats([start, end]).floats(colour);
        }
        if let Some(Lighting { ambient, lights }) = lighting {
            words.tag(b'a').doubles(ambient.to_array());
            for Light { colour, towards } in lights {
                words.tag(b'l').doubles(colour.to_array()).doubles(towards.to_array());
            }
        }
        let mut world = &DAffine3::IDENTITY;
        for &Draw { mesh, placement, paint, sides } in draws {
            let previous = std::mem::replace(&mut world, &placements[placement as usize]);
            if !std::ptr::eq(previous, world) && previous != world {
                words.tag(b'm').doubles(world.to_cols_array());
            }
            let Paint { diffuse, emissive, unlit, fog_immune, opacity, mapping } = paint;
            words.bytes([b'd', sides as u8, unlit.into(), fog_immune.into()]);
            words.hash(mesh.content_hash()).floats(diffuse).floats(emissive);
            words.floats([opacity.share()]);
            if let Some(Mapping { texture, offset, cutout, filter, clamp: [u, v] }) = mapping {
                words.tag(b't').bytes([cutout.into(), filter as u8, u.into(), v.into()]);
                words.hash(texture.content_hash()).floats(offset);
            }
        }
        Self(XxHash3_64::oneshot(bytemuck::cast_slice(&words.0)))
    }
}

struct HashInput(Vec<u32>);

impl HashInput {
    fn add<const N: usize>(&mut self, words: [u32; N]) -> &mut Self {
        self.0.extend(words);
        self
    }

    fn bytes(&mut self, bytes: [u8; 4]) -> &mut Self {
        self.add([u32::from_le_bytes(bytes)])
    }

    fn tag(&mut self, tag: u8) -> &mut Self {
        self.add([tag.into()])
    }

    fn hash(&mut self, hash: u128) -> &mut Self {
        self.add([hash as u32, (hash >> 32) as u32])
    }

    fn floats<const N: usize>(&mut self, values: [f32; N]) -> &mut Self {
        self.add(values.map(f32::to_bits))
    }

    /// These are computed, and the bits of a computed NaN differ between CPUs.
    fn doubles<const N: usize>(&mut self, values: [f64; N]) -> &mut Self {
        let bits = values.map(|value| if value.is_nan() { u64::MAX } else { value.to_bits() });
        self.0.extend(bytemuck::cast_slice::<u64, u32>(&bits));
        self
    }
}
