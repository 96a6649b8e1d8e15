//! Reads the drawing records: our own, in which a user's decoder says what to draw.
//! `docs/decoder-records.md` has their layouts.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use glam::{DAffine3, DMat3, DVec3};
use vpxm_base::limits;
use vpxm_raster::{Light, Lighting, Mesh, Polygons, Texture, Topology, Vertices};

use super::{
    Back, Camera, Fields, MaterialFields, NodeName, NodeType, Role, Rules, TextureFields, View,
};
use crate::capture::ByteOffset;

const VERSION: u32 = 1;
/// The one view, and the parent of whatever has no group.
pub const VIEW: NodeName = NodeName(0);
/// Polygons are padded to one length. Those that are this many times the mean are cut up instead.
const MAX_PADDING: usize = 8;

/// The kinds of drawing record. That of a node is also its type.
#[derive(Clone, Copy, Debug, derive_more::Display, PartialEq, Eq)]
#[display(rename_all = "snake_case")]
pub enum DrawingKind {
    Start = 16,
    View,
    Bitmap,
    Texture,
    Material,
    Mesh,
    Group,
    Draw,
    Order,
    Free,
    Part,
    /// Text that vpxm itself adds to a decoder's output.
    Warning,
}

impl DrawingKind {
    pub(super) fn numbered(number: u32) -> Option<Self> {
        use DrawingKind::*;
        let all =
            [Start, View, Bitmap, Texture, Material, Mesh, Group, Draw, Order, Free, Part, Warning];
        all.into_iter().find(|&kind| kind as u32 == number)
    }

    pub(crate) fn role(self) -> Option<Role> {
        match self {
            Self::View => Some(Role::View),
            Self::Bitmap | Self::Texture => Some(Role::Texture),
            Self::Material => Some(Role::Material),
            Self::Mesh => Some(Role::Geometry),
            Self::Group => Some(Role::Dcs),
            Self::Draw => Some(Role::Geogroup),
            Self::Start | Self::Order | Self::Free | Self::Part | Self::Warning => None,
        }
    }
}

impl From<DrawingKind> for NodeType {
    fn from(kind: DrawingKind) -> Self {
        Self(kind as u32)
    }
}

/// All of a frame that is not a draw, at the precision that the rasterizer takes.
pub struct Stage {
    pub source: Option<ByteOffset>,
    pub matrix: DAffine3,
    pub eye: DVec3,
    pub lighting: Option<Lighting>,
    /// These two come close to `matrix`. They serve where the user moves the camera or resizes the picture.
    pub view: View,
    pub camera: Camera,
}

/// What is left to read of a record.
pub struct Body<'a>(pub &'a [u8]);

