//! Looks up the materials, textures and bitmaps that a Division model names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;
use vpxm_bake::{Bitmap, Material, Part, Scroll, Texture};

use super::model::{Definitions, Reference, parse_model};
use crate::colour;
use crate::loader::{DIVISION_BINARY, Loader, unreadable_format};
use crate::text::{self, Place, quoted};

/// A bitmap is a full-colour skin above this mean saturation, measured in linear light.
const SKIN_SATURATION: f64 = 0.2;

/// What the Division files of one source share.
#[derive(Default)]
pub struct Materials {
    libraries: HashMap<PathBuf, Rc<File>>,
    /// By the defining file and the name: themes reuse names with other colours.
    built: HashMap<(PathBuf, String), Arc<Material>>,
    /// Each bitmap as it is used, by the address of the one that the loader keeps.
    maps: HashMap<*const Bitmap, Arc<Bitmap>>,
    overrides: HashMap<String, Scroll>,
    overridden: HashSet<String>,
}

struct File {
    path: PathBuf,
    is_library: bool,
    definitions: Definitions,
}

impl Materials {
    /// Sets the scroll of `library:name`, or of any model's own texture with a plain name.
    pub fn override_scroll(&mut self, texture: &str, scroll: Scroll) {
        self.overrides.insert(texture.to_lowercase(), scroll);
    }

    pub fn was_overridden(&self, texture: &str) -> bool {
        self.overridden.contains(&texture.to_lowercase())
    }

    fn scroll(&mut self, file: &File, name: &str) -> Scroll {
        let stem = file.path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let keys = [Some(format!("{stem}:{name}")), (!file.is_library).then(|| name.to_owned())];
        let chosen =
            keys.into_iter().flatten().find_map(|key| Some((*self.overrides.get(&key)?, key)));
        let Some((scroll, key)) = chosen else { return file.definitions.textures[name].scroll };
        self.overridden.insert(key);
        scroll
    }

    pub fn read_model(&mut self, loader: &mut Loader, path: &Path) -> Result<Vec<Part>> {
        let mut file = open(loader, path, false)?;
        let meshes = std::mem::take(&mut file.definitions.meshes);
        let file = Rc::new(file);
        let parts = meshes.into_iter().map(|(mesh, reference)| {
            let material = match reference {
                Some(reference) => self.material(loader, &file, &reference)?,
                None => loader.default_material.clone(),
            };
            Ok(Part { material, mesh })
        });
        parts.collect()
    }

    /// The file that defines a name, and the name in it. `library:name` says where to look; a plain
    /// name is the file's own, or else that of the nearest library that has it.
    fn locate(
        &mut self,
        loader: &mut Loader,
        from: &Rc<File>,
        reference: &Reference,
        defines: impl Fn(&Definitions, &str) -> bool,
    ) -> Result<Option<(Rc<File>, String)>> {
        let (stem, name) = match reference.name.rsplit_once(':') {
            Some((stem, name)) => (Some(text::stem(stem, &[".vmf", ".bmf"])), name.to_lowercase()),
            None => (None, reference.name.to_lowercase()),
        };
        let paths = match stem {
            Some(stem) => {
                vec![find_library(loader, Place { file: &from.path, line: reference.line }, stem)?]
            }
            None if defines(&from.definitions, &name) => return Ok(Some((from.clone(), name))),
            None => loader.search.all(&from.path, ".vmf"),
        };
        for path in paths {
            if !self.libraries.contains_key(&path) {
                self.libraries.insert(path.clone(), Rc::new(open(loader, &path, true)?));
            }
            let file = self.libraries[&path].clone();
            if defines(&file.definitions, &name) {
                return Ok(Some((file, name)));
            }
        }
        Ok(None)
    }

    fn material(
        &mut self,
        loader: &mut Loader,
        from: &Rc<File>,
        reference: &Reference,
    ) -> Result<Arc<Material>> {
        let found =
            self.locate(loader, from, reference, |file, name| file.materials.contains_key(name))?;
        let Some((file, name)) = found else {
            let place = Place { file: &from.path, line: reference.line };
            return Ok(loader.undefined_material(place, &reference.name));
        };
        let key = (file.path.clone(), name.clone());
        if let Some(material) = self.built.get(&key) {
            return Ok(material.clone());
        }
        let entity = &file.definitions.materials[&name];
        let texture = entity.texture.as_ref().map(|used| self.texture(loader, &file, used, &name));
        let texture = texture.transpose()?;
        let diffuse = match &texture {
            Some(texture) if is_skin(&texture.bitmap) => Vec3::ONE,
            Some(_) => loader.tint(&file.path, &name, entity.diffuse),
            None => entity.diffuse.unwrap_or(loader.default_material.diffuse),
        };
        let material = Arc::new(Material::new(name, diffuse, texture));
        self.built.insert(key, material.clone());
        Ok(material)
    }

