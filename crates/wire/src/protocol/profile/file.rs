//! A profile as it is written: laying a file over the one that it extends and a variant over its entry,
//! and printing the result.

use itertools::Itertools;
use toml::{Table, Value};
use toml_edit::{DocumentMut, Item};

use super::format1;

/// The latest. Format 2 only adds to format 1.
pub const FORMAT: i64 = 2;

/// Lays a file over the one that it extends.
pub fn over(mut base: Table, mut file: Table) -> Table {
    let format = |file: &Table| file.get("format").and_then(Value::as_integer).unwrap_or(1);
    let format = format(&file).max(format(&base));
    file.remove("extends");
    base.remove("name");
    merge(&mut base, file, |section, old, new| match section {
        "actions" => merge(old, new, |_, old, new| merge_entry(old, new, "op")),
        "types" => merge(old, new, |_, old, new| merge_entry(old, new, "role")),
        _ => old.extend(new),
    });
    base.retain(|_, section| section.as_table().is_none_or(|section| !section.is_empty()));
    base.insert("format".into(), format.into());
    base
}

/// The form that is compiled: each case of a variant stands alone, and all is spelt as in format 2.
pub fn resolved(mut file: Table) -> Table {
    let sections: [(_, _, fn(&mut Table)); 2] =
        [("actions", "op", format1::respell_action), ("types", "role", format1::respell_type)];
    for (section, identity, respell) in sections {
        for (_, entry) in subtables(file.get_mut(section)) {
            resolve(entry, identity, respell);
        }
    }
    file
}

fn resolve(entry: &mut Table, identity: &str, respell: fn(&mut Table)) {
    let mut variant = entry.remove("variant");
    for (_, case) in subtables(variant.as_mut()).filter(|(name, _)| *name != "by") {
        let own = std::mem::replace(case, entry.clone());
        merge_entry(case, own, identity);
        resolve(case, identity, respell);
    }
    if let Some(Value::Table(repeat)) = entry.get_mut("repeat") {
        resolve(repeat, identity, |_| {});
    }
    respell(entry);
    entry.extend(variant.map(|variant| ("variant".into(), variant)));
}

fn subtables(table: Option<&mut Value>) -> impl Iterator<Item = (&String, &mut Table)> {
    let entries = table.and_then(Value::as_table_mut).into_iter().flatten();
    entries.filter_map(|(name, value)| Some((name, value.as_table_mut()?)))
}

/// An entry that changes its `identity` key, `op` or `role`, inherits nothing. A field, a `repeat` or a `variant` is replaced whole.
fn merge_entry(old: &mut Table, new: Table, identity: &str) {
    if old.get(identity).zip(new.get(identity)).is_some_and(|(old, new)| old != new) {
        old.clear();
    } else if new.contains_key(identity) && !old.contains_key(identity) {
        // The old name was for a thing of no known role.
        old.remove("name");
    }
    merge(old, new, |key, old, new| match key {
        "words" | "vertex" => merge(old, new, |_, old, new| *old = new),
        _ => *old = new,
    });
}

/// Where both have a table under one key, `both` merges the two. Lists of `unused` words add up.
fn merge(old: &mut Table, new: Table, both: fn(&str, &mut Table, Table)) {
    let list = |value: Value| if let Value::Array(list) = value { list } else { vec![value] };
    for (key, value) in new {
        match (old.get_mut(&key), value) {
            (Some(old), new) if key == "unused" => {
                let mut all = list(std::mem::replace(old, false.into()));
                all.extend(list(new));
                *old = all.into();
            }
            (Some(Value::Table(old)), Value::Table(new)) => both(&key, old, new),
            (_, value) => _ = old.insert(key, value),
        }
    }
}

/// A table for each action and type, in order, and a line for each field.
pub fn print(file: &Table) -> String {
    let mut document = DocumentMut::from(spread(file, 0));
    for (name, depth) in [("scene", 0), ("actions", 2), ("types", 2), ("vertices", 0)] {
        let Some(Value::Table(section)) = file.get(name) else { continue };
        document.remove(name);
        document[name] = Item::Table(spread(section, depth));
    }
    document.to_string()
}

/// Names come first, then numbers by their value. The tables in it have headers if `depth` is 2,
/// dotted keys if it is 1, and else braces.
fn spread(table: &Table, depth: u8) -> toml_edit::Table {
    let item = |value: &Value| match value.as_table() {
        Some(table) if depth == 2 || depth == 1 && !table.is_empty() => {
            let mut table = spread(table, depth - 1);
            table.set_dotted(depth == 1);
            Item::Table(table)
        }
        _ => Item::Value(inline(value)),
    };
    let entries = table.iter().sorted_by_key(|(key, _)| key.parse::<u32>().ok());
    let mut table = toml_edit::Table::from_iter(entries.map(|(key, value)| (key, item(value))));
    table.set_implicit(depth == 2);
    table
}

fn inline(value: &Value) -> toml_edit::Value {
    match *value {
        Value::String(ref text) => text.into(),
        Value::Integer(integer) => integer.into(),
        Value::Float(float) => float.into(),
        Value::Boolean(flag) => flag.into(),
        Value::Datetime(time) => time.into(),
        Value::Array(ref values) => values.iter().map(inline).collect(),
        Value::Table(ref table) => table.iter().map(|(key, value)| (key, inline(value))).collect(),
    }
}
