//! What a frame draws, as the public API shows it to other renderers.

use anyhow::{Context, Result};
use glam::{DMat4, DVec3, Vec3};
use serde::{Serialize, Serializer};
pub use vpxm_raster::Sides;
use vpxm_raster::{self as raster, Filter, ScreenDoor};

use crate::scene::{DrawSource, Frame, Slot};

/// Everything that decides a frame's picture. It borrows meshes and textures from the [`Frame`].
/// It serialises as in `vpxm draws`, but without its draws.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct DrawList<'a> {
    /// The view and the picture's size.
    pub camera: Camera,
    /// The colour where nothing is drawn.
    pub background: [f32; 3],
    /// In drawing order: at equal depth, the later draw wins.
    #[serde(skip)]
    pub draws: Vec<Draw<'a>>,
    /// `None` means that the lighting is 1 everywhere.
    pub lighting: Option<Lighting>,
    /// `None` for no fog.
    pub fog: Option<Fog>,
    /// As [`Frame::frame_rate`]. Scrolling has been applied, so a renderer needs it only for playback.
    pub frame_rate: f64,
    /// Where the capture's record that ends the frame begins, unless a decoder left that out.
    pub offset: Option<u64>,
}

/// A perspective camera and its viewport.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Camera {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Takes a world point to `(x * depth, y * depth, depth, 1)`, where x and y are in pixels right
    /// of and below the picture's centre.
    pub matrix: [[f64; 4]; 4],
    /// In world space.
    pub eye: [f64; 3],
    /// The least depth that is drawn.
    pub near: f32,
    /// The greatest depth that is drawn. May be infinite.
    pub far: f32,
}

/// One mesh, in one place, with one material. It serialises as in `vpxm draws`, but without its pose.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Draw<'a> {
    /// The same from frame to frame, for as long as its nodes and their links last.
    #[serde(skip)]
    pub id: DrawId,
    /// The name of its geometry node, as `vpxm pick` and blame give it.
    pub geometry: u32,
    /// In model space.
    pub mesh: Mesh<'a>,
    /// From model space to world space.
    #[serde(skip)]
    pub world: [[f64; 4]; 4],
    /// Which sides of its triangles are drawn.
    pub sides: Sides,
    /// How its surface looks.
    #[serde(flatten)]
    pub material: Material<'a>,
    /// That of its geogroup, or else of its geometry. May be empty.
    pub label: &'a str,
    /// The labels of the nodes above its geogroup, as in `mech 2/left arm`.
    pub path: String,
    /// Where the capture's record behind its vertices begins.
    pub geometry_offset: Option<u64>,
    /// The same for its material.
    pub material_offset: Option<u64>,
    /// The same for the nearest matrix that places it.
    #[serde(skip)]
    pub pose_offset: Option<u64>,
}

/// A key for what a renderer keeps about a draw. A later draw may reuse that of a deleted one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DrawId(Vec<Slot>, Slot, Sides);

/// Indexed triangles. An attribute is there for all of the vertices or for none.
///
/// The methods that take an index panic unless it is below [`Self::vertex_count`].
#[derive(Clone, Copy)]
pub struct Mesh<'a>(&'a raster::Mesh);

/// How a surface looks.
#[derive(Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Material<'a> {
    /// Multiplied by the lighting.
    pub diffuse: [f32; 3],
    /// Added after the lighting.
    pub emissive: [f32; 3],
    /// Whether the lighting is 1, whatever lights there are.
    pub unlit: bool,
    /// Whether fog leaves it alone.
    pub fog_immune: bool,
    /// The share of samples that it covers, in sixteenths. There is no blending: see [`Self::screen_door`].
    pub opacity: f32,
    /// `None` also where the mesh has no texture coordinates.
    pub texture: Option<Texture<'a>>,
}

