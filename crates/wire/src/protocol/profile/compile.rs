//! Checks a profile's meaning and turns it into tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use toml::{Table, Value};

use super::builder::{Claim, WordsBuilder};
use super::grammar::Defaults;
use super::layout::{LinkEntry, Numbered, Repeat, Variants};
use super::syntax::{Item, Layers, Result, fault};
use super::{ActionLayout, Compiled, NodeLayout, Operation, Reading, Rules, Words};
use crate::capture::Action;
use crate::protocol::{Field, Fields, LightFields, NodeName, NodeType, Role};

const FILE_KEYS: [&str; 7] = ["format", "name", "extends", "scene", "actions", "types", "vertices"];
const ACTION_KEYS: [&str; 8] =
    ["name", "op", "words", "indices", "vertex", "repeat", "variant", "unused"];
const ENTRY_KEYS: [&str; 7] = ["count", "first", "stride", "op", "words", "variant", "unused"];
const TYPE_KEYS: [&str; 11] = [
    "name",
    "role",
    "bytes",
    "least_bytes",
    "matrix_form",
    "flag_mask",
    "words",
    "links",
    "repeat",
    "variant",
    "unused",
];
const VERTEX_KEYS: [&str; 5] = ["position", "normal", "uv", "colour", "unused"];
/// The fields that a node of any type may have.
const ANY_NODE: [Field; 5] =
    [Field::Label, Field::Hidden, Field::Parent, Field::FirstChild, Field::NextSibling];
const POSE: [Field; 4] = [Field::Rotation, Field::Position, Field::Scale, Field::Matrix];

pub fn compile(file: Table) -> Result<Compiled> {
    let root = Value::Table(file.clone());
    let root = Item { key: String::new(), value: &root }.table(&FILE_KEYS)?;
    root.parse::<String>("name")?;
    let mut compiler = Compiler::default();
    let mut actions = Vec::new();
    for (number, item) in numbered(&root, "actions")? {
        let table = item.table(&ACTION_KEYS)?;
        actions.push((number, compiler.action(Action(number), &table, &[], None)?));
    }
    let mut types = Vec::new();
    for (number, item) in numbered(&root, "types")? {
        types.push((number, compiler.node_type(NodeType(number), &item.table(&TYPE_KEYS)?, &[])?));
    }
    let mut vertices = Vec::new();
    for (floats, item) in numbered(&root, "vertices")? {
        if !(3..=16).contains(&floats) {
            return item.fault("a vertex has from 3 to 16 floats");
        }
        vertices.push((floats, compiler.vertex(&[item], Some(floats))?));
    }
    let bare_vertex = compiler.vertex(&[], None)?;
    if !compiler.has_commit {
        let advice = "start the file with `extends = \"rel410\"`, or add one";
        return fault("actions", format!("no action commits a frame; {advice}"));
    }
    Ok(Compiled {
        rules: rules(&root)?,
        keeps_records: compiler.reads_other_records,
        unexplained: None,
        actions: Numbered::new(actions),
        types: Numbered::new(types),
        vertices: Numbered::new(vertices),
        bare_vertex,
        file,
    })
}

/// Which of several views is drawn.
#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum ViewRule {
    Largest,
}

fn rules(root: &Layers<'_>) -> Result<Rules> {
    let empty = Value::Table(Table::new());
    let scene = root.get("scene").unwrap_or(Item { key: String::new(), value: &empty });
    let scene = scene.table(&["draw", "mirror_x", "scroll_unit", "frame_rate", "view", "null"])?;
    let frame_rate = scene.parse("frame_rate")?.unwrap_or(Rules::USUAL_FRAME_RATE);
    if !Rules::FRAME_RATES.contains(&frame_rate) {
        return fault("scene.frame_rate", "expected from 1 to 600 frames a second");
    }
    Ok(Rules {
        draw: scene.parse("draw")?.unwrap_or_default(),
        mirror_x: scene.parse("mirror_x")?.unwrap_or(true),
        scroll_unit: scene.parse("scroll_unit")?.unwrap_or_default(),
        frame_rate,
        confirms_view: scene.parse::<ViewRule>("view")?.is_some(),
        null: NodeName(scene.get("null").map_or(Ok(0), |null| null.bits())?),
    })
}

/// A section's entries, in order. A key has one spelling, so that two cannot mean the same.
fn numbered<'a>(root: &Layers<'a>, section: &str) -> Result<Vec<(u32, Item<'a>)>> {
    let mut entries = Vec::new();
    for (key, item) in root.merged(section)? {
        let Some(number) = key.parse().ok().filter(|number: &u32| number.to_string() == key) else {
            return item.fault(format!("expected a plain decimal number as the key, not `{key}`"));
        };
        entries.push((number, item));
    }
    entries.sort_by_key(|&(number, _)| number);
    Ok(entries)
}

