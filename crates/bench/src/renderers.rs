//! Contenders that are whole processes: the user's renderers, and builds of vpxm.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use vpxm_base::text::counted;
use vpxm_replay::FrameSet;
use vpxm_verify::RendererCommand;

use crate::race::{Lap, Race};
use crate::{CaptureResult, Comparison, Contender, Setup, Workload};

pub struct TimedRenderer {
    /// What results call it.
    name: String,
    command: RendererCommand,
    /// Whether its command spells out the frames, in place of `{frames}`.
    names_frames: bool,
}

impl TimedRenderer {
    pub fn new(command: RendererCommand) -> Self {
        Self { name: command.as_str().into(), command, names_frames: false }
    }

    /// This program, streaming its frames.
    pub fn vpxm(workload: &Workload, timeout: Duration) -> Result<Self> {
        let mut words = workload.arguments("render --format ppm");
        words.insert(0, this_program()?);
        let command = RendererCommand::streaming(words, timeout);
        Ok(Self { name: "vpxm".into(), command, names_frames: true })
    }

    /// A renderer that leaves frames out would seem fast, so that is an error.
    fn lap(&self, capture: &Path, frames: Option<&FrameSet>) -> Result<Lap> {
        let Self { name, command, names_frames } = self;
        let asked = frames.cloned().unwrap_or_default();
        let mut lap = Lap { is_stream: command.is_streaming(), ..Lap::default() };
        let (run, start) = (command.start(capture, &asked)?, Instant::now());
        let mut numbers = asked.numbers().take_while(|_| *names_frames);
        for frame in run {
            let mut frame = frame?;
            if lap.is_stream {
                lap.total = frame.arrived;
            } else if lap.arrivals.is_empty() {
                // Files are listed once the renderer has ended, so they are read off the clock.
                lap.total = start.elapsed();
            }
            let number = numbers.next().unwrap_or(frame.number);
            lap.arrivals.push((number, frame.arrived));
            lap.hashes.insert(number, frame.image()?.hash());
        }
        ensure!(
            frames.is_none() || asked.numbers().eq(lap.hashes.keys().copied()),
            "`{name}` gave {}, not the {} asked for ({})",
            FrameSet::of(lap.hashes.into_keys()).brief(),
            counted(asked.count(), "frame"),
            asked.brief()
        );
        Ok(lap)
    }
}

impl Race<'_> {
    pub fn renderers(&self, renderers: &[TimedRenderer]) -> Result<CaptureResult> {
        let (workload, frames) = (self.workload, frame_numbers(self.workload)?);
        for TimedRenderer { name, command, names_frames } in renderers {
            ensure!(
                command.takes_frames() || *names_frames || workload.frames == FrameSet::all(),
                "`{name}` has no {{frames}}, so it would draw every frame"
            );
            ensure!(
                !command.takes_frames() || frames.is_some(),
                "vpxm cannot decode the capture to count its frames; give --frames an end, as in 0-599"
            );
        }
        let names = renderers.iter().map(|it| Contender::Renderer { renderer: it.name.clone() });
        let capture = workload.input.capture.path();
        self.run(names.collect(), &|index| renderers[index].lap(capture, frames.as_ref()))
    }

    /// This build against another. Each runs `hash`, which every release can do, and which pipes no pictures.
    pub fn builds(&self, other: &Path, setup: Setup, tolerance: f64) -> Result<Vec<Comparison>> {
        let command = format!("hash --threads {} --simd {}", setup.threads, setup.simd);
        let (builds, arguments) =
            ([other.into(), this_program()?], self.workload.arguments(&command));
        let names =
            builds.iter().map(|it| Contender::Renderer { renderer: it.display().to_string() });
        let mut result = self.run(names.collect(), &|index| hash(&builds[index], &arguments))?;
        result.setups[1].contender = setup.contender();
        Ok(result.setups[1].compare(&result.capture, &result.setups[0], tolerance).collect())
    }
}

fn this_program() -> Result<OsString> {
    Ok(std::env::current_exe().context("cannot find this program's file")?.into())
}

/// Plain ranges, or `None` for all that a renderer finds in a capture that we cannot decode.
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

fn hash(build: &OsString, arguments: &[OsString]) -> Result<Lap> {
    let (name, start) = (build.display(), Instant::now());
    let output = Command::new(build).args(arguments).output();
    let (total, output) = (start.elapsed(), output.with_context(|| format!("cannot run {name}"))?);
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} failed ({}): {}", output.status, complaint.trim_end());
    let parse = |line: &str| {
        let (frame, hash) = line.split_once(' ')?;
        frame.parse().ok().zip(hash.parse().ok())
    };
    let hashes = String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect();
    let lap = Lap { hashes, total, ..Lap::default() };
    ensure!(!lap.hashes.is_empty(), "{name} printed no hashes; is it a vpxm?");
    Ok(lap)
}
