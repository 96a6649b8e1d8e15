//! One frame's scene as a glTF 2.0 binary, and draw lists as JSON.
//!
//! glTF's nodes form a tree, so each path to a geometry becomes a branch, and the branches share meshes.

mod buffer;
mod camera;
mod draw_lists;
mod materials;
mod pose;
mod tint;

use std::f32::consts::PI;

use anyhow::{Context, Result};
use foldhash::HashMap;
use glam::{DAffine3, DQuat, DVec3, Vec3};
use gltf_json::extensions::scene::khr_lights_punctual as lights;
use gltf_json::validation::Checked::Valid;
use gltf_json::{self as gltf, Index, extensions};
use vpxm_base::limits;
use vpxm_raster::{Draw, Light, Sides};
use vpxm_wire::protocol::{Billboard, Fields};
use vpxm_wire::scene::{DrawList, DrawSource, Frame, Slot};

use self::buffer::{Document, Facing, name_of, uses_extension};
pub use self::draw_lists::DrawListWriter;
use self::materials::Materials;
use self::tint::{Recolouring, Tint, unit_colour};

type Branch = Index<gltf::Node>;
type MeshIndex = Index<gltf::Mesh>;

/// The draws of `list`, which must come from `frame`, with the frame's camera and lights.
pub fn to_glb(frame: &Frame, list: &DrawList<'_>) -> Result<Vec<u8>> {
    let check_size = |nodes: usize| {
        limits::check(nodes as u64, limits::NODES as u64, "or more nodes in a glTF file")
            .with_context(|| format!("frame {}", frame.number))
    };
    check_size(list.sources.len())?;
    let ambient = list.scene.lighting.as_ref().map(|it| it.ambient.as_vec3().saturate());
    let (document, materials, branches, shapes, meshes) = Default::default();
    let mut tree = Tree { frame, ambient, document, materials, branches, shapes, meshes };
    // A glTF camera cannot mirror its picture, so a world that the board shows mirrored is flipped instead.
    let flip = if camera::is_mirrored(frame) { DVec3::new(-1.0, 1.0, 1.0) } else { DVec3::ONE };
    let [world, _] =
        pose::add(&mut tree.document.root, "world".into(), &DAffine3::from_scale(flip));
    let draws = list.scene.draws.iter().zip(&list.sources);
    for ((draw, source), path) in draws.zip(frame.paths(&list.sources)) {
        let placement = &list.scene.placements[draw.placement as usize];
        let facing = Facing::of(draw.sides, placement);
        if placement.is_finite()
            && let Some(mesh) = tree.mesh(draw, source, facing)
        {
            tree.add_leaf(world, &path, source.geometry, mesh);
        }
        check_size(tree.document.root.nodes.len())?;
    }
    let root = &mut tree.document.root;
    let mut nodes = vec![world, camera::add(root, frame, &list.scene.projection, flip)];
    let lights = list.scene.lighting.iter().flat_map(|lighting| &lighting.lights);
    nodes.extend(lights.map(|light| add_light(root, light, flip)));
    let name = Some(format!("frame {}", frame.number));
    root.scene = Some(root.push(gltf::Scene { name, nodes, extensions: None, extras: None }));
    tree.document.into_glb()
}

struct Tree<'a> {
    frame: &'a Frame,
    /// `None` in a scene without lights.
    ambient: Option<Vec3>,
    document: Document,
    materials: Materials,
    /// Where a node's children hang, and its world matrix, by its parent's branch.
    branches: HashMap<(usize, Slot), (Branch, DAffine3)>,
    /// `None` for a geometry without a valid triangle.
    shapes: HashMap<(Slot, Facing, Option<Recolouring>), Option<gltf::mesh::Primitive>>,
    meshes: HashMap<MeshKey, Option<MeshIndex>>,
}

/// A geometry, its material, its facing, and whether it is double-sided.
type MeshKey = (Slot, Option<Slot>, Facing, bool);

