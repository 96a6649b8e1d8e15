//! Sets of frames: those that a command asks for, and those that a comparison finds.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use rangemap::RangeInclusiveSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use vpxm_base::error::{CaptureError, CaptureErrorKind};
use vpxm_base::text::counted;
use vpxm_wire::scene::FrameNumber;

/// `all`, `-1` for the last frame, or a list such as `2,6-7,100-,0-599/10`. The default is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameSet {
    ranges: RangeInclusiveSet<u64>,
    /// The ranges that have a step or no end. [`Self::within`] resolves these and the last frame.
    patterns: Vec<Pattern>,
    has_last: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pattern {
    first: u64,
    /// Inclusive; `None` runs to the end.
    last: Option<u64>,
    step: u64,
}

const EVERY_FRAME: Pattern = Pattern { first: 0, last: None, step: 1 };

impl FrameSet {
    /// Every frame.
    pub fn all() -> Self {
        Self { patterns: vec![EVERY_FRAME], ..Self::default() }
    }

    /// The capture's last frame.
    pub fn last() -> Self {
        Self { has_last: true, ..Self::default() }
    }

    /// Whether a frame is wanted by its number.
    pub fn contains(&self, number: FrameNumber) -> bool {
        self.next_from(number) == Some(number)
    }
}

#[doc(hidden)]
impl FrameSet {
    pub fn has(&self, frame: u64) -> bool {
        self.contains(FrameNumber(frame))
    }

    /// Whether the last frame is wanted, whatever its number.
    pub fn has_last(&self) -> bool {
        self.has_last
    }

    /// The first frame from `from` on that is wanted by its number.
    pub fn next_from(&self, FrameNumber(from): FrameNumber) -> Option<FrameNumber> {
        let next = |it: &Pattern| {
            let past_first = from.saturating_sub(it.first).checked_next_multiple_of(it.step)?;
            past_first.checked_add(it.first).filter(|&n| it.last.is_none_or(|last| n <= last))
        };
        let listed =
            self.ranges.overlapping(from..=u64::MAX).next().map(|it| from.max(*it.start()));
        self.patterns.iter().filter_map(next).chain(listed).min().map(FrameNumber)
    }

