//! The placed form: dcs > instance > object > lod > geogroup > geometry.

use std::io::{self, Write};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::nodes::{Change, Nodes};
use crate::bake::{
    Back, Bitmap, Description, Material, MaterialOptions, Mesh, Model, Placement, Texture,
};
use crate::protocol::{
    self, Fields, Flush, LightFields, MaterialFields, NodeName, Role, TextureFields,
};

/// One entry a placement.
pub struct PlacedNodes(Vec<Placed>);

struct Placed {
    dcs: NodeName,
    eye_space: bool,
    /// Present if it has a model.
    instance: Option<(NodeName, Fields)>,
}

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
        let mut shared = Shared::new(description);
        let mut written: Vec<Placed> = Vec::new();
        for (index, placement) in description.placements().iter().enumerate() {
            let options = description.placement_options().get(&index).cloned().unwrap_or_default();
            let dcs = nodes.create(Role::Dcs)?;
            let mut placed = Placed { dcs, eye_space: options.eye_space, instance: None };
            placed.flush_dcs(nodes, placement)?;
            if let Some(parent) = placement.parent {
                nodes.encoder.attach(written[parent.0].dcs, dcs)?;
            }
            if let Some(model) = &placement.model {
                let object = shared.object(nodes, model)?;
                let material =
                    options.material.map(|it| shared.material(nodes, &it)).transpose()?;
                let instance = nodes.create(Role::Instance)?;
                placed.instance =
                    Some((instance, Fields::Instance { material, billboard: options.billboard }));
                placed.flush_instance(nodes, placement)?;
                nodes.encoder.attach(dcs, instance)?;
                nodes.encoder.attach(instance, object)?;
            }
            if let Some(colour) = options.light {
                let fields =
                    LightFields { colour: colour.into(), dcs: Some(dcs), ..Default::default() };
                nodes.add(Role::Light, Fields::Light(fields), &placement.name)?;
            }
            written.push(placed);
        }
        Ok(Self(written))
    }

    pub fn update<W: Write>(
        &self,
        nodes: &mut Nodes<W>,
        placements: &[Placement],
        changed: &[(usize, Change)],
    ) -> io::Result<()> {
        changed.iter().try_for_each(|&(index, change)| match change {
            Change::Transform => self.0[index].flush_dcs(nodes, &placements[index]),
            Change::Visibility => self.0[index].flush_instance(nodes, &placements[index]),
        })
    }
}

impl Placed {
    fn flush_dcs<W: Write>(&self, nodes: &mut Nodes<W>, placement: &Placement) -> io::Result<()> {
        // The columns of a matrix for column vectors are the rows of one for row vectors.
        let mut matrix = placement.transform.to_cols_array_2d();
        if self.eye_space {
            // The camera is sent with its x negated, to undo the board's mirror.
            matrix.iter_mut().for_each(|[x, ..]| *x = -*x);
        }
        let fields = Fields::Dcs { matrix, eye_space: self.eye_space };
        nodes.encoder.flush(self.dcs, Role::Dcs, fields, &placement.name)
    }

    fn flush_instance<W: Write>(
        &self,
        nodes: &mut Nodes<W>,
        placement: &Placement,
    ) -> io::Result<()> {
        let Some((node, fields)) = self.instance.clone() else { return Ok(()) };
        let flush = Flush::new(node, nodes.encoder.type_of(Role::Instance)?, fields);
        let (hidden, label) = (placement.hidden, placement.name.as_bytes());
        nodes.encoder.flush_over(Vec::new(), Flush { hidden, label, ..flush })
    }
}

/// What has been written already, by the address of its `Arc`.
struct Shared<'a> {
    description: &'a Description,
    /// The models that some placement repaints with a texture.
    retextured: HashSet<*const Model>,
    objects: HashMap<*const Model, NodeName>,
    materials: HashMap<*const Material, NodeName>,
    bitmaps: HashMap<*const Bitmap, (NodeName, bool)>,
}

impl<'a> Shared<'a> {
    fn new(description: &'a Description) -> Self {
        let retextured = description.placement_options().iter().filter_map(|(&index, options)| {
            options.material.as_ref()?.texture.as_ref()?;
            description.placements()[index].model.as_ref().map(Arc::as_ptr)
        });
        Self {
            description,
            retextured: retextured.collect(),
            objects: HashMap::default(),
            materials: HashMap::default(),
            bitmaps: HashMap::default(),
        }
    }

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
                let material = self.material(nodes, &part.material)?;
                let mut needs_uvs = part.material.texture.is_some()
                    || self.retextured.contains(&Arc::as_ptr(model));
                let back = match self.description.options_of(&part.material).back {
                    Back::AsFront if self.description.has_options() => {
                        protocol::Back::Material(material)
                    }
                    Back::AsFront => protocol::Back::AsFront,
                    Back::Culled => protocol::Back::Culled,
                    Back::Material(back) => {
                        needs_uvs |= back.texture.is_some();
                        protocol::Back::Material(self.material(nodes, &back)?)
                    }
                };
                let fields = Fields::Geogroup { material, back };
                let group = nodes.add_child(lod, Role::Geogroup, fields, &model.name)?;
                for (corners, mut mesh) in part.mesh.by_loop_length() {
                    if !needs_uvs {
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
        let options = self.description.options_of(material);
        let texture = texture
            .as_ref()
            .map(|texture| self.texture(nodes, texture, &options, name))
            .transpose()?;
        let MaterialOptions { emissive, opacity, unlit, fog_immune, .. } = options;
        let (diffuse, emissive) = (diffuse.to_array(), emissive.to_array());
        let fields = MaterialFields { diffuse, texture, emissive, opacity, unlit, fog_immune };
        let node = nodes.add(Role::Material, Fields::Material(fields), name)?;
        self.materials.insert(Arc::as_ptr(material), node);
        Ok(node)
    }

    /// The first texture to use a bitmap holds its texels, and later ones name that texture.
    fn texture<W: Write>(
        &mut self,
        nodes: &mut Nodes<W>,
        texture: &Texture,
        options: &MaterialOptions,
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
            point_sampled: options.point_sampled,
            clamp_u: options.clamp[0],
            clamp_v: options.clamp[1],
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
