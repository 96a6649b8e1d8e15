//! The placed form: dcs > instance > object > lod > geogroup > geometry.

use std::io::{self, Write};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use vpxm_wire::protocol::{
    self, Fields, Flush, LightFields, MaterialFields, NodeName, Role, TextureFields,
};

use super::nodes::{Nodes, Update};
use crate::{Back, Bitmap, Description, Material, Mesh, Model, Part, Placement, Texture};

/// One entry a placement.
pub struct PlacedNodes(Vec<Anchor>);

struct Anchor {
    dcs: NodeName,
    /// Present if it has a model.
    instance: Option<(NodeName, Fields)>,
}

impl PlacedNodes {
    pub fn write<W: Write>(nodes: &mut Nodes<W>, description: &Description) -> io::Result<Self> {
        if let Some(ambient) = description.ambient.map(Into::into) {
            let fields = LightFields { colour: [0.0; 3], ambient, ..Default::default() };
            nodes.add(Role::Light, Fields::Light(fields), "ambient")?;
        }
        for light in &description.lights {
            let direction = light.direction.normalize_or_zero().into();
            let fields =
                LightFields { colour: light.colour.into(), direction, ..Default::default() };
            nodes.add(Role::Light, Fields::Light(fields), "")?;
        }
        let mut shared = Shared::new(nodes, description);
        let mut written: Vec<Anchor> = Vec::new();
        for placement in description.placements() {
            let parent = placement.parent.map(|parent| written[parent.0].dcs);
            written.push(shared.placement(placement, parent)?);
        }
        Ok(Self(written))
    }

    pub fn update<W: Write>(
        &self,
        nodes: &mut Nodes<W>,
        placements: &[Placement],
        changed: &[(usize, Update)],
    ) -> io::Result<()> {
        changed.iter().try_for_each(|&(index, change)| match change {
            Update::Transform => self.0[index].flush_dcs(nodes, &placements[index]),
            Update::Visibility => self.0[index].flush_instance(nodes, &placements[index]),
        })
    }
}

impl Anchor {
    fn flush_dcs(&self, nodes: &mut Nodes<impl Write>, placement: &Placement) -> io::Result<()> {
        // The columns of a matrix for column vectors are the rows of one for row vectors.
        let mut matrix = placement.transform.to_cols_array_2d();
        if placement.eye_space {
            // The camera is sent with its x negated, to undo the board's mirror.
            matrix.iter_mut().for_each(|[x, ..]| *x = -*x);
        }
        let fields = Fields::Dcs { matrix, eye_space: placement.eye_space };
        nodes.encoder.flush(self.dcs, Role::Dcs, fields, &placement.name)
    }

    fn flush_instance(&self, nodes: &mut Nodes<impl Write>, placed: &Placement) -> io::Result<()> {
        let Some((node, fields)) = self.instance.clone() else { return Ok(()) };
        let flush = Flush::new(node, nodes.encoder.type_of(Role::Instance)?, fields);
        let (hidden, label) = (placed.hidden, placed.name.as_bytes());
        nodes.encoder.flush_over(Vec::new(), Flush { hidden, label, ..flush })
    }
}

/// Writes each model, material and bitmap once, and finds it again by the address of its `Arc`.
struct Shared<'a, W> {
    nodes: &'a mut Nodes<W>,
    /// The models that some placement repaints with a texture.
    retextured: HashSet<*const Model>,
    objects: HashMap<*const Model, NodeName>,
    materials: HashMap<*const Material, NodeName>,
    bitmaps: HashMap<*const Bitmap, (NodeName, bool)>,
}

impl<'a, W: Write> Shared<'a, W> {
    fn new(nodes: &'a mut Nodes<W>, description: &Description) -> Self {
        let retextured = description.placements().iter().filter_map(|placement| {
            placement.material.as_ref()?.texture.as_ref()?;
            placement.model.as_ref().map(Arc::as_ptr)
        });
        let (objects, materials, bitmaps) = Default::default();
        Self { nodes, retextured: retextured.collect(), objects, materials, bitmaps }
    }

