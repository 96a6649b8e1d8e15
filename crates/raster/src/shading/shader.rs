//! The steps that colour a list of points.
//!
//! The steps are separate loops over the list. As one loop their chain of dependent operations would be
//! too long for the CPU to overlap one vector with the next: each fusion was measured to cost 3 to 8%.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::corners::Column as SurfaceColumn;
use super::sampler::{self, Level, Pairs};
use super::surface::{Ramp, Surfaces, Table, Wanted};
use crate::prefetch::prefetch;
use crate::scene::texture::{Pyramid, TexelPair};
use crate::scene::{Filter, Mapping};
use crate::simd::lanes::{
    Floats, Ints, MAX_LANES, Mask, align_spills, below, bit_range, byte, debug_check, four, lanes,
    load, set_bits, store, three, to_float, two, vector_starts,
};

/// This many neighbours in a list may share a mipmap level.
pub const GROUP: usize = 16;
/// Half as many were measured to cost 1%.
pub const MAX_GROUPS: usize = 64;
pub const MAX_POINTS: usize = MAX_GROUPS * GROUP;
/// A pyramid of up to this many pairs, 256 KiB, mostly stays in the cache while quads are shaded.
const CACHED_PAIRS: usize = (1 << 15) + 1;

/// A bit for each group.
type Groups = u64;
/// Any 16 bits are a valid destination for a group.
pub type Output = [i32; (1 << 16) + GROUP];
/// A value for each point. The padding keeps the columns out of each other's cache sets.
type Column<T> = [T; MAX_POINTS + MAX_LANES];

/// From 1 to [`MAX_POINTS`] points. The shader goes on to the end of the last group, whose stale points do no
/// harm. `at` is always the first point of a vector.
pub trait List {
    fn len(&self) -> usize;

    /// x and y, in pixels from the viewport's centre.
    fn position<S: Simd>(&self, simd: S, at: usize) -> [Floats<S>; 2];

    /// The value of each point's surface.
    fn pick<S: Simd>(&self, simd: S, column: &SurfaceColumn<f32>, at: usize) -> Floats<S>;

    /// The surface of all of the points, if that is known.
    fn only_surface(&self) -> Option<usize> {
        None
    }

    /// Where the colours go in the output.
    fn destination(&self, at: usize) -> usize {
        at
    }
}

/// What each step leaves for the next.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Shader {
    /// The perspective-correct weights of corners 1 and 2.
    weights: [Column<f32>; 2],
    /// The factor that made all three weights sum to one.
    scales: Column<f32>,
    /// First the squared step, u and v. Then what [`Level::taps`] gives. Then the texel's channels.
    pub taps: [Column<i32>; 3],
    /// The fields of a [`Level`], for each of the next list's groups that is `known` to have just one.
    levels: [[i32; MAX_GROUPS]; 4],
    known: Groups,
}

impl Shader {
    /// Gives mipmap levels to a vector of the next list's groups, from the group `at` on.
    #[inline(always)]
    pub fn set_levels<S: Simd>(&mut self, Level(fields): Level<S>, is_known: Mask<S>, at: usize) {
        four!(field => store(fields[field], &mut self.levels[field], at));
        self.known |= is_known.to_bitmask() << at;
    }

    /// Writes each point's linear colour, with red in the low byte.
    #[inline(always)]
    pub fn shade<S: Simd>(&mut self, simd: S, from: &Surfaces, list: &impl List, out: &mut Output) {
        if from.mapping.is_none() {
            return self.tint::<S, false>(simd, from.table, list, out);
        }
        self.sample(simd, from, list, Wanted::Colour);
        self.tint::<S, true>(simd, from.table, list, out);
    }

