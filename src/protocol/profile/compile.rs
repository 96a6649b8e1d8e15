//! Checks a profile's meaning and turns it into tables.

use std::collections::BTreeMap;
use std::ops::Range;

use super::file::{self, ActionTable, ProfileFile, TypeTable};
use super::layout::Numbered;
use super::{
    ActionLayout, Compiled, MatrixForm, NodeLayout, Operation, Role, Rules, VertexLayout, Words,
};
use crate::capture::Action;
use crate::protocol::{Field, Fields, NodeType};

/// What is wrong, and the dotted path of the key at which it is.
pub struct Fault {
    pub key: String,
    pub message: String,
}

/// A dotted key, and the words that it takes.
type Span = (String, Range<usize>);

fn fault<T>(key: impl Into<String>, message: impl Into<String>) -> Result<T, Fault> {
    Err(Fault { key: key.into(), message: message.into() })
}

pub fn compile(file: ProfileFile) -> Result<Compiled, Fault> {
    let actions = file.actions.iter().map(|(&number, table)| Ok((number, action(number, table)?)));
    let actions = Numbered::new(actions.collect::<Result<_, _>>()?);
    let flush = actions.values().find(|layout| layout.operation == Operation::Flush);
    let header = flush.map(|flush| named_spans(&format!("actions.{}", flush.action), &flush.words));
    let header = header.unwrap_or_default();
    let types =
        file.types.iter().map(|(&number, table)| Ok((number, node_type(number, table, &header)?)));
    let types = Numbered::new(types.collect::<Result<_, _>>()?);
    let mut vertices = [VertexLayout::default(); 17];
    for (&floats, &layout) in &file.vertices {
        check_vertex_layout(floats, layout)?;
        vertices[floats as usize] = layout;
    }
    if !actions.values().any(|layout| layout.operation == Operation::Commit) {
        return fault(
            "actions",
            "no action commits a frame; start the file with `extends = \"rel410\"`, or add one",
        );
    }
    let rules = Rules {
        draw: file.scene.draw.unwrap_or_default(),
        mirror_x: file.scene.mirror_x.unwrap_or(true),
        scroll_unit: Default::default(),
    };
    Ok(Compiled { file, rules, actions, types, vertices })
}

fn action(number: u32, table: &ActionTable) -> Result<ActionLayout, Fault> {
    let key = format!("actions.{number}");
    let Some(operation) = table.op else {
        return fault(key, "an action needs an `op`, such as \"ignore\"");
    };
    let (needed, optional) = file::arguments(operation);
    let words = words(&key, &table.words, &[needed, optional].concat(), MatrixForm::default())?;
    if let Some(missing) = needed.iter().find(|&&field| words.get(field).is_none()) {
        return fault(key + ".words", format!("{operation} needs the word of `{missing}`"));
    }
    if table.indices.is_some() && operation != Operation::Polygons {
        return fault(key + ".indices", "only a polygons action has indices");
    }
    check_spans(&named_spans(&key, &words), usize::MAX)?;
    let name = table.name.clone().unwrap_or_else(|| operation.to_string());
    Ok(ActionLayout {
        action: Action(number),
        name,
        operation,
        words,
        indices: table.indices.unwrap_or_default(),
    })
}

