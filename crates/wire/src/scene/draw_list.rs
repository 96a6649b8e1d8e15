//! From a frame's nodes to the rasterizer's list of draws.

use glam::DAffine3;
use itertools::Itertools;
use vpxm_base::error::{CaptureError, CaptureErrorKind};
use vpxm_base::limits::{self, PastLimit};
use vpxm_raster::prefetch;
use vpxm_raster::{Draw, Paint, RenderScene, Sides};

use super::layout::{Group, Layout};
use super::placement::{Placer, Visit};
use super::{Frame, LimitError, Slot};
use crate::inlined;
use crate::protocol::{DrawRule, Fields};

/// How many members ahead to prefetch, as few nodes of a large scene are in the cache.
const FETCH_AHEAD: usize = 24;

/// A render scene, and the nodes behind each of its draws.
#[derive(Clone)]
pub struct DrawList<'a> {
    pub scene: RenderScene<'a>,
    /// One for each of `scene.draws`.
    pub sources: Vec<DrawSource>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawSource {
    pub geometry: Slot,
    pub geogroup: Slot,
    /// The geogroup's front or back material, or an instance's override.
    pub material: Option<Slot>,
    /// The number of the walk's visit that placed it. See [`Frame::paths`].
    pub visit: Option<u32>,
}

struct Placed {
    /// The geogroup's place in the layout.
    rank: u32,
    placement: u32,
    /// An override.
    material: Option<Slot>,
    visit: Option<u32>,
}

