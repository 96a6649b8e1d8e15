//! Places the models of a Division `.SCN` scene, which is known from users' notes alone.

use std::path::Path;

use anyhow::Result;
use vpxm_bake::Placement;

use super::imported::Imported;
use super::motion::{self, Motion};
use super::scn::{Stand, parse_scn};
use crate::loader::Loader;
use crate::models::Models;
use crate::text::{Place, quoted};

pub fn read_scn(loader: &mut Loader, models: &mut Models, file: &Path) -> Result<Imported> {
    let scn = parse_scn(&loader.bytes(file)?).map_err(|error| error.in_file(file))?;
    loader.warnings.extend(file, &scn.skipped);
    // An override holds wherever it stands in the file, so all are known before any model is read.
    for (_, texture, scroll) in &scn.scrolls {
        models.division.override_scroll(texture, *scroll);
    }
    let mut source = Imported { description: scn.description, ..Imported::default() };
    let mut paths = motion::Paths::default();
    for (line, name, scale, stand) in scn.models {
        let place = Place { file, line };
        let model = models.named(loader, place, &name)?;
        let mut add = |transform| source.description.place(Placement::of(&model, transform));
        match stand {
            Stand::Static(pose) => _ = add(pose.transform(scale)),
            Stand::Dynamic { spline, start, step } => {
                let motion =
                    Motion { path: paths.named(loader, place, &spline)?, scale, start, step };
                source.motions.push((add(motion.at(0)), motion));
            }
        }
    }
    for (line, texture, _) in scn.scrolls.iter().filter(|it| !models.division.was_overridden(&it.1))
    {
        let message = format!("SCROLL has no effect: no model uses a texture {}", quoted(texture));
        loader.warnings.add(Place { file, line: *line }, message);
    }
    Ok(source)
}
