//! From our frames to work for OpenGL. All of this happens off the peer's clock.
//!
//! Each placed geometry is a piece with a lasting place in one of three buffers, so a frame takes one
//! draw call for each texture, and uploads only what changed.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use glam::{DAffine3, Vec3};
use vpxm::Frame;
use vpxm::internals::raster::{
    Draw, Fog, Lighting, Mapping, Projection, RenderScene, ScreenDoor, Sides,
};
use vpxm::internals::scene::Slot;

use super::vertices::{self, Format};

/// Keeps byte offsets within an i32, with room for a buffer to double.
const MAX_WORDS: usize = (1 << 28) - 1;

#[derive(Clone, Copy)]
pub enum Store {
    FlatVertices,
    ShadedVertices,
    Indices,
}

pub struct Upload {
    pub store: Store,
    pub first_word: usize,
    pub words: Vec<u32>,
}

pub struct NewTexture {
    pub size: [u32; 2],
    pub texels: Vec<u32>,
    pub point_sampled: bool,
    pub clamp: [bool; 2],
}

/// What picks a program.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Style {
    pub is_flat: bool,
    pub lights: Option<usize>,
    pub has_fog: bool,
    pub has_texture: bool,
    pub is_cutout: bool,
    pub has_emission: bool,
    pub has_door: bool,
}

impl Style {
    pub fn has_holes(self) -> bool {
        self.is_cutout || self.has_door
    }
}

/// What the pieces of one draw call share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State {
    pub style: Style,
    /// Counts the textures in the order that they were sent.
    pub texture: Option<usize>,
    pub offset_bits: [u32; 2],
    /// Zero for flat paint, whose vertices have it.
    pub emissive_bits: [u32; 3],
    pub door: ScreenDoor,
    pub sides: Sides,
}

#[derive(Clone, Copy, Default)]
pub struct Run {
    pub bounds: [Vec3; 2],
    pub first_index: usize,
    pub index_count: usize,
}

pub struct Job {
    pub projection: Projection,
    pub background: [f32; 3],
    pub lighting: Option<Lighting>,
    pub fog: Option<Fog>,
    pub calls: Vec<(State, Vec<Run>)>,
    pub new_textures: Vec<NewTexture>,
    /// Into unused space, so they can be sent ahead of time.
    pub first_uploads: Vec<Upload>,
    /// Over what earlier frames drew.
    pub updates: Vec<Upload>,
}

impl Job {
    pub fn is_flat(&self) -> bool {
        self.calls.iter().all(|(state, _)| state.style.is_flat)
    }

    pub fn bytes(&self) -> usize {
        let uploads = self.first_uploads.iter().chain(&self.updates);
        uploads.map(|upload| size_of_val(&upload.words[..])).sum::<usize>()
            + self.calls.iter().map(|(_, runs)| size_of_val(&runs[..])).sum::<usize>()
    }
}

#[derive(Default)]
struct Piece {
    /// What it was baked from: the mesh's hash, the placement and the colour.
    source: Option<(u128, DAffine3, [u32; 3])>,
    first_word: usize,
    room_for_words: usize,
    room_for_indices: usize,
    indices: Vec<u32>,
    run: Run,
}

#[derive(Default)]
pub struct Planner {
    /// By the path to the geogroup, and the geometry.
    pieces: HashMap<(Vec<Slot>, Slot, Sides, Format), Piece>,
    /// By the texels, and how they are sampled.
    textures: HashMap<(u128, bool, [bool; 2]), usize>,
    used_words: [usize; 3],
}

