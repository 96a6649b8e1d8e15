//! The factors of a surface's colour at a pixel.
//!
//! The rasterizer measures each: it draws the one polygon into one pixel, with all other factors set to 1.
//! So they cannot disagree with its shading, and have its 8 bits of precision.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DVec3};
use serde::Serialize;
use vpxm_raster::{
    Draw, Fog, Gamma, Hit, Mapping, Mesh, Paint, Polygons, Projection, RenderScene, Renderer,
    Sides, Supersampling, Vertices,
};

const WHITE: [f32; 3] = [1.0; 3];

/// Colour = texel x (emissive + diffuse x vertex colour x light), then fog. All are linear, and one that is absent is 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Factors {
    pub texel: Option<[f32; 3]>,
    pub emissive: [f32; 3],
    pub diffuse: [f32; 3],
    pub vertex_colour: Option<[f32; 3]>,
    pub light: Option<[f32; 3]>,
    pub fog: Option<FogFactor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FogFactor {
    pub colour: [f32; 3],
    /// How much of the colour is the fog's.
    pub share: f32,
}

impl Factors {
    /// At the first of `points`, in pixels, that the polygon covers.
    pub(super) fn measure(
        renderer: &mut Renderer,
        scene: &RenderScene<'_>,
        hit: Hit,
        points: [[f64; 2]; 2],
    ) -> Option<Self> {
        let Draw { mesh, placement, paint, .. } = scene.draws[hit.draw];
        let (vertices, polygons) = one_polygon(mesh, hit.polygon);
        let colourless = Mesh::new(Vertices { colour: None, ..vertices.clone() }, polygons.clone());
        let coloured = vertices.colour.map(|_| Mesh::new(vertices, polygons));
        let placement = scene.placements[placement as usize];
        let white = Paint::plain(WHITE);

        let mut shade = |projection, mesh: &Mesh, paint: Paint<'_>, lighting, fog| {
            let draws = vec![Draw { mesh, placement: 0, paint, sides: Sides::Both }];
            let (background, placements) = ([0.0; 3], vec![placement]);
            let probe = RenderScene { projection, background, draws, placements, lighting, fog };
            let mut pixel = [0; 3];
            renderer.render(&probe, Supersampling::One, Gamma::Linear, &mut pixel);
            pixel.map(|level| (f32::from(level) / 0.255).round() / 1000.0)
        };
        let mut projections = points.into_iter().map(|point| one_pixel(scene.projection, point));
        let at = projections.find(|&at| shade(at, &colourless, white, None, None) == WHITE)?;

        let mapping = scene.draws[hit.draw].mapping().map(|it| Mapping { cutout: false, ..it });
        let lighting = scene.lighting.clone().filter(|_| !paint.unlit);
        Some(Self {
            texel: mapping.map(|_| shade(at, &colourless, Paint { mapping, ..white }, None, None)),
            emissive: paint.emissive,
            diffuse: paint.diffuse,
            vertex_colour: coloured.map(|mesh| shade(at, &mesh, white, None, None)),
            light: lighting.map(|lighting| shade(at, &colourless, white, Some(lighting), None)),
            fog: scene.fog.filter(|_| !paint.fog_immune).map(|fog| {
                let (black, white_fog) = (Paint::plain([0.0; 3]), Fog { colour: WHITE, ..fog });
                let [share, ..] = shade(at, &colourless, black, None, Some(white_fog));
                FogFactor { colour: fog.colour, share }
            }),
        })
    }
}

/// A polygon with only the vertices that it uses. An index that is out of range stays so.
fn one_polygon(mesh: &Mesh, polygon: u32) -> (Vertices, Polygons) {
    let (all, &Polygons { ref indices, length, topology }) = (mesh.vertices(), mesh.polygons());
    let (mut floats, mut numbers) = (Vec::new(), BTreeMap::new());
    let renumber = |&index: &u32| {
        let Some(vertex) = all.floats.chunks_exact(all.stride).nth(index as usize) else {
            return u32::MAX;
        };
        *numbers.entry(index).or_insert_with(|| {
            floats.extend_from_slice(vertex);
            (floats.len() / all.stride - 1) as u32
        })
    };
    let indices = indices[polygon as usize * length..][..length].iter().map(renumber).collect();
    (Vertices { floats, ..*all }, Polygons { indices, length, topology })
}

/// The same camera, with a viewport of one pixel whose centre is at `[x, y]`.
fn one_pixel(projection: Projection, [x, y]: [f64; 2]) -> Projection {
    let [left, up] =
        [f64::from(projection.width) / 2.0 - x, f64::from(projection.height) / 2.0 - y];
    let shift =
        DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::Y, DVec3::new(left, up, 1.0)));
    Projection { width: 1, height: 1, matrix: shift * projection.matrix, ..projection }
}