impl Frame {
    /// What is drawn through the view that the user chose.
    #[doc(hidden)]
    pub fn aimed_draw_list(&self) -> anyhow::Result<DrawList<'_>> {
        Ok(self.draw_list_as(&*self.aimed()?).map_err(|error| CaptureError {
            kind: CaptureErrorKind::PastLimit,
            offset: Some(error.offset.0),
            message: error.to_string(),
        })?)
    }

    #[doc(hidden)]
    pub fn draw_list(&self) -> Result<DrawList<'_>, LimitError> {
        self.draw_list_as(self)
    }

    /// The draws as `aimed` sees them, which is this frame with another view or camera.
    pub(crate) fn draw_list_as(&self, aimed: &Self) -> Result<DrawList<'_>, LimitError> {
        let scene = RenderScene {
            projection: aimed.projection()?,
            background: aimed.view.background,
            draws: Vec::new(),
            placements: vec![DAffine3::IDENTITY],
            lighting: None,
            fog: aimed.fog(),
        };
        let mut list = DrawList { scene, sources: Vec::new() };
        let filled = self.nodes.layout(self.rules.draw).and_then(|layout| {
            let placed = aimed.place(layout, &mut list.scene)?;
            self.add_draws(layout, placed, &mut list)
        });
        filled.map_err(|why| LimitError { offset: self.offset, why })?;
        Ok(list)
    }

    /// For each of these draws, the nodes from its root down to its geogroup. One walk serves all.
    #[doc(hidden)]
    pub fn paths(&self, sources: &[DrawSource]) -> Vec<Vec<Slot>> {
        let mut paths: Vec<_> = sources.iter().map(|source| vec![source.geogroup]).collect();
        let stops = sources.iter().enumerate().filter_map(|(index, it)| Some((it.visit?, index)));
        let mut wanted = stops.sorted_unstable().peekable();
        let Ok(layout) = self.nodes.layout(self.rules.draw) else { return paths };
        let mut number = 0;
        self.walk(layout, |visit| {
            while let Some((_, index)) = wanted.next_if(|(wanted, _)| *wanted == number) {
                paths[index] = visit.path.to_vec();
            }
            number += 1;
        });
        paths
    }

    /// The world matrix of a node, given its parent's. `None` if it is the same.
    #[doc(hidden)]
    pub fn world_below(&self, parent: &DAffine3, slot: Slot) -> Option<DAffine3> {
        self.placer().step(&self.nodes[slot], parent)
    }

    /// The nodes from which the walk starts: root dcs nodes, or the view.
    #[doc(hidden)]
    pub fn walk_roots(&self) -> &[Slot] {
        self.nodes.layout(self.rules.draw).map_or(&[], |layout| self.roots(layout))
    }

    /// The geogroups that no dcs leads to, under a profile that places them. Searches the whole table.
    #[doc(hidden)]
    pub fn unplaced(&self) -> impl Iterator<Item = Slot> {
        let nodes = self.nodes.iter().filter(|_| self.rules.draw != DrawRule::Geogroups);
        let groups = nodes.filter(|(_, node)| matches!(node.fields, Fields::Geogroup { .. }));
        groups.filter(|(_, it)| it.placed_by.is_none() && it.world.is_none()).map(|(slot, _)| slot)
    }

    pub(super) fn placer(&self) -> Placer<'_> {
        Placer::new(&self.nodes, &self.camera)
    }

    fn walk(&self, layout: &Layout, visit: impl FnMut(Visit<'_>)) {
        self.placer().walk(self.roots(layout), visit, |_, _| {});
    }

    fn roots<'a>(&'a self, layout: &'a Layout) -> &'a [Slot] {
        if self.rules.draw == DrawRule::Reached { self.view_node.as_slice() } else { &layout.roots }
    }

    /// Fills in the placements and the lighting, and returns the geogroups in drawing order.
    fn place(
        &self,
        layout: &Layout,
        scene: &mut RenderScene<'_>,
    ) -> Result<Vec<Placed>, PastLimit> {
        let unplaced = |&rank| Placed { rank, placement: 0, material: None, visit: None };
        let mut placed: Vec<_> = layout.unplaced_groups.iter().map(unplaced).collect();
        let mut lights: Vec<_> =
            layout.unplaced_lights.iter().map(|&slot| (slot, DAffine3::IDENTITY)).collect();
        let (placements, mut number) = (&mut scene.placements, 0);
        self.walk(layout, |visit| {
            let slot = visit.path[visit.path.len() - 1];
            if let Some(&rank) = layout.ranks.get(&slot) {
                if placements.last() != Some(visit.world) {
                    placements.push(*visit.world);
                }
                let (placement, material) = (placements.len() as u32 - 1, visit.material);
                placed.push(Placed { rank, placement, material, visit: Some(number) });
            } else {
                lights.push((slot, *visit.world));
            }
            number += 1;
        });
        scene.lighting = self.lighting(lights)?;
        placed.sort_by_key(|group| group.rank);
        Ok(placed)
    }

    fn add_draws<'a>(
        &'a self,
        layout: &'a Layout,
        placed: Vec<Placed>,
        list: &mut DrawList<'a>,
    ) -> Result<(), PastLimit> {
        list.scene.draws.reserve(placed.len());
        list.sources.reserve(placed.len());
        let (fixed_meshes, mut total) = (layout.fixed_meshes(&self.nodes), 0);
        for Placed { rank, placement, material: replacement, visit } in placed {
            let Group { slot: geogroup, front, fixed_colour, back, sides, ref members } =
                layout.groups[rank as usize];
            let mut add = inlined(
                #[inline(always)]
                |material, fixed_colour: Option<[f32; 3]>, sides| {
                    // Copying a paint that has just been built stalls the CPU, which costs `crumbs` 3%.
                    let paint = match fixed_colour {
                        Some(_) => &const { Paint::plain([0.0; 3]) },
                        None => &self.paint(material),
                    };
                    for index in members.start as usize..members.end as usize {
                        let geometry = layout.members[index];
                        let found = if let Some(Some((mesh, triangles))) = fixed_meshes.get(index) {
                            (Some(&**mesh), *triangles)
                        } else {
                            if let Some(&later) = layout.members.get(index + FETCH_AHEAD) {
                                prefetch(&self.nodes[later], 1);
                            }
                            let node = &self.nodes[geometry];
                            (node.mesh(), node.shown_triangles())
                        };
                        let (Some(mesh), triangles @ 1..) = found else { continue };
                        total += u64::from(triangles);
                        let what = "or more triangles in a frame";
                        limits::check(total, limits::FRAME_TRIANGLES, what)?;
                        list.scene.draws.push(Draw { mesh, placement, paint: *paint, sides });
                        if let Some((colour, draw)) = fixed_colour.zip(list.scene.draws.last_mut())
                        {
                            draw.paint.diffuse = colour;
                        }
                        list.sources.push(DrawSource { geometry, geogroup, material, visit });
                    }
                    Ok(())
                },
            );
            match (fixed_colour, replacement) {
                (Some(_), None) if back == front => add(front, fixed_colour, Sides::Both)?,
                _ => {
                    let front = replacement.or(front);
                    let back = back.map(|back| replacement.unwrap_or(back));
                    let sides = if back == front { Sides::Both } else { sides };
                    add(front, None, sides)?;
                    if back.is_some() && back != front {
                        add(back, None, Sides::Back)?;
                    }
                }
            }
        }
        Ok(())
    }
}
