//! Draws jobs: one call for each state, of the pieces in view.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use glow::HasContext;
use vpxm::draws::{Sides, to_bytes};
use vpxm::{Image, Supersampling};

use super::Context;
use super::buffers::Buffers;
use super::program::Program;
use super::target::Target;
use super::view::View;
use crate::peer::jobs::{Job, Run, State, Style};

pub struct Painter<'a> {
    context: &'a Context,
    side: u32,
    multisample: bool,
    buffers: Buffers<'a>,
    programs: HashMap<Style, Program<'a>>,
    targets: HashMap<[u32; 2], Target<'a>>,
    /// Drivers compile on first use, and again for each kind of texture.
    warm: HashSet<([u32; 2], Style, Option<usize>)>,
}

impl<'a> Painter<'a> {
    pub fn new(context: &'a Context, samples: Supersampling, multisample: bool) -> Result<Self> {
        Ok(Self {
            context,
            side: samples.into(),
            multisample,
            buffers: Buffers::new(&context.gl)?,
            programs: HashMap::new(),
            targets: HashMap::new(),
            warm: HashSet::new(),
        })
    }

    /// Does all that a program would do while loading. It must see each job before [`Self::draw`] does.
    pub fn prepare(&mut self, job: &Job) -> Result<()> {
        let gl = &self.context.gl;
        self.buffers.reserve(&job.first_uploads)?;
        job.first_uploads.iter().for_each(|upload| self.buffers.write(upload));
        let level_bias = if self.multisample { 0.0 } else { self.side.ilog2() as f32 };
        for texture in &job.new_textures {
            self.buffers.add_texture(texture, level_bias)?;
        }
        if let Entry::Vacant(entry) = self.targets.entry(size(job)) {
            entry.insert(Target::new(gl, size(job), self.side, self.multisample)?);
        }
        let mut cold = Vec::new();
        for (state, runs) in &job.calls {
            if let Entry::Vacant(entry) = self.programs.entry(state.style) {
                entry.insert(Program::new(gl, state.style, self.multisample)?);
            }
            if self.warm.insert((size(job), state.style, state.texture)) {
                cold.push((state, runs.iter().collect()));
            }
        }
        if !cold.is_empty() {
            self.submit(job, &View::new(&job.camera), &cold);
        }
        Ok(())
    }

    pub fn draw(&self, job: &Job) {
        job.updates.iter().for_each(|upload| self.buffers.write(upload));
        let (view, mut calls) = (View::new(&job.camera), Vec::new());
        for (state, runs) in &job.calls {
            let mut seen: Vec<_> = runs.iter().filter(|run| view.may_see(run.bounds)).collect();
            // Near things first spare the shader what lies behind. Flat paint gains more from long runs.
            if !state.style.is_flat {
                seen.sort_by_cached_key(|run| view.depth_key(run.bounds));
            }
            if !seen.is_empty() {
                calls.push((state, seen));
            }
        }
        calls
            .sort_by_key(|(state, runs)| (state.style.has_holes(), view.depth_key(runs[0].bounds)));
        self.submit(job, &view, &calls);
    }

    /// Waits until everything is drawn.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the context is current.
        let error = unsafe {
            self.context.gl.finish();
            self.context.gl.get_error()
        };
        ensure!(error == glow::NO_ERROR, "OpenGL error {error:#x}");
        Ok(())
    }

    /// The picture of the job that was drawn last.
    pub fn read(&self, job: &Job) -> Result<Image> {
        let image = self.targets[&size(job)].read();
        self.finish().map(|()| image)
    }

    fn submit(&self, job: &Job, view: &View, calls: &[(&State, Vec<&Run>)]) {
        let target = &self.targets[&size(job)];
        target.begin(to_bytes(job.background));
        for (state, runs) in calls {
            self.programs[&state.style].select(job, state, &view.to_clip);
            self.buffers.bind(state.style.is_flat, state.texture);
            let (mut counts, mut offsets) = (Vec::new(), Vec::new());
            for joined in runs.chunk_by(|a, b| a.first_index + a.index_count == b.first_index) {
                counts.push(joined.iter().map(|run| run.index_count as i32).sum());
                offsets.push(joined[0].first_index * 4);
            }
            // SAFETY: the context is current; both lists have the length that is passed; and with an
            // index buffer bound, the offsets are into it. The planner made every index and range.
            unsafe {
                self.context.gl.front_face(if view.faces_wind_left { glow::CCW } else { glow::CW });
                if state.sides == Sides::Both {
                    self.context.gl.disable(glow::CULL_FACE);
                } else {
                    self.context.gl.enable(glow::CULL_FACE);
                    self.context.gl.cull_face(if state.sides == Sides::Front {
                        glow::BACK
                    } else {
                        glow::FRONT
                    });
                }
                (self.context.multi_draw_elements)(
                    glow::TRIANGLES,
                    counts.as_ptr(),
                    glow::UNSIGNED_INT,
                    offsets.as_ptr(),
                    counts.len() as i32,
                );
            }
        }
        target.end();
    }
}

fn size(job: &Job) -> [u32; 2] {
    [job.camera.width, job.camera.height]
}
