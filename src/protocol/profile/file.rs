//! A profile as it is written. Everything is optional, as the profile that it extends may supply it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::{DrawRule, IndexForm, MatrixForm, Operation, Role, VertexLayout};
use crate::protocol::Field;

pub const FORMAT: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ProfileFile {
    pub format: Option<u32>,
    pub name: Option<String>,
    pub extends: Option<String>,
    pub scene: SceneTable,
    #[serde(deserialize_with = "numbered")]
    pub actions: BTreeMap<u32, ActionTable>,
    #[serde(deserialize_with = "numbered")]
    pub types: BTreeMap<u32, TypeTable>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "numbered")]
    pub vertices: BTreeMap<u32, VertexLayout>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneTable {
    pub draw: Option<DrawRule>,
    pub mirror_x: Option<bool>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ActionTable {
    pub name: Option<String>,
    pub op: Option<Operation>,
    pub indices: Option<IndexForm>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub words: BTreeMap<String, u16>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TypeTable {
    pub name: Option<String>,
    pub role: Option<Role>,
    pub bytes: Option<u16>,
    pub least_bytes: Option<u16>,
    pub matrix_form: Option<MatrixForm>,
    pub flag_mask: Option<u32>,
    pub links: Option<Vec<u16>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub words: BTreeMap<String, u16>,
}

/// A key that is a number. It has one spelling, so that two keys cannot mean the same.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Number(u32);

impl TryFrom<String> for Number {
    type Error = String;

    fn try_from(key: String) -> Result<Self, String> {
        let number = key.parse().ok().filter(|number: &u32| number.to_string() == key);
        number.map(Self).ok_or(format!("expected a plain decimal number as the key, not `{key}`"))
    }
}

fn numbered<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    table: D,
) -> Result<BTreeMap<u32, T>, D::Error> {
    let entries = BTreeMap::<Number, T>::deserialize(table)?;
    Ok(entries.into_iter().map(|(Number(number), entry)| (number, entry)).collect())
}

impl ProfileFile {
    /// Lays this file over the one that it extends. An entry with another `op` or `role` starts afresh.
    pub fn over(self, mut base: Self) -> Self {
        for (number, ours) in self.actions {
            let kept = base
                .actions
                .remove(&number)
                .filter(|theirs| ours.op.is_none_or(|op| theirs.op == Some(op)));
            let theirs = kept.unwrap_or_default();
            let merged = ActionTable {
                name: ours.name.or(theirs.name),
                op: ours.op.or(theirs.op),
                indices: ours.indices.or(theirs.indices),
                words: theirs.words.into_iter().chain(ours.words).collect(),
            };
            base.actions.insert(number, merged);
        }
        for (number, ours) in self.types {
            let agrees = |theirs: &TypeTable| {
                ours.role.zip(theirs.role).is_none_or(|(ours, theirs)| ours == theirs)
            };
            let theirs = base.types.remove(&number).filter(agrees).unwrap_or_default();
            let merged = TypeTable {
                name: ours.name.or(theirs.name),
                role: ours.role.or(theirs.role),
                bytes: ours.bytes.or(theirs.bytes),
                least_bytes: ours.least_bytes.or(theirs.least_bytes),
                matrix_form: ours.matrix_form.or(theirs.matrix_form),
                flag_mask: ours.flag_mask.or(theirs.flag_mask),
                links: ours.links.or(theirs.links),
                words: theirs.words.into_iter().chain(ours.words).collect(),
            };
            base.types.insert(number, merged);
        }
        base.vertices.extend(self.vertices);
        let scene = SceneTable {
            draw: self.scene.draw.or(base.scene.draw),
            mirror_x: self.scene.mirror_x.or(base.scene.mirror_x),
        };
        Self { format: Some(FORMAT), name: self.name, extends: None, scene, ..base }
    }
}

/// The arguments that an operation needs, and those that it may have.
pub fn arguments(operation: Operation) -> (&'static [Field], &'static [Field]) {
    use Field::*;
    match operation {
        Operation::Init | Operation::Commit | Operation::Ignore => (&[], &[]),
        Operation::Create | Operation::Flush => (&[Node, Type], &[]),
        Operation::Delete => (&[Node], &[]),
        Operation::Attach | Operation::Detach => (&[Parent, Child], &[]),
        Operation::Camera => (&[Rotation, Eye], &[View]),
        Operation::Vertices => (&[Node], &[Count, Floats]),
        Operation::Polygons => (&[Node, Count, Length], &[]),
        Operation::Texels => (&[Node, Width, Height], &[]),
    }
}
