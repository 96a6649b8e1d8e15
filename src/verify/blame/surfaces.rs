//! From changed pixels to the nodes that now cover them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::image::{Bounds, Deltas, Regions};
use crate::raster::{Renderer, Supersampling};
use crate::scene::{DrawList, Frame, Node, Slot};
use crate::verify::verdict::{Culprit, MaterialShare, Traced};

const MAX_CULPRITS: usize = 6;
const MAX_REGIONS: usize = 12;
/// Beyond this a frame is blamed by its pixels' centres alone, to bound the memory.
const MAX_SAMPLES: u64 = 1 << 24;

/// A geometry, its geogroup and its material, however many times they are placed. `None` is the background.
type Surface = Option<(Slot, Slot, Option<Slot>)>;

/// The surfaces and the materials under the changed pixels, largest first.
pub fn blame(
    deltas: &Deltas<'_>,
    frame: &Frame,
    list: &DrawList<'_>,
    samples: Supersampling,
    renderer: &mut Renderer,
) -> (Vec<Culprit>, Vec<MaterialShare>) {
    let mut surfaces = BTreeMap::<Surface, (u64, Regions)>::new();
    attribute(deltas, list, samples, renderer, |x, y, draw| {
        let source = list
            .sources
            .get(draw)
            .map(|source| (source.geometry, source.geogroup, source.material));
        let (pixels, regions) = surfaces.entry(source).or_default();
        *pixels += 1;
        regions.add(Bounds::pixel(x, y));
    });

    let material_of = |surface: Surface| surface?.2;
    let mut materials = BTreeMap::<Slot, u64>::new();
    for (&surface, (pixels, _)) in &surfaces {
        if let Some(material) = material_of(surface) {
            *materials.entry(material).or_default() += pixels;
        }
    }
    let trace = |slot: Slot| trace(&frame.nodes[slot]);
    let culprits = largest(surfaces, |share| share.0).map(|(surface, (pixels, regions))| Culprit {
        pixels,
        geometry: surface.map(|slots| trace(slots.0)),
        geogroup: surface.map(|slots| trace(slots.1)),
        material: material_of(surface).map(trace),
        regions: regions.largest(MAX_REGIONS),
    });
    let materials = largest(materials, |&pixels| pixels)
        .map(|(slot, pixels)| MaterialShare { pixels, material: trace(slot) });
    (culprits.collect(), materials.collect())
}

/// Gives `visit` each changed pixel and the index of its draw; the background is one past the last.
///
/// A pixel that several draws share goes to the one that lies most wholly under changed pixels. So
/// a recoloured surface takes its whole rim, and its neighbours take none of it.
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
    for (x, y, _) in deltas.counted() {
        let by_share =
            |&a: &usize, &b: &usize| (changed[a] * covered[b]).cmp(&(changed[b] * covered[a]));
        visit(x, y, draws_in(x, y).max_by(by_share).expect("a pixel has a sample"));
    }
}

fn largest<K, V>(all: BTreeMap<K, V>, size: impl Fn(&V) -> u64) -> impl Iterator<Item = (K, V)> {
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by_key(|(_, value)| Reverse(size(value)));
    all.into_iter().take(MAX_CULPRITS)
}

fn trace(node: &Node) -> Traced {
    let uploads = node.uploads.as_deref();
    let records = [
        ("flush", node.flushed),
        ("vertices", uploads.and_then(|it| it.vertices.as_ref()).map(|it| it.offset)),
        ("polygons", uploads.and_then(|it| it.polygons.as_ref()).map(|it| it.offset)),
    ];
    let records = records.into_iter().filter_map(|(part, at)| Some((part.into(), at?.0)));
    Traced {
        node: node.name,
        label: node.label.as_deref().map(Into::into),
        records: records.collect(),
    }
}
