//! The nodes, in a two-level copy-on-write tree: a clone shares all, and a write copies one chunk.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use super::layout::Layout;
use super::{Node, Slot};
use crate::limits::PastLimit;
use crate::protocol::DrawRule;

const CHUNK_NODES: usize = 16;
const SHELF_CHUNKS: usize = 64;

type Chunk = [Node; CHUNK_NODES];
type Shelf = Vec<Arc<Chunk>>;

#[derive(Clone, Default)]
pub struct NodeTable {
    shelves: Vec<Arc<Shelf>>,
    slots: usize,
    /// Shared with the clones that have the same shape.
    layout: Arc<OnceLock<Result<Layout, PastLimit>>>,
}

impl NodeTable {
    /// One more than the highest slot's index.
    pub fn slot_count(&self) -> usize {
        self.slots
    }

    /// Every slot, including those for which [`Node::exists`] is false.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Slot, &Node)> {
        let nodes =
            self.shelves.iter().flat_map(|shelf| shelf.iter()).flat_map(|chunk| chunk.iter());
        nodes.take(self.slots).enumerate().map(|(index, node)| (Slot(index as u32), node))
    }

    pub(super) fn add_slot(&mut self) -> Slot {
        if self.slots.is_multiple_of(CHUNK_NODES * SHELF_CHUNKS) {
            self.shelves.push(Arc::default());
        }
        if self.slots.is_multiple_of(CHUNK_NODES) {
            Arc::make_mut(&mut self.shelves[self.slots / (CHUNK_NODES * SHELF_CHUNKS)])
                .push(Arc::default());
        }
        self.slots += 1;
        Slot(self.slots as u32 - 1)
    }

    /// Worked out by the first thread to ask. A scene has one rule for all of its frames.
    pub(super) fn layout(&self, rule: DrawRule) -> Result<&Layout, PastLimit> {
        self.layout.get_or_init(|| Layout::new(self, rule)).as_ref().map_err(|&why| why)
    }

    pub(super) fn edit(&mut self, slot: Slot) -> &mut Node {
        match Arc::get_mut(&mut self.layout) {
            Some(layout) => drop(layout.take()),
            None => self.layout = Arc::default(),
        }
        self.edit_values(slot)
    }

    /// For a change that no [`Layout`] can tell: not to a node's links, its role, the kind of its fields,
    /// when it was made and first flushed, the colour of a material that is not animated, or a mesh
    /// that has not been resent.
    pub(super) fn edit_values(&mut self, slot: Slot) -> &mut Node {
        let chunk = slot.index() / CHUNK_NODES;
        let shelf = Arc::make_mut(&mut self.shelves[chunk / SHELF_CHUNKS]);
        &mut Arc::make_mut(&mut shelf[chunk % SHELF_CHUNKS])[slot.index() % CHUNK_NODES]
    }
}

impl Index<Slot> for NodeTable {
    type Output = Node;

    #[inline]
    fn index(&self, slot: Slot) -> &Node {
        let chunk = slot.index() / CHUNK_NODES;
        &self.shelves[chunk / SHELF_CHUNKS][chunk % SHELF_CHUNKS][slot.index() % CHUNK_NODES]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_copies_one_chunk_and_shares_the_rest() {
        let mut table = NodeTable::default();
        let slots: Vec<_> = (0..5000).map(|_| table.add_slot()).collect();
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
