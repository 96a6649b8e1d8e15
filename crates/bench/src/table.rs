//! Results as text.

use std::fmt::{self, Display, Formatter};

use vpxm_base::text::{counted, printable};

use crate::results::{Breakdown, SetupResult, Stages};
use crate::statistics::relative_error;
use crate::{CaptureResult, Comparison, Contender, SpeedChange};
use vpxm_tools::table::{row, table};

impl Display for CaptureResult {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", printable(&self.capture), counted(self.frames, "frame"))?;
        let Some(Breakdown { triangles, samples, stages, counters }) = &self.breakdown else {
            writeln!(out, " ({})\n", self.options)?;
            return self.write_renderers(out);
        };
        let [triangles, samples] =
            [triangles, samples].map(|&total| short(total as f64 / self.frames as f64));
        writeln!(out, " of {triangles} triangles and {samples} samples ({})", self.options)?;
        writeln!(out, "output hash {}\n", self.setups[0].output_hash)?;
        writeln!(
            out,
            "{}",
            self.table("><", row!["  threads", "simd"], row!["triangles/s", "samples/s"])
        )?;
        writeln!(out, "\n{stages}")?;
        write!(out, "  for each frame")?;
        let mut last_group = "";
        for (name, &count) in counters {
            let (group, kind) = name.split_once('_').unwrap_or((name, ""));
            match std::mem::replace(&mut last_group, group) == group {
                true => write!(out, ", ")?,
                false => write!(out, "\n    {group:10}")?,
            }
            write!(out, "{} {}", short(count), kind.replace('_', " "))?;
        }
        Ok(())
    }
}

impl CaptureResult {
    fn write_renderers(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "{}\n",
            self.table(">", row!["  renderer"], row!["start-up ms", "steady frames/s", "±"])
        )?;
        let lines = self.setups.iter().enumerate().map(|(index, setup)| {
            let pictures = match &setup.differing {
                None => String::new(),
                Some(frames) if frames.is_empty() => ": the pictures agree with A's".into(),
                Some(frames) => format!(
                    ": the pictures differ from A's in {} ({})",
                    counted(frames.count(), "frame"),
                    frames.brief()
                ),
            };
            format!("  {} is {}{pictures}", letter(index), setup.contender)
        });
        write!(out, "{}", lines.collect::<Vec<_>>().join("\n"))
    }

    /// The headings given are those of the columns that differ between our rasterizer and renderers.
    fn table(&self, alignments: &str, names: Vec<String>, figures: Vec<String>) -> String {
        let alignments = format!("{alignments}{}<", ">".repeat(6 + figures.len()));
        let header = [
            names,
            row!["frames/s", "±", "speed"],
            figures,
            row!["median ms", "p99 ms", "worst ms"],
        ];
        let rows = self.setups.iter().enumerate().map(|(index, setup)| self.row(index, setup));
        table(&alignments, [header.concat()].into_iter().chain(rows))
    }

    fn row(&self, index: usize, setup: &SetupResult) -> Vec<String> {
        let rate = |rate: f64| format!("{rate:.*}", if rate < 10.0 { 3 } else { 1 });
        let error = |runs: &[f64]| format!("{:.1}%", relative_error(runs) * 100.0);
        let (names, figures) = match (&setup.contender, &setup.steady_state) {
            (Contender::BuiltIn { threads, simd }, _) => {
                let rates = setup.triangles_per_second.into_iter().chain(setup.samples_per_second);
                (row![threads, simd], rates.map(short).collect())
            }
            (_, Some(it)) => (
                row![letter(index)],
                row![format!("{:.1}", it.startup_ms), rate(it.frames_per_second), error(&it.runs)],
            ),
            (_, None) => (row![letter(index)], row!["-", "-", "-"]),
        };
        let speed = format!("{:.2}x", setup.frames_per_second / self.setups[0].frames_per_second);
        let latency = setup.latency.as_ref().map_or(row!["-", "-", "-"], |it| {
            let [median, p99, worst] =
                [it.median_ms, it.p99_ms, it.worst_ms].map(|ms| format!("{ms:.3}"));
            row![median, p99, worst, format!("(frame {})", it.worst_frame)]
        });
        [names, row![rate(setup.frames_per_second), error(&setup.runs), speed], figures, latency]
            .concat()
    }
}

impl Display for Stages {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "  ms for each frame, on one thread at {}", self.simd)?;
        let names = ["decode", "scene", "set-up", "tiles", "shading", "hash"];
        let Self { decode_ms, scene_ms, setup_ms, tiles_ms, shading_ms, hash_ms, .. } = *self;
        let times = [decode_ms, scene_ms, setup_ms, tiles_ms, shading_ms, hash_ms];
        for (name, time) in names.into_iter().zip(times) {
            let percent = time / times.iter().sum::<f64>() * 100.0;
            writeln!(out, "    {name:8}{time:10.4} {percent:5.1}%")?;
        }
        writeln!(out, "    {:8}{:10.4}  more, where pictures are written", "PNG", self.png_ms)?;
        writeln!(
            out,
            "    {:.2}% is serial, so no number of cores gives over {} times one thread",
            self.serial_share * 100.0,
            short(1.0 / self.serial_share)
        )
    }
}

impl Display for Comparison {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let ([low, high], bar) = (self.interval, 1.0 + self.tolerance);
        let (verdict, why) = match self.verdict {
            SpeedChange::Faster => ("faster", ""),
            SpeedChange::Slower => ("SLOWER", ""),
            SpeedChange::Same if low > 1.0 || high < 1.0 => ("same", ", within --tolerance"),
            SpeedChange::Same if low < 1.0 / bar || high > bar => ("unsure", "; add --runs"),
            SpeedChange::Same => ("same", ""),
        };
        let digits = if self.before < 10.0 { 3 } else { 1 };
        write!(
            out,
            "{verdict:7}{}, {}{}: {:.digits$} to {:.digits$} frames/s, {:.3} times as fast ({low:.3} to {high:.3}){why}{}",
            printable(&self.capture),
            self.contender,
            if self.steady_state { " in steady state" } else { "" },
            self.before,
            self.after,
            self.ratio,
            if self.same_pixels { "" } else { "; the pixels differ" }
        )
    }
}

/// What the table and the plot call a renderer.
pub fn letter(index: usize) -> char {
    ('A'..='Z').nth(index).unwrap_or('?')
}

/// About three digits: 0.25, 42, 12.3k, 1.70M.
fn short(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|&(size, _)| value >= size).unwrap_or((1.0, ""));
    let scaled = value / size;
    let decimals = match scaled {
        _ if unit.is_empty() && scaled.fract() == 0.0 => 0,
        100.0.. => 0,
        10.0.. => 1,
        _ => 2,
    };
    format!("{scaled:.decimals$}{unit}")
}
