//! Numbers the triangles that may show, in drawing order, and leads back from an id to its draw.

use crate::scene::RenderScene;
use crate::scene::colour::{Gamma, pack, to_bytes};
use crate::simd::lanes::three;

/// Each draw's ids start at a multiple of `1 << GROUP_BITS`, so a small table leads back to the draw.
const GROUP_BITS: u32 = 4;

/// How a draw gets its colours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ShadingMode {
    /// One colour all over, and so one id for all of its triangles.
    Flat,
    /// Worked out for each pixel.
    Shaded,
}

/// What a frame is drawn for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Picture(Gamma),
    /// Every triangle needs an id of its own.
    VisibilityBuffer,
}

impl Purpose {
    pub fn gamma(self) -> Gamma {
        if let Self::Picture(gamma) = self { gamma } else { Gamma::Linear }
    }
}

/// The draw to which a group of ids belongs.
#[derive(Clone, Copy)]
pub struct Span {
    pub first_id: i32,
    pub draw: u32,
}

/// The background has id 0.
pub struct Ids {
    pub purpose: Purpose,
    /// Each of these lists has an item for each group of ids.
    spans: Vec<Span>,
    modes: Vec<ShadingMode>,
    linear: Vec<i32>,
    shown: Vec<i32>,
}

/// The colours of flat draws, with red in the low byte.
#[derive(Clone, Copy)]
pub struct Colours<'a>(&'a [i32]);

impl Colours<'_> {
    #[inline(always)]
    pub fn of(self, id: i32) -> i32 {
        self.0[group(id)]
    }
}

impl Ids {
    pub fn new(scene: &RenderScene<'_>, purpose: Purpose) -> Self {
        let groups = scene.draws.len() + 1;
        let (mut spans, mut modes) = (Vec::with_capacity(groups), Vec::with_capacity(groups));
        spans.push(Span { first_id: 0, draw: u32::MAX });
        modes.push(ShadingMode::Flat);
        Self { purpose, spans, modes, linear: Vec::new(), shown: Vec::new() }
    }

    /// Returns the draw's first id and its shading mode.
    #[inline(always)]
    pub fn add(&mut self, scene: &RenderScene<'_>, index: usize) -> (i32, ShadingMode) {
        let (draw, first_id) = (&scene.draws[index], (self.spans.len() << GROUP_BITS) as i32);
        let is_flat = scene.is_flat(draw) && self.purpose != Purpose::VisibilityBuffer;
        let mode = if is_flat { ShadingMode::Flat } else { ShadingMode::Shaded };
        let span = Span { first_id, draw: index as u32 };
        self.spans.push(span);
        self.modes.push(mode);
        if mode != ShadingMode::Flat {
            let end = group(first_id + draw.mesh.max_triangles() as i32) + 1;
            self.spans.resize(end, span);
            self.modes.resize(end, mode);
        }
        (first_id, mode)
    }

    /// Works out the colours, once all draws are added.
    #[inline(always)]
    pub fn paint(&mut self, scene: &RenderScene<'_>) {
        let flat_groups = self
            .modes
            .iter()
            .rposition(|&mode| mode == ShadingMode::Flat)
            .map_or(0, |last| last + 1);
        let colour = |span: &Span| {
            scene
                .draws
                .get(span.draw as usize)
                .map_or(scene.background, |draw| draw.paint.flat_colour())
        };
        self.linear = self.spans[..flat_groups]
            .iter()
            .map(|span| pack(to_bytes(colour(span))) as i32)
            .collect();
        let gamma = self.purpose.gamma().table();
        let shown = |colour: &i32| {
            pack(three!(channel => gamma[usize::from(colour.to_le_bytes()[channel])])) as i32
        };
        self.shown = self.linear.iter().map(shown).collect();
    }

    #[inline(always)]
    pub fn span(&self, id: i32) -> Span {
        self.spans[group(id)]
    }

    #[inline(always)]
    pub fn mode(&self, id: i32) -> ShadingMode {
        self.modes[group(id)]
    }

    #[inline(always)]
    pub fn linear(&self) -> Colours<'_> {
        Colours(&self.linear)
    }

    /// After gamma.
    #[inline(always)]
    pub fn shown(&self) -> Colours<'_> {
        Colours(&self.shown)
    }
}

#[inline(always)]
fn group(id: i32) -> usize {
    (id as u32 >> GROUP_BITS) as usize
}
