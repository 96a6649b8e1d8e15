//! Materials and their textures.

use foldhash::HashMap;
use gltf_json::extensions::material::Unlit;
use gltf_json::extensions::texture::{TextureTransform, TextureTransformOffset};
use gltf_json::material::{AlphaMode, EmissiveFactor, PbrBaseColorFactor, StrengthFactor};
use gltf_json::texture::{MagFilter, MinFilter, Sampler, WrappingMode};
use gltf_json::validation::Checked::Valid;
use gltf_json::{self as gltf, Index, Material, extensions};
use vpxm_image::encode_png;
use vpxm_raster::{Draw, Filter, Mapping, Sides, Texture};
use vpxm_wire::scene::{Frame, Slot};

use super::buffer::{Document, name_of, uses_extension};
use super::tint::{Rgb, Tint};

#[derive(Default)]
pub struct Materials {
    materials: HashMap<MaterialKey, Index<Material>>,
    /// By content.
    images: HashMap<(u128, Rgb, Alpha), Index<gltf::Image>>,
    /// By image, point sampling and clamping.
    textures: HashMap<(usize, Filter, [bool; 2]), Index<gltf::Texture>>,
}

/// One material node may need several of glTF's.
#[derive(PartialEq, Eq, Hash)]
struct MaterialKey {
    node: Option<Slot>,
    /// glTF forbids a texture on a mesh without coordinates.
    is_textured: bool,
    is_double_sided: bool,
    colours: [Rgb; 3],
}

/// What becomes of the texels' alpha.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Alpha {
    Kept,
    /// Alpha is 0 or 255, which a cut-out needs if it is blended.
    Rounded,
    Opaque,
}

impl Materials {
    pub fn of(
        &mut self,
        document: &mut Document,
        frame: &Frame,
        node: Option<Slot>,
        draw: &Draw<'_>,
        tint: Tint,
    ) -> Index<Material> {
        let mapping = draw.mapping();
        let key = MaterialKey {
            node,
            is_textured: mapping.is_some(),
            is_double_sided: draw.sides == Sides::Both,
            colours: [tint.base, tint.emissive, tint.gain],
        };
        if let Some(&known) = self.materials.get(&key) {
            return known;
        }
        let opacity = draw.paint.opacity.share();
        let (alpha_mode, alpha) =
            match (opacity < 1.0, mapping.is_some_and(|mapping| mapping.cutout)) {
                (true, true) => (AlphaMode::Blend, Alpha::Rounded),
                (true, false) => (AlphaMode::Blend, Alpha::Opaque),
                (false, true) => (AlphaMode::Mask, Alpha::Kept),
                (false, false) => (AlphaMode::Opaque, Alpha::Kept),
            };
        let texture = mapping.map(|mapping| self.texture(document, mapping, tint.gain, alpha));
        let mut material = Material {
            name: node.map(|slot| name_of(&frame.nodes[slot])),
            double_sided: key.is_double_sided,
            alpha_mode: Valid(alpha_mode),
            emissive_factor: EmissiveFactor(tint.emissive.get()),
            emissive_texture: texture.clone().filter(|_| tint.emissive.get() != [0.0; 3]),
            ..Material::default()
        };
        let ([red, green, blue], surface) = (tint.base.get(), &mut material.pbr_metallic_roughness);
        surface.base_color_factor = PbrBaseColorFactor([red, green, blue, opacity]);
        surface.base_color_texture = texture;
        surface.metallic_factor = StrengthFactor(0.0);
        if !tint.is_lit {
            uses_extension(&mut document.root, "KHR_materials_unlit");
            material.extensions = Some(extensions::material::Material { unlit: Some(Unlit {}) });
        }
        let index = document.root.push(material);
        self.materials.insert(key, index);
        index
    }

    fn texture(
        &mut self,
        document: &mut Document,
        mapping: Mapping<'_>,
        gain: Rgb,
        alpha: Alpha,
    ) -> gltf::texture::Info {
        let key = (mapping.texture.content_hash(), gain, alpha);
        let png = || to_png(mapping.texture, gain, alpha);
        let source = *self.images.entry(key).or_insert_with(|| document.png(&png()));
        let key = (source.value(), mapping.filter, mapping.clamp);
        let index = *self.textures.entry(key).or_insert_with(|| {
            let sampler = sampler(mapping).map(|sampler| document.root.push(sampler));
            let texture =
                gltf::Texture { source, sampler, name: None, extensions: None, extras: None };
            document.root.push(texture)
        });
        let scrolled = (mapping.offset != [0.0; 2]).then(|| {
            uses_extension(&mut document.root, "KHR_texture_transform");
            let offset = TextureTransformOffset(mapping.offset);
            // Left unset, `tex_coord` would be written as null, which is not valid.
            let transform = TextureTransform { offset, tex_coord: Some(0), ..Default::default() };
            extensions::texture::Info { texture_transform: Some(transform) }
        });
        gltf::texture::Info { index, tex_coord: 0, extensions: scrolled, extras: None }
    }
}

/// `None` where glTF's default will do.
fn sampler(Mapping { filter, clamp, .. }: Mapping<'_>) -> Option<Sampler> {
    let [wrap_s, wrap_t] = clamp
        .map(|clamp| Valid(if clamp { WrappingMode::ClampToEdge } else { WrappingMode::Repeat }));
    let filters = match filter {
        Filter::Mipmapped => None,
        Filter::Bilinear => Some((Valid(MagFilter::Linear), Valid(MinFilter::Linear))),
        Filter::Nearest => Some((Valid(MagFilter::Nearest), Valid(MinFilter::Nearest))),
    };
    let (mag_filter, min_filter) = filters.unzip();
    (filters.is_some() || clamp != [false; 2]).then(|| Sampler {
        mag_filter,
        min_filter,
        wrap_s,
        wrap_t,
        ..Sampler::default()
    })
}

/// Our texels are linear, and glTF reads a base colour as sRGB.
fn to_png(texture: &Texture, gain: Rgb, treatment: Alpha) -> Vec<u8> {
    let srgb: [[u8; 256]; 3] = gain.get().map(|gain| {
        std::array::from_fn(|byte| {
            let linear = (byte as f64 / 255.0 * f64::from(gain)).min(1.0);
            let curved = || 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055;
            let encoded = if linear <= 0.0031308 { 12.92 * linear } else { curved() };
            (encoded * 255.0).round() as u8
        })
    });
    let encode = |texel: &u32| {
        let bytes = texel.to_le_bytes();
        let [red, green, blue] =
            [0, 1, 2].map(|channel| srgb[channel][usize::from(bytes[channel])]);
        let alpha = match treatment {
            Alpha::Kept => bytes[3],
            Alpha::Rounded if bytes[3] < 128 => 0,
            Alpha::Rounded | Alpha::Opaque => 255,
        };
        [red, green, blue, alpha]
    };
    let rgba: Vec<_> = texture.texels().iter().map(encode).collect();
    encode_png([texture.width(), texture.height()], rgba.as_flattened(), |encoder| {
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
    })
}
