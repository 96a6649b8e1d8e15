//! The placed form: dcs > instance > object > lod > geogroup > geometry.

use std::io::{self, Write};
use std::sync::Arc;

use foldhash::HashMap;

use super::Change;
use super::nodes::Nodes;
use crate::bake::{Bitmap, Description, Material, Mesh, Model, Placement, Texture};
use crate::protocol::{Fields, Flush, LightFields, NodeName, Role, TextureFields};

/// Each placement's dcs, and its instance if it has a model.
pub struct PlacedNodes(Vec<(NodeName, Option<NodeName>)>);

impl PlacedNodes {
    pub fn write<W: Write>(nodes: &mut Nodes<W>, description: &Description) -> io::Result<Self> {
        if let Some(ambient) = description.ambient {
            let fields = Fields::Light(LightFields {
                colour: [0.0; 3],
                direction: [0.0; 3],
                ambient: ambient.into(),
                dcs: None,
            });
            nodes.add(Role::Light, fields, "ambient")?;
        }
        for light in &description.lights {
            let (colour, direction) =
                (light.colour.into(), light.direction.normalize_or_zero().into());
            nodes.add(
                Role::Light,
                Fields::Light(LightFields { colour, direction, ambient: [0.0; 3], dcs: None }),
                "",
            )?;
        }
        let mut shared = Shared::default();
        let mut names: Vec<(NodeName, _)> = Vec::new();
        for placement in description.placements() {
            let dcs = nodes.add(Role::Dcs, dcs_fields(placement), &placement.name)?;
            if let Some(parent) = placement.parent {
                nodes.encoder.attach(names[parent.0].0, dcs)?;
            }
            let instance = placement.model.as_ref().map(|model| {
                let object = shared.object(nodes, model)?;
                let instance = nodes.create(Role::Instance)?;
                flush_instance(nodes, instance, placement)?;
                nodes.encoder.attach(dcs, instance)?;
                nodes.encoder.attach(instance, object).map(|()| instance)
            });
            names.push((dcs, instance.transpose()?));
        }
        Ok(Self(names))
    }

    pub fn update<W: Write>(
        &self,
        nodes: &mut Nodes<W>,
        placements: &[Placement],
        changed: &[(usize, Change)],
    ) -> io::Result<()> {
        for &(index, change) in changed {
            let placement = &placements[index];
            match (change, self.0[index]) {
                (Change::Transform, (dcs, _)) => {
                    nodes.encoder.flush(dcs, Role::Dcs, dcs_fields(placement), &placement.name)?
                }
                (Change::Visibility, (_, Some(instance))) => {
                    flush_instance(nodes, instance, placement)?
                }
                (Change::Visibility, (_, None)) => {}
            }
        }
        Ok(())
    }
}

fn flush_instance<W: Write>(
    nodes: &mut Nodes<W>,
    node: NodeName,
    placement: &Placement,
) -> io::Result<()> {
    let flush =
        Flush::new(node, nodes.encoder.type_of(Role::Instance)?, Fields::defaults(Role::Instance));
    let (hidden, label) = (placement.hidden, placement.name.as_bytes());
    nodes.encoder.flush_over(Vec::new(), Flush { hidden, label, ..flush })
}

fn dcs_fields(placement: &Placement) -> Fields {
    // The columns of a matrix for column vectors are the rows of one for row vectors.
    Fields::dcs(placement.transform.to_cols_array_2d())
}

/// What has been written already, by the address of its `Arc`.
#[derive(Default)]
struct Shared {
    objects: HashMap<*const Model, NodeName>,
    materials: HashMap<*const Material, NodeName>,
    bitmaps: HashMap<*const Bitmap, (NodeName, bool)>,
}

