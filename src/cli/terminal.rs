//! Messages and progress on stderr. Colour honours `NO_COLOR`; progress shows only on a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::text::printable;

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
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n"));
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

/// Whether the reader of our output has gone away, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
