//! What a source holds that the capture will not.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

use itertools::Itertools;

use super::text::Place;

/// Each message once, with the place where it first arose.
#[derive(Default)]
pub struct Warnings {
    said: HashSet<String>,
    pub lines: Vec<String>,
}

impl Warnings {
    pub fn add(&mut self, place: impl Display, message: String) {
        if !self.said.contains(&message) {
            self.lines.push(format!("{place}: {message}"));
            self.said.insert(message);
        }
    }

    /// For what matters in each file that it is true of.
    pub fn always(&mut self, place: impl Display, message: impl Display) {
        let line = format!("{place}: {message}");
        if self.said.insert(line.clone()) {
            self.lines.push(line);
        }
    }

    pub fn unsupported(&mut self, place: impl Display, what: impl Display) {
        self.add(place, format!("not supported: {what}"));
    }

    /// Lists several things on one line, less those that have been listed before.
    pub fn unsupported_together(&mut self, file: &Path, skipped: &[(usize, String)]) {
        let fresh: Vec<_> =
            skipped.iter().filter(|(_, what)| self.said.insert(what.clone())).collect();
        if let Some(&&(line, _)) = fresh.first() {
            self.unsupported(Place { file, line }, fresh.iter().map(|(_, what)| what).join(", "));
        }
    }

    /// Adds what a parser skipped, under the name of the file that it read.
    pub fn extend(&mut self, file: &Path, skipped: &[(usize, String)]) {
        for (line, what) in skipped {
            self.unsupported(Place { file, line: *line }, what);
        }
    }
}
