//! Names the usual mistakes of a renderer: a picture that is upside down, mirrored, shifted and so on.
//!
//! Every combination is tried on a sample of the worst frame's pixels. The best is then measured in full, on
//! that frame and a few others, and is named only if it removes nearly all of the difference.

use vpxm_image::{Correction, Deltas, Picture};
use vpxm_raster::Gamma;
use vpxm_replay::Worker;

use super::frame::Judge;
use super::source::Pair;
use super::tally::Tally;

/// Of the pixels that differ, and as many again of all.
const SAMPLE_PIXELS: usize = 512;
/// The share of the squared error that a correction must remove.
const MIN_EXPLAINED: f64 = 0.9;
/// A fitted curve also matches much of any other change in brightness, so it must do better.
const MIN_EXPLAINED_BY_GAMMA: f64 = 0.98;
/// Some curve fits any picture that has fewer levels than this.
const MIN_LEVELS: usize = 6;
/// The most that rounding, and the difference between sRGB and a pure power, leave after a gamma correction.
const MAX_GAMMA_DELTA: u8 = 8;

/// What is left of the difference after a correction.
#[derive(Clone, Copy, Default)]
struct Residual {
    squared_error: f64,
    max_delta: u8,
    fails: bool,
}

/// A correction, and another `--gamma` for the side that is a capture.
#[derive(Clone, Copy, PartialEq)]
struct Remedy(Correction, Option<Gamma>);

struct Mistake {
    /// Such as "is upside down".
    what: String,
    options: String,
    /// The percentage of the difference that it explains, if the rest still fails.
    share: Option<f64>,
}

impl Judge {
    /// Puts in the verdict the mistake that explains the series, if one does. Goldens cannot be corrected,
    /// so they get no options.
    pub fn name_mistake(&self, tally: &mut Tally, worker: &mut Worker) {
        let samples = tally.samples();
        let Some(Mistake { what, options, share }) = self.usual_mistake(&samples, worker) else {
            return;
        };
        let caveat = |verb| {
            share.map(|it| format!(", which {verb} {it:.0}% of the difference")).unwrap_or_default()
        };
        if samples[0][0].hash.is_some() {
            tally.verdict.mistake = Some(format!("the new picture {what}{}", caveat("explains")));
        } else {
            tally.verdict.notes.push(format!("B {what}; pass {options}{}", caveat("removes")));
        }
    }

    /// The first of `frames` is the worst.
    fn usual_mistake(&self, frames: &[&Pair], worker: &mut Worker) -> Option<Mistake> {
        let drawn = frames.first()?.iter().filter(|side| side.hash.is_none());
        let gammas = match Vec::from_iter(drawn.filter_map(|side| Some(side.undrawn()?.1.gamma)))[..]
        {
            [] => &[None][..],
            [Gamma::Dac] => &[Some(Gamma::Linear), None],
            [Gamma::Linear] => &[Some(Gamma::Dac), None],
            // One renderer drew both, so the scenes differ.
            _ => return None,
        };
        let mut load = |frame: usize, gamma: Option<Gamma>| {
            let [expected, actual] = frames[frame].clone().map(|mut side| {
                side.scene.iter_mut().for_each(|(_, it)| it.gamma = gamma.unwrap_or(it.gamma));
                side.load(self.alpha, worker).0
            });
            expected.zip(actual)
        };
        let (given, mut remedies) = (Remedy(self.correction, None), Vec::new());
        for &gamma in gammas {
            let (expected, actual) = load(0, gamma)?;
            if !self.correction.scale && expected.size() != actual.size() {
                return Some(Mistake {
                    what: "has another size".into(),
                    options: "--scale".into(),
                    share: None,
                });
            }
            for remedy in self.corrections([&expected, &actual]).map(|it| Remedy(it, gamma)) {
                if remedy != given && (gamma.is_none() || remedy.0.gamma.is_none()) {
                    let residual = self.residual([&expected, &actual], remedy.0);
                    remedies.push((remedy.cost(residual.squared_error), remedy));
                }
            }
        }
        let (_, best) = remedies.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut measure = |frame, Remedy(correction, gamma)| {
            load(frame, gamma)
                .map(|(expected, actual)| self.residual([&expected, &actual], correction))
        };
        let min_explained =
            if best.0.gamma.is_some() { MIN_EXPLAINED_BY_GAMMA } else { MIN_EXPLAINED };
        let (mut before, mut after, mut explained) = (0.0, Residual::default(), 0.0);
        for frame in 0..frames.len() {
            let (old, new) = (measure(frame, given)?, measure(frame, best)?);
            before += old.squared_error;
            after.squared_error += new.squared_error;
            (after.max_delta, after.fails) =
                (after.max_delta.max(new.max_delta), after.fails || new.fails);
            explained = 1.0 - after.squared_error / before;
            if explained.is_nan() || explained < min_explained || (new.fails && !old.fails) {
                return None;
            }
        }
        let (mistakes, mut options): (Vec<_>, Vec<_>) = best.parts().into_iter().unzip();
        let mut share = None;
        if after.fails && best.0.gamma.is_some() && after.max_delta <= MAX_GAMMA_DELTA {
            options.push(format!("--max-delta {}", after.max_delta.max(2)));
        } else if after.fails {
            share = Some((explained * 100.0).min(99.0));
        }
        let (what, options) = (mistakes.join(" and "), options.join(" "));
        (!what.is_empty()).then_some(Mistake { what, options, share })
    }