/// The arguments that an operation needs, and those that it may have.
fn arguments(operation: Operation) -> (&'static [Field], &'static [Field]) {
    use Field::*;
    match operation {
        Operation::Init | Operation::Commit | Operation::Ignore => (&[], &[]),
        Operation::Create | Operation::Flush => (&[Node, Type], &[]),
        Operation::Delete => (&[Node], &[]),
        Operation::Attach => (&[Child], &[Parent, Sibling]),
        Operation::Detach => (&[Parent, Child], &[]),
        Operation::Camera => (&[Rotation, Eye], &[View]),
        Operation::Pose => (&[Node], &POSE),
        Operation::Vertices => (&[Node], &[Count, Floats, Indices, Length, Packet]),
        Operation::Polygons => (&[Node, Count, Length], &[Indices, IndexBits, Packet]),
        Operation::Texels => {
            (&[Node, Width, Height], &[Format, HighFirst, TopDown, PaddedRows, Packet])
        }
    }
}

/// What a repeated entry takes from its record.
#[derive(Clone, Copy)]
struct Outer<'a> {
    operation: Operation,
    builder: &'a WordsBuilder,
}

#[derive(Default)]
struct Compiler {
    layouts: u32,
    has_commit: bool,
    reads_other_records: bool,
    /// The words in which a flush names its node and type.
    flush_header: Option<Vec<Claim>>,
}

impl Compiler {
    /// `selectors` chose this variant. `outer` is there for an entry.
    fn action<'a>(
        &mut self,
        action: Action,
        table: &Layers<'a>,
        selectors: &[Item<'a>],
        outer: Option<Outer<'_>>,
    ) -> Result<ActionLayout> {
        let key = table.key();
        let Some(operation) = table.parse("op")?.or(outer.map(|outer| outer.operation)) else {
            return fault(key, "an action needs an `op`, such as \"ignore\"");
        };
        self.has_commit |= operation == Operation::Commit;
        let is_once_per_record = operation.is_upload()
            || matches!(operation, Operation::Init | Operation::Commit | Operation::Flush);
        if is_once_per_record && (outer.is_some() || table.get("repeat").is_some()) {
            return fault(key, format!("a record holds one {operation}, so it cannot repeat"));
        }

        let mut entries = table.merged("words")?;
        if let Some(indices) = table.get("indices") {
            if !matches!(operation, Operation::Polygons | Operation::Vertices) {
                return indices.fault("only polygons and vertices have indices");
            }
            entries.entry("indices").or_insert(indices);
        }
        let ((needed, optional), mut builder) = (arguments(operation), WordsBuilder::default());
        builder.fields(entries, &[needed, optional].concat(), Defaults::default())?;
        builder.unused(table)?;
        selectors.iter().try_for_each(|item| builder.selector(item).map(drop))?;
        if matches!(operation, Operation::Init | Operation::Ignore) {
            builder.explained.insert(0..usize::MAX, u32::MAX);
        }
        if operation == Operation::Flush {
            self.flush_header.get_or_insert_with(|| builder.claims().to_vec());
        }

        let keys: &[_] = if outer.is_some() { &ENTRY_KEYS } else { &ACTION_KEYS };
        let variants = variants(table, selectors, keys, "op", &mut builder, |case, selectors| {
            self.action(action, case, selectors, outer)
        })?;
        let repeat = table.get("repeat").map(|item| {
            let repeat = item.table(&ENTRY_KEYS)?;
            let (count, first) = count_and_first(&repeat, &mut builder)?;
            let entry =
                self.action(action, &repeat, &[], Some(Outer { operation, builder: &builder }))?;
            Ok(Box::new(Repeat { count, first, entry }))
        });
        let repeat = repeat.transpose()?;
        if variants.is_none() && repeat.is_none() {
            let has = |field| builder.has(field) || outer.is_some_and(|it| it.builder.has(field));
            let key = format!("{key}.words");
            if let Some(missing) = needed.iter().find(|&&field| !has(field)) {
                return fault(key, format!("{operation} needs the word of `{missing}`"));
            }
            if operation == Operation::Pose && !POSE.into_iter().any(has) {
                return fault(key, "pose needs a `matrix`, a `rotation` or a `position`");
            }
            if operation == Operation::Attach && has(Field::Parent) == has(Field::Sibling) {
                return fault(
                    key,
                    "attach needs the word of `parent` or of `sibling`, but not both",
                );
            }
            check_pose(table, has)?;
        }
        let stride = if outer.is_some() { stride(table, &builder)? } else { 0 };
        let vertex: Vec<_> = table.all("vertex").collect();
        let vertex = match vertex.last() {
            Some(item) if operation != Operation::Vertices => {
                return item.fault("only a vertices action has a `vertex`");
            }
            Some(_) => Some(self.vertex(&vertex, None)?),
            None => None,
        };
        let name = table.parse("name")?.unwrap_or_else(|| operation.to_string());
        let words = self.finish(builder)?;
        Ok(ActionLayout { action, name, operation, words, repeat, stride, vertex, variants })
    }

