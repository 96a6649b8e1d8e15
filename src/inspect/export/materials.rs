//! Materials and their textures.

use foldhash::HashMap;
use gltf_json::extensions::material::Unlit;
use gltf_json::extensions::texture::{TextureTransform, TextureTransformOffset};
use gltf_json::image::MimeType;
use gltf_json::material::{AlphaMode, PbrBaseColorFactor, StrengthFactor};
use gltf_json::validation::Checked::Valid;
use gltf_json::{self as gltf, Index, Material, extensions};

use super::buffer::Document;
use super::{name_of, unit_colour, uses_extension};
use crate::image::encode_png;
use crate::raster::{Draw, Mapping, Texture};
use crate::scene::{Frame, Slot};

pub struct Materials {
    is_lit: bool,
    /// By material node, and whether its texture shows: glTF forbids one on a mesh without coordinates.
    materials: HashMap<(Option<Slot>, bool), Index<Material>>,
    /// By content.
    textures: HashMap<u128, Index<gltf::Texture>>,
}

impl Materials {
    pub fn new(is_lit: bool) -> Self {
        Self { is_lit, materials: HashMap::default(), textures: HashMap::default() }
    }

    pub fn of(
        &mut self,
        document: &mut Document,
        frame: &Frame,
        geogroup: Slot,
        draw: &Draw<'_>,
    ) -> Index<Material> {
        let (node, mapping) = (frame.nodes[geogroup].uses, draw.mapping());
        if let Some(&known) = self.materials.get(&(node, mapping.is_some())) {
            return known;
        }
        let cutout = mapping.is_some_and(|mapping| mapping.cutout);
        let mut material = Material {
            name: node.map(|slot| name_of(&frame.nodes[slot])),
            double_sided: true,
            alpha_mode: Valid(if cutout { AlphaMode::Mask } else { AlphaMode::Opaque }),
            ..Material::default()
        };
        let ([red, green, blue], surface) =
            (unit_colour(draw.paint.diffuse), &mut material.pbr_metallic_roughness);
        surface.base_color_factor = PbrBaseColorFactor([red, green, blue, 1.0]);
        surface.base_color_texture = mapping.map(|mapping| self.texture(document, mapping));
        surface.metallic_factor = StrengthFactor(0.0);
        if !self.is_lit {
            uses_extension(&mut document.root, "KHR_materials_unlit");
            material.extensions = Some(extensions::material::Material { unlit: Some(Unlit {}) });
        }
        let index = document.root.push(material);
        self.materials.insert((node, mapping.is_some()), index);
        index
    }

    fn texture(&mut self, document: &mut Document, mapping: Mapping<'_>) -> gltf::texture::Info {
        let index = *self.textures.entry(mapping.texture.content_hash()).or_insert_with(|| {
            let buffer_view = Some(document.view(&to_png(mapping.texture), None));
            let mime_type = Some(MimeType("image/png".into()));
            let image = gltf::Image {
                buffer_view,
                mime_type,
                uri: None,
                name: None,
                extensions: None,
                extras: None,
            };
            let source = document.root.push(image);
            document.root.push(gltf::Texture {
                source,
                sampler: None,
                name: None,
                extensions: None,
                extras: None,
            })
        });
        let scrolled = (mapping.offset != [0.0; 2]).then(|| {
            uses_extension(&mut document.root, "KHR_texture_transform");
            let offset = TextureTransformOffset(mapping.offset);
            // Left unset, `tex_coord` would be written as null, which is not valid.
            extensions::texture::Info {
                texture_transform: Some(TextureTransform {
                    offset,
                    tex_coord: Some(0),
                    ..Default::default()
                }),
            }
        });
        gltf::texture::Info { index, tex_coord: 0, extensions: scrolled, extras: None }
    }
}

/// Our texels are linear, and glTF reads a base colour as sRGB.
fn to_png(texture: &Texture) -> Vec<u8> {
    let srgb: [u8; 256] = std::array::from_fn(|byte| {
        let linear = byte as f64 / 255.0;
        let encoded = if linear <= 0.0031308 {
            12.92 * linear
        } else {
            1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055
        };
        (encoded * 255.0).round() as u8
    });
    let encode = |texel: &u32| {
        let [red, green, blue, alpha] = texel.to_le_bytes();
        let [red, green, blue] = [red, green, blue].map(|byte| srgb[usize::from(byte)]);
        [red, green, blue, alpha]
    };
    let rgba: Vec<_> = texture.texels().iter().map(encode).collect();
    encode_png([texture.width(), texture.height()], rgba.as_flattened(), |encoder| {
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
    })
}
