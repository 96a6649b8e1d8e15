//! Readers of scene and model files. Each is thin: it fills a [`Description`], and leaves finding
//! files, sharing models and listing what was skipped to the [`Loader`].

mod bitmap;
mod colour;
mod division;
mod loader;
mod mtl;
mod obj;
mod ogre;
mod search;
mod staging;
mod text;
mod warnings;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use glam::{Affine3, Vec3};

use self::division::Motion;
pub use self::division::{parse_model, parse_scn};
use self::loader::Loader;
pub use self::staging::{Staged, Staging};
pub use self::text::LineError;
use crate::bake::{Camera, Description, Placement, PlacementId, Scroll};
use crate::text::strip_ending;

/// What a scene or model file holds.
#[derive(Default)]
pub struct Source {
    pub description: Description,
    /// Every file that was read.
    pub inputs: Vec<PathBuf>,
    /// What was recognised but left out, each thing once.
    pub warnings: Vec<String>,
    pub(super) camera: Option<Camera>,
    /// Whether the file chose the near and far planes.
    pub(super) has_clipping: bool,
    pub(super) motions: Vec<(PlacementId, Motion)>,
}

impl Source {
    /// Reads a file and all that it names. Those are looked for beside it, then in `folders`.
    pub fn read(path: &Path, folders: &[PathBuf]) -> Result<Self> {
        let mut loader = Loader::new(path, folders);
        let mut source = match Format::of(path) {
            Some(Format::Scn) => division::read_scene(&mut loader, path)?,
            Some(Format::DotScene) => ogre::read_scene(&mut loader, path)?,
            Some(_) => {
                let mut source = Self::default();
                source.description.place(Placement::of(&loader.model(path)?, Affine3::IDENTITY));
                source
            }
            None => bail!(
                "cannot bake {}: expected a scene (.scn, .scene) or a model (.v2z, .vgf, .obj, \
                 .mesh.xml), which may be gzipped",
                path.display()
            ),
        };
        if source.is_dark() {
            let message = "no light that is read has any colour, so the default lighting is used";
            loader.warnings.add(path.display(), message.into());
            (source.description.ambient, source.description.lights) = (None, Vec::new());
        }
        (source.inputs, source.warnings) = loader.finish();
        Ok(source)
    }

    /// Whether it sets the lighting, and so that every surface would be black.
    fn is_dark(&self) -> bool {
        let Description { ambient, lights, .. } = &self.description;
        let colours = ambient.iter().copied().chain(lights.iter().map(|light| light.colour));
        colours.reduce(Vec3::max).is_some_and(|brightest| brightest.max_element() <= 0.0)
    }

    /// Whether one frame differs from the next under a still camera.
    pub(super) fn moves(&self) -> bool {
        let scrolls = |scroll: Scroll| scroll.velocity != glam::Vec2::ZERO;
        let models = self.description.placements().iter().flat_map(|placed| &placed.model);
        let parts = models.flat_map(|model| model.finest_parts());
        let mut textures = parts.flat_map(|part| &part.material.texture);
        !self.motions.is_empty() || textures.any(|texture| scrolls(texture.scroll))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Scn,
    DotScene,
    DivisionText,
    Obj,
    MeshXml,
    DivisionBinary,
    MeshBinary,
}

impl Format {
    /// In the order of preference, where a model exists in several formats.
    const MODELS: [(&str, Self); 9] = [
        (".v2z", Self::DivisionText),
        (".vgf", Self::DivisionText),
        (".obj", Self::Obj),
        (".mesh.xml", Self::MeshXml),
        (".meshxml", Self::MeshXml),
        (".b2z", Self::DivisionBinary),
        (".biz", Self::DivisionBinary),
        (".bgf", Self::DivisionBinary),
        (".mesh", Self::MeshBinary),
    ];
    /// Never tried for a name that lacks them.
    const OTHERS: [(&str, Self); 3] =
        [(".scn", Self::Scn), (".scene", Self::DotScene), (".xml", Self::MeshXml)];

    fn of(path: &Path) -> Option<Self> {
        Self::split(&path.file_name()?.to_string_lossy()).1
    }

    /// A file name's stem, and the format that its ending stands for.
    fn split(name: &str) -> (&str, Option<Self>) {
        let decompressed = strip_ending(name, ".gz").unwrap_or(name);
        let mut endings = Self::MODELS.iter().chain(&Self::OTHERS);
        let known = endings
            .find_map(|&(ending, format)| Some((strip_ending(decompressed, ending)?, format)));
        known.map_or((name, None), |(stem, format)| (stem, Some(format)))
    }
}
