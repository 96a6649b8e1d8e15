//! Writes findings as a profile, with the evidence above each line and candidates as comments.
//!
//! No table's header is ever a comment, and an action is one line, so any one candidate can be uncommented.

use std::mem::take;

use itertools::Itertools;
use toml_edit::{Decor, DocumentMut, Item, Key};

use crate::draft::{Line, Setting, Table, number, set};

const HEADING: &str = "\
Worked out by `vpxm infer` from the structure of one capture. Settings that are commented out are
candidates and no more: check one against the vendor's headers, then remove its `#`.";

pub fn profile_text(applied: &[Line], offered: &[Line], doubts: &[String]) -> String {
    // Comments wait here for the next key or header.
    let (mut document, mut comments) = (DocumentMut::new(), comment(HEADING));
    comments.extend(doubts.iter().map(|doubt| comment(&format!("Unexplained: {doubt}."))));
    for setting in [number("format", 2), set("name", "inferred"), set("extends", "rel410")] {
        insert(&mut document, setting, &mut comments);
    }
    // A type with no findings has no header of its own, as that would make it a known type.
    let header = |line: &Line| match line.table {
        Table::Type(_) if applied.iter().all(|it| it.table != line.table) => Table::Types,
        table => table,
    };
    let lines = applied.iter().map(|it| (it, true)).chain(offered.iter().map(|it| (it, false)));
    for (header, lines) in &lines.sorted_by_key(|it| header(it.0)).chunk_by(|it| header(it.0)) {
        let (mut table, mut evidence) = (toml_edit::Table::new(), "");
        table.decor_mut().set_prefix(take(&mut comments) + "\n");
        for (line, is_applied) in lines {
            if std::mem::replace(&mut evidence, &line.evidence) != line.evidence {
                comments += &comment(evidence);
            }
            let Some(mut setting) = line.setting.clone() else { continue };
            if let (Table::Type(kind), Table::Types) = (line.table, header) {
                setting.0 = format!("{kind}.{}", setting.0);
            }
            match is_applied {
                true => insert(&mut table, setting, &mut comments),
                false => comments += &comment(&setting_text(&setting)),
            }
        }
        match header {
            Table::Type(kind) => {
                below(&mut document, "types", false)[&kind.to_string()] = table.into()
            }
            _ => document[&header.to_string()] = table.into(),
        }
    }
    document.set_trailing(comments);
    document.to_string()
}

pub fn setting_text(setting: &Setting) -> String {
    let mut document = DocumentMut::new();
    insert(&mut document, setting.clone(), &mut String::new());
    document.to_string().trim_end().into()
}

/// Adds a setting below the waiting comments. Two lists under one key are joined.
fn insert(table: &mut toml_edit::Table, (key, value): Setting, comments: &mut String) {
    if let Some((first, rest)) = key.split_once('.') {
        return insert(below(table, first, true), set(rest, value), comments);
    }
    if let Some(list) = table.get_mut(&key).and_then(Item::as_array_mut) {
        return list.extend(value.as_array().into_iter().flatten().cloned());
    }
    let key = Key::new(key).with_leaf_decor(Decor::new(take(comments), " "));
    table.insert_formatted(&key, Item::Value(value));
}

fn below<'a>(table: &'a mut toml_edit::Table, key: &str, dotted: bool) -> &'a mut toml_edit::Table {
    let mut new = toml_edit::Table::new();
    new.set_implicit(true);
    new.set_dotted(dotted);
    table.entry(key).or_insert(new.into()).as_table_mut().expect("it holds only tables")
}

fn comment(text: &str) -> String {
    text.lines().map(|line| format!("# {line}\n")).collect()
}
