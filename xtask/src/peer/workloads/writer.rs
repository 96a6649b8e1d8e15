//! The few records and shapes that the workloads are made of.

use anyhow::Result;
use fastrand::Rng;
use glam::Vec3;
use vpxm::Profile;
use vpxm_wire::protocol::{Camera, Encoder, Fields, NodeName, Role, View};

pub struct Writer {
    pub encoder: Encoder<Vec<u8>>,
    last_name: u32,
}

const VIEW: NodeName = NodeName(1);

impl Writer {
    pub fn new(profile: Profile, init: &str, view: View) -> Result<Self> {
        let mut writer = Self { encoder: Encoder::new(profile, Vec::new()), last_name: 0 };
        writer.encoder.init(init)?;
        writer.node(Role::View, Fields::View(view.into()))?;
        Ok(writer)
    }

    pub fn node(&mut self, role: Role, fields: Fields) -> Result<NodeName> {
        self.last_name += 1;
        let name = NodeName(self.last_name);
        self.encoder.create(name, role)?;
        self.encoder.flush(name, role, fields, "")?;
        Ok(name)
    }

    /// A new geogroup, and the one geometry in it.
    pub fn mesh(
        &mut self,
        material: NodeName,
        (floats, vertices): (u32, &[f32]),
        (corners, indices): (u32, &[u32]),
    ) -> Result<[NodeName; 2]> {
        let geogroup = self.node(Role::Geogroup, Fields::geogroup(material))?;
        let geometry = self.node(Role::Geometry, Fields::None)?;
        self.encoder.vertices(geometry, floats, vertices)?;
        self.encoder.polygons(geometry, corners, indices)?;
        self.encoder.attach(geogroup, geometry)?;
        Ok([geogroup, geometry])
    }

    pub fn frame(&mut self, eye: Vec3, target: Vec3) -> Result<()> {
        let camera = Camera::looking_at(eye.as_dvec3().into(), target.as_dvec3().into());
        self.encoder.camera(&Camera { view: Some(VIEW), ..camera })?;
        Ok(self.encoder.commit()?)
    }
}

/// The quads of a grid with `cells + 1` vertices a side.
pub fn grid_quads(cells: u32) -> Vec<u32> {
    let firsts = pairs(cells).map(|(column, row)| row * (cells + 1) + column);
    firsts.flat_map(|first| [first, first + 1, first + cells + 2, first + cells + 1]).collect()
}

/// Every column and row of a square, row by row.
pub fn pairs(side: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..side * side).map(move |index| (index % side, index / side))
}

/// A point on a level circle about the y axis.
pub fn around(turns: f32, radius: f32, height: f32) -> Vec3 {
    let (sin, cos) = libm::sincosf(turns * std::f32::consts::TAU);
    Vec3::new(cos * radius, height, sin * radius)
}

/// A point within `reach` of the origin along each axis.
pub fn scatter(random: &mut Rng, reach: Vec3) -> Vec3 {
    (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * reach
}

/// Gentle hills, which move with the phase.
pub fn ground(x: f32, z: f32, phase: f32) -> Vec3 {
    Vec3::new(x, 14.0 * (libm::sinf(x / 90.0 + phase) + libm::sinf(z / 130.0 - phase)), z)
}
