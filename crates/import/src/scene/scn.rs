//! The commands of a `.SCN` file.

use glam::{Affine3, Mat3, Vec2, Vec3};
use vpxm_bake::{Fog, Scroll};
use vpxm_base::limits;

use crate::text::{self, LineError, quoted};

const SUPPORTED: &str = "BACKGND, AMBIENT, FOG, LIGHT, STATIC, SSTATIC, DYNAMIC or SCROLL";
const SKIPPED: &str = "MORPH SPECIALFX TEXTURE GEOMETRY MATERIAL RAMP ZONE START END CLIP \
    VIEWANGLE TRACKER RETRACE KEYRATE GEOMETRIZE IMMUNE DRAWLAST NOVIEWMATRIX BILLBOARD";

/// A parsed scene. Commands, and what is not supported, come with their line numbers.
#[derive(Debug, Default, PartialEq)]
pub struct Scn {
    pub commands: Vec<(usize, Statement)>,
    pub skipped: Vec<(usize, String)>,
}

#[derive(Debug, PartialEq)]
pub enum Statement {
    Background(Vec3),
    Ambient(Vec3),
    Fog(Fog),
    Light { colour: Vec3, degrees: Vec3 },
    Static { model: String, scale: f32, pose: Pose },
    Dynamic { model: String, scale: f32, spline: String, start: f32, step: f32 },
    Scroll { texture: String, scroll: Scroll },
}

impl Statement {
    fn colour(&self) -> Option<Vec3> {
        match *self {
            Self::Background(colour)
            | Self::Ambient(colour)
            | Self::Light { colour, .. }
            | Self::Fog(Fog { colour, .. }) => Some(colour),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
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
    for (line, keyword, rest) in text::statements(&source, comment_start) {
        let count = (scn.commands.len() + scn.skipped.len()) as u64;
        limits::check(count + 1, limits::NODES as u64, "commands")
            .map_err(|limit| LineError::new(line, limit))?;
        let keyword = keyword.to_ascii_uppercase();
        if SKIPPED.split(' ').any(|skipped| skipped == keyword) {
            scn.skipped.push((line, keyword));
            continue;
        }
        let mut fields = Operands { keyword: &keyword, words: rest.split_whitespace() };
        let command = fields.command().map_err(|fault| LineError::new(line, fault))?;
        if command.colour().is_some_and(|colour| colour != colour.saturate()) {
            scn.skipped.push((line, "colours outside 0 to 1; they saturate".into()));
        }
        scn.commands.push((line, command));
        if fields.words.next().is_some() {
            scn.skipped.push((line, format!("further arguments of {keyword}")));
        }
    }
    Ok(scn)
}

struct Operands<'a> {
    keyword: &'a str,
    words: std::str::SplitWhitespace<'a>,
}

impl Operands<'_> {
    fn command(&mut self) -> Result<Statement, String> {
        Ok(match self.keyword {
            "BACKGND" => Statement::Background(self.colour()?),
            "AMBIENT" => Statement::Ambient(self.colour()?),
            "FOG" => {
                let [start, end] = self.numbers(["start", "end"])?;
                if end <= start {
                    return Err(format!("FOG must end beyond its start, {start}, not at {end}"));
                }
                Statement::Fog(Fog { start, end, colour: self.colour()? })
            }
            "LIGHT" => Statement::Light { colour: self.colour()?, degrees: self.degrees()? },
            "STATIC" | "SSTATIC" => Statement::Static {
                model: self.word("name")?,
                scale: self.number("scale")?,
                pose: Pose { position: self.position()?, degrees: self.degrees()? },
            },
            "DYNAMIC" => Statement::Dynamic {
                model: self.word("name")?,
                scale: self.number("scale")?,
                spline: self.word("splinefile")?,
                start: self.number("t0")?,
                step: self.number("dt")?,
            },
            "SCROLL" => Statement::Scroll {
                texture: self.word("texture")?,
                scroll: Scroll {
                    offset: Vec2::from(self.numbers(["u0", "v0"])?),
                    velocity: Vec2::from(self.numbers(["du", "dv"])?),
                },
            },
            other => {
                return Err(format!("unknown command {}: expected {SUPPORTED}", quoted(other)));
            }
        })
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

    fn position(&mut self) -> Result<Vec3, String> {
        self.numbers(["x", "y", "z"]).map(Vec3::from)
    }

    fn degrees(&mut self) -> Result<Vec3, String> {
        self.numbers(["ax", "ay", "az"]).map(Vec3::from)
    }

    fn colour(&mut self) -> Result<Vec3, String> {
        self.numbers(["r", "g", "b"]).map(Vec3::from)
    }
}