    /// The frames that are wanted by their numbers, in order.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        let from = |number| self.next_from(FrameNumber(number)).map(|it| it.0);
        std::iter::successors(from(0), move |number| from(number.checked_add(1)?))
    }

    /// The highest frame that a capture must have. `all` asks for none.
    pub fn highest_named(&self) -> Option<u64> {
        let named = self.patterns.iter().filter(|&&it| it != EVERY_FRAME);
        let named = named.map(|it| it.last.map_or(it.first, |n| n - (n - it.first) % it.step));
        let listed = self.ranges.last().map(|range| *range.end());
        named.chain(listed).chain(self.has_last.then_some(0)).max()
    }

    /// One past its highest frame. `None` if that depends on the capture, or is beyond any capture.
    pub fn end(&self) -> Option<u64> {
        let is_closed = !self.has_last && self.patterns.iter().all(|it| it.last.is_some());
        let end = self.highest_named().map_or(0, |frame| frame.saturating_add(1));
        (is_closed && end <= 1 << 24).then_some(end)
    }

    /// Refuses a set that names a frame beyond the `count` that `capture` has.
    pub fn ensure_within(&self, count: u64, capture: &Path) -> Result<(), CaptureError> {
        let Some(frame) = self.highest_named().filter(|&frame| frame >= count) else {
            return Ok(());
        };
        let (path, count) = (capture.display(), counted(count, "frame"));
        let message = format!("{path}: there is no frame {frame}: the capture has {count}");
        Err(CaptureError { kind: CaptureErrorKind::NoSuchFrame, offset: None, message })
    }

    /// The same set, with `-1` replaced by the number of the last of `count` frames.
    pub fn with_last_numbered(&self, count: u64) -> Self {
        let mut set = Self { has_last: false, ..self.clone() };
        set.add_all(&Self::of(count.checked_sub(1).filter(|_| self.has_last)));
        set
    }

    /// Its frames in a capture of `count`, as plain ranges.
    pub fn within(&self, count: u64) -> Self {
        let mut set = self.with_last_numbered(count);
        set.ranges.remove(count..=u64::MAX);
        for it in std::mem::take(&mut set.patterns).into_iter().filter(|it| it.first < count) {
            let range = it.first..=it.last.unwrap_or(u64::MAX).min(count - 1);
            match it.step {
                1 => set.ranges.insert(range),
                step => range.step_by(step as usize).for_each(|frame| set.add(frame)),
            }
        }
        set
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// For sets of plain ranges.
#[doc(hidden)]
impl FrameSet {
    pub fn of(frames: impl IntoIterator<Item = u64>) -> Self {
        Self { ranges: frames.into_iter().map(|frame| frame..=frame).collect(), ..Self::default() }
    }

    pub fn add(&mut self, frame: u64) {
        self.ranges.insert(frame..=frame);
    }

    pub fn add_all(&mut self, other: &Self) {
        self.ranges.extend(other.ranges());
    }

    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<u64>> {
        self.ranges.iter().cloned()
    }

    pub fn first(&self) -> Option<u64> {
        self.numbers().next()
    }

    pub fn count(&self) -> u64 {
        self.ranges().map(|range| range.end() - range.start() + 1).sum()
    }

    /// "frame 3" or "frames 2,6-7", with only the first few ranges of many.
    pub fn brief(&self) -> String {
        const SHOWN: usize = 12;
        let head = Self { ranges: self.ranges().take(SHOWN).collect(), ..Self::default() };
        let noun = if self.count() == 1 { "frame" } else { "frames" };
        match self.count() - head.count() {
            0 => format!("{noun} {head}"),
            rest => format!("{noun} {head} and {rest} more"),
        }
    }
}

impl FromIterator<FrameNumber> for FrameSet {
    fn from_iter<I: IntoIterator<Item = FrameNumber>>(numbers: I) -> Self {
        Self::of(numbers.into_iter().map(|number| number.0))
    }
}

impl From<FrameNumber> for FrameSet {
    fn from(number: FrameNumber) -> Self {
        Self::of([number.0])
    }
}

impl FromStr for FrameSet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut set = Self::default();
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            if item == "-1" {
                set.has_last = true;
                continue;
            }
            match parse_pattern(item).map_err(|why| format!("`{item}`: {why}"))? {
                Pattern { first, last: Some(last), step } if step == 1 || first == last => {
                    set.ranges.insert(first..=last);
                }
                pattern => set.patterns.push(pattern),
            }
        }
        if set.is_empty() {
            return Err("name some frames: all, or a list such as 2,6-7,100-,0-599/10".into());
        }
        set.patterns.sort_by_key(|it| it.first);
        Ok(set)
    }
}

fn parse_pattern(item: &str) -> Result<Pattern, &'static str> {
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
        step => Ok(Pattern { first, last, step }),
    }
}

impl fmt::Display for FrameSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain =
            self.ranges().map(|it| Pattern { first: *it.start(), last: it.last(), step: 1 });
        let mut patterns: Vec<_> = plain.chain(self.patterns.iter().copied()).collect();
        patterns.sort_by_key(|it| it.first);
        let items = patterns.into_iter().map(|it| {
            let step = if it.step > 1 { format!("/{}", it.step) } else { String::new() };
            match it.last {
                _ if it == EVERY_FRAME => "all".into(),
                Some(last) if last == it.first => last.to_string(),
                Some(last) => format!("{}-{last}{step}", it.first),
                None => format!("{}-{step}", it.first),
            }
        });
        out.write_str(
            &items.chain(self.has_last.then(|| "-1".into())).collect::<Vec<_>>().join(","),
        )
    }
}

/// As its text.
impl Serialize for FrameSet {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// Reads plain ranges alone, as reports hold them.
impl<'de> Deserialize<'de> for FrameSet {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        let set = if text.is_empty() { Ok(Self::default()) } else { text.parse() };
        let is_plain = |set: &Self| set.patterns.is_empty() && *set == set.within(1 << 32);
        let wrong = || de::Error::custom(format!("`{text}` is not a list of frames"));
        set.ok().filter(is_plain).ok_or_else(wrong)
    }
}
