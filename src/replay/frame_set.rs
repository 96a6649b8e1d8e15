//! Which frames a command is about.

use std::fmt;
use std::str::FromStr;

use crate::scene::FrameNumber;

/// `all`, `-1` for the last frame, or a list such as `2,6-7,100-,0-599/10`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameSet {
    runs: Vec<Run>,
    has_last: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    first: u64,
    /// Inclusive; `None` runs to the end.
    last: Option<u64>,
    step: u64,
}

const EVERY_FRAME: Run = Run { first: 0, last: None, step: 1 };

impl FrameSet {
    /// Every frame.
    pub fn all() -> Self {
        Self { runs: vec![EVERY_FRAME], has_last: false }
    }

    /// The capture's last frame.
    pub fn last() -> Self {
        Self { runs: Vec::new(), has_last: true }
    }

    /// Whether the last frame is wanted, whatever its number.
    pub(crate) fn has_last(&self) -> bool {
        self.has_last
    }

    /// Whether a frame is wanted by its number.
    pub fn contains(&self, number: FrameNumber) -> bool {
        self.next_from(number) == Some(number)
    }

    /// The first frame from `from` on that is wanted by its number.
    pub(crate) fn next_from(&self, FrameNumber(from): FrameNumber) -> Option<FrameNumber> {
        let next = |run: &Run| {
            let number = from
                .saturating_sub(run.first)
                .checked_next_multiple_of(run.step)?
                .checked_add(run.first)?;
            run.last.is_none_or(|last| number <= last).then_some(FrameNumber(number))
        };
        self.runs.iter().filter_map(next).min()
    }

    /// The highest frame that a capture must have. `all` asks for none.
    pub(crate) fn highest_named(&self) -> Option<FrameNumber> {
        let named = self.runs.iter().filter(|&&run| run != EVERY_FRAME);
        let highest = named
            .map(|run| run.last.map_or(run.first, |last| last - (last - run.first) % run.step));
        highest.chain(self.has_last.then_some(0)).max().map(FrameNumber)
    }
}

/// Frames in ascending order are kept as runs.
impl FromIterator<FrameNumber> for FrameSet {
    fn from_iter<I: IntoIterator<Item = FrameNumber>>(numbers: I) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        for FrameNumber(number) in numbers {
            match runs.last_mut() {
                Some(Run { last: Some(last), .. }) if number.checked_sub(1) == Some(*last) => {
                    *last = number
                }
                _ => runs.push(Run { first: number, last: Some(number), step: 1 }),
            }
        }
        Self { runs, has_last: false }
    }
}

impl From<FrameNumber> for FrameSet {
    fn from(number: FrameNumber) -> Self {
        [number].into_iter().collect()
    }
}

impl FromStr for FrameSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut set = Self { runs: Vec::new(), has_last: false };
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            match item {
                "-1" => set.has_last = true,
                _ => set.runs.push(parse_run(item).map_err(|why| format!("`{item}`: {why}"))?),
            }
        }
        if set.runs.is_empty() && !set.has_last {
            return Err("name some frames: all, or a list such as 2,6-7,100-,0-599/10".into());
        }
        Ok(set)
    }
}

fn parse_run(item: &str) -> Result<Run, &'static str> {
    let number = |text: &str| {
        text.trim()
            .parse::<u64>()
            .map_err(|_| "expected all, -1, or a form such as 2, 6-7, 100- or 0-599/10")
    };
    let (range, step) = item.split_once('/').unwrap_or((item, "1"));
    let (first, last) = match range.split_once('-') {
        _ if range.trim().eq_ignore_ascii_case("all") => (0, None),
        Some((first, last)) if last.trim().is_empty() => (number(first)?, None),
        Some((first, last)) => (number(first)?, Some(number(last)?)),
        None => (number(range)?, Some(number(range)?)),
    };
    match number(step)? {
        0 => Err("the step must be at least 1"),
        _ if last.is_some_and(|last| last < first) => Err("the range ends before it starts"),
        step => Ok(Run { first, last, step }),
    }
}

impl fmt::Display for FrameSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self.runs.iter().map(|&run| {
            let step = if run.step > 1 { format!("/{}", run.step) } else { String::new() };
            match run.last {
                _ if run == EVERY_FRAME => "all".into(),
                Some(last) if last == run.first => last.to_string(),
                Some(last) => format!("{}-{last}{step}", run.first),
                None => format!("{}-{step}", run.first),
            }
        });
        out.write_str(&runs.chain(self.has_last.then(|| "-1".into())).collect::<Vec<_>>().join(","))
    }
}
