//! Carries out the commands of a Division `.SCN` scene, which is known from users' notes alone.

use std::path::Path;

use anyhow::Result;
use glam::Vec3;
use vpxm_bake::{Light, Placement};

use super::imported::Imported;
use super::motion::{self, Motion};
use super::scn::{Pose, Statement, parse_scn};
use crate::loader::Loader;
use crate::models::Models;
use crate::text::{Place, quoted};

pub fn read_scn(loader: &mut Loader, models: &mut Models, file: &Path) -> Result<Imported> {
    let scn = parse_scn(&loader.bytes(file)?).map_err(|error| error.in_file(file))?;
    loader.warnings.extend(file, &scn.skipped);
    // An override holds wherever it stands in the file, so all are known before any model is read.
    for (_, command) in &scn.commands {
        if let Statement::Scroll { texture, scroll } = command {
            models.division.override_scroll(texture, *scroll);
        }
    }

    let mut source = Imported::default();
    let mut paths = motion::Paths::default();
    let description = &mut source.description;
    for &(line, ref command) in &scn.commands {
        let place = Place { file, line };
        match *command {
            Statement::Background(colour) => description.view.background = colour,
            Statement::Ambient(colour) => description.ambient = Some(colour),
            Statement::Fog(fog) => description.view.fog = Some(fog),
            Statement::Light { colour, degrees } => {
                let turn = Pose { position: Vec3::ZERO, degrees }.transform(1.0);
                description.lights.push(Light { colour, direction: -turn.matrix3.z_axis });
            }
            Statement::Static { ref model, scale, pose } => {
                let model = models.named(loader, place, model)?;
                description.place(Placement::of(&model, pose.transform(scale)));
            }
            Statement::Dynamic { ref model, scale, ref spline, start, step } => {
                let model = models.named(loader, place, model)?;
                let motion =
                    Motion { path: paths.named(loader, place, spline)?, scale, start, step };
                let placement = description.place(Placement::of(&model, motion.at(0)));
                source.motions.push((placement, motion));
            }
            Statement::Scroll { .. } => {}
        }
    }

    for &(line, ref command) in &scn.commands {
        if let Statement::Scroll { texture, .. } = command
            && !models.division.was_overridden(texture)
        {
            let message =
                format!("SCROLL has no effect: no model uses a texture {}", quoted(texture));
            loader.warnings.add(Place { file, line }, message);
        }
    }
    Ok(source)
}
