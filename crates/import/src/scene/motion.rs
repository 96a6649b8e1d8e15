//! The paths that `DYNAMIC` models follow: our own CSV, in place of the binary `.SPL` splines.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use glam::Affine3;

use super::path_csv;
use super::scn::Pose;
use crate::loader::{Loader, unreadable_format};
use crate::text::{self, Place};

/// A model on a looped path.
pub struct Motion {
    /// Never empty.
    pub(super) path: Arc<[Pose]>,
    pub(super) scale: f32,
    /// The row at frame 0.
    pub(super) start: f32,
    /// Rows a frame.
    pub(super) step: f32,
}

impl Motion {
    /// Between two rows the model moves in a line, and each angle turns the shorter way.
    pub fn at(&self, frame: u32) -> Affine3 {
        let row = f64::from(self.start) + f64::from(self.step) * f64::from(frame);
        let row = row.rem_euclid(self.path.len() as f64);
        let [from, to] = [0, 1].map(|next| self.path[(row as usize + next) % self.path.len()]);
        let share = row.fract() as f32;
        let turn =
            (to.degrees - from.degrees).map(|angle| (angle + 180.0).rem_euclid(360.0) - 180.0);
        let position = from.position.lerp(to.position, share);
        Pose { position, degrees: from.degrees + turn * share }.transform(self.scale)
    }

    /// The model at each row of its path.
    pub fn extremes(&self) -> impl Iterator<Item = Affine3> {
        self.path.iter().map(|pose| pose.transform(self.scale))
    }
}

/// The paths read so far.
#[derive(Default)]
pub struct Paths(HashMap<PathBuf, Arc<[Pose]>>);

impl Paths {
    pub fn named(&mut self, loader: &mut Loader, place: Place, name: &str) -> Result<Arc<[Pose]>> {
        let stem = text::stem(name, &[".spl", ".csv"]);
        let wanted = format!("{stem}.csv");
        let Some(file) = loader.search.find(place.file, stem, &[".csv"]) else {
            return Err(match loader.search.find(place.file, stem, &[".spl"]) {
                Some(spline) => {
                    let fault =
                        unreadable_format(&spline, "the layout of splines is not known", &wanted);
                    place.error(fault + ", with x, y, z and three angles a row")
                }
                None => loader.missing(place, "path", name, &wanted),
            });
        };
        if !self.0.contains_key(&file) {
            let poses =
                path_csv::parse(&loader.text(&file)?).map_err(|error| error.in_file(&file))?;
            self.0.insert(file.clone(), poses.into());
        }
        Ok(self.0[&file].clone())
    }
}
