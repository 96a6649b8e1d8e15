//! From changed pixels to the nodes that now cover them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use vpxm_image::{Bounds, Deltas, Regions};
use vpxm_raster::{Renderer, Supersampling};
use vpxm_replay::{Settings, Worker};
use vpxm_wire::scene::{DrawList, Frame, Node, Slot};

use crate::verdict::{Culprit, Finding, MaterialShare, Traced};

/// Past these, only a material's largest surface is listed.
const LEADING_SURFACES: usize = 6;
const MAX_MATERIALS: usize = 100;
/// Each draw counts as having this many unchanged pixels more, so that a speck within a rim does not look wholly changed.
const PRIOR_PIXELS: u32 = 4;
const MAX_REGIONS: usize = 12;
/// Beyond this a frame is blamed by its pixels' centres alone, to bound the memory.
const MAX_SAMPLES: u64 = 1 << 24;

/// A geometry, its geogroup and its material, however many times they are placed. `None` is the background.
type Surface = Option<(Slot, Slot, Option<Slot>)>;

#[derive(Default)]
struct Share {
    pixels: u64,
    regions: Regions,
}

impl Share {
    fn add(&mut self, x: usize, y: usize) {
        self.pixels += 1;
        self.regions.add(Bounds::pixel(x, y));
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
    let material_of = |surface: Surface| surface?.2;
    let mut surfaces = BTreeMap::<Surface, Share>::new();
    let mut materials = BTreeMap::<Slot, Share>::new();
    attribute(deltas, list, settings.samples, &mut worker.renderer, |x, y, draw| {
        let surface = list.sources.get(draw).map(|it| (it.geometry, it.geogroup, it.material));
        surfaces.entry(surface).or_default().add(x, y);
        if let Some(material) = material_of(surface) {
            materials.entry(material).or_default().add(x, y);
        }
    });
    (finding.surface_count, finding.material_count) = (surfaces.len(), materials.len());

    let trace = |slot: Slot| trace(&frame.nodes[slot]);
    // The background, and the surfaces with no material, each count as one more material.
    let paint_of = |surface: Surface| surface.map(|slots| slots.2);
    let mut unlisted = BTreeSet::from([None, Some(None)]);
    for (slot, share) in largest_first(materials).take(MAX_MATERIALS) {
        unlisted.insert(Some(Some(slot)));
        finding.materials.push(MaterialShare {
            pixels: share.pixels,
            material: trace(slot),
            surface_count: surfaces.keys().filter(|&&it| material_of(it) == Some(slot)).count(),
            regions: share.regions.largest(MAX_REGIONS),
        });
    }
    for (rank, (surface, share)) in largest_first(surfaces).enumerate() {
        if unlisted.remove(&paint_of(surface)) || rank < LEADING_SURFACES {
            finding.blame.push(Culprit {
                pixels: share.pixels,
                geometry: surface.map(|slots| trace(slots.0)),
                geogroup: surface.map(|slots| trace(slots.1)),
                material: material_of(surface).map(trace),
                regions: share.regions.largest(MAX_REGIONS),
            });
        }
    }
    Ok(())
}

/// Gives `visit` each changed pixel and the index of its draw; the background is one past the last.
///
/// A pixel that several draws share goes to the one that lies, or whose material lies, most wholly under
/// changed pixels. So a recoloured surface takes its whole rim, and its neighbours take none of it.
fn attribute(
    deltas: &Deltas<'_>,
    list: &DrawList<'_>,
    samples: Supersampling,
    renderer: &mut Renderer,
    mut visit: impl FnMut(usize, usize, usize),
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

    let material_of = |draw: usize| list.sources.get(draw)?.material;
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
    for (x, y, _) in deltas.counted() {
        visit(x, y, draws_in(x, y).max_by_key(|&draw| scores[draw]).expect("a pixel has a sample"));
    }
}

fn largest_first<K>(all: BTreeMap<K, Share>) -> impl Iterator<Item = (K, Share)> {
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by_key(|(_, share)| Reverse(share.pixels));
    all.into_iter()
}

fn trace(node: &Node) -> Traced {
    let uploads = node.uploads.as_deref();
    let records = [
        ("flush", node.flushed),
        ("vertices", uploads.and_then(|it| it.vertices.as_ref()?.offset)),
        ("polygons", uploads.and_then(|it| it.polygons.as_ref()?.offset)),
    ];
    let records = records.into_iter().filter_map(|(part, at)| Some((part.into(), at?.0)));
    Traced {
        node: node.name,
        label: node.label.as_deref().map(Into::into),
        records: records.collect(),
    }
}
