//! Checks a profile's meaning and turns it into tables.

use itertools::Itertools;
use toml::{Table, Value};

use super::builder::{Claim, WordsBuilder};
use super::layout::{LinkEntry, Numbered, Repeat, Variants};
use super::syntax::{Item, Result, fault};
use super::{ActionLayout, Compiled, NodeLayout, Operation, Reading, Rules, Words, file};
use crate::capture::Action;
use crate::protocol::{
    Field, Fields, LayoutId, LightFields, Meaning, NodeName, NodeType, Role, WordMap,
};

const FILE_KEYS: [&str; 7] = ["format", "name", "extends", "scene", "actions", "types", "vertices"];
const ACTION_KEYS: [&str; 7] = ["name", "op", "words", "vertex", "repeat", "variant", "unused"];
const ENTRY_KEYS: [&str; 7] = ["count", "first", "stride", "op", "words", "variant", "unused"];
const TYPE_KEYS: [&str; 9] =
    ["name", "role", "bytes", "least_bytes", "words", "links", "repeat", "variant", "unused"];
const VERTEX_KEYS: [&str; 5] = ["position", "normal", "uv", "colour", "unused"];
/// The fields that a node of any type may have.
const ANY_NODE: [Field; 5] =
    [Field::Label, Field::Hidden, Field::Parent, Field::FirstChild, Field::NextSibling];
const POSE: [Field; 4] = [Field::Rotation, Field::Position, Field::Scale, Field::Matrix];

pub fn compile(file: Table) -> Result<Compiled> {
    let root = &Item { key: String::new(), value: &file::resolved(file.clone()).into() };
    root.table(&FILE_KEYS)?;
    root.setting::<String>("name")?;
    let mut compiler = Compiler::default();
    let mut actions = Vec::new();
    for (number, item) in numbered(root, "actions")? {
        actions.push((number, compiler.action(Action(number), &item, &[], None)?));
    }
    let mut types = Vec::new();
    for (number, item) in numbered(root, "types")? {
        types.push((number, compiler.node_type(NodeType(number), &item, &[])?));
    }
    let mut vertices = Vec::new();
    for (floats, item) in numbered(root, "vertices")? {
        if !(3..=16).contains(&floats) {
            return item.fault("a vertex has from 3 to 16 floats");
        }
        vertices.push((floats, compiler.vertex(&item, Some(floats))?));
    }
    let bare_vertex =
        compiler.vertex(&Item { key: String::new(), value: &Table::new().into() }, None)?;
    if !compiler.has_commit {
        let advice = "start the file with `extends = \"rel410\"`, or add one";
        return fault("actions", format!("no action commits a frame; {advice}"));
    }
    Ok(Compiled {
        rules: rules(root)?,
        keeps_records: compiler.reads_other_records,
        unexplained: None,
        actions: Numbered::new(actions),
        types: Numbered::new(types),
        vertices: Numbered::new(vertices),
        bare_vertex,
        word_maps: compiler.word_maps,
        file,
    })
}

/// Which of several views is drawn.
#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum ViewRule {
    Largest,
}

fn rules(root: &Item<'_>) -> Result<Rules> {
    let empty = Value::Table(Table::new());
    let scene = root.get("scene").unwrap_or(Item { key: String::new(), value: &empty });
    let scene = scene.table(&["draw", "mirror_x", "scroll_unit", "frame_rate", "view", "null"])?;
    let frame_rate = scene.setting("frame_rate")?.unwrap_or(Rules::USUAL_FRAME_RATE);
    if !Rules::FRAME_RATES.contains(&frame_rate) {
        return fault("scene.frame_rate", "expected from 1 to 600 frames a second");
    }
    Ok(Rules {
        draw: scene.setting("draw")?.unwrap_or_default(),
        mirror_x: scene.setting("mirror_x")?.unwrap_or(true),
        scroll_unit: scene.setting("scroll_unit")?.unwrap_or_default(),
        frame_rate,
        confirms_view: scene.setting::<ViewRule>("view")?.is_some(),
        null: NodeName(scene.get("null").map_or(Ok(0), |null| null.bits())?),
    })
}

