//! The node tree, one branch at a time, as a scene may have a million nodes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::debug::NodeRef;
use crate::inspect::NodeTitle;
use crate::protocol::{NodeName, NodeType, Role};
use crate::scene::{Frame, Node};

const PAGE_NODES: usize = 200;

/// The nodes of one type that have no parent.
#[derive(Serialize)]
pub struct Group {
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
    /// By name, or by part of a label.
    Search(String),
}

#[derive(Deserialize)]
pub struct Query {
    branch: Branch,
    #[serde(default)]
    skip: usize,
}

#[derive(Serialize)]
pub struct BranchPage {
    nodes: Vec<Entry>,
    more: usize,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    title: NodeTitle,
    exists: bool,
    below: usize,
}

pub fn groups(frame: &Frame) -> Vec<Group> {
    let mut groups = BTreeMap::new();
    for (node, is_root) in nodes(frame) {
        let (kind, role) = (node.kind, node.role);
        let group = groups.entry((role.is_none(), role, kind));
        let group = group.or_insert(Group { kind, role, roots: 0, nodes: 0 });
        group.roots += usize::from(is_root);
        group.nodes += 1;
    }
    groups.into_values().filter(|group| group.roots > 0).collect()
}

pub fn list(frame: &Frame, Query { branch, skip }: Query) -> BranchPage {
    let found: Vec<&Node> = match branch {
        Branch::Roots(kind) => {
            let roots = nodes(frame).filter(|(node, is_root)| *is_root && node.kind == kind);
            roots.map(|(node, _)| node).collect()
        }
        Branch::Below(name) => {
            let parent = frame.node_named(name).into_iter();
            parent.flat_map(|(_, node)| below(node)).map(|slot| &frame.nodes[slot]).collect()
        }
        Branch::Search(text) => {
            let (Ok(exact), part) = (text.parse::<NodeRef>(), text.trim().to_lowercase());
            let has_part = |label: &str| label.to_lowercase().contains(&part);
            let all = nodes(frame).map(|(node, _)| node);
            all.filter(|node| exact.matches(node) || node.label.as_deref().is_some_and(has_part))
                .collect()
        }
    };
    let entry = |node: &&Node| Entry {
        title: NodeTitle::of(node),
        exists: node.exists(),
        below: node.children().len() + node.uses.iter().chain(&node.back).count(),
    };
    BranchPage {
        nodes: found.iter().skip(skip).take(PAGE_NODES).map(entry).collect(),
        more: found.len().saturating_sub(skip).saturating_sub(PAGE_NODES),
    }
}

fn below(node: &Node) -> impl Iterator<Item = crate::scene::Slot> {
    node.children().iter().map(|link| link.child).chain(node.uses).chain(node.back)
}

/// Each node that exists, and whether it lacks a parent that does.
fn nodes(frame: &Frame) -> impl Iterator<Item = (&Node, bool)> {
    let existing = || frame.nodes.iter().filter(|(_, node)| node.exists());
    let mut is_root = vec![true; frame.nodes.slot_count()];
    for link in existing().flat_map(|(_, node)| node.children()) {
        is_root[link.child.index()] = false;
    }
    existing().map(move |(slot, node)| (node, is_root[slot.index()]))
}
