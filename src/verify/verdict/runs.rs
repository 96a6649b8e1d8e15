//! Sets of frame numbers, kept as runs.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Frame numbers. In text and JSON they are a list that `--frames` accepts, such as `2,6-7`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Runs {
    /// First and last of each run, in order, with gaps between them.
    runs: Vec<(u64, u64)>,
}

impl Runs {
    /// Adds the frames from `first` to `last`. Quickest in rising order.
    pub fn add_run(&mut self, first: u64, last: u64) {
        let start = self.runs.partition_point(|run| run.1.saturating_add(1) < first);
        let end = self.runs.partition_point(|run| run.0 <= last.saturating_add(1));
        let touched = self.runs[start..end].iter();
        let joined = touched.fold((first, last), |all, run| (all.0.min(run.0), all.1.max(run.1)));
        self.runs.splice(start..end, [joined]);
    }

    pub fn add(&mut self, frame: u64) {
        self.add_run(frame, frame);
    }

    pub fn add_all(&mut self, other: &Self) {
        *self = Self::from_runs([&self.runs[..], &other.runs].concat());
    }

    fn from_runs(mut runs: Vec<(u64, u64)>) -> Self {
        runs.sort_unstable();
        let mut all = Self::default();
        runs.into_iter().for_each(|(first, last)| all.add_run(first, last));
        all
    }

    pub fn runs(&self) -> &[(u64, u64)] {
        &self.runs
    }

    pub fn frames(&self) -> impl Iterator<Item = u64> {
        self.runs.iter().flat_map(|&(first, last)| first..=last)
    }

    pub fn contains(&self, frame: u64) -> bool {
        let next = self.runs.partition_point(|run| run.1 < frame);
        self.runs.get(next).is_some_and(|run| run.0 <= frame)
    }

    pub fn first(&self) -> Option<u64> {
        self.runs.first().map(|run| run.0)
    }

    pub fn count(&self) -> u64 {
        self.runs.iter().map(|(first, last)| last - first + 1).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// "frame 3" or "frames 2,6-7", with only the first few runs of many.
    pub fn brief(&self) -> String {
        const SHOWN: usize = 12;
        let head = Self { runs: self.runs.iter().take(SHOWN).copied().collect() };
        let noun = if self.count() == 1 { "frame" } else { "frames" };
        match self.count() - head.count() {
            0 => format!("{noun} {head}"),
            rest => format!("{noun} {head} and {rest} more"),
        }
    }
}

impl FromIterator<u64> for Runs {
    fn from_iter<I: IntoIterator<Item = u64>>(frames: I) -> Self {
        Self::from_runs(frames.into_iter().map(|frame| (frame, frame)).collect())
    }
}

impl fmt::Display for Runs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (first, last)) in self.runs.iter().enumerate() {
            write!(out, "{}{first}", if index == 0 { "" } else { "," })?;
            if first != last {
                write!(out, "-{last}")?;
            }
        }
        Ok(())
    }
}

impl From<Runs> for String {
    fn from(runs: Runs) -> Self {
        runs.to_string()
    }
}

impl TryFrom<String> for Runs {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let run = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let number = |text: &str| text.parse::<u32>().ok().map(u64::from);
            let run = number(first).zip(number(last)).filter(|run| run.0 <= run.1);
            run.ok_or_else(|| format!("`{item}` is not a run of frames"))
        };
        text.split_terminator(',').map(run).collect::<Result<_, _>>().map(Self::from_runs)
    }
}
