//! Materials and their textures.

use foldhash::HashMap;
use serde_json::{Value, json};
use vpxm_image::encode_png;
use vpxm_raster::{Draw, Filter, Mapping, Sides, Texture};
use vpxm_wire::scene::{Frame, Slot};

use super::document::{Document, name_of};
use super::tint::{Rgb, Tint};

#[derive(Default)]
pub struct GltfMaterials {
    materials: HashMap<MaterialKey, usize>,
    /// By content.
    images: HashMap<(u128, Rgb, TexelAlpha), usize>,
    /// By image, point sampling and clamping.
    textures: HashMap<(usize, Filter, [bool; 2]), usize>,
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
enum TexelAlpha {
    Kept,
    /// Alpha is 0 or 255, which a cut-out needs if it is blended.
    Rounded,
    Opaque,
}

impl GltfMaterials {
    pub fn of(
        &mut self,
        document: &mut Document,
        frame: &Frame,
        node: Option<Slot>,
        draw: &Draw<'_>,
        tint: Tint,
    ) -> usize {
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
                (true, true) => ("BLEND", TexelAlpha::Rounded),
                (true, false) => ("BLEND", TexelAlpha::Opaque),
                (false, true) => ("MASK", TexelAlpha::Kept),
                (false, false) => ("OPAQUE", TexelAlpha::Kept),
            };
        let texture = mapping.map(|mapping| self.texture(document, mapping, tint.gain, alpha));
        let [red, green, blue] = tint.base.get();
        let mut material = json!({
            "name": node.map(|slot| name_of(&frame.nodes[slot])),
            "doubleSided": key.is_double_sided,
            "alphaMode": alpha_mode,
            "emissiveFactor": tint.emissive.get(),
            "emissiveTexture": texture.as_ref().filter(|_| tint.emissive.get() != [0.0; 3]),
            "pbrMetallicRoughness": {
                "baseColorFactor": [red, green, blue, opacity],
                "baseColorTexture": texture,
                "metallicFactor": 0.0,
            },
        });
        if !tint.is_lit {
            material["extensions"] = document.extension("KHR_materials_unlit", json!({}));
        }
        let index = document.add("materials", material);
        self.materials.insert(key, index);
        index
    }

    fn texture(
        &mut self,
        document: &mut Document,
        mapping: Mapping<'_>,
        gain: Rgb,
        alpha: TexelAlpha,
    ) -> Value {
        let key = (mapping.texture.content_hash(), gain, alpha);
        let png = || to_png(mapping.texture, gain, alpha);
        let source = *self.images.entry(key).or_insert_with(|| document.png(&png()));
        let key = (source, mapping.filter, mapping.clamp);
        let index = *self.textures.entry(key).or_insert_with(|| {
            let sampler = sampler(mapping).map(|sampler| document.add("samplers", sampler));
            document.add("textures", json!({ "source": source, "sampler": sampler }))
        });
        let scrolled = (mapping.offset != [0.0; 2]).then(|| {
            document.extension("KHR_texture_transform", json!({ "offset": mapping.offset }))
        });
        json!({ "index": index, "extensions": scrolled })
    }
}

/// `None` where glTF's default will do.
fn sampler(Mapping { filter, clamp, .. }: Mapping<'_>) -> Option<Value> {
    const NEAREST: u32 = 9728;
    const LINEAR: u32 = 9729;
    const REPEAT: u32 = 10497;
    const CLAMP_TO_EDGE: u32 = 33071;
    let [s, t] = clamp.map(|clamp| if clamp { CLAMP_TO_EDGE } else { REPEAT });
    let filter = match filter {
        Filter::Mipmapped => None,
        Filter::Bilinear => Some(LINEAR),
        Filter::Nearest => Some(NEAREST),
    };
    (filter.is_some() || clamp != [false; 2])
        .then(|| json!({ "magFilter": filter, "minFilter": filter, "wrapS": s, "wrapT": t }))
}

/// Our texels are linear, and glTF reads a base colour as sRGB.
fn to_png(texture: &Texture, gain: Rgb, treatment: TexelAlpha) -> Vec<u8> {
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
            TexelAlpha::Kept => bytes[3],
            TexelAlpha::Rounded if bytes[3] < 128 => 0,
            TexelAlpha::Rounded | TexelAlpha::Opaque => 255,
        };
        [red, green, blue, alpha]
    };
    let rgba: Vec<_> = texture.texels().iter().map(encode).collect();
    encode_png([texture.width(), texture.height()], rgba.as_flattened(), &[], |encoder| {
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
    })
}
