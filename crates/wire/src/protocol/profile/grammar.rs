//! The one grammar in which every field is written.

use itertools::Itertools;
use serde::Deserialize;
use toml::Value;

use super::reading::{Number, Origin, Part, Reading, Span, Step};
use super::syntax::{Item, Result, fault};
use crate::protocol::fields::Kind;
use crate::protocol::{Channels, Field};

/// The keys that a field of any kind may have.
const PLACE: [&str; 4] = ["word", "from", "via", "value"];
const BITS: [&str; 2] = ["bits", "mask"];
const SCALING: [&str; 3] = ["as", "scale", "offset"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
enum MatrixForm {
    #[default]
    #[serde(rename = "4x4")]
    FourByFour,
    #[serde(rename = "4x3")]
    FourByThree,
    #[serde(rename = "3x4")]
    ThreeByFour,
}

/// The order in which a matrix is sent, given that points are rows.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Rows,
    Columns,
}

/// A name, a count, or the value that chooses a variant.
pub fn integer(item: &Item<'_>) -> Result<Reading> {
    field(Field::Count, item)
}

pub fn field(field: Field, item: &Item<'_>) -> Result<Reading> {
    Grammar { field, kind: field.kind() }.reading(item)
}

/// The mask that a table's `bits` or `mask` gives, and the shift that goes with it.
pub fn mask(table: &Item<'_>) -> Result<(u32, u32)> {
    match (table.get("bits"), table.get("mask")) {
        (Some(bits), Some(_)) => bits.fault("give `bits` or `mask`, not both"),
        (Some(bits), None) => {
            let (low, high) = bits.range(31)?.into_inner();
            Ok((u32::MAX >> (31 - high) & u32::MAX << low, low))
        }
        (None, Some(mask)) if mask.bits()? == 0 => mask.fault("this mask has no bits"),
        (None, Some(mask)) => Ok((mask.bits()?, 0)),
        (None, None) => Ok((u32::MAX, 0)),
    }
}

#[derive(Clone, Copy)]
struct Grammar {
    field: Field,
    kind: Kind,
}

impl Grammar {
    fn reading(self, item: &Item<'_>) -> Result<Reading> {
        match (item.value, self.kind) {
            (Value::Integer(_), Kind::Choice(_) | Kind::Channels) => item.fault(format!(
                "say what each value of the word means: {{ word = {}, table = {{ 0 = ... }} }}",
                item.value
            )),
            (Value::Integer(_), _) | (_, Kind::Text) => {
                self.spread(item, Part::plain(item.word()?), MatrixForm::default(), None, false)
            }
            (Value::Table(_), _) => self.table(item),
            (Value::Array(_), kind) if kind.is_float() => {
                let items = item.items();
                if items.len() != kind.words() {
                    let (field, count) = (self.field, kind.words());
                    return item
                        .fault(format!("`{field}` has {count} numbers; give a field for each"));
                }
                let one = Self { kind: Kind::Floats(1), ..self };
                let parts = items.iter().map(|item| one.reading(item).map(Reading::into_parts));
                Ok(Reading::new(parts.flatten_ok().try_collect()?, None, false))
            }
            (Value::Boolean(_), Kind::Flag)
            | (Value::String(_), Kind::Choice(_) | Kind::Channels) => self.constant(item),
            _ => item.fault(
                "expected the number of a word, or a table such as { word = 3 } or { value = 1.0 }",
            ),
        }
    }