    fn residual(&self, pair: [&Picture; 2], correction: Correction) -> Residual {
        let [expected, actual] = correction.apply(pair);
        let Some(deltas) = Deltas::new(&expected, &actual, &self.tolerance) else {
            return Residual { squared_error: f64::INFINITY, max_delta: u8::MAX, fails: true };
        };
        let mut residual = Residual { fails: deltas.judge().is_err(), ..Residual::default() };
        for (_, _, delta) in deltas.counted() {
            residual.squared_error += f64::from(delta) * f64::from(delta);
            residual.max_delta = residual.max_delta.max(delta);
        }
        residual
    }

    /// The best correction without a gamma curve, and the best with one.
    fn corrections(&self, pair: [&Picture; 2]) -> impl Iterator<Item = Correction> {
        let points = self.sample(pair);
        let pair = [pair[0], &*self.correction.scaled(pair[1], pair[0].size())];
        let levels = |correction: &Correction| {
            let curves = correction.curves();
            let at_point = |&at: &[u32; 2]| {
                let [a, b] = correction.pixels(pair, &curves, at);
                let both = |channel: usize| [(a[channel] >> 8) as u8, (b[channel] >> 8) as u8];
                [both(0), both(1), both(2)]
            };
            Vec::from_iter(points.iter().map(at_point)).into_flattened()
        };
        let mut best: [Option<(f64, Correction)>; 2] = [None; 2];
        let shifts = [0, -1, 1].into_iter().flat_map(|y| [0, -1, 1].map(|x| [x, y]));
        let shifts = shifts.chain([self.correction.shift]).filter(|_| !points.is_empty());
        for (shift, bits) in shifts.flat_map(|shift| (0..8).map(move |bits| (shift, bits))) {
            let [flip, mirror, swap_red_blue] = [1, 2, 4].map(|bit| bits & bit != 0);
            let plain =
                Correction { flip, mirror, swap_red_blue, shift, gamma: None, ..self.correction };
            let as_drawn = levels(&plain);
            let curved = fit_gamma(&as_drawn).map(|it| Correction { gamma: Some(it), ..plain });
            let trials = [Some((plain, as_drawn)), curved.map(|it| (it, levels(&it)))];
            for (best, trial) in best.iter_mut().zip(trials) {
                let Some((correction, levels)) = trial else { continue };
                let cost = Remedy(correction, None).cost(squared_error(&levels));
                if best.is_none_or(|(least, _)| cost < least) {
                    *best = Some((cost, correction));
                }
            }
        }
        best.into_iter().flatten().map(|(_, correction)| correction)
    }

