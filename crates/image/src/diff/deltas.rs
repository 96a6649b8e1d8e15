//! How two pictures of one size differ, and how much of that a tolerance forgives.

use serde::{Deserialize, Serialize};

use super::regions::Bounds;
use super::tolerance::{Tolerance, ToleranceUse};
use crate::decode::{Picture, STEP};

/// The pixels that count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub pixels: u64,
    /// In 8-bit steps, rounded up so that the least 16-bit difference is 1.
    pub max_delta: u8,
    pub bounds: Bounds,
}

/// Three changes to a tolerance, any one of which would make a frame pass. A limit that would pass any
/// picture is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needed {
    pub max_delta: Option<u8>,
    pub max_pixels: Option<u64>,
    /// Whether forgiving edges would do.
    pub forgive_edges: bool,
}

impl Needed {
    /// Each change as an option with its value. There may be none.
    pub fn options(self) -> Vec<String> {
        let options = [
            self.max_delta.map(|limit| format!("--max-delta {limit}")),
            self.max_pixels.map(|limit| format!("--max-pixels {limit}")),
            self.forgive_edges.then(|| "--forgive-edges".into()),
        ];
        options.into_iter().flatten().collect()
    }

    /// The changes that would make both frames pass.
    pub fn and(self, other: Self) -> Self {
        Self {
            max_delta: self.max_delta.zip(other.max_delta).map(|(a, b)| a.max(b)),
            max_pixels: self.max_pixels.zip(other.max_pixels).map(|(a, b)| a.max(b)),
            forgive_edges: self.forgive_edges && other.forgive_edges,
        }
    }
}

/// The difference at every pixel of two pictures.
pub struct Deltas<'a> {
    expected: &'a Picture,
    pub(super) actual: &'a Picture,
    pub(super) tolerance: &'a Tolerance,
    pub(super) width: usize,
    /// The largest difference of any channel, row by row. Ignored pixels and forgiven edges are 0.
    pub(super) values: Vec<u8>,
    /// The rows that hold a difference: the others are never read again.
    pub(super) rows: Vec<usize>,
    /// The pixels that were forgiven as edges, by index.
    pub(super) edges: Vec<usize>,
}

impl<'a> Deltas<'a> {
    /// `None` if the sizes differ.
    pub fn new(
        expected: &'a Picture,
        actual: &'a Picture,
        tolerance: &'a Tolerance,
    ) -> Option<Self> {
        if expected.size() != actual.size() {
            return None;
        }
        let [width, height] = actual.size().map(|side| side as usize);
        let (mut values, mut rows, mut edges) = (vec![0; width * height], Vec::new(), Vec::new());
        for (y, row) in values.chunks_exact_mut(width.max(1)).enumerate() {
            if compare_row(expected, actual, y * width, row) {
                rows.push(y);
                tolerance.ignore.iter().for_each(|rect| rect.part_of(row, y).fill(0));
            }
            if tolerance.forgive_edges && rows.last() == Some(&y) {
                for (x, delta) in row.iter_mut().enumerate() {
                    if *delta > tolerance.max_delta && on_edge([expected, actual], x, y, *delta) {
                        *delta = 0;
                        edges.push(y * width + x);
                    }
                }
            }
        }
        Some(Self { expected, actual, tolerance, width, values, rows, edges })
    }

