//! Wavefront OBJ.
//!
//! The OBJ crates give no line numbers and drop what they do not understand, so none is used.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use foldhash::HashMap;
use glam::{Vec2, Vec3};
use vpxm_bake::{Material, Mesh, Part};

use super::colour;
use super::loader::Loader;
use super::mtl::{Libraries, comment_start};
use super::text::{self, Place, quoted};

/// What faces refer to. An unpainted vertex has a colour of NaN.
#[derive(Default)]
struct Pools {
    vertices: Vec<(Vec3, Vec3)>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
}

/// The numbers, from 1, of a vertex, a texture coordinate and a normal. 0 is none.
type FaceCorner = [usize; 3];

/// A run of faces with one material. They are resolved last, as a face may come before its vertices.
#[derive(Default)]
struct FaceGroup<'a> {
    material: Option<(Place<'a>, &'a str)>,
    corners: Vec<FaceCorner>,
    /// Each face's line, and how many corners it has.
    faces: Vec<(usize, usize)>,
}

pub fn read_model(loader: &mut Loader, file: &Path) -> Result<Vec<Part>> {
    let source = loader.text(file)?;
    let (mut pools, mut libraries) = (Pools::default(), Libraries::default());
    let mut groups = vec![FaceGroup::default()];
    let mut statements = text::statements(&source, comment_start);
    while let Some((line, keyword, rest)) = statements.next() {
        let (place, group) = (Place { file, line }, groups.last_mut().expect("there is one"));
        // A final backslash carries a statement on to the next line.
        let mut words = Cow::Borrowed(rest);
        while words.ends_with('\\') {
            let (_, first, others) = statements.next().unwrap_or_default();
            words.to_mut().pop();
            words.to_mut().extend([" ", first, if others.is_empty() { "" } else { " " }, others]);
        }
        let material = group.material;
        match keyword.to_ascii_lowercase().as_str() {
            kind @ ("v" | "vt" | "vn") => pools.add(kind, &words).map_err(|it| place.error(it))?,
            "f" => {
                let before = group.corners.len();
                for word in words.split_whitespace() {
                    let fault = || place.error("expected corners such as `1`, `1/2` or `1/2/3`");
                    group.corners.push(pools.corner(word).ok_or_else(fault)?);
                }
                group.faces.push((line, group.corners.len() - before));
            }
            "o" | "g" => groups.push(FaceGroup { material, ..FaceGroup::default() }),
            "usemtl" if material.is_some_and(|(_, name)| name == rest) => {}
            "usemtl" => {
                groups.push(FaceGroup { material: Some((place, rest)), ..FaceGroup::default() })
            }
            "mtllib" => libraries.add(loader, place, rest)?,
            // Smoothing groups only matter to a program that makes up normals.
            "s" => {}
            _ => loader.warnings.unsupported(place, format_args!("OBJ {}", quoted(keyword))),
        }
    }

    // Grey would dim the vertex colours of a part that has no material.
    let white = Material::plain("vertex colours", Vec3::ONE);
    let mut parts = Vec::new();
    for group in groups.iter().filter(|group| !group.faces.is_empty()) {
        let mesh = pools.mesh(loader, file, group)?;
        let material = match group.material {
            Some((place, name)) => libraries.material(loader, place, name)?,
            None if mesh.colours.is_empty() => loader.default_material.clone(),
            None => white.clone(),
        };
        parts.push(Part { material, mesh });
    }
    make_colours_linear(loader, file, &mut parts);
    Ok(parts)
}

