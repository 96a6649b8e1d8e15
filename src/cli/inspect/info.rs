//! `vpxm info`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use vpxm_base::files::visible_entries;
use vpxm_base::text::{self, counted};
use vpxm_tools::inspect::summary::{
    Likely, SceneFacts, Share, Subject, Summary, WordRow, WordTable,
};
use vpxm_tools::json;
use vpxm_tools::table::{row, table};
use vpxm_verify::looks_like_capture;
use vpxm_wire::capture::Capture;

use crate::cli::options::DecodeOptions;
use crate::cli::terminal;

/// The text is meant to be pasted into a bug report, so its lists stop here. JSON has the rest.
const MAX_ROWS: usize = 32;
const MAX_NOTES: usize = 8;
const MAX_CHARACTERS: usize = 200;

/// Summarise a capture, and show how much of it is understood
#[derive(clap::Args)]
#[command(after_help = "Examples:
  vpxm info bt8.raw.bin
  vpxm info bt8.raw.bin --words     also each word's range and likely kind
  vpxm info captures                a line for each capture in the folder")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin. Several, or a folder, get a line each
    #[arg(value_name = "CAPTURE", required = true)]
    captures: Vec<PathBuf>,
    /// For each action, node type and vertex format, list each word's range and likely kind
    #[arg(long)]
    words: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    decode: DecodeOptions,
}

/// One of several captures.
#[derive(Serialize)]
struct CaptureSummary {
    capture: String,
    /// Why there is no summary.
    error: Option<String>,
    #[serde(flatten)]
    summary: Option<Summary>,
}

pub fn run(args: Args) -> Result<()> {
    match &args.captures[..] {
        [path] if !is_folder(path) => describe(path, &args),
        paths => list(paths, &args),
    }
}

fn is_folder(path: &Path) -> bool {
    path != Path::new("-") && path.is_dir()
}

fn captures_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !is_folder(path) {
        return Ok(vec![path.into()]);
    }
    // A link that dangles, or leads back up, hides no capture.
    let is_bad_link = |error: &walkdir::Error| error.path().is_some_and(Path::is_symlink);
    let walk = visible_entries(path).filter(|entry| !entry.as_ref().is_err_and(is_bad_link));
    let mut paths = walk.map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file() && looks_like_capture(path));
    ensure!(!paths.is_empty(), "there are no captures in {}", path.display());
    Ok(paths)
}

/// Goes on past a capture that cannot be read, and fails at the end.
fn list(paths: &[PathBuf], args: &Args) -> Result<()> {
    ensure!(args.json || !args.words, "--words needs one capture, or --json");
    let paths = paths.iter().map(|path| captures_at(path)).collect::<Result<Vec<_>>>()?.concat();
    let bar = terminal::progress(Some(paths.len() as u64));
    let read = |path: &PathBuf| {
        let summary = Capture::open(path).and_then(|capture| {
            Summary::of(&capture, &bar.suspend(|| args.decode.profile(&capture))?, args.words)
        });
        let error = summary.as_ref().err().map(|error| format!("{error:#}"));
        CaptureSummary { capture: path.display().to_string(), error, summary: summary.ok() }
    };
    let entries: Vec<_> = bar.wrap_iter(paths.iter().map(read)).collect();
    drop(bar);
    if args.json {
        terminal::print(json::document(&entries).trim_end())?;
    } else {
        let header = row![
            "capture",
            "bytes",
            "frames",
            "nodes",
            "triangles",
            "profile",
            "unknown",
            "warnings",
            "errors"
        ];
        terminal::print(table("<>>>><>>>", [header].into_iter().chain(entries.iter().map(line))))?;
    }
    let mut failures = 0;
    for CaptureSummary { capture, error, summary } in &entries {
        let damage =
            summary.iter().flat_map(|it| &it.errors).next().filter(|_| !args.decode.keep_going);
        if let Some(error) = error.clone().or(damage.map(|error| format!("{capture}: {error}"))) {
            terminal::error(error);
            failures += 1;
        }
    }
    ensure!(
        failures == 0,
        "{failures} of {} cannot be replayed",
        counted(entries.len(), "capture")
    );
    Ok(())
}

