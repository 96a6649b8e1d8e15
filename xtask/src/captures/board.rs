//! Writes Rel4.10 captures record by record, for scenes that are about the records themselves.

use anyhow::Result;
use glam::Vec3;
use vpxm_wire::protocol::GENERATED_INIT;
use vpxm_wire::protocol::{Camera, Encoder, Fields, NodeName, Profile, Role, View};

pub type Colour = [f32; 3];
pub const RED: Colour = [0.9, 0.1, 0.1];
pub const GREEN: Colour = [0.1, 0.7, 0.1];
pub const BLUE: Colour = [0.1, 0.2, 0.9];
pub const YELLOW: Colour = [0.9, 0.8, 0.1];
pub const WHITE: Colour = [1.0; 3];

/// A quarter of the usual width and height, which keeps goldens small.
pub const SMALL: [u32; 2] = [208, 128];
pub const BACKGROUND: Colour = [0.03, 0.03, 0.05];

/// At this depth the default window is 20 wide and 12.3 high.
pub const STAGE: f32 = -13.0;

pub fn small_view() -> View {
    View { size: SMALL.map(|side| side as f32), background: BACKGROUND, ..View::default() }
}

/// The corners of a rectangle that faces the camera.
pub fn rectangle([left, bottom]: [f32; 2], [right, top]: [f32; 2], z: f32) -> [[f32; 3]; 4] {
    [[left, bottom, z], [right, bottom, z], [right, top, z], [left, top, z]]
}

/// The corners of a square on the stage.
pub fn square(x: f32, y: f32, side: f32) -> [[f32; 3]; 4] {
    rectangle([x - side / 2.0, y - side / 2.0], [x + side / 2.0, y + side / 2.0], STAGE)
}

/// Points on the stage, evenly round a centre, whose radii take turns.
pub fn ring(x: f32, y: f32, count: usize, radii: &[f32]) -> Vec<[f32; 3]> {
    let point = |index: usize| {
        let (sin, cos) = libm::sincosf(std::f32::consts::TAU * index as f32 / count as f32);
        let radius = radii[index % radii.len()];
        [x + radius * sin, y + radius * cos, STAGE]
    };
    (0..count).map(point).collect()
}

pub struct Board {
    pub encoder: Encoder<Vec<u8>>,
    pub view: Option<NodeName>,
    last_name: u32,
}

/// The nodes behind one polygon.
pub struct Shape {
    pub material: NodeName,
    pub group: NodeName,
    pub geometry: NodeName,
}

impl Board {
    /// With no view and no camera yet.
    pub fn bare(profile: Profile, arguments: &str) -> Result<Self> {
        let mut encoder = Encoder::new(profile, Vec::new());
        encoder.init(format!("{GENERATED_INIT} {arguments}").trim_end())?;
        Ok(Self::new(encoder))
    }

    pub fn new(encoder: Encoder<Vec<u8>>) -> Self {
        Self { encoder, view: None, last_name: 0 }
    }

    /// With a camera at the origin that looks down -z and shows +x on the right.
    pub fn with_view(view: View) -> Result<Self> {
        let mut board = Self::bare(Profile::rel410(), "")?;
        board.use_view(view)?;
        Ok(board)
    }

    pub fn small() -> Result<Self> {
        Self::with_view(small_view())
    }

    pub fn use_view(&mut self, view: View) -> Result<()> {
        self.view = Some(self.node(Role::View, Fields::View(Box::new(view)))?);
        self.look(Vec3::ZERO, Vec3::NEG_Z)
    }

    pub fn look(&mut self, eye: Vec3, target: Vec3) -> Result<()> {
        let camera = Camera::looking_at(eye.as_dvec3().into(), target.as_dvec3().into());
        Ok(self.encoder.camera(&Camera { view: self.view, ..camera })?)
    }

    pub fn create(&mut self, role: Role) -> Result<NodeName> {
        self.last_name += 1;
        self.encoder.create(NodeName(self.last_name), role)?;
        Ok(NodeName(self.last_name))
    }

    pub fn node(&mut self, role: Role, fields: Fields) -> Result<NodeName> {
        let node = self.create(role)?;
        self.encoder.flush(node, role, fields, "")?;
        Ok(node)
    }

    pub fn paint(&mut self, material: NodeName, diffuse: Colour) -> Result<()> {
        Ok(self.encoder.flush(material, Role::Material, Fields::material(diffuse, None), "")?)
    }

    /// A material, a geogroup, and a geometry that awaits its uploads.
    pub fn empty_shape(&mut self, colour: Colour) -> Result<Shape> {
        let material = self.create(Role::Material)?;
        self.paint(material, colour)?;
        let group = self.node(Role::Geogroup, Fields::geogroup(material))?;
        let geometry = self.create(Role::Geometry)?;
        self.encoder.attach(group, geometry)?;
        Ok(Shape { material, group, geometry })
    }

    pub fn mesh(
        &mut self,
        colour: Colour,
        points: &[[f32; 3]],
        corners: u32,
        indices: &[u32],
    ) -> Result<Shape> {
        let shape = self.empty_shape(colour)?;
        self.encoder.vertices(shape.geometry, 3, points.as_flattened())?;
        self.encoder.polygons(shape.geometry, corners, indices)?;
        Ok(shape)
    }

    pub fn polygon(&mut self, colour: Colour, points: &[[f32; 3]]) -> Result<Shape> {
        let corners = points.len() as u32;
        self.mesh(colour, points, corners, &Vec::from_iter(0..corners))
    }

    pub fn commit(&mut self) -> Result<()> {
        Ok(self.encoder.commit()?)
    }

    /// Commits the last frame.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.commit()?;
        Ok(self.encoder.into_inner())
    }
}
