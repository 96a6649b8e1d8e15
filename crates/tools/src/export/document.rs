//! The glTF file: its JSON, its one buffer, and the meshes that fill that.
//!
//! Typed glTF crates take longer to compile than all of our tools, mostly for reading, which we never do.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use glam::{DAffine3, DVec3, Vec3};
use serde::Serialize;
use serde_json::{Value, json};
use vpxm_raster::{Mesh, Sides};
use vpxm_wire::scene::Node;

use super::tint::{Recolouring, unit_colour};
use crate::inspect::NodeTitle;

// glTF takes these numbers from OpenGL.
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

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

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    #[serde(flatten)]
    pub root: Value,
    pub nodes: Vec<GltfNode>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    extensions_used: BTreeSet<&'static str>,
    #[serde(skip)]
    bytes: Vec<u8>,
}

/// A type of its own, since there may be a million.
#[derive(Default, Serialize)]
pub struct GltfNode {
    pub name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translation: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<[f32; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh: Option<usize>,
    /// An object with its camera or its light.
    #[serde(flatten)]
    pub holds: Option<Value>,
}

/// Adds to a JSON array, and returns the index. glTF leaves out what is null.
pub fn push(list: &mut Value, mut item: Value) -> usize {
    fn drop_nulls(value: &mut Value) {
        let Some(object) = value.as_object_mut() else { return };
        object.retain(|_, member| !member.is_null());
        object.values_mut().for_each(drop_nulls);
    }
    drop_nulls(&mut item);
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().expect("only arrays are added to");
    list.push(item);
    list.len() - 1
}

impl Document {
    /// Adds to one of the root's arrays.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.root[list], item)
    }

    pub fn add_node(&mut self, node: GltfNode) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The `extensions` of an object that uses this one.
    pub fn extension(&mut self, name: &'static str, value: Value) -> Value {
        self.extensions_used.insert(name);
        json!({ name: value })
    }

    pub fn png(&mut self, png: &[u8]) -> usize {
        let view = self.view(png, None);
        self.add("images", json!({ "bufferView": view, "mimeType": "image/png" }))
    }

    fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let (start, length) = (self.bytes.len(), bytes.len());
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        let view =
            json!({ "buffer": 0, "byteOffset": start, "byteLength": length, "target": target });
        self.add("bufferViews", view)
    }

    /// The triangles that we draw, without a material. Values that glTF forbids are replaced.
    pub fn shape(
        &mut self,
        mesh: &Mesh,
        facing: Facing,
        recolouring: Option<Recolouring>,
    ) -> Option<Value> {
        let order =
            |[a, b, c]: [u32; 3]| if facing.reverses_corners { [a, c, b] } else { [a, b, c] };
        let indices: Vec<u32> =
            mesh.triangles().flat_map(|triangle| order(triangle.front_corners())).collect();
        let (vertices, bounds) = (mesh.vertices(), mesh.bounds().filter(|_| !indices.is_empty())?);
        let all = || 0..vertices.count() as u32;
        let triples = |start| all().map(move |index| vertices.attribute::<3>(index, start));

        let finite = |point| if Vec3::from(point).is_finite() { point } else { bounds.low };
        let positions = self.floats(triples(0).map(finite));
        self.root["accessors"][positions]["min"] = json!(bounds.low);
        self.root["accessors"][positions]["max"] = json!(bounds.high);
        let mut attributes = json!({ "POSITION": positions });
        if let Some(start) = vertices.normal {
            let sign = if facing.reverses_normals { -1.0 } else { 1.0 };
            let normals = triples(start).map(|normal| (Vec3::from(normal) * sign).as_dvec3());
            let units = normals.map(|normal| normal.normalize_or(DVec3::Y).as_vec3().to_array());
            attributes["NORMAL"] = self.floats(units).into();
        }
        if let Some(start) = vertices.uv {
            let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
            let uvs = all().map(|index| vertices.attribute::<2>(index, start).map(finite));
            attributes["TEXCOORD_0"] = self.floats(uvs).into();
        }
        if let Some(start) = vertices.colour {
            let colour = |rgb| unit_colour(recolouring.map_or(rgb, |change| change.apply(rgb)));
            attributes["COLOR_0"] = self.floats(triples(start).map(colour)).into();
        }
        Some(json!({ "attributes": attributes, "indices": self.accessor(&indices, 1) }))
    }

    fn floats<const N: usize>(&mut self, items: impl Iterator<Item = [f32; N]>) -> usize {
        self.accessor(&Vec::from_iter(items.flatten().map(f32::to_bits)), N)
    }

    /// Items of one word are indices, and longer ones are floats.
    fn accessor(&mut self, words: &[u32], item_words: usize) -> usize {
        let (kind, component, target) = match item_words {
            1 => ("SCALAR".into(), UNSIGNED_INT, ELEMENT_ARRAY_BUFFER),
            _ => (format!("VEC{item_words}"), FLOAT, ARRAY_BUFFER),
        };
        let bytes: Vec<_> = words.iter().map(|word| word.to_le_bytes()).collect();
        let accessor = json!({
            "bufferView": self.view(bytes.as_flattened(), Some(target)),
            "count": words.len() / item_words,
            "componentType": component,
            "type": kind,
        });
        self.add("accessors", accessor)
    }

    pub fn into_glb(mut self) -> Result<Vec<u8>> {
        let generator = concat!("vpxm ", env!("CARGO_PKG_VERSION"));
        self.root["asset"] = json!({ "version": "2.0", "generator": generator });
        if !self.bytes.is_empty() {
            self.add("buffers", json!({ "byteLength": self.bytes.len() }));
        }
        let mut json = serde_json::to_vec(&self)?;
        json.resize(json.len().next_multiple_of(4), b' ');
        let chunks = [(b"JSON", json), (b"BIN\0", self.bytes)];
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
