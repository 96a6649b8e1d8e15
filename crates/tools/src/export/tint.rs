//! Our colours in glTF's terms, where every factor stops at 1 and an unlit material cannot emit.
//!
//! What does not fit a factor goes into the vertex colours and the texels. If a lit surface is brighter
//! still, the ambient light that it would have reflected becomes emission.

use glam::Vec3;
use vpxm_raster::Draw;

/// A colour by its bits, so that it can be a key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rgb([u32; 3]);

impl Rgb {
    fn new(colour: impl Into<[f32; 3]>) -> Self {
        Self(colour.into().map(f32::to_bits))
    }

    pub fn get(self) -> [f32; 3] {
        self.0.map(f32::from_bits)
    }
}

/// A change to each vertex colour.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Recolouring {
    scale: Rgb,
    shift: Rgb,
}

impl Recolouring {
    pub fn apply(self, colour: [f32; 3]) -> [f32; 3] {
        (Vec3::from(colour) * Vec3::from(self.scale.get()) + Vec3::from(self.shift.get())).into()
    }
}

#[derive(Clone, Copy)]
pub struct Tint {
    pub is_lit: bool,
    pub base: Rgb,
    pub emissive: Rgb,
    /// Multiplies the texels.
    pub gain: Rgb,
    pub recolouring: Option<Recolouring>,
}

impl Tint {
    /// `ambient` is `None` in a scene without lights.
    pub fn of(draw: &Draw<'_>, ambient: Option<Vec3>) -> Self {
        let ambient = ambient.filter(|_| !draw.paint.unlit);
        let (diffuse, emissive) = (usable(draw.paint.diffuse), usable(draw.paint.emissive));
        let (shift, emissive) =
            if ambient.is_some() { (Vec3::ZERO, emissive) } else { (emissive, Vec3::ZERO) };
        let vertices = draw.mesh.vertices();
        let brightest = vertices.colour.map(|start| {
            let colours =
                (0..vertices.count() as u32).map(|index| vertices.attribute(index, start));
            colours.map(usable).fold(Vec3::ZERO, Vec3::max)
        });
        let peak = shift + diffuse * brightest.unwrap_or(Vec3::ONE);
        let wanted = peak.max(emissive).max(Vec3::ONE);
        let gain = match draw.mapping() {
            None => Vec3::ONE,
            // Clamping a texel loses nothing, unless the lighting would have brought it back below white.
            Some(mapping) if ambient.is_some() && wanted != Vec3::ONE => {
                let texels = mapping.texture.texels().iter().map(|texel| texel.to_le_bytes());
                let colours = texels.map(|[r, g, b, _]| Vec3::from([r, g, b].map(f32::from)));
                wanted.min(255.0 / colours.fold(Vec3::ONE, Vec3::max))
            }
            Some(_) => wanted,
        };
        let fits = shift == Vec3::ZERO && diffuse.max(peak).max(gain).max_element() <= 1.0;
        let (base, excess, recolouring) = match brightest {
            None => (peak / gain, (peak - gain).max(Vec3::ZERO), None),
            Some(brightest) if fits && brightest.max_element() <= 1.0 => {
                (diffuse, Vec3::ZERO, None)
            }
            Some(_) => {
                let (scale, shift) = (Rgb::new(diffuse / gain), Rgb::new(shift / gain));
                (Vec3::ONE, Vec3::ZERO, Some(Recolouring { scale, shift }))
            }
        };
        let emissive = (emissive + excess * ambient.unwrap_or_default()) / gain;
        let [base, emissive] = [base, emissive].map(|colour| Rgb::new(unit_colour(colour.into())));
        Self { is_lit: ambient.is_some(), base, emissive, gain: Rgb::new(gain), recolouring }
    }
}

/// Neither negative nor NaN, and small enough that products stay finite.
fn usable(colour: [f32; 3]) -> Vec3 {
    colour.map(|channel| if channel > 0.0 { channel.min(1e9) } else { 0.0 }).into()
}

/// Within 0 to 1, as glTF insists. NaN is black, as it is in our pictures.
pub fn unit_colour(colour: [f32; 3]) -> [f32; 3] {
    colour.map(|channel| if channel > 0.0 { channel.min(1.0) } else { 0.0 })
}