impl Tree<'_> {
    fn add_leaf(&mut self, world: Branch, path: &[Slot], geometry: Slot, mesh: MeshIndex) {
        let top = (world, DAffine3::IDENTITY);
        let (parent, _) = path.iter().fold(top, |parent, &slot| self.branch(world, parent, slot));
        let (name, mesh) = (Some(name_of(&self.frame.nodes[geometry])), Some(mesh));
        let leaf = self.document.root.push(gltf::Node { name, mesh, ..Default::default() });
        self.adopt(parent, leaf);
    }

    /// glTF has no billboards and no eye space, so such a node hangs from `top` as it stands in this frame.
    fn branch(
        &mut self,
        top: Branch,
        (parent, above): (Branch, DAffine3),
        slot: Slot,
    ) -> (Branch, DAffine3) {
        if let Some(&known) = self.branches.get(&(parent.value(), slot)) {
            return known;
        }
        let node = &self.frame.nodes[slot];
        let world = self.frame.world_below(&above, slot).unwrap_or(above);
        let (holder, matrix) = match node.fields {
            Fields::Dcs { eye_space: true, .. }
            | Fields::Instance { billboard: Billboard::Y | Billboard::Origin, .. } => (top, world),
            _ => (parent, self.frame.world_below(&DAffine3::IDENTITY, slot).unwrap_or_default()),
        };
        let [outer, inner] = pose::add(&mut self.document.root, name_of(node), &matrix);
        self.adopt(holder, outer);
        self.branches.insert((parent.value(), slot), (inner, world));
        (inner, world)
    }

    fn adopt(&mut self, parent: Branch, child: Branch) {
        self.document.root.nodes[parent.value()].children.get_or_insert_default().push(child);
    }

    /// `None` for a geometry without a valid triangle.
    fn mesh(&mut self, draw: &Draw<'_>, source: &DrawSource, facing: Facing) -> Option<MeshIndex> {
        let key = (source.geometry, source.material, facing, draw.sides == Sides::Both);
        if let Some(&known) = self.meshes.get(&key) {
            return known;
        }
        self.meshes.insert(key, None);
        let tint = Tint::of(draw, self.ambient);
        let shape = self.shapes.entry((source.geometry, facing, tint.recolouring));
        let shape =
            shape.or_insert_with(|| self.document.shape(draw.mesh, facing, tint.recolouring));
        let shape = shape.clone()?;
        let material =
            Some(self.materials.of(&mut self.document, self.frame, source.material, draw, tint));
        let name = Some(name_of(&self.frame.nodes[source.geometry]));
        let primitives = vec![gltf::mesh::Primitive { material, ..shape }];
        let mesh = gltf::Mesh { name, primitives, weights: None, extensions: None, extras: None };
        let mesh = Some(self.document.root.push(mesh));
        self.meshes.insert(key, mesh);
        mesh
    }
}

fn add_light(root: &mut gltf::Root, light: &Light, flip: DVec3) -> Branch {
    uses_extension(root, "KHR_lights_punctual");
    let all = root.extensions.get_or_insert_default().khr_lights_punctual.get_or_insert_default();
    let brightest = light.colour.max_element().max(1.0);
    let added = lights::Light {
        color: unit_colour((light.colour / brightest).as_vec3().into()),
        // glTF divides diffuse light by pi, and we do not.
        intensity: (PI * brightest as f32).min(f32::MAX),
        type_: Valid(lights::Type::Directional),
        name: None,
        range: None,
        spot: None,
        extensions: None,
        extras: None,
    };
    let khr_lights_punctual =
        Some(lights::KhrLightsPunctual { light: Index::push(&mut all.lights, added) });
    let turn = DAffine3::from_quat(DQuat::from_rotation_arc(DVec3::Z, light.towards * flip));
    let [node, _] = pose::add(root, "light".into(), &turn);
    root.nodes[node.value()].extensions = Some(extensions::scene::Node { khr_lights_punctual });
    node
}
