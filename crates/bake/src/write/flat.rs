//! The flat form: geogroups in world space, whose vertices are sent again when they move.

use std::collections::hash_map::Entry;
use std::io::{self, Write};
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine3, Vec2, Vec3};
use itertools::izip;
use vpxm_wire::protocol::{Fields, NodeName, Role};

use super::nodes::{Nodes, Update};
use crate::description::world_transforms;
use crate::{Mesh, Model, Part, Placement};

/// One entry a placement in each.
pub struct FlatNodes {
    worlds: Vec<Affine3>,
    geometries: Vec<Vec<(NodeName, Arc<Mesh>)>>,
}

/// A part as every copy of its model sends it.
struct FlatPart {
    material: NodeName,
    meshes: Vec<(usize, Arc<Mesh>)>,
}

impl FlatNodes {
    pub fn write<W: Write>(nodes: &mut Nodes<W>, placements: &[Placement]) -> io::Result<Self> {
        let (worlds, mut all) = (world_transforms(placements), vec![Vec::new(); placements.len()]);
        let mut models: HashMap<*const Model, Vec<FlatPart>> = HashMap::default();
        for (placement, world, geometries) in izip!(placements, &worlds, &mut all) {
            let Some(model) = &placement.model else { continue };
            let parts = match models.entry(Arc::as_ptr(model)) {
                Entry::Occupied(parts) => parts.into_mut(),
                Entry::Vacant(room) => room.insert(flatten(nodes, model)?),
            };
            for part in parts {
                let group = nodes.add(Role::Geogroup, Fields::geogroup(part.material), "")?;
                for (corners, mesh) in &part.meshes {
                    let geometry = nodes.create(Role::Geometry)?;
                    send_vertices(nodes, geometry, mesh, placement, world)?;
                    nodes.encoder.polygons(geometry, *corners as u32, &mesh.loops[corners])?;
                    nodes.encoder.attach(group, geometry)?;
                    geometries.push((geometry, mesh.clone()));
                }
            }
        }
        Ok(Self { worlds, geometries: all })
    }

    /// `changed` is sorted.
    pub fn update<W: Write>(
        &mut self,
        nodes: &mut Nodes<W>,
        placements: &[Placement],
        changed: &[(usize, Update)],
    ) -> io::Result<()> {
        let Some(&(first, _)) = changed.first() else { return Ok(()) };
        // Children come after their parents, so nothing before the first change is affected.
        let mut is_stale = vec![false; placements.len() - first];
        changed.iter().for_each(|(index, _)| is_stale[index - first] = true);
        for (index, placement) in placements.iter().enumerate().skip(first) {
            let parent = placement.parent.map(|parent| parent.0);
            is_stale[index - first] |=
                parent.is_some_and(|parent| parent >= first && is_stale[parent - first]);
            if is_stale[index - first] {
                let local = placement.transform;
                let world = parent.map_or(local, |parent| self.worlds[parent] * local);
                self.worlds[index] = world;
                for (geometry, mesh) in &self.geometries[index] {
                    send_vertices(nodes, *geometry, mesh, placement, &world)?;
                }
            }
        }
        Ok(())
    }
}

fn flatten<W: Write>(nodes: &mut Nodes<W>, model: &Model) -> io::Result<Vec<FlatPart>> {
    let parts = model.finest_parts().iter().filter(|part| !part.mesh.loops.is_empty());
    let flat = parts.map(|part| {
        let fields = Fields::material(mean_colour(part).into(), None);
        // A moving part sends every vertex in every frame, so unused vertices are dropped.
        let welded = part.mesh.welded();
        let meshes = welded.by_loop_length().map(|(corners, mesh)| (corners, Arc::new(mesh)));
        Ok(FlatPart { material: nodes.add(Role::Material, fields, "")?, meshes: meshes.collect() })
    });
    flat.collect()
}

fn send_vertices<W: Write>(
    nodes: &mut Nodes<W>,
    geometry: NodeName,
    mesh: &Mesh,
    placement: &Placement,
    world: &Affine3,
) -> io::Result<()> {
    // Rel4.10 has no known way to hide a node, so a hidden one shrinks to a point.
    let place =
        |&point| if placement.hidden { world.translation } else { world.transform_point3(point) };
    let points: Vec<[f32; 3]> = mesh.positions.iter().map(|point| place(point).into()).collect();
    nodes.encoder.vertices(geometry, 3, points.as_flattened())
}

/// The diffuse colour, times the mean of the texels and vertex colours inside the polygons. Only
/// texels that the part uses count, as its bitmap may be an atlas.
fn mean_colour(Part { material, mesh }: &Part) -> Vec3 {
    let texture = material.texture.as_ref().filter(|_| !mesh.uvs.is_empty());
    if texture.is_none() && mesh.colours.is_empty() {
        return material.diffuse;
    }
    let (mut sum, mut count) = (glam::DVec3::ZERO, 0.0_f64);
    for polygon in mesh.polygons() {
        let corners = || polygon.iter().map(|&index| index as usize);
        let centre = corners().filter_map(|corner| mesh.uvs.get(corner)).sum::<Vec2>()
            / polygon.len() as f32;
        for corner in corners() {
            let texel = texture.map_or(Some(Vec3::ONE), |texture| {
                texture.bitmap.colour_at(mesh.uvs[corner].midpoint(centre))
            });
            if let Some(texel) = texel {
                sum += (texel * mesh.colours.get(corner).unwrap_or(&Vec3::ONE)).as_dvec3();
                count += 1.0;
            }
        }
    }
    material.diffuse * (sum / count.max(1.0)).as_vec3()
}
