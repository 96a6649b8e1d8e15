//! `.mesh.xml` models.

use std::path::Path;

use anyhow::Result;
use glam::Vec2;
use vpxm_bake::{Mesh, Part};

use super::material::Scripts;
use super::xml::{Element, XmlFile};
use crate::colour;
use crate::loader::Loader;

pub fn read_model(loader: &mut Loader, library: &mut Scripts, path: &Path) -> Result<Vec<Part>> {
    let source = loader.text(path)?;
    let file = XmlFile::parse(path, &source)?;
    let root = file.root("mesh")?;
    let shared = root.child(&["sharedgeometry"]).map(vertices).transpose()?.unwrap_or_default();
    let mut parts = Vec::new();
    for child in root.children() {
        match child.name().as_str() {
            "submeshes" => {
                for submesh in child.all("submesh") {
                    parts.extend(part(loader, library, submesh, &shared)?);
                }
            }
            "sharedgeometry" | "submeshnames" => {}
            _ => loader.warnings.unsupported(child.place(), child),
        }
    }
    let colours = parts.iter_mut().flat_map(|part| &mut part.mesh.colours);
    colour::normalise(colours, path, &mut loader.warnings);
    Ok(parts)
}

/// A geometry may spread its attributes over several buffers.
fn vertices(geometry: Element) -> Result<Mesh> {
    let mut mesh = Mesh::default();
    for buffer in geometry.all("vertexbuffer") {
        let wants_uvs = mesh.uvs.is_empty();
        for vertex in buffer.all("vertex") {
            let child = |name| vertex.child(&[name]);
            mesh.positions.extend(child("position").map(Element::vector).transpose()?);
            mesh.normals.extend(child("normal").map(Element::vector).transpose()?);
            mesh.colours.extend(child("colour_diffuse").map(Element::colour).transpose()?);
            if let Some(uv) = child("texcoord").filter(|_| wants_uvs) {
                // OGRE's v runs down the image.
                mesh.uvs.push(Vec2::new(uv.number("u")?, 1.0 - uv.number_or(&["v"], 0.0)?));
            }
        }
    }
    match mesh.uneven_attribute() {
        Some(attribute) => Err(geometry.error(format_args!("only some vertices have {attribute}"))),
        None => Ok(mesh),
    }
}

fn part(
    loader: &mut Loader,
    library: &mut Scripts,
    submesh: Element,
    shared: &Mesh,
) -> Result<Option<Part>> {
    let own = submesh.child(&["geometry"]).filter(|_| !submesh.says("usesharedvertices", "true"));
    let own = own.map(vertices).transpose()?;
    let pool = own.as_ref().unwrap_or(shared);
    let operation = submesh.attribute("operationtype").unwrap_or("triangle_list");
    // The two corners that a further vertex makes a triangle with.
    let carried: Option<fn([u32; 3]) -> [u32; 2]> = match operation {
        "triangle_list" => None,
        "triangle_strip" => Some(|[_, b, c]| [b, c]),
        "triangle_fan" => Some(|[a, _, c]| [a, c]),
        other => {
            loader.warnings.unsupported(submesh.place(), format_args!("submeshes of type {other}"));
            return Ok(None);
        }
    };
    let mut triangles: Vec<[u32; 3]> = Vec::new();
    for face in submesh.all("faces").flat_map(|faces| faces.all("face")) {
        let index = |name| face.index(name, pool.positions.len());
        let triangle = match carried.zip(triangles.last()).map(|(carried, last)| carried(*last)) {
            Some([a, b]) if face.attribute("v2").is_none() => [a, b, index("v1")?],
            _ => [index("v1")?, index("v2")?, index("v3")?],
        };
        triangles.push(triangle);
    }
    let material = match submesh.attribute("material").filter(|name| !name.is_empty()) {
        Some(name) => library.named(loader, submesh.place(), name)?,
        None => loader.default_material.clone(),
    };
    Ok(Some(Part { material, mesh: pool.subset(3, triangles.as_flattened()) }))
}
