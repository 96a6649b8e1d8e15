//! Frames' draw lists as JSON Lines, for a renderer in any language. `docs/python.md` describes the format.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytemuck::Pod;
use foldhash::HashSet;
use serde::{Serialize, Serializer};
use vpxm_wire::draws::{self, Camera, Fog, Lighting, Sides};
use vpxm_wire::scene::{Frame, FrameNumber};

use crate::json;

/// Each line holds only the meshes and bitmaps that the line before did not use.
#[derive(Default)]
pub struct DrawListWriter {
    used: HashSet<Key>,
}

impl DrawListWriter {
    pub fn line(&mut self, frame: &Frame) -> Result<String> {
        let list = frame.draws()?;
        let before = std::mem::take(&mut self.used);
        let mut is_new = |key| self.used.insert(key) && !before.contains(&key);
        let (mut meshes, mut bitmaps) = (BTreeMap::new(), BTreeMap::new());
        for draw in &list.draws {
            if is_new(Key(draw.mesh.hash())) {
                meshes.insert(Key(draw.mesh.hash()), Mesh::of(draw.mesh));
            }
            if let Some(draws::Texture { width, height, texels, hash, .. }) = draw.material.texture
                && is_new(Key(hash))
            {
                let texels = packed(texels.iter().copied());
                bitmaps.insert(Key(hash), Bitmap { width, height, texels });
            }
        }
        Ok(json::line(&Line {
            frame: frame.number,
            camera: list.camera,
            background: list.background,
            lighting: list.lighting,
            fog: list.fog,
            meshes,
            bitmaps,
            draws: list.draws.iter().map(Draw::of).collect(),
        }))
    }
}

/// A hash of content, in hex.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key(u128);

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:032x}", self.0))
    }
}

#[derive(Serialize)]
struct Line {
    frame: FrameNumber,
    camera: Camera,
    background: [f32; 3],
    lighting: Option<Lighting>,
    fog: Option<Fog>,
    meshes: BTreeMap<Key, Mesh>,
    bitmaps: BTreeMap<Key, Bitmap>,
    draws: Vec<Draw>,
}

#[derive(Serialize)]
struct Mesh {
    triangles: String,
    positions: String,
    normals: String,
    uvs: String,
    colours: String,
}

impl Mesh {
    fn of(mesh: draws::Mesh<'_>) -> Self {
        let vertices = || 0..mesh.vertex_count();
        Self {
            triangles: packed(mesh.triangles()),
            positions: packed(vertices().map(|index| mesh.position(index))),
            normals: packed(vertices().map_while(|index| mesh.normal(index))),
            uvs: packed(vertices().map_while(|index| mesh.uv(index))),
            colours: packed(vertices().map_while(|index| mesh.colour(index))),
        }
    }
}

#[derive(Serialize)]
struct Bitmap {
    width: u32,
    height: u32,
    texels: String,
}

#[derive(Serialize)]
struct Draw {
    geometry: u32,
    mesh: Key,
    /// Packed, as text for 16 doubles would be most of a line, and of the time to read it.
    world: String,
    sides: Sides,
    diffuse: [f32; 3],
    emissive: [f32; 3],
    unlit: bool,
    fog_immune: bool,
    opacity: f32,
    texture: Option<Texture>,
}

#[derive(Serialize)]
struct Texture {
    bitmap: Key,
    offset: [f32; 2],
    cutout: bool,
    point_sampled: bool,
    clamp: [bool; 2],
}

impl Draw {
    fn of(draw: &draws::Draw<'_>) -> Self {
        let draws::Material { diffuse, emissive, unlit, fog_immune, opacity, texture, .. } =
            draw.material;
        let texture =
            texture.map(|draws::Texture { hash, offset, cutout, point_sampled, clamp, .. }| {
                Texture { bitmap: Key(hash), offset, cutout, point_sampled, clamp }
            });
        Self {
            geometry: draw.geometry,
            mesh: Key(draw.mesh.hash()),
            world: packed(draw.world),
            sides: draw.sides,
            diffuse,
            emissive,
            unlit,
            fog_immune,
            opacity,
            texture,
        }
    }
}

/// Base64 of the items' bytes.
fn packed<T: Pod>(items: impl IntoIterator<Item = T>) -> String {
    BASE64_STANDARD.encode(bytemuck::cast_slice::<T, u8>(&Vec::from_iter(items)))
}