impl Shared {
    fn object<W: Write>(
        &mut self,
        nodes: &mut Nodes<W>,
        model: &Arc<Model>,
    ) -> io::Result<NodeName> {
        if let Some(&object) = self.objects.get(&Arc::as_ptr(model)) {
            return Ok(object);
        }
        let object = nodes.add(Role::Object, Fields::None, &model.name)?;
        for level in &model.levels {
            let range = Fields::Lod { near: level.range.start, far: level.range.end };
            let lod = nodes.add_child(object, Role::Lod, range, "")?;
            for part in level.parts.iter().filter(|part| !part.mesh.loops.is_empty()) {
                let fields = Fields::geogroup(self.material(nodes, &part.material)?);
                let group = nodes.add_child(lod, Role::Geogroup, fields, &model.name)?;
                for (corners, mut mesh) in part.mesh.by_loop_length() {
                    if part.material.texture.is_none() {
                        mesh.uvs.clear();
                    }
                    let geometry =
                        nodes.add_child(group, Role::Geometry, Fields::None, &model.name)?;
                    let (floats, vertices) = interleave(&mesh);
                    nodes.encoder.vertices(geometry, floats as u32, &vertices)?;
                    nodes.encoder.polygons(geometry, corners as u32, &mesh.loops[&corners])?;
                }
            }
        }
        self.objects.insert(Arc::as_ptr(model), object);
        Ok(object)
    }

    fn material<W: Write>(
        &mut self,
        nodes: &mut Nodes<W>,
        material: &Arc<Material>,
    ) -> io::Result<NodeName> {
        if let Some(&node) = self.materials.get(&Arc::as_ptr(material)) {
            return Ok(node);
        }
        let Material { name, diffuse, texture } = &**material;
        let texture =
            texture.as_ref().map(|texture| self.texture(nodes, texture, name)).transpose()?;
        let node =
            nodes.add(Role::Material, Fields::material(diffuse.to_array(), texture), name)?;
        self.materials.insert(Arc::as_ptr(material), node);
        Ok(node)
    }

    /// The first texture to use a bitmap holds its texels, and later ones name that texture.
    fn texture<W: Write>(
        &mut self,
        nodes: &mut Nodes<W>,
        texture: &Texture,
        label: &str,
    ) -> io::Result<NodeName> {
        let Texture { bitmap, scroll } = texture;
        let holder = self.bitmaps.get(&Arc::as_ptr(bitmap)).copied();
        let cutout = holder.map_or_else(|| bitmap.has_holes(), |(_, has_holes)| has_holes);
        let scroll = [scroll.offset.x, scroll.offset.y, scroll.velocity.x, scroll.velocity.y];
        let fields = Fields::Texture(TextureFields {
            bitmap: holder.map(|(node, _)| node),
            scroll,
            cutout,
            ..Default::default()
        });
        let node = nodes.add(Role::Texture, fields, label)?;
        if holder.is_none() {
            nodes.encoder.texels(node, bitmap.size[0], bitmap.size[1], &bitmap.texels)?;
            self.bitmaps.insert(Arc::as_ptr(bitmap), (node, cutout));
        }
        Ok(node)
    }
}

/// The floats a vertex, and the vertices in the layout that `baked1` gives that size.
fn interleave(mesh: &Mesh) -> (usize, Vec<f32>) {
    let floats = match (!mesh.normals.is_empty(), !mesh.uvs.is_empty(), !mesh.colours.is_empty()) {
        (false, false, true) => 7,
        (false, true, true) => 10,
        (normals, uvs, colours) => {
            3 + 3 * usize::from(normals) + 2 * usize::from(uvs) + 3 * usize::from(colours)
        }
    };
    let mut data = Vec::with_capacity(floats * mesh.positions.len());
    for (index, position) in mesh.positions.iter().enumerate() {
        data.extend(position.to_array());
        data.extend(mesh.normals.get(index).iter().flat_map(|normal| normal.to_array()));
        data.extend(mesh.uvs.get(index).iter().flat_map(|uv| uv.to_array()));
        data.extend(mesh.colours.get(index).iter().flat_map(|colour| colour.to_array()));
        data.resize((index + 1) * floats, 0.0);
    }
    (floats, data)
}
