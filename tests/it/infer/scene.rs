//! A moving scene as a plain graph, before any protocol is chosen for it.

use std::ops::Range;

use fastrand::Rng;
use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};

use super::layout::{Hinges, Layout};

pub const FRAMES: usize = 10;
const ALWAYS: Range<usize> = 0..FRAMES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    View,
    Zone,
    Dcs,
    Instance,
    Object,
    Lod,
    Geogroup,
    Geometry,
    Material,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Quads,
    Strips,
    Fans,
    /// Stars or sparks, which are not drawn.
    Points,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Large,
    /// Within half a unit of the origin.
    Unit,
    /// From 0 to 1, as colours and texture coordinates are.
    UnitFromOrigin,
}

pub struct Node {
    pub kind: Kind,
    pub life: Range<usize>,
    /// Of a dcs or the view, for each frame.
    pub poses: Vec<Affine3A>,
    /// Of a dcs: whether it only turns about y.
    pub is_hinge: bool,
    /// Of a geometry: runs of equal length.
    pub mesh: Option<(Shape, Vec<Vec<Vec3>>)>,
    /// Indices of the links to its parents, and to its children.
    up: Vec<usize>,
    down: Vec<usize>,
}

pub struct Link {
    pub parent: usize,
    pub child: usize,
    pub frames: Range<usize>,
}

/// Node 0 is the view. A geogroup's material is the node before it.
#[derive(Default)]
pub struct Scene {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
}

impl Scene {
    /// Props, jointed figures, and shots that are unlinked a frame before they are deleted.
    /// The layout's `top` is the node that the one root hangs from; without it there are many roots.
    pub fn random(rng: &mut Rng, layout: &Layout) -> Self {
        let top = layout.top;
        let mut scene = Self::default();
        let view = scene.add(Kind::View, None, ALWAYS);
        let eye = |frame| Affine3A::from_translation(Vec3::Z * frame as f32);
        scene.nodes[view].poses =
            ALWAYS.map(|it| eye(it) * Affine3A::from_rotation_y(0.02 * it as f32)).collect();
        let objects: Vec<_> = (0..rng.usize(3..8)).map(|_| scene.model(rng, layout)).collect();
        let (turns, scales, mut placed) = (rng.u8(..4), rng.u8(..3), 0);
        let mut dcs = |scene: &mut Self, rng: &mut Rng, parent, life: Range<usize>, depth| {
            let dcs = scene.add(Kind::Dcs, parent, life.clone());
            scene.nodes[dcs].poses = poses(rng, turns, scales, depth);
            let instance = scene.add(Kind::Instance, Some(dcs), life.clone());
            scene.link(Link {
                parent: instance,
                child: objects[placed % objects.len()],
                frames: life,
            });
            placed += 1;
            dcs
        };
        let root = top.map(|top| {
            let above = if top == Kind::Zone { scene.add(top, Some(view), ALWAYS) } else { view };
            let root = scene.add(Kind::Dcs, Some(above), ALWAYS);
            scene.nodes[root].poses = vec![Affine3A::IDENTITY; FRAMES];
            root
        });
        for _ in 0..rng.usize(8..24) {
            dcs(&mut scene, rng, root, ALWAYS, -120.0);
        }
        let mut joints = Vec::new();
        for _ in 0..rng.usize(2..4) {
            joints = vec![dcs(&mut scene, rng, root, ALWAYS, -120.0)];
            for _ in 0..rng.usize(3..6) {
                let parent = joints[rng.usize(..joints.len())];
                let joint = dcs(&mut scene, rng, Some(parent), ALWAYS, 0.0);
                if layout.hinges != Hinges::None {
                    let node = &mut scene.nodes[joint];
                    let (place, start) = (node.poses[0].translation.into(), rng.f32());
                    let turn = |frame| Quat::from_rotation_y(start + 0.1 * frame as f32);
                    let pose = |frame| Affine3A::from_rotation_translation(turn(frame), place);
                    (node.poses, node.is_hinge) = (ALWAYS.map(pose).collect(), true);
                }
                joints.push(joint);
            }
        }
        for start in (0..FRAMES - 1).step_by(2).filter(|_| top.is_some()) {
            let link = scene.links.len();
            dcs(&mut scene, rng, Some(joints[0]), start..start + 3, 0.0);
            scene.links[link].frames.end -= 1;
        }
        scene
    }

    /// The children of this kind at that frame.
    pub fn children(&self, parent: usize, kind: Kind, frame: usize) -> Vec<usize> {
        let links = self.live(&self.nodes[parent].down, frame);
        links.map(|link| link.child).filter(|&child| self.nodes[child].kind == kind).collect()
    }

    pub fn parent(&self, child: usize, frame: usize) -> Option<usize> {
        self.live(&self.nodes[child].up, frame).next().map(|link| link.parent)
    }

    fn live(&self, links: &[usize], frame: usize) -> impl Iterator<Item = &Link> {
        links.iter().map(|&link| &self.links[link]).filter(move |it| it.frames.contains(&frame))
    }

