//! Frames' draw lists as JSON Lines, for a renderer in any language. `docs/python.md` describes the format.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytemuck::Pod;
use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::{Value, json};
use vpxm_wire::draws::{Draw, DrawList, Mesh, Texture};
use vpxm_wire::scene::{Frame, FrameNumber};

use crate::debug::footprint;
use crate::json;

/// Each line holds only the meshes and bitmaps that the line before did not use.
#[derive(Default)]
pub struct DrawListWriter {
    /// For the Python module: poses come apart, and a draw that the line before had is just its index there.
    is_compact: bool,
    used: HashSet<u128>,
    /// By their JSON.
    indices: HashMap<String, usize>,
}

#[derive(Serialize)]
struct FrameLine<'a> {
    frame: FrameNumber,
    #[serde(flatten)]
    list: &'a DrawList<'a>,
    meshes: BTreeMap<String, Value>,
    bitmaps: BTreeMap<String, Value>,
    draws: Vec<ListedDraw<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    poses: Option<(String, Vec<Option<u64>>)>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ListedDraw<'a> {
    Earlier(usize),
    Whole {
        #[serde(flatten)]
        draw: &'a Draw<'a>,
        /// Packed, as text for 16 doubles would be most of a line, and of the time to read it.
        world: String,
        pose_offset: Option<u64>,
    },
}

impl DrawListWriter {
    pub fn new(is_compact: bool) -> Self {
        Self { is_compact, ..Self::default() }
    }

    pub fn line(&mut self, frame: &Frame) -> Result<String> {
        let list = frame.draws()?;
        let (used, indices) = (std::mem::take(&mut self.used), std::mem::take(&mut self.indices));
        let mut new_key = |hash| {
            (self.used.insert(hash) && !used.contains(&hash)).then(|| format!("{hash:032x}"))
        };
        let (mut meshes, mut bitmaps, mut draws) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for (index, draw) in list.draws.iter().enumerate() {
            if let Some(key) = new_key(draw.mesh.hash()) {
                meshes.insert(key, mesh(draw.mesh, self.is_compact));
            }
            if let Some(Texture { width, height, texels, hash, .. }) = draw.material.texture
                && let Some(key) = new_key(hash)
            {
                let texels = packed(texels.iter().copied());
                bitmaps.insert(key, json!({"width": width, "height": height, "texels": texels}));
            }
            let look = self.is_compact.then(|| json::line(draw));
            draws.push(match look.as_ref().and_then(|look| indices.get(look)) {
                Some(&earlier) => ListedDraw::Earlier(earlier),
                None => ListedDraw::Whole {
                    draw,
                    world: packed(draw.world),
                    pose_offset: draw.pose_offset,
                },
            });
            self.indices.extend(look.map(|look| (look, index)));
        }
        let poses = self.is_compact.then(|| {
            let offsets = list.draws.iter().map(|draw| draw.pose_offset).collect();
            (packed(list.draws.iter().map(|draw| draw.world)), offsets)
        });
        Ok(json::line(&FrameLine {
            frame: frame.number,
            list: &list,
            meshes,
            bitmaps,
            draws,
            poses,
        }))
    }
}

fn mesh(mesh: Mesh<'_>, is_compact: bool) -> Value {
    let (vertices, sent) = (|| 0..mesh.vertex_count(), mesh.as_sent());
    let mut value = json!({
        "triangles": packed(mesh.triangles()),
        "positions": packed(vertices().map(|index| mesh.position(index))),
        "normals": packed(vertices().map_while(|index| mesh.normal(index))),
        "uvs": packed(vertices().map_while(|index| mesh.uv(index))),
        "colours": packed(vertices().map_while(|index| mesh.colour(index))),
    });
    // A triangle that has been turned to face the front rounds differently, so only its polygon draws the same.
    if is_compact && sent.triangles().any(|triangle| triangle.is_reversed) {
        let polygons = (0..sent.polygons().count() as u32).map(|it| footprint::corners(sent, it));
        let lengths = packed(polygons.clone().map(|corners| corners.count() as u32));
        value["polygons"] =
            json!([sent.polygons().topology as u32, lengths, packed(polygons.flatten())]);
    }
    value
}

/// Base64 of the items' bytes.
fn packed<T: Pod>(items: impl IntoIterator<Item = T>) -> String {
    BASE64_STANDARD.encode(bytemuck::cast_slice::<T, u8>(&Vec::from_iter(items)))
}
