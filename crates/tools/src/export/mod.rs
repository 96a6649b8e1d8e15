//! One frame's scene as a glTF 2.0 binary, and draw lists as JSON.
//!
//! glTF's nodes form a tree, so each path to a geometry becomes a branch, and the branches share meshes.

mod camera;
mod document;
mod draw_lists;
mod materials;
mod pose;
mod tint;

use std::f32::consts::PI;

use anyhow::{Context, Result};
use foldhash::HashMap;
use glam::{DAffine3, DQuat, DVec3, Vec3};
use serde_json::{Value, json};
use vpxm_base::limits;
use vpxm_raster::{Draw, Light, Sides};
use vpxm_wire::protocol::{Billboard, Fields};
use vpxm_wire::scene::{DrawList, DrawSource, Frame, Slot};

use self::document::{Document, Facing, GltfNode, name_of, push};
pub use self::draw_lists::DrawListWriter;
use self::materials::GltfMaterials;
use self::tint::{Recolouring, Tint, unit_colour};

/// The index of a glTF node.
type NodeIndex = usize;

/// The draws of `list`, which must come from `frame`, with the frame's camera and lights.
pub fn to_glb(frame: &Frame, list: &DrawList<'_>) -> Result<Vec<u8>> {
    let check_size = |nodes: usize| {
        limits::check(nodes as u64, limits::NODES as u64, "or more nodes in a glTF file")
            .with_context(|| format!("frame {}", frame.number))
    };
    check_size(list.sources.len())?;
    let ambient = list.scene.lighting.as_ref().map(|it| it.ambient.as_vec3().saturate());
    let (document, materials, branches, shapes, meshes) = Default::default();
    let mut exporter = Exporter { frame, ambient, document, materials, branches, shapes, meshes };
    // A glTF camera cannot mirror its picture, so a world that the board shows mirrored is flipped instead.
    let flip = if camera::is_mirrored(frame) { DVec3::new(-1.0, 1.0, 1.0) } else { DVec3::ONE };
    let [world, _] = pose::add(&mut exporter.document, "world".into(), &DAffine3::from_scale(flip));
    let draws = list.scene.draws.iter().zip(&list.sources);
    for ((draw, source), path) in draws.zip(frame.paths(&list.sources)) {
        let placement = &list.scene.placements[draw.placement as usize];
        let facing = Facing::of(draw.sides, placement);
        if placement.is_finite()
            && let Some(mesh) = exporter.mesh(draw, source, facing)
        {
            exporter.add_leaf(world, &path, source.geometry, mesh);
        }
        check_size(exporter.document.nodes.len())?;
    }
    let mut document = exporter.document;
    let mut nodes = vec![world, camera::add(&mut document, frame, &list.scene.projection, flip)];
    let lights = list.scene.lighting.iter().flat_map(|lighting| &lighting.lights);
    nodes.extend(lights.map(|light| add_light(&mut document, light, flip)));
    let scene = json!({ "name": format!("frame {}", frame.number), "nodes": nodes });
    document.root["scene"] = document.add("scenes", scene).into();
    document.into_glb()
}

struct Exporter<'a> {
    frame: &'a Frame,
    /// `None` in a scene without lights.
    ambient: Option<Vec3>,
    document: Document,
    materials: GltfMaterials,
    /// Where a node's children hang, and its world matrix, by its parent's branch.
    branches: HashMap<(NodeIndex, Slot), (NodeIndex, DAffine3)>,
    /// `None` for a geometry without a valid triangle.
    shapes: HashMap<(Slot, Facing, Option<Recolouring>), Option<Value>>,
    meshes: HashMap<MeshKey, Option<usize>>,
}

/// A geometry, its material, its facing, and whether it is double-sided.
type MeshKey = (Slot, Option<Slot>, Facing, bool);

impl Exporter<'_> {
    fn add_leaf(&mut self, world: NodeIndex, path: &[Slot], geometry: Slot, mesh: usize) {
        let top = (world, DAffine3::IDENTITY);
        let (parent, _) = path.iter().fold(top, |parent, &slot| self.branch(world, parent, slot));
        let (name, mesh) = (name_of(&self.frame.nodes[geometry]), Some(mesh));
        let leaf = self.document.add_node(GltfNode { name, mesh, ..Default::default() });
        self.document.nodes[parent].children.push(leaf);
    }

    /// glTF has no billboards and no eye space, so such a node hangs from `top` as it stands in this frame.
    fn branch(
        &mut self,
        top: NodeIndex,
        (parent, above): (NodeIndex, DAffine3),
        slot: Slot,
    ) -> (NodeIndex, DAffine3) {
        if let Some(&known) = self.branches.get(&(parent, slot)) {
            return known;
        }
        let node = &self.frame.nodes[slot];
        let world = self.frame.world_below(&above, slot).unwrap_or(above);
        let (holder, matrix) = match node.fields {
            Fields::Dcs { eye_space: true, .. }
            | Fields::Instance { billboard: Billboard::Y | Billboard::Origin, .. } => (top, world),
            _ => (parent, self.frame.world_below(&DAffine3::IDENTITY, slot).unwrap_or_default()),
        };
        let [outer, inner] = pose::add(&mut self.document, name_of(node), &matrix);
        self.document.nodes[holder].children.push(outer);
        self.branches.insert((parent, slot), (inner, world));
        (inner, world)
    }

    /// `None` for a geometry without a valid triangle.
    fn mesh(&mut self, draw: &Draw<'_>, source: &DrawSource, facing: Facing) -> Option<usize> {
        let key = (source.geometry, source.material, facing, draw.sides == Sides::Both);
        if let Some(&known) = self.meshes.get(&key) {
            return known;
        }
        self.meshes.insert(key, None);
        let tint = Tint::of(draw, self.ambient);
        let shape = self.shapes.entry((source.geometry, facing, tint.recolouring));
        let shape =
            shape.or_insert_with(|| self.document.shape(draw.mesh, facing, tint.recolouring));
        let mut primitive = shape.clone()?;
        let material =
            self.materials.of(&mut self.document, self.frame, source.material, draw, tint);
        primitive["material"] = material.into();
        let name = name_of(&self.frame.nodes[source.geometry]);
        let mesh =
            Some(self.document.add("meshes", json!({ "name": name, "primitives": [primitive] })));
        self.meshes.insert(key, mesh);
        mesh
    }
}

fn add_light(document: &mut Document, light: &Light, flip: DVec3) -> NodeIndex {
    const EXTENSION: &str = "KHR_lights_punctual";
    let brightest = light.colour.max_element().max(1.0);
    let added = json!({
        "type": "directional",
        "color": unit_colour((light.colour / brightest).as_vec3().into()),
        // glTF divides diffuse light by pi, and we do not.
        "intensity": (PI * brightest as f32).min(f32::MAX),
    });
    let index = push(&mut document.root["extensions"][EXTENSION]["lights"], added);
    let turn = DAffine3::from_quat(DQuat::from_rotation_arc(DVec3::Z, light.towards * flip));
    let [node, _] = pose::add(document, "light".into(), &turn);
    let extensions = document.extension(EXTENSION, json!({ "light": index }));
    document.nodes[node].holds = Some(json!({ "extensions": extensions }));
    node
}
