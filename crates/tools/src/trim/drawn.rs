//! The uploads that the chosen frames draw with, for the smaller scopes.

use foldhash::HashSet;
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::NodeName;
use vpxm_wire::scene::{DrawList, Frame};

use super::scope::Scope;
use crate::debug::footprint;
use crate::debug::node_ref::paint_chain;

#[derive(Default)]
pub struct DrawnUploads {
    pub headers: HashSet<ByteOffset>,
    nodes: HashSet<NodeName>,
}

/// One node's uploads in one frame.
pub struct Use {
    node: NodeName,
    headers: [Option<ByteOffset>; 3],
    /// Otherwise it is needed only to replace an older upload in the output, which might show.
    may_show: bool,
}

impl Use {
    /// One frame's share, which can be worked out on any thread.
    pub fn all_in(frame: &Frame, list: &DrawList<'_>, scope: Scope) -> Vec<Self> {
        if scope == Scope::Evidence {
            return Vec::new();
        }
        let mut may_show = vec![None; frame.nodes.slot_count()];
        for (draw, source) in list.sources.iter().enumerate() {
            let shows = scope != Scope::InView || footprint::outside(&list.scene, draw).is_none();
            for slot in paint_chain(frame, source.material).chain([source.geometry]) {
                *may_show[slot.index()].get_or_insert(false) |= shows;
            }
        }
        let uses = frame.nodes.iter().filter_map(|(slot, node)| {
            let is_emptied = node.mesh().is_some_and(|mesh| mesh.max_triangles() == 0);
            let may_show = may_show[slot.index()].or(is_emptied.then_some(false))?;
            Some(Self { node: node.name, headers: node.uploads.as_ref()?.offsets(), may_show })
        });
        uses.collect()
    }
}

impl DrawnUploads {
    /// Frames must come in order.
    pub fn add(&mut self, frame: Vec<Use>) {
        for Use { node, headers, may_show } in frame {
            if may_show || self.nodes.contains(&node) {
                self.nodes.insert(node);
                self.headers.extend(headers.into_iter().flatten());
            }
        }
    }
}
