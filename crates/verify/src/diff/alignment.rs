//! Finds frames that were inserted or dropped, from the two sides' pixel hashes.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use vpxm_image::PixelHash;
use vpxm_replay::FrameSet;
use vpxm_wire::scene::SceneHash;

use super::series::Comparison;
use crate::judge::Source;
use crate::verdict::Verdict;

/// The search takes quadratic time for series that have little in common, and those have no alignment to find.
const MAX_SEARCH_TIME: Duration = Duration::from_secs(2);
/// With more frames than this on one side only, none is called inserted or dropped.
const MAX_UNMATCHED_FRAMES: usize = 1000;

/// One side's hashes, by frame.
type Hashes = BTreeMap<u64, PixelHash>;

#[derive(Default)]
pub struct Alignment {
    /// A frame that was not drawn goes by the hash of its scene.
    hashes: [Hashes; 2],
    /// For such a hash, that of the picture, if another frame drew it.
    drawn: HashMap<PixelHash, PixelHash>,
    /// The side, number and source of each frame that only one side has. They are hashed only if need be.
    unmatched: Vec<(usize, u64, Source)>,
}

impl Alignment {
    pub fn add(
        &mut self,
        frame: u64,
        hashes: [Option<PixelHash>; 2],
        scenes: Option<[SceneHash; 2]>,
    ) {
        for (side, hash) in hashes.into_iter().enumerate() {
            let scene = scenes.map(|scenes| PixelHash(scenes[side].0.into()));
            self.drawn.extend(scene.zip(hash));
            self.hashes[side].extend(hash.or(scene).map(|hash| (frame, hash)));
        }
    }

    pub fn add_unmatched(&mut self, side: usize, frame: u64, source: Source) {
        if self.unmatched.len() <= MAX_UNMATCHED_FRAMES {
            self.unmatched.push((side, frame, source));
        }
    }

    /// Names the inserted and dropped frames, if they account for some of the failures. If they account
    /// for all, they become the only ones, and this returns true.
    pub fn explain(mut self, verdict: &mut Verdict, comparison: &Comparison<'_>) -> bool {
        if self.unmatched.len() > MAX_UNMATCHED_FRAMES {
            return false;
        }
        for hash in self.hashes.iter_mut().flat_map(Hashes::values_mut) {
            *hash = *self.drawn.get(hash).unwrap_or(hash);
        }
        let hash = |worker: &mut _, (side, frame, source): (usize, u64, Source)| {
            if let Some(hash) = source.hash {
                return Some((side, frame, hash));
            }
            let picture = source.load(comparison.judge.alpha, worker).0?;
            Some((side, frame, comparison.judge.correction.apply([&picture; 2])[side].hash()))
        };
        let late = self.unmatched.into_par_iter().map_init(|| comparison.engine.worker(), hash);
        for (side, frame, hash) in late.flatten().collect::<Vec<_>>() {
            self.hashes[side].insert(frame, hash);
        }
        has_displaced_frame(&self.hashes) && align(verdict, &self.hashes)
    }
}

/// Whether any picture of one side stands at another frame of the other. If not, no alignment can help.
fn has_displaced_frame([expected, actual]: &[Hashes; 2]) -> bool {
    let known: HashSet<_> = expected.values().collect();
    actual.iter().any(|(frame, hash)| expected.get(frame) != Some(hash) && known.contains(hash))
}

fn align(verdict: &mut Verdict, hashes: &[Hashes; 2]) -> bool {
    let [old, new] = hashes.each_ref().map(|side| Vec::from_iter(side.values().map(|hash| hash.0)));
    let frames = hashes.each_ref().map(|side| Vec::from_iter(side.keys().copied()));
    let (mut unmatched, mut changed) = ([FrameSet::default(), FrameSet::default()], 0);
    let deadline = Some(Instant::now() + MAX_SEARCH_TIME);
    for edit in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let (tag, old, new) = edit.as_tag_tuple();
        let met = old.len().min(new.len());
        changed += if tag == DiffTag::Equal { 0 } else { met as u64 };
        for (side, range) in [old, new].into_iter().enumerate() {
            frames[side][range][met..].iter().for_each(|&frame| unmatched[side].add(frame));
        }
    }
    let [dropped, inserted] = unmatched;
    let edits = dropped.count() + inserted.count();
    if edits == 0 || edits + changed >= verdict.failing().count() {
        return false;
    }
    let sides = [(&dropped, "A", "dropped", "--skip-a"), (&inserted, "B", "inserted", "--skip-b")];
    let (mut facts, mut options) = (Vec::new(), Vec::new());
    for (frames, side, verb, option) in sides.into_iter().filter(|side| !side.0.is_empty()) {
        let was = if frames.count() == 1 { "was" } else { "were" };
        facts.push(format!("{} of {side} {was} {verb}", frames.brief()));
        options.push(format!("{option} {frames}"));
    }
    let rest = match changed {
        0 => "the rest are the same".into(),
        _ => format!("of the rest, {changed} would still differ"),
    };
    verdict.add_note(format!("{}, and {rest}; pass {}", facts.join(", "), options.join(" ")));
    if changed == 0 {
        verdict.compared = old.len() as u64 - dropped.count();
        (verdict.differing, verdict.lost, verdict.extra) = (FrameSet::default(), dropped, inserted);
        (verdict.unpictured, verdict.blamed) = Default::default();
    }
    changed == 0
}