    /// Whether the pictures are the same.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn row(&self, y: usize) -> &[u8] {
        &self.values[y * self.width..][..self.width]
    }

    /// The expected and the actual picture.
    pub fn pictures(&self) -> [&Picture; 2] {
        [self.expected, self.actual]
    }

    pub fn counts(&self, x: usize, y: usize) -> bool {
        self.row(y)[x] > self.tolerance.max_delta
    }

    /// The x, y and difference of each pixel that counts.
    pub fn counted(&self) -> impl Iterator<Item = (usize, usize, u8)> {
        let pixels = |&y: &usize| self.row(y).iter().enumerate().map(move |(x, &d)| (x, y, d));
        self.rows.iter().flat_map(pixels).filter(|pixel| pixel.2 > self.tolerance.max_delta)
    }

    /// `None` if no pixel counts.
    pub fn change(&self) -> Option<Change> {
        let row_change = |&y: &usize| {
            let (row, limit) = (self.row(y), self.tolerance.max_delta);
            let pixels = row.iter().map(|&delta| u32::from(delta > limit)).sum::<u32>().into();
            let bounds = Bounds::in_row(row, 0, y, limit)?;
            Some(Change { pixels, max_delta: row.iter().copied().fold(0, u8::max), bounds })
        };
        self.rows.iter().filter_map(row_change).reduce(|above, row| Change {
            pixels: above.pixels + row.pixels,
            max_delta: above.max_delta.max(row.max_delta),
            bounds: above.bounds.union(row.bounds),
        })
    }

    /// What passing took of the tolerance, or else the change that fails.
    pub fn judge(&self) -> Result<ToleranceUse, Change> {
        let (change, limit) = (self.change(), self.tolerance.max_delta);
        if let Some(change) = change.filter(|it| it.pixels > self.tolerance.max_pixels) {
            return Err(change);
        }
        let forgiven = |&delta: &u8| if delta <= limit { delta } else { 0 };
        let of_row = |&y: &usize| self.row(y).iter().map(forgiven).fold(0, u8::max);
        Ok(ToleranceUse {
            frames: (!self.is_empty()).into(),
            max_delta: self.rows.iter().map(of_row).fold(0, u8::max),
            max_pixels: change.map_or(0, |it| it.pixels),
            edge_pixels: self.edges.len() as u64,
        })
    }

    /// The smallest tolerances that would pass this `change`.
    pub fn needed(&self, change: Change) -> Needed {
        let allowed = usize::try_from(self.tolerance.max_pixels).unwrap_or(usize::MAX);
        let pictures = self.pictures();
        let mut off_edges = self.counted().filter(|&(x, y, delta)| !on_edge(pictures, x, y, delta));
        let max_delta = if allowed == 0 {
            change.max_delta
        } else {
            let mut deltas: Vec<u8> = self.counted().map(|pixel| pixel.2).collect();
            let lower = deltas.len().saturating_sub(allowed).checked_sub(1);
            lower.map_or(self.tolerance.max_delta, |last| *deltas.select_nth_unstable(last).1)
        };
        let heeded = self.tolerance.heeded_pixels(self.actual.size());
        Needed {
            max_delta: (max_delta < u8::MAX).then_some(max_delta),
            max_pixels: (change.pixels < heeded).then_some(change.pixels),
            forgive_edges: off_edges.nth(allowed).is_none(),
        }
    }
}

/// Fills `row` for the pixels from index `first`, and tells whether any differs.
fn compare_row(expected: &Picture, actual: &Picture, first: usize, row: &mut [u8]) -> bool {
    if let (Picture::Plain(expected), Picture::Plain(actual)) = (expected, actual) {
        /// Long enough to skip quickly, short enough to skip most of a row that an edge crosses.
        const SPAN: usize = 16;
        let bytes = first * 3..(first + row.len()) * 3;
        let (old, new) = (&expected.rgb()[bytes.clone()], &actual.rgb()[bytes]);
        if old == new {
            return false;
        }
        let spans = old.chunks(SPAN * 3).zip(new.chunks(SPAN * 3)).zip(row.chunks_mut(SPAN));
        for ((old, new), span) in spans.filter(|((old, new), _)| old != new) {
            let mut channels = [[0; 3]; SPAN];
            for ((channel, old), new) in channels.as_flattened_mut().iter_mut().zip(old).zip(new) {
                *channel = old.abs_diff(*new);
            }
            for (delta, [r, g, b]) in span.iter_mut().zip(channels) {
                *delta = r.max(g).max(b);
            }
        }
        return true;
    }
    for (delta, index) in row.iter_mut().zip(first..) {
        *delta = steps_between(expected.rgba(index), actual.rgba(index));
    }
    row.iter().any(|&delta| delta > 0)
}

fn steps_between(a: [u16; 4], b: [u16; 4]) -> u8 {
    a.iter().zip(b).map(|(a, b)| a.abs_diff(b)).fold(0, u16::max).div_ceil(STEP) as u8
}

/// The edge must be in both pictures, so that a lost line or dot is not forgiven.
fn on_edge(pictures: [&Picture; 2], x: usize, y: usize, delta: u8) -> bool {
    pictures.iter().all(|picture| contrast_around(picture, x, y) >= delta)
}

fn contrast_around(picture: &Picture, x: usize, y: usize) -> u8 {
    let [width, height] = picture.size().map(|side| side as usize);
    let (mut low, mut high) = ([u16::MAX; 4], [0; 4]);
    for row in y.saturating_sub(1)..height.min(y + 2) {
        for column in x.saturating_sub(1)..width.min(x + 2) {
            let pixel = picture.rgba(row * width + column);
            low = std::array::from_fn(|channel| low[channel].min(pixel[channel]));
            high = std::array::from_fn(|channel| high[channel].max(pixel[channel]));
        }
    }
    steps_between(low, high)
}