/// A bitmap, and how it is sampled.
#[derive(Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Texture<'a> {
    /// In texels.
    #[serde(skip)]
    pub width: u32,
    /// In texels.
    #[serde(skip)]
    pub height: u32,
    /// RGBA with red in the low byte. Row 0 is at v = 0.
    #[serde(skip)]
    pub texels: &'a [u32],
    /// Of the size and the texels, so that a renderer can upload each bitmap once.
    #[serde(rename = "bitmap", serialize_with = "hex")]
    pub hash: u128,
    /// Added to every texture coordinate.
    pub offset: [f32; 2],
    /// Whether samples with less than half alpha are left out.
    pub cutout: bool,
    /// Whether to take the nearest texel. Otherwise the filter is bilinear.
    pub point_sampled: bool,
    /// Whether the bilinear filter reads the nearest mipmap level. Otherwise it reads the full-size bitmap.
    pub mipmaps: bool,
    /// Whether u and v stop at the edge instead of wrapping.
    pub clamp: [bool; 2],
}

/// A vertex's lighting is `ambient` plus each light's colour times the cosine, clamped to 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lighting {
    /// Falls on every surface.
    pub ambient: [f64; 3],
    /// All are directional.
    pub lights: Vec<Light>,
}

/// A directional light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Light {
    /// May exceed 1.
    pub colour: [f64; 3],
    /// A unit vector in world space, pointing at the light.
    pub towards: [f64; 3],
}

/// Fog that is linear in depth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fog {
    /// The depth at which it begins.
    pub start: f32,
    /// The depth at which only its colour is left. Beyond `start`.
    pub end: f32,
    /// What surfaces fade to.
    pub colour: [f32; 3],
}

impl Frame {
    /// What this frame draws. Fails if it is past a limit, or lacks the view that was named.
    pub fn draws(&self) -> Result<DrawList<'_>> {
        let list = self.aimed_draw_list().with_context(|| format!("frame {}", self.number))?;
        let (scene, paths) = (&list.scene, self.paths(&list.sources));
        let draws = scene.draws.iter().zip(&list.sources).zip(paths);
        let draws =
            draws.map(|((draw, &DrawSource { geometry, geogroup, material, .. }), path)| {
                let sides = draw.sides;
                let node = &self.nodes[geometry];
                let label = self.nodes[geogroup].label.as_deref().or(node.label.as_deref());
                let vertices = node.uploads.as_ref().and_then(|it| it.vertices.as_ref()?.offset);
                Draw {
                    label: label.unwrap_or_default(),
                    path: self.labels(&path[..path.len() - 1]),
                    geometry_offset: vertices.map(|it| it.0),
                    material_offset: material.and_then(|it| self.nodes[it].flushed).map(|it| it.0),
                    pose_offset: self.pose_record(&path).map(|it| it.0),
                    id: DrawId(path, geometry, sides),
                    geometry: node.name.0,
                    mesh: Mesh(draw.mesh),
                    world: DMat4::from(scene.placements[draw.placement as usize])
                        .to_cols_array_2d(),
                    material: Material::of(draw),
                    sides,
                }
            });
        let raster::Projection { width, height, matrix, eye, near, far } = scene.projection;
        let matrix = DMat4::from(matrix).to_cols_array_2d();
        let light =
            |it: &raster::Light| Light { colour: it.colour.into(), towards: it.towards.into() };
        Ok(DrawList {
            camera: Camera { width, height, matrix, eye: eye.into(), near, far },
            background: scene.background,
            draws: draws.collect(),
            lighting: scene.lighting.as_ref().map(|it| Lighting {
                ambient: it.ambient.into(),
                lights: it.lights.iter().map(light).collect(),
            }),
            fog: scene.fog.map(|it| Fog { start: it.start, end: it.end, colour: it.colour }),
            frame_rate: self.frame_rate(),
            offset: self.commit_record().map(|it| it.0),
        })
    }
}

