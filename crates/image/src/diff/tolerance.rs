//! What a comparison forgives, and how much of that it needed.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::regions::Bounds;
use crate::Mismatch;

/// What may differ in a picture that still passes. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tolerance {
    /// A pixel counts only if a channel differs by more than this many 8-bit steps.
    pub max_delta: u8,
    /// How many pixels may count.
    pub max_pixels: u64,
    /// A pixel does not count if both pictures have an edge within a pixel of it that is at least
    /// as strong as the difference.
    pub forgive_edges: bool,
    /// No pixel in these counts.
    pub ignore: Vec<Rect>,
}

/// A rectangle of pixels. As text it is `X,Y,W,H`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[display("{x},{y},{width},{height}")]
pub struct Rect {
    /// Its first column, from 0 at the left.
    pub x: u32,
    /// Its first row, from 0 at the top.
    pub y: u32,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

/// What passing frames needed of a tolerance. Each figure but the first is the most in any one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToleranceUse {
    /// How many passed without being the same.
    pub frames: u64,
    /// The largest difference that `max_delta` forgave.
    pub max_delta: u8,
    /// The pixels that counted.
    pub max_pixels: u64,
    /// The pixels that were forgiven as edges.
    pub edge_pixels: u64,
}

impl Tolerance {
    #[doc(hidden)]
    pub fn is_exact(&self) -> bool {
        *self == Self::default()
    }

    /// Refuses a tolerance that would pass any two pictures of this size.
    #[doc(hidden)]
    pub fn ensure_can_fail(&self, size: [u32; 2]) -> Result<(), Mismatch> {
        let can_fail = self.max_delta < u8::MAX && self.max_pixels < self.heeded_pixels(size);
        if can_fail || self.is_exact() { Ok(()) } else { Err(Mismatch::AllIgnored { size }) }
    }

    /// How many pixels lie in no ignored rectangle.
    pub(super) fn heeded_pixels(&self, [width, height]: [u32; 2]) -> u64 {
        if self.ignore.is_empty() {
            return u64::from(width) * u64::from(height);
        }
        let in_row = |y| {
            let mut row = vec![1; width as usize];
            self.ignore.iter().for_each(|rect| rect.part_of(&mut row, y).fill(0));
            u64::from(row.into_iter().sum::<u32>())
        };
        (0..height as usize).map(in_row).sum()
    }
}

/// As the options that set it.
impl fmt::Display for Tolerance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "--max-delta {} --max-pixels {}", self.max_delta, self.max_pixels)?;
        out.write_str(if self.forgive_edges { " --forgive-edges" } else { "" })?;
        self.ignore.iter().try_for_each(|rect| write!(out, " --ignore {rect}"))
    }
}

impl ToleranceUse {
    pub fn add(&mut self, other: Self) {
        self.frames += other.frames;
        self.max_delta = self.max_delta.max(other.max_delta);
        self.max_pixels = self.max_pixels.max(other.max_pixels);
        self.edge_pixels = self.edge_pixels.max(other.edge_pixels);
    }
}

impl Rect {
    /// The part of `row`, which is row `y` of a picture, that lies within it.
    pub(super) fn part_of<T>(self, row: &mut [T], y: usize) -> &mut [T] {
        let crosses = y.checked_sub(self.y as usize).is_some_and(|it| it < self.height as usize);
        let end = row.len().min(self.x.saturating_add(self.width) as usize);
        row.get_mut(self.x as usize..end).filter(|_| crosses).unwrap_or_default()
    }
}

impl From<Bounds> for Rect {
    fn from(Bounds { left, top, right, bottom }: Bounds) -> Self {
        Self { x: left, y: top, width: right - left + 1, height: bottom - top + 1 }
    }
}

impl FromStr for Rect {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Option<Vec<u32>> = text.split(',').map(|it| it.trim().parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[x, y, width, height]) if width > 0 && height > 0 => {
                Ok(Self { x, y, width, height })
            }
            _ => Err("expected X,Y,W,H in pixels from the top left, such as 0,0,120,16"),
        }
    }
}
