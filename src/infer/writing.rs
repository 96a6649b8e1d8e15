//! Writes findings as a profile, with the evidence above each line and hints as comments.

use super::DCS;
use super::evidence::{Evidence, Shape};
use super::findings::{Findings, joined, words};
use super::hints::{Hint, sizes};
use super::links::By;
use super::matrix::Place;
use crate::protocol::NodeType;
use crate::text::counted;

const HEADING: &str = "\
# Worked out by `vpxm infer` from the structure of one capture. Lines that are commented out are
# candidates and no more: check them against the vendor's headers.
format = 1
name = \"inferred\"
extends = \"rel410\"
";

pub fn profile_text(evidence: &Evidence, findings: &Findings, hints: &[Hint]) -> String {
    let mut text = format!("{HEADING}\n[scene]\n");
    let census = &findings.census;
    let total = counted(census.placed_geogroups + census.unplaced_geogroups, "geogroup");
    text += &comment(&format!("Links lead from a dcs to {} of {total}.", census.placed_geogroups));
    for open in &findings.unexplained {
        text += &comment(&format!("Unexplained: {open}."));
    }
    text += if findings.places_scene() { "" } else { "# " };
    text += "draw = \"placed_and_unplaced\"\n";

    for (&kind, shape) in &evidence.types {
        let (name, nodes) = (findings.kind_name(kind), counted(shape.nodes, "node"));
        let about = match shape.bytes {
            Some(_) => format!("{name}: {nodes}, with flushes of {}.", sizes(shape)),
            None => format!("{name}: {nodes}, never flushed."),
        };
        let body = type_lines(evidence, findings, kind, shape);
        text += &table(&format!("types.{kind}"), &comment(&about), &body, hints);
    }
    for action in evidence.actions.keys() {
        text += &table(&format!("actions.{action}"), "", "", hints);
    }
    text
}

/// A table with nothing but comments has its header commented out too, so that it changes nothing.
fn table(name: &str, about: &str, body: &str, hints: &[Hint]) -> String {
    let is_live = body.lines().any(|line| !line.starts_with('#'));
    let mut body = body.to_owned();
    for hint in hints.iter().filter(|hint| hint.table == name) {
        body += &comment(&hint.evidence);
        body.extend(hint.toml.iter().map(|line| comment(line)));
    }
    match (is_live, body.is_empty()) {
        (_, true) => String::new(),
        (true, _) => format!("\n[{name}]\n{about}{body}"),
        (false, _) => format!("\n# [{name}]\n{about}{body}"),
    }
}

fn type_lines(evidence: &Evidence, findings: &Findings, kind: NodeType, shape: &Shape) -> String {
    let (mut text, mut link_words) = (String::new(), Vec::new());
    if findings.chain.instances.contains(&kind) {
        text += "# It stands between a dcs and a model.\nrole = \"instance\"\n";
    }
    let matrix = findings.matrix.found().filter(|_| kind == DCS);
    if let Some(place) = &matrix {
        text +=
            &format!("{}{}\n", comment(&matrix_evidence(place)), matrix_lines(place).join("\n"));
    }
    for link in findings.chain.links.iter().filter(|link| link.parent == kind) {
        let child = findings.kind_name(link.child);
        match &link.by {
            By::List(pairs) => {
                let pairs = counted(pairs, "time");
                text += &comment(&format!(
                    "list_add gives it {child} children, {pairs}; that needs no line."
                ));
            }
            By::Field(slots) => {
                text += &comment(&format!(
                    "Every non-zero value of {} names a live {child} node, and they reach {} of {}.",
                    words(&slots.words),
                    slots.children,
                    evidence.count(link.child)
                ));
                link_words.extend(slots.words.clone());
            }
            By::Rivals(_) => {}
        }
    }
    if !link_words.is_empty() {
        text += &format!("links = [{}]\n", joined(&link_words, ", "));
    }
    if let Some((shortest, longest)) =
        shape.bytes.filter(|_| matrix.is_some() || !link_words.is_empty())
    {
        let clamp = |bytes: usize| bytes.min(u16::MAX.into());
        text += &format!("bytes = {}\n", clamp(longest));
        if shortest < longest {
            text += &format!("least_bytes = {}\n", clamp(shortest));
        }
    }
    text
}

pub fn matrix_evidence(place: &Place) -> String {
    format!(
        "Affine and not singular in {} flushes, with right angles in {}; {} of its words vary.",
        place.affine,
        place.square,
        place.varying.count_ones()
    )
}

pub fn matrix_lines(place: &Place) -> Vec<String> {
    vec![format!("matrix_form = \"{}\"", place.form), format!("words.matrix = {}", place.word)]
}

fn comment(text: &str) -> String {
    text.lines().map(|line| format!("# {line}\n")).collect()
}
