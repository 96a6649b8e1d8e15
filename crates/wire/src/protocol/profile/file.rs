//! A profile as it is written: laying a file over the one that it extends and a variant over its entry,
//! and printing the result.

use std::fmt::Write;

use itertools::Itertools;
use toml::{Table, Value};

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
    let mut text = String::new();
    let values = file.iter().filter(|(_, value)| !value.is_table());
    values.for_each(|(key, value)| _ = writeln!(text, "{key} = {value}"));
    for name in ["scene", "actions", "types", "vertices"] {
        let Some(section) = file.get(name).and_then(Value::as_table) else { continue };
        if name == "actions" || name == "types" {
            for (number, entry) in in_order(section) {
                _ = writeln!(text, "\n[{name}.{number}]");
                entry.as_table().into_iter().for_each(|entry| print_entry(&mut text, entry));
            }
        } else {
            _ = writeln!(text, "\n[{name}]");
            in_order(section).for_each(|(key, value)| _ = writeln!(text, "{key} = {value}"));
        }
    }
    text
}

fn print_entry(text: &mut String, entry: &Table) {
    for (key, value) in entry {
        match value.as_table().filter(|table| !table.is_empty()) {
            Some(table) => {
                in_order(table).for_each(|(name, it)| _ = writeln!(text, "{key}.{name} = {it}"))
            }
            None => _ = writeln!(text, "{key} = {value}"),
        }
    }
}

/// Names, then numbers by their value.
fn in_order(table: &Table) -> impl Iterator<Item = (&String, &Value)> {
    table.iter().sorted_by_key(|(key, _)| key.parse::<u32>().ok())
}
