//! From a node to its pixels, or to the reasons why it has none.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use vpxm_raster::Visibility;
use vpxm_replay::{Player, Worker};
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::UploadHeader;
use vpxm_wire::scene::{DrawList, Frame, FrameNumber};

use super::obstacles::{self, Reason};
use super::{NodeFacts, NodeTitle};
use crate::debug::node_ref::draws_involving;
use crate::debug::shot::retain_draws;
use crate::debug::{NodeRef, Shot, footprint};

const MAX_REASONS: usize = 12;

/// A frame, and the uploads that were under way at its commit.
#[derive(Clone)]
pub struct Moment {
    pub frame: Frame,
    pub unfinished: Vec<(UploadHeader, ByteOffset)>,
}

impl Moment {
    pub fn new(player: &Player, frame: Frame) -> Self {
        Self { frame, unfinished: player.decoder().unfinished_uploads().collect() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub frame: FrameNumber,
    /// A label may stand for several.
    pub nodes: Vec<NodeFacts>,
    /// How many draws they have a part in, in view or not.
    pub draws: usize,
    pub visible: Option<Cover>,
    /// Why it is not visible; or, if it is, what hides the rest of it.
    pub reasons: Vec<Reason>,
}

/// The pixels in which a node wins a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cover {
    pub pixels: u64,
    /// The corners of their bounding box, inclusive.
    pub first: [u32; 2],
    pub last: [u32; 2],
}

impl Shot {
    /// Where a node shows, or why it does not.
    pub fn explain(
        &self,
        worker: &mut Worker,
        now: &Moment,
        node: &NodeRef,
    ) -> Result<Explanation> {
        let frame = &*self.aim(&now.frame)?;
        let mut slots: Vec<_> = node.find(frame).collect();
        let list = self.draw_list(frame)?;
        let involved = draws_involving(frame, &list.sources, &slots);
        let mut own = list.clone();
        retain_draws(&mut own, |draw| involved[draw]);
        let (mut visible, mut reasons) = (None, Vec::new());
        if !own.sources.is_empty() {
            let (visibility, side) = self.samples(worker, &list.scene);
            let (alone, _) = self.samples(worker, &own.scene);
            visible = cover(&visibility, side, &involved);
            reasons = occluders(frame, &list, &involved, &visibility, &alone);
            if visible.is_none() && reasons.is_empty() {
                let miss = |draw| match footprint::outside(&own.scene, draw) {
                    Some(side) => Reason::OutsideView { side },
                    None => Reason::CoversNoSample,
                };
                reasons.extend((0..own.sources.len()).map(miss).collect::<BTreeSet<_>>());
            }
        } else if draws_involving(frame, &frame.draw_list()?.sources, &slots).contains(&true) {
            reasons.push(Reason::LeftOut);
        } else {
            reasons.extend(obstacles::find(frame, node, &slots, &now.unfinished));
        }
        reasons.truncate(MAX_REASONS);
        slots.sort_by_key(|&slot| frame.nodes[slot].name);
        Ok(Explanation {
            frame: frame.number,
            nodes: slots.iter().map(|&slot| NodeFacts::of(frame, slot, None)).collect(),
            draws: own.sources.len(),
            visible,
            reasons,
        })
    }
}

fn places(width: u32, height: u32) -> impl Iterator<Item = [u32; 2]> {
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

fn cover(visibility: &Visibility, side: u32, involved: &[bool]) -> Option<Cover> {
    let shows = |&[x, y]: &[u32; 2]| {
        let mut hits =
            places(side, side).filter_map(|[i, j]| visibility.at(x * side + i, y * side + j));
        hits.any(|hit| involved[hit.draw])
    };
    let pixels = places(visibility.width / side, visibility.height / side).filter(shows);
    pixels.map(|at| Cover { pixels: 1, first: at, last: at }).reduce(|a, b| Cover {
        pixels: a.pixels + b.pixels,
        first: [0, 1].map(|axis| a.first[axis].min(b.first[axis])),
        last: [0, 1].map(|axis| a.last[axis].max(b.last[axis])),
    })
}

/// The geometries that win the samples which the node would win `alone`, largest first.
fn occluders(
    frame: &Frame,
    list: &DrawList<'_>,
    involved: &[bool],
    visibility: &Visibility,
    alone: &Visibility,
) -> Vec<Reason> {
    let mut counts = BTreeMap::new();
    for [x, y] in places(alone.width, alone.height).filter(|&[x, y]| alone.at(x, y).is_some()) {
        if let Some(hit) = visibility.at(x, y).filter(|hit| !involved[hit.draw]) {
            *counts.entry(list.sources[hit.draw].geometry).or_insert(0) += 1;
        }
    }
    let counts = counts
        .into_iter()
        .sorted_by_key(|&(slot, samples)| (Reverse(samples), frame.nodes[slot].name));
    let reason =
        |(slot, samples)| Reason::HiddenBy { node: NodeTitle::of(&frame.nodes[slot]), samples };
    counts.map(reason).collect()
}
