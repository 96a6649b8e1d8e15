//! `vpxm bench`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use vpxm_base::text::printable;
use vpxm_bench::{
    BenchRun, CaptureResult, Comparison, Machine, Race, Setup, SpeedChange, TimedRenderer, Workload,
};
use vpxm_image::PngEffort;
use vpxm_raster::SimdLevel;
use vpxm_replay::FrameSet;
use vpxm_verify::RendererCommand;

use super::destination::{Format, Overwrite};
use super::options::{FrameOptions, PictureOptions, SourceOptions, parse_threads};
use super::{Outcome, terminal};

/// Measure throughput, latency and the time in each stage
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpxm bench bt8.raw.bin --sweep --plot frames.png
  vpxm bench bt8.raw.bin --save before.json
  vpxm bench bt8.raw.bin --against before.json
  vpxm bench bt8.raw.bin --renderer './old {capture} {frames}' --renderer './new {capture} {frames}'")]
pub struct Args {
    /// Captures: plain, gzip or zstd
    #[arg(value_name = "CAPTURE", required = true)]
    captures: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write the JSON to a file, for --against
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Plot each frame's time, as a PNG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    frames: FrameOptions,

    /// Time this command in place of vpxm: a renderer as `check` takes it. Repeat it to compare several with the first
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["threads", "simd", "sweep", "baseline"], help_heading = "Your own renderers")]
    renderer: Vec<RendererCommand>,
    /// Add a row for `vpxm render`, timed in the same way
    #[arg(long, requires = "renderer", help_heading = "Your own renderers")]
    with_vpxm: bool,

    /// Thread counts to try, as in 1,2,4 [default: one a core]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_threads, help_heading = "Runs")]
    threads: Vec<NonZeroUsize>,
    /// Instruction sets to try, as in avx2,avx512
    #[arg(
        long,
        value_name = "LEVEL",
        value_delimiter = ',',
        default_value = "auto",
        help_heading = "Runs"
    )]
    simd: Vec<SimdLevel>,
    /// Try 1, 2, 4... threads, and every instruction set that this CPU has
    #[arg(long, conflicts_with_all = ["threads", "simd"], help_heading = "Runs")]
    sweep: bool,
    /// Timed runs of each set-up; the noise is judged from these [default: 5, or 9 with --renderer]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(3..=1000), help_heading = "Runs")]
    runs: Option<u32>,
    /// A run repeats its capture until this many seconds have passed
    #[arg(long, value_name = "SECONDS", default_value = "0.25", value_parser = parse_seconds, help_heading = "Runs")]
    run_time: Duration,

    /// Compare with a saved run, and exit with 1 if this one is slower
    #[arg(long, value_name = "FILE", help_heading = "Comparing")]
    against: Option<PathBuf>,
    /// Take turns with another build, and exit with 1 if this one is slower
    #[arg(long, value_name = "OLD_VPXM", conflicts_with = "against", help_heading = "Comparing")]
    baseline: Option<PathBuf>,
    /// How much longer a frame may take, where the noise is less than this
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = parse_percent, help_heading = "Comparing")]
    tolerance: f64,

    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    source: SourceOptions,
}

impl Args {
    pub fn run(&self) -> Result<Outcome> {
        let inputs = self.captures.iter().chain(&self.against).chain(&self.baseline);
        let inputs = self.source.decode.inputs(inputs.map(PathBuf::as_path));
        let file = |path, format| self.overwrite.file(path, format, &inputs);
        let save = self.save.as_deref().map(|path| file(path, Format::BenchRun)).transpose()?;
        let plot = self.plot.as_deref().map(|path| file(path, Format::Png)).transpose()?;
        let saved = self.against.as_deref().map(BenchRun::read).transpose()?;
        let workloads = self.captures.iter().map(|path| self.workload(path));
        let workloads = workloads.collect::<Result<Vec<_>>>()?;
        let mut report = BenchRun::new(Vec::new());
        if let Some(saved) = saved.as_ref().filter(|saved| saved.machine != report.machine) {
            terminal::warning(format_args!(
                "the saved run is from another machine: {}",
                saved.machine
            ));
        }

        self.show(format_args!("vpxm {} on {}", report.version, report.machine))?;
        for workload in &workloads {
            let (result, comparisons) = self.measure(workload, saved.as_ref())?;
            self.show(format_args!("\n{result}"))?;
            report.captures.push(result);
            report.comparisons.extend(comparisons);
        }
        if let Some(file) = save {
            file.write(report.to_json().as_bytes())?;
        }
        if let Some(file) = plot {
            file.write(&vpxm_bench::plot(&report.captures)?.to_png(PngEffort::Small))?;
        }
        if self.json {
            terminal::print(report.to_json().trim_end())?;
        }
        self.judge(&report)
    }

