//! Races two builds. Each runs `hash` as a whole process, which every release can do.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Comparison, Effort, Setup, Workload};

pub struct Builds<'a> {
    pub before: &'a Path,
    pub after: &'a Path,
    /// As `--profile` named it.
    pub profile: Option<&'a Path>,
}

impl Builds<'_> {
    pub fn compare(
        &self,
        workload: &Workload,
        setup: Setup,
        effort: Effort,
        tolerance: f64,
        step_done: impl Fn(),
    ) -> Result<Comparison> {
        let command = format!("hash --threads {} --simd {}", setup.threads, setup.simd);
        let (arguments, builds) =
            (workload.arguments(&command, self.profile), [self.before, self.after]);
        // Untimed, so that both binaries are in the page cache.
        let outputs = [run(self.before, &arguments)?, run(self.after, &arguments)?];
        step_done();
        let (frames, mut rates) = (outputs[1].lines().count() as u64, [Vec::new(), Vec::new()]);
        for round in 0..effort.runs as usize {
            // Each goes first in turn.
            for side in [round % 2, 1 - round % 2] {
                rates[side].push(effort.rate(|| run(builds[side], &arguments).map(|_| frames))?);
            }
            step_done();
        }
        Ok(Comparison::new(
            &workload.input.capture.path().to_string_lossy(),
            setup.contender(),
            [0, 1].map(|side| (&rates[side][..], &outputs[side][..])),
            tolerance,
        ))
    }
}

fn run(build: &Path, arguments: &[OsString]) -> Result<String> {
    let name = build.display();
    let output = Command::new(build)
        .args(arguments)
        .output()
        .with_context(|| format!("cannot run {name}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} failed ({}): {}", output.status, complaint.trim_end());
    ensure!(!output.stdout.is_empty(), "{name} printed no hashes; is it a vpxm?");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
