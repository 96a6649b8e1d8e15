//! Results as text.

use std::fmt::{self, Display, Formatter};

use super::results::{SetupResult, Stages};
use super::statistics::relative_error;
use super::{CaptureResult, Comparison, SpeedChange};
use crate::table::{row, table};
use crate::text::{counted, printable};

impl Display for CaptureResult {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let each = |total: u64| short(total as f64 / self.frames as f64);
        writeln!(
            out,
            "{}: {} of {} triangles and {} samples ({})",
            printable(&self.capture),
            counted(self.frames, "frame"),
            each(self.triangles),
            each(self.samples),
            self.options
        )?;
        writeln!(out, "output hash {}\n", self.setups[0].output_hash)?;
        let header = row![
            "  threads",
            "simd",
            "frames/s",
            "±",
            "speed",
            "triangles/s",
            "samples/s",
            "median ms",
            "p99 ms",
            "worst ms"
        ];
        let rows = self.setups.iter().map(|setup| self.row(setup));
        writeln!(out, "{}", table("><>>>>>>>><", [header].into_iter().chain(rows)))?;
        writeln!(out, "\n{}", self.stages)?;
        write!(out, "  for each frame")?;
        let mut last_group = "";
        for (name, &count) in &self.counters {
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
    fn row(&self, setup: &SetupResult) -> Vec<String> {
        let latency = &setup.latency;
        row![
            setup.threads,
            setup.simd,
            format!("{:.1}", setup.frames_per_second),
            format!("{:.1}%", relative_error(&setup.runs) * 100.0),
            format!("{:.2}x", setup.frames_per_second / self.setups[0].frames_per_second),
            short(setup.triangles_per_second),
            short(setup.samples_per_second),
            format!("{:.3}", latency.median_ms),
            format!("{:.3}", latency.p99_ms),
            format!("{:.3}", latency.worst_ms),
            format!("(frame {})", latency.worst_frame),
        ]
    }
}

impl Display for Stages {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "  ms for each frame, on one thread at {}", self.simd)?;
        for (name, time) in self.of_replay() {
            writeln!(out, "    {name:8}{time:10.4} {:5.1}%", time / self.replay_ms() * 100.0)?;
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
        let verdict = match self.verdict {
            SpeedChange::Faster => "faster",
            SpeedChange::Same => "same",
            SpeedChange::Slower => "SLOWER",
        };
        write!(
            out,
            "{verdict:7}{}, {} at {}: {:.1} to {:.1} frames/s ({:+.1}% time, noise {:.1}%){}",
            printable(&self.capture),
            counted(self.threads, "thread"),
            self.simd,
            self.before,
            self.after,
            (self.before / self.after - 1.0) * 100.0,
            self.noise * 100.0,
            if self.same_pixels { "" } else { "; the pixels differ" }
        )
    }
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