    fn placement(&mut self, placement: &Placement, parent: Option<NodeName>) -> io::Result<Anchor> {
        let Placement { ref material, billboard, light, .. } = *placement;
        let dcs = self.nodes.create(Role::Dcs)?;
        let mut placed = Anchor { dcs, instance: None };
        placed.flush_dcs(self.nodes, placement)?;
        parent.map_or(Ok(()), |parent| self.nodes.encoder.attach(parent, dcs))?;
        if let Some(model) = &placement.model {
            let object = self.object(model)?;
            let material = material.as_ref().map(|it| self.material(it)).transpose()?;
            let instance = self.nodes.create(Role::Instance)?;
            placed.instance = Some((instance, Fields::Instance { material, billboard }));
            placed.flush_instance(self.nodes, placement)?;
            self.nodes.encoder.attach(dcs, instance)?;
            self.nodes.encoder.attach(instance, object)?;
        }
        if let Some(colour) = light.map(Into::into) {
            let fields = LightFields { colour, dcs: Some(dcs), ..Default::default() };
            self.nodes.add(Role::Light, Fields::Light(fields), &placement.name)?;
        }
        Ok(placed)
    }

    fn object(&mut self, model: &Arc<Model>) -> io::Result<NodeName> {
        if let Some(&object) = self.objects.get(&Arc::as_ptr(model)) {
            return Ok(object);
        }
        let object = self.nodes.add(Role::Object, Fields::None, &model.name)?;
        for level in &model.levels {
            let range = Fields::Lod { near: level.range.start, far: level.range.end };
            let lod = self.nodes.add_child(object, Role::Lod, range, "")?;
            for part in level.parts.iter().filter(|part| !part.mesh.loops.is_empty()) {
                self.part(model, lod, part)?;
            }
        }
        self.objects.insert(Arc::as_ptr(model), object);
        Ok(object)
    }

    fn part(&mut self, model: &Arc<Model>, lod: NodeName, part: &Part) -> io::Result<()> {
        let material = self.material(&part.material)?;
        let mut needs_uvs =
            part.material.texture.is_some() || self.retextured.contains(&Arc::as_ptr(model));
        let back = match &part.material.back {
            // The encoder gives such a back the front's material, where the profile has the field.
            Back::AsFront => protocol::Back::AsFront,
            Back::Culled => protocol::Back::Culled,
            Back::Material(back) => {
                needs_uvs |= back.texture.is_some();
                protocol::Back::Material(self.material(back)?)
            }
        };
        let (nodes, fields) = (&mut *self.nodes, Fields::Geogroup { material, back });
        let group = nodes.add_child(lod, Role::Geogroup, fields, &model.name)?;
        for (corners, mut mesh) in part.mesh.by_loop_length() {
            if !needs_uvs {
                mesh.uvs.clear();
            }
            let geometry = nodes.add_child(group, Role::Geometry, Fields::None, &model.name)?;
            let (floats, vertices) = interleave(&mesh);
            nodes.encoder.vertices(geometry, floats as u32, &vertices)?;
            nodes.encoder.polygons(geometry, corners as u32, &mesh.loops[&corners])?;
        }
        Ok(())
    }

    fn material(&mut self, material: &Arc<Material>) -> io::Result<NodeName> {
        if let Some(&node) = self.materials.get(&Arc::as_ptr(material)) {
            return Ok(node);
        }
        let Material { ref name, diffuse, emissive, opacity, unlit, fog_immune, .. } = **material;
        let texture = material.texture.as_ref().map(|it| self.texture(it, name)).transpose()?;
        let (diffuse, emissive) = (diffuse.to_array(), emissive.to_array());
        let fields = MaterialFields { diffuse, texture, emissive, opacity, unlit, fog_immune };
        let node = self.nodes.add(Role::Material, Fields::Material(fields), name)?;
        self.materials.insert(Arc::as_ptr(material), node);
        Ok(node)
    }

    /// The first texture to use a bitmap holds its texels, and later ones name that texture.
    fn texture(&mut self, texture: &Texture, label: &str) -> io::Result<NodeName> {
        let Texture { ref bitmap, scroll, point_sampled, clamp: [clamp_u, clamp_v] } = *texture;
        let holder = self.bitmaps.get(&Arc::as_ptr(bitmap)).copied();
        let cutout = holder.map_or_else(|| bitmap.has_holes(), |(_, has_holes)| has_holes);
        let scroll = [scroll.offset.x, scroll.offset.y, scroll.velocity.x, scroll.velocity.y];
        let fields = Fields::Texture(TextureFields {
            bitmap: holder.map(|(node, _)| node),
            mipmaps: true,
            scroll,
            cutout,
            point_sampled,
            clamp_u,
            clamp_v,
        });
        let node = self.nodes.add(Role::Texture, fields, label)?;
        if holder.is_none() {
            self.nodes.encoder.texels(node, bitmap.size[0], bitmap.size[1], &bitmap.texels)?;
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
