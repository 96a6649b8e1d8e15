//! Ground tiles in three levels of detail. A triangle that spans land classes is cut along their borders.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3, Vec2, Vec3};
use vpxm::bake::{Description, Level, Material, Mesh, Model, Part, Placement};

use super::land::{CELLS, LandClass, Valley};
use super::textures::{Bitmaps, hex};

const TILE_CELLS: usize = 8;
/// Each level's step through the height map, and the distances at which it is drawn.
const LEVELS: [(usize, std::ops::Range<f32>); 3] =
    [(1, 0.0..750.0), (2, 750.0..1100.0), (4, 1100.0..f32::MAX)];
/// A curtain this deep round each tile hides the gaps between neighbours at different levels.
const SKIRT: f32 = 45.0;

/// Each land class's material, and the side of one repeat of its texture.
pub type Ground = [(Arc<Material>, f32); LandClass::ALL.len()];

pub fn materials(bitmaps: &Bitmaps) -> Ground {
    LandClass::ALL.map(|class| {
        let (name, tint, bitmap, repeat) = match class {
            LandClass::Dust => ("dust", 0xd8a470, &bitmaps.soil, 32.0),
            LandClass::Paving => ("paving", 0xa09890, &bitmaps.slabs, 32.0),
            LandClass::Scrub => ("scrub", 0xa89c54, &bitmaps.turf, 32.0),
            LandClass::Forest => ("forest floor", 0x68783c, &bitmaps.turf, 32.0),
            LandClass::Rock => ("rock", 0x985838, &bitmaps.rock, 160.0),
            LandClass::Scree => ("scree", 0x9c7054, &bitmaps.soil, 160.0),
        };
        (Material::textured(name, hex(tint), bitmap), repeat)
    })
}

/// A corner of the height map: its column and row.
type Corner = [usize; 2];

/// The triangles that cover `cells` by `cells` from a corner, `step` cells at a time.
pub fn triangles(
    [left, top]: Corner,
    cells: usize,
    step: usize,
) -> impl Iterator<Item = [Corner; 3]> {
    let starts = move |from: usize| (from..from + cells).step_by(step);
    starts(top).flat_map(move |row| {
        starts(left).flat_map(move |column| {
            let (near, far) = ([column, row], [column + step, row + step]);
            [[near, [column, row + step], far], [near, far, [column + step, row]]]
        })
    })
}

pub fn lay(scene: &mut Description, valley: &Valley, ground: &Ground) {
    let starts = || (0..CELLS).step_by(TILE_CELLS);
    for [left, top] in starts().flat_map(|top| starts().map(move |left| [left, top])) {
        let centre = valley.corner(left + TILE_CELLS / 2, top + TILE_CELLS / 2);
        let levels = LEVELS.map(|(step, range)| {
            let mut tile = Tile { valley, ground, centre, meshes: BTreeMap::new() };
            for corners in triangles([left, top], TILE_CELLS, step) {
                tile.add(corners);
            }
            let part =
                |(class, (mesh, _))| Part { material: ground[class as usize].0.clone(), mesh };
            Level { range, parts: tile.meshes.into_iter().map(part).collect() }
        });
        let name = format!("tile {},{}", left / TILE_CELLS, top / TILE_CELLS);
        let model = Arc::new(Model { name, levels: levels.into() });
        scene.place(Placement::of(&model, Affine3::from_translation(centre)));
    }
}

#[derive(Clone, Copy)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
}

impl Vertex {
    fn towards(self, other: Self, share: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, share),
            normal: self.normal.lerp(other.normal, share),
        }
    }
}

struct Tile<'a> {
    valley: &'a Valley,
    ground: &'a Ground,
    centre: Vec3,
    /// Each class's mesh, and the index of each position in it.
    meshes: BTreeMap<LandClass, (Mesh, BTreeMap<[u32; 3], u32>)>,
}

impl Tile<'_> {
    fn vertex(&self, [column, row]: Corner) -> Vertex {
        Vertex {
            position: self.valley.corner(column, row),
            normal: self.valley.normal(column, row),
        }
    }

    fn add(&mut self, corners: [Corner; 3]) {
        let vertices = corners.map(|corner| self.vertex(corner));
        let classes = vertices.map(|vertex| self.valley.class_at(vertex.position));
        // The outline of each class's piece, gathered on one walk round the triangle.
        let mut pieces: BTreeMap<LandClass, Vec<Vertex>> = BTreeMap::new();
        let is_junction =
            classes[0] != classes[1] && classes[1] != classes[2] && classes[2] != classes[0];
        let middle = vertices[0].towards(vertices[1], 0.5).towards(vertices[2], 1.0 / 3.0);
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            pieces.entry(classes[from]).or_default().push(vertices[from]);
            if classes[from] != classes[to] {
                let border =
                    self.border(corners[from].min(corners[to]), corners[from].max(corners[to]));
                let outline = pieces.entry(classes[from]).or_default();
                outline.push(border);
                outline.extend(is_junction.then_some(middle));
                pieces.entry(classes[to]).or_default().push(border);
            }
            let on_rim = |axis: usize| {
                corners[from][axis] == corners[to][axis]
                    && corners[from][axis].is_multiple_of(TILE_CELLS)
            };
            if on_rim(0) || on_rim(1) {
                let [a, b] = [vertices[from], vertices[to]];
                let below =
                    |top: Vertex| Vertex { position: top.position - Vec3::Y * SKIRT, ..top };
                self.fill(classes[from], &[a, b, below(b), below(a)]);
            }
        }
        pieces.iter().for_each(|(&class, outline)| self.fill(class, outline));
    }

    /// Where the class changes along an edge. Both of the edge's triangles ask in the same order.
    fn border(&self, from: Corner, to: Corner) -> Vertex {
        let (mut inside, mut outside) = (self.vertex(from), self.vertex(to));
        let class = self.valley.class_at(inside.position);
        for _ in 0..3 {
            let middle = inside.towards(outside, 0.5);
            *(if self.valley.class_at(middle.position) == class {
                &mut inside
            } else {
                &mut outside
            }) = middle;
        }
        inside.towards(outside, 0.5)
    }

    /// Adds a convex outline as triangles, so that each class needs only one geometry.
    fn fill(&mut self, class: LandClass, outline: &[Vertex]) {
        let (mesh, known) = self.meshes.entry(class).or_default();
        let mut index = |vertex: &Vertex| {
            let local = vertex.position - self.centre;
            *known.entry(local.to_array().map(f32::to_bits)).or_insert_with(|| {
                mesh.positions.push(local);
                mesh.normals.push(vertex.normal.normalize());
                mesh.uvs.push(Vec2::new(local.x, local.z) / self.ground[class as usize].1);
                mesh.colours.push(Vec3::splat(self.valley.shade(vertex.position)));
                mesh.positions.len() as u32 - 1
            })
        };
        let indices: Vec<u32> = outline.iter().map(&mut index).collect();
        indices[1..].array_windows().for_each(|&[b, c]| mesh.add_polygon(&[indices[0], b, c]));
    }
}
