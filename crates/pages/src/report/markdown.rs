//! `summary.md`, for a pull request or a job summary.

use vpxm_base::text::printable;
use vpxm_verify::{Status, Verdict};

use super::{MARK, Report};

/// Well under the 65,536 characters that GitHub allows a comment.
const MAX_BYTES: usize = 50_000;

pub fn render(report: &Report) -> String {
    let mut text = format!("<!-- {MARK} -->\n## {}\n", report.title());
    let mut verdicts = report.worst_first();
    verdicts.retain(|verdict| {
        verdict.status() != Status::Passed
            || verdict.tolerance.as_ref().is_some_and(|it| it.used.frames > 0)
    });
    for (shown, verdict) in verdicts.iter().enumerate() {
        let section = section(verdict);
        if text.len() + section.len() > MAX_BYTES {
            text += &format!("\nAnd {} more.\n", verdicts.len() - shown);
            break;
        }
        text += &section;
    }
    if report.status() > Status::Passed {
        text += "\nThe pictures are in `index.html`, beside this file.\n";
    }
    text
}

/// Whatever may hold a name goes in code, where no markup, link or mention is recognised.
fn section(verdict: &Verdict) -> String {
    let name = printable(&verdict.name);
    let mut lines = vec![printable(verdict.headline())];
    lines.extend(verdict.account(None));
    // The account ends in the commands. In a block of its own, each gets a button that copies it.
    let (commands, tick) = (verdict.commands(), backticks(&name, 1));
    let body = block(&lines[..lines.len() - commands.len()].join("\n"));
    let commands =
        commands.iter().map(|(label, it)| format!("\n{label}:\n{}", block(&printable(it))));
    let heading = format!("\n### {} {tick} {name} {tick}\n", verdict.status().label());
    [heading, body].into_iter().chain(commands).collect()
}

fn block(text: &str) -> String {
    let fence = backticks(text, 3);
    format!("\n{fence}text\n{text}\n{fence}\n")
}

/// A run of at least `least` backticks that is longer than any in `text`.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}
