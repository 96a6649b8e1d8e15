//! `vpxm check`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, FromArgMatches};
use vpxm_base::files::{self, lies_within};
use vpxm_image::{Image, PngEffort};
use vpxm_pages::report::{Job, Report, ReportFolder};
use vpxm_verify::{Baseline, Check, GoldenOptions, Renderer, RendererCommand, Shard, Status};

use super::options::{GoldenSettings, StoreOptions};
use super::output::{self, DiagnosticLog, Meter, Reporter};
use crate::cli::options::EngineOptions;
use crate::cli::{Outcome, terminal};

const DEFAULT_OUT: &str = "vpxm-report";

/// Replay the captures and compare every frame with its golden
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpxm check                               every capture in captures/
  vpxm check bt8 --baseline ./vpxm-old     with a \"before\" for frames that have no stored picture
  vpxm check --shard 2/3 --out shard-2     a third of the work, for `vpxm merge`
  vpxm check --golden golden-gl --renderer 'python3 draw.py {capture} {frames}'")]
pub struct Args {
    #[command(flatten)]
    store: StoreOptions,
    /// Write index.html, junit.xml, report.json and summary.md here [default: vpxm-report, on a failure]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Check only part I of N, from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Draws the expected frames that have no stored picture: another build of vpxm, or your old
    /// renderer's command, with {capture} in it
    #[arg(long, value_name = "OLD_VPXM|COMMAND")]
    baseline: Option<PathBuf>,
    /// Show pictures and blame for at most this many frames of each capture
    #[arg(long, value_name = "N", default_value_t = Check::MAX_FINDINGS)]
    pictures: usize,
    /// For captures with no goldens yet: the frames, keys, picture and tolerance options of `bless`, as in '--frames 0-/60 --max-delta 2'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, value_parser = parse_new)]
    new: Option<(Vec<String>, GoldenOptions)>,
    /// Print report.json
    #[arg(long)]
    json: bool,
    /// The goldens are a scratch copy, so name no command that accepts a change
    #[arg(long, hide = true)]
    no_accept_hint: bool,
    /// The renderer lasts only for this run, so print no command that names it. Touch --out only on a failure
    #[arg(long, hide = true)]
    embedded: bool,
    /// Try this profile in place of the stored ones
    #[arg(long, value_name = "NAME|FILE", help_heading = "Decoding")]
    profile: Option<PathBuf>,
    /// Skip damaged records and oversized uploads, to see what else changed
    #[arg(long, help_heading = "Decoding")]
    keep_going: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (out, golden) = (args.out.as_deref().unwrap_or(Path::new(DEFAULT_OUT)), &args.store.golden);
    let open = || {
        ensure!(
            !lies_within(out, golden),
            "will not write a report to {}: only `bless` writes in {}",
            out.display(),
            golden.display()
        );
        ReportFolder::open(out, &output::waiting)
    };
    let warn = |error| terminal::warning(format_args!("no report: {error:#}"));
    let try_open = || open().map_err(warn).ok();
    // Opening removes the earlier verdict, so do it before anything that can fail. The default folder
    // is made only on a failure. Once it exists it is always rewritten, so that it is never stale.
    let folder = OnceLock::new();
    match args.out {
        _ if args.embedded => {}
        Some(_) => _ = folder.set(Some(open()?)),
        None if ReportFolder::holds_report(out) => _ = folder.set(try_open()),
        None => {}
    }
    let keep = |name: &str, frame, image: &Image| {
        let Some(folder) = folder.get_or_init(try_open) else { return Ok(()) };
        let file = ReportFolder::golden_file(folder.path(), name, frame);
        files::write(&file, &image.to_png(PngEffort::Fast))
    };

    let (store, engine, meter) = (args.store.store(), args.engine.engine()?, Meter::default());
    let (command, timeout) = (args.store.command(), args.store.program.timeout);
    let baseline = args.baseline.map(|given| baseline(given, timeout)).transpose()?;
    let (new_words, new) = args.new.unwrap_or_default();
    let check = Check {
        new,
        shard: args.shard.unwrap_or(Shard::WHOLE),
        profile: args.profile.as_deref(),
        keep_going: args.keep_going,
        renderer: command.as_ref().map_or(Renderer::BuiltIn, Renderer::Command),
        jobs: args.store.jobs.get(),
        baseline: baseline.as_ref(),
        max_findings: args.pictures,
        keep: &keep,
        progress: &|name, frames, share| meter.show(name, frames, share),
        waiting: &output::waiting,
        ..Check::new(&store, &engine)
    };
    let report = Report::new(Job::Check, check.shard, args.pictures);
    let (mut reporter, mut log) =
        (Reporter::new(report, None, args.json), DiagnosticLog::default());
    check.run(&args.store.names, |entry, checked| {
        meter.clear();
        log.show(entry, &checked.diagnostics);
        let mut verdict = checked.verdict;
        if let (None, Some(commands)) = (&entry.goldens, &mut verdict.invocations) {
            commands.redraw.iter_mut().for_each(|it| it.words.extend(new_words.clone()));
        }
        if args.no_accept_hint {
            (verdict.accept, verdict.invocations) = (None, None);
        }
        if args.embedded {
            verdict.invocations.iter_mut().for_each(|it| it.redraw = None);
            verdict.findings.iter_mut().for_each(|it| it.reproduce = None);
        }
        if verdict.status() == Status::Failed {
            folder.get_or_init(try_open);
        }
        reporter.folder = folder.get().and_then(Option::as_ref);
        reporter.add(verdict)
    })?;
    log.finish();
    reporter.finish()
}

fn parse_new(text: &str) -> Result<(Vec<String>, GoldenOptions), String> {
    let (words, mut options) = (text.split_whitespace(), GoldenOptions::default());
    let parser = GoldenSettings::command().no_binary_name(true).disable_help_flag(true);
    let matches = parser.try_get_matches_from(words.clone());
    let settings = matches.and_then(|it| GoldenSettings::from_arg_matches(&it));
    let first_line = |error: clap::Error| error.to_string().lines().take(1).collect::<String>();
    settings.map_err(|it| first_line(it).replacen("error: ", "", 1))?.revise(&mut options);
    Ok((words.map(Into::into).collect(), options))
}

fn baseline(given: PathBuf, timeout: Duration) -> Result<Baseline> {
    Ok(match given.to_str().filter(|text| text.contains("{capture}")) {
        Some(text) => Baseline::Renderer(
            text.parse::<RendererCommand>().context("--baseline")?.with_timeout(timeout),
        ),
        None => Baseline::Vpxm { program: given, timeout },
    })
}
