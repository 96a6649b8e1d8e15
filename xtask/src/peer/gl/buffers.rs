//! The three buffers that hold every piece, and the textures.

use anyhow::{Error, Result};
use glow::HasContext;
use vpxm_raster::Filter;

use crate::peer::jobs::{NewTexture, Store, Upload};
use crate::peer::vertices::{FLAT_WORDS, SHADED_WORDS};

pub struct Buffers<'a> {
    gl: &'a glow::Context,
    /// By [`Store`], each with its size in bytes.
    stores: [(glow::Buffer, i32); 3],
    /// For flat and for shaded vertices.
    arrays: [glow::VertexArray; 2],
    textures: Vec<glow::Texture>,
}

impl<'a> Buffers<'a> {
    pub fn new(gl: &'a glow::Context) -> Result<Self> {
        // SAFETY: the context is current.
        let store = || unsafe { gl.create_buffer() }.map(|buffer| (buffer, 0)).map_err(Error::msg);
        // SAFETY: as above.
        let array = || unsafe { gl.create_vertex_array() }.map_err(Error::msg);
        let (stores, arrays) = ([store()?, store()?, store()?], [array()?, array()?]);
        Ok(Self { gl, stores, arrays, textures: Vec::new() })
    }

    /// Grows each store until it can take these uploads.
    pub fn reserve(&mut self, uploads: &[Upload]) -> Result<()> {
        let gl = self.gl;
        for upload in uploads.iter().rev() {
            let needed = (upload.first_word + upload.words.len()) as i32 * 4;
            let (old, size) = self.stores[upload.store as usize];
            if needed <= size {
                continue;
            }
            let (read, write, grown) =
                (glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER, needed.max(size * 2));
            // SAFETY: the context is current, and no pointer is passed.
            unsafe {
                let new = gl.create_buffer().map_err(Error::msg)?;
                gl.bind_buffer(read, Some(old));
                gl.bind_buffer(write, Some(new));
                gl.buffer_data_size(write, grown, glow::STATIC_DRAW);
                gl.copy_buffer_sub_data(read, write, 0, 0, size);
                gl.delete_buffer(old);
                self.stores[upload.store as usize] = (new, grown);
            }
            let (byte, float) = (glow::UNSIGNED_BYTE, glow::FLOAT);
            self.describe(Store::FlatVertices, FLAT_WORDS, &[(3, float), (4, byte)]);
            let shaded = [(3, float), (3, float), (3, float), (2, float)];
            self.describe(Store::ShadedVertices, SHADED_WORDS, &shaded);
        }
        Ok(())
    }

    pub fn write(&self, upload: &Upload) {
        let (target, bytes) = (glow::COPY_WRITE_BUFFER, bytemuck::cast_slice(&upload.words));
        // SAFETY: the context is current, and OpenGL checks the range.
        unsafe {
            self.gl.bind_buffer(target, Some(self.stores[upload.store as usize].0));
            self.gl.buffer_sub_data_u8_slice(target, upload.first_word as i32 * 4, bytes);
        }
    }

    /// `level_bias` makes a picture that is drawn larger use the levels that the final one would.
    pub fn add_texture(&mut self, texture: &NewTexture, level_bias: f32) -> Result<()> {
        let (gl, target) = (self.gl, glow::TEXTURE_2D);
        let [width, height] = texture.size.map(|side| side as i32);
        let bytes: Vec<_> = texture.texels.iter().flat_map(|texel| texel.to_le_bytes()).collect();
        assert_eq!(bytes.len(), width as usize * height as usize * 4);
        // SAFETY: the context is current, and there are as many bytes as OpenGL will read.
        unsafe {
            let name = gl.create_texture().map_err(Error::msg)?;
            gl.bind_texture(target, Some(name));
            let (stored, sent, each) = (glow::RGBA8 as i32, glow::RGBA, glow::UNSIGNED_BYTE);
            let texels = glow::PixelUnpackData::Slice(Some(&bytes));
            gl.tex_image_2d(target, 0, stored, width, height, 0, sent, each, texels);
            gl.generate_mipmap(target);
            let (minify, magnify) = match texture.filter {
                Filter::Nearest => (glow::NEAREST, glow::NEAREST),
                Filter::Bilinear => (glow::LINEAR, glow::LINEAR),
                Filter::Mipmapped => (glow::LINEAR_MIPMAP_NEAREST, glow::LINEAR),
            };
            let [u, v] =
                texture.clamp.map(|clamp| if clamp { glow::CLAMP_TO_EDGE } else { glow::REPEAT });
            gl.tex_parameter_i32(target, glow::TEXTURE_MIN_FILTER, minify as i32);
            gl.tex_parameter_i32(target, glow::TEXTURE_MAG_FILTER, magnify as i32);
            gl.tex_parameter_i32(target, glow::TEXTURE_WRAP_S, u as i32);
            gl.tex_parameter_i32(target, glow::TEXTURE_WRAP_T, v as i32);
            gl.tex_parameter_f32(target, glow::TEXTURE_LOD_BIAS, level_bias);
            self.textures.push(name);
        }
        Ok(())
    }

    pub fn bind(&self, is_flat: bool, texture: Option<usize>) {
        let store = if is_flat { Store::FlatVertices } else { Store::ShadedVertices };
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_vertex_array(Some(self.arrays[store as usize]));
            if let Some(texture) = texture {
                self.gl.bind_texture(glow::TEXTURE_2D, Some(self.textures[texture]));
            }
        }
    }

    /// Each attribute is a count and a type.
    fn describe(&self, store: Store, words: usize, attributes: &[(i32, u32)]) {
        let (gl, stride, mut offset) = (self.gl, words as i32 * 4, 0);
        // SAFETY: the context is current, and with a buffer bound the offsets are not pointers.
        unsafe {
            gl.bind_vertex_array(Some(self.arrays[store as usize]));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.stores[store as usize].0));
            let indices = self.stores[Store::Indices as usize].0;
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(indices));
            for (index, &(count, kind)) in (0..).zip(attributes) {
                let is_bytes = kind == glow::UNSIGNED_BYTE;
                gl.enable_vertex_attrib_array(index);
                gl.vertex_attrib_pointer_f32(index, count, kind, is_bytes, stride, offset);
                offset += if is_bytes { count } else { count * 4 };
            }
        }
    }
}