    fn node_type<'a>(
        &mut self,
        kind: NodeType,
        table: &Layers<'a>,
        selectors: &[Item<'a>],
    ) -> Result<NodeLayout> {
        let role: Option<Role> = table.parse("role")?;
        let (mut defaults, mut own) = (role.map(Fields::defaults).unwrap_or_default(), Vec::new());
        defaults.visit(|field, _| own.push(field));
        if matches!(role, Some(Role::Dcs | Role::View)) {
            own.retain(|&field| field != Field::Matrix);
            own.extend(POSE);
        }
        let entries = table.merged("words")?;
        let is_general = |name: &str| ANY_NODE.iter().any(|field| field.to_string() == name);
        if let (None, Some((_, item))) = (role, entries.iter().find(|(name, _)| !is_general(name)))
        {
            return item.fault("a type needs a `role` before it has this field");
        }
        let grammar = Defaults {
            matrix_form: table.parse("matrix_form")?.unwrap_or_default(),
            flag_mask: table.parse("flag_mask")?.unwrap_or(u32::MAX),
        };
        let mut builder = WordsBuilder::default();
        builder.fields(entries, &[&own[..], &ANY_NODE].concat(), grammar)?;
        builder.unused(table)?;
        selectors.iter().try_for_each(|item| builder.selector(item).map(drop))?;
        check_pose(table, |field| builder.has(field))?;
        if !own.iter().any(|&field| builder.has(field)) {
            defaults = Fields::None;
        } else if let Fields::Light(LightFields { colour, .. }) = &mut defaults
            && ![Field::Colour, Field::Direction, Field::Dcs].into_iter().any(|it| builder.has(it))
        {
            *colour = [0.0; 3];
        }
        let links = links(table, &mut builder)?;
        let repeat =
            table.get("repeat").map(|item| self.link_array(&item, &mut builder)).transpose()?;

        let stated_bytes = table.parse::<u16>("bytes")?.map(usize::from);
        let bytes = stated_bytes.unwrap_or(builder.end() * 4);
        builder.check_size(bytes, "struct")?;
        let least_bytes = table.parse::<u16>("least_bytes")?.map_or(bytes, usize::from);
        if let Some(item) =
            table.get("least_bytes").filter(|_| stated_bytes.is_some() && least_bytes > bytes)
        {
            return item.fault(format!("this is more than the struct's {bytes} bytes"));
        }
        builder.give_label_room(stated_bytes.map_or(usize::MAX, |bytes| bytes.div_ceil(4)));
        builder.include_claims(self.flush_header.as_deref().unwrap_or_default());
        let variants =
            variants(table, selectors, &TYPE_KEYS, "role", &mut builder, |case, selectors| {
                self.node_type(kind, case, selectors)
            })?;
        let name = table.parse("name")?.or(role.as_ref().map(Role::to_string));
        Ok(NodeLayout {
            kind,
            name: name.unwrap_or_else(|| format!("type {kind}")),
            role,
            bytes: bytes.max(least_bytes),
            least_bytes,
            words: self.finish(builder)?,
            links,
            repeat,
            defaults,
            variants,
        })
    }

    fn link_array(
        &mut self,
        item: &Item<'_>,
        outer: &mut WordsBuilder,
    ) -> Result<Repeat<LinkEntry>> {
        let table = item.table(&["count", "first", "stride", "links"])?;
        let ((count, first), mut builder) =
            (count_and_first(&table, outer)?, WordsBuilder::default());
        let mut links = links(&table, &mut builder)?;
        if links.is_empty() {
            links
                .push(builder.integer(&Item { key: item.key.clone(), value: &Value::Integer(0) })?);
        }
        let stride = stride(&table, &builder)?;
        self.finish(builder)?;
        Ok(Repeat { count, first, entry: LinkEntry { stride, links } })
    }