    fn texture(
        &mut self,
        loader: &mut Loader,
        from: &Rc<File>,
        used: &Reference,
        material: &str,
    ) -> Result<Texture> {
        let place = Place { file: &from.path, line: used.line };
        let found =
            self.locate(loader, from, used, |file, name| file.textures.contains_key(name))?;
        let scroll = found.as_ref().map(|(file, name)| self.scroll(file, name));
        let scroll = scroll.unwrap_or_default();
        // A bitmap named after the material is the piece of an atlas that the material uses.
        let piece = text::stem(material, &["_mtl"]);
        if let Some(bitmap) = loader.optional_bitmap(place, piece)? {
            return Ok(Texture::new(&self.repaired(loader, place, piece, bitmap), scroll));
        }
        let Some((file, name)) = found else {
            return Err(loader.missing(place, "texture", &used.name, "a TEXTURE of that NAME"));
        };
        let Some(map) = &file.definitions.textures[&name].map else {
            return Err(place.error(format_args!("the texture {} has no MAP", quoted(&used.name))));
        };
        let place = Place { file: &file.path, line: map.line };
        let bitmap = loader.named_bitmap(place, &map.name)?;
        Ok(Texture::new(&self.repaired(loader, place, &map.name, bitmap), scroll))
    }

    /// The bitmap, or its luminance if it has a dead channel.
    fn repaired(
        &mut self,
        loader: &mut Loader,
        place: Place,
        name: &str,
        bitmap: Arc<Bitmap>,
    ) -> Arc<Bitmap> {
        let mend = || {
            let Some(grey) = luminance_of_live_channels(&bitmap) else { return bitmap.clone() };
            let what = "has a dead colour channel, so it was made grey, to be tinted";
            loader.warnings.always(place, format_args!("the map {} {what}", quoted(name)));
            grey
        };
        self.maps.entry(Arc::as_ptr(&bitmap)).or_insert_with(mend).clone()
    }
}

fn open(loader: &mut Loader, path: &Path, is_library: bool) -> Result<File> {
    let mut definitions = parse_model(&loader.bytes(path)?).map_err(|error| error.in_file(path))?;
    let colours = definitions.materials.values_mut().flat_map(|material| &mut material.diffuse);
    colour::normalise(colours, path, &mut loader.warnings);
    loader.warnings.extend(path, &definitions.skipped);
    Ok(File { path: path.to_owned(), is_library, definitions })
}

fn find_library(loader: &mut Loader, place: Place, stem: &str) -> Result<PathBuf> {
    let found = loader.search.find(place.file, stem, &[".vmf", ".v2z", ".vgf"]);
    let wanted = format!("{stem}.vmf");
    found.ok_or_else(|| match loader.search.find(place.file, stem, &[".bmf"]) {
        Some(binary) => place.error(unreadable_format(&binary, DIVISION_BINARY, &wanted)),
        None => loader.missing(place, "material library", stem, &wanted),
    })
}

/// A map with a channel that is zero throughout holds intensities, however colourful it looks.
/// The exception is a swatch of one primary colour, which has no detail to keep.
fn luminance_of_live_channels(bitmap: &Bitmap) -> Option<Arc<Bitmap>> {
    let is_live = |&channel: &usize| bitmap.solid_texels().any(|texel| texel[channel] > 0);
    let live: Vec<usize> = (0..3).filter(is_live).collect();
    let first = bitmap.solid_texels().next()?;
    let is_swatch = live.len() <= 1 && bitmap.solid_texels().all(|texel| texel[..3] == first[..3]);
    if live.len() == 3 || is_swatch {
        return None;
    }
    let grey = |texel: &[u8; 4]| {
        let sum: usize = live.iter().map(|&channel| usize::from(texel[channel])).sum();
        let level = (sum / live.len()) as u8;
        [level, level, level, texel[3]]
    };
    Some(Arc::new(Bitmap { size: bitmap.size, texels: bitmap.texels.iter().map(grey).collect() }))
}

/// Whether a bitmap has colours of its own. A grey one is meant to be tinted.
fn is_skin(bitmap: &Bitmap) -> bool {
    let (mut chroma, mut value) = (0_u64, 0_u64);
    for &[r, g, b, _] in bitmap.solid_texels() {
        let brightest = r.max(g).max(b);
        chroma += u64::from(brightest - r.min(g).min(b));
        value += u64::from(brightest);
    }
    chroma as f64 > value as f64 * SKIN_SATURATION
}
