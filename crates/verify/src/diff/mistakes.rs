//! Names the usual mistakes of a renderer: a picture that is upside down, mirrored, shifted and so on.
//!
//! Every combination is tried on a sample of the worst frame's pixels. The best is then measured in full, on
//! that frame and a few others, and is named only if it removes nearly all of the difference.

use anyhow::Result;
use vpxm_image::{Alpha, Correction, Deltas, Picture, Tolerance};
use vpxm_raster::Gamma;
use vpxm_replay::{Settings, Worker};

use super::pairs::FrameSource;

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

const OTHER_SIZE: &str = "B has another size; --scale compares it at the size of A";

/// How the pictures were compared.
pub struct Search<'a> {
    pub alpha: Alpha,
    pub given: Correction,
    pub tolerance: &'a Tolerance,
}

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

impl Search<'_> {
    /// For two pictures that differ, as they were read.
    pub fn in_pair(&self, pair: [&Picture; 2]) -> Option<String> {
        if self.needs_scaling(pair) {
            return Some(OTHER_SIZE.into());
        }
        let remedies = self.corrections(pair).into_iter().map(|it| Remedy(it, None));
        let measure = |_, Remedy(correction, _)| Ok(self.residual(pair, correction));
        self.name_best(remedies.collect(), 1, measure).ok()?
    }

    /// For some frames of a series, with the worst first.
    pub fn in_series(
        &self,
        frames: &[[FrameSource; 2]],
        settings: Settings,
        worker: &mut Worker,
    ) -> Result<Option<String>> {
        let other = if settings.gamma == Gamma::Dac { Gamma::Linear } else { Gamma::Dac };
        let gammas = match frames[0].each_ref().map(FrameSource::is_scene) {
            // One renderer drew both, so the scenes differ.
            [true, true] => return Ok(None),
            [false, false] => &[None][..],
            _ => &[Some(other), None],
        };
        let mut load = |frame: usize, gamma: Option<Gamma>| {
            let settings = Settings { gamma: gamma.unwrap_or(settings.gamma), ..settings };
            let [a, b] =
                frames[frame].each_ref().map(|source| source.load(worker, &settings, self.alpha));
            anyhow::Ok([a?.picture, b?.picture])
        };
        let mut remedies = Vec::new();
        for &gamma in gammas {
            let worst = load(0, gamma)?;
            if self.needs_scaling(worst.each_ref()) {
                return Ok(Some(OTHER_SIZE.into()));
            }
            let corrections = self.corrections(worst.each_ref()).into_iter();
            let corrections = corrections.filter(|it| gamma.is_none() || it.gamma.is_none());
            remedies.extend(corrections.map(|it| Remedy(it, gamma)));
        }
        self.name_best(remedies, frames.len(), |frame, Remedy(correction, gamma)| {
            Ok(self.residual(load(frame, gamma)?.each_ref(), correction))
        })
    }

    fn needs_scaling(&self, [expected, actual]: [&Picture; 2]) -> bool {
        !self.given.scale && expected.size() != actual.size()
    }

    fn name_best(
        &self,
        mut remedies: Vec<Remedy>,
        frames: usize,
        mut measure: impl FnMut(usize, Remedy) -> Result<Residual>,
    ) -> Result<Option<String>> {
        let given = Remedy(self.given, None);
        remedies.retain(|&remedy| remedy != given);
        let mut scored = Vec::new();
        for remedy in remedies {
            scored.push((remedy.cost(measure(0, remedy)?.squared_error), remedy));
        }
        let Some(&(_, best)) = scored.iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Ok(None);
        };
        let min_explained =
            if best.0.gamma.is_some() { MIN_EXPLAINED_BY_GAMMA } else { MIN_EXPLAINED };
        let (mut before, mut after, mut explained) = (0.0, Residual::default(), 0.0);
        for frame in 0..frames {
            let (old, new) = (measure(frame, given)?, measure(frame, best)?);
            before += old.squared_error;
            after.squared_error += new.squared_error;
            (after.max_delta, after.fails) =
                (after.max_delta.max(new.max_delta), after.fails || new.fails);
            explained = 1.0 - after.squared_error / before;
            if explained.is_nan() || explained < min_explained || (new.fails && !old.fails) {
                return Ok(None);
            }
        }
        let (mistakes, mut options): (Vec<_>, Vec<_>) = best.parts().into_iter().unzip();
        let mut caveat = String::new();
        if after.fails && best.0.gamma.is_some() && after.max_delta <= MAX_GAMMA_DELTA {
            options.push(format!("--max-delta {}", after.max_delta.max(2)));
        } else if after.fails {
            caveat =
                format!(", which removes {:.0}% of the difference", (explained * 100.0).min(99.0));
        }
        let (mistakes, options) = (mistakes.join(" and "), options.join(" "));
        Ok((!mistakes.is_empty()).then(|| format!("B {mistakes}; pass {options}{caveat}")))
    }

    fn residual(&self, pair: [&Picture; 2], correction: Correction) -> Residual {
        let [expected, actual] = correction.apply(pair);
        let Some(deltas) = Deltas::new(&expected, &actual, self.tolerance) else {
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
    fn corrections(&self, pair: [&Picture; 2]) -> Vec<Correction> {
        let points = self.sample(pair);
        let pair = [pair[0], &*self.given.scaled(pair[1], pair[0].size())];
        let colours = |correction: &Correction| {
            let curves = correction.curves();
            Vec::from_iter(points.iter().map(|&at| correction.pixels(pair, &curves, at)))
        };
        let mut best: [Option<(f64, Correction)>; 2] = [None; 2];
        let shifts = [0, -1, 1].into_iter().flat_map(|y| [0, -1, 1].map(|x| [x, y]));
        let shifts = shifts.chain([self.given.shift]).filter(|_| !points.is_empty());
        for (shift, bits) in shifts.flat_map(|shift| (0..8).map(move |bits| (shift, bits))) {
            let [flip, mirror, swap_red_blue] = [1, 2, 4].map(|bit| bits & bit != 0);
            let plain =
                Correction { flip, mirror, swap_red_blue, shift, gamma: None, ..self.given };
            let curved =
                fit_gamma(&colours(&plain)).map(|it| Correction { gamma: Some(it), ..plain });
            for (best, correction) in best.iter_mut().zip([Some(plain), curved]) {
                let Some(correction) = correction else { continue };
                let cost = Remedy(correction, None).cost(squared_error(&colours(&correction)));
                if best.is_none_or(|(least, _)| cost < least) {
                    *best = Some((cost, correction));
                }
            }
        }
        best.into_iter().flatten().map(|(_, correction)| correction).collect()
    }

    /// Empty if the sizes differ.
    fn sample(&self, pair: [&Picture; 2]) -> Vec<[u32; 2]> {
        let [expected, actual] = self.given.apply(pair);
        let Some(deltas) = Deltas::new(&expected, &actual, self.tolerance) else {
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

fn levels(colours: &[[[u16; 4]; 2]]) -> impl Iterator<Item = [u8; 2]> {
    colours
        .iter()
        .flat_map(|[a, b]| (0..3).map(move |channel| [a, b].map(|rgba| (rgba[channel] >> 8) as u8)))
}

fn squared_error(colours: &[[[u16; 4]; 2]]) -> f64 {
    levels(colours).map(|[a, b]| u64::from(a.abs_diff(b)).pow(2)).sum::<u64>() as f64
}

/// The power that takes the actual levels to the expected ones, by least squares on their logarithms.
fn fit_gamma(colours: &[[[u16; 4]; 2]]) -> Option<f64> {
    // By the actual level: how many there are, and the sum of the expected levels beside them.
    let mut tallies = [[0u32; 2]; 256];
    for [expected, actual] in levels(colours) {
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