    /// From a `vertex` table and those laid over it. `floats` is its size, if that is fixed.
    fn vertex(&mut self, tables: &[Item<'_>], floats: Option<u32>) -> Result<Arc<Words>> {
        let zero = Value::Integer(0);
        let key = tables.last().map_or(String::new(), |table| format!("{}.position", table.key));
        let mut entries = BTreeMap::from([("position", Item { key, value: &zero })]);
        let mut builder = WordsBuilder::default();
        for table in tables {
            builder.unused(&table.table(&VERTEX_KEYS)?)?;
            entries.extend(table.entries()?.into_iter().filter(|(name, _)| *name != "unused"));
        }
        let choices = [Field::Position, Field::Normal, Field::Uv, Field::Colour];
        builder.fields(entries, &choices, Defaults::default())?;
        if let Some(table) = tables.last().filter(|_| builder.reads_other_records) {
            return table
                .fault("a vertex's fields lie in the vertex; choose its layout with a `variant`");
        }
        floats.map_or(Ok(()), |floats| builder.check_size(floats as usize * 4, "vertex"))?;
        self.finish(builder).map(Arc::new)
    }

    fn finish(&mut self, builder: WordsBuilder) -> Result<Words> {
        self.reads_other_records |= builder.reads_other_records;
        self.layouts += 1;
        builder.finish(self.layouts)
    }
}

/// Compiles each case of the top table's `variant`. One that changes the `identity` key inherits nothing.
fn variants<'a, T>(
    table: &Layers<'a>,
    selectors: &[Item<'a>],
    keys: &[&str],
    identity: &str,
    builder: &mut WordsBuilder,
    mut compile: impl FnMut(&Layers<'a>, &[Item<'a>]) -> Result<T>,
) -> Result<Option<Box<Variants<T>>>> {
    let Some(variant) = table.top().get("variant") else { return Ok(None) };
    let Some((_, by)) = variant.entries()?.into_iter().find(|(name, _)| *name == "by") else {
        return variant.fault("say `by` which field the variant is chosen");
    };
    let selectors = [selectors, std::slice::from_ref(&by)].concat();
    let mut case = |item: &Item<'a>| {
        let layers = table.with_layer(item, keys)?;
        let [old, new] = [table, &layers].map(|it| it.get(identity).map(|item| item.value));
        compile(&if old.is_some() && old != new { layers.top() } else { layers }, &selectors)
    };
    let (cases, otherwise) = variant.cases("by")?;
    Ok(Some(Box::new(Variants {
        key: variant.key.as_str().into(),
        cases: cases.iter().map(|(value, item)| Ok((*value, case(item)?))).try_collect()?,
        otherwise: otherwise.as_ref().map(case).transpose()?,
        by: builder.selector(&by)?,
    })))
}

/// The count and the first word of a `repeat`.
fn count_and_first(
    repeat: &Layers<'_>,
    outer: &mut WordsBuilder,
) -> Result<(Option<Reading>, usize)> {
    let count = repeat.get("count").map(|count| outer.integer(&count)).transpose()?;
    let Some(first) = repeat.get("first") else {
        return fault(repeat.key(), "say at which word the `first` entry starts");
    };
    Ok((count, first.word()?.into()))
}

/// By default an entry ends with its last field.
fn stride(entry: &Layers<'_>, builder: &WordsBuilder) -> Result<usize> {
    let stride = entry.get("stride").map(|stride| stride.word()).transpose()?;
    match stride.map_or(builder.end().max(1), usize::from) {
        0 => fault(format!("{}.stride", entry.key()), "an entry has at least one word"),
        stride => builder.check_size(stride * 4, "entry").map(|()| stride),
    }
}

fn links(table: &Layers<'_>, builder: &mut WordsBuilder) -> Result<Vec<Reading>> {
    let items = table.get("links").map_or_else(Vec::new, |links| links.items());
    items.iter().map(|item| builder.integer(item)).collect()
}

fn check_pose(table: &Layers<'_>, has: impl Fn(Field) -> bool) -> Result<()> {
    let key = format!("{}.words", table.key());
    if has(Field::Matrix) && (has(Field::Rotation) || has(Field::Position)) {
        return fault(key, "give a `matrix`, or a `rotation` and a `position`, not both");
    }
    if has(Field::Scale) && !has(Field::Matrix) && !has(Field::Rotation) {
        return fault(key, "a `scale` needs a `rotation` or a `matrix` to apply to");
    }
    Ok(())
}
