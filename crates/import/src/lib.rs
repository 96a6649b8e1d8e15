//! Readers of scene and model files, which fill a [`Description`](vpxm_bake::Description).
//!
//! The [`loader`] finds and opens files. On it stand the model readers ([`division`], [`obj`], [`ogre`]), then
//! [`models`], which chooses among them, then the [`scene`] readers. [`staging`] fills in what a file leaves open.

mod bitmap;
mod colour;
mod division;
mod format;
mod loader;
mod models;
mod mtl;
mod obj;
mod ogre;
mod scene;
mod search;
mod staging;
mod text;
mod warnings;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use glam::Affine3;
use vpxm_bake::Placement;

pub use self::division::parse_model;
use self::format::Ending;
use self::loader::Loader;
use self::models::Models;
pub use self::scene::{Imported, parse_scn};
pub use self::staging::{Staged, Staging};

/// Reads a file and all that it names. Those are looked for beside it, then in `folders`.
pub fn read(path: &Path, folders: &[PathBuf]) -> Result<Imported> {
    let mut loader = Loader::new(path, folders);
    let models = &mut Models::default();
    let mut source = match Ending::of(path) {
        Some(Ending::Scn) => scene::read_scn(&mut loader, models, path)?,
        Some(Ending::DotScene) => scene::read_dot_scene(&mut loader, models, path)?,
        Some(_) => {
            let (model, mut source) = (models.read(&mut loader, path)?, Imported::default());
            source.description.place(Placement::of(&model, Affine3::IDENTITY));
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
    Ok(Imported { inputs: loader.inputs, warnings: loader.warnings.lines, ..source })
}
