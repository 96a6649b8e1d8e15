//! Two series of frames, and which frame of one meets which of the other.

use std::cmp::Ordering;

use anyhow::Result;
use itertools::Itertools;
use vpxm_replay::FrameSet;

use crate::judge::Source;

/// Frames in rising order.
pub type Series<'a> = Box<dyn Iterator<Item = Result<(u64, Source)>> + Send + 'a>;

pub fn one_frame<'a>(frame: u64, source: Source) -> Series<'a> {
    Box::new(std::iter::once(Ok((frame, source))))
}

/// Each frame that either side has. Frames meet by number, unless any are skipped. Then the rest meet in
/// order, under the expected side's numbers. It ends after an error.
pub fn paired<'a>(
    sides: [Series<'a>; 2],
    skipped: &'a [FrameSet; 2],
) -> impl Iterator<Item = Result<(u64, [Option<Source>; 2])>> {
    let (in_order, mut next) = (skipped.iter().any(|frames| !frames.is_empty()), 0);
    let kept = |series: Series<'a>, skipped: &'a FrameSet| {
        series.filter(|item| !item.as_ref().is_ok_and(|(frame, _)| skipped.has(*frame))).peekable()
    };
    let [expected, actual] = sides;
    let (mut expected, mut actual) = (kept(expected, &skipped[0]), kept(actual, &skipped[1]));
    std::iter::from_fn(move || {
        let order = match (expected.peek(), actual.peek()) {
            (None, None) => return None,
            (Some(Ok(_)), Some(Ok(_))) if in_order => Ordering::Equal,
            (Some(Ok(a)), Some(Ok(b))) => a.0.cmp(&b.0),
            (Some(Err(_)), _) | (_, None) => Ordering::Less,
            (_, Some(_)) => Ordering::Greater,
        };
        let (a, b) = (expected.next_if(|_| order.is_le()), actual.next_if(|_| order.is_ge()));
        Some(a.transpose().and_then(|a| {
            let pair = [a, b.transpose()?];
            let frame = pair.iter().flatten().next().expect("one side has a frame").0.max(next);
            next = frame.saturating_add(1);
            Ok((frame, pair.map(|side| side.map(|(_, source)| source))))
        }))
    })
    .take_while_inclusive(Result::is_ok)
}
