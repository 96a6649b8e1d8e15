//! The commands of a `.SCN` file.

use glam::{Affine3, Mat3, Vec3, vec2};
use vpxm_bake::{Description, Fog, Light, Scroll};
use vpxm_base::limits;

use crate::text::{self, LineError, quoted};

const SUPPORTED: &str = "BACKGND, AMBIENT, FOG, LIGHT, STATIC, SSTATIC, DYNAMIC or SCROLL";
const SKIPPED: &str = "MORPH SPECIALFX TEXTURE GEOMETRY MATERIAL RAMP ZONE START END CLIP \
    VIEWANGLE TRACKER RETRACE KEYRATE GEOMETRIZE IMMUNE DRAWLAST NOVIEWMATRIX BILLBOARD";

/// A parsed scene. Each entry of a list comes with its line number.
#[derive(Default)]
pub struct Scn {
    /// All but the models.
    pub description: Description,
    /// Each one's name and scale, and where it stands.
    pub models: Vec<(usize, String, f32, Stand)>,
    /// By the texture's name.
    pub scrolls: Vec<(usize, String, Scroll)>,
    pub skipped: Vec<(usize, String)>,
}

pub enum Stand {
    Static(Pose),
    Dynamic { spline: String, start: f32, step: f32 },
}

#[derive(Clone, Copy)]
pub struct Pose {
    pub position: Vec3,
    /// About x, y and z.
    pub degrees: Vec3,
}

impl Pose {
    /// Turns about z, then x, then y; scales; and moves.
    pub fn transform(&self, scale: f32) -> Affine3 {
        let [x, y, z] = self.degrees.to_array().map(f32::to_radians);
        let turn = Mat3::from_rotation_y(y) * Mat3::from_rotation_x(x) * Mat3::from_rotation_z(z);
        Affine3::from_mat3_translation(turn * scale, self.position)
    }
}

/// Parses a `.SCN` file. It opens no other file.
pub fn parse_scn(bytes: &[u8]) -> Result<Scn, LineError> {
    let source = text::decode(bytes)?;
    let comment_start = |line: &str| line.find('#').into_iter().chain(line.find("//")).min();
    let mut scn = Scn::default();
    for (count, (line, keyword, rest)) in (1_u64..).zip(text::statements(&source, comment_start)) {
        limits::check(count, limits::NODES as u64, "commands")
            .map_err(|limit| LineError::new(line, limit))?;
        let (keyword, words) = (&keyword.to_ascii_uppercase(), rest.split_whitespace());
        let statement = Statement { line, keyword, words, scn: &mut scn };
        statement.apply().map_err(|fault| LineError::new(line, fault))?;
    }
    Ok(scn)
}

struct Statement<'a> {
    line: usize,
    keyword: &'a str,
    words: std::str::SplitWhitespace<'a>,
    scn: &'a mut Scn,
}

impl Statement<'_> {
    fn apply(mut self) -> Result<(), String> {
        match self.keyword {
            "BACKGND" => self.scn.description.view.background = self.colour()?,
            "AMBIENT" => self.scn.description.ambient = Some(self.colour()?),
            "FOG" => {
                let [start, end] = self.numbers(["start", "end"])?;
                if end <= start {
                    return Err(format!("FOG must end beyond its start, {start}, not at {end}"));
                }
                self.scn.description.view.fog = Some(Fog { start, end, colour: self.colour()? });
            }
            "LIGHT" => {
                let (colour, turn) = (self.colour()?, self.turned(Vec3::ZERO)?.transform(1.0));
                self.scn.description.lights.push(Light { colour, direction: -turn.matrix3.z_axis });
            }
            "STATIC" | "SSTATIC" | "DYNAMIC" => {
                let model = (self.line, self.word("name")?, self.number("scale")?, self.stand()?);
                self.scn.models.push(model);
            }
            "SCROLL" => {
                let texture = self.word("texture")?;
                let [u0, v0, du, dv] = self.numbers(["u0", "v0", "du", "dv"])?;
                let scroll = Scroll { offset: vec2(u0, v0), velocity: vec2(du, dv) };
                self.scn.scrolls.push((self.line, texture, scroll));
            }
            other if SKIPPED.split(' ').any(|skipped| skipped == other) => {
                self.scn.skipped.push((self.line, other.into()));
                return Ok(());
            }
            other => Err(format!("unknown command {}: expected {SUPPORTED}", quoted(other)))?,
        }
        if self.words.next().is_some() {
            self.scn.skipped.push((self.line, format!("further arguments of {}", self.keyword)));
        }
        Ok(())
    }

    fn word(&mut self, field: &str) -> Result<String, String> {
        let word = self.words.next().map(|word| word.trim_matches('"').to_owned());
        word.ok_or_else(|| format!("{} ends before its `{field}`", self.keyword))
    }

    fn number(&mut self, field: &str) -> Result<f32, String> {
        let word = self.word(field)?;
        text::number(&word).map_err(|fault| format!("{fault} (the `{field}` of {})", self.keyword))
    }

    fn numbers<const N: usize>(&mut self, fields: [&str; N]) -> Result<[f32; N], String> {
        let mut values = [0.0; N];
        for (value, field) in values.iter_mut().zip(fields) {
            *value = self.number(field)?;
        }
        Ok(values)
    }

    fn stand(&mut self) -> Result<Stand, String> {
        if self.keyword == "DYNAMIC" {
            let (spline, [start, step]) = (self.word("splinefile")?, self.numbers(["t0", "dt"])?);
            return Ok(Stand::Dynamic { spline, start, step });
        }
        let position = self.numbers(["x", "y", "z"])?;
        self.turned(position.into()).map(Stand::Static)
    }

    fn turned(&mut self, position: Vec3) -> Result<Pose, String> {
        Ok(Pose { position, degrees: self.numbers(["ax", "ay", "az"])?.into() })
    }

    fn colour(&mut self) -> Result<Vec3, String> {
        let colour = Vec3::from(self.numbers(["r", "g", "b"])?);
        if colour != colour.saturate() {
            self.scn.skipped.push((self.line, "colours outside 0 to 1; they saturate".into()));
        }
        Ok(colour)
    }
}
