//! The file's one buffer, the meshes that fill it, and the container around both.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use glam::{DAffine3, DVec3, Vec3};
use gltf_json::accessor::{ComponentType, GenericComponentType, Type};
use gltf_json::buffer::{Target, View};
use gltf_json::image::MimeType;
use gltf_json::mesh::{Mode, Primitive, Semantic};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Accessor, Buffer, Image, Index, Root};
use vpxm_raster::{Mesh, Sides};
use vpxm_wire::scene::Node;

use super::tint::{Recolouring, unit_colour};
use crate::inspect::NodeTitle;

/// What turns the side that a draw shows into glTF's front.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Facing {
    reverses_corners: bool,
    reverses_normals: bool,
}

impl Facing {
    /// A mirror swaps our front and back, which are defined in world space. It does not swap glTF's.
    pub fn of(sides: Sides, placement: &DAffine3) -> Self {
        let (is_back, is_mirrored) = (sides == Sides::Back, placement.matrix3.determinant() < 0.0);
        Self {
            reverses_corners: sides != Sides::Both && is_back != is_mirrored,
            reverses_normals: is_back,
        }
    }
}

#[derive(Default)]
pub struct Document {
    pub root: Root,
    bytes: Vec<u8>,
}

impl Document {
    pub fn png(&mut self, png: &[u8]) -> Index<Image> {
        let buffer_view = Some(self.view(png, None));
        let (mime_type, uri, name) = (Some(MimeType("image/png".into())), None, None);
        self.root.push(Image { buffer_view, mime_type, uri, name, extensions: None, extras: None })
    }

    fn view(&mut self, bytes: &[u8], target: Option<Target>) -> Index<View> {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.root.push(View {
            buffer: Index::new(0),
            byte_offset: Some(start.into()),
            byte_length: bytes.len().into(),
            byte_stride: None,
            target: target.map(Valid),
            name: None,
            extensions: None,
            extras: None,
        })
    }

    /// The triangles that we draw, without a material. Values that glTF forbids are replaced.
    pub fn shape(
        &mut self,
        mesh: &Mesh,
        facing: Facing,
        recolouring: Option<Recolouring>,
    ) -> Option<Primitive> {
        let order =
            |[a, b, c]: [u32; 3]| if facing.reverses_corners { [a, c, b] } else { [a, b, c] };
        let indices: Vec<u32> =
            mesh.triangles().flat_map(|triangle| order(triangle.front_corners())).collect();
        let (vertices, bounds) = (mesh.vertices(), mesh.bounds().filter(|_| !indices.is_empty())?);
        let all = || 0..vertices.count() as u32;
        let triples = |start| all().map(move |index| vertices.attribute::<3>(index, start));

        let finite = |point| if Vec3::from(point).is_finite() { point } else { bounds.low };
        let positions = self.floats(Type::Vec3, triples(0).map(finite));
        let accessor = &mut self.root.accessors[positions.value()];
        (accessor.min, accessor.max) =
            (Some(bounds.low.to_vec().into()), Some(bounds.high.to_vec().into()));
        let mut attributes = BTreeMap::from([(Valid(Semantic::Positions), positions)]);
        if let Some(start) = vertices.normal {
            let sign = if facing.reverses_normals { -1.0 } else { 1.0 };
            let normals = triples(start).map(|normal| (Vec3::from(normal) * sign).as_dvec3());
            let units = normals.map(|normal| normal.normalize_or(DVec3::Y).as_vec3().to_array());
            attributes.insert(Valid(Semantic::Normals), self.floats(Type::Vec3, units));
        }
        if let Some(start) = vertices.uv {
            let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
            let uvs = all().map(|index| vertices.attribute::<2>(index, start).map(finite));
            attributes.insert(Valid(Semantic::TexCoords(0)), self.floats(Type::Vec2, uvs));
        }
        if let Some(start) = vertices.colour {
            let colour = |rgb| unit_colour(recolouring.map_or(rgb, |change| change.apply(rgb)));
            let colours = self.floats(Type::Vec3, triples(start).map(colour));
            attributes.insert(Valid(Semantic::Colors(0)), colours);
        }
        Some(Primitive {
            attributes,
            indices: Some(self.accessor(&indices, indices.len(), ComponentType::U32, Type::Scalar)),
            mode: Valid(Mode::Triangles),
            material: None,
            targets: None,
            extensions: None,
            extras: None,
        })
    }

    fn floats<const N: usize>(
        &mut self,
        kind: Type,
        items: impl Iterator<Item = [f32; N]>,
    ) -> Index<Accessor> {
        let words: Vec<u32> = items.flatten().map(f32::to_bits).collect();
        self.accessor(&words, words.len() / N, ComponentType::F32, kind)
    }

    fn accessor(
        &mut self,
        words: &[u32],
        count: usize,
        component: ComponentType,
        kind: Type,
    ) -> Index<Accessor> {
        let target =
            if kind == Type::Scalar { Target::ElementArrayBuffer } else { Target::ArrayBuffer };
        let bytes: Vec<_> = words.iter().map(|word| word.to_le_bytes()).collect();
        let view = self.view(bytes.as_flattened(), Some(target));
        self.root.push(Accessor {
            buffer_view: Some(view),
            byte_offset: None,
            count: count.into(),
            component_type: Valid(GenericComponentType(component)),
            type_: Valid(kind),
            normalized: false,
            min: None,
            max: None,
            sparse: None,
            name: None,
            extensions: None,
            extras: None,
        })
    }

    pub fn into_glb(self) -> Result<Vec<u8>> {
        let Self { mut root, bytes } = self;
        root.asset.generator = Some(concat!("vpxm ", env!("CARGO_PKG_VERSION")).into());
        if !bytes.is_empty() {
            let (byte_length, uri) = (bytes.len().into(), None);
            root.push(Buffer { byte_length, uri, name: None, extensions: None, extras: None });
        }
        let mut json = root.to_vec()?;
        json.resize(json.len().next_multiple_of(4), b' ');
        let chunks = [(b"JSON", json), (b"BIN\0", bytes)];
        let chunks = || chunks.iter().filter(|(_, body)| !body.is_empty());
        let length = 12 + chunks().map(|(_, body)| 8 + body.len()).sum::<usize>();
        let length =
            u32::try_from(length).ok().context("a glTF binary cannot hold more than 4 GiB")?;
        let mut file = [*b"glTF", 2u32.to_le_bytes(), length.to_le_bytes()].concat();
        for (kind, body) in chunks() {
            file.extend((body.len() as u32).to_le_bytes());
            file.extend(*kind);
            file.extend(body);
        }
        Ok(file)
    }
}

/// `hull (geometry 12)`, or `geometry 12` without a label.
pub fn name_of(node: &Node) -> String {
    let title = NodeTitle { label: None, ..NodeTitle::of(node) };
    node.label.as_ref().map_or_else(|| title.to_string(), |label| format!("{label} ({title})"))
}

pub fn uses_extension(root: &mut Root, name: &str) {
    if !root.extensions_used.iter().any(|used| used == name) {
        root.extensions_used.push(name.into());
    }
}
