//! dotScene files.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use glam::{Affine3, Mat3, Quat, Vec3};
use vpxm_bake::check::MAX_NESTING;
use vpxm_bake::{Camera, Description, Fog, Light, Model, Part, Placement, PlacementId};

use super::imported::Imported;
use crate::colour;
use crate::loader::Loader;
use crate::models::Models;
use crate::ogre::{Element, XmlFile};

const ROTATIONS: [&str; 3] = ["rotation", "orientation", "quaternion"];
const DIRECTIONS: [&str; 3] = ["normal", "direction", "directionvector"];
const COLOURS: [&str; 2] = ["colourdiffuse", "colour"];

pub fn read_dot_scene(loader: &mut Loader, models: &mut Models, path: &Path) -> Result<Imported> {
    let text = loader.text(path)?;
    let file = XmlFile::parse(path, &text)?;
    let mut reader =
        SceneReader { loader, models, source: Imported::default(), repainted: HashMap::new() };
    let origin = Space { scale: Vec3::ONE, ..Space::default() };
    reader.contents(file.root("scene")?, &origin)?;
    // Lights are not scaled, as a strong light is rightly far above 1.
    let Description { ambient, view, .. } = &mut reader.source.description;
    let fog = view.fog.iter_mut().map(|fog| &mut fog.colour);
    let colours = ambient.iter_mut().chain(fog).chain([&mut view.background]);
    colour::normalise(colours, path, &mut reader.loader.warnings);
    Ok(reader.source)
}

struct SceneReader<'a> {
    loader: &'a mut Loader,
    models: &'a mut Models,
    source: Imported,
    /// Models whose entity names another material, by mesh and material.
    repainted: HashMap<(String, String), Arc<Model>>,
}

/// Where a node stands in the world.
#[derive(Default)]
struct Space {
    id: Option<PlacementId>,
    world: Affine3,
    turn: Quat,
    scale: Vec3,
    depth: u32,
}

impl Space {
    /// The frame of an element inside this one, and its transform relative to this one.
    fn enter(&self, element: Element) -> Result<(Self, Affine3)> {
        let vector = |name, default| element.child(&[name]).map_or(Ok(default), Element::vector);
        let (position, scale) = (vector("position", Vec3::ZERO)?, vector("scale", Vec3::ONE)?);
        let turn = element.child(&ROTATIONS).map_or(Ok(Quat::IDENTITY), rotation)?;
        // OGRE applies inherited scales along the child's own axes, so that nothing is sheared.
        let inherited = if self.scale.recip().is_finite() { self.scale } else { Vec3::ONE };
        let linear = Mat3::from_diagonal(inherited.recip())
            * Mat3::from_quat(turn)
            * Mat3::from_diagonal(inherited * scale);
        let local = Affine3::from_mat3_translation(linear, position);
        let (world, turn, scale) = (self.world * local, self.turn * turn, self.scale * scale);
        Ok((Self { id: self.id, world, turn, scale, depth: self.depth + 1 }, local))
    }

    /// Which way a light or camera points: along -z unless it says otherwise.
    fn direction(&self, element: Element) -> Result<Vec3> {
        let own = element.child(&DIRECTIONS).map_or(Ok(Vec3::NEG_Z), Element::vector)?;
        (self.turn * own).try_normalize().ok_or_else(|| element.error("its direction is zero"))
    }
}