fn line(CaptureSummary { capture, summary, .. }: &CaptureSummary) -> Vec<String> {
    let Some(summary) = summary else { return row![capture, "-", "-", "-", "-", "-", "-", "-", 1] };
    let Summary { bytes, frames, nodes, diagnostics, errors, .. } = summary;
    let triangles = summary.fullest.iter().chain(&summary.end).map(|it| it.triangles).max();
    let ([.., unknown], profile) = (percentages(summary.coverage), shortened(&summary.profile));
    row![
        capture,
        bytes,
        frames,
        nodes,
        triangles.unwrap_or(0),
        profile,
        unknown,
        diagnostics.len(),
        errors.len()
    ]
}

fn describe(path: &Path, args: &Args) -> Result<()> {
    let capture = Capture::open(path)?;
    let summary = Summary::of(&capture, &args.decode.profile(&capture)?, args.words)?;
    let mut out = BufWriter::new(io::stdout().lock());
    if args.json {
        write!(out, "{}", json::document(&summary))?;
    } else {
        writeln!(out, "{}", table("<<", overview(&capture, &summary)))?;
        write_coverage(&mut out, &summary)?;
        summary.words.iter().try_for_each(|table| write_words(&mut out, table))?;
    }
    out.flush()?;
    match summary.errors.first() {
        Some(error) if !args.decode.keep_going => bail!("{}: {error}", capture.path().display()),
        Some(error) => terminal::warning(format_args!("{}: {error}", capture.path().display())),
        None => {}
    }
    Ok(())
}

fn overview(capture: &Capture, summary: &Summary) -> Vec<Vec<String>> {
    let counts = [(summary.bytes, "byte"), (summary.records, "record"), (summary.frames, "frame")];
    let mut rows = vec![
        row!["capture", capture.path().display()],
        row!["size", counts.map(|(count, noun)| counted(count, noun)).join(", ")],
        row!["profile", shortened(&summary.profile)],
    ];
    rows.extend(summary.init.iter().map(|text| row!["init", shortened(text)]));
    rows.extend(summary.remarks.iter().map(|text| row!["remark", shortened(text)]));
    rows.push(row!["nodes", format!("{} at the end", summary.nodes)]);
    let end_triangles = summary.end.as_ref().map(|end| end.triangles);
    let fuller = summary.fullest.as_ref().filter(|frame| Some(frame.triangles) > end_triangles);
    rows.extend(summary.end.iter().map(|end| row!["triangles", triangles(end, "at the end")]));
    rows.extend(fuller.map(|scene| {
        row![
            "triangles",
            triangles(scene, &format!("in frame {}, the fullest sampled", scene.frame))
        ]
    }));
    if let Some(scene) = fuller.or(summary.end.as_ref()) {
        let name = scene.view_node.as_ref().map_or("the default".into(), ToString::to_string);
        rows.push(row!["view", format!("{name}: {}", scene.view)]);
    }
    let [decoded, inferred, unknown] = percentages(summary.coverage);
    rows.push(row![
        "payload",
        format!("{decoded} decoded, {inferred} inferred, {unknown} unknown")
    ]);
    if summary.missing.count > 0 {
        let first = summary.missing.first.iter().take(MAX_NOTES);
        let first: Vec<_> =
            first.map(|node| format!("{} (byte {})", node.name, node.offset)).collect();
        let (nodes, more) =
            (counted(summary.missing.count, "node"), summary.missing.count > first.len());
        let list = first.join(", ") + if more { ", ..." } else { "" };
        rows.push(row!["missing", format!("{nodes} referred to but never sent: {list}")]);
    }
    for (heading, notes) in [("warning", &summary.diagnostics), ("error", &summary.errors)] {
        rows.extend(capped(notes.iter().map(|note| row![heading, note]), MAX_NOTES));
    }
    rows
}

fn shortened(text: &str) -> String {
    text::shortened(text, MAX_CHARACTERS)
}

fn triangles(scene: &SceneFacts, when: &str) -> String {
    let text = format!("{} in {} {when}", scene.triangles, counted(scene.draws, "draw"));
    match scene.unplaced {
        0 => text,
        count => format!("{text}; {} that no dcs places", counted(count, "geogroup")),
    }
}

