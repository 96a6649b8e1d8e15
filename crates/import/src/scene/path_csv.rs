//! A path's CSV file: titles, perhaps a heading, and then a pose a row.
//!
//! Only a row that is too narrow to be a heading or a pose is passed over as a title.

use glam::Vec3;

use super::scn::Pose;
use crate::text::{self, LineError, quoted};

const COLUMNS: [&str; 6] = ["x", "y", "z", "ax", "ay", "az"];
const ROW: &str = "x,y,z,ax,ay,az";
/// Semicolons come first, as the commas beside them are decimal points.
const SEPARATORS: [u8; 3] = *b";,\t";

/// The result is never empty.
pub fn parse(source: &str) -> Result<Vec<Pose>, LineError> {
    let mut table = PathRows::default();
    // The reader would pass over empty lines without counting them.
    let lines: Vec<_> =
        source.lines().map(|line| if line.is_empty() { " " } else { line }).collect();
    let mut lines_before = 0;
    for run in lines.chunk_by(|a, b| separator(a) == separator(b)) {
        let mut format = csv::ReaderBuilder::new();
        format.delimiter(separator(run[0])).has_headers(false).flexible(true).trim(csv::Trim::All);
        for record in format.from_reader(run.join("\n").as_bytes()).into_records() {
            let record = record.map_err(|error| LineError::new(lines_before + 1, error))?;
            let line = lines_before + record.position().map_or(1, |at| at.line() as usize);
            let mut fields: Vec<&str> = record.iter().collect();
            fields.truncate(fields.iter().rposition(|it| !it.is_empty()).map_or(0, |at| at + 1));
            table.add(&fields).map_err(|fault| LineError::new(line, fault))?;
        }
        lines_before += run.len();
    }
    match table.poses.is_empty() {
        true => Err(LineError::new(1, format_args!("there is no row of six numbers, {ROW}"))),
        false => Ok(table.poses),
    }
}

/// The delimiter is found for each line, as a heading is often typed above rows that a spreadsheet saved.
fn separator(line: &str) -> u8 {
    let count = |separator| memchr::memchr_iter(separator, line.as_bytes()).count();
    let occurring = |least| SEPARATORS.into_iter().find(|&separator| count(separator) >= least);
    occurring(COLUMNS.len() - 1).or_else(|| occurring(1)).unwrap_or(b',')
}

#[derive(Default)]
struct PathRows {
    heading: Option<Heading>,
    poses: Vec<Pose>,
}

impl PathRows {
    fn add(&mut self, fields: &[&str]) -> Result<(), String> {
        let is_number = |field: &&str| text::number(field).is_ok();
        if self.poses.is_empty() && !fields.iter().any(is_number) {
            return self.add_preamble(fields);
        }
        if !fields.is_empty() {
            let numbers = match &self.heading {
                Some(heading) => heading.read(fields)?,
                None => six_numbers(fields.iter().copied())?,
            };
            let (position, degrees) = (Vec3::from_slice(&numbers), Vec3::from_slice(&numbers[3..]));
            self.poses.push(Pose { position, degrees });
        }
        Ok(())
    }

    fn add_preamble(&mut self, fields: &[&str]) -> Result<(), String> {
        let named = fields.iter().filter(|field| column_of(field).is_some()).count();
        if fields.len() >= COLUMNS.len() && self.heading.is_some() && named == 0 {
            return Err("a second heading; write units in the first, as in `ax (deg)`".into());
        }
        if fields.len() >= COLUMNS.len() || named > 1 {
            self.heading = Some(Heading::parse(fields)?);
            return Ok(());
        }
        let words = fields.iter().flat_map(|it| it.split([' ', '\t', ',', ';', '|']));
        let cells = words.filter(|word| text::number(word).is_ok() || column_of(word).is_some());
        match cells.count() < COLUMNS.len() {
            true => Ok(()),
            false => Err("put commas, semicolons or tabs between the columns".into()),
        }
    }
}

struct Heading {
    width: usize,
    /// Where each of [`COLUMNS`] is, and what it is multiplied by.
    columns: [(usize, f32); 6],
}

impl Heading {
    fn parse(fields: &[&str]) -> Result<Self, String> {
        let mut found = [const { None }; 6];
        for (at, field) in fields.iter().enumerate() {
            let Some((column, unit)) = column_of(field) else { continue };
            if found[column].replace((at, unit)).is_some() {
                return Err(format!("the heading names `{}` twice", COLUMNS[column]));
            }
        }
        let (mut columns, mut length_unit) = ([(0, 1.0); 6], None);
        for (column, (name, found)) in COLUMNS.into_iter().zip(found).enumerate() {
            let missing =
                || format!("the heading has no `{name}`; it must name {ROW}, in any order");
            let (at, unit) = found.ok_or_else(missing)?;
            let factor = match unit.as_str() {
                "" => 1.0,
                _ if column < 3 && *length_unit.get_or_insert_with(|| unit.clone()) == unit => 1.0,
                _ if column < 3 => return Err("x, y and z must have the same unit".into()),
                "°" | "deg" | "degree" | "degrees" => 1.0,
                "rad" | "radian" | "radians" => 1_f32.to_degrees(),
                _ => return Err(format!("the unit of {} must be deg or rad", quoted(fields[at]))),
            };
            columns[column] = (at, factor);
        }
        Ok(Self { width: fields.len(), columns })
    }

    fn read(&self, fields: &[&str]) -> Result<[f32; 6], String> {
        if fields.len() > self.width {
            let (found, width) = (fields.len(), self.width);
            return Err(format!("the row has {found} columns, and the heading only {width}"));
        }
        let numbers =
            six_numbers(self.columns.map(|(at, _)| fields.get(at).copied().unwrap_or("")))?;
        Ok(std::array::from_fn(|column| numbers[column] * self.columns[column].1))
    }
}

fn six_numbers<'a>(fields: impl IntoIterator<Item = &'a str>) -> Result<[f32; 6], String> {
    text::numbers(fields).map_err(|fault| format!("{fault}; a row is {ROW}"))
}

/// Which of [`COLUMNS`] a heading such as `# AX (deg)` names, and its unit in lower case.
fn column_of(field: &str) -> Option<(usize, String)> {
    let field = field.trim_start_matches(['#', '/', ' ', '"']).to_lowercase();
    let end = field.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(field.len());
    let column = COLUMNS.iter().position(|&name| name == &field[..end])?;
    let unit = field[end..].trim_matches([' ', '(', ')', '[', ']', '_', '/', '"']);
    Some((column, unit.into()))
}