impl Pools {
    fn add(&mut self, kind: &str, words: &str) -> Result<(), &'static str> {
        let numbers: Result<Vec<f32>, _> = words.split_whitespace().map(str::parse).collect();
        match (kind, &numbers.unwrap_or_default()[..]) {
            ("v", &[x, y, z]) => self.vertices.push((Vec3::new(x, y, z), Vec3::NAN)),
            ("v", &[x, y, z, w]) => self.vertices.push((Vec3::new(x, y, z) / w, Vec3::NAN)),
            // Some scanners add an alpha.
            ("v", &[x, y, z, r, g, b] | &[x, y, z, r, g, b, _]) => {
                self.vertices.push((Vec3::new(x, y, z), Vec3::new(r, g, b)))
            }
            ("v", _) => Err("expected `v x y z` or `v x y z r g b`, with numbers such as 1.5")?,
            ("vt", &[u]) => self.uvs.push(Vec2::new(u, 0.0)),
            ("vt", &[u, v, ..]) => self.uvs.push(Vec2::new(u, v)),
            ("vt", _) => Err("expected `vt u v`, with numbers such as 0.5")?,
            (_, &[x, y, z, ..]) => self.normals.push(Vec3::new(x, y, z)),
            _ => Err("expected `vn x y z`, with numbers such as 0.5")?,
        }
        Ok(())
    }

    /// A negative number counts back from the latest.
    fn corner(&self, word: &str) -> Option<FaceCorner> {
        let (mut corner, counts) =
            ([0; 3], [self.vertices.len(), self.uvs.len(), self.normals.len()]);
        for (at, number) in word.split('/').enumerate().filter(|(_, it)| !it.is_empty()) {
            let number: isize = number.parse().ok()?;
            let latest = counts.get(at)?.checked_add_signed(number);
            corner[at] = number.try_into().unwrap_or(latest.map_or(usize::MAX, |index| index + 1));
        }
        Some(corner)
    }

    fn mesh(&self, loader: &mut Loader, file: &Path, group: &FaceGroup) -> Result<Mesh> {
        let (mut mesh, mut indices, mut polygon) =
            (Mesh::default(), HashMap::default(), Vec::new());
        let mut corners = group.corners.iter();
        for &(line, count) in &group.faces {
            polygon.clear();
            for &corner in corners.by_ref().take(count) {
                let next = mesh.positions.len() as u32;
                polygon.push(*indices.entry(corner).or_insert(next));
                if polygon.last() == Some(&next) {
                    let fault =
                        |what| Place { file, line }.error(format_args!("the face names a {what}"));
                    self.add_vertex(&mut mesh, corner).map_err(fault)?;
                }
            }
            if count < 3 {
                loader.warnings.unsupported(Place { file, line }, "faces with under three corners");
            }
            mesh.add_polygon(&polygon);
        }
        if mesh.colours.iter().all(|colour| colour.is_nan()) {
            mesh.colours = Vec::new();
        }
        let mut is_partial = |length, what| {
            let is_partial = length != 0 && length != indices.len();
            let what = format_args!("{what} on only some faces of a group");
            is_partial.then(|| loader.warnings.unsupported(file.display(), what)).is_some()
        };
        if is_partial(mesh.normals.len(), "normals") {
            mesh.normals.clear();
        }
        if is_partial(mesh.uvs.len(), "UVs") {
            mesh.uvs.clear();
        }
        Ok(mesh)
    }

    fn add_vertex(
        &self,
        mesh: &mut Mesh,
        [vertex, uv, normal]: FaceCorner,
    ) -> Result<(), &'static str> {
        /// Exporters number attributes that they did not write at all.
        fn optional<T: Copy>(
            pool: &[T],
            number: usize,
            fault: &'static str,
        ) -> Result<Option<T>, &'static str> {
            let index = number.checked_sub(1).filter(|_| !pool.is_empty());
            index.map(|index| pool.get(index).copied().ok_or(fault)).transpose()
        }
        let vertex = self.vertices.get(vertex.wrapping_sub(1));
        let &(position, colour) = vertex.ok_or("vertex that is not there")?;
        let uv = optional(&self.uvs, uv, "texture coordinate that is not there")?;
        let normal = optional(&self.normals, normal, "normal that is not there")?;
        let is_finite = position.is_finite()
            && (colour.is_finite() || colour.is_nan())
            && uv.is_none_or(Vec2::is_finite)
            && normal.is_none_or(Vec3::is_finite);
        mesh.positions.push(position);
        mesh.colours.push(colour);
        mesh.uvs.extend(uv);
        mesh.normals.extend(normal);
        is_finite.then_some(()).ok_or("value that is not a finite number")
    }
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
