//! The nodes, in a copy-on-write tree: a clone shares all, and a write copies one chunk and the way to it.

use std::ops::Index;
use std::sync::OnceLock;

// The standard `Arc` takes a locked instruction to learn that it is not shared. This one takes a load.
use triomphe::Arc;
use vpxm_base::limits::{self, PastLimit};

use super::layout::{Layout, Outline};
use super::{Node, Posed, Slot};
use crate::capture::ByteOffset;
use crate::protocol::Fields;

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

pub(super) struct Motion<'a> {
    pub matrix: &'a mut [[f32; 3]; 4],
    pub posed: &'a mut Posed,
    pub flushed: &'a mut Option<ByteOffset>,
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

    pub(super) fn add_slot(&mut self) -> Slot {
        let slot = Slot::new(self.slots);
        if let [trunk, branch, chunk, 0] = path_to(slot) {
            self.trunks.resize_with(trunk + 1, Arc::default);
            own(own(&mut self.trunks[trunk])[branch].get_or_insert_default())[chunk] =
                Some(Arc::default());
        }
        self.slots += 1;
        slot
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

    /// Drops the [`Layout`], whatever is changed.
    pub(super) fn edit(&mut self, slot: Slot) -> &mut Node {
        self.drop_layout();
        self.unshared(slot)
    }

    /// Drops the [`Layout`] only if the change bears on it.
    #[inline(always)]
    pub(super) fn update(&mut self, slot: Slot, change: impl FnOnce(&mut Node)) {
        let node = self.unshared(slot);
        let before = Outline::of(node);
        change(node);
        if Outline::of(node) != before {
            self.drop_layout();
        }
    }

    /// The parts of a dcs that change as it moves, none of which a [`Layout`] reads.
    #[inline(always)]
    pub(super) fn motion(&mut self, slot: Slot) -> Option<Motion<'_>> {
        let Node { fields: Fields::Dcs { matrix, .. }, posed, flushed, .. } = self.unshared(slot)
        else {
            return None;
        };
        Some(Motion { matrix, posed, flushed })
    }

    #[inline(always)]
    fn unshared(&mut self, slot: Slot) -> &mut Node {
        let [trunk, branch, chunk, node] = path_to(slot);
        let branch = own(&mut self.trunks[trunk])[branch].as_mut();
        let chunk = branch.and_then(|branch| own(branch)[chunk].as_mut());
        &mut own(chunk.expect("a slot is of this table"))[node]
    }
}

/// [`Arc::make_mut`], with the copying kept out of line.
#[inline(always)]
fn own<T: Clone>(shared: &mut Arc<T>) -> &mut T {
    #[cold]
    #[inline(never)]
    fn copy<T: Clone>(shared: &mut Arc<T>) {
        Arc::make_mut(shared);
    }
    if !shared.is_unique() {
        copy(shared);
    }
    Arc::get_mut(shared).expect("a copy is not shared")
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
        &chunk.expect("a slot is of this table")[node]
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

    #[test]
    fn an_update_drops_the_layout_only_if_it_bears_on_it() {
        use crate::protocol::NodeName;

        let mut table = NodeTable::default();
        let slot = table.add_slot();
        let mut drops = |change: fn(&mut Node)| {
            let shared = table.layout.clone();
            table.update(slot, change);
            !Arc::ptr_eq(&shared, &table.layout)
        };
        assert!(drops(|node| node.fields = Fields::dcs(Fields::IDENTITY)));
        assert!(!drops(|node| (node.fields, node.hidden) = (Fields::dcs([[0.0; 3]; 4]), true)));
        assert!(drops(|node| node.fields = Fields::material([0.0; 3], None)));
        assert!(drops(|node| node.fields = Fields::material([1.0; 3], None)));
        assert!(drops(|node| node.is_dynamic = true));
        assert!(!drops(|node| node.fields = Fields::material([0.5; 3], None)));
        assert!(drops(|node| node.name = NodeName(7)));
    }
}
