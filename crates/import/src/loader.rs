//! Opens the files that a source names, each once.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use vpxm_bake::{Bitmap, Material};
use vpxm_base::text::cannot_read;
use vpxm_wire::capture::decompress;

use super::bitmap;
use super::search::Finder;
use super::text::{self, Place, quoted};
use super::warnings::Warnings;

/// The most that one file may hold once it is decompressed.
const MAX_FILE_BYTES: u64 = 512 << 20;
const IMAGE_ENDINGS: [&str; 6] = [".png", ".jpg", ".jpeg", ".bmp", ".tga", ".ppm"];
const BINARY_IMAGE_ENDINGS: [&str; 2] = [".svt", ".bsl"];

pub struct Loader {
    pub search: Finder,
    pub warnings: Warnings,
    pub default_material: Arc<Material>,
    /// Every file that was read.
    pub inputs: Vec<PathBuf>,
    bitmaps: HashMap<PathBuf, Arc<Bitmap>>,
}

impl Loader {
    pub fn new(source: &Path, folders: &[PathBuf]) -> Self {
        Self {
            search: Finder::new(source, folders),
            warnings: Warnings::default(),
            default_material: Material::plain("default", Vec3::splat(0.8)),
            inputs: Vec::new(),
            bitmaps: HashMap::new(),
        }
    }

    /// A file's bytes, decompressed if need be.
    pub fn bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        let open = || anyhow::Ok(decompress(Box::new(File::open(path)?))?.take(MAX_FILE_BYTES + 1));
        // Measured first, as a buffer that doubles its way to the limit takes several times the memory.
        let read = || {
            let size = io::copy(&mut open()?, &mut io::sink())?;
            let limit = MAX_FILE_BYTES >> 20;
            ensure!(size <= MAX_FILE_BYTES, "it holds more than the limit of {limit} MiB");
            let mut bytes = Vec::with_capacity(size as usize);
            open()?.take(size).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        self.inputs.push(path.to_owned());
        read().with_context(|| cannot_read(path))
    }

    pub fn text(&mut self, path: &Path) -> Result<String> {
        text::decode(&self.bytes(path)?).map_err(|error| error.in_file(path))
    }

    /// The image that `place` names. One of the same stem stands in for a type that we do not read.
    pub fn named_bitmap(&mut self, place: Place, name: &str) -> Result<Arc<Bitmap>> {
        if let Some(bitmap) = self.optional_bitmap(place, name)? {
            return Ok(bitmap);
        }
        let stem = image_stem(name);
        let wanted = format!("{stem}.png or {stem}.jpg");
        let unreadable = self.search.find(place.file, name, &[""]);
        Err(
            match unreadable.or_else(|| self.search.find(place.file, stem, &BINARY_IMAGE_ENDINGS)) {
                Some(path) => place.error(unreadable_format(
                    &path,
                    "it is not a PNG, JPEG, BMP, TGA or PPM",
                    &wanted,
                )),
                None => self.missing(place, "texture", name, &wanted),
            },
        )
    }

    pub fn optional_bitmap(&mut self, place: Place, name: &str) -> Result<Option<Arc<Bitmap>>> {
        let is_image = text::stem(name, &IMAGE_ENDINGS) != name;
        let endings = if is_image { &[""][..] } else { &IMAGE_ENDINGS };
        let found = self.search.find(place.file, name, endings);
        let found =
            found.or_else(|| self.search.find(place.file, image_stem(name), &IMAGE_ENDINGS));
        let Some(path) = found else { return Ok(None) };
        if !self.bitmaps.contains_key(&path) {
            let bitmap = bitmap::decode(&self.bytes(&path)?, &path)
                .with_context(|| format!("{place}: cannot read {}", path.display()))?;
            self.bitmaps.insert(path.clone(), bitmap);
        }
        Ok(Some(self.bitmaps[&path].clone()))
    }

    /// The error for a file that is in none of the folders.
    pub fn missing(&self, place: Place, kind: &str, name: &str, wanted: &str) -> anyhow::Error {
        let (name, folders) = (quoted(name), self.search.searched(place.file));
        place.error(format_args!("cannot find the {kind} {name}: looked for {wanted} in {folders}"))
    }

    /// What multiplies a material's texture. Exporters write black where the texture replaces the colour.
    pub fn tint(&mut self, file: &Path, material: &str, diffuse: Option<Vec3>) -> Vec3 {
        let is_black = |colour: &Vec3| colour.max_element() < 0.5 / 255.0;
        if diffuse.as_ref().is_some_and(is_black) {
            let what = "is black, which would hide its texture, so it is taken as white";
            self.warnings.add(file.display(), format!("the material {} {what}", quoted(material)));
        }
        diffuse.filter(|colour| !is_black(colour)).unwrap_or(Vec3::ONE)
    }

    /// The material for a name that nothing defines.
    pub fn undefined_material(&mut self, place: Place, name: &str) -> Arc<Material> {
        let message = format!("the material {} is not defined, so it is grey", quoted(name));
        self.warnings.add(place, message);
        self.default_material.clone()
    }
}

pub const DIVISION_BINARY: &str = "the layout of Division's binary files is not known";

/// The message for a file in a format that we do not read.
pub fn unreadable_format(path: &Path, why: &str, wanted: &str) -> String {
    format!("{}: {why}; {wanted} would serve", cannot_read(path))
}

fn image_stem(name: &str) -> &str {
    let split = name.rsplit_once('.').filter(|(_, end)| !end.contains(['/', '\\']));
    split.map_or(name, |(stem, _)| stem)
}