    fn keys(self) -> Vec<&'static str> {
        let own: &[&[&str]] = match self.kind {
            Kind::Flag => &[&BITS, &["is", "invert", "table"]],
            Kind::Choice(_) | Kind::Channels | Kind::Text => &[&BITS, &["table"]],
            Kind::Integer => &[&BITS, &["table"], &SCALING],
            Kind::Floats(_) => &[&BITS, &["table", "invert"], &SCALING],
            Kind::Colour => &[&BITS, &["table", "channels"], &SCALING],
            Kind::Rotation => &[&["by"], &SCALING],
            Kind::Matrix => &[&["form", "by", "invert"], &SCALING],
        };
        [&PLACE[..], &own.concat()].concat()
    }

    fn table(self, item: &Item<'_>) -> Result<Reading> {
        let table = item.table(&self.keys())?;
        if let Some(value) = table.get("value") {
            item.table(&["value"])?;
            return self.constant(&value);
        }
        let Some(word) = table.get("word") else {
            return item.fault("a field needs a `word`, or a constant `value`");
        };
        let via = table.list("via").iter().map(Item::word).collect::<Result<Vec<_>>>()?;
        let ((mask, shift), invert) = (mask(table)?, table.setting("invert")?.unwrap_or(false));
        let origin = Origin { field: self.field, from: table.setting("from")?, via };
        let origin = Some(origin).filter(|it| it.from.is_some() || !it.via.is_empty());
        let first = Part { origin, word: word.word()?, mask, shift, step: Step::Keep };

        let alone = |name: &str| item.table(&[&PLACE[..], &BITS, &[name]].concat());
        if let Some(lookup) = table.get("table") {
            alone("table")?;
            return self.lookup(&lookup, &first);
        }
        if let Some(channels) = table.get("channels") {
            alone("channels")?;
            return packed_colour(&channels, &first);
        }
        let step = match self.kind {
            Kind::Choice(_) | Kind::Channels => {
                return item.fault("give a `table` that says what each value of the word means");
            }
            Kind::Flag => comparison(table, invert)?,
            _ => self.scaling(table, mask, invert)?,
        };
        let form = table.setting("form")?.unwrap_or_default();
        let is_inverse = invert && self.kind == Kind::Matrix;
        self.spread(item, Part { step, ..first }, form, table.setting("by")?, is_inverse)
    }

    /// Reads each word of the value as `first` does, from the words that follow it.
    fn spread(
        self,
        item: &Item<'_>,
        first: Part,
        form: MatrixForm,
        order: Option<Order>,
        is_inverse: bool,
    ) -> Result<Reading> {
        // The steps from one row to the next and from one column to the next, and the words in all.
        let (down, across, size) = match (self.kind, form, order) {
            (Kind::Matrix, MatrixForm::ThreeByFour, Some(Order::Rows)) => {
                return item
                    .fault("a 3x4 has the translation in every fourth word; leave out `by`");
            }
            (Kind::Matrix, MatrixForm::FourByFour, Some(Order::Columns)) => (1, 4, 16),
            (Kind::Matrix, MatrixForm::FourByFour, _) => (4, 1, 16),
            (Kind::Matrix, MatrixForm::ThreeByFour, _)
            | (Kind::Matrix, _, Some(Order::Columns)) => (1, 4, 12),
            (Kind::Rotation, _, Some(Order::Columns)) => (1, 3, 9),
            _ => (3, 1, self.kind.words()),
        };
        let start = usize::from(first.word);
        if u16::try_from(start + size - 1).is_err() {
            return item.fault("this field runs past word 65535");
        }
        let part = |index: usize| {
            let word = start + index / 3 * down + index % 3 * across;
            Part { word: word as u16, ..first.clone() }
        };
        let is_block = size > 4 && first.origin.is_none();
        let block = is_block.then(|| Span::whole(start..start + size));
        Ok(Reading::new((0..self.kind.words()).map(part).collect(), block, is_inverse))
    }

    fn scaling(self, table: &Item<'_>, mask: u32, invert: bool) -> Result<Step> {
        let number = |name, default| table.get(name).map_or(Ok(default), |item| item.number());
        let (mut scale, mut offset) = (number("scale", 1.0)?, number("offset", 0.0)?);
        match self.field {
            _ if !invert => {}
            Field::Opacity => (scale, offset) = (-scale, 1.0 - offset),
            Field::Direction | Field::Normal => (scale, offset) = (-scale, -offset),
            Field::Matrix if self.kind == Kind::Matrix => {}
            field => {
                let message = format!("`{field}` has no opposite; use `scale` and `offset`");
                return fault(format!("{}.invert", table.key), message);
            }
        }
        let gives_float = self.kind.is_float();
        let usual = if gives_float { Number::Float } else { Number::Uint };
        let sent =
            table.setting("as")?.unwrap_or(if mask == u32::MAX { usual } else { Number::Uint });
        if sent == Number::Float && mask != u32::MAX {
            return fault(format!("{}.as", table.key), "a float takes a whole word");
        }
        Ok(match (sent == usual, scale, offset) {
            (true, 1.0, 0.0) => Step::Keep,
            _ => Step::Scale { sent, scale, offset, gives_float },
        })
    }

    fn lookup(self, table: &Item<'_>, first: &Part) -> Result<Reading> {
        let (cases, otherwise) = table.cases("")?;
        let rows = cases.iter().map(|(value, item)| Ok((*value, self.value(item)?)));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let otherwise = otherwise.map(|item| self.value(&item)).transpose()?;
        let part = |index: usize| {
            let step = Step::Lookup {
                key: table.key.as_str().into(),
                rows: rows.iter().map(|(value, words)| (*value, words[index])).collect(),
                otherwise: otherwise.as_ref().map(|words| words[index]),
            };
            Part { step, ..first.clone() }
        };
        Ok(Reading::new((0..self.kind.words()).map(part).collect(), None, false))
    }

    fn constant(self, item: &Item<'_>) -> Result<Reading> {
        let parts = self.value(item)?.into_iter().map(constant);
        Ok(Reading::new(parts.collect(), None, false))
    }

    /// The words of a value that the profile spells out.
    fn value(self, item: &Item<'_>) -> Result<Vec<u32>> {
        Ok(match self.kind {
            Kind::Integer | Kind::Text => vec![item.bits()?],
            Kind::Flag => vec![item.parse::<bool>()?.into()],
            Kind::Choice(names) => {
                let index = names.iter().position(|&name| item.value.as_str() == Some(name));
                vec![item.require(index, &format!("one of {names:?}"))? as u32]
            }
            Kind::Channels => channels(item)?.to_words().into(),
            kind => {
                let float = |item: &Item<'_>| Ok((item.number()? as f32).to_bits());
                match item.items().iter().map(float).collect::<Result<Vec<_>>>()? {
                    floats if floats.len() == kind.words() => floats,
                    floats if floats.len() == 1 => floats.repeat(kind.words()),
                    _ => return item.fault(format!("expected {} numbers", kind.words())),
                }
            }
        })
    }
}