    /// Leaves the wanted channels of each point's texel in the taps.
    #[inline(always)]
    pub fn sample<S: Simd>(&mut self, simd: S, from: &Surfaces, list: &impl List, wanted: Wanted) {
        let Surfaces { table, mapping: Some(mapping) } = from else { return };
        self.weigh(simd, table, list);
        if mapping.filter == Filter::Nearest {
            return self.take_nearest(simd, table, list, mapping, wanted);
        }
        match mapping.clamp {
            [false, false] => self.find_taps::<S, false>(simd, table, list, mapping),
            _ => self.find_taps::<S, true>(simd, table, list, mapping),
        }
        match wanted {
            Wanted::Colour => self.filter::<S, 0>(simd, mapping.texture.pyramid(), list.len()),
            Wanted::Alpha => self.filter::<S, 3>(simd, mapping.texture.pyramid(), list.len()),
        }
    }

    #[simd]
    #[inline(never)]
    fn weigh<S: Simd>(&mut self, simd: S, table: &Table, list: &impl List) {
        for group in 0..group_count(list.len()) {
            for at in vectors_of::<S>(group) {
                let (weights, scale) = weights(simd, table, list, at);
                two!(corner => store(weights[corner], &mut self.weights[corner], at));
                store(scale, &mut self.scales, at);
            }
        }
    }

    /// [`along`] a ramp, at the stored weights.
    #[inline(always)]
    fn ramp<S: Simd>(&self, simd: S, ramp: &Ramp, list: &impl List, at: usize) -> [Floats<S>; 2] {
        along::<S>(two!(corner => load(simd, &self.weights[corner], at)), ramp, list, at)
    }

    /// The texels are fetched in a loop of their own, in which many cache misses can overlap. Prefetching them
    /// was measured to cost a tenth.
    #[simd]
    #[inline(never)]
    fn take_nearest<S: Simd>(
        &mut self,
        simd: S,
        table: &Table,
        list: &impl List,
        mapping: &Mapping<'_>,
        wanted: Wanted,
    ) {
        let Mapping { texture, clamp, .. } = *mapping;
        let (size, texels) = ([texture.width() as i32, texture.height() as i32], texture.texels());
        for at in vector_starts::<S>(list.len().min(MAX_POINTS)) {
            let [x, y] = two!(axis => {
                let place = wrap::<S>(self.ramp(simd, &table.uv[axis], list, at)[1], clamp[axis]);
                (place * size[axis] as f32).to_int::<Ints<S>>().min(size[axis] - 1)
            });
            store(y * size[0] + x, &mut self.taps[0], at);
        }
        for at in vector_starts::<S>(list.len().min(MAX_POINTS)) {
            let addresses = &self.taps[0][at..][..lanes::<S>()];
            let found =
                Ints::<S>::from_fn(simd, |lane| texels[addresses[lane] as u32 as usize] as i32);
            let found = found >> if wanted == Wanted::Alpha { 24 } else { 0 };
            self.store_taps::<S>(three!(channel => byte::<S>(found, channel)), at);
        }
    }

