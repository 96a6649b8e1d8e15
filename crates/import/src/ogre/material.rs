//! `.material` scripts: the first diffuse colour and the first texture of each material.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;
use vpxm_bake::Material;

use crate::colour;
use crate::loader::Loader;
use crate::text::{self, Place};

/// More parents than this can only be a cycle.
const MAX_ANCESTORS: usize = 32;

/// The scripts read so far.
#[derive(Default)]
pub struct Scripts {
    scripts: HashMap<PathBuf, HashMap<String, Rc<Definition>>>,
    built: HashMap<(PathBuf, String), Arc<Material>>,
}

#[derive(Default)]
struct Definition {
    file: PathBuf,
    parent: Option<String>,
    diffuse: Option<Vec3>,
    texture: Option<(usize, String)>,
    /// The first line that says more than we read.
    skipped: Option<usize>,
}

impl Scripts {
    /// The material of this name in the script that is nearest to `place`.
    pub fn named(
        &mut self,
        loader: &mut Loader,
        place: Place,
        name: &str,
    ) -> Result<Arc<Material>> {
        let Some(own) = self.find(loader, place.file, name)? else {
            return Ok(loader.undefined_material(place, name));
        };
        let key = (own.file.clone(), name.to_owned());
        if let Some(material) = self.built.get(&key) {
            return Ok(material.clone());
        }
        let (mut diffuse, mut bitmap, mut next) = (None, None, Some(own));
        for _ in 0..MAX_ANCESTORS {
            let Some(definition) = next else { break };
            let file = definition.file.as_path();
            diffuse = diffuse.or(definition.diffuse);
            if let (None, Some((line, image))) = (&bitmap, &definition.texture) {
                bitmap = Some(loader.named_bitmap(Place { file, line: *line }, image)?);
            }
            if let Some(line) = definition.skipped {
                let what = "material settings besides the first diffuse colour and texture";
                loader.warnings.unsupported(Place { file, line }, what);
            }
            let Some(parent) = &definition.parent else { break };
            next = self.find(loader, file, parent)?;
        }
        let material = match bitmap {
            Some(bitmap) => Material::textured(name, loader.tint(&key.0, name, diffuse), &bitmap),
            None => Material::plain(name, diffuse.unwrap_or(Vec3::ONE)),
        };
        self.built.insert(key, material.clone());
        Ok(material)
    }

    fn find(
        &mut self,
        loader: &mut Loader,
        from: &Path,
        name: &str,
    ) -> Result<Option<Rc<Definition>>> {
        for path in loader.search.all(from, ".material") {
            if !self.scripts.contains_key(&path) {
                let script = read(loader, &path)?;
                self.scripts.insert(path.clone(), script);
            }
            if let Some(definition) = self.scripts[&path].get(name) {
                return Ok(Some(definition.clone()));
            }
        }
        Ok(None)
    }
}

fn read(loader: &mut Loader, file: &Path) -> Result<HashMap<String, Rc<Definition>>> {
    let source =
        text::without_comments(&loader.text(file)?).map_err(|error| error.in_file(file))?;
    let mut materials: Vec<(&str, Definition)> = Vec::new();
    let (mut depth, mut in_material) = (0_usize, false);
    for (line, code) in (1..).zip(source.lines()) {
        for piece in code.split_inclusive(['{', '}']) {
            let statement = piece.trim_end_matches(['{', '}']).trim();
            let statement = statement.strip_prefix("abstract ").unwrap_or(statement);
            let (keyword, rest) =
                statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
            if depth == 0 && !keyword.is_empty() {
                in_material = keyword == "material";
                if in_material {
                    let (name, parent) =
                        rest.split_once(" :").map_or((rest, None), |(a, b)| (a, Some(b)));
                    let parent = parent.map(|parent| first_name(parent).to_owned());
                    let definition =
                        Definition { file: file.to_owned(), parent, ..Definition::default() };
                    materials.push((name.trim().trim_matches('"'), definition));
                }
            } else if let Some((_, definition)) = materials.last_mut().filter(|_| in_material) {
                let place = Place { file, line };
                definition.set(line, keyword, rest).map_err(|fault| place.error(fault))?;
            }
            depth = (depth + usize::from(piece.ends_with('{')))
                .saturating_sub(piece.ends_with('}').into());
        }
    }
    let colours = materials.iter_mut().flat_map(|(_, material)| &mut material.diffuse);
    colour::normalise(colours, file, &mut loader.warnings);
    Ok(materials.into_iter().map(|(name, found)| (name.to_owned(), Rc::new(found))).collect())
}

impl Definition {
    fn set(&mut self, line: usize, keyword: &str, rest: &str) -> Result<(), String> {
        let rest = rest.trim();
        match keyword {
            "" | "technique" | "pass" | "texture_unit" => {}
            // Vertex colours always multiply the material's.
            "diffuse" if rest == "vertexcolour" => self.diffuse = self.diffuse.or(Some(Vec3::ONE)),
            "diffuse" if self.diffuse.is_none() && !rest.starts_with('$') => {
                self.diffuse = Some(text::numbers(rest.split_whitespace().take(3))?.into());
            }
            "texture" if self.texture.is_none() => {
                self.texture = Some((line, first_name(rest).to_owned()))
            }
            _ => self.skipped = self.skipped.or(Some(line)),
        }
        Ok(())
    }
}

/// The first word, or the first string in quotes.
fn first_name(words: &str) -> &str {
    let name = match words.trim_start().strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => words.split_whitespace().next(),
    };
    name.unwrap_or_default()
}
