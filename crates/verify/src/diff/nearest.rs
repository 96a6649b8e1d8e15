//! Finds the frame that a picture from elsewhere, such as a grab of real hardware, shows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use rayon::prelude::*;
use vpxm_image::Picture;
use vpxm_replay::Worker;

use super::pairs::Series;
use super::series::Comparison;
use crate::judge::Source;

struct Candidate {
    frame: u64,
    source: Source,
    correlation: f64,
    distance: f64,
}

/// The nearest frame, the earliest if several are as near, and a note that says how near it and the next are.
pub fn find(
    series: Series<'_>,
    picture: &Picture,
    comparison: &Comparison<'_>,
) -> Result<(u64, Source, String)> {
    let Comparison { judge, engine, progress, .. } = comparison;
    let by_size = Mutex::new(HashMap::<_, Arc<Picture>>::new());
    let measure = |worker: &mut Worker, item: Result<(u64, Source)>| {
        let (frame, source) = item?;
        let (drawn, fault) = source.load(judge.alpha, worker);
        let drawn = drawn.context(fault.unwrap_or_default())?;
        let correct = || judge.correction.apply([&drawn, picture])[1].clone().into_owned().into();
        let lock = || by_size.lock().expect("no panic while locked");
        let corrected = lock().entry(drawn.size()).or_insert_with(correct).clone();
        let (correlation, distance) = likeness(&drawn, &corrected);
        progress("searching", frame, None);
        anyhow::Ok(vec![Candidate { frame, source, correlation, distance }])
    };
    let best_two = |mut one: Vec<Candidate>, other| {
        one.extend::<Vec<_>>(other);
        one.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.frame.cmp(&b.frame)));
        one.truncate(2);
        Ok(one)
    };
    let candidates = series.par_bridge().map_init(|| engine.worker(), measure);
    let mut found = engine.install(|| candidates.try_reduce(Vec::new, best_two))?.into_iter();
    let Candidate { frame, source, correlation, .. } =
        found.next().context("there are no frames to search")?;
    let next = found.map(|it| format!("; next is frame {}, with {:.4}", it.frame, it.correlation));
    let note = format!(
        "frame {frame} is the nearest, with a correlation of {correlation:.4}{}",
        String::from_iter(next)
    );
    Ok((frame, source, note))
}

/// The correlation of the levels, which a grab's brightness and contrast do not change, and a distance.
/// That also has a little of the squared error, to tell the frames of a fade apart.
fn likeness(one: &Picture, other: &Picture) -> (f64, f64) {
    let pixels = one.size().map(|side| side as usize).iter().product::<usize>();
    let mut sums = [0u64; 5];
    for index in 0..pixels {
        for (a, b) in one.rgba(index).into_iter().zip(other.rgba(index)).take(3) {
            let [a, b] = [a, b].map(|level| u64::from(level >> 8));
            let terms = [a, b, a * a, b * b, a * b];
            sums = std::array::from_fn(|at| sums[at] + terms[at]);
        }
    }
    let [a, b, aa, bb, ab] = sums.map(|sum| sum as f64 / (pixels * 3) as f64);
    let spread = ((aa - a * a) * (bb - b * b)).sqrt();
    let correlation = if spread > 0.0 { (ab - a * b) / spread } else { 0.0 };
    (correlation, 1.0 - correlation + 0.1 * (aa - 2.0 * ab + bb) / (255.0 * 255.0))
}
