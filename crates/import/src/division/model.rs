//! What a Division text model or material library defines.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

use glam::{Vec2, Vec3, vec2};
use vpxm_bake::{Mesh, Scroll};

use super::brackets::{Construct, constructs, tokenize};
use crate::text::{self, LineError, quoted};

const SIGNATURE: &str = "DIV-VIZ2";

/// A parsed model or library. The maps' keys are in lower case.
#[derive(Debug, Default, PartialEq)]
pub struct Definitions {
    pub textures: BTreeMap<String, TextureEntity>,
    pub materials: BTreeMap<String, MaterialEntity>,
    /// Each mesh, and its material.
    pub meshes: Vec<(Mesh, Option<Reference>)>,
    /// What is not supported, with its line.
    pub skipped: Vec<(usize, String)>,
}

/// A name that is yet to be looked up, and the line that gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub line: usize,
    pub name: Rc<str>,
}

#[derive(Debug, Default, PartialEq)]
pub struct TextureEntity {
    pub map: Option<Reference>,
    pub scroll: Scroll,
}

#[derive(Debug, Default, PartialEq)]
pub struct MaterialEntity {
    pub diffuse: Option<Vec3>,
    pub texture: Option<Reference>,
}

/// What an object or a geogroup hands down to the meshes in it.
#[derive(Clone, Default)]
struct Style {
    material: Option<Reference>,
    layout: VertexExtras,
}

/// What follows a vertex's position.
#[derive(Clone, Copy, Default)]
struct VertexExtras {
    normals: bool,
    uvs: bool,
    unknown: bool,
}

/// Parses a `.V2Z`, `.VGF` or `.VMF` file. It opens no other file.
pub fn parse_model(bytes: &[u8]) -> Result<Definitions, LineError> {
    let source = text::without_comments(&text::decode(bytes)?)?;
    let tokens = tokenize(&source)?;
    let signature = tokens.first().and_then(|token| token.value());
    if !signature.is_some_and(|word| word.eq_ignore_ascii_case(SIGNATURE)) {
        return Err(LineError::new(1, format_args!("expected {SIGNATURE} as the first line")));
    }
    let mut definitions = Definitions::default();
    for construct in constructs(&tokens[1..])? {
        match construct.keyword.as_str() {
            "HEADER" => definitions.header(&construct)?,
            "TEXTURE" => definitions.texture(&construct)?,
            "MATERIAL" => definitions.material(&construct)?,
            _ => definitions.shape(&construct, &Style::default())?,
        }
    }
    Ok(definitions)
}

impl Definitions {
    fn skip(&mut self, construct: &Construct, what: impl Display) {
        self.skipped.push((construct.line, what.to_string()));
    }

    fn header(&mut self, header: &Construct) -> Result<(), LineError> {
        for (key, values) in header.settings()? {
            match (key.as_str(), values.as_slice()) {
                ("UNIT", [unit]) if !unit.eq_ignore_ascii_case("m") => {
                    self.skip(header, format_args!("UNIT={unit}; lengths are taken as written"));
                }
                ("VERSION" | "UNIT", _) => {}
                _ => self.skip(header, format_args!("{key} of a HEADER")),
            }
        }
        Ok(())
    }

    fn texture(&mut self, texture: &Construct) -> Result<(), LineError> {
        let mut entity = TextureEntity::default();
        for (key, values) in texture.settings()? {
            let special = values.join(" ").replace(r"\0x00", " ");
            let mut words = special.split_whitespace();
            let is_scroll = words.next().is_some_and(|word| word.eq_ignore_ascii_case("SCROLL"));
            match key.as_str() {
                "NAME" => {}
                "SPECIAL" if is_scroll => {
                    let scroll = text::numbers(words.by_ref().take(4));
                    let [u0, v0, du, dv] =
                        scroll.map_err(|fault| texture.error(format!("SCROLL: {fault}")))?;
                    entity.scroll = Scroll { offset: vec2(u0, v0), velocity: vec2(du, dv) };
                    if words.next().is_some() {
                        self.skip(texture, "what follows SCROLL in a SPECIAL");
                    }
                }
                _ => self.skip(texture, format_args!("{key} of a TEXTURE")),
            }
        }
        for child in constructs(texture.body)? {
            match child.keyword.as_str() {
                "MAP" => entity.map = reference(child.line, &child.values()?),
                other => self.skip(&child, format_args!("{other} of a TEXTURE")),
            }
        }
        self.textures.insert(name_of(texture)?, entity);
        Ok(())
    }

    fn material(&mut self, material: &Construct) -> Result<(), LineError> {
        let mut entity = MaterialEntity::default();
        for (key, _) in material.settings()?.iter().filter(|(key, _)| key != "NAME") {
            self.skip(material, format_args!("{key} of a MATERIAL"));
        }
        for child in constructs(material.body)? {
            match child.keyword.as_str() {
                "TEXTURE" => entity.texture = reference(child.line, &child.values()?),
                "DIFFUSE" => {
                    let colour = text::numbers(child.values()?).map_err(|it| child.error(it))?;
                    entity.diffuse = Some(colour.into());
                }
                other => self.skip(&child, format_args!("{other} of a MATERIAL")),
            }
        }
        self.materials.insert(name_of(material)?, entity);
        Ok(())
    }

