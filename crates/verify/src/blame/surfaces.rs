//! From changed pixels to the nodes that now cover them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use vpxm_image::{Bounds, Deltas, Regions};
use vpxm_raster::{Renderer, Supersampling};
use vpxm_replay::{Settings, Worker};
use vpxm_wire::protocol::Role;
use vpxm_wire::scene::{DrawList, Frame, Node, NodeRecords, Slot};

use crate::verdict::{Culprit, Finding, MaterialShare, Traced};

/// Past these, only a material's largest surface is listed.
const LEADING_SURFACES: usize = 6;
const MAX_MATERIALS: usize = 100;
/// Each draw counts as having this many unchanged pixels more, so that a speck within a rim does not look wholly changed.
const PRIOR_PIXELS: u32 = 4;
/// Beyond this a frame is blamed by its pixels' centres alone, to bound the memory.
const MAX_SAMPLES: u64 = 1 << 24;

#[derive(Default)]
struct Share {
    pixels: u64,
    regions: Regions,
}

impl Share {
    fn add(&mut self, run: Bounds) {
        self.pixels += u64::from(run.right - run.left + 1);
        self.regions.add(run);
    }
}

/// Lists in `finding` the surfaces and the materials under the changed pixels, largest first, if the frame
/// has the pictures' size.
pub fn blame(
    finding: &mut Finding,
    deltas: &Deltas<'_>,
    frame: &Frame,
    settings: &Settings,
    worker: &mut Worker,
) -> Result<()> {
    let list = &settings.draw_list(frame)?;
    if [list.scene.projection.width, list.scene.projection.height] != finding.actual_size {
        return Ok(());
    }
    // A surface is a draw, and the background is one past the last.
    let mut surfaces = BTreeMap::<usize, Share>::new();
    let mut materials = BTreeMap::<Slot, Share>::new();
    attribute(deltas, list, settings.samples, &mut worker.renderer, |run, draw| {
        surfaces.entry(draw).or_default().add(run);
        if let Some(material) = material_of(list, draw) {
            materials.entry(material).or_default().add(run);
        }
    });
    (finding.surface_count, finding.material_count) = (surfaces.len(), materials.len());

    let trace = |slot: Slot| trace(&frame.nodes[slot]);
    let surface_counts =
        surfaces.keys().filter_map(|&draw| material_of(list, draw)).counts_by(Slot::index);
    // The background, and the surfaces with no material, each count as one more material.
    let mut unlisted = BTreeSet::from([None, Some(None)]);
    let mut materials = largest_first(materials);
    for (slot, share) in materials.by_ref().take(MAX_MATERIALS) {
        unlisted.insert(Some(Some(slot)));
        finding.materials.push(MaterialShare {
            pixels: share.pixels,
            material: trace(slot),
            surface_count: surface_counts[&slot.index()],
            regions: share.regions.boxes(),
        });
    }
    finding.other_regions = materials.flat_map(|(_, share)| share.regions.boxes()).collect();
    let mut listed = Vec::new();
    for (rank, (draw, share)) in largest_first(surfaces).enumerate() {
        let source = list.sources.get(draw);
        if unlisted.remove(&source.map(|it| it.material)) || rank < LEADING_SURFACES {
            listed.extend(source);
            finding.blame.push(Culprit {
                pixels: share.pixels,
                geometry: source.map(|it| trace(it.geometry)),
                geogroup: source.map(|it| trace(it.geogroup)),
                material: material_of(list, draw).map(trace),
                path: Vec::new(),
                regions: share.regions.boxes(),
            });
        }
    }
    let places = |node: &Traced| matches!(node.role, Some(Role::Dcs | Role::Instance));
    let drawn = finding.blame.iter_mut().filter(|culprit| culprit.geometry.is_some());
    for (culprit, path) in drawn.zip(frame.paths(&listed)) {
        // A decoder's path is all in its labels, and its pose in the geogroup.
        match culprit.geogroup.as_mut().filter(|_| frame.is_decoded()) {
            Some(geogroup) => {
                geogroup.label = Some(frame.labels(&path)).filter(|it| !it.is_empty())
            }
            None => culprit.path = path.into_iter().map(trace).filter(places).collect(),
        }
    }
    Ok(())
}