    #[simd]
    #[inline(never)]
    fn find_taps<S: Simd, const MAY_CLAMP: bool>(
        &mut self,
        simd: S,
        table: &Table,
        list: &impl List,
        mapping: &Mapping<'_>,
    ) {
        align_spills();
        let (pyramid, count) = (mapping.texture.pyramid(), group_count(list.len()));
        let (shape, pairs) = (&{ pyramid.shape }, &pyramid.pairs[..]);
        if mapping.filter == Filter::Bilinear {
            let (first, all) = (Ints::<S>::splat(simd, 0), Mask::<S>::splat(simd, true));
            for at in vector_starts::<S>(count) {
                self.set_levels(Level::<S>::new(shape, first), all, at);
            }
        }
        let (all, known) = (bit_range(0, count - 1), std::mem::take(&mut self.known));
        let clamp = two!(axis => MAY_CLAMP && mapping.clamp[axis]);
        for group in each_group(all & known) {
            let level =
                Level::<S>(four!(field => Ints::<S>::splat(simd, self.levels[field][group])));
            for at in vectors_of::<S>(group) {
                let uv = two!(axis => wrap::<S>(self.ramp(simd, &table.uv[axis], list, at)[1], clamp[axis]));
                self.store_taps::<S>(level.taps(uv, clamp), at);
            }
            if pairs.len() > CACHED_PAIRS {
                self.prefetch_before(pairs, group);
            }
        }

        // In the other groups, each point finds its own level.
        for group in each_group(all & !known) {
            for at in vectors_of::<S>(group) {
                let ramps = two!(axis => self.ramp(simd, &table.uv[axis], list, at));
                let scale: Floats<S> = load(simd, &self.scales, at);
                // In texels, for a step of one pixel.
                let [across, down] = two!(axis => {
                    let [u, v] = two!(coordinate => {
                        let [a, b] = two!(term => list.pick(simd, &table.steps[axis][coordinate][term], at));
                        (ramps[coordinate][0] * a - b) * scale
                    });
                    u * u + v * v
                });
                let [u, v] = two!(axis => wrap::<S>(ramps[axis][1], clamp[axis]).bitcast());
                self.store_taps::<S>([across.max(down).bitcast(), u, v], at);
            }
        }
        for group in each_group(all & !known) {
            for at in vectors_of::<S>(group) {
                let [step, u, v] = self.load_taps(simd, at);
                let level =
                    Level::<S>::new(shape, sampler::nearest_level::<S>(shape, step.bitcast()));
                self.store_taps::<S>(level.taps([u.bitcast(), v.bitcast()], clamp), at);
            }
            self.prefetch_before(pairs, group);
        }
    }

    /// Drawing a tile pushes most texels out of the cache. Four points, in different rows and columns of a quad,
    /// bring most of them back: eight were measured to gain no more. They are those of the group before, so that
    /// their addresses come from memory and not out of a register.
    #[inline(always)]
    fn prefetch_before(&self, pairs: &[TexelPair], group: usize) {
        for point in [1, 7, 8, 14] {
            let address = self.taps[0][group.saturating_sub(1) * GROUP + point];
            prefetch(pairs.as_ptr().wrapping_add(address as u32 as usize), 1);
        }
    }

    /// Leaves up to three channels in the taps, from the channel `FIRST` on.
    #[simd]
    #[inline(never)]
    fn filter<S: Simd, const FIRST: usize>(&mut self, simd: S, pyramid: &Pyramid, len: usize) {
        let pairs = Pairs::new(&pyramid.pairs);
        for at in vector_starts::<S>(len.min(MAX_POINTS)) {
            let [_, across, down] = self.load_taps(simd, at);
            let texels = pairs.fetch(simd, &self.taps[0][at..][..lanes::<S>()]);
            let channels = sampler::bilinear::<S>(texels, [across, down]);
            for (column, &channel) in self.taps.iter_mut().zip(&channels[FIRST..]) {
                store(channel, column, at);
            }
        }
    }

    #[inline(always)]
    fn load_taps<S: Simd>(&self, simd: S, at: usize) -> [Ints<S>; 3] {
        three!(column => load(simd, &self.taps[column], at))
    }

    #[inline(always)]
    fn store_taps<S: Simd>(&mut self, values: [Ints<S>; 3], at: usize) {
        three!(column => store(values[column], &mut self.taps[column], at));
    }

