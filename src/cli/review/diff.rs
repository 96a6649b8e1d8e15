//! `vpxm diff`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use vpxm_image::{Alpha, Correction, Tolerance};
use vpxm_pages::report::{Job, Report, ReportFolder};
use vpxm_replay::FrameSet;
use vpxm_verify::{Check, Comparison, Invocation, Invocations, Judge, PictureKind, Shard, Side};

use super::options::ToleranceOptions;
use super::output::{self, Meter, Reporter};
use crate::cli::destination::{Format, Overwrite};
use crate::cli::options::{EngineOptions, FrameOptions, PictureOptions, SourceOptions, parse_list};
use crate::cli::{Outcome, terminal};

/// Compare two pictures, folders of pictures or captures, in any mix, or two folders of goldens
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "Examples:
  vpxm diff before.png after.png --image diff.png
  vpxm diff bt8.raw.bin gl-frames --gamma linear --forgive-edges --out report
  vpxm diff bt8.raw.bin grab.jpg --nearest   which frame does this picture show?
  vpxm diff old.raw.bin new.raw.bin       also names the nodes and fields that differ
  vpxm diff old/golden golden             review a re-bless"
)]
pub struct Args {
    /// The expected side: a PNG, BMP, JPEG, PPM or TGA file, a folder of them, a capture, or - for a capture on stdin
    a: PathBuf,
    /// The actual side
    b: PathBuf,
    /// Write index.html, junit.xml, report.json and summary.md here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write the diff picture of the worst frame to this PNG file, if any differs
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    /// Show pictures and blame for at most this many frames of each series
    #[arg(long, value_name = "N", default_value_t = Check::MAX_FINDINGS)]
    pictures: usize,
    /// In a folder whose files start at N or later, take the file numbered N as frame 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    first_number: u64,
    /// For goldens: the captures from which to draw the pictures that they lack [default: `captures`, beside either side]
    #[arg(long, value_name = "DIR")]
    captures: Option<PathBuf>,
    /// Print report.json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    frames: FrameOptions,
    /// Find the frame of A that is most like the one picture B, and compare those. Implies --scale
    #[arg(long, conflicts_with_all = ["skip_a", "skip_b"])]
    nearest: bool,
    #[command(flatten)]
    corrections: Corrections,
    #[command(flatten)]
    tolerance: ToleranceOptions,
    /// Take every pixel as opaque, as for a picture that was read back from OpenGL
    #[arg(long, help_heading = "Tolerance")]
    ignore_alpha: bool,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(clap::Args)]
struct Corrections {
    /// Scale B to the size of A
    #[arg(long, help_heading = "Corrections")]
    scale: bool,
    /// Turn B upside down
    #[arg(long, help_heading = "Corrections")]
    flip: bool,
    /// Swap B's left and right
    #[arg(long, help_heading = "Corrections")]
    mirror: bool,
    /// Swap B's red and blue
    #[arg(long, help_heading = "Corrections")]
    swap_red_blue: bool,
    /// Move B right and down by this many pixels. The strip that this uncovers is not compared
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = parse_shift, help_heading = "Corrections")]
    shift: Option<[i32; 2]>,
    /// B's levels to the power G are A's: 2.2 if B is gamma-encoded and A is linear, 0.455 for the reverse
    #[arg(long, value_name = "G", value_parser = parse_gamma, help_heading = "Corrections")]
    relative_gamma: Option<f64>,
    /// Leave out these frames of A, and match the rest in order
    #[arg(long, value_name = "SPEC", value_parser = parse_skipped, help_heading = "Corrections")]
    skip_a: Option<FrameSet>,
    /// Leave out these frames of B, and match the rest in order
    #[arg(long, value_name = "SPEC", value_parser = parse_skipped, help_heading = "Corrections")]
    skip_b: Option<FrameSet>,
}

/// The limit keeps a mistyped shift from leaving most of the picture out of the comparison.
fn parse_shift(text: &str) -> Result<[i32; 2], &'static str> {
    let shift = parse_list(text, |pixels| (-32..=32).contains(pixels));
    shift.ok_or("expected two numbers from -32 to 32, as in 1,0")
}

fn parse_gamma(text: &str) -> Result<f64, &'static str> {
    let power = text.parse().ok().filter(|power| (0.2..=5.0).contains(power));
    power.ok_or("expected a number from 0.2 to 5")
}

fn parse_skipped(text: &str) -> Result<FrameSet, String> {
    let frames = text.parse().map(|frames: FrameSet| Some(frames).filter(|it| !it.has_last()));
    frames?.ok_or("name the last frame by its number".into())
}

