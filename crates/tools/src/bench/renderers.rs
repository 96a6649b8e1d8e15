//! Times the user's renderers, each as a whole process, from the times at which its frames arrive.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use twox_hash::XxHash3_128;
use vpxm_base::text::counted;
use vpxm_image::PixelHash;
use vpxm_replay::FrameSet;
use vpxm_verify::{RenderedFrame, RendererCommand};
use vpxm_wire::scene::FrameNumber;

use super::results::{SetupResult, SteadyState};
use super::statistics::median;
use super::{CaptureResult, Contender, Effort, Latency, Workload};

/// File times advance in steps of up to 16 ms, so they cannot time a shorter stretch than this.
const MIN_FILE_SPAN: Duration = Duration::from_millis(500);

pub struct Renderer {
    /// What results call it.
    name: String,
    command: RendererCommand,
    /// Whether its command spells out the frames, in place of `{frames}`.
    names_frames: bool,
}

impl Renderer {
    pub fn new(command: RendererCommand) -> Self {
        Self { name: command.as_str().into(), command, names_frames: false }
    }

    /// This program, streaming its frames. `profile` is as `--profile` named it.
    pub fn vpxm(workload: &Workload, profile: Option<&Path>, timeout: Duration) -> Result<Self> {
        let program = std::env::current_exe().context("cannot find this program's file")?;
        let mut words = workload.arguments("render --format ppm", profile);
        words.insert(0, program.into());
        let command = RendererCommand::streaming(words, timeout);
        Ok(Self { name: "vpxm".into(), command, names_frames: true })
    }
}

/// What one renderer's timed runs found. Rates are in frames a second.
#[derive(Default)]
struct Timings {
    whole_rates: Vec<f64>,
    steady_rates: Vec<f64>,
    startups_ms: Vec<f64>,
    /// For each frame of a stream but the first, the milliseconds since the one before, in each pass.
    intervals: BTreeMap<u64, Vec<f64>>,
}

/// One process, from its start to its last frame.
struct Pass {
    arrivals: Vec<(u64, Duration)>,
    total: Duration,
}

struct Race<'a> {
    workload: &'a Workload,
    /// Plain ranges, or `None` for all that a renderer finds in a capture that we cannot decode.
    frames: Option<FrameSet>,
}

pub fn race(
    workload: &Workload,
    renderers: &[Renderer],
    effort: Effort,
    step_done: impl Fn(),
) -> Result<CaptureResult> {
    let (capture, name) = (&workload.input.capture, workload.input.capture.path().display());
    ensure!(!capture.is_pipe(), "{name} can be read only once; save it to a file first");
    let race = Race { workload, frames: frame_numbers(workload)? };
    for Renderer { name, command, names_frames } in renderers {
        ensure!(
            command.takes_frames() || *names_frames || workload.frames == FrameSet::all(),
            "`{name}` has no {{frames}}, so it would draw every frame"
        );
        ensure!(
            !command.takes_frames() || race.frames.is_some(),
            "vpxm cannot decode the capture to count its frames; give --frames an end, as in 0-599"
        );
    }
    // Untimed. It also brings each program into the page cache.
    let mut pictures = Vec::new();
    for renderer in renderers {
        let mut hashes = BTreeMap::new();
        race.pass(renderer, |frame| {
            hashes.insert(frame.number, frame.image()?.hash());
            Ok(())
        })?;
        pictures.push(hashes);
        ensure!(
            pictures[0].keys().eq(pictures[pictures.len() - 1].keys()),
            "`{}` drew other frames than `{}`",
            renderer.name,
            renderers[0].name
        );
        step_done();
    }
    let mut timings = Vec::from_iter(renderers.iter().map(|_| Timings::default()));
    for round in 0..effort.runs as usize {
        // Each goes first in turn.
        for index in (0..renderers.len()).map(|index| (index + round) % renderers.len()) {
            race.run(&renderers[index], effort, &mut timings[index])?;
            step_done();
        }
    }
    let rows = renderers.iter().zip(timings).zip(&pictures).enumerate();
    let rows = rows.map(|(index, ((renderer, timings), hashes))| {
        let differing = hashes.iter().filter(|&(frame, hash)| pictures[0][frame] != *hash);
        let differing = (index > 0).then(|| FrameSet::of(differing.map(|(&frame, _)| frame)));
        SetupResult { differing, ..timings.into_result(&renderer.name, hashes) }
    });
    Ok(CaptureResult {
        capture: name.to_string(),
        capture_hash: format!("{:032x}", capture.content_hash()?),
        options: workload.options(),
        frames: pictures[0].len() as u64,
        setups: rows.collect(),
        breakdown: None,
    })
}