    fn shape(&mut self, shape: &Construct, outer: &Style) -> Result<(), LineError> {
        match shape.keyword.as_str() {
            "OBJECT" | "GEOGROUP" | "PATCH" => {
                let style = self.style(shape, outer)?;
                constructs(shape.body)?.iter().try_for_each(|child| self.shape(child, &style))?;
            }
            "PMESH" => {
                let style = self.style(shape, outer)?;
                let mesh = self.mesh(shape, style.layout)?;
                self.meshes.push((mesh, style.material));
            }
            other => self.skip(shape, other),
        }
        Ok(())
    }

    fn style(&mut self, shape: &Construct, outer: &Style) -> Result<Style, LineError> {
        let (mut front, mut back, mut layout) = (None, None, None::<VertexExtras>);
        for (key, values) in shape.settings()? {
            match key.as_str() {
                "NAME" => {}
                "F_MATERIAL" => front = reference(shape.line, &values),
                "B_MATERIAL" => back = reference(shape.line, &values),
                "VERTEX" => self.add_to_layout(shape, &values, layout.get_or_insert_default()),
                _ => self.skip(shape, format_args!("{key} of a {}", shape.keyword)),
            }
        }
        let back = back.filter(|back| !back.name.eq_ignore_ascii_case("F_MATERIAL"));
        let front = front.or_else(|| outer.material.clone());
        if front.as_ref().zip(back.as_ref()).is_some_and(|(front, back)| front.name != back.name) {
            self.skip(shape, "a B_MATERIAL of its own; both sides get the F_MATERIAL");
        }
        Ok(Style { material: front.or(back), layout: layout.unwrap_or(outer.layout) })
    }

    fn add_to_layout(&mut self, shape: &Construct, values: &[&str], layout: &mut VertexExtras) {
        for value in values {
            match value.to_ascii_uppercase().as_str() {
                "NORMALS" => layout.normals = true,
                "2D_TEXTURE" => layout.uvs = true,
                "NONE" => {}
                other => {
                    self.skip(shape, format_args!("VERTEX={other}; only positions are kept"));
                    layout.unknown = true;
                }
            }
        }
    }

    fn mesh(&mut self, pmesh: &Construct, layout: VertexExtras) -> Result<Mesh, LineError> {
        let mut mesh = Mesh::default();
        let mut children = constructs(pmesh.body)?;
        children.sort_by_key(|child| child.keyword != "VERTEX_POOL");
        for child in children {
            match child.keyword.as_str() {
                "VERTEX_POOL" if mesh.positions.is_empty() => {
                    read_vertices(&child, layout, &mut mesh)?
                }
                "VERTEX_POOL" => return Err(child.error("a second VERTEX_POOL")),
                "CONNECTION_LIST" => read_polygons(&child, &mut mesh)?,
                other => self.skip(&child, other),
            }
        }
        Ok(mesh)
    }
}

fn reference(line: usize, values: &[&str]) -> Option<Reference> {
    let name = values.first()?.trim_end_matches(r"\0x00").trim();
    (!name.is_empty() && !name.eq_ignore_ascii_case("NONE"))
        .then(|| Reference { line, name: name.into() })
}

fn name_of(construct: &Construct) -> Result<String, LineError> {
    let name = construct.settings()?.into_iter().find(|(key, _)| key == "NAME");
    let name = name.and_then(|(_, values)| reference(construct.line, &values));
    let fault = || construct.error(format_args!("a {} needs a NAME", construct.keyword));
    Ok(name.ok_or_else(fault)?.name.to_lowercase())
}

fn read_vertices(pool: &Construct, layout: VertexExtras, mesh: &mut Mesh) -> Result<(), LineError> {
    let (normals, uvs) = (layout.normals && !layout.unknown, layout.uvs && !layout.unknown);
    let wanted = 3 + 3 * usize::from(normals) + 2 * usize::from(uvs);
    for row in pool.rows() {
        let (line, words) = row?;
        let numbers: Result<Vec<_>, _> = words.into_iter().map(text::number).collect();
        let numbers = numbers.map_err(|fault| LineError::new(line, fault))?;
        let found = numbers.len();
        if found < wanted || found > wanted && !layout.unknown {
            let fault =
                format!("a vertex has {found} numbers, but its group's VERTEX makes it {wanted}");
            return Err(LineError::new(line, fault));
        }
        mesh.positions.push(Vec3::from_slice(&numbers));
        mesh.normals.extend(normals.then(|| Vec3::from_slice(&numbers[3..])));
        mesh.uvs.extend(uvs.then(|| Vec2::from_slice(&numbers[wanted - 2..])));
    }
    Ok(())
}

fn read_polygons(list: &Construct, mesh: &mut Mesh) -> Result<(), LineError> {
    let mut corners = 3;
    for (_, values) in list.settings()?.iter().filter(|(key, _)| key == "PCOUNT") {
        let count = values.join(" ").parse().ok().filter(|&count: &usize| count >= 3);
        corners = count.ok_or_else(|| list.error("PCOUNT must be 3 or more"))?;
    }
    let vertices = mesh.positions.len();
    for row in list.rows() {
        let (line, words) = row?;
        if words.len() != corners {
            let fault = format!("a polygon has {} corners, but PCOUNT is {corners}", words.len());
            return Err(LineError::new(line, fault));
        }
        let index = |word: &str| {
            let index = word.parse().ok().filter(|&index: &u32| (index as usize) < vertices);
            let fault = || format!("{} is not one of the {vertices} vertices", quoted(word));
            index.ok_or_else(|| LineError::new(line, fault() + ", counted from 0"))
        };
        mesh.add_polygon(&words.into_iter().map(index).collect::<Result<Vec<_>, _>>()?);
    }
    Ok(())
}
