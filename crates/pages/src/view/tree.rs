//! The node tree, one branch at a time, as a scene may have a million nodes.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use vpxm_wire::protocol::{NodeName, NodeType, Role};
use vpxm_wire::scene::{Frame, Node, Slot};

use vpxm_tools::debug::NodeRef;
use vpxm_tools::inspect::NodeTitle;

const PAGE_NODES: usize = 200;
/// A node that lies deeper is not revealed, as each level costs the page a question.
const MAX_DEPTH: usize = 200;

/// The nodes of one type that have no parent.
#[derive(Serialize)]
pub struct RootGroup {
    #[serde(rename = "type")]
    kind: Option<NodeType>,
    role: Option<Role>,
    roots: usize,
    /// With those that have one.
    nodes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Branch {
    Roots(Option<NodeType>),
    /// Its children, then the material, texture or bitmap that it uses.
    Below(NodeName),
    /// By name, by its title or the first words of that, by its path, or by part of a label.
    Search(String),
}

#[derive(Deserialize)]
pub struct BranchQuery {
    branch: Branch,
    #[serde(default)]
    page: usize,
}

#[derive(Serialize)]
pub struct BranchPage {
    nodes: Vec<ListedNode>,
    /// The one that was asked for, or the last.
    page: usize,
    /// How many nodes the earlier and the later pages have.
    before: usize,
    more: usize,
}

/// The way from a group of roots down to a node.
#[derive(Serialize)]
pub struct Lineage {
    #[serde(rename = "type")]
    kind: Option<NodeType>,
    steps: Vec<LineageStep>,
}

/// A node, and its page in the branch above it.
#[derive(Serialize)]
struct LineageStep {
    name: NodeName,
    page: usize,
}

#[derive(Serialize)]
struct ListedNode {
    #[serde(flatten)]
    title: NodeTitle,
    path: Option<String>,
    exists: bool,
    below: usize,
}

pub fn groups(frame: &Frame) -> Vec<RootGroup> {
    let mut groups = BTreeMap::new();
    for (_, node, is_root) in nodes(frame) {
        let (kind, role) = (node.kind, node.role);
        let group = groups.entry((role.is_none(), role, kind));
        let group = group.or_insert(RootGroup { kind, role, roots: 0, nodes: 0 });
        group.roots += usize::from(is_root);
        group.nodes += 1;
    }
    groups.into_values().filter(|group| group.roots > 0).collect()
}

pub fn list(frame: &Frame, BranchQuery { branch, page }: BranchQuery) -> BranchPage {
    let found: Vec<Slot> = match branch {
        Branch::Roots(kind) => roots(frame, kind).collect(),
        Branch::Below(name) => {
            let parent = frame.node_named(name).into_iter();
            parent.flat_map(|(_, node)| below(node)).collect()
        }
        Branch::Search(text) => search(frame, &text),
    };
    let entry = |&slot: &Slot| {
        let (node, path) = (&frame.nodes[slot], frame.label_path(slot));
        ListedNode {
            title: NodeTitle::of(node),
            path,
            exists: node.exists(),
            below: below(node).count(),
        }
    };
    let page = page.min(found.len().saturating_sub(1) / PAGE_NODES);
    let before = page * PAGE_NODES;
    let nodes: Vec<_> = found.iter().skip(before).take(PAGE_NODES).map(entry).collect();
    BranchPage { page, before, more: found.len() - before - nodes.len(), nodes }
}

/// Takes whatever the page and the command line print for a node: `12`, `0xc`, `#12`, `dcs 12`, `dcs 12 "arm"`,
/// `mech/arm`. A node that has just that name, label or path comes first.
fn search(frame: &Frame, text: &str) -> Vec<Slot> {
    let Ok(exact) = text.trim().trim_start_matches('#').parse::<NodeRef>();
    let part = text.trim().to_lowercase();
    let unlabelled = part.split(['"', '“']).next().unwrap_or_default().replace('#', " ");
    let words: Vec<_> = unlabelled.split_whitespace().collect();
    let is_titled = |node: &Node| {
        let (kind, name) = (words[0], words.get(1).map(|name| name.parse::<NodeRef>()));
        name.is_none_or(|Ok(name)| name.matches(node))
            && ((kind == "node" && words.len() > 1)
                || node.role.is_some_and(|role| role.to_string() == kind))
    };
    let has_part = |label: &str| label.to_lowercase().contains(&part);
    let is_found = |node: &Node| {
        node.label.as_deref().is_some_and(has_part) || (!words.is_empty() && is_titled(node))
    };
    let is_whole_label = |label: &str| label.to_lowercase() == part;
    let alike = frame.nodes.iter().filter(|(_, node)| node.exists() && is_found(node));
    let alike =
        alike.sorted_by_cached_key(|(_, it)| !it.label.as_deref().is_some_and(is_whole_label));
    exact.find(frame).chain(alike.map(|(slot, _)| slot)).unique().collect()
}

/// By each node's first parent. `None` if that leads to no root.
pub fn lineage(frame: &Frame, name: NodeName) -> Option<Lineage> {
    let mut parents = vec![None; frame.nodes.slot_count()];
    for (slot, node) in frame.nodes.iter().filter(|(_, node)| node.exists()) {
        for (place, link) in node.children().iter().enumerate() {
            parents[link.child.index()].get_or_insert((slot, place));
        }
    }
    let (mut slot, mut steps) = (frame.node_named(name)?.0, Vec::new());
    while let Some((parent, place)) = parents[slot.index()].filter(|_| steps.len() < MAX_DEPTH) {
        steps.push(LineageStep { name: frame.nodes[slot].name, page: place / PAGE_NODES });
        slot = parent;
    }
    let Node { name, kind, .. } = frame.nodes[slot];
    let place = roots(frame, kind).position(|root| root == slot)?;
    steps.push(LineageStep { name, page: place / PAGE_NODES });
    steps.reverse();
    Some(Lineage { kind, steps })
}

fn roots(frame: &Frame, kind: Option<NodeType>) -> impl Iterator<Item = Slot> {
    let roots = nodes(frame).filter(move |(_, node, is_root)| *is_root && node.kind == kind);
    roots.map(|(slot, ..)| slot)
}

fn below(node: &Node) -> impl Iterator<Item = Slot> {
    node.children().iter().map(|link| link.child).chain(node.uses).chain(node.back)
}

/// Each node that exists, and whether it lacks a parent that does.
fn nodes(frame: &Frame) -> impl Iterator<Item = (Slot, &Node, bool)> {
    let existing = || frame.nodes.iter().filter(|(_, node)| node.exists());
    let mut is_root = vec![true; frame.nodes.slot_count()];
    for link in existing().flat_map(|(_, node)| node.children()) {
        is_root[link.child.index()] = false;
    }
    existing().map(move |(slot, node)| (slot, node, is_root[slot.index()]))
}