pub fn run(args: Args) -> Result<Outcome> {
    args.out.iter().try_for_each(|out| ReportFolder::withdraw(out, &output::waiting))?;
    ensure!(
        [&args.a, &args.b] != ["-", "-"].map(PathBuf::from).each_ref(),
        "only one side can be stdin"
    );
    let (decode, decoder) = (&args.source.decode, args.source.program.decoder());
    let named = Side::lone_frame([&args.a, &args.b]).filter(|_| !args.nearest);
    let frames = args.frames.chosen().or(named).unwrap_or_else(FrameSet::all);
    let play = |path: &Path| {
        Ok(args
            .source
            .input(path, &frames, args.picture.view.name)?
            .player()?
            .select(frames.clone()))
    };
    let open = |path| Side::open(path, args.first_number, &play);
    let mut sides = [open(&args.a)?, open(&args.b)?];
    let inputs = decode.inputs(sides.iter().flat_map(Side::files));
    if let Some(out) = &args.out
        && let Some(input) = inputs.iter().find(|input| ReportFolder::would_touch(out, input))
    {
        bail!(
            "will not write a report to {}: it holds the input {}",
            out.display(),
            input.display()
        );
    }
    let image = args.image.as_deref().map(|path| args.overwrite.file(path, Format::Png, &inputs));
    let image = image.transpose()?;
    let max_findings = args.pictures.max(image.is_some().into());

    let (meter, corrections) = (Meter::default(), args.corrections);
    let correction = Correction {
        scale: corrections.scale || args.nearest,
        flip: corrections.flip,
        mirror: corrections.mirror,
        swap_red_blue: corrections.swap_red_blue,
        shift: corrections.shift.unwrap_or_default(),
        gamma: corrections.relative_gamma,
    };
    let alpha = if args.ignore_alpha { Alpha::Drop } else { Alpha::Keep };
    let comparison = Comparison {
        judge: Judge {
            tolerance: args.tolerance.over(Tolerance::default()),
            alpha,
            correction,
            blames_all: args.out.is_some() && max_findings > 0,
        },
        engine: &args.engine.engine()?,
        frames,
        skipped: [corrections.skip_a, corrections.skip_b].map(Option::unwrap_or_default),
        nearest: args.nearest,
        settings: args.picture.settings(),
        captures: args.captures.as_deref(),
        decoder: decoder.as_ref(),
        max_findings,
        pictures: match (&args.out, &image) {
            (Some(_), _) => &PictureKind::ALL,
            (None, Some(_)) => &[PictureKind::Diff],
            (None, None) => &[],
        },
        progress: &|name, frames, share| meter.show(name, frames, share),
    };
    let folder =
        args.out.as_deref().map(|out| ReportFolder::open(out, &output::waiting)).transpose()?;
    let report = Report::new(Job::Diff, Shard::WHOLE, max_findings);
    let (mut reporter, mut worst) = (Reporter::new(report, folder.as_ref(), args.json), None);
    let invocations = this_command().filter(|_| !inputs.contains(&Path::new("-")));
    let name = format!("{} vs {}", args.a.display(), args.b.display());
    comparison.run(&name, &mut sides, &mut |mut verdict| {
        meter.clear();
        verdict.invocations = verdict.needed.and(invocations.clone());
        for finding in verdict.findings.iter().filter(|_| image.is_some()) {
            if let Some(png) = finding.pngs.get(&PictureKind::Diff)
                && worst.as_ref().is_none_or(|(heaviest, _)| finding.weight() > *heaviest)
            {
                worst = Some((finding.weight(), png.clone()));
            }
        }
        reporter.add(verdict)
    })?;
    for (path, side) in [&args.a, &args.b].into_iter().zip(&sides) {
        side.player().inspect(|player| terminal::diagnostics(path, player.diagnostics()));
    }
    if let Some((file, (_, png))) = image.zip(worst) {
        file.write(&png)?;
    }
    reporter.finish()
}

/// To be run again with a tolerance.
fn this_command() -> Option<Invocations> {
    let words = std::env::args_os().skip(1).map(|word| word.into_string().ok());
    let mut words: Vec<_> =
        [Some("vpxm".into())].into_iter().chain(words).collect::<Option<_>>()?;
    let operands = words.split_off(words.iter().position(|it| it == "--").unwrap_or(words.len()));
    Some(Invocations { redraw: Some(Invocation { words, operands }), bless: None })
}
