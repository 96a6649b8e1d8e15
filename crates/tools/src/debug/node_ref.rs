//! Naming nodes, and finding the draws that they have a part in.

use std::convert::Infallible;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use vpxm_wire::protocol::NodeName;
use vpxm_wire::scene::{DrawSource, Frame, Node, Slot};

/// A node's name, in decimal or as `0x` hex, or a label that any number of nodes may have.
/// A label may come after those of the nodes above it, as in `mech 2/left arm`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[serde(untagged)]
pub enum NodeRef {
    Name(NodeName),
    #[display("{_0:?}")]
    Label(String),
}

impl NodeRef {
    pub fn matches(&self, node: &Node) -> bool {
        match self {
            Self::Name(name) => node.name == *name,
            Self::Label(label) => node.label.as_deref() == Some(label),
        }
    }

    /// The frame's nodes that this refers to.
    pub fn find<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = Slot> + 'a {
        let nodes = frame.nodes.iter().filter(|(_, node)| node.exists());
        let wanted =
            nodes.filter(|&(slot, node)| self.matches(node) || self.is_path_of(frame, slot));
        wanted.map(|(slot, _)| slot)
    }

    fn is_path_of(&self, frame: &Frame, slot: Slot) -> bool {
        let (Self::Label(path), Some(label)) = (self, &frame.nodes[slot].label) else {
            return false;
        };
        let ends_in_it = |whole| format!("/{whole}").ends_with(&format!("/{path}"));
        path.ends_with(&**label) && frame.label_path(slot).is_some_and(ends_in_it)
    }
}

impl FromStr for NodeRef {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let text = text.trim();
        let number = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => text.parse(),
        };
        Ok(number.map_or_else(|_| Self::Label(text.into()), |name| Self::Name(NodeName(name))))
    }
}

/// By slot: whether a node is one of `start`, or can be reached from one by `next`.
pub(crate) fn reach<I: IntoIterator<Item = Slot>>(
    frame: &Frame,
    start: impl IntoIterator<Item = Slot>,
    next: impl Fn(Slot) -> I,
) -> Vec<bool> {
    let mut reached = vec![false; frame.nodes.slot_count()];
    let mut waiting = Vec::from_iter(start);
    while let Some(slot) = waiting.pop() {
        if !std::mem::replace(&mut reached[slot.index()], true) {
            waiting.extend(next(slot));
        }
    }
    reached
}

pub(crate) fn children(frame: &Frame, slot: Slot) -> impl Iterator<Item = Slot> {
    frame.nodes[slot].children().iter().map(|link| link.child)
}

/// A material, its texture, and the texture's bitmap.
pub(crate) fn paint_chain(frame: &Frame, material: Option<Slot>) -> impl Iterator<Item = Slot> {
    std::iter::successors(material, |&slot| frame.nodes[slot].uses).take(3)
}

/// For each draw: whether one of `nodes` lies on its path, is its geometry, or paints it.
pub(crate) fn draws_involving(frame: &Frame, sources: &[DrawSource], nodes: &[Slot]) -> Vec<bool> {
    let named = reach(frame, nodes.iter().copied(), |_| []);
    let below = reach(frame, nodes.iter().copied(), |slot| children(frame, slot));
    let involves = |(source, path): (&DrawSource, Vec<Slot>)| {
        let mut parts = path.into_iter().chain([source.geometry]);
        // A geogroup that is drawn where it lies has no path, but it may still have ancestors.
        (source.visit.is_none() && below[source.geogroup.index()])
            || parts.any(|slot| named[slot.index()])
            || paint_chain(frame, source.material).any(|slot| named[slot.index()])
    };
    sources.iter().zip(frame.paths(sources)).map(involves).collect()
}
