//! Wavefront OBJ.
//!
//! tobj reads the geometry. It knows no line numbers and drops what it does not understand, so a
//! first pass here takes the statements about materials and notes the rest.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use glam::{Vec2, Vec3};
use tobj::LoadError;
use vpxm_bake::{Material, Mesh, Part};
use vpxm_base::files::line_at;

use super::colour;
use super::loader::Loader;
use super::mtl::{Libraries, comment_start};
use super::text::{self, Place, quoted};

pub fn read_model(loader: &mut Loader, file: &Path) -> Result<Vec<Part>> {
    let (geometry, materials) = split_off_materials(loader, file)?;
    let geometry = with_colours_throughout(geometry);
    let numbered = |_: &Path| {
        let names = (0..materials.len()).map(|index| (index.to_string(), index));
        Ok((vec![tobj::Material::default(); materials.len()], names.collect()))
    };
    let options = tobj::LoadOptions { single_index: true, ..Default::default() };
    let mut unread = geometry.as_bytes();
    let (models, _) = tobj::load_obj_buf(&mut unread, &options, numbered).map_err(|error| {
        // The first line is our own.
        let line = line_at(&geometry, geometry.len() - unread.len() - 1) - 1;
        Place { file, line }.error(explain(error))
    })?;

    // Grey would dim the vertex colours of a part that has no material.
    let white = Material::plain("vertex colours", Vec3::ONE);
    let mut parts = Vec::new();
    for tobj::Model { mesh, name } in models {
        let mut numbers = mesh.positions.iter().chain(&mesh.normals).chain(&mesh.texcoords);
        if numbers.any(|number| !number.is_finite())
            || mesh.vertex_color.iter().any(|channel| channel.is_infinite())
        {
            bail!("{}: {} has a vertex that is not a finite number", file.display(), quoted(&name));
        }
        let converted = convert(loader, file, &mesh);
        let plain = if converted.colours.is_empty() { &loader.default_material } else { &white };
        let material = mesh.material_id.map_or(plain, |id| &materials[id]).clone();
        parts.push(Part { material, mesh: converted });
    }
    make_colours_linear(loader, file, &mut parts);
    Ok(parts)
}

/// Blender writes colours only for the objects that are painted, but tobj needs them on all vertices
/// or none. The others get NaN here. An alpha, which some scanners add, is dropped.
fn with_colours_throughout(geometry: String) -> String {
    let numbers = |line| Some(str::strip_prefix(line, "v ")?.split_whitespace().count());
    if geometry.lines().filter_map(numbers).all(|count| count < 6) {
        return geometry;
    }
    let mut painted = String::with_capacity(geometry.len());
    for line in geometry.lines() {
        match numbers(line) {
            Some(3) => painted.extend([line, " NaN NaN NaN"]),
            Some(7) => painted += line.trim_end_matches(|it: char| !it.is_whitespace()),
            _ => painted += line,
        }
        painted.push('\n');
    }
    painted
}

/// Vertex colours are written as a screen shows them, like an image's. An unpainted vertex is white.
fn make_colours_linear(loader: &mut Loader, file: &Path, parts: &mut [Part]) {
    let mut colours: Vec<_> = parts.iter_mut().flat_map(|part| &mut part.mesh.colours).collect();
    let painted = colours.iter_mut().map(|colour| &mut **colour).filter(|it| !it.is_nan());
    colour::normalise(painted, file, &mut loader.warnings);
    for colour in colours {
        let linear = |channel: f32| colour::linear(channel.into()) as f32;
        *colour = if colour.is_nan() { Vec3::ONE } else { colour.map(linear) };
    }
}