    /// Each geometry that shows, with its world matrix.
    pub fn placements(&self, frame: usize) -> Vec<(usize, Affine3A)> {
        let is_root = |&node: &usize| {
            matches!(self.nodes[node].kind, Kind::View | Kind::Dcs)
                && self.nodes[node].up.is_empty()
        };
        let mut stack: Vec<_> =
            (0..self.nodes.len()).filter(is_root).map(|it| (it, Affine3A::IDENTITY)).collect();
        let mut placements = Vec::new();
        while let Some((node, mut world)) = stack.pop() {
            match self.nodes[node].kind {
                Kind::Dcs => world *= self.nodes[node].poses[frame],
                Kind::Geometry => placements.push((node, world)),
                _ => {}
            }
            let links = self.live(&self.nodes[node].down, frame);
            let most = if self.nodes[node].kind == Kind::Object { 1 } else { usize::MAX };
            stack.extend(links.take(most).map(|link| (link.child, world)));
        }
        placements
    }

    fn add(&mut self, kind: Kind, parent: Option<usize>, life: Range<usize>) -> usize {
        let child = self.nodes.len();
        let (poses, up, down, frames) = (Vec::new(), Vec::new(), Vec::new(), life.clone());
        self.nodes.push(Node { kind, life, poses, is_hinge: false, mesh: None, up, down });
        if let Some(parent) = parent {
            self.link(Link { parent, child, frames });
        }
        child
    }

    fn link(&mut self, link: Link) {
        self.nodes[link.parent].down.push(self.links.len());
        self.nodes[link.child].up.push(self.links.len());
        self.links.push(link);
    }

    fn model(&mut self, rng: &mut Rng, layout: &Layout) -> usize {
        let object = self.add(Kind::Object, None, ALWAYS);
        for _ in 0..rng.usize(1..=2) {
            let lod = self.add(Kind::Lod, Some(object), ALWAYS);
            for _ in 0..rng.usize(1..=3) {
                self.add(Kind::Material, None, ALWAYS);
                let group = self.add(Kind::Geogroup, Some(lod), ALWAYS);
                let geometry = self.add(Kind::Geometry, Some(group), ALWAYS);
                let is_points = layout.has_points && rng.u8(..4) == 0;
                let (shape, mut runs) = if is_points { points(rng) } else { mesh(rng) };
                runs.iter_mut().flatten().for_each(|point| *point = layout.size.scaled(*point));
                self.nodes[geometry].mesh = Some((shape, runs));
            }
        }
        object
    }
}

impl Size {
    fn scaled(self, point: Vec3) -> Vec3 {
        match self {
            Self::Large => point,
            Self::Unit => point / 48.0,
            Self::UnitFromOrigin => point / 48.0 + 0.5,
        }
    }
}

impl Node {
    /// Those of a geometry.
    pub fn triangles(&self) -> Vec<[Vec3; 3]> {
        let Some((shape, runs)) = &self.mesh else { return Vec::new() };
        let steps = runs.iter().flat_map(|run| (2..run.len()).map(move |at| (run, at)));
        let triangle = |(run, at): (&Vec<Vec3>, usize)| match shape {
            Shape::Points => None,
            Shape::Strips => Some([run[at - 2], run[at - 1], run[at]]),
            Shape::Quads | Shape::Fans => Some([run[0], run[at - 1], run[at]]),
        };
        steps.filter_map(triangle).collect()
    }
}

/// In a box, on a sphere, or on the ground.
fn points(rng: &mut Rng) -> (Shape, Vec<Vec<Vec3>>) {
    let (spread, count) = (rng.u8(..3), rng.usize(3..60));
    let point = |_| {
        let point = vec3(rng.f32(), rng.f32(), rng.f32()) * 16.0 - 8.0;
        [point, point.normalize() * 8.0, point.with_y(0.0)][usize::from(spread)]
    };
    (Shape::Points, vec![(0..count).map(point).collect()])
}

fn mesh(rng: &mut Rng) -> (Shape, Vec<Vec<Vec3>>) {
    let shape = [Shape::Quads, Shape::Quads, Shape::Strips, Shape::Fans][rng.usize(..4)];
    let length = if shape == Shape::Quads { 4 } else { rng.usize(3..6) * 2 };
    let run = |_| {
        let centre = vec3(rng.f32(), rng.f32(), rng.f32()) * 16.0 - 8.0;
        let turn =
            Quat::from_euler(EulerRot::YXZ, rng.f32() - 0.5, rng.f32() - 0.5, rng.f32() * 6.0);
        let point = |at: usize| match shape {
            Shape::Quads => Quat::from_rotation_z(at as f32 * 1.5) * Vec3::X * 5.0,
            Shape::Strips => vec3((at / 2) as f32 * 3.0, (at % 2) as f32 * 4.0, rng.f32()),
            Shape::Fans if at == 0 => Vec3::Z * 3.0,
            Shape::Fans | Shape::Points => Quat::from_rotation_z(at as f32 * 0.6) * Vec3::X * 5.0,
        };
        (0..length).map(point).map(|point| centre + turn * point).collect()
    };
    (shape, (0..2).map(run).collect())
}

/// Scenes that never turn, or turn by quarters, are full of the zeros that make false matrices.
fn poses(rng: &mut Rng, turns: u8, scales: u8, depth: f32) -> Vec<Affine3A> {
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
        _ => vec3(size(), size(), size()),
    };
    let reach = if depth < 0.0 { 160.0 } else { 30.0 };
    let offset = vec3((rng.f32() - 0.5) * reach, (rng.f32() - 0.5) * reach, depth);
    let speed = if rng.bool() { 0.0 } else { 0.2 + rng.f32() };
    let pose = |frame| {
        let step = frame as f32 * speed;
        let spin = Quat::from_rotation_y(if turns > 1 { step * 0.05 } else { 0.0 });
        Affine3A::from_scale_rotation_translation(scale, spin * rotation, offset + step)
    };
    ALWAYS.map(pose).collect()
}
