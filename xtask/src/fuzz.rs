//! Seeds the fuzz targets in `xtask/fuzz` from the project's own files, and runs them.

use std::fs;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use vpxm::{PixelHash, Profile, Settings};
use vpxm_verify::{GoldenOptions, Keys, Snapshot};
use vpxm_wire::protocol::BAKED1_INIT;

use crate::project_root;

/// Longer inputs slow every run, and reach no more code.
const MAX_INPUT_BYTES: usize = 16 << 10;

/// Fuzz the parsers and the rasterizer; needs `cargo install --locked cargo-fuzz`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask fuzz commands profile --seconds 60")]
pub struct Args {
    /// [default: all]
    #[arg(value_name = "TARGET")]
    targets: Vec<Target>,
    /// For each target
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Any but `none` needs a nightly toolchain
    #[arg(long, value_name = "NAME", default_value = "none")]
    sanitizer: String,
    /// Write the seeds, and stop
    #[arg(long)]
    seeds_only: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Rel410,
    Baked1,
    Commands,
    Profile,
    Decoder,
    Ppm,
    Snapshot,
    Scn,
    Model,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let targets = if args.targets.is_empty() { Target::value_variants() } else { &args.targets };
    let mut failed = Vec::new();
    for target in targets {
        let name = target.to_possible_value().expect("none is skipped").get_name().to_owned();
        let corpus = project_root().join("xtask/fuzz/corpus").join(&name);
        for (index, seed) in target.seeds()?.iter().enumerate() {
            let seed = &seed[..seed.len().min(MAX_INPUT_BYTES)];
            vpxm_base::files::write(&corpus.join(format!("seed-{index}")), seed)?;
        }
        if !args.seeds_only && !survives(&args, &name)? {
            failed.push(name);
        }
    }
    if failed.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("failed: {}; any findings are in xtask/fuzz/artifacts", failed.join(", "));
    Ok(ExitCode::FAILURE)
}

fn survives(args: &Args, target: &str) -> Result<bool> {
    let cargo_fuzz = |verb| {
        let mut command = Command::new("cargo");
        command.args((args.sanitizer != "none").then_some("+nightly"));
        // Several codegen units, as one would compile the SIMD kernels on a single core.
        command.args(["fuzz", verb, "--fuzz-dir", "xtask/fuzz", "--codegen-units", "16"]);
        command.args(["--sanitizer", &args.sanitizer, target]).current_dir(project_root());
        command
    };
    let built = cargo_fuzz("build").status().context("cannot run cargo")?;
    ensure!(built.success(), "cannot build {target}; is cargo-fuzz installed?");
    let mut run = cargo_fuzz("run");
    run.args(["--", "-timeout=10", "-rss_limit_mb=2048", "-print_final_stats=1"]);
    run.args([format!("-max_total_time={}", args.seconds), format!("-max_len={MAX_INPUT_BYTES}")]);
    Ok(run.status()?.success())
}

impl Target {
    fn seeds(self) -> Result<Vec<Vec<u8>>> {
        const EXAMPLE: &str = "docs/examples/canal";
        let captures = || files("captures/generated", &["bin"]);
        Ok(match self {
            Self::Rel410 => captures()?.into_iter().map(without_profile_name).collect(),
            Self::Baked1 => captures()?,
            Self::Commands | Self::Decoder => {
                let mut random = fastrand::Rng::with_seed(1);
                (1..=32).map(|size| (0..size * 64).map(|_| random.u8(..)).collect()).collect()
            }
            Self::Profile => {
                let commented = Profile::BUILT_IN.map(|(_, text)| text.into());
                let mut seeds = files("docs/examples/profiles", &["toml"])?;
                seeds.extend(files("docs/examples/turret", &["toml"])?);
                seeds
                    .into_iter()
                    .chain(commented)
                    .chain([Profile::baked1().to_toml().into()])
                    .collect()
            }
            Self::Ppm => vec![b"P6\n2 1\n255\nabcdefP6 # next\r\n1 1 255 abc\n".into()],
            Self::Snapshot => {
                let chosen = GoldenOptions {
                    settings: Settings { far: Some(900.5), ..Settings::default() },
                    keys: "0,2-9/3,-1".parse::<Keys>().map_err(anyhow::Error::msg)?,
                    keep_going: true,
                    ..GoldenOptions::default()
                };
                let hashes = || (0..3).map(|frame| (frame, PixelHash(7))).collect();
                let file =
                    |options| Snapshot { options, frame_count: 3, hashes: hashes() }.to_file();
                [GoldenOptions::default(), chosen].map(|options| file(options).into()).into()
            }
            Self::Scn => files(EXAMPLE, &["scn"])?,
            Self::Model => files(EXAMPLE, &["v2z", "vmf"])?,
        })
    }
}

/// So that the layouts have to be inferred.
fn without_profile_name(mut capture: Vec<u8>) -> Vec<u8> {
    let name = BAKED1_INIT.as_bytes();
    if let Some(at) = capture.windows(name.len()).position(|bytes| bytes == name) {
        capture[at..at + name.len()].fill(b' ');
    }
    capture
}

fn files(folder: &str, extensions: &[&str]) -> Result<Vec<Vec<u8>>> {
    let entries = fs::read_dir(project_root().join(folder))
        .with_context(|| format!("cannot read {folder}"))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| extensions.iter().any(|it| path.extension() == Some(it.as_ref())));
    paths.sort();
    paths.iter().map(|path| Ok(fs::read(path)?)).collect()
}