/// The text that tobj is given, which has the same lines and names materials by their index; and the materials.
fn split_off_materials(loader: &mut Loader, file: &Path) -> Result<(String, Vec<Arc<Material>>)> {
    let source = loader.text(file)?;
    let mut geometry = String::with_capacity(source.len() + 16) + "mtllib numbered";
    let (mut libraries, mut uses) = (Libraries::default(), Vec::new());
    let mut indices = HashMap::new();
    let mut lines_written = 0;
    for (line, keyword, rest) in text::statements(&source, comment_start) {
        // A final backslash carries a statement on to the next line.
        if geometry.ends_with('\\') {
            geometry.pop();
            geometry.extend([" ", keyword, if rest.is_empty() { "" } else { " " }, rest]);
            continue;
        }
        geometry.extend(std::iter::repeat_n('\n', line - lines_written));
        lines_written = line;
        let place = Place { file, line };
        match keyword.to_ascii_lowercase().as_str() {
            "vt" if !rest.contains(char::is_whitespace) => write!(geometry, "vt {rest} 0")?,
            keyword @ ("v" | "vt" | "vn" | "f" | "o" | "g") => {
                geometry.extend([keyword, " ", rest])
            }
            "mtllib" => libraries.add(loader, place, rest)?,
            "usemtl" => {
                let index = *indices.entry(rest).or_insert_with(|| {
                    uses.push((place, rest));
                    uses.len() - 1
                });
                write!(geometry, "usemtl {index}")?;
            }
            // Smoothing groups only matter to a program that makes up normals.
            "s" => {}
            _ => loader.warnings.unsupported(place, format_args!("OBJ {}", quoted(keyword))),
        }
    }
    let materials = uses.into_iter().map(|(place, name)| libraries.material(loader, place, name));
    Ok((geometry, materials.collect::<Result<_>>()?))
}

fn explain(error: LoadError) -> String {
    let bad_index =
        |kind| format!("a face at or before this line names a {kind} that is not there");
    match error {
        LoadError::PositionParseError | LoadError::ColorParseError => {
            "expected `v x y z` or `v x y z r g b`, with numbers such as 1.5".into()
        }
        LoadError::NormalParseError => "expected `vn x y z`, with numbers such as 0.5".into(),
        LoadError::TexcoordParseError => "expected `vt u v`, with numbers such as 0.5".into(),
        LoadError::FaceParseError => "expected corners such as `1`, `1/2` or `1/2/3`".into(),
        LoadError::FaceVertexOutOfBounds => bad_index("vertex"),
        LoadError::FaceTexCoordOutOfBounds => bad_index("texture coordinate"),
        LoadError::FaceNormalOutOfBounds => bad_index("normal"),
        LoadError::FaceColorOutOfBounds => {
            "a vertex at or before this line has a colour that is not three numbers".into()
        }
        other => other.to_string(),
    }
}

fn convert(loader: &mut Loader, file: &Path, source: &tobj::Mesh) -> Mesh {
    let triples =
        |values: &[f32]| values.as_chunks().0.iter().copied().map(Vec3::from_array).collect();
    let mut mesh = Mesh {
        positions: triples(&source.positions),
        normals: triples(&source.normals),
        colours: triples(&source.vertex_color),
        uvs: source.texcoords.as_chunks().0.iter().copied().map(Vec2::from_array).collect(),
        ..Mesh::default()
    };
    if mesh.colours.iter().all(|colour| colour.is_nan()) {
        mesh.colours.clear();
    }
    let is_partial = |length| length != 0 && length != mesh.positions.len();
    if is_partial(mesh.normals.len()) {
        loader.warnings.unsupported(file.display(), "normals on only some faces of a group");
        mesh.normals.clear();
    }
    if is_partial(mesh.uvs.len()) {
        loader.warnings.unsupported(file.display(), "UVs on only some faces of a group");
        mesh.uvs.clear();
    }

    // tobj lists the faces' sizes only if they are not all triangles.
    let sizes = source.face_arities.iter().map(|&size| size as usize).chain(std::iter::repeat(3));
    let mut indices = source.indices.as_slice();
    for size in sizes {
        let Some(polygon) = indices.split_off(..size) else { break };
        if size < 3 {
            loader.warnings.unsupported(file.display(), "faces with under three corners");
        }
        mesh.add_polygon(polygon);
    }
    mesh
}
