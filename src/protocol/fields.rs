//! The values that a profile can place, and the typed structs that they fill.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{NodeName, Role};

/// An argument of an action or a field of a node: a key of a `words` table in a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Node,
    Type,
    Parent,
    Child,
    View,
    Rotation,
    Eye,
    Count,
    Floats,
    Length,
    Width,
    Height,
    Window,
    Distance,
    Size,
    Near,
    Far,
    Background,
    FogStart,
    FogEnd,
    FogColour,
    Matrix,
    Hidden,
    Material,
    Diffuse,
    Texture,
    Bitmap,
    Scroll,
    Cutout,
    Colour,
    Direction,
    Ambient,
    Label,
}

impl Field {
    pub(super) const COUNT: usize = Self::Label as usize + 1;

    /// How many words it takes: a matrix at least, and a label, which runs to a NUL, at least.
    pub fn words(self) -> usize {
        match self {
            Self::Size => 2,
            Self::Eye | Self::Background | Self::FogColour | Self::Diffuse => 3,
            Self::Colour | Self::Direction | Self::Ambient => 3,
            Self::Window | Self::Scroll => 4,
            Self::Rotation => 9,
            Self::Matrix => 12,
            _ => 1,
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// A view as it was sent. It is judged only when a frame uses it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Left, bottom, right, top.
    pub window: [f32; 4],
    pub distance: f32,
    /// Width and height in pixels.
    pub size: [f32; 2],
    pub near: f32,
    pub far: f32,
    pub background: [f32; 3],
    /// There is fog only where the end lies beyond the start.
    pub fog_start: f32,
    pub fog_end: f32,
    pub fog_colour: [f32; 3],
    pub ambient: Option<[f32; 3]>,
}

impl Default for View {
    fn default() -> Self {
        Self {
            window: [-1.0, -0.615, 1.0, 0.615],
            distance: 1.3,
            size: [832.0, 512.0],
            near: 2.0,
            far: 12000.0,
            background: [0.0; 3],
            fog_start: 0.0,
            fog_end: 0.0,
            fog_colour: [0.0; 3],
            ambient: None,
        }
    }
}

/// What a flush says of a node.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Fields {
    /// The profile knows no field of this type.
    #[default]
    None,
    View(Box<View>),
    /// Points are rows, and the last row is the translation.
    Dcs {
        matrix: [[f32; 3]; 4],
    },
    Instance {
        hidden: bool,
    },
    /// Drawn from `near` up to, but not at, `far`.
    Lod {
        near: f32,
        far: f32,
    },
    Geogroup {
        material: NodeName,
    },
    Material {
        diffuse: [f32; 3],
        texture: Option<NodeName>,
    },
    /// `bitmap` names the node that holds the texels, if another does. `scroll` is u0, v0, du, dv.
    Texture {
        bitmap: Option<NodeName>,
        scroll: [f32; 4],
        cutout: bool,
    },
    /// `direction` is the way that the light travels, and zero for ambient light alone.
    Light {
        colour: [f32; 3],
        direction: [f32; 3],
        ambient: [f32; 3],
    },
}

/// One field's storage, so that decoding, encoding and listing share one walk over the struct.
#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    Floats(&'a mut [f32]),
    /// Absent where the payload ends before it.
    OptionalColour(&'a mut Option<[f32; 3]>),
    Matrix(&'a mut [[f32; 3]; 4]),
    Name(&'a mut NodeName),
    /// Zero on the wire is no node.
    OptionalName(&'a mut Option<NodeName>),
    Flag(&'a mut bool),
}

impl Fields {
    pub const IDENTITY: [[f32; 3]; 4] =
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]];

    /// The values of a role's fields where a profile or a payload leaves them out.
    pub fn defaults(role: Role) -> Self {
        match role {
            Role::View => Self::View(Box::default()),
            Role::Dcs => Self::Dcs { matrix: Self::IDENTITY },
            Role::Instance => Self::Instance { hidden: false },
            Role::Object | Role::Geometry => Self::None,
            Role::Lod => Self::Lod { near: 0.0, far: f32::INFINITY },
            Role::Geogroup => Self::Geogroup { material: NodeName(0) },
            Role::Material => Self::Material { diffuse: [1.0; 3], texture: None },
            Role::Texture => Self::Texture { bitmap: None, scroll: [0.0; 4], cutout: false },
            Role::Light => Self::Light { colour: [1.0; 3], direction: [0.0; 3], ambient: [0.0; 3] },
        }
    }

    /// The material, texture or bitmap that this node takes from another.
    #[inline]
    pub fn uses(&self) -> Option<NodeName> {
        match *self {
            Self::Geogroup { material } => Some(material),
            Self::Material { texture: name, .. } | Self::Texture { bitmap: name, .. } => name,
            _ => None,
        }
    }

    #[inline(always)]
    pub fn visit(&mut self, mut visit: impl FnMut(Field, Value<'_>)) {
        use Value::{Flag, Floats, Matrix, Name, OptionalColour, OptionalName};
        let one = std::slice::from_mut;
        match self {
            Self::None => {}
            Self::View(view) => {
                visit(Field::Window, Floats(&mut view.window));
                visit(Field::Distance, Floats(one(&mut view.distance)));
                visit(Field::Size, Floats(&mut view.size));
                visit(Field::Near, Floats(one(&mut view.near)));
                visit(Field::Far, Floats(one(&mut view.far)));
                visit(Field::Background, Floats(&mut view.background));
                visit(Field::FogStart, Floats(one(&mut view.fog_start)));
                visit(Field::FogEnd, Floats(one(&mut view.fog_end)));
                visit(Field::FogColour, Floats(&mut view.fog_colour));
                visit(Field::Ambient, OptionalColour(&mut view.ambient));
            }
            Self::Dcs { matrix } => visit(Field::Matrix, Matrix(matrix)),
            Self::Instance { hidden } => visit(Field::Hidden, Flag(hidden)),
            Self::Lod { near, far } => {
                visit(Field::Near, Floats(one(near)));
                visit(Field::Far, Floats(one(far)));
            }
            Self::Geogroup { material } => visit(Field::Material, Name(material)),
            Self::Material { diffuse, texture } => {
                visit(Field::Diffuse, Floats(diffuse));
                visit(Field::Texture, OptionalName(texture));
            }
            Self::Texture { bitmap, scroll, cutout } => {
                visit(Field::Bitmap, OptionalName(bitmap));
                visit(Field::Scroll, Floats(scroll));
                visit(Field::Cutout, Flag(cutout));
            }
            Self::Light { colour, direction, ambient } => {
                visit(Field::Colour, Floats(colour));
                visit(Field::Direction, Floats(direction));
                visit(Field::Ambient, Floats(ambient));
            }
        }
    }

    /// Each field with its value as text. Equal text means equal values.
    pub fn listed(&self) -> Vec<(Field, String)> {
        let mut list = Vec::new();
        self.clone().visit(|field, value| list.push((field, value.to_string())));
        list
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Floats([value]) => write!(out, "{value:?}"),
            Self::Floats(values) => write!(out, "{values:?}"),
            Self::OptionalColour(Some(colour)) => write!(out, "{colour:?}"),
            Self::Matrix(rows) => write!(out, "{rows:?}"),
            Self::Name(name) => name.fmt(out),
            Self::OptionalName(Some(name)) => name.fmt(out),
            Self::OptionalColour(None) | Self::OptionalName(None) => out.write_str("none"),
            Self::Flag(flag) => flag.fmt(out),
        }
    }
}