fn material_of(list: &DrawList<'_>, draw: usize) -> Option<Slot> {
    list.sources.get(draw)?.material
}

/// Gives `visit` each run of changed pixels within a cell of the regions, and the index of its draw.
///
/// A pixel that several draws share goes to the one that lies, or whose material lies, most wholly under
/// changed pixels. So a recoloured surface takes its whole rim, and its neighbours take none of it.
fn attribute(
    deltas: &Deltas<'_>,
    list: &DrawList<'_>,
    samples: Supersampling,
    renderer: &mut Renderer,
    mut visit: impl FnMut(Bounds, usize),
) {
    let pixels = u64::from(list.scene.projection.width) * u64::from(list.scene.projection.height);
    let fits = pixels * u64::from(u32::from(samples)).pow(2) <= MAX_SAMPLES;
    let samples = if fits { samples } else { Supersampling::One };
    let (winners, side) = (renderer.visibility(&list.scene, samples), u32::from(samples));
    let background = list.sources.len();
    let draw_at = |x, y| winners.at(x, y).map_or(background, |hit| hit.draw);
    let draws_in = |x: usize, y: usize| {
        let (left, top) = (x as u32 * side, y as u32 * side);
        (0..side * side).map(move |sample| draw_at(left + sample % side, top + sample / side))
    };

    let (mut covered, mut changed) = (vec![0_u64; background + 1], vec![0_u64; background + 1]);
    for y in 0..winners.height {
        (0..winners.width).for_each(|x| covered[draw_at(x, y)] += 1);
    }
    deltas.counted().flat_map(|(x, y, _)| draws_in(x, y)).for_each(|draw| changed[draw] += 1);

    let material_of = |draw: usize| material_of(list, draw);
    let mut by_material = BTreeMap::<Slot, (u64, u64)>::new();
    for (draw, material) in (0..background).filter_map(|draw| Some((draw, material_of(draw)?))) {
        let sums = by_material.entry(material).or_default();
        *sums = (sums.0 + changed[draw], sums.1 + covered[draw]);
    }
    let prior = u64::from(PRIOR_PIXELS * side * side);
    let share = |(changed, covered): (u64, u64)| (changed << 32) / (covered + prior);
    let score = |draw: usize| {
        let of_material = material_of(draw).map_or(0, |material| share(by_material[&material]));
        share((changed[draw], covered[draw])).max(of_material)
    };
    let scores: Vec<_> = (0..=background).map(score).collect();
    let owner = |(x, y, _)| {
        let draw = draws_in(x, y).max_by_key(|&draw| scores[draw]).expect("a pixel has a sample");
        (Bounds::pixel(x, y), draw)
    };
    let runs = deltas.counted().map(owner).coalesce(|(run, draw), (next, other)| {
        let goes_on = (draw, run.top, run.right + 1) == (other, next.top, next.left);
        match goes_on && !(next.left as usize).is_multiple_of(Regions::CELL) {
            true => Ok((run.union(next), draw)),
            false => Err(((run, draw), (next, other))),
        }
    });
    runs.for_each(|(run, draw)| visit(run, draw));
}

fn largest_first<K>(all: BTreeMap<K, Share>) -> impl Iterator<Item = (K, Share)> {
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by_key(|(_, share)| Reverse(share.pixels));
    all.into_iter()
}

fn trace(node: &Node) -> Traced {
    let records = NodeRecords { created: None, ..NodeRecords::of(node) };
    Traced {
        node: node.name,
        role: node.role,
        label: node.label.as_deref().map(Into::into),
        records: records.listed().map(|(part, at)| (part, at.0)).collect(),
    }
}
