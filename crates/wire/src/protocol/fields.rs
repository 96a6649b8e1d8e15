//! The values that a profile can place, and the typed structs that they fill.

use std::fmt;

use derive_more::Display;
use serde::{Deserialize, Serialize};

use super::{IndexForm, NodeName, Role};

/// An argument of an action or a field of a node: a key of a `words` table in a profile.
#[derive(
    Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Field {
    Node,
    Type,
    Parent,
    Sibling,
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
    Fog,
    EyeSpace,
    Billboard,
    Back,
    Emissive,
    Opacity,
    Unlit,
    FogImmune,
    PointSampled,
    Mipmaps,
    ClampU,
    ClampV,
    Dcs,
    FirstChild,
    NextSibling,
    Position,
    Scale,
    Indices,
    IndexBits,
    Packet,
    Format,
    HighFirst,
    TopDown,
    PaddedRows,
    Normal,
    Uv,
    Label,
}

impl Field {
    pub(super) const COUNT: usize = Self::Label as usize + 1;
    pub(super) const OF_A_VERTEX: [Self; 4] =
        [Self::Position, Self::Normal, Self::Uv, Self::Colour];

    pub(super) fn kind(self) -> Kind {
        use Field::*;
        match self {
            Node | Type | Parent | Sibling | Child | View | Material | Texture | Bitmap | Back
            | Dcs | FirstChild | NextSibling | Count | Floats | Length | Width | Height
            | IndexBits | Packet => Kind::Integer,
            Distance | Near | Far | FogStart | FogEnd | Opacity => Kind::Floats(1),
            Size | Uv => Kind::Floats(2),
            Eye | Position | Scale | Direction | Normal => Kind::Floats(3),
            Window | Scroll => Kind::Floats(4),
            Background | FogColour | Diffuse | Colour | Ambient | Emissive => Kind::Colour,
            Hidden | Cutout | Fog | EyeSpace | Unlit | FogImmune | PointSampled | Mipmaps
            | ClampU | ClampV | HighFirst | TopDown | PaddedRows => Kind::Flag,
            Billboard => Kind::Choice(&["none", "y", "origin"]),
            Indices => Kind::Choice(&IndexForm::NAMES),
            Rotation => Kind::Rotation,
            Matrix => Kind::Matrix,
            Format => Kind::Channels,
            Label => Kind::Text,
        }
    }
}

/// The type of a field's value, which decides how a profile may write the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name, a count or a type.
    Integer,
    Flag,
    /// An index into these names.
    Choice(&'static [&'static str]),
    Floats(usize),
    Colour,
    /// Three rows of three.
    Rotation,
    /// Four rows of three.
    Matrix,
    /// The words of a `Channels`.
    Channels,
    Text,
}

impl Kind {
    /// The words in a value.
    pub fn words(self) -> usize {
        match self {
            Self::Integer | Self::Flag | Self::Choice(_) | Self::Text => 1,
            Self::Floats(count) => count,
            Self::Colour => 3,
            Self::Channels => 5,
            Self::Rotation => 9,
            Self::Matrix => 12,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Floats(_) | Self::Colour | Self::Rotation | Self::Matrix)
    }
}

/// A view as it was sent. It is validated only when a frame uses it.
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
    /// There is fog only where this is set and the end lies beyond the start.
    pub fog: bool,
    pub fog_start: f32,
    pub fog_end: f32,
    pub fog_colour: [f32; 3],
    pub ambient: Option<[f32; 3]>,
    /// If given, this node's world matrix is the camera, whatever camera records say.
    pub dcs: Option<NodeName>,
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
            fog: true,
            fog_start: 0.0,
            fog_end: 0.0,
            fog_colour: [0.0; 3],
            ambient: None,
            dcs: None,
        }
    }
}

/// The fields that depend on a node's role. Those that any node may have are in [`Flush`](super::Flush).
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Fields {
    /// The profile knows no field of this type.
    #[default]
    None,
    View(Box<View>),
    Dcs {
        /// Points are rows, and the last row is the translation.
        matrix: [[f32; 3]; 4],
        /// Whether the camera's pose replaces its parent's matrix.
        eye_space: bool,
    },
    Instance {
        /// Overrides the materials of the geogroups below it.
        material: Option<NodeName>,
        billboard: Billboard,
    },
    /// Drawn from `near` up to, but not at, `far`.
    Lod {
        near: f32,
        far: f32,
    },
    Geogroup {
        material: NodeName,
        back: Back,
    },
    Material(MaterialFields),
    Texture(TextureFields),
    Light(LightFields),
}

/// How an instance turns to face the eye.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Billboard {
    /// It does not turn.
    #[default]
    None,
    /// It stays upright, and turns about the world's y axis.
    Y,
    /// It turns freely about its origin.
    Origin,
}

/// How a geogroup's polygons look from behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Back {
    /// The profile does not give the field.
    #[default]
    AsFront,
    /// Zero on the wire.
    Culled,
    /// As the front would be, while the front is culled. Only a decoder can ask for it.
    Only,
    Material(NodeName),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaterialFields {
    pub diffuse: [f32; 3],
    pub texture: Option<NodeName>,
    pub emissive: [f32; 3],
    pub opacity: f32,
    pub unlit: bool,
    pub fog_immune: bool,
}