fn frame_numbers(Workload { input, frames, .. }: &Workload) -> Result<Option<FrameSet>> {
    let count = || {
        let mut player = input.player()?;
        while player.advance()?.is_some() {}
        anyhow::Ok(player.frame_count())
    };
    let count = count().ok().filter(|&count| count > 0);
    count.into_iter().try_for_each(|count| frames.ensure_within(count, input.capture.path()))?;
    Ok(count.or(frames.end()).map(|count| frames.within(count)))
}

impl Race<'_> {
    /// Makes passes until the run's time is up.
    fn run(&self, renderer: &Renderer, effort: Effort, timings: &mut Timings) -> Result<()> {
        let (start, is_streaming) = (Instant::now(), renderer.command.is_streaming());
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let [mut whole, mut steady] = [(0, Duration::ZERO); 2];
        while whole.0 == 0 || start.elapsed() < effort.run_time {
            let Pass { arrivals, total } = self.pass(renderer, |_| Ok(()))?;
            let times = || arrivals.iter().map(|&(_, time)| time);
            let (first, last) =
                (times().min().unwrap_or_default(), times().max().unwrap_or_default());
            whole = (whole.0 + arrivals.len(), whole.1 + total);
            if last > first && (is_streaming || last - first >= MIN_FILE_SPAN) {
                steady = (steady.0 + arrivals.len() - 1, steady.1 + (last - first));
                timings.startups_ms.push(milliseconds(first));
            }
            for &[(_, before), (frame, after)] in arrivals.array_windows().filter(|_| is_streaming)
            {
                timings.intervals.entry(frame).or_default().push(milliseconds(after - before));
            }
        }
        let rate = |(frames, time): (usize, Duration)| {
            (frames > 0).then(|| frames as f64 / time.as_secs_f64())
        };
        timings.whole_rates.extend(rate(whole));
        timings.steady_rates.extend(rate(steady));
        Ok(())
    }

    /// A renderer that leaves frames out would seem fast, so that is an error.
    fn pass(
        &self,
        renderer: &Renderer,
        mut visit: impl FnMut(&mut RenderedFrame) -> Result<()>,
    ) -> Result<Pass> {
        let Renderer { name, command, names_frames } = renderer;
        let (asked, path) =
            (self.frames.clone().unwrap_or_default(), self.workload.input.capture.path());
        let (mut arrivals, mut listed_at) = (Vec::new(), None);
        let (frames, start) = (command.start(path, &asked)?, Instant::now());
        let mut numbers = asked.numbers().take_while(|_| *names_frames);
        for frame in frames {
            let mut frame = frame?;
            frame.number = numbers.next().unwrap_or(frame.number);
            listed_at.get_or_insert_with(|| start.elapsed());
            arrivals.push((frame.number, frame.arrived));
            visit(&mut frame)?;
        }
        ensure!(
            self.frames.is_none() || asked.numbers().eq(arrivals.iter().map(|&(frame, _)| frame)),
            "`{name}` gave {}, not the {} asked for ({})",
            FrameSet::of(arrivals.iter().map(|&(frame, _)| frame)).brief(),
            counted(asked.count(), "frame"),
            asked.brief()
        );
        // Files are listed once the renderer has ended.
        let total = if command.is_streaming() { arrivals.last().map(|it| it.1) } else { listed_at };
        Ok(Pass { arrivals, total: total.with_context(|| format!("`{name}` drew no frames"))? })
    }
}

impl Timings {
    fn into_result(self, name: &str, hashes: &BTreeMap<u64, PixelHash>) -> SetupResult {
        let Self { whole_rates, steady_rates, startups_ms, intervals } = self;
        let bytes: Vec<_> = hashes.values().flat_map(|hash| hash.0.to_be_bytes()).collect();
        let all = intervals
            .iter()
            .flat_map(|(&frame, times)| times.iter().map(move |&ms| (FrameNumber(frame), ms)));
        let typical = intervals.iter().map(|(&frame, times)| (FrameNumber(frame), median(times)));
        SetupResult {
            contender: Contender::Renderer { renderer: name.into() },
            output_hash: format!("{:032x}", XxHash3_128::oneshot(&bytes)),
            frames_per_second: median(&whole_rates),
            triangles_per_second: None,
            samples_per_second: None,
            latency: (!intervals.is_empty())
                .then(|| Latency { frames: typical.collect(), ..Latency::of(all.collect()) }),
            steady_state: (steady_rates.len() == whole_rates.len()).then(|| SteadyState {
                startup_ms: median(&startups_ms),
                frames_per_second: median(&steady_rates),
                runs: steady_rates,
            }),
            runs: whole_rates,
            differing: None,
        }
    }
}
