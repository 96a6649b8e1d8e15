//! The paths that `DYNAMIC` models follow: our own CSV, in place of the binary `.SPL` splines.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use glam::{Affine3, Vec3};

use super::scn::Pose;
use crate::bake::source::loader::Loader;
use crate::bake::source::text::{self, Place};

const COLUMNS: [&str; 6] = ["x", "y", "z", "ax", "ay", "az"];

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
                Some(spline) => place.error(format_args!(
                    "cannot read {}: the layout of splines is not known; {wanted} would serve, \
                     with x, y, z and three angles a row",
                    spline.display()
                )),
                None => loader.missing(place, "path", name, &wanted),
            });
        };
        if !self.0.contains_key(&file) {
            self.0.insert(file.clone(), parse(&loader.text(&file)?, &file)?.into());
        }
        Ok(self.0[&file].clone())
    }
}

fn parse(source: &str, file: &Path) -> Result<Vec<Pose>> {
    let mut format = csv::ReaderBuilder::new();
    // Spreadsheets also save with semicolons or tabs, and the last row is never a title.
    let last_row = source.trim_end().lines().next_back().unwrap_or_default().as_bytes();
    let delimiter = b";,\t".iter().find(|delimiter| last_row.contains(delimiter));
    format
        .delimiter(*delimiter.unwrap_or(&b','))
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All);
    let mut columns = None;
    let mut poses = Vec::new();
    // The reader would pass over empty lines without counting them.
    let lines = source.lines().map(|line| if line.is_empty() { " " } else { line });
    let table = lines.collect::<Vec<_>>().join("\n");
    for (line, record) in (1..).zip(format.from_reader(table.as_bytes()).into_records()) {
        let record = record?;
        let mut fields: Vec<&str> = record.iter().collect();
        fields.truncate(fields.iter().rposition(|field| !field.is_empty()).map_or(0, |at| at + 1));
        let is_heading =
            poses.is_empty() && fields.iter().all(|field| text::number(field).is_err());
        if is_heading || fields.is_empty() {
            let find =
                |name: &&str| fields.iter().position(|field| field.eq_ignore_ascii_case(name));
            columns = COLUMNS.iter().map(find).collect::<Option<Vec<_>>>().or(columns);
            continue;
        }
        if let Some(columns) = &columns {
            fields = columns.iter().map(|&at| fields.get(at).copied().unwrap_or("")).collect();
        }
        let [x, y, z, ax, ay, az] = text::numbers(fields).map_err(|fault| {
            Place { file, line }.error(format_args!("{fault}; a row is x,y,z,ax,ay,az"))
        })?;
        poses.push(Pose { position: Vec3::new(x, y, z), degrees: Vec3::new(ax, ay, az) });
    }
    let fault = "no row is six numbers with commas between them: x,y,z,ax,ay,az";
    if poses.is_empty() { Err(Place { file, line: 1 }.error(fault)) } else { Ok(poses) }
}