impl Planner {
    pub fn plan(&mut self, frame: &Frame) -> Result<Job> {
        let list = frame.draw_list()?;
        let scene = &list.scene;
        let mut job = Job {
            projection: scene.projection,
            background: scene.background,
            lighting: scene.lighting.clone(),
            fog: scene.fog,
            calls: Vec::new(),
            new_textures: Vec::new(),
            first_uploads: Vec::new(),
            updates: Vec::new(),
        };
        let mut calls = HashMap::new();
        let sources = list.sources.iter().zip(frame.paths(&list.sources));
        for (draw, (source, path)) in scene.draws.iter().zip(sources) {
            let state = self.state(scene, draw, &mut job);
            let format = match state.style.is_flat {
                true => Format::Flat,
                false => Format::Shaded { has_normals: state.style.lights.is_some() },
            };
            let piece = self.pieces.entry((path, source.geometry, draw.sides, format)).or_default();
            let placement = &scene.placements[draw.placement as usize];
            piece.refresh(draw, placement, format, &mut self.used_words, &mut job)?;
            if piece.run.index_count > 0 {
                let call = *calls.entry(state).or_insert_with(|| {
                    job.calls.push((state, Vec::new()));
                    job.calls.len() - 1
                });
                job.calls[call].1.push(piece.run);
            }
        }
        Ok(job)
    }

    fn state(&mut self, scene: &RenderScene<'_>, draw: &Draw<'_>, job: &mut Job) -> State {
        let mapping = draw.mapping();
        let texture = mapping.map(|mapping| {
            let Mapping { texture, point_sampled, clamp, .. } = mapping;
            let next = self.textures.len();
            *self.textures.entry((texture.content_hash(), point_sampled, clamp)).or_insert_with(
                || {
                    let (size, texels) =
                        ([texture.width(), texture.height()], texture.texels().to_vec());
                    job.new_textures.push(NewTexture { size, texels, point_sampled, clamp });
                    next
                },
            )
        });
        let (paint, is_flat) = (draw.paint, scene.is_flat(draw));
        let emissive = if is_flat { [0.0; 3] } else { paint.emissive };
        let style = Style {
            is_flat,
            lights: scene.lighting.as_ref().filter(|_| !paint.unlit).map(|it| it.lights.len()),
            has_fog: scene.fog.is_some() && !paint.fog_immune,
            has_texture: mapping.is_some(),
            is_cutout: mapping.is_some_and(|mapping| mapping.cutout),
            has_emission: emissive != [0.0; 3],
            has_door: paint.opacity != ScreenDoor::OPAQUE,
        };
        let offset_bits = mapping.map_or([0; 2], |mapping| mapping.offset.map(f32::to_bits));
        let emissive_bits = emissive.map(f32::to_bits);
        State { style, texture, offset_bits, emissive_bits, door: paint.opacity, sides: draw.sides }
    }
}

impl Piece {
    fn refresh(
        &mut self,
        draw: &Draw<'_>,
        placement: &DAffine3,
        format: Format,
        used_words: &mut [usize; 3],
        job: &mut Job,
    ) -> Result<()> {
        let source = (draw.mesh.content_hash(), *placement, format.colour(draw).map(f32::to_bits));
        if self.source.replace(source) == Some(source) {
            return Ok(());
        }
        let baked = vertices::bake(draw, placement, format);
        let store =
            if format == Format::Flat { Store::FlatVertices } else { Store::ShadedVertices };
        let mut uploads = &mut job.updates;
        if baked.words.len() > self.room_for_words || baked.indices.len() > self.room_for_indices {
            let mut take = |store: Store, words: usize| {
                let used = &mut used_words[store as usize];
                *used += words;
                ensure!(*used <= MAX_WORDS, "the scene needs an OpenGL buffer of over 1 GiB");
                Ok(*used - words)
            };
            (self.room_for_words, self.room_for_indices) = (baked.words.len(), baked.indices.len());
            self.first_word = take(store, self.room_for_words)?;
            self.run.first_index = take(Store::Indices, self.room_for_indices)?;
            self.indices.clear();
            uploads = &mut job.first_uploads;
        }
        (self.run.bounds, self.run.index_count) = (baked.bounds, baked.indices.len());
        uploads.push(Upload { store, first_word: self.first_word, words: baked.words });
        if self.indices != baked.indices {
            let base = (self.first_word / format.words()) as u32;
            let words = baked.indices.iter().map(|index| base + index).collect();
            uploads.push(Upload { store: Store::Indices, first_word: self.run.first_index, words });
            self.indices = baked.indices;
        }
        Ok(())
    }
}
