//! Times both sides on one capture. The peer runs in child processes, as Mesa reads its settings once.

use std::fmt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use vpxm::Supersampling;

use super::Args;

/// How many frames, spread over the capture, are compared pixel by pixel.
const COMPARED_FRAMES: usize = 5;

pub struct Outcome {
    pub renderer: String,
    pub frames: usize,
    pub our_seconds: f64,
    pub peer_seconds: f64,
    pub setup: Setup,
    /// The share of pixels, in the worst frame.
    pub differing: f64,
}

impl Outcome {
    pub fn ratio(&self) -> f64 {
        self.peer_seconds / self.our_seconds
    }

    pub fn ms_a_frame(&self, seconds: f64) -> f64 {
        seconds * 1e3 / self.frames as f64
    }

    pub fn to_json(&self, capture: &Path) -> Value {
        json!({
            "capture": capture.to_string_lossy(),
            "frames": self.frames,
            "vpxm_ms": self.ms_a_frame(self.our_seconds),
            "peer_ms": self.ms_a_frame(self.peer_seconds),
            "ratio": self.ratio(),
            "differing_share": self.differing,
            "renderer": self.renderer,
            "setup": self.setup.to_string(),
        })
    }
}

/// One way to run the peer.
#[derive(Clone, Copy)]
pub struct Setup {
    /// With more than one, each is single-threaded and draws its share of the frames.
    processes: usize,
    /// The driver's own anti-aliasing, in place of a larger picture that is scaled down.
    multisample: bool,
}

impl fmt::Display for Setup {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.processes {
            1 => out.write_str("its own threads")?,
            count => write!(out, "{count} processes")?,
        }
        out.write_str(if self.multisample { ", multisampled" } else { "" })
    }
}

pub fn run(args: &Args, binary: &Path, capture: &Path) -> Result<Outcome> {
    let (our_seconds, hashes) = time_ours(args, binary, capture)?;
    let step = hashes.len().div_ceil(COMPARED_FRAMES);
    let compared = answer(worker(args, capture)?.arg(format!("--compare=0-/{step}")).spawn()?)?;
    let ours: Vec<_> = hashes.iter().step_by(step).collect();
    ensure!(
        compared["hashes"] == json!(ours),
        "{} does not draw what this checkout draws; build it again",
        binary.display()
    );
    let renderer = compared["renderer"].as_str().unwrap_or_default().to_owned();

    let mut tried = Vec::new();
    for setup in setups(&renderer, args.ss, hashes.len()) {
        tried.push((time_peer(args, capture, setup)?, setup));
    }
    let (mut peer_seconds, setup) =
        tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("one set-up always applies");
    for _ in 1..args.runs.get() {
        peer_seconds = peer_seconds.min(time_peer(args, capture, setup)?);
    }
    let differing = number(&compared, "differing")?;
    Ok(Outcome { renderer, frames: hashes.len(), our_seconds, peer_seconds, setup, differing })
}

fn setups(renderer: &str, samples: Supersampling, frames: usize) -> Vec<Setup> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(frames);
    let mut counts = vec![1];
    counts.extend((renderer.contains("llvmpipe") && cores > 1).then_some(cores));
    // OpenGL promises 4 samples a pixel, but not 16.
    let modes: &[bool] = if samples == Supersampling::Two { &[false, true] } else { &[false] };
    let each = |processes| modes.iter().map(move |&multisample| Setup { processes, multisample });
    counts.into_iter().flat_map(each).collect()
}

/// The median time of `vpxm hash`, and each frame's hash.
fn time_ours(args: &Args, binary: &Path, capture: &Path) -> Result<(f64, Vec<String>)> {
    let mut command = Command::new(binary);
    command.args(["hash", "--ss", &args.ss.to_string(), "--"]).arg(capture);
    let (mut times, mut lines) = (Vec::new(), String::new());
    for _ in 0..args.runs.get() {
        let start = Instant::now();
        let output =
            command.output().with_context(|| format!("cannot run {}", binary.display()))?;
        times.push(start.elapsed().as_secs_f64());
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
        lines = String::from_utf8(output.stdout)?;
    }
    let hashes: Vec<_> = lines.split_whitespace().skip(1).step_by(2).map(Into::into).collect();
    ensure!(!hashes.is_empty(), "{} printed no hashes", binary.display());
    times.sort_by(f64::total_cmp);
    Ok((times[times.len() / 2], hashes))
}

fn time_peer(args: &Args, capture: &Path, setup: Setup) -> Result<f64> {
    let start = |part| {
        let mut command = worker(args, capture)?;
        command.arg(format!("--time={part}-/{}", setup.processes));
        command.args(setup.multisample.then_some("--multisample"));
        command.envs((setup.processes > 1).then_some(("LP_NUM_THREADS", "0")));
        Ok(command.spawn()?)
    };
    let children = (0..setup.processes).map(start).collect::<Result<Vec<_>>>()?;
    let times: Vec<_> =
        children.into_iter().map(|child| number(&answer(child)?, "seconds")).collect();
    times.into_iter().try_fold(0.0, |slowest, time| Ok(time?.max(slowest)))
}

fn worker(args: &Args, capture: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["peer", "--ss", &args.ss.to_string()]).arg(std::path::absolute(capture)?);
    if let Some(folder) = &args.pictures {
        command.arg("--pictures").arg(std::path::absolute(folder)?);
    }
    if args.software {
        command.arg("--software").env("LIBGL_ALWAYS_SOFTWARE", "1");
    }
    command.stdout(Stdio::piped());
    Ok(command)
}

fn answer(child: Child) -> Result<Value> {
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "the OpenGL peer failed ({})", output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn number(answer: &Value, key: &str) -> Result<f64> {
    answer[key].as_f64().with_context(|| format!("the OpenGL peer did not give `{key}`"))
}
