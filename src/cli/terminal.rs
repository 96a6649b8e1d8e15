//! Verdicts on stdout; messages and progress on stderr. Colour honours `NO_COLOR`; progress shows only on a terminal.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vpxm_base::shell::capture_argument;
use vpxm_base::text::printable;
use vpxm_replay::Selection;
use vpxm_tools::json;
use vpxm_wire::protocol::Diagnostics;
use vpxm_wire::scene::Frame;

const MAX_DOUBTS: usize = 8;

/// Set once, from the command line.
pub static MESSAGE_FORMAT: OnceLock<MessageFormat> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum MessageFormat {
    Text,
    Json,
}

pub fn error(message: impl Display) {
    say(AnsiColor::Red, "error", message);
}

pub fn warning(message: impl Display) {
    say(AnsiColor::Yellow, "warning", message);
}

pub fn note(message: impl Display) {
    say(AnsiColor::Cyan, "note", message);
}

fn say(colour: AnsiColor, label: &str, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let lines: Vec<_> = message.to_string().lines().map(printable).collect();
    let text = lines.join("\n");
    let line = match MESSAGE_FORMAT.get() {
        Some(MessageFormat::Json) => {
            json::line(&BTreeMap::from([("level", label), ("text", &text)]))
        }
        _ => format!("{style}{label}:{style:#} {text}"),
    };
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// A bar over `total` steps of any unit, or a spinner where the total is unknown.
pub fn progress(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {percent:>3}% {msg} ({eta} left)"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Prints a line of a verdict. If the reader has gone away, the exit code must still tell it.
pub fn print(line: impl Display) -> anyhow::Result<()> {
    match writeln!(anstream::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot write to stdout"),
    }
}

/// Whether the reader of our output has gone away, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Warns of the worst of what casts doubt on a capture's pictures.
pub fn diagnostics(capture: &Path, diagnostics: &Diagnostics) {
    let (doubts, path) = (diagnostics.doubts_about(capture, |_| true), capture.display());
    let (shown, rest) = doubts.split_at(doubts.len().min(MAX_DOUBTS));
    shown.iter().for_each(|doubt| warning(format_args!("{path}: {doubt}")));
    if !rest.is_empty() {
        let argument = capture_argument(capture);
        note(format_args!("{path}: `vpxm info {argument}` lists {} more", rest.len()));
    }
}

/// Shows how far a replay has got while its frames are being taken.
pub fn with_progress(frames: &mut Selection) -> impl Iterator<Item = anyhow::Result<Frame>> + Send {
    let bar = progress(frames.player().reader().total_bytes());
    std::iter::from_fn(move || {
        let frame = frames.next();
        if !bar.is_hidden() && frames.player().frame_count().is_multiple_of(32) {
            bar.set_position(frames.player().reader().position().0);
            bar.set_message(format!("frame {}", frames.player().frame_count()));
        }
        frame
    })
}
