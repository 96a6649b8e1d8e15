//! From a frame's nodes to the rasterizer's list of draws.

use glam::{DAffine3, DVec3, Vec3};

use super::layout::{Colour, Group};
use super::placement::walk;
use super::{Frame, LimitError, Node, Slot};
use crate::limits::{self, PastLimit};
use crate::prefetch::prefetch;
use crate::protocol::{Fields, LightFields, MaterialFields, TextureFields};
use crate::raster::{Draw, Fog, Light, Lighting, Mapping, Paint, Sides, Stage};

const MISSING_MATERIAL: [f32; 3] = [1.0, 0.0, 1.0];
/// Few nodes of a large scene are in the cache.
const FETCH_AHEAD: usize = 24;
const COMMITS_PER_SECOND: f64 = 60.0;

/// A stage, and the nodes behind each of its draws.
#[derive(Clone)]
pub struct DrawList<'a> {
    pub stage: Stage<'a>,
    /// One for each of `stage.draws`.
    pub sources: Vec<DrawSource>,
    /// The geogroups that no dcs leads to, under a profile that places them.
    pub unplaced: &'a [Slot],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawSource {
    pub geometry: Slot,
    /// Its material is the node that it `uses`.
    pub geogroup: Slot,
    /// Which stop of the walk placed it. See [`Frame::paths`].
    pub stop: Option<u32>,
}

struct Placed {
    /// The geogroup's place in the layout.
    rank: u32,
    placement: u32,
    stop: Option<u32>,
}

