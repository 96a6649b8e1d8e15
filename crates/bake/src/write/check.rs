//! Refuses a description that replay would refuse, before anything is written.

use anyhow::{Context, Result, bail, ensure};
use vpxm_base::limits::{self, check};

use super::nodes::Form;
use crate::{Back, Description, Material, Mesh, Model, Placement};

/// Placements within placements. Below them come an instance, object, lod, geogroup and geometry.
pub const MAX_NESTING: u32 = limits::GRAPH_DEPTH - 5;

pub fn description(description: &Description, form: Form) -> Result<()> {
    ensure!(
        form == Form::Placed || !description.needs_baked2(),
        "the flat form cannot hold the drawing rules that this scene's materials or placements ask for"
    );
    let placements = description.placements();
    let mut overrides = placements.iter().flat_map(|placement| &placement.material);
    overrides.try_for_each(|it| material(it)).context("an override")?;
    size(description.view.size, limits::VIEWPORT_SIDE).context("the picture")?;
    let lights = description.lights.len()
        + usize::from(description.ambient.is_some())
        + placements.iter().filter(|placement| placement.light.is_some()).count();
    check(lights as u64, limits::LIGHTS as u64, "lights")?;
    let mut loads = foldhash::HashMap::default();
    let (mut depths, mut total) = (Vec::<u32>::new(), Load::default());
    for placement in placements {
        let depth = placement.parent.map_or(0, |parent| depths[parent.0]) + 1;
        check(depth, MAX_NESTING, "nested placements")?;
        depths.push(depth);
        let Placement { name, transform, .. } = placement;
        ensure!(transform.is_finite(), "the transform of `{name}` is not finite");
        let Some(model) = placement.model.as_deref() else { continue };
        let load = loads.get(&&raw const *model).copied().map_or_else(|| Load::of(model), Ok);
        let load = load.with_context(|| format!("the model `{}`", model.name))?;
        loads.insert(&raw const *model, load);
        total.triangles += load.triangles;
        total.geometries += load.geometries;
    }
    check(total.geometries, limits::GRAPH_PATHS, "placed geometries")?;
    Ok(check(total.triangles, limits::FRAME_TRIANGLES, "triangles")?)
}

/// The width and height of a picture or a texture.
pub fn size([width, height]: [u32; 2], limit: u32) -> Result<()> {
    ensure!(width.min(height) > 0, "{width}x{height} has no pixels");
    Ok(check(width.max(height), limit, "pixels a side")?)
}

/// What one instance of a model adds to a frame.
#[derive(Clone, Copy, Default)]
struct Load {
    triangles: u64,
    geometries: u64,
}

impl Load {
    fn of(model: &Model) -> Result<Self> {
        let mut load = Self::default();
        for level in &model.levels {
            let mut triangles = 0;
            for part in &level.parts {
                material(&part.material)?;
                // A back of its own is drawn as a second copy.
                let copies = match &part.material.back {
                    Back::Material(back) => material(back).map(|()| 2)?,
                    Back::AsFront | Back::Culled => 1,
                };
                mesh(&part.mesh)?;
                triangles += copies
                    * part.mesh.polygons().map(|polygon| polygon.len() as u64 - 2).sum::<u64>();
                load.geometries += part.mesh.loops.len() as u64;
            }
            load.triangles = triangles.max(load.triangles);
        }
        Ok(load)
    }
}

fn material(material: &Material) -> Result<()> {
    let Some(texture) = &material.texture else { return Ok(()) };
    size(texture.bitmap.size, limits::TEXTURE_SIDE).context("a texture")
}

fn mesh(mesh: &Mesh) -> Result<()> {
    let vertices = mesh.positions.len();
    if let Some(attribute) = mesh.uneven_attribute() {
        bail!("only some vertices have {attribute}");
    }
    check(vertices as u64, limits::GEOMETRY_ITEMS, "vertices")?;
    for (&corners, indices) in &mesh.loops {
        check(corners as u64, limits::POLYGON_CORNERS, "corners of a polygon")?;
        check((indices.len() / corners) as u64, limits::GEOMETRY_ITEMS, "polygons")?;
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices) {
            bail!("the index {index} is not one of the {vertices} vertices");
        }
    }
    Ok(())
}
