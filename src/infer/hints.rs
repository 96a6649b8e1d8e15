//! Weaker candidates, which only a person with the vendor's headers can judge.

use std::ops::Range;

use serde::Serialize;

use super::DCS;
use super::evidence::{Evidence, FIRST_FIELD, Shape, Word};
use super::findings::{Findings, joined, words};
use super::links::By;
use super::writing::{matrix_evidence, matrix_lines};
use crate::protocol::{NodeType, Role};
use crate::text::counted;

const MOST_MATRICES: usize = 4;

#[derive(Serialize)]
pub struct Hint {
    /// The profile's table that it belongs in, such as `types.5`.
    pub table: String,
    pub evidence: String,
    /// The lines that would apply it, if it suggests any.
    pub toml: Vec<String>,
}

pub fn hints(evidence: &Evidence, findings: &Findings) -> Vec<Hint> {
    let mut hints = Vec::new();
    for (&kind, shape) in &evidence.types {
        let table = format!("types.{kind}");
        let found = node_hints(evidence, findings, kind, shape).into_iter();
        hints.extend(found.map(|(evidence, toml)| Hint { table: table.clone(), evidence, toml }));
    }
    for (action, shape) in &evidence.actions {
        let (evidence, toml) = action_hint(findings, shape);
        hints.push(Hint { table: format!("actions.{action}"), evidence, toml });
    }
    hints
}

fn node_hints(
    evidence: &Evidence,
    findings: &Findings,
    kind: NodeType,
    shape: &Shape,
) -> Vec<(String, Vec<String>)> {
    let layout = evidence.profile.node_type(kind);
    let known = layout.into_iter().flat_map(|layout| layout.words.spans());
    let mut taken: Vec<Range<usize>> = known.map(|(_, span)| span.clone()).collect();
    let mut hints = Vec::new();
    if kind == DCS {
        let verdict = &findings.matrix;
        taken.extend(verdict.best.iter().map(|place| place.span()));
        let rivals = verdict.best.iter().filter(|_| verdict.found().is_none());
        let rivals = rivals.map(|place| ("A rival matrix", place));
        let weaker =
            verdict.weaker.iter().take(MOST_MATRICES).map(|place| ("A weaker matrix", place));
        hints.extend(rivals.chain(weaker).map(|(what, place)| {
            (format!("{what}. {}", matrix_evidence(place)), matrix_lines(place))
        }));
    }
    for link in findings.chain.links.iter().filter(|link| link.parent == kind) {
        match &link.by {
            By::List(_) => {}
            By::Field(slots) => taken.push(slots.words.clone()),
            By::Rivals(rivals) => {
                for slots in rivals {
                    taken.push(slots.words.clone());
                    let what = counted(
                        slots.children,
                        &format!("{} node", findings.kind_name(link.child)),
                    );
                    let toml = format!("links = [{}]", joined(slots.words.clone(), ", "));
                    hints.push((
                        format!("A rival link: {what} named by {}.", words(&slots.words)),
                        vec![toml],
                    ));
                }
            }
        }
    }

    let is_free =
        |index: usize| index >= FIRST_FIELD && !taken.iter().any(|span| span.contains(&index));
    for (index, word) in shape.words.iter().enumerate().filter(|&(index, _)| is_free(index)) {
        if word.names.nearly_always() {
            let could_link = evidence.may_be_parent(kind) && word.named_kind().is_some();
            let toml = could_link.then(|| format!("links = [{index}]"));
            hints.push((
                format!("Word {index} {}.", naming(findings, word)),
                toml.into_iter().collect(),
            ));
        }
        let vector =
            shape.words.get(index..index + 3).filter(|_| is_free(index + 1) && is_free(index + 2));
        // A lone 1.0 among zeros is a unit vector three times over.
        let in_use = |vector: &[Word]| vector.iter().filter(|word| !word.is_always_zero()).count();
        if word.unit.always() && vector.is_some_and(|vector| in_use(vector) > 1) {
            let is_light = layout.and_then(|layout| layout.role) == Some(Role::Light);
            let toml = is_light.then(|| format!("words.direction = {index}"));
            let evidence = format!(
                "A direction? A unit vector always lies in {}.",
                words(&(index..index + 3))
            );
            hints.push((evidence, toml.into_iter().collect()));
        }
    }
    let indices: Vec<_> = (0..shape.words.len()).collect();
    for run in indices.split(|&index| !is_free(index) || !shape.words[index].fraction.always()) {
        let mut in_use = run.iter().filter(|&&index| !shape.words[index].is_always_zero());
        if let (3.., Some(&first), Some(&last)) = (run.len(), in_use.next(), in_use.next_back()) {
            let span = words(&(first..last + 1));
            hints.push((format!("A colour? Floats from 0 to 1 always fill {span}."), Vec::new()));
        }
    }
    hints
}

fn action_hint(findings: &Findings, shape: &Shape) -> (String, Vec<String>) {
    let named = shape.words.iter().enumerate().filter(|(_, word)| word.names.nearly_always());
    let named: Vec<_> = named.collect();
    let mut evidence =
        format!("Unknown: {} of {}.", counted(shape.records, "record"), sizes(shape));
    for (index, word) in &named {
        evidence += &format!("\nWord {index} {}.", naming(findings, word));
    }
    let toml = match named[..] {
        [(parent, _), (child, _), ..] => {
            evidence += "\nA link? It may as well be a detach, or have parent and child the other way round.";
            vec![
                "op = \"attach\"".into(),
                format!("words = {{ parent = {parent}, child = {child} }}"),
            ]
        }
        [(node, _)] if shape.words.len() <= 2 => {
            evidence += "\nA delete?";
            vec!["op = \"delete\"".into(), format!("words = {{ node = {node} }}")]
        }
        _ => vec!["op = \"ignore\"".into()],
    };
    (evidence, toml)
}

fn naming(findings: &Findings, word: &Word) -> String {
    let kinds = joined(word.named_kinds.iter().map(|&kind| findings.kind_name(kind)), " or ");
    let caveat = match word.named_kinds.len() {
        _ if word.names_itself => "; sometimes its own",
        3.. => "; so many kinds suggest a count or flags",
        _ => "",
    };
    format!("is the name of a live {kinds} node in {} non-zero values{caveat}", word.names)
}

/// "96 bytes", "12 to 40 bytes".
pub fn sizes(shape: &Shape) -> String {
    match shape.bytes.unwrap_or_default() {
        (shortest, longest) if shortest == longest => counted(longest, "byte"),
        (shortest, longest) => format!("{shortest} to {longest} bytes"),
    }
}
