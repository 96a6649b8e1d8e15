//! Division's text formats: `.SCN` scenes, `.V2Z` and `.VGF` models and `.VMF` libraries.
//!
//! They are known from users' notes, not from a vendor's document or a real file. [`parse_scn`] and
//! [`parse_model`] work on bytes alone, in time and memory that grow no faster than their input.

mod brackets;
mod materials;
mod model;
mod motion;
mod path_csv;
mod scn;

use std::path::Path;

use anyhow::Result;
use glam::Vec3;

pub(super) use self::materials::{Materials, read_model};
pub use self::model::parse_model;
pub(super) use self::motion::Motion;
pub use self::scn::parse_scn;
use self::scn::{Command, Pose};
use super::Source;
use super::loader::Loader;
use super::text::{Place, quoted};
use crate::bake::{Light, Placement};

pub(super) fn read_scene(loader: &mut Loader, file: &Path) -> Result<Source> {
    let scn = parse_scn(&loader.bytes(file)?).map_err(|error| error.in_file(file))?;
    loader.warnings.extend(file, &scn.skipped);
    // An override holds wherever it stands in the file, so all are known before any model is read.
    for (_, command) in &scn.commands {
        if let Command::Scroll { texture, scroll } = command {
            loader.division.override_scroll(texture, *scroll);
        }
    }

    let mut source = Source::default();
    let mut paths = motion::Paths::default();
    let description = &mut source.description;
    for &(line, ref command) in &scn.commands {
        let place = Place { file, line };
        match *command {
            Command::Background(colour) => description.view.background = colour,
            Command::Ambient(colour) => description.ambient = Some(colour),
            Command::Fog(fog) => description.view.fog = Some(fog),
            Command::Light { colour, degrees } => {
                let turn = Pose { position: Vec3::ZERO, degrees }.transform(1.0);
                description.lights.push(Light { colour, direction: -turn.matrix3.z_axis });
            }
            Command::Static { ref model, scale, pose } => {
                let model = loader.named_model(place, model)?;
                description.place(Placement::of(&model, pose.transform(scale)));
            }
            Command::Dynamic { ref model, scale, ref spline, start, step } => {
                let model = loader.named_model(place, model)?;
                let motion =
                    Motion { path: paths.named(loader, place, spline)?, scale, start, step };
                source
                    .motions
                    .push((description.place(Placement::of(&model, motion.at(0))), motion));
            }
            Command::Scroll { .. } => {}
        }
    }

    for &(line, ref command) in &scn.commands {
        if let Command::Scroll { texture, .. } = command
            && !loader.division.was_overridden(texture)
        {
            let message =
                format!("SCROLL has no effect: no model uses a texture {}", quoted(texture));
            loader.warnings.add(Place { file, line }, message);
        }
    }
    Ok(source)
}