/// `header` is the words in which a flush names its node and type.
fn node_type(number: u32, table: &TypeTable, header: &[Span]) -> Result<NodeLayout, Fault> {
    let key = format!("types.{number}");
    if let (None, Some(name)) = (table.role, table.words.keys().find(|name| *name != "label")) {
        return fault(format!("{key}.words.{name}"), "a type needs a `role` before it has fields");
    }
    let mut defaults = table.role.map(Fields::defaults).unwrap_or_default();
    let mut choices = Vec::new();
    defaults.visit(|field, _| choices.push(field));
    let matrix_form = table.matrix_form.unwrap_or_default();
    let words = words(
        &key,
        &table.words,
        &[
            &choices[..],
            &[Field::Hidden, Field::Parent, Field::FirstChild, Field::NextSibling, Field::Label],
        ]
        .concat(),
        matrix_form,
    )?;
    if !choices.iter().any(|&field| words.get(field).is_some()) {
        defaults = Fields::None;
    }
    let links: Vec<usize> = table.links.iter().flatten().map(|&word| word.into()).collect();
    let mut spans = named_spans(&key, &words);
    spans.extend(links.iter().map(|&word| (format!("{key}.links"), word..word + 1)));
    let used_bytes = spans.iter().map(|(_, span)| span.end * 4).max().unwrap_or(0);
    let bytes = table.bytes.map_or(used_bytes, usize::from);
    check_spans(&spans, bytes)?;
    check_spans(&[header, &spans].concat(), usize::MAX)?;
    let least_bytes = table.least_bytes.map_or(bytes, usize::from);
    if table.bytes.is_some() && least_bytes > bytes {
        return fault(
            key + ".least_bytes",
            format!("this is more than the struct's {bytes} bytes"),
        );
    }
    let role_name = table.role.as_ref().map(Role::to_string);
    Ok(NodeLayout {
        kind: NodeType(number),
        name: table.name.clone().or(role_name).unwrap_or_else(|| format!("type {number}")),
        role: table.role,
        bytes: bytes.max(least_bytes),
        least_bytes,
        words,
        links,
        matrix_form,
        flag_mask: table.flag_mask.unwrap_or(u32::MAX),
        defaults,
    })
}

fn words(
    key: &str,
    table: &BTreeMap<String, u16>,
    choices: &[Field],
    form: MatrixForm,
) -> Result<Words, Fault> {
    let names: Vec<String> = choices.iter().map(Field::to_string).collect();
    let placed =
        table.iter().map(|(name, &word)| match names.iter().position(|choice| choice == name) {
            Some(index) => Ok((choices[index], word)),
            None if names.is_empty() => {
                fault(format!("{key}.words.{name}"), "this operation takes no words")
            }
            None => fault(
                format!("{key}.words.{name}"),
                format!("unknown field `{name}`; the choices are {}", names.join(", ")),
            ),
        });
    Ok(Words::new(placed.collect::<Result<Vec<_>, _>>()?, form))
}

fn named_spans(key: &str, words: &Words) -> Vec<Span> {
    words
        .spans()
        .iter()
        .map(|(field, span)| (format!("{key}.words.{field}"), span.clone()))
        .collect()
}

/// Fields must lie within `bytes`, and apart.
fn check_spans(spans: &[Span], bytes: usize) -> Result<(), Fault> {
    let mut sorted: Vec<_> = spans.iter().collect();
    sorted.sort_by_key(|(_, span)| span.start);
    if let Some((key, span)) = sorted.iter().find(|(_, span)| span.end > bytes / 4) {
        let (last, words) = (span.end - 1, bytes / 4);
        return fault(
            key,
            format!(
                "word {last} is past the end of the struct, which has {words} words ({bytes} bytes)"
            ),
        );
    }
    match sorted.array_windows().find(|[(_, first), (_, second)]| second.start < first.end) {
        Some([(other, _), (key, span)]) => {
            fault(key, format!("word {} also belongs to {other}", span.start))
        }
        None => Ok(()),
    }
}

fn check_vertex_layout(floats: u32, layout: VertexLayout) -> Result<(), Fault> {
    let key = format!("vertices.{floats}");
    if !(3..=16).contains(&floats) {
        return fault(key, "a vertex has from 3 to 16 floats");
    }
    let attributes = [
        ("position", Some(0), 3),
        ("normal", layout.normal, 3),
        ("uv", layout.uv, 2),
        ("colour", layout.colour, 3),
    ];
    let span = |(name, start, count): (_, Option<u8>, usize)| {
        start.map(usize::from).map(|start| (format!("{key}.{name}"), start..start + count))
    };
    check_spans(&attributes.into_iter().filter_map(span).collect::<Vec<_>>(), floats as usize * 4)
}