    fn workload(&self, path: &Path) -> Result<Workload> {
        let frames = self.frames.chosen().unwrap_or_else(FrameSet::all);
        let mut capture = self.source.open(path, &frames)?;
        if capture.decoder().is_some() {
            capture = capture.rereadable()?;
        }
        let name = capture.path().display();
        ensure!(!capture.is_pipe(), "{name} can be read only once; save it to a file first");
        Ok(Workload {
            profile: self.source.decode.profile.clone(),
            input: self.source.decode.input(capture, self.picture.view.name)?,
            frames,
            settings: self.picture.settings(),
        })
    }

    fn setups(&self) -> Vec<Setup> {
        let cores = NonZeroUsize::new(Machine::this().cores).unwrap_or(NonZeroUsize::MIN);
        if self.sweep {
            return Setup::sweep(cores);
        }
        let counts = if self.threads.is_empty() { &[cores][..] } else { &self.threads };
        let at = |&simd| counts.iter().map(move |&threads| Setup { threads, simd });
        self.simd.iter().flat_map(at).collect()
    }

    fn renderers(&self, workload: &Workload) -> Result<Vec<TimedRenderer>> {
        let timeout = self.source.program.timeout;
        let own =
            self.renderer.iter().map(|it| Ok(TimedRenderer::new(it.clone().with_timeout(timeout))));
        let vpxm = || TimedRenderer::vpxm(workload, timeout);
        own.chain(self.with_vpxm.then(vpxm)).collect()
    }

    fn measure(
        &self,
        workload: &Workload,
        saved: Option<&BenchRun>,
    ) -> Result<(CaptureResult, Vec<Comparison>)> {
        let (setups, renderers) = (self.setups(), self.renderers(workload)?);
        // Whole processes vary more than a replay within this one does.
        let runs = self.runs.unwrap_or(if renderers.is_empty() { 5 } else { 9 });
        let rows = renderers.len().max(setups.len() * if self.baseline.is_some() { 3 } else { 1 });
        let bar = terminal::progress(Some(u64::from(runs + 1) * rows as u64));
        let race = Race { workload, runs, run_time: self.run_time, step_done: &|| bar.inc(1) };
        let (result, mut comparisons) = if renderers.is_empty() {
            let (result, diagnostics) = race.setups(&setups)?;
            bar.suspend(|| terminal::diagnostics(workload.input.capture.path(), &diagnostics));
            (result, Vec::new())
        } else {
            let result = race.renderers(&renderers)?;
            let comparisons = result.compare_renderers(self.tolerance).collect();
            (result, comparisons)
        };
        if let Some((saved, path)) = saved.zip(self.against.as_ref()) {
            let compared = vpxm_bench::compare_with_saved(saved, &result, self.tolerance);
            comparisons.extend(
                compared.with_context(|| format!("cannot compare with {}", path.display()))?,
            );
        }
        if let Some(other) = &self.baseline {
            for setup in setups {
                comparisons.extend(race.builds(other, setup, self.tolerance)?);
            }
        }
        Ok((result, comparisons))
    }

    fn judge(&self, report: &BenchRun) -> Result<Outcome> {
        let (with_first, with_earlier): (Vec<_>, Vec<_>) =
            report.comparisons.iter().partition(|it| it.compared_with.is_some());
        let earlier =
            self.against.as_ref().or(self.baseline.as_ref()).map(|it| printable(it.display()));
        for (other, comparisons) in
            [("A".into(), &with_first), (earlier.unwrap_or_default(), &with_earlier)]
        {
            if !comparisons.is_empty() {
                let lines: Vec<_> = comparisons.iter().map(ToString::to_string).collect();
                self.show(format_args!("\ncompared with {other}\n{}", lines.join("\n")))?;
            }
        }
        let faults = Vec::from_iter(report.captures.iter().flat_map(CaptureResult::faults));
        faults.iter().for_each(terminal::error);
        let is_slower = with_earlier.iter().any(|row| row.verdict == SpeedChange::Slower);
        Ok(if is_slower || !faults.is_empty() { Outcome::Different } else { Outcome::Done })
    }

    fn show(&self, text: std::fmt::Arguments<'_>) -> Result<()> {
        if self.json { Ok(()) } else { terminal::print(text) }
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds from 0 to 3600")
}

/// As a share of one.
fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok().filter(|&percent: &f64| percent >= 0.0);
    percent.map(|percent| percent / 100.0).ok_or("expected a percentage, such as 5")
}