impl SceneReader<'_> {
    fn skip(&mut self, element: Element, what: impl std::fmt::Display) {
        self.loader.warnings.unsupported(element.place(), what);
    }

    /// Lists the children of a light, camera or entity that are not among `read`.
    fn skip_rest(&mut self, element: Element, read: &[&[&str]]) {
        for child in element.children() {
            if !read.iter().copied().flatten().any(|name| child.is(name)) {
                self.skip(child, format_args!("{child} in {element}"));
            }
        }
        if element.says("castshadows", "true") {
            self.skip(element, "shadows");
        }
    }

    fn contents(&mut self, parent: Element, frame: &Space) -> Result<()> {
        for child in parent.children() {
            let description = &mut self.source.description;
            match child.name().as_str() {
                "nodes" | "node" => self.node(child, frame)?,
                "environment" if parent.is("scene") => self.contents(child, frame)?,
                "entity" => self.entity(child, frame)?,
                "light" => self.light(child, frame)?,
                "camera" => self.camera(child, frame)?,
                "clipping" => self.clipping(child)?,
                "fog" => self.fog(child)?,
                "colourambient" => description.ambient = Some(child.colour()?),
                "colourbackground" => description.view.background = child.colour()?,
                name if ["position", "scale"].contains(&name) || ROTATIONS.contains(&name) => {}
                _ => self.skip(child, child),
            }
        }
        Ok(())
    }

    fn node(&mut self, node: Element, outer: &Space) -> Result<()> {
        let (frame, transform) = outer.enter(node)?;
        // An entity in it takes one more level.
        if frame.depth >= MAX_NESTING {
            let fault = format!("nodes are nested {MAX_NESTING} deep, which is the limit");
            return Err(node.error(fault));
        }
        let name = node.attribute("name").unwrap_or_default();
        let placement = Placement::group(name, transform).under(outer.id);
        let id = Some(self.source.description.place(placement));
        self.contents(node, &Space { id, ..frame })
    }

    fn entity(&mut self, entity: Element, frame: &Space) -> Result<()> {
        let mesh = entity.required("meshFile")?;
        let mut model = self.models.named(self.loader, entity.place(), mesh)?;
        let paint = entity.attribute("material").or(entity.attribute("materialName"));
        if let Some(paint) = paint.filter(|paint| !paint.is_empty()) {
            let material = self.models.ogre.named(self.loader, entity.place(), paint)?;
            let repaint =
                |part: &Part| Part { material: material.clone(), mesh: part.mesh.clone() };
            let copy =
                || Model::new(&model.name, model.finest_parts().iter().map(repaint).collect());
            model = self.repainted.entry((mesh.into(), paint.into())).or_insert_with(copy).clone();
        }
        let mut placement = Placement::of(&model, Affine3::IDENTITY).under(frame.id);
        placement.name = entity.attribute("name").unwrap_or(&model.name).to_owned();
        placement.hidden = entity.says("visible", "false");
        self.source.description.place(placement);
        self.skip_rest(entity, &[]);
        Ok(())
    }

    fn light(&mut self, light: Element, outer: &Space) -> Result<()> {
        if !light.says("type", "directional") {
            self.skip(light, format_args!("{} lights", light.attribute("type").unwrap_or("point")));
        } else if !light.says("visible", "false") {
            let colour = light.child(&COLOURS).map_or(Ok(Vec3::ONE), Element::colour)?;
            self.source.description.lights.push(Light {
                colour: colour * light.number_or(&["powerScale"], 1.0)?,
                direction: outer.enter(light)?.0.direction(light)?,
            });
            self.skip_rest(light, &[&COLOURS, &DIRECTIONS, &ROTATIONS, &["position"]]);
        }
        Ok(())
    }

    fn camera(&mut self, camera: Element, outer: &Space) -> Result<()> {
        if self.source.camera.is_some() {
            self.skip(camera, "cameras after the first");
            return Ok(());
        }
        let (frame, _) = outer.enter(camera)?;
        let eye = frame.world.translation;
        // A step that is small beside the eye's coordinates would lose the direction's last digits.
        let target = eye + frame.direction(camera)? * eye.length().max(1.0);
        self.source.camera = Some(Camera { eye, target, up: frame.turn * Vec3::Y });
        camera.all("clipping").try_for_each(|clipping| self.clipping(clipping))?;
        if camera.attribute("fov").is_some() || camera.says("projectionType", "orthographic") {
            self.skip(camera, "a camera's field of view and projection");
        }
        self.skip_rest(camera, &[&DIRECTIONS, &ROTATIONS, &["position", "clipping"]]);
        Ok(())
    }

    fn clipping(&mut self, clipping: Element) -> Result<()> {
        let view = &mut self.source.description.view;
        view.near = clipping.number_or(&["near", "nearPlaneDist"], view.near)?;
        view.far = clipping.number_or(&["far", "farPlaneDist"], view.far)?;
        // To OGRE a far plane at 0 is none.
        if view.far == 0.0 {
            view.far = f32::MAX;
        }
        if view.near <= 0.0 || view.far <= view.near {
            return Err(clipping.error("`near` must be above 0, and `far` beyond it"));
        }
        self.source.has_clipping = true;
        Ok(())
    }

    fn fog(&mut self, fog: Element) -> Result<()> {
        match fog.attribute("mode").unwrap_or("none").to_ascii_lowercase().as_str() {
            "none" => {}
            "linear" => {
                let start = fog.number_or(&["linearStart", "start"], 0.0)?;
                let end = fog.number_or(&["linearEnd", "end"], 1.0)?;
                if end <= start {
                    return Err(fog.error("it must end beyond its start"));
                }
                let colour = fog.child(&COLOURS).map_or(Ok(Vec3::ONE), Element::colour)?;
                self.source.description.view.fog = Some(Fog { start, end, colour });
            }
            other => self.skip(fog, format_args!("{other} fog")),
        }
        Ok(())
    }
}

/// A quaternion; or three numbers, which are an axis if there is an `angle` and else Euler angles.
/// The DTD and the Digital Spaces dialect name the two triples the opposite way round.
/// `angleX`, `angleY` and `angleZ` alone are degrees, as OGRE reads them. All else is radians.
fn rotation(element: Element) -> Result<Quat> {
    let has = |name: &str| element.attribute(name).is_some();
    if let Some([w, x, y, z]) =
        [["qw", "qx", "qy", "qz"], ["w", "x", "y", "z"]].into_iter().find(|names| has(names[0]))
    {
        let turn = element.triple([x, y, z])?.extend(element.number(w)?).try_normalize();
        return turn.map(Quat::from_vec4).ok_or_else(|| element.error("the quaternion is zero"));
    }
    let [axes, angles] = [["axisX", "axisY", "axisZ"], ["angleX", "angleY", "angleZ"]];
    let names = [axes, angles].into_iter().find(|names| names.iter().any(|name| has(name)));
    let triple = match (names, element.child(&["axis"])) {
        (Some(names), _) => {
            let [x, y, z] = names.map(|name| element.number_or(&[name], 0.0));
            Vec3::new(x?, y?, z?)
        }
        (None, Some(axis)) if has("angle") => axis.vector()?,
        (None, None) if has("angle") && has("x") => element.vector()?,
        _ => bail!(element.error("expected a quaternion, an axis and an angle, or Euler angles")),
    };
    if !has("angle") {
        let Vec3 { x, y, z } =
            if names == Some(angles) { triple.map(f32::to_radians) } else { triple };
        return Ok(Quat::from_rotation_x(x) * Quat::from_rotation_y(y) * Quat::from_rotation_z(z));
    }
    match (triple.try_normalize(), element.number("angle")?) {
        (Some(axis), angle) => Ok(Quat::from_axis_angle(axis, angle)),
        (None, 0.0) => Ok(Quat::IDENTITY),
        (None, _) => Err(element.error("the axis is zero")),
    }
}