impl Camera {
    /// A world point's x and y, in pixels from the picture's top left corner, and its depth.
    /// Pixel centres lie at halves. Clip to [`Self::near`] first.
    pub fn project(&self, point: [f64; 3]) -> [f64; 3] {
        let DVec3 { x, y, z } =
            DMat4::from_cols_array_2d(&self.matrix).transform_point3(point.into());
        [x / z + f64::from(self.width) / 2.0, y / z + f64::from(self.height) / 2.0, z]
    }
}

impl Draw<'_> {
    /// Where one of the mesh's vertices lies in world space.
    pub fn world_position(&self, index: u32) -> [f64; 3] {
        let position = Vec3::from(self.mesh.position(index)).into();
        DMat4::from_cols_array_2d(&self.world).transform_point3(position).into()
    }
}

impl<'a> Mesh<'a> {
    /// Some vertices may belong to no triangle.
    pub fn vertex_count(self) -> u32 {
        self.0.vertices().count() as u32
    }

    /// The vertex indices of each triangle, in drawing order. Polygons are already triangulated, and
    /// those with a bad index or a vertex that is not finite are left out.
    pub fn triangles(self) -> impl Iterator<Item = [u32; 3]> + 'a {
        self.0.triangles().map(raster::Triangle::front_corners)
    }

    /// In model space.
    pub fn position(self, index: u32) -> [f32; 3] {
        self.0.vertices().position(index)
    }

    /// In model space, and of any length. Without one, a triangle is lit by its own plane.
    pub fn normal(self, index: u32) -> Option<[f32; 3]> {
        Some(self.0.vertices().attribute(index, self.0.vertices().normal?))
    }

    /// The texture coordinate.
    pub fn uv(self, index: u32) -> Option<[f32; 2]> {
        Some(self.0.vertices().attribute(index, self.0.vertices().uv?))
    }

    /// The vertex colour.
    pub fn colour(self, index: u32) -> Option<[f32; 3]> {
        Some(self.0.vertices().attribute(index, self.0.vertices().colour?))
    }

    /// Whether the vertices have colours.
    pub fn has_colours(self) -> bool {
        self.0.vertices().colour.is_some()
    }

    /// Of all the data, so that a renderer can upload each mesh once.
    pub fn hash(self) -> u128 {
        self.0.content_hash()
    }

    #[doc(hidden)]
    pub fn as_sent(self) -> &'a raster::Mesh {
        self.0
    }
}

/// As its hash.
impl Serialize for Mesh<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        hex(&self.hash(), serializer)
    }
}

fn hex<S: Serializer>(hash: &u128, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{hash:032x}"))
}

impl<'a> Material<'a> {
    fn of(draw: &raster::Draw<'a>) -> Self {
        let raster::Paint { diffuse, emissive, unlit, fog_immune, opacity, .. } = draw.paint;
        let texture = draw.mapping().map(|mapping| {
            let raster::Mapping { texture, offset, cutout, filter, clamp } = mapping;
            let (point_sampled, mipmaps) = (filter == Filter::Nearest, filter != Filter::Bilinear);
            let (width, height) = (texture.width(), texture.height());
            let (texels, hash) = (texture.texels(), texture.content_hash());
            Texture { width, height, texels, hash, offset, cutout, point_sampled, mipmaps, clamp }
        });
        Self { diffuse, emissive, unlit, fog_immune, opacity: opacity.share(), texture }
    }

    /// Which samples it covers: bit `4 * (row % 4) + column % 4`, counting samples from the top left.
    pub fn screen_door(&self) -> u16 {
        let door = ScreenDoor::new(self.opacity);
        (0..16).map(|bit| u16::from(door.keeps(bit % 4, bit / 4)) << bit).sum()
    }
}

/// A colour as bytes in linear light, rounded as vpxm rounds it.
pub fn to_bytes(colour: [f32; 3]) -> [u8; 3] {
    raster::to_bytes(colour)
}