fn capped(
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    limit: usize,
) -> impl Iterator<Item = Vec<String>> {
    let more = rows.len().saturating_sub(limit);
    rows.take(limit).chain((more > 0).then(|| row!["", format!("and {more} more")]))
}

/// Only none and all read as 0% and 100%.
fn percentages(share: Share) -> [String; 3] {
    [share.decoded, share.inferred, share.unknown].map(|part| match share.bytes() {
        0 => "-".into(),
        whole if part == 0 || part == whole => format!("{}%", part * 100 / whole),
        whole => format!("{:.1}%", (part as f64 * 100.0 / whole as f64).clamp(0.1, 99.9)),
    })
}

fn write_coverage(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    let name = |name: &Option<String>| name.as_deref().map_or("?".into(), shortened);
    let actions = summary.actions.iter();
    let actions =
        actions.map(|it| (row![it.action, name(&it.name), it.records, it.first], it.share));
    writeln!(out, "\n{}", share_table(row!["action", "", "records", "first at"], actions))?;
    let types = summary.types.iter();
    let types =
        types.map(|it| (row![it.kind, name(&it.name), it.nodes, it.live, it.flushes], it.share));
    writeln!(out, "\n{}", share_table(row!["type", "", "nodes", "at end", "flushes"], types))
}

/// Ends each row with how much of its payload is understood.
fn share_table(
    header: Vec<String>,
    rows: impl ExactSizeIterator<Item = (Vec<String>, Share)>,
) -> String {
    let header = [header, row!["bytes", "decoded", "inferred", "unknown"]].concat();
    let rows = rows.map(|(row, it)| [row, row![it.bytes()], percentages(it).into()].concat());
    table("><>>>>>>>", [header].into_iter().chain(capped(rows, MAX_ROWS)))
}

fn write_words(out: &mut impl Write, words: &WordTable) -> io::Result<()> {
    let subject = match words.subject {
        Subject::Action(action) => format!("action {action}"),
        Subject::Entry(action) => format!("each entry of action {action}"),
        Subject::Type(kind) => format!("type {kind}"),
        Subject::Vertex(floats) => format!("vertex of {floats} floats"),
    };
    let name = words.name.as_ref().map_or(String::new(), |name| format!(" ({name})"));
    let variant = words.variant.as_ref().map_or(String::new(), |key| format!(" under {key}"));
    writeln!(out, "\n{subject}{}, {} bytes", text::printable(name + &variant), range(words.bytes))?;
    let are_zeros = |a: &WordRow, b: &WordRow| {
        a.meaning == b.meaning && a.likely == Likely::Zero && b.likely == Likely::Zero
    };
    let rows = words.words.chunk_by(are_zeros).map(|run| {
        let words = match run {
            [first, .., last] => format!("  w{}-{}", first.word, last.word),
            _ => format!("  w{}", run[0].word),
        };
        let (kind, values) = likely(&run[0].likely);
        row![words, run[0].meaning.as_deref().unwrap_or("?"), kind, values]
    });
    table("<<<<", rows).lines().try_for_each(|line| writeln!(out, "{line}"))
}

fn likely(likely: &Likely) -> (String, String) {
    match likely {
        Likely::Zero => ("zero".into(), String::new()),
        Likely::Flag => ("flag".into(), "0 or 1".into()),
        Likely::Name { of_type, range: ends } => {
            let kind = of_type.map_or("node name".into(), |kind| format!("name of a type {kind}"));
            (kind, range(ends.map(|end| end as u32)))
        }
        Likely::Integer { range: ends } => ("integer".into(), range(*ends)),
        Likely::Float { range: ends } => ("float".into(), range(*ends)),
        Likely::Text { example } => ("text".into(), format!("such as {example:?}")),
        Likely::Bits { always_set, changing } => {
            ("bits".into(), format!("{always_set:#010x} always set, {changing:#010x} changing"))
        }
    }
}

fn range<T: PartialEq + std::fmt::Debug>([low, high]: [T; 2]) -> String {
    if low == high { format!("always {low:?}") } else { format!("{low:?} to {high:?}") }
}
