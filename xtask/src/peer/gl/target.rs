//! Where a frame is drawn, and how its samples become pixels.

use anyhow::{Error, Result, ensure};
use glow::HasContext;
use vpxm::Image;

pub struct Target<'a> {
    gl: &'a glow::Context,
    /// Each is resolved into the next. The last has the picture's size.
    chain: Vec<(glow::Framebuffer, [i32; 2])>,
}

impl<'a> Target<'a> {
    /// A pixel has `side * side` samples.
    pub fn new(
        gl: &'a glow::Context,
        size: [u32; 2],
        side: u32,
        multisample: bool,
    ) -> Result<Self> {
        let steps: Vec<_> = match multisample {
            true => vec![(size, side * side), (size, 0)],
            false => (0..=side.ilog2()).rev().map(|step| (size.map(|n| n << step), 0)).collect(),
        };
        let mut chain = Vec::new();
        for (size, samples) in steps {
            let size = size.map(|side| side as i32);
            chain.push((framebuffer(gl, size, samples as i32, chain.is_empty())?, size));
        }
        Ok(Self { gl, chain })
    }

    pub fn begin(&self, background: [u8; 3]) {
        let (framebuffer, [width, height]) = self.chain[0];
        let [red, green, blue] = background.map(|byte| f32::from(byte) / 255.0);
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
            self.gl.viewport(0, 0, width, height);
            self.gl.clear_color(red, green, blue, 1.0);
            self.gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
        }
    }

    /// Hands the whole frame to the driver, so that the next one's clear cannot cancel it.
    pub fn end(&self) {
        let gl = self.gl;
        // SAFETY: the context is current.
        unsafe {
            for (&(from, [a, b]), &(to, [c, d])) in self.chain.iter().zip(&self.chain[1..]) {
                gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(from));
                gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, Some(to));
                let filter = if a == c { glow::NEAREST } else { glow::LINEAR };
                gl.blit_framebuffer(0, 0, a, b, 0, 0, c, d, glow::COLOR_BUFFER_BIT, filter);
            }
            gl.flush();
        }
    }

    pub fn read(&self) -> Image {
        let (framebuffer, [width, height]) = self.chain[self.chain.len() - 1];
        let mut rgb = vec![0; width as usize * height as usize * 3];
        // SAFETY: the context is current, and with no padding the rows fill `rgb` exactly.
        unsafe {
            self.gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(framebuffer));
            self.gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            let into = glow::PixelPackData::Slice(Some(&mut rgb));
            self.gl.read_pixels(0, 0, width, height, glow::RGB, glow::UNSIGNED_BYTE, into);
        }
        Image::from_rgb(width as u32, height as u32, rgb).expect("it has three bytes a pixel")
    }
}

fn framebuffer(
    gl: &glow::Context,
    [width, height]: [i32; 2],
    samples: i32,
    has_depth: bool,
) -> Result<glow::Framebuffer> {
    let (frame, render) = (glow::FRAMEBUFFER, glow::RENDERBUFFER);
    let depth = has_depth.then_some((glow::DEPTH_ATTACHMENT, glow::DEPTH_COMPONENT32F));
    // SAFETY: the context is current.
    unsafe {
        let name = gl.create_framebuffer().map_err(Error::msg)?;
        gl.bind_framebuffer(frame, Some(name));
        for (place, format) in [(glow::COLOR_ATTACHMENT0, glow::RGBA8)].into_iter().chain(depth) {
            let buffer = gl.create_renderbuffer().map_err(Error::msg)?;
            gl.bind_renderbuffer(render, Some(buffer));
            gl.renderbuffer_storage_multisample(render, samples, format, width, height);
            gl.framebuffer_renderbuffer(frame, place, render, Some(buffer));
        }
        let is_complete = gl.check_framebuffer_status(frame) == glow::FRAMEBUFFER_COMPLETE;
        ensure!(is_complete, "OpenGL cannot draw at {width} x {height}");
        Ok(name)
    }
}
