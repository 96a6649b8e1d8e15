//! A profile's TOML values, each with the key that an error about it must name.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use toml::{Table, Value};

/// What is wrong, and the dotted path of the key at which it is.
pub struct Fault {
    pub key: String,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone)]
pub struct Item<'a> {
    pub key: String,
    pub value: &'a Value,
}

/// Entries by value, and the one called `else`.
pub type Cases<'a> = (Vec<(u32, Item<'a>)>, Option<Item<'a>>);

pub fn fault<T>(key: impl Into<String>, message: impl Into<String>) -> Result<T> {
    Err(Fault { key: key.into(), message: message.into() })
}

impl<'a> Item<'a> {
    pub fn fault<T>(&self, message: impl Into<String>) -> Result<T> {
        fault(&self.key, message)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let parsed = self.value.clone().try_into();
        parsed.or_else(|error: toml::de::Error| self.fault(error.message().trim_end()))
    }

    /// Itself, if it is a table that has no keys but these.
    pub fn table(&self, choices: &[&str]) -> Result<&Self> {
        match self.entries()?.iter().find(|(name, _)| !choices.contains(name)) {
            Some((name, item)) => {
                item.fault(format!("unknown key `{name}`; the choices are {}", choices.join(", ")))
            }
            None => Ok(self),
        }
    }

    pub fn get(&self, name: &str) -> Option<Item<'a>> {
        Some(child(&self.key, name, self.value.get(name)?))
    }

    /// The value of a key, if it is there.
    pub fn setting<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|item| item.parse()).transpose()
    }

    /// The values of the table under a key, if it is there.
    pub fn section(&self, name: &str) -> Result<Vec<(&'a str, Item<'a>)>> {
        self.get(name).map_or(Ok(Vec::new()), |table| table.entries())
    }

    /// As [`Self::items`], of the value of a key.
    pub fn list(&self, name: &str) -> Vec<Item<'a>> {
        self.get(name).map_or_else(Vec::new, |list| list.items())
    }

    /// A table's values, whatever their keys.
    pub fn entries(&self) -> Result<Vec<(&'a str, Item<'a>)>> {
        let entry = |(name, value): (&'a String, _)| (&**name, child(&self.key, name, value));
        Ok(self.as_table()?.iter().map(entry).collect())
    }

    /// An array's values. A value alone counts as an array of one.
    pub fn items(&self) -> Vec<Item<'a>> {
        let values = self.value.as_array().map_or(std::slice::from_ref(self.value), |it| &it[..]);
        values.iter().map(|value| Item { key: self.key.clone(), value }).collect()
    }

    /// The number of a word.
    pub fn word(&self) -> Result<u16> {
        let word = self.value.as_integer().and_then(|word| word.try_into().ok());
        self.require(word, "the number of a word, from 0 to 65535")
    }

    /// The 32 bits of an integer, which may be negative.
    pub fn bits(&self) -> Result<u32> {
        self.require(self.value.as_integer().and_then(to_bits), "an integer of 32 bits")
    }

    pub fn number(&self) -> Result<f64> {
        match *self.value {
            Value::Integer(integer) => Ok(integer as f64),
            Value::Float(float) if !float.is_nan() => Ok(float),
            _ => self.fault("expected a number"),
        }
    }

    /// `4`, `"4-7"`, or `"4-"` for all from 4 up to `highest`.
    pub fn range(&self, highest: u32) -> Result<RangeInclusive<u32>> {
        let ends = match self.value {
            Value::String(text) => match text.split_once('-') {
                Some((first, "")) => parse_number(first).zip(Some(highest)),
                Some((first, last)) => parse_number(first).zip(parse_number(last)),
                None => parse_number(text).map(|only| (only, only)),
            },
            _ => self.bits().ok().map(|only| (only, only)),
        };
        // Headers often give a range of bits from the top down.
        let range = ends.map(|(a, b)| a.min(b)..=a.max(b)).filter(|range| *range.end() <= highest);
        self.require(range, &format!("a number or a range like \"4-7\", up to {highest}"))
    }

    /// Those of a lookup table or a variant, which may also have `other_key`.
    pub fn cases(&self, other_key: &str) -> Result<Cases<'a>> {
        let (mut cases, mut otherwise) = (BTreeMap::new(), None);
        for (name, item) in self.entries()?.into_iter().filter(|(name, _)| *name != other_key) {
            let is_bare = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            match parse_number(name).filter(|_| is_bare) {
                _ if name == "else" => otherwise = Some(item),
                None => return item.fault(format!("expected a number or `else`, not `{name}`")),
                Some(value) if cases.contains_key(&value) => {
                    return item.fault(format!("the value {value} is listed twice"));
                }
                Some(value) => _ = cases.insert(value, item),
            }
        }
        Ok((cases.into_iter().collect(), otherwise))
    }

    fn as_table(&self) -> Result<&'a Table> {
        self.require(self.value.as_table(), &format!("a table, not this {}", self.value.type_str()))
    }

    /// `found`, or else the fault that something else was `expected`.
    pub fn require<T>(&self, found: Option<T>, expected: &str) -> Result<T> {
        found.map_or_else(|| self.fault(format!("expected {expected}")), Ok)
    }
}

fn child<'a>(key: &str, name: &str, value: &'a Value) -> Item<'a> {
    Item { key: if key.is_empty() { name.into() } else { format!("{key}.{name}") }, value }
}

fn to_bits(integer: i64) -> Option<u32> {
    u32::try_from(integer).ok().or(i32::try_from(integer).ok().map(i32::cast_unsigned))
}

/// Decimal, or hexadecimal after `0x`.
fn parse_number(text: &str) -> Option<u32> {
    let text = text.trim();
    let integer = match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    integer.ok().and_then(to_bits)
}
