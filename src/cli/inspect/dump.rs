//! `vpxm dump`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use vpxm_base::text::{counted, no_frames};
use vpxm_infer::Choice;
use vpxm_replay::{FrameSet, Input, ProfileTracker};
use vpxm_tools::inspect::{Detail, RecordFilter, RecordLister};
use vpxm_tools::json;
use vpxm_wire::capture::{Action, ByteOffset, Capture, Follower};
use vpxm_wire::protocol::{NOTE_ACTION, NodeName, NodeType, Profile};

use crate::cli::options::{DecodeOptions, FrameOptions, parse_name};
use crate::cli::terminal;

/// List records: offset, frame, action, payload bytes, decoded fields, and after a ? the unknown words
#[derive(clap::Args)]
#[command(after_help = "An unknown word is shown as wINDEX=HEX/INTEGER/FLOAT.

Examples:
  vpxm dump bt8.raw.bin | head
  vpxm dump bt8.raw.bin --frame 120 --type dcs
  vpxm dump bt8.raw.bin --action unknown --node 3012 --json
  vpxm dump live.raw.bin --follow --action camera")]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    #[command(flatten)]
    frames: FrameOptions,
    /// Only these actions: numbers, names, or `unknown`
    #[arg(long, value_name = "ACTIONS", value_delimiter = ',')]
    action: Vec<String>,
    /// Only records that name these nodes (12, 0xc), and unknown ones that hold such a word
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = parse_name)]
    node: Vec<u32>,
    /// Only creates and flushes of these node types: numbers or names
    #[arg(long = "type", value_name = "TYPES", value_delimiter = ',')]
    kind: Vec<String>,
    /// Only the records that hold these bytes; an upload's header brings its data
    #[arg(long, value_name = "OFFSETS", value_delimiter = ',')]
    at: Vec<u64>,
    /// Show upload data, and unknown words past a record's first 64
    #[arg(long)]
    full: bool,
    /// Keep up with a file that is still being written, and start over if it is truncated
    #[arg(long)]
    follow: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    decode: DecodeOptions,
}

pub fn run(args: Args) -> Result<()> {
    let frames = args.frames.chosen();
    let wants_last = frames.as_ref().is_some_and(FrameSet::has_last);
    if args.follow {
        ensure!(!wants_last, "a file that is being followed has no last frame");
        return follow(&args);
    }
    let capture = Capture::open(&args.capture)?;
    let capture = if wants_last { capture.rereadable()? } else { capture };
    let input = args.decode.input(capture, None)?;
    let mut filter = args.filter(&input.profile)?;
    if let Some(frames) = frames.filter(FrameSet::has_last) {
        let count = RecordLister::count_frames(&input)?;
        ensure!(count > 0, no_frames(input.capture.path()));
        filter.frames = Some(frames.with_last_numbered(count));
    }
    let mut listing = RecordLister::new(&input, filter)?;
    // Whoever watches a terminal or feeds a pipe may be waiting for each line.
    let is_live = io::stdout().is_terminal() || input.capture.is_pipe();
    let mut out = BufWriter::with_capacity(if is_live { 0 } else { 1 << 14 }, io::stdout().lock());
    let listed = args.list(&mut listing, &mut out, |_| true);
    out.flush()?;
    if !listed.as_ref().is_err_and(terminal::is_closed_pipe) {
        terminal::diagnostics(input.capture.path(), listing.diagnostics());
    }
    listed
}

fn follow(args: &Args) -> Result<()> {
    let path = &args.capture;
    let given = args.decode.profile.as_ref().map(Profile::load).transpose()?;
    // Returns only for an error, the last frame that was asked for, or a change of profile, which is true.
    let list = |follower| {
        let capture = Capture::from_reader(path, follower)?;
        let mut tracker = ProfileTracker::new(given.clone());
        // Inference reads what the file holds so far: the follower would make it wait for more.
        let (Choice { profile, remark }, _) = tracker.choose(&Capture::open(path)?)?;
        remark.into_iter().for_each(terminal::note);
        let filter = args.filter(&profile)?;
        let input = Input { capture, profile, keep_going: args.decode.keep_going, view: None };
        let mut listing = RecordLister::new(&input, filter)?;
        let (mut inferred_bytes, mut has_changed) = (0, false);
        args.list(&mut listing, &mut io::stdout().lock(), |offset| {
            if given.is_none() && offset.0 >= inferred_bytes {
                std::thread::sleep(tracker.delay());
                // The file may be gone or half rewritten just now, which is for the follower to notice.
                let choice = Capture::open(path).and_then(|now| {
                    // A compressed file has no known size, so it is inferred from only once.
                    inferred_bytes = now.reader()?.total_bytes().unwrap_or(u64::MAX);
                    tracker.choose(&now)
                });
                has_changed = choice.is_ok_and(|(_, is_new)| is_new);
            }
            !has_changed
        })?;
        Ok(has_changed)
    };
    let on_restart = || {
        terminal::note("the file was truncated; starting over");
        Ok(())
    };
    while Follower::open(path)?.restarting(list, on_restart)? {
        terminal::note("the file now calls for another profile; starting over");
    }
    Ok(())
}

impl Args {
    fn filter(&self, profile: &Profile) -> Result<RecordFilter> {
        let is_unknown = |text: &&String| text.trim().eq_ignore_ascii_case("unknown");
        let actions: Vec<_> = profile
            .actions()
            .map(|layout| (layout.action.0, &*layout.name))
            .chain([(NOTE_ACTION.0, "note")])
            .collect();
        let types: Vec<_> =
            profile.node_types().map(|layout| (layout.kind.0, &*layout.name)).collect();
        let listed = self.action.iter().filter(|text| !is_unknown(text));
        Ok(RecordFilter {
            frames: self.frames.chosen(),
            actions: numbers(listed, &actions, "action")?.into_iter().map(Action).collect(),
            unknown_actions: self.action.iter().any(|text| is_unknown(&text)),
            nodes: self.node.iter().copied().map(NodeName).collect(),
            types: numbers(&self.kind, &types, "node type")?.into_iter().map(NodeType).collect(),
            offsets: self.at.iter().copied().map(ByteOffset).collect(),
        })
    }

    /// `go_on` is asked before each line.
    fn list(
        &self,
        listing: &mut RecordLister,
        out: &mut impl Write,
        mut go_on: impl FnMut(ByteOffset) -> bool,
    ) -> Result<()> {
        let (detail, mut line) = (if self.full { Detail::Full } else { Detail::Brief }, Vec::new());
        while let Some(record) = listing.next_record(detail)?
            && go_on(record.offset)
        {
            line.clear();
            match self.json {
                true => writeln!(line, "{}", json::line(&record))?,
                false => writeln!(line, "{record}")?,
            }
            out.write_all(&line)?;
        }
        Ok(())
    }
}

/// Each item is a number, or a name that the profile gives to one or more.
fn numbers<'a>(
    items: impl IntoIterator<Item = &'a String>,
    known: &[(u32, &str)],
    noun: &str,
) -> Result<Vec<u32>> {
    let mut numbers = Vec::new();
    for item in items {
        let before = numbers.len();
        let named = known.iter().filter(|(_, name)| name.eq_ignore_ascii_case(item.trim()));
        numbers.extend(named.map(|&(number, _)| number).chain(parse_name(item).ok()));
        if numbers.len() == before {
            let names: Vec<_> = known.iter().map(|&(_, name)| name).collect();
            bail!(
                "no {noun} is called {item:?}; give a number, or one of the profile's {}: {}",
                counted(names.len(), "name"),
                names.join(", ")
            );
        }
    }
    Ok(numbers)
}
