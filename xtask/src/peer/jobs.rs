//! From our frames to work for OpenGL. All of this happens off the peer's clock.
//!
//! Each placed geometry is a piece with a lasting place in one of three buffers, so a frame takes one
//! draw call for each texture, and uploads only what changed.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use glam::Vec3;
use vpxm::Frame;
use vpxm::draws::{Camera, Draw, DrawId, DrawList, Fog, Lighting, Sides, Texture};
use vpxm_raster::Filter;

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
    pub filter: Filter,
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
    pub door: u16,
    pub sides: Sides,
}

#[derive(Clone, Copy, Default)]
pub struct Run {
    pub bounds: [Vec3; 2],
    pub first_index: usize,
    pub index_count: usize,
}

pub struct Job {
    pub camera: Camera,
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
    source: Option<(u128, [[f64; 4]; 4], [u32; 3])>,
    first_word: usize,
    room_for_words: usize,
    room_for_indices: usize,
    indices: Vec<u32>,
    run: Run,
}

#[derive(Default)]
pub struct Planner {
    pieces: HashMap<(DrawId, Format), Piece>,
    /// By the texels, and how they are sampled.
    textures: HashMap<(u128, Filter, [bool; 2]), usize>,
    used_words: [usize; 3],
}

impl Planner {
    pub fn plan(&mut self, frame: &Frame) -> Result<Job> {
        let list = frame.draws()?;
        let mut job = Job {
            camera: list.camera,
            background: list.background,
            lighting: list.lighting.clone(),
            fog: list.fog,
            calls: Vec::new(),
            new_textures: Vec::new(),
            first_uploads: Vec::new(),
            updates: Vec::new(),
        };
        let mut calls = HashMap::new();
        for draw in &list.draws {
            let state = self.state(&list, draw, &mut job);
            let format = match state.style.is_flat {
                true => Format::Flat,
                false => Format::Shaded { has_normals: state.style.lights.is_some() },
            };
            let piece = self.pieces.entry((draw.id.clone(), format)).or_default();
            piece.refresh(draw, format, &mut self.used_words, &mut job)?;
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

    fn state(&mut self, list: &DrawList<'_>, draw: &Draw<'_>, job: &mut Job) -> State {
        let material = draw.material;
        let texture = material.texture.map(|texture| {
            let Texture { width, height, point_sampled, mipmaps, clamp, .. } = texture;
            let (filter, next) = (Filter::new(point_sampled, mipmaps), self.textures.len());
            *self.textures.entry((texture.hash, filter, clamp)).or_insert_with(|| {
                let (size, texels) = ([width, height], texture.texels.to_vec());
                job.new_textures.push(NewTexture { size, texels, filter, clamp });
                next
            })
        });
        let lights = list.lighting.as_ref().filter(|_| !material.unlit).map(|it| it.lights.len());
        let has_fog = list.fog.is_some() && !material.fog_immune;
        let is_flat = lights.is_none() && !has_fog && texture.is_none() && !draw.mesh.has_colours();
        let emissive = if is_flat { [0.0; 3] } else { material.emissive };
        let style = Style {
            is_flat,
            lights,
            has_fog,
            has_texture: texture.is_some(),
            is_cutout: material.texture.is_some_and(|texture| texture.cutout),
            has_emission: emissive != [0.0; 3],
            has_door: material.opacity < 1.0,
        };
        let offset_bits = material.texture.map_or([0; 2], |it| it.offset.map(f32::to_bits));
        let (emissive_bits, door) = (emissive.map(f32::to_bits), material.screen_door());
        State { style, texture, offset_bits, emissive_bits, door, sides: draw.sides }
    }
}

impl Piece {
    fn refresh(
        &mut self,
        draw: &Draw<'_>,
        format: Format,
        used_words: &mut [usize; 3],
        job: &mut Job,
    ) -> Result<()> {
        let source = (draw.mesh.hash(), draw.world, format.colour(draw).map(f32::to_bits));
        if self.source.replace(source) == Some(source) {
            return Ok(());
        }
        let baked = vertices::bake(draw, format);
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