impl Body<'_> {
    fn bytes(&mut self, count: usize) -> Result<&[u8]> {
        self.0.split_off(..count).context("it is too short")
    }

    fn take<T: Pod>(&mut self) -> Result<T> {
        self.bytes(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    fn list<T: Pod>(&mut self, count: usize) -> Result<Vec<T>> {
        self.bytes(count.saturating_mul(size_of::<T>())).map(bytemuck::pod_collect_to_vec)
    }

    fn count(&mut self, limit: u32, what: &'static str) -> Result<usize> {
        let count: u32 = self.take()?;
        limits::check(count, limit, what)?;
        Ok(count as usize)
    }

    fn flags<const N: usize>(&mut self) -> Result<[bool; N]> {
        let flags: u32 = self.take()?;
        ensure!(flags >> N == 0, "its flags, {flags:#x}, have an unknown bit");
        Ok(std::array::from_fn(|bit| flags >> bit & 1 == 1))
    }

    fn choice<T: Copy>(&mut self, what: &str, choices: [T; 3]) -> Result<T> {
        let index: u32 = self.take()?;
        choices.get(index as usize).copied().with_context(|| format!("{what} cannot be {index}"))
    }

    pub fn name(&mut self) -> Result<NodeName> {
        self.take().map(NodeName)
    }

    pub fn names(&mut self) -> Result<Vec<NodeName>> {
        (0..self.0.len() / 4).map(|_| self.name()).collect()
    }

    pub fn source(&mut self) -> Result<Option<ByteOffset>> {
        Ok(self.take::<i64>()?.try_into().ok().map(ByteOffset))
    }

    pub fn matrix(&mut self) -> Result<DAffine3> {
        let rows: [[f64; 4]; 3] = self.take()?;
        let [x, y, z, translation] = [0, 1, 2, 3].map(|at| rows.map(|row| row[at]).into());
        Ok(DAffine3 { matrix3: DMat3::from_cols(x, y, z), translation })
    }

    /// Returns the frame rate.
    pub fn start(&mut self) -> Result<f64> {
        let version: u32 = self.take()?;
        ensure!(version == VERSION, "it has version {version}, and this vpxm reads {VERSION}");
        let frame_rate = self.take()?;
        ensure!(Rules::FRAME_RATES.contains(&frame_rate), "the frame rate cannot be {frame_rate}");
        Ok(frame_rate)
    }

    pub fn view(&mut self) -> Result<Stage> {
        let (source, size): (_, [u32; 2]) = (self.source()?, self.take()?);
        limits::check(size[0].max(size[1]), limits::VIEWPORT_SIDE, "pixels a side")?;
        ensure!(!size.contains(&0), "its picture has no pixels");
        let (matrix, eye) = (self.matrix()?, DVec3::from_array(self.take()?));
        let (mut view, camera) = split_projection(matrix, eye, size.map(|side| side as f32));
        [view.near, view.far] = self.take()?;
        view.background = self.take()?;
        [view.fog_start, view.fog_end] = self.take()?;
        view.fog_colour = self.take()?;
        Ok(Stage { source, matrix, eye, lighting: self.lighting()?, view, camera })
    }

    fn lighting(&mut self) -> Result<Option<Lighting>> {
        let ([is_lit], count) = (self.flags()?, self.count(limits::LIGHTS as u32, "lights")?);
        let vectors = Vec::from_iter(self.list(1 + 2 * count)?.into_iter().map(DVec3::from_array));
        ensure!(vectors.iter().all(|it| it.is_finite()), "its lighting is not finite");
        let lights = vectors[1..].as_chunks().0.iter().filter_map(|&[colour, towards]| {
            // Normalising a unit vector again could change its last bit.
            let is_unit = (towards.length_squared() - 1.0).abs() < 1e-12;
            Some(Light {
                colour,
                towards: if is_unit { towards } else { towards.try_normalize()? },
            })
        });
        Ok(is_lit.then(|| Lighting { ambient: vectors[0], lights: lights.collect() }))
    }

    pub fn label(&mut self) -> Result<Option<Arc<str>>> {
        let length: u32 = self.take()?;
        let label = String::from_utf8_lossy(self.bytes(length as usize)?);
        Ok((length > 0).then(|| label.into()))
    }

    pub fn bitmap(&mut self) -> Result<Texture> {
        let mut side = || self.count(limits::TEXTURE_SIDE, "texels a side");
        let (width, height) = (side()?, side()?);
        let texels = Texture::new(width as u32, height as u32, self.list(width * height)?);
        texels.context("it has no texels")
    }

    pub fn texture(&mut self) -> Result<Fields> {
        let bitmap = Some(self.name()?);
        let [cutout, clamp_u, clamp_v, point_sampled, no_mipmaps] = self.flags()?;
        let (scroll, mipmaps) = (self.take()?, !no_mipmaps);
        let it = TextureFields { bitmap, scroll, cutout, point_sampled, mipmaps, clamp_u, clamp_v };
        Ok(Fields::Texture(it))
    }

    pub fn material(&mut self) -> Result<Fields> {
        let texture = Some(self.name()?).filter(|name| name.0 != 0);
        let [unlit, fog_immune] = self.flags()?;
        let (diffuse, emissive, opacity) = (self.take()?, self.take()?, self.take()?);
        let fields = MaterialFields { diffuse, texture, emissive, opacity, unlit, fog_immune };
        Ok(Fields::Material(fields))
    }

    pub fn geogroup(&mut self) -> Result<Fields> {
        let material = self.name()?;
        let back = self.choice("its sides", [Back::AsFront, Back::Culled, Back::Only])?;
        Ok(Fields::Geogroup { material, back })
    }

    pub fn mesh(&mut self) -> Result<(Arc<Vertices>, Arc<Polygons>)> {
        let [normals, uvs, colours] = self.flags()?;
        let topology =
            self.choice("its topology", [Topology::Loop, Topology::Strip, Topology::Fan])?;
        let vertex_count = self.count(limits::GEOMETRY_ITEMS, "vertices in a geometry")?;
        let polygon_count = self.count(limits::GEOMETRY_ITEMS, "polygons in a geometry")?;
        let mut stride = 3;
        let [normal, uv, colour] = [(normals, 3), (uvs, 2), (colours, 3)].map(|(has, width)| {
            let start = has.then_some(stride as u8)?;
            stride += width;
            Some(start)
        });
        let floats = self.list(vertex_count * stride)?;
        let vertices = Vertices { floats, stride, normal, uv, colour };
        let lengths: Vec<u32> = self.list(polygon_count)?;
        let indices: Vec<u32> = self.list(lengths.iter().map(|&length| length as usize).sum())?;
        let is_in_range = indices.iter().all(|&index| (index as usize) < vertex_count);
        ensure!(is_in_range, "an index is past its {vertex_count} vertices");
        let polygons = padded(&vertices, &lengths, &indices, topology)?;
        Ok((vertices.into(), polygons.into()))
    }
}

/// The view and the camera that come closest to a projection's matrix.
fn split_projection(matrix: DAffine3, eye: DVec3, size: [f32; 2]) -> (View, Camera) {
    let DMat3 { x_axis: x, y_axis: y, z_axis: depth } = matrix.matrix3.transpose();
    let back = -depth;
    let [across, up] = [x, -y].map(|row| row.reject_from(back).normalize_or_zero());
    // A mirror goes into the window, so that it holds for any camera.
    let across = across * across.cross(up).dot(back).signum();
    let edges = |row: DVec3, axis: DVec3, side: f32| {
        let (centre, half) = (row.dot(back) / back.length_squared(), f64::from(side) / 2.0);
        [centre - half, centre + half].map(|edge| (edge / row.dot(axis)) as f32)
    };
    let ([left, right], [top, bottom]) = (edges(x, across, size[0]), edges(y, up, size[1]));
    let view = View { window: [left, bottom, right, top], distance: 1.0, size, ..View::default() };
    let rotation = [across, up, back].map(|row| row.as_vec3().into());
    (view, Camera { view: Some(VIEW), rotation, eye: eye.as_vec3().into() })
}

/// A mesh's polygons all have one length, so the short ones are filled with an index that is left out.
fn padded(
    vertices: &Vertices,
    lengths: &[u32],
    mut rest: &[u32],
    topology: Topology,
) -> Result<Polygons> {
    let is_loop = topology == Topology::Loop;
    let longest = lengths.iter().copied().max().unwrap_or(0);
    if is_loop {
        limits::check(longest, limits::POLYGON_CORNERS, "corners in a polygon")?;
    }
    let mean = rest.len().div_ceil(lengths.len().max(1));
    let corners = (longest as usize).min(MAX_PADDING * mean).max(3);
    let (length, mut indices) = (corners + usize::from(is_loop), Vec::new());
    let mut add = |polygon: &[u32]| {
        let padding = std::iter::repeat_n(&u32::MAX, corners - polygon.len());
        let closing = is_loop.then(|| polygon.first().unwrap_or(&u32::MAX));
        indices.extend(polygon.iter().chain(padding).chain(closing));
        let triangles = indices.len() / length * (corners - 2);
        limits::check(triangles as u64, limits::FRAME_TRIANGLES, "triangles in a geometry")
    };
    for &count in lengths {
        let polygon = rest.split_off(..count as usize).expect("the lengths add up");
        if polygon.len() <= corners {
            add(polygon)?;
            continue;
        }
        let points = Vec::from_iter(polygon.iter().map(|&index| vertices.position(index)));
        let indices = Vec::from_iter((0..count).chain(is_loop.then_some(0)));
        let alone = Polygons { length: indices.len(), indices, topology };
        for triangle in Mesh::new(Vertices::plain(&points), alone).triangles() {
            add(&triangle.front_corners().map(|at| polygon[at as usize]))?;
        }
    }
    Ok(Polygons { indices, length, topology })
}