    /// Empty if the sizes differ.
    fn sample(&self, pair: [&Picture; 2]) -> Vec<[u32; 2]> {
        let [expected, actual] = self.correction.apply(pair);
        let Some(deltas) = Deltas::new(&expected, &actual, &self.tolerance) else {
            return Vec::new();
        };
        let differing = deltas.change().map_or(0, |change| change.pixels as usize);
        let differing = deltas.counted().step_by(differing / SAMPLE_PIXELS + 1);
        let [width, height] = expected.size().map(|side| side as usize);
        // An odd step keeps the points from lining up in a few columns.
        let grid = (0..width * height).step_by((width * height / SAMPLE_PIXELS) | 1);
        let points =
            differing.map(|(x, y, _)| [x, y]).chain(grid.map(|at| [at % width, at / width]));
        points.map(|point| point.map(|value| value as u32)).collect()
    }
}

impl Remedy {
    /// Each mistake, and the option that undoes it.
    fn parts(self) -> Vec<(String, String)> {
        let Self(
            Correction { flip, mirror, swap_red_blue, shift: [x, y], gamma: power, .. },
            gamma,
        ) = self;
        let switches = [
            (flip, "is upside down", "--flip"),
            (mirror, "is mirrored", "--mirror"),
            (swap_red_blue, "has red and blue swapped", "--swap-red-blue"),
        ];
        let switches = switches.into_iter().filter(|switch| switch.0);
        let mut parts: Vec<_> =
            switches.map(|(_, what, option)| (what.into(), option.into())).collect();
        if [x, y] != [0, 0] {
            let amount = if x.abs().max(y.abs()) == 1 { " by a pixel" } else { "" };
            parts.push((format!("is shifted{amount}"), format!("--shift {x},{y}")));
        }
        let options = gamma
            .map(|it| format!("--gamma {it}"))
            .or(power.map(|it| format!("--relative-gamma {it}")));
        parts.extend(options.map(|option| ("has another gamma".into(), option)));
        parts
    }

    /// Each part must halve the error to be worth naming.
    fn cost(self, squared_error: f64) -> f64 {
        (squared_error + 1.0) * f64::from(1 << self.parts().len())
    }
}

/// An expected level of one channel, and the actual one.
type Levels = [u8; 2];

fn squared_error(levels: &[Levels]) -> f64 {
    levels.iter().fold(0, |sum, &[a, b]| sum + (i64::from(a) - i64::from(b)).pow(2)) as f64
}

/// The power that takes the actual levels to the expected ones, by least squares on their logarithms.
fn fit_gamma(levels: &[Levels]) -> Option<f64> {
    // By the actual level: how many there are, and the sum of the expected levels beside them.
    let mut tallies = [[0u32; 2]; 256];
    for &[expected, actual] in levels {
        let [count, sum] = &mut tallies[usize::from(actual)];
        (*count, *sum) = (*count + 1, *sum + u32::from(expected));
    }
    let (mut product, mut square, mut used) = (0.0, 0.0, 0);
    for (actual, &[count, sum]) in tallies.iter().enumerate().take(255).skip(1) {
        if sum > 0 {
            let [a, b] = [f64::from(sum) / f64::from(count), actual as f64].map(|it| it / 255.0);
            // Rounding moves the logarithm of a dark level most, so those count least.
            let weight = f64::from(count) * a.min(b) * a.min(b);
            product += weight * libm::log(a) * libm::log(b);
            square += weight * libm::log(b) * libm::log(b);
            used += 1;
        }
    }
    let power = product / square;
    let is_plausible =
        used >= MIN_LEVELS && (0.2..=5.0).contains(&power) && !(0.95..1.05).contains(&power);
    let decimals = if power < 1.0 { 1000.0 } else { 100.0 };
    is_plausible.then(|| (power * decimals).round() / decimals)
}
