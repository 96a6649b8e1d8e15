//! Format 1 said three things beside `words` that format 2 says in the field itself.
//!
//! They are inherited like any other key, so an entry is respelt once it has been merged.

use toml::{Table, Value};

use crate::protocol::Field;
use crate::protocol::fields::Kind;

pub fn respell_action(action: &mut Table) {
    if let Some(indices) = action.remove("indices")
        && let Value::Table(words) = action.entry("words").or_insert(Table::new().into())
    {
        words.entry("indices").or_insert(indices);
    }
}

pub fn respell_type(node: &mut Table) {
    let (form, mask) = (node.remove("matrix_form"), node.remove("flag_mask"));
    for (name, field) in node.get_mut("words").and_then(Value::as_table_mut).into_iter().flatten() {
        let kind = Value::from(&**name).try_into().map(Field::kind);
        let (key, value) = match (kind, &form, &mask) {
            (Ok(Kind::Matrix), Some(form), _) => ("form", form),
            (Ok(Kind::Flag), _, Some(mask)) if field.is_integer() => ("mask", mask),
            _ => continue,
        };
        if field.is_integer() {
            *field = Table::from_iter([("word".into(), field.clone())]).into();
        }
        if let Some(field) = field.as_table_mut().filter(|field| field.contains_key("word")) {
            field.entry(key).or_insert(value.clone());
        }
    }
}
