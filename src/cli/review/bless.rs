//! `vpxm bless`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use vpxm_base::text::{counted, printable};
use vpxm_pages::report::{Report, ReportFolder};
use vpxm_replay::FrameSet;
use vpxm_tools::json;
use vpxm_verify::{
    Bless, BlessDetails, BlessOutcome, Entry, GoldenOptions, ProgramError, Renderer, Reported,
    Status,
};

use super::options::{GoldenSettings, StoreOptions};
use super::output::{self, DiagnosticLog, Meter, Tracebacks};
use crate::cli::options::EngineOptions;
use crate::cli::{Outcome, terminal};

/// Accept what the captures draw now as their goldens
#[derive(clap::Args)]
#[command(
    after_help = "Settings, frames, keys, the tolerance, the profile and --external are remembered for each capture.

Examples:
  vpxm bless                        every capture in captures/
  vpxm bless bt8 --keys 0-599/60    one capture, with a picture a second
  vpxm bless --from vpxm-report     what failed on another machine
  vpxm bless --golden golden-gl --renderer 'python3 draw.py {capture} {frames}' --frames 0-/60 --max-delta 2"
)]
pub struct Args {
    #[command(flatten)]
    store: StoreOptions,
    /// Accept what a failed check drew, from its report, and draw nothing
    #[arg(long, value_name = "REPORT", conflicts_with_all = ["renderer", "decoder", "profile"])]
    from: Option<PathBuf>,
    /// The capture is too large for git: skip it where it is absent, and never prune its goldens
    #[arg(long)]
    external: bool,
    /// Undo --external
    #[arg(long, conflicts_with = "external")]
    no_external: bool,
    /// Remove goldens that have no capture
    #[arg(long)]
    prune: bool,
    /// Accept what is otherwise refused: a blank capture, fewer frames than before, another renderer's or a decoder's goldens, or a doubtful --prune
    #[arg(long)]
    force: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    /// The protocol profile: rel410, baked1, baked2, a TOML file, or auto to work it out afresh [default: the stored one]
    #[arg(long, value_name = "NAME|FILE", help_heading = "Decoding")]
    profile: Option<PathBuf>,
    /// Skip damaged records and oversized uploads, now and in later checks
    #[arg(long, help_heading = "Decoding")]
    keep_going: bool,
    /// Forget the remembered settings, frames, keys and tolerance first
    #[arg(long, help_heading = "Picture")]
    reset: bool,
    #[command(flatten)]
    settings: GoldenSettings,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(serde::Serialize)]
struct BlessSummary<'a> {
    name: &'a str,
    result: &'a str,
    summary: &'a str,
    frames: u64,
    changed: &'a Option<FrameSet>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let revise = |options: &mut GoldenOptions| {
        if args.reset {
            let GoldenOptions { chosen_profile, external, .. } = *options;
            *options = GoldenOptions { chosen_profile, external, ..GoldenOptions::default() };
        }
        args.settings.revise(options);
        options.keep_going |= args.keep_going;
        options.external = (options.external || args.external) && !args.no_external;
    };
    let (meter, command) = (Meter::default(), args.store.command());
    let reported = args.from.as_deref().map(reported).transpose()?;
    let bless = Bless {
        store: &args.store.store(),
        engine: &args.engine.engine()?,
        revise: &revise,
        profile: args.profile.as_deref(),
        renderer: command.as_ref().map_or(Renderer::BuiltIn, Renderer::Command),
        force: args.force,
        prune: args.prune,
        from: reported.as_ref(),
        jobs: args.store.jobs.get(),
        progress: &|name, frames, share| meter.show(name, frames, share),
        waiting: &output::waiting,
    };
    let (mut exit, mut printed) = (Outcome::Done, Ok(()));
    let (mut log, mut tracebacks) = (DiagnosticLog::default(), Tracebacks::default());
    bless.run(&args.store.names, |entry, outcome, details| {
        meter.clear();
        log.show(entry, &details.diagnostics);
        if outcome.is_err() {
            exit = Outcome::Failed;
        }
        if let Err(error) = tell(entry, outcome, &details, args.json, &mut tracebacks) {
            printed = Err(error);
        }
    })?;
    log.finish();
    printed.map(|()| exit)
}

fn reported(folder: &Path) -> Result<Reported<'_>> {
    let shown = folder.display();
    ensure!(
        !folder.is_file(),
        "{shown} is a file: give the report's folder, and unpack it first if it is an archive"
    );
    let Report { shard, verdicts, .. } = Report::read(folder)?;
    ensure!(
        shard.count() == 1,
        "{shown} is incomplete: it is the report of shard {shard}, so give `vpxm merge` every shard first"
    );
    let verdicts = verdicts.into_iter().map(|verdict| (verdict.name.clone(), verdict)).collect();
    Ok(Reported { verdicts, folder, picture: ReportFolder::golden_file })
}

fn tell(
    entry: &Entry,
    outcome: Result<BlessOutcome>,
    details: &BlessDetails,
    as_json: bool,
    tracebacks: &mut Tracebacks,
) -> Result<()> {
    let name = &entry.name;
    details.remarks.iter().for_each(|remark| terminal::note(format_args!("{name}: {remark}")));
    let tolerated = match details.tolerated {
        0 => String::new(),
        count => format!("; {count} within tolerance, and left as blessed"),
    };
    let (frames, pictures) =
        (counted(details.frames, "frame"), counted(details.pictures, "picture"));
    let (status, result, text) = match &outcome {
        Ok(BlessOutcome::Blessed) if details.wrote_anything => {
            let change = match &details.changed {
                None => "new".into(),
                Some(runs) if runs.is_empty() => "no pixel changed".into(),
                Some(runs) => format!("{} changed", runs.brief()),
            };
            (Status::Passed, "blessed", format!("{frames}, {pictures}; {change}{tolerated}"))
        }
        Ok(BlessOutcome::Blessed) => (Status::Passed, "unchanged", frames + &tolerated),
        Ok(BlessOutcome::Pruned) => (Status::Passed, "pruned", "its goldens had no capture".into()),
        Ok(BlessOutcome::Skipped(why)) => (Status::Skipped, "skipped", why.to_string()),
        Err(error) => {
            let (text, output) = ProgramError::split(error);
            let summary = printable(format_args!("{name}: {text}"));
            terminal::error(ProgramError { summary, output: tracebacks.once(&output) });
            (Status::Error, "error", text)
        }
    };
    let BlessDetails { frames, ref changed, .. } = *details;
    if as_json {
        let summary = BlessSummary { name, result, summary: &text, frames, changed };
        terminal::print(json::line(&summary))?;
    } else if outcome.is_ok() {
        output::result(status, result, name, &text)?;
    }
    Ok(())
}