    /// With `TEXTURED`, the list must have been sampled. It skips the steps that would change nothing.
    #[simd]
    #[inline(never)]
    pub fn tint<S: Simd, const TEXTURED: bool>(
        &self,
        simd: S,
        table: &Table,
        list: &impl List,
        out: &mut Output,
    ) {
        let surfaces = list.only_surface().map_or(u64::MAX, |surface| 1 << surface);
        let steps =
            three!(step => [table.graded, table.saturating, table.foggy][step] & surfaces != 0);
        let mut tint = std::convert::identity(
            #[inline(always)]
            |[is_graded, may_saturate, is_foggy]: [bool; 3]| {
                for group in 0..group_count(list.len()) {
                    for at in vectors_of::<S>(group) {
                        let weights = match TEXTURED || !(is_graded || is_foggy) {
                            true => two!(corner => load(simd, &self.weights[corner], at)),
                            false => weights(simd, table, list, at).0,
                        };
                        let tint = match is_graded {
                            true => {
                                three!(channel => along::<S>(weights, &table.tint[channel], list, at)[1])
                            }
                            false => {
                                three!(channel => list.pick(simd, &table.tint[channel][0], at))
                            }
                        };
                        let mut colour = three!(channel => match TEXTURED {
                            true => tint[channel] * to_float::<S>(load(simd, &self.taps[channel], at)),
                            false => tint[channel] * 255.0,
                        });
                        if may_saturate {
                            colour = three!(channel => within::<S>(colour[channel], 255.0));
                        }
                        if is_foggy {
                            let (share, fog) = (
                                within::<S>(along::<S>(weights, &table.fog, list, at)[1], 1.0),
                                table.fog_colour,
                            );
                            colour = three!(channel => colour[channel] - (colour[channel] - fog[channel]) * share);
                        }
                        let [red, green, blue] =
                            three!(channel => (colour[channel] + 0.5).to_int::<Ints<S>>());
                        store(red | green << 8 | blue << 16, out, list.destination(at));
                    }
                }
            },
        );
        // A plain surface gets a loop without branches, which gains up to 4% on large polygons.
        match steps {
            [false, false, false] if list.only_surface().is_some() => tint([false; 3]),
            steps => tint(steps),
        }
    }
}

#[inline(always)]
fn group_count(points: usize) -> usize {
    debug_check((1..=MAX_POINTS).contains(&points));
    points.min(MAX_POINTS).div_ceil(GROUP)
}

#[inline(always)]
fn each_group(groups: Groups) -> impl Iterator<Item = usize> {
    set_bits(groups).map(|group| below(group, MAX_GROUPS))
}

/// Where each vector of a group starts.
#[inline(always)]
fn vectors_of<S: Simd>(group: usize) -> impl Iterator<Item = usize> {
    vector_starts::<S>(GROUP).map(move |at| group * GROUP + at)
}

/// The weights of corners 1 and 2, and the factor that made all three sum to one.
#[inline(always)]
fn weights<S: Simd>(
    simd: S,
    table: &Table,
    list: &impl List,
    at: usize,
) -> ([Floats<S>; 2], Floats<S>) {
    let [x, y] = list.position(simd, at);
    // With supersampling a pixel's centre may lie outside the triangle. It then gets a point on the edge.
    let [first, second, third] = three!(corner => {
        let [a, b, c] = three!(term => list.pick(simd, &table.weights[corner][term], at));
        within::<S>(x * a + y * b + c, f32::INFINITY)
    });
    let sum: Ints<S> = (first + second + third).bitcast();
    let scale = sum.max(1e-30f32.to_bits() as i32).bitcast::<Floats<S>>().recip();
    ([second * scale, third * scale], scale)
}

/// How much a ramp differs at these weights from its value at corner 0, and its value there.
#[inline(always)]
fn along<S: Simd>(
    weights: [Floats<S>; 2],
    ramp: &Ramp,
    list: &impl List,
    at: usize,
) -> [Floats<S>; 2] {
    let [first, second, third] = three!(term => list.pick(weights[0].token(), &ramp[term], at));
    let change = weights[0] * second + weights[1] * third;
    [change, change + first]
}

/// A texture coordinate, from 0 to 1.
#[inline(always)]
fn wrap<S: Simd>(value: Floats<S>, clamp: bool) -> Floats<S> {
    if clamp { within::<S>(value, 1.0) } else { value - value.floor() }
}

/// Clamps from zero to `max`. Bits order as positive floats do, and a CPU has more units that compare integers.
#[inline(always)]
fn within<S: Simd>(value: Floats<S>, max: f32) -> Floats<S> {
    let positive = value.bitcast::<Ints<S>>().max(0);
    if max.is_finite() { positive.min(max.to_bits() as i32) } else { positive }.bitcast()
}