/// A section's entries, in order. A key has one spelling, so that two cannot mean the same.
fn numbered<'a>(root: &Item<'a>, section: &str) -> Result<Vec<(u32, Item<'a>)>> {
    let mut entries = Vec::new();
    for (key, item) in root.section(section)? {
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
    word_maps: Vec<WordMap>,
    /// The key of the variant's case that is being compiled.
    case: Option<String>,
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
        table: &Item<'a>,
        selectors: &[Item<'a>],
        outer: Option<Outer<'_>>,
    ) -> Result<ActionLayout> {
        let key = &table.table(if outer.is_some() { &ENTRY_KEYS } else { &ACTION_KEYS })?.key;
        let Some(operation) = table.setting("op")?.or(outer.map(|outer| outer.operation)) else {
            return fault(key, "an action needs an `op`, such as \"ignore\"");
        };
        self.has_commit |= operation == Operation::Commit;
        let is_once_per_record = operation.is_upload()
            || matches!(operation, Operation::Init | Operation::Commit | Operation::Flush);
        if is_once_per_record && (outer.is_some() || table.get("repeat").is_some()) {
            return fault(key, format!("a record holds one {operation}, so it cannot repeat"));
        }

        let ((needed, optional), mut builder) = (arguments(operation), WordsBuilder::default());
        builder.fields(table.section("words")?, &[needed, optional].concat())?;
        builder.unused(table)?;
        selectors.iter().try_for_each(|item| builder.selector(item).map(drop))?;
        if matches!(operation, Operation::Init | Operation::Ignore) {
            builder.explained.insert(0..usize::MAX, u32::MAX);
        }
        if operation == Operation::Flush {
            self.flush_header.get_or_insert_with(|| builder.claims.clone());
        }

        let repeat = table.get("repeat").map(|repeat| {
            let (count, first) = count_and_first(repeat.table(&ENTRY_KEYS)?, &mut builder)?;
            let entry =
                self.action(action, &repeat, &[], Some(Outer { operation, builder: &builder }))?;
            Ok(Box::new(Repeat { count, first, entry }))
        });
        let repeat = repeat.transpose()?;
        if table.get("variant").is_none() && repeat.is_none() {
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
        let vertex = match table.get("vertex") {
            Some(item) if operation != Operation::Vertices => {
                return item.fault("only a vertices action has a `vertex`");
            }
            vertex => vertex.map(|vertex| self.vertex(&vertex, None)).transpose()?,
        };
        let variants = self.variants(table, selectors, &mut builder, |this, case, selectors| {
            this.action(action, case, selectors, outer)
        })?;
        let name = table.setting("name")?.unwrap_or_else(|| operation.to_string());
        let mut header_forms = None;
        if operation == Operation::Vertices {
            header_forms = self.header_forms(&mut builder, &name)?;
        }
        let words = self.finish(builder, &name, Some(operation))?;
        Ok(ActionLayout {
            action,
            name,
            operation,
            words,
            header_forms,
            repeat,
            stride,
            vertex,
            variants,
        })
    }

    /// Completes a vertex header: `floats` follows `count`, which is where either Rel4.10 form has it.
    fn header_forms(
        &mut self,
        builder: &mut WordsBuilder,
        name: &str,
    ) -> Result<Option<Box<[Words; 2]>>> {
        if builder.has(Field::Count) {
            builder.get(Field::Count).inspect(|count| builder.assume(Field::Floats, count + 1));
            return Ok(None);
        }
        let mut form = |count: usize| {
            let mut builder = builder.clone();
            builder.assume(Field::Count, count);
            builder.assume(Field::Floats, count + 1);
            self.finish(builder, name, Some(Operation::Vertices))
        };
        Ok(Some(Box::new([form(1)?, form(2)?])))
    }

    fn node_type<'a>(
        &mut self,
        kind: NodeType,
        table: &Item<'a>,
        selectors: &[Item<'a>],
    ) -> Result<NodeLayout> {
        let role: Option<Role> = table.table(&TYPE_KEYS)?.setting("role")?;
        let (mut defaults, mut own) = (role.map(Fields::defaults).unwrap_or_default(), Vec::new());
        defaults.visit(|field, _| own.push(field));
        if matches!(role, Some(Role::Dcs | Role::View)) {
            own.retain(|&field| field != Field::Matrix);
            own.extend(POSE);
        }
        let entries = table.section("words")?;
        let is_general = |name: &str| ANY_NODE.iter().any(|field| field.to_string() == name);
        if let (None, Some((_, item))) = (role, entries.iter().find(|(name, _)| !is_general(name)))
        {
            return item.fault("a type needs a `role` before it has this field");
        }
        let mut builder = WordsBuilder::default();
        builder.fields(entries, &[&own[..], &ANY_NODE].concat())?;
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

        let stated_bytes = table.setting::<u16>("bytes")?.map(usize::from);
        let bytes = stated_bytes.unwrap_or(builder.end() * 4);
        builder.check_size(bytes, "struct")?;
        let least_bytes = table.setting::<u16>("least_bytes")?.map_or(bytes, usize::from);
        if let Some(item) =
            table.get("least_bytes").filter(|_| stated_bytes.is_some() && least_bytes > bytes)
        {
            return item.fault(format!("this is more than the struct's {bytes} bytes"));
        }
        builder.give_label_room(stated_bytes.map_or(usize::MAX, |bytes| bytes.div_ceil(4)));
        builder.include_claims(self.flush_header.as_deref().unwrap_or_default());
        let variants = self.variants(table, selectors, &mut builder, |this, case, selectors| {
            this.node_type(kind, case, selectors)
        })?;
        let name = table.setting("name")?.or(role.as_ref().map(Role::to_string));
        let name = name.unwrap_or_else(|| format!("type {kind}"));
        let is_part =
            |field| builder.has(field) && (field, role) != (Field::Matrix, Some(Role::Dcs));
        Ok(NodeLayout {
            has_pose_in_parts: POSE.into_iter().any(is_part),
            kind,
            words: self.finish(builder, &name, None)?,
            name,
            role,
            bytes: bytes.max(least_bytes),
            least_bytes,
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
            (count_and_first(table, outer)?, WordsBuilder::default());
        let mut links = links(table, &mut builder)?;
        if links.is_empty() {
            let first_word = Item { key: item.key.clone(), value: &Value::Integer(0) };
            links.push(builder.integer(Meaning::Link, &first_word)?);
        }
        let stride = stride(table, &builder)?;
        let id = self.finish(builder, "link", None)?.id;
        Ok(Repeat { count, first, entry: LinkEntry { stride, links, id } })
    }

    /// `floats` is its size, if that is fixed.
    fn vertex(&mut self, table: &Item<'_>, floats: Option<u32>) -> Result<LayoutId> {
        let (mut builder, mut entries) =
            (WordsBuilder::default(), table.table(&VERTEX_KEYS)?.entries()?);
        builder.unused(table)?;
        entries.retain(|(name, _)| *name != "unused");
        let first_word = Item { key: format!("{}.position", table.key), value: &Value::Integer(0) };
        entries.extend(table.get("position").is_none().then_some(("position", first_word)));
        builder.fields(entries, &Field::OF_A_VERTEX)?;
        if builder.reads_other_records {
            return table
                .fault("a vertex's fields lie in the vertex; choose its layout with a `variant`");
        }
        floats.map_or(Ok(()), |floats| builder.check_size(floats as usize * 4, "vertex"))?;
        self.finish(builder, "vertex", None).map(|words| words.id)
    }

    /// Compiles each case of the table's `variant`.
    fn variants<'a, T>(
        &mut self,
        table: &Item<'a>,
        selectors: &[Item<'a>],
        builder: &mut WordsBuilder,
        compile: impl Fn(&mut Self, &Item<'a>, &[Item<'a>]) -> Result<T>,
    ) -> Result<Option<Box<Variants<T>>>> {
        let Some(variant) = table.get("variant") else { return Ok(None) };
        let (cases, otherwise) = variant.cases("by")?;
        let Some(by) = variant.get("by") else {
            return variant.fault("say `by` which field the variant is chosen");
        };
        let selectors = [selectors, std::slice::from_ref(&by)].concat();
        let mut case = |item: &Item<'a>| {
            let outer = self.case.replace(item.key.clone());
            compile(self, item, &selectors).inspect(|_| self.case = outer)
        };
        Ok(Some(Box::new(Variants {
            key: variant.key.as_str().into(),
            cases: cases.iter().map(|(value, item)| Ok((*value, case(item)?))).try_collect()?,
            otherwise: otherwise.as_ref().map(case).transpose()?,
            by: builder.selector(&by)?,
        })))
    }

    fn finish(
        &mut self,
        mut builder: WordsBuilder,
        name: &str,
        operation: Option<Operation>,
    ) -> Result<Words> {
        self.reads_other_records |= builder.reads_other_records;
        let runs = std::mem::take(&mut builder.runs);
        let words = builder.finish(LayoutId(self.word_maps.len() as u32))?;
        let (name, variant) = (name.into(), self.case.clone());
        self.word_maps.push(WordMap { name, variant, operation, runs, words: words.clone() });
        Ok(words)
    }
}

/// The count and the first word of a `repeat`.
fn count_and_first(
    repeat: &Item<'_>,
    outer: &mut WordsBuilder,
) -> Result<(Option<Reading>, usize)> {
    let count = repeat
        .get("count")
        .map(|count| outer.integer(Meaning::Field(Field::Count), &count))
        .transpose()?;
    let Some(first) = repeat.get("first") else {
        return fault(&repeat.key, "say at which word the `first` entry starts");
    };
    Ok((count, first.word()?.into()))
}

/// By default an entry ends with its last field.
fn stride(entry: &Item<'_>, builder: &WordsBuilder) -> Result<usize> {
    let stride = entry.get("stride").map(|stride| stride.word()).transpose()?;
    match stride.map_or(builder.end().max(1), usize::from) {
        0 => fault(format!("{}.stride", entry.key), "an entry has at least one word"),
        stride => builder.check_size(stride * 4, "entry").map(|()| stride),
    }
}

fn links(table: &Item<'_>, builder: &mut WordsBuilder) -> Result<Vec<Reading>> {
    table.list("links").iter().map(|item| builder.integer(Meaning::Link, item)).collect()
}

fn check_pose(table: &Item<'_>, has: impl Fn(Field) -> bool) -> Result<()> {
    let key = format!("{}.words", table.key);
    if has(Field::Matrix) && (has(Field::Rotation) || has(Field::Position)) {
        return fault(key, "give a `matrix`, or a `rotation` and a `position`, not both");
    }
    if has(Field::Scale) && !has(Field::Matrix) && !has(Field::Rotation) {
        return fault(key, "a `scale` needs a `rotation` or a `matrix` to apply to");
    }
    Ok(())
}
