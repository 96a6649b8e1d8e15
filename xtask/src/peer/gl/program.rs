//! A program for each style, so that no frame pays for a feature that it does not use.

use anyhow::{Error, Result, ensure};
use glam::Mat4;
use glow::{HasContext, NativeUniformLocation};

use crate::peer::jobs::{Job, State, Style};

/// As the shaders declare them.
#[derive(Clone, Copy)]
enum Uniform {
    ToClip,
    Offset,
    FogRange,
    FogColour,
    Ambient,
    Emissive,
    Door,
    Lights,
}

pub struct Program<'a> {
    gl: &'a glow::Context,
    name: glow::Program,
}

impl<'a> Program<'a> {
    pub fn new(gl: &'a glow::Context, style: Style, multisample: bool) -> Result<Self> {
        let defines = [
            ("FLAT", usize::from(style.is_flat)),
            ("LIT", style.lights.is_some().into()),
            ("LIGHTS", style.lights.unwrap_or(0)),
            ("FOG", style.has_fog.into()),
            ("TEXTURE", style.has_texture.into()),
            ("CUTOUT", style.is_cutout.into()),
            ("EMISSION", style.has_emission.into()),
            ("DOOR", style.has_door.into()),
            ("MULTISAMPLE", multisample.into()),
        ];
        let defines = defines.map(|(name, value)| format!("#define {name} {value}\n")).concat();
        let stages = [
            (glow::VERTEX_SHADER, include_str!("shade.vert")),
            (glow::FRAGMENT_SHADER, include_str!("shade.frag")),
        ];
        // SAFETY: the context is current.
        unsafe {
            let name = gl.create_program().map_err(Error::msg)?;
            for (scene, source) in stages {
                let shader = gl.create_shader(scene).map_err(Error::msg)?;
                gl.shader_source(shader, &format!("#version 450\n{defines}{source}"));
                gl.compile_shader(shader);
                ensure!(gl.get_shader_compile_status(shader), gl.get_shader_info_log(shader));
                gl.attach_shader(name, shader);
            }
            gl.link_program(name);
            ensure!(gl.get_program_link_status(name), gl.get_program_info_log(name));
            Ok(Self { gl, name })
        }
    }

    pub fn select(&self, job: &Job, state: &State, to_clip: &Mat4) {
        let gl = self.gl;
        let at = |uniform: Uniform| Some(NativeUniformLocation(uniform as u32));
        // SAFETY: the context is current, and glow passes each slice with its length.
        unsafe {
            gl.use_program(Some(self.name));
            gl.uniform_matrix_4_f32_slice(at(Uniform::ToClip).as_ref(), false, to_clip.as_ref());
            if state.texture.is_some() {
                let offset = state.offset_bits.map(f32::from_bits);
                gl.uniform_2_f32_slice(at(Uniform::Offset).as_ref(), &offset);
            }
            if state.style.has_emission {
                let emissive = state.emissive_bits.map(f32::from_bits);
                gl.uniform_3_f32_slice(at(Uniform::Emissive).as_ref(), &emissive);
            }
            if state.style.has_door {
                gl.uniform_1_i32(at(Uniform::Door).as_ref(), state.door.into());
            }
            if let Some(fog) = job.fog.filter(|_| state.style.has_fog) {
                let scale = 1.0 / (fog.end - fog.start);
                let colour = fog.colour.map(|channel| channel.clamp(0.0, 1.0));
                gl.uniform_2_f32(at(Uniform::FogRange).as_ref(), fog.start, scale);
                gl.uniform_3_f32_slice(at(Uniform::FogColour).as_ref(), &colour);
            }
            if let Some(lighting) = job.lighting.as_ref().filter(|_| state.style.lights.is_some()) {
                let ambient = lighting.ambient.map(|it| it as f32);
                gl.uniform_3_f32_slice(at(Uniform::Ambient).as_ref(), &ambient);
                let pairs = lighting.lights.iter().flat_map(|light| [light.towards, light.colour]);
                let floats: Vec<_> = pairs.flatten().map(|it| it as f32).collect();
                if !floats.is_empty() {
                    gl.uniform_3_f32_slice(at(Uniform::Lights).as_ref(), &floats);
                }
            }
        }
    }
}
