//! The nodes, in a copy-on-write tree: a clone shares all, and a write copies one chunk and the way to it.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use vpxm_base::limits::{self, PastLimit};

use super::layout::Layout;
use super::{Node, Slot};

const CHUNK_NODES: usize = 16;
/// With three levels, the most nodes that a scene may have take 64 trunks.
const FAN_OUT: usize = 32;
const BRANCH_NODES: usize = CHUNK_NODES * FAN_OUT;
const TRUNK_NODES: usize = BRANCH_NODES * FAN_OUT;

type Chunk = [Node; CHUNK_NODES];
type Branch = [Option<Arc<Chunk>>; FAN_OUT];
type Trunk = [Option<Arc<Branch>>; FAN_OUT];

#[derive(Clone, Default)]
pub struct NodeTable {
    trunks: Vec<Arc<Trunk>>,
    slots: usize,
    /// The views, and the other nodes from which drawing starts, in no order.
    roots: Arc<Vec<Slot>>,
    /// Shared with the clones that have the same shape.
    pub(super) layout: Arc<OnceLock<Result<Layout, PastLimit>>>,
}

impl NodeTable {
    /// One more than the highest slot's index.
    pub fn slot_count(&self) -> usize {
        self.slots
    }

    /// Every slot, including those for which [`Node::exists`] is false.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Node)> {
        (0..self.slots).map(Slot::new).map(|slot| (slot, &self[slot]))
    }

    /// A node and those that place it, up to one past the limit of depth. Of several parents, the latest counts.
    pub fn upwards(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let all = std::iter::successors(Some(slot), |&slot| self[slot].placed_by);
        all.take(limits::GRAPH_DEPTH as usize + 1)
    }

    /// The slot must be edited before it is read.
    pub(super) fn add_slot(&mut self) -> Slot {
        if self.slots.is_multiple_of(TRUNK_NODES) {
            self.trunks.push(Arc::default());
        }
        self.slots += 1;
        Slot::new(self.slots - 1)
    }

    pub(super) fn roots(&self) -> &[Slot] {
        &self.roots
    }

    pub(super) fn edit_roots(&mut self) -> &mut Vec<Slot> {
        self.drop_layout();
        Arc::make_mut(&mut self.roots)
    }

    fn drop_layout(&mut self) {
        match Arc::get_mut(&mut self.layout) {
            Some(layout) => drop(layout.take()),
            None => self.layout = Arc::default(),
        }
    }

    pub(super) fn edit(&mut self, slot: Slot) -> &mut Node {
        self.drop_layout();
        self.edit_values(slot)
    }

    /// For a change to a node's mesh or material. The first that `replaces` one makes the node dynamic.
    pub(super) fn edit_content(&mut self, slot: Slot, replaces: bool) -> &mut Node {
        let node = if self[slot].is_dynamic { self.edit_values(slot) } else { self.edit(slot) };
        node.is_dynamic |= replaces;
        node
    }

    /// For a change that leaves the [`Layout`] valid. It must not change a node's links, its role, the kind
    /// of its fields, its drawing order, its mesh or material, or whether a geometry is hidden.
    pub(super) fn edit_values(&mut self, slot: Slot) -> &mut Node {
        let [trunk, branch, chunk, node] = path_to(slot);
        let trunk = Arc::make_mut(&mut self.trunks[trunk]);
        let branch = Arc::make_mut(trunk[branch].get_or_insert_default());
        &mut Arc::make_mut(branch[chunk].get_or_insert_default())[node]
    }
}

#[inline]
fn path_to(slot: Slot) -> [usize; 4] {
    let index = slot.index();
    [
        index / TRUNK_NODES,
        index / BRANCH_NODES % FAN_OUT,
        index / CHUNK_NODES % FAN_OUT,
        index % CHUNK_NODES,
    ]
}

impl Index<Slot> for NodeTable {
    type Output = Node;

    #[inline]
    fn index(&self, slot: Slot) -> &Node {
        let [trunk, branch, chunk, node] = path_to(slot);
        let chunk = self.trunks[trunk][branch].as_ref().and_then(|branch| branch[chunk].as_ref());
        &chunk.expect("a slot is edited when it is added")[node]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_copies_one_chunk_and_shares_the_rest() {
        let mut table = NodeTable::default();
        let slots: Vec<_> = (0..5000).map(|_| table.add_slot()).collect();
        slots.iter().for_each(|&slot| _ = table.edit(slot));
        let snapshot = table.clone();
        table.edit(slots[1234]).name.0 = 7;
        let copied =
            slots.iter().filter(|&&slot| !std::ptr::eq(&table[slot], &snapshot[slot])).count();
        assert_eq!(
            (copied, snapshot[slots[1234]].name.0, table[slots[1234]].name.0),
            (CHUNK_NODES, 0, 7)
        );
    }
}
