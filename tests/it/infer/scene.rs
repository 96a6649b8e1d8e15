//! A placed scene as a plain graph, before any layout is chosen for it.

use fastrand::Rng;
use glam::{Affine3A, EulerRot, Quat, Vec3};
use vpxm::protocol::{Fields, Role};

pub const FRAMES: usize = 3;

pub struct Node {
    pub role: Role,
    /// For each frame. A geogroup's material is filled in when names are given out.
    pub fields: Vec<Fields>,
    pub hidden: bool,
    pub children: Vec<usize>,
}

#[derive(Default)]
pub struct Scene {
    pub nodes: Vec<Node>,
}

impl Scene {
    /// Props on root dcs nodes, jointed figures, shared models and one model in reserve.
    /// `switches` adds what no structure shows: a hidden instance, and lods that change with distance.
    pub fn random(rng: &mut Rng, switches: bool) -> Self {
        let mut scene = Self::default();
        let objects: Vec<_> = (0..rng.usize(3..8)).map(|_| scene.model(rng, switches)).collect();
        let (turns, scales) = (rng.u8(..4), rng.u8(..3));
        let mut placed = 0;
        let mut dcs = |scene: &mut Self, rng: &mut Rng, depth: f32, is_pivot: bool| {
            let moves = rng.bool();
            let mut poses: Vec<_> = (0..FRAMES).map(|_| pose(rng, turns, scales, depth)).collect();
            poses.truncate(if moves { FRAMES } else { 1 });
            let dcs = scene.add(Role::Dcs, poses, Vec::new());
            for _ in 0..if is_pivot { 0 } else { 1 + usize::from(rng.u8(..6) == 0) } {
                let object = objects[placed % (objects.len() - 1)];
                let instance =
                    scene.add(Role::Instance, vec![Fields::defaults(Role::Instance)], vec![object]);
                scene.nodes[instance].hidden = switches && placed == 2;
                scene.nodes[dcs].children.push(instance);
                placed += 1;
            }
            dcs
        };
        for _ in 0..rng.usize(6..30) {
            dcs(&mut scene, rng, -120.0, false);
        }
        for _ in 0..rng.usize(1..4) {
            let mut joints = vec![dcs(&mut scene, rng, -120.0, true)];
            for _ in 0..rng.usize(2..6) {
                let (parent, limb) =
                    (joints[rng.usize(..joints.len())], dcs(&mut scene, rng, 0.0, false));
                scene.nodes[parent].children.push(limb);
                joints.push(limb);
            }
        }
        scene
    }

    pub fn parent(&self, child: usize) -> Option<usize> {
        self.nodes.iter().position(|node| node.children.contains(&child))
    }

    fn add(&mut self, role: Role, fields: Vec<Fields>, children: Vec<usize>) -> usize {
        self.nodes.push(Node { role, fields, children, hidden: false });
        self.nodes.len() - 1
    }

    fn model(&mut self, rng: &mut Rng, switches: bool) -> usize {
        let change = if switches { 130.0 } else { 1e6 };
        let ranges = if rng.bool() { vec![(0.0, change), (change, 1e7)] } else { vec![(0.0, 1e7)] };
        let lods = ranges.iter().map(|&(near, far)| {
            let groups = (0..rng.usize(1..=3)).map(|_| {
                let diffuse = [rng.f32(), rng.f32(), 0.2 + rng.f32() * 0.8];
                self.add(Role::Material, vec![Fields::material(diffuse, None)], Vec::new());
                let geometry = self.add(Role::Geometry, vec![Fields::None], Vec::new());
                self.add(Role::Geogroup, vec![Fields::None], vec![geometry])
            });
            let groups = groups.collect();
            self.add(Role::Lod, vec![Fields::Lod { near, far }], groups)
        });
        let lods = lods.collect();
        self.add(Role::Object, vec![Fields::None], lods)
    }
}

/// Scenes that never turn, or turn by quarters, are full of the zeros that make false matrices.
fn pose(rng: &mut Rng, turns: u8, scales: u8, depth: f32) -> Fields {
    let mut angle = || rng.f32() * 6.0;
    let rotation = match turns {
        0 => Quat::IDENTITY,
        1 => Quat::from_rotation_y(angle().floor() * std::f32::consts::FRAC_PI_2),
        2 => Quat::from_rotation_y(angle()),
        _ => Quat::from_euler(EulerRot::YXZ, angle(), angle(), angle()),
    };
    let mut size = || 0.7 + rng.f32() * 0.6;
    let scale = match scales {
        0 => Vec3::ONE,
        1 => Vec3::splat(size()),
        _ => Vec3::new(size(), size(), size()),
    };
    let reach = if depth < 0.0 { 160.0 } else { 30.0 };
    let offset = Vec3::new((rng.f32() - 0.5) * reach, (rng.f32() - 0.5) * reach, depth);
    let pose = Affine3A::from_scale_rotation_translation(scale, rotation, offset);
    Fields::dcs(pose.to_cols_array_2d())
}
