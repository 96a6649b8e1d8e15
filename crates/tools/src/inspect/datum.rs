//! Decoded values, in a form that suits both a line of text and JSON.

use std::fmt;

use itertools::Itertools;
use serde::{Serialize, Serializer};
use vpxm_wire::protocol::{Back, Billboard, Field, Fields, Value};

/// Only quoted text prints with spaces, so that a line splits into fields. Control characters are spelt out.
#[derive(Clone, Debug, PartialEq, Serialize, derive_more::Display)]
#[serde(untagged)]
pub enum Datum {
    #[display("none")]
    Absent,
    Flag(bool),
    Integer(u64),
    #[display("{}", _0.iter().format(","))]
    Integers(Vec<u32>),
    #[display("{_0:?}")]
    Float(f32),
    #[display("{:?}", _0.iter().format(","))]
    Floats(Vec<f32>),
    #[display("{_0:?}")]
    Text(String),
}

impl Datum {
    pub(super) fn text(bytes: &[u8]) -> Self {
        Self::Text(String::from_utf8_lossy(bytes).into_owned())
    }
}

impl From<u32> for Datum {
    fn from(value: u32) -> Self {
        Self::Integer(value.into())
    }
}

impl From<Value<'_>> for Datum {
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Floats([float]) => Self::Float(*float),
            Value::Floats(floats) => Self::Floats(floats.to_vec()),
            Value::OptionalColour(colour) => {
                colour.map_or(Self::Absent, |rgb| Self::Floats(rgb.into()))
            }
            Value::Matrix(rows) => Self::Floats(rows.as_flattened().to_vec()),
            Value::Name(name) => name.0.into(),
            Value::OptionalName(name) => name.map_or(Self::Absent, |name| name.0.into()),
            Value::Flag(flag) => Self::Flag(*flag),
            Value::Billboard(billboard) => Self::Text(billboard.to_string()),
            Value::Back(Back::Material(name)) => name.0.into(),
            Value::Back(Back::Culled | Back::Only) => Self::Text(value.to_string()),
            Value::Back(Back::AsFront) => Self::Absent,
        }
    }
}

/// Prints as `key=value` pairs, and serialises as a map, both in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedValues(pub Vec<(String, Datum)>);

impl NamedValues {
    pub(super) fn add(&mut self, key: impl ToString, value: impl Into<Datum>) -> &mut Self {
        self.0.push((key.to_string(), value.into()));
        self
    }

    /// A node's fields, less those of drawing rules that it does not use.
    pub(super) fn in_effect(fields: &Fields) -> Self {
        let has_fog =
            matches!(fields, Fields::View(view) if view.fog && view.fog_end > view.fog_start);
        let mut values = Self::default();
        fields.clone().visit(|field, value| {
            let is_idle = match (field, &value) {
                (Field::Fog, _) => true,
                (Field::FogStart | Field::FogEnd | Field::FogColour, _) => !has_fog,
                (Field::Texture | Field::Bitmap | Field::Cutout, _) => false,
                (Field::Mipmaps, Value::Flag(mipmaps)) => **mipmaps,
                (Field::Emissive, Value::Floats(colour)) => **colour == [0.0; 3],
                (Field::Opacity, Value::Floats(opacity)) => **opacity == [1.0],
                (_, value) => matches!(
                    value,
                    Value::Flag(false)
                        | Value::OptionalColour(None)
                        | Value::OptionalName(None)
                        | Value::Billboard(Billboard::None)
                        | Value::Back(Back::AsFront)
                ),
            };
            if !is_idle {
                values.add(field, value);
            }
        });
        values
    }
}

impl Serialize for NamedValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl fmt::Display for NamedValues {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.0.iter().map(|(key, value)| format!("{key}={value}"));
        write!(out, "{}", pairs.format(" "))
    }
}