impl Default for MaterialFields {
    fn default() -> Self {
        Self {
            diffuse: [1.0; 3],
            texture: None,
            emissive: [0.0; 3],
            opacity: 1.0,
            unlit: false,
            fog_immune: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureFields {
    /// The node that holds the texels, if another does.
    pub bitmap: Option<NodeName>,
    /// u0, v0, du, dv.
    pub scroll: [f32; 4],
    pub cutout: bool,
    pub point_sampled: bool,
    /// Has no effect on a point-sampled texture, which never uses mipmaps.
    pub mipmaps: bool,
    pub clamp_u: bool,
    pub clamp_v: bool,
}

impl Default for TextureFields {
    fn default() -> Self {
        Self {
            bitmap: None,
            scroll: [0.0; 4],
            cutout: false,
            point_sampled: false,
            mipmaps: true,
            clamp_u: false,
            clamp_v: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LightFields {
    /// Of its directional part.
    pub colour: [f32; 3],
    /// The way that the light travels, and zero for ambient light alone.
    pub direction: [f32; 3],
    pub ambient: [f32; 3],
    /// If given, the light travels along this node's world -z, whatever `direction` says.
    pub dcs: Option<NodeName>,
}

impl Default for LightFields {
    fn default() -> Self {
        Self { colour: [1.0; 3], direction: [0.0; 3], ambient: [0.0; 3], dcs: None }
    }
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
    Billboard(&'a mut Billboard),
    Back(&'a mut Back),
}

impl Fields {
    pub const IDENTITY: [[f32; 3]; 4] =
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]];

    /// The values of a role's fields where a profile or a payload leaves them out.
    pub fn defaults(role: Role) -> Self {
        match role {
            Role::View => Self::View(Box::default()),
            Role::Dcs => Self::dcs(Self::IDENTITY),
            Role::Instance => Self::Instance { material: None, billboard: Billboard::None },
            Role::Object | Role::Geometry => Self::None,
            Role::Lod => Self::Lod { near: 0.0, far: f32::INFINITY },
            Role::Geogroup => Self::geogroup(NodeName(0)),
            Role::Material => Self::Material(MaterialFields::default()),
            Role::Texture => Self::Texture(TextureFields::default()),
            Role::Light => Self::Light(LightFields::default()),
        }
    }

    /// A dcs in its parent's space.
    pub fn dcs(matrix: [[f32; 3]; 4]) -> Self {
        Self::Dcs { matrix, eye_space: false }
    }

    /// A geogroup with one material on both sides.
    pub fn geogroup(material: NodeName) -> Self {
        Self::Geogroup { material, back: Back::AsFront }
    }

    /// An opaque, lit material.
    pub fn material(diffuse: [f32; 3], texture: Option<NodeName>) -> Self {
        Self::Material(MaterialFields { diffuse, texture, ..MaterialFields::default() })
    }

    /// The material, texture, bitmap or dcs that this node takes from another.
    #[inline]
    pub fn uses(&self) -> Option<NodeName> {
        match *self {
            Self::View(ref view) => view.dcs,
            Self::Geogroup { material, .. } => Some(material),
            Self::Instance { material: name, .. }
            | Self::Material(MaterialFields { texture: name, .. })
            | Self::Texture(TextureFields { bitmap: name, .. })
            | Self::Light(LightFields { dcs: name, .. }) => name,
            _ => None,
        }
    }

    /// A geogroup's back material, where it names one.
    #[inline]
    pub fn back(&self) -> Option<NodeName> {
        match *self {
            Self::Geogroup { back: Back::Material(name), .. } => Some(name),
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
                visit(Field::Fog, Flag(&mut view.fog));
                visit(Field::FogStart, Floats(one(&mut view.fog_start)));
                visit(Field::FogEnd, Floats(one(&mut view.fog_end)));
                visit(Field::FogColour, Floats(&mut view.fog_colour));
                visit(Field::Ambient, OptionalColour(&mut view.ambient));
                visit(Field::Dcs, OptionalName(&mut view.dcs));
            }
            Self::Dcs { matrix, eye_space } => {
                visit(Field::Matrix, Matrix(matrix));
                visit(Field::EyeSpace, Flag(eye_space));
            }
            Self::Instance { material, billboard } => {
                visit(Field::Material, OptionalName(material));
                visit(Field::Billboard, Value::Billboard(billboard));
            }
            Self::Lod { near, far } => {
                visit(Field::Near, Floats(one(near)));
                visit(Field::Far, Floats(one(far)));
            }
            Self::Geogroup { material, back } => {
                visit(Field::Material, Name(material));
                visit(Field::Back, Value::Back(back));
            }
            Self::Material(material) => {
                visit(Field::Diffuse, Floats(&mut material.diffuse));
                visit(Field::Texture, OptionalName(&mut material.texture));
                visit(Field::Emissive, Floats(&mut material.emissive));
                visit(Field::Opacity, Floats(one(&mut material.opacity)));
                visit(Field::Unlit, Flag(&mut material.unlit));
                visit(Field::FogImmune, Flag(&mut material.fog_immune));
            }
            Self::Texture(texture) => {
                visit(Field::Bitmap, OptionalName(&mut texture.bitmap));
                visit(Field::Scroll, Floats(&mut texture.scroll));
                visit(Field::Cutout, Flag(&mut texture.cutout));
                visit(Field::PointSampled, Flag(&mut texture.point_sampled));
                visit(Field::Mipmaps, Flag(&mut texture.mipmaps));
                visit(Field::ClampU, Flag(&mut texture.clamp_u));
                visit(Field::ClampV, Flag(&mut texture.clamp_v));
            }
            Self::Light(light) => {
                visit(Field::Colour, Floats(&mut light.colour));
                visit(Field::Direction, Floats(&mut light.direction));
                visit(Field::Ambient, Floats(&mut light.ambient));
                visit(Field::Dcs, OptionalName(&mut light.dcs));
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
            Self::Billboard(billboard) => billboard.fmt(out),
            Self::Back(Back::AsFront) => out.write_str("as the front"),
            Self::Back(Back::Culled) => out.write_str("culled"),
            Self::Back(Back::Only) => out.write_str("only"),
            Self::Back(Back::Material(name)) => name.fmt(out),
        }
    }
}