fn constant(value: u32) -> Part {
    Part { origin: None, word: 0, mask: 0, shift: 0, step: Step::Constant(value) }
}

fn channels(item: &Item<'_>) -> Result<Channels> {
    item.parse::<String>()?.parse().or_else(|message: String| item.fault(message))
}

fn comparison(table: &Item<'_>, invert: bool) -> Result<Step> {
    let range = |item: &Item<'_>| match item.value.as_float() {
        Some(_) => item.number().map(|float| (float as f32).to_bits()).map(|bits| bits..=bits),
        None => item.range(u32::MAX),
    };
    Ok(match table.get("is") {
        Some(is) => Step::Is { ranges: is.items().iter().map(range).try_collect()?, invert },
        None if invert => Step::Is { ranges: vec![0..=0], invert: false },
        None => Step::Keep,
    })
}

/// Red, green and blue from the bits that `first` reads.
fn packed_colour(item: &Item<'_>, first: &Part) -> Result<Reading> {
    let channels = channels(item)?;
    let low = first.mask.trailing_zeros();
    if channels.bits > (first.mask >> low).trailing_ones() {
        return item.fault("these channels have more bits than the field");
    }
    let part = |&mask: &u32| {
        if mask == 0 {
            return constant(1f32.to_bits());
        }
        let shift = mask.trailing_zeros();
        let scale = 1.0 / f64::from(mask >> shift);
        let step = Step::Scale { sent: Number::Uint, scale, offset: 0.0, gives_float: true };
        Part { mask: mask << low, shift: shift + low, step, ..first.clone() }
    };
    Ok(Reading::new(channels.masks[..3].iter().map(part).collect(), first.span(), false))
}