#[doc(hidden)]
impl Frame {
    pub fn draw_list(&self) -> Result<DrawList<'_>, LimitError> {
        let stage = Stage {
            lens: self.lens()?,
            background: self.view.background,
            draws: Vec::new(),
            placements: vec![DAffine3::IDENTITY],
            lighting: None,
            fog: self.fog(),
        };
        let mut list = DrawList { stage, sources: Vec::new(), unplaced: &[] };
        self.fill(&mut list).map_err(|why| LimitError { offset: self.offset, why })?;
        Ok(list)
    }

    /// For each of these draws, the nodes from its root dcs down to its geogroup. One walk serves all.
    pub fn paths(&self, sources: &[DrawSource]) -> Vec<Vec<Slot>> {
        let mut paths: Vec<_> = sources.iter().map(|source| vec![source.geogroup]).collect();
        let mut wanted: Vec<_> = sources
            .iter()
            .enumerate()
            .filter_map(|(index, source)| Some((source.stop?, index)))
            .collect();
        wanted.sort_unstable_by(|a, b| b.cmp(a));
        let Ok(layout) = self.nodes.layout(self.rules.draw) else { return paths };
        let mut stop = 0;
        walk(self, &layout.roots, |_, path| {
            while let Some((_, index)) = wanted.pop_if(|(wanted, _)| *wanted == stop) {
                paths[index] = path.to_vec();
            }
            stop += 1;
        });
        paths
    }

    /// How a geogroup is painted.
    pub fn paint(&self, geogroup: &Node) -> Paint<'_> {
        self.material_paint(geogroup.uses)
    }

    #[inline]
    fn material_paint(&self, material: Option<Slot>) -> Paint<'_> {
        match material.map(|material| &self.nodes[material]) {
            Some(&Node {
                fields: Fields::Material(MaterialFields { diffuse, .. }), uses, ..
            }) => Paint {
                mapping: uses.and_then(|texture| self.mapping(&self.nodes[texture])),
                ..Paint::plain(diffuse)
            },
            _ => Paint::plain(MISSING_MATERIAL),
        }
    }

    fn fill<'a>(&'a self, list: &mut DrawList<'a>) -> Result<(), PastLimit> {
        let layout = self.nodes.layout(self.rules.draw)?;
        list.unplaced = &layout.unplaced;
        let loose = |&rank| Placed { rank, placement: 0, stop: None };
        let mut placed: Vec<_> = layout.loose_groups.iter().map(loose).collect();
        let mut lights: Vec<_> =
            layout.loose_lights.iter().map(|&slot| (slot, DAffine3::IDENTITY)).collect();
        let (placements, mut stop) = (&mut list.stage.placements, 0);
        walk(self, &layout.roots, |world, path| {
            let slot = path[path.len() - 1];
            if matches!(self.nodes[slot].fields, Fields::Light { .. }) {
                lights.push((slot, *world));
            } else {
                if placements.last() != Some(world) {
                    placements.push(*world);
                }
                let (rank, placement) = (layout.ranks[slot.index()], placements.len() as u32 - 1);
                placed.push(Placed { rank, placement, stop: Some(stop) });
            }
            stop += 1;
        });
        limits::check(lights.len() as u64, limits::LIGHTS as u64, "lights")?;
        list.stage.lighting = self.lighting(lights);

        placed.sort_by_key(|group| group.rank);
        list.stage.draws.reserve(placed.len());
        list.sources.reserve(placed.len());
        let (fixed_meshes, mut total) = (layout.fixed_meshes(&self.nodes), 0);
        for Placed { rank, placement, stop } in placed {
            let Group { slot: geogroup, colour, ref members } = layout.groups[rank as usize];
            let paint = match colour {
                Colour::Fixed(diffuse) => Paint::plain(diffuse),
                Colour::Of(material) => self.material_paint(material),
            };
            for index in members.start as usize..members.end as usize {
                let geometry = layout.members[index];
                let found = if let Some(Some((mesh, triangles))) = fixed_meshes.get(index) {
                    (Some(&**mesh), *triangles)
                } else {
                    if let Some(&later) = layout.members.get(index + FETCH_AHEAD) {
                        prefetch(&self.nodes[later], 1);
                    }
                    (self.nodes[geometry].mesh(), self.nodes[geometry].triangles)
                };
                let (Some(mesh), triangles @ 1..) = found else { continue };
                total += u64::from(triangles);
                limits::check(total, limits::FRAME_TRIANGLES, "or more triangles in a frame")?;
                list.stage.draws.push(Draw { mesh, placement, paint, sides: Sides::Both });
                list.sources.push(DrawSource { geometry, geogroup, stop });
            }
        }
        Ok(())
    }

    fn mapping<'a>(&'a self, texture: &'a Node) -> Option<Mapping<'a>> {
        let holder = texture.uses.map_or(texture, |bitmap| &self.nodes[bitmap]);
        let (scroll, cutout) = match texture.fields {
            Fields::Texture(TextureFields { scroll, cutout, .. }) => {
                (scroll.map(f64::from), cutout)
            }
            _ => ([0.0; 4], false),
        };
        let seconds = self.source_number.0 as f64 / COMMITS_PER_SECOND;
        let offset = [0, 1].map(|axis| (scroll[axis] + seconds * scroll[axis + 2]).fract() as f32);
        let offset = offset.map(|offset| if offset.is_finite() { offset } else { 0.0 });
        Some(Mapping {
            offset,
            cutout,
            ..Mapping::plain(&holder.uploads.as_ref()?.texels.as_ref()?.data)
        })
    }

    fn fog(&self) -> Option<Fog> {
        let (start, end) = (self.view.fog_start, self.view.fog_end);
        (start < end && (end - start).is_finite()).then_some(Fog {
            start,
            end,
            colour: self.view.fog_colour,
        })
    }

    /// A light that a dcs leads to is turned by it.
    fn lighting(&self, mut lights: Vec<(Slot, DAffine3)>) -> Option<Lighting> {
        if lights.is_empty() && self.view.ambient.is_none() {
            return None;
        }
        let finite = |values| {
            Some(Vec3::from(values).as_dvec3())
                .filter(|vector| vector.is_finite())
                .unwrap_or(DVec3::ZERO)
        };
        let mut lighting =
            Lighting { ambient: finite(self.view.ambient.unwrap_or_default()), lights: Vec::new() };
        // Sums round by their order, which must not depend on slots.
        lights.sort_by_key(|&(slot, _)| self.nodes[slot].first_flushed);
        for (slot, world) in lights {
            let Fields::Light(LightFields { colour, direction, ambient, .. }) =
                self.nodes[slot].fields
            else {
                continue;
            };
            lighting.ambient += finite(ambient);
            let towards = (-world.transform_vector3(finite(direction))).try_normalize();
            lighting
                .lights
                .extend(towards.map(|towards| Light { colour: finite(colour), towards }));
        }
        Some(lighting)
    }
}
