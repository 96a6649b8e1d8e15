//! Wavefront material libraries: `Kd` and `map_Kd`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;
use vpxm_bake::Material;

use super::colour::normalise;
use super::loader::Loader;
use super::text::{self, Place, quoted};

/// The materials of every library that one model names.
#[derive(Default)]
pub struct Libraries(HashMap<String, MtlEntry>);

#[derive(Default)]
struct MtlEntry {
    file: PathBuf,
    diffuse: Option<Vec3>,
    /// The line of `map_Kd`, and its image.
    map: Option<(usize, String)>,
    built: Option<Arc<Material>>,
}

impl Libraries {
    /// Reads the files of an `mtllib` statement: one name with spaces in it, or several names.
    pub fn add(&mut self, loader: &mut Loader, place: Place, names: &str) -> Result<()> {
        if let Some(file) = loader.search.find(place.file, names, &["", ".gz"]) {
            return self.read(loader, &file);
        }
        for name in names.split_whitespace() {
            if let Some(file) = loader.search.find(place.file, name, &["", ".gz"]) {
                self.read(loader, &file)?;
            } else {
                let folders = loader.search.searched(place.file);
                loader.warnings.add(place, format!("cannot find {} in {folders}", quoted(name)));
            }
        }
        Ok(())
    }

    /// Loads a material's image only now, so that an unused material needs none.
    pub fn material(
        &mut self,
        loader: &mut Loader,
        place: Place,
        name: &str,
    ) -> Result<Arc<Material>> {
        let Some(MtlEntry { file, diffuse, map, built }) = self.0.get_mut(name) else {
            return Ok(loader.undefined_material(place, name));
        };
        let material = match (built.take(), map) {
            (Some(material), _) => material,
            (None, None) => {
                Material::plain(name, diffuse.unwrap_or(loader.default_material.diffuse))
            }
            (None, Some((line, image))) => {
                let bitmap = loader.named_bitmap(Place { file, line: *line }, image)?;
                Material::textured(name, loader.tint(file, name, *diffuse), &bitmap)
            }
        };
        Ok(built.insert(material).clone())
    }

    fn read(&mut self, loader: &mut Loader, file: &Path) -> Result<()> {
        let source = loader.text(file)?;
        let mut defined = HashMap::new();
        let (mut current, mut skipped) = (None, Vec::new());
        for (line, keyword, rest) in text::statements(&source, comment_start) {
            let place = Place { file, line };
            match (keyword.to_ascii_lowercase().as_str(), &mut current) {
                ("newmtl", _) => {
                    let fresh = MtlEntry { file: file.to_owned(), ..MtlEntry::default() };
                    current = Some(defined.entry(rest.to_owned()).insert_entry(fresh).into_mut());
                }
                (_, None) => {
                    return Err(place.error(format_args!("{} before `newmtl`", quoted(keyword))));
                }
                ("kd", Some(material)) => {
                    material.diffuse = Some(colour(rest).map_err(|fault| place.error(fault))?);
                }
                ("map_kd", Some(material)) => {
                    let image = without_options(rest);
                    if image != rest {
                        loader.warnings.unsupported(place, "options of `map_Kd`");
                    }
                    material.map = Some((line, image.trim_matches('"').to_owned()));
                }
                _ => skipped.push((line, quoted(keyword))),
            }
        }
        let colours = defined.values_mut().flat_map(|material| &mut material.diffuse);
        normalise(colours, file, &mut loader.warnings);
        self.0.extend(defined);
        // Exporters write half a dozen of these for every material.
        loader.warnings.unsupported_together(file, &skipped);
        Ok(())
    }
}

/// A `#` in a word or before a digit is part of a name, as in 3ds Max's `Material #25`.
pub fn comment_start(line: &str) -> Option<usize> {
    memchr::memchr_iter(b'#', line.as_bytes()).find(|&at| {
        let (before, after) = (&line[..at], &line[at + 1..]);
        let in_name = !before.ends_with(char::is_whitespace)
            || before.contains("mtl") && after.starts_with(|next: char| next.is_ascii_digit());
        before.trim_start().is_empty() || !in_name
    })
}

fn colour(words: &str) -> Result<Vec3, String> {
    match text::number(words) {
        Ok(grey) => Ok(Vec3::splat(grey)),
        Err(_) => text::numbers(words.split_whitespace()).map(Vec3::from_array),
    }
}

/// The file name in `-s 1 1 -clamp on my file.png`.
fn without_options(statement: &str) -> &str {
    let mut rest = statement;
    let mut wants_value = false;
    while let Some((word, after)) = rest.split_once(char::is_whitespace) {
        let is_value = rest != statement && (wants_value || text::number(word).is_ok());
        if !is_value && !word.starts_with('-') {
            break;
        }
        (rest, wants_value) = (after.trim_start(), !is_value);
    }
    rest
}
