//! Finds a model in any format, and reads each file once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use itertools::{Itertools, chain};
use vpxm_bake::Model;

use super::format::Ending;
use super::loader::{DIVISION_BINARY, Loader, unreadable_format};
use super::text::{Place, quoted};
use super::{division, obj, ogre};

const OGRE_BINARY: &str = "it is a binary mesh, which OgreXMLConverter turns into text";

#[derive(Default)]
pub struct Models {
    pub division: division::Materials,
    pub ogre: ogre::Scripts,
    by_path: HashMap<PathBuf, Arc<Model>>,
}

impl Models {
    /// The model that `place` names, with or without an ending, in any format that we read.
    pub fn named(&mut self, loader: &mut Loader, place: Place, name: &str) -> Result<Arc<Model>> {
        let path = find(loader, place, name)?;
        self.read(loader, &path).with_context(|| format!("{place}: model {}", quoted(name)))
    }

    pub fn read(&mut self, loader: &mut Loader, path: &Path) -> Result<Arc<Model>> {
        if let Some(model) = self.by_path.get(path) {
            return Ok(model.clone());
        }
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, format) = Ending::split(&file_name);
        // A binary model's text form is read in its place.
        let mut text_form = |ending: &str, why| {
            let missing = || unreadable_format(path, why, &format!("{stem}{ending}"));
            let twin = loader.search.find(path, stem, &[ending]).with_context(missing)?;
            self.read(loader, &twin)
        };
        let parts = match format {
            Some(Ending::DivisionBinary) => return text_form(".v2z", DIVISION_BINARY),
            Some(Ending::MeshBinary) => return text_form(".mesh.xml", OGRE_BINARY),
            Some(Ending::DivisionText) => self.division.read_model(loader, path)?,
            Some(Ending::Obj) => obj::read_model(loader, path)?,
            Some(Ending::MeshXml) => ogre::read_model(loader, &mut self.ogre, path)?,
            _ => bail!("{} is not a model", path.display()),
        };
        if parts.iter().all(|part| part.mesh.loops.is_empty()) {
            let message = format!("the model {} has no polygons", quoted(stem));
            loader.warnings.add(path.display(), message);
        }
        for part in parts.iter().filter(|part| !part.mesh.loops.is_empty()) {
            let what = match &part.material.texture {
                Some(_) if part.mesh.uvs.is_empty() => "is left off faces that have no UVs",
                Some(it) if it.bitmap.solid_texels().next().is_none() => {
                    "is all holes, for want of alpha"
                }
                _ => continue,
            };
            let material = quoted(&part.material.name);
            loader.warnings.add(path.display(), format!("the texture of {material} {what}"));
        }
        let model = Model::new(stem, parts);
        self.by_path.insert(path.to_owned(), model.clone());
        Ok(model)
    }
}

fn find(loader: &mut Loader, place: Place, name: &str) -> Result<PathBuf> {
    let (stem, format) = Ending::split(name);
    let preferred = match format {
        Some(Ending::MeshBinary) => vec![".mesh.xml", ".meshxml"],
        Some(Ending::DivisionBinary) | None => Vec::new(),
        Some(_) => vec![&name[stem.len()..]],
    };
    let text = Ending::TEXT_MODELS.map(|(ending, _)| [ending.into(), format!("{ending}.gz")]);
    let text = chain(preferred, text.iter().flatten().map(String::as_str)).collect_vec();
    let binary = Ending::BINARY_MODELS.map(|(ending, _)| ending);
    let found = loader.search.find(place.file, stem, &text);
    found.or_else(|| loader.search.find(place.file, stem, &binary)).ok_or_else(|| {
        let wanted = match format {
            Some(Ending::MeshBinary) => format!("{stem}.mesh.xml, as OgreXMLConverter writes it,"),
            _ => format!("{stem}.v2z, .vgf, .obj or .mesh.xml"),
        };
        loader.missing(place, "model", name, &wanted)
    })
}
