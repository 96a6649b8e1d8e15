//! The commands that put a failure right. They depend on the whole verdict, so `merge` makes them again.

use std::path::Path;

use serde::{Deserialize, Serialize};
use vpxm_base::shell::command_line;

use super::model::{Status, Verdict};

/// A command line that takes more options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub words: Vec<String>,
    /// What must come after the options.
    pub operands: Vec<String>,
}

impl Invocation {
    pub fn with(&self, options: &[&str]) -> String {
        let [words, operands] = [&self.words, &self.operands].map(|it| it.iter().map(|it| &**it));
        command_line(words.chain(options.iter().copied()).chain(operands))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Invocations {
    /// Draws the same frames again: `bless` with the check's renderer and decoder, or the same `diff`.
    pub redraw: Option<Invocation>,
    /// `bless` with only the folders and the name.
    pub bless: Option<Invocation>,
}

impl Verdict {
    /// Fills in the commands. `report` is a folder that will hold this verdict, and all of its shards.
    pub fn advise(&mut self, report: Option<&Path>) {
        let Some(Invocations { redraw, bless }) = &self.invocations else { return };
        let recording = self.recording.as_ref().filter(|_| self.status() == Status::Failed);
        let force = recording.filter(|it| !it.objections.is_empty()).map(|_| "--force");
        let spell = |command: &Option<Invocation>, options: &[&str]| {
            // Without a recording, `bless` would be refused.
            let command = command.as_ref().filter(|_| recording.is_some() || bless.is_none())?;
            Some(command.with(&[options, force.as_slice()].concat()))
        };
        self.accept = recording.and(spell(redraw, &[]));
        self.accept_report = report.and_then(|it| spell(bless, &["--from", it.to_str()?]));
        self.tolerate = self
            .least_tolerance()
            .and_then(|(name, value)| spell(redraw, &[name, &value.to_string()]));
    }

    /// Of the two limits that would pass, the one that is the smaller part of its range.
    fn least_tolerance(&self) -> Option<(&'static str, u64)> {
        let needed = self.needed?;
        let area = self.worst().map_or(1.0, |it| it.actual_size.map(f64::from).iter().product());
        let levels = needed.max_delta.map(|it| (f64::from(it) / 255.0, ("--max-delta", it.into())));
        let pixels = needed.max_pixels.map(|it| (it as f64 / area, ("--max-pixels", it)));
        levels.into_iter().chain(pixels).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }

    /// Each with its label.
    pub fn commands(&self) -> Vec<(&'static str, &str)> {
        let commands = [
            ("to allow it", &self.tolerate),
            ("to accept", &self.accept),
            ("to accept from the report", &self.accept_report),
        ];
        commands.into_iter().filter_map(|(label, it)| Some((label, it.as_deref()?))).collect()
    }
}
