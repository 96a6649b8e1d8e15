//! Opens the files that a source names, each once.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;

use super::search::Search;
use super::text::{self, Place, quoted};
use super::warnings::Warnings;
use super::{Format, bitmap, division, obj, ogre};
use crate::bake::{Bitmap, Material, Model};
use crate::capture::decompress;

/// The most that one file may hold once it is decompressed.
const MAX_FILE_BYTES: u64 = 512 << 20;
const IMAGE_ENDINGS: [&str; 3] = [".png", ".jpg", ".jpeg"];
const BINARY_IMAGE_ENDINGS: [&str; 2] = [".svt", ".bsl"];

pub struct Loader {
    pub search: Search,
    pub warnings: Warnings,
    pub default_material: Arc<Material>,
    pub division: division::Materials,
    pub ogre: ogre::Materials,
    inputs: Vec<PathBuf>,
    models: HashMap<PathBuf, Arc<Model>>,
    bitmaps: HashMap<PathBuf, Arc<Bitmap>>,
}

impl Loader {
    pub fn new(source: &Path, folders: &[PathBuf]) -> Self {
        Self {
            search: Search::new(source, folders),
            warnings: Warnings::default(),
            default_material: Material::plain("default", Vec3::splat(0.8)),
            division: division::Materials::default(),
            ogre: ogre::Materials::default(),
            inputs: Vec::new(),
            models: HashMap::new(),
            bitmaps: HashMap::new(),
        }
    }

    /// The files that were read, and the warnings.
    pub fn finish(self) -> (Vec<PathBuf>, Vec<String>) {
        (self.inputs, self.warnings.lines)
    }

    /// A file's bytes, decompressed if need be.
    pub fn bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        let open = || anyhow::Ok(decompress(Box::new(File::open(path)?))?.take(MAX_FILE_BYTES + 1));
        // Measured first, as a buffer that doubles its way to the limit takes several times the memory.
        let read = || {
            let size = io::copy(&mut open()?, &mut io::sink())?;
            ensure!(
                size <= MAX_FILE_BYTES,
                "it holds more than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            );
            let mut bytes = Vec::with_capacity(size as usize);
            open()?.take(size).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        self.inputs.push(path.to_owned());
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn text(&mut self, path: &Path) -> Result<String> {
        text::decode(&self.bytes(path)?).map_err(|error| error.in_file(path))
    }

    /// The model that `place` names, with or without an ending, in any format that we read.
    pub fn named_model(&mut self, place: Place, name: &str) -> Result<Arc<Model>> {
        let path = self.find_model(place, name)?;
        self.model(&path).with_context(|| format!("{place}: model {}", quoted(name)))
    }

    fn find_model(&mut self, place: Place, name: &str) -> Result<PathBuf> {
        let is_text = |format| !matches!(format, Format::DivisionBinary | Format::MeshBinary);
        let (stem, format) = Format::split(name);
        let (text, binary): (Vec<_>, Vec<_>) =
            Format::MODELS.into_iter().partition(|&(_, format)| is_text(format));
        let mut endings: Vec<String> = text
            .iter()
            .flat_map(|(ending, _)| [ending.to_string(), format!("{ending}.gz")])
            .collect();
        match format {
            Some(Format::MeshBinary) => {
                _ = endings.splice(..0, [".mesh.xml".into(), ".meshxml".into()])
            }
            Some(format) if is_text(format) => endings.insert(0, name[stem.len()..].into()),
            _ => {}
        }
        let endings: Vec<&str> = endings.iter().map(String::as_str).collect();
        let binary: Vec<&str> = binary.iter().map(|&(ending, _)| ending).collect();
        let found = self.search.find(place.file, stem, &endings);
        found.or_else(|| self.search.find(place.file, stem, &binary)).ok_or_else(|| {
            let wanted = match format {
                Some(Format::MeshBinary) => {
                    format!("{stem}.mesh.xml, as OgreXMLConverter writes it,")
                }
                _ => format!("{stem}.v2z, .vgf, .obj or .mesh.xml"),
            };
            self.missing(place, "model", name, &wanted)
        })
    }

    pub fn model(&mut self, path: &Path) -> Result<Arc<Model>> {
        if let Some(model) = self.models.get(path) {
            return Ok(model.clone());
        }
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, format) = Format::split(&file_name);
        let parts = match format {
            Some(Format::DivisionText) => division::read_model(self, path)?,
            Some(Format::Obj) => obj::read_model(self, path)?,
            Some(Format::MeshXml) => ogre::read_model(self, path)?,
            Some(Format::DivisionBinary) => return self.twin(path, stem, ".v2z", DIVISION_BINARY),
            Some(Format::MeshBinary) => return self.twin(path, stem, ".mesh.xml", OGRE_BINARY),
            _ => bail!("{} is not a model", path.display()),
        };
        if parts.iter().all(|part| part.mesh.loops.is_empty()) {
            self.warnings
                .add(path.display(), format!("the model {} has no polygons", quoted(stem)));
        }
        let model = Model::new(stem, parts);
        self.models.insert(path.to_owned(), model.clone());
        Ok(model)
    }

    /// Reads the text form of a binary model in its place.
    fn twin(&mut self, path: &Path, stem: &str, ending: &str, why: &str) -> Result<Arc<Model>> {
        match self.search.find(path, stem, &[ending]) {
            Some(twin) => self.model(&twin),
            None => bail!("cannot read {}: {why}; {stem}{ending} would serve", path.display()),
        }
    }

    /// The image that `place` names. A PNG or JPEG of the same stem stands in for any other type.
    pub fn named_bitmap(&mut self, place: Place, name: &str) -> Result<Arc<Bitmap>> {
        if let Some(bitmap) = self.optional_bitmap(place, name)? {
            return Ok(bitmap);
        }
        let stem = image_stem(name);
        let wanted = format!("{stem}.png or {stem}.jpg");
        let unreadable = self.search.find(place.file, name, &[""]);
        match unreadable.or_else(|| self.search.find(place.file, stem, &BINARY_IMAGE_ENDINGS)) {
            Some(path) => Err(place.error(format_args!(
                "cannot read {}: it is not a PNG or a JPEG; {wanted} would serve",
                path.display()
            ))),
            None => Err(self.missing(place, "texture", name, &wanted)),
        }
    }

    pub fn optional_bitmap(&mut self, place: Place, name: &str) -> Result<Option<Arc<Bitmap>>> {
        let is_image = text::stem(name, &IMAGE_ENDINGS) != name;
        let endings = if is_image { &[""][..] } else { &IMAGE_ENDINGS };
        let found = self.search.find(place.file, name, endings);
        let found =
            found.or_else(|| self.search.find(place.file, image_stem(name), &IMAGE_ENDINGS));
        let Some(path) = found else { return Ok(None) };
        if !self.bitmaps.contains_key(&path) {
            let bitmap = bitmap::decode(&self.bytes(&path)?)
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

    /// The material for a name that nothing defines.
    pub fn undefined_material(&mut self, place: Place, name: &str) -> Arc<Material> {
        let message = format!("the material {} is not defined, so it is grey", quoted(name));
        self.warnings.add(place, message);
        self.default_material.clone()
    }
}

pub const DIVISION_BINARY: &str = "the layout of Division's binary files is not known";
const OGRE_BINARY: &str = "it is a binary mesh, which OgreXMLConverter turns into text";

fn image_stem(name: &str) -> &str {
    name.rsplit_once('.')
        .filter(|(_, end)| !end.contains(['/', '\\']))
        .map_or(name, |split| split.0)
}
