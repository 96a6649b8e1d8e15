//! Keeps the list of roots up to date, so that no frame has to search the table for them.
//!
//! Each node counts its parents by their [`Reach`]. A change spreads downwards only while it alters a node's own.

use super::{Graph, Reach};
use crate::protocol::{DrawRule, Fields, Role};
use crate::scene::Slot;

impl Graph {
    /// Call this when a node's role, the kind of its fields or its `hidden` flag changes.
    #[inline]
    pub fn mark_dirty(&mut self, slot: Slot) {
        self.revision += 1;
        if !std::mem::replace(&mut self.adjacent[slot.index()].is_dirty, true) {
            self.dirty.push_back(slot);
        }
    }

    /// The lists of children must hold no dead links.
    pub(super) fn update_roots(&mut self) {
        while let Some(slot) = self.dirty.pop_front() {
            let (node, adjacent) = (&self.nodes[slot], &mut self.adjacent[slot.index()]);
            adjacent.is_dirty = false;
            let [unplaced, hidden, placed] = adjacent.parent_counts.map(|count| count > 0);
            adjacent.has_had_parent |= placed;
            let is_dcs = node.role == Some(Role::Dcs);
            let reach = match () {
                _ if is_dcs || placed => Reach::Placed,
                _ if node.hidden || (hidden && !unplaced) => Reach::Hidden,
                _ => Reach::Unplaced,
            };
            let is_root = match (self.rule, &node.fields) {
                (_, Fields::View(_)) => true,
                (DrawRule::Reached, _) => false,
                (DrawRule::Geogroups, Fields::Geogroup { .. } | Fields::Light(_)) => !node.hidden,
                (DrawRule::Geogroups, _) => false,
                (DrawRule::PlacedAndUnplaced, Fields::Geogroup { .. }) | (_, Fields::Light(_)) => {
                    reach == Reach::Unplaced
                }
                _ => is_dcs && !placed && (unplaced || !adjacent.has_had_parent),
            };
            self.set_reach(slot, reach);
            self.set_root(slot, is_root);
            let is_placed = |parent: &Slot| self.adjacent[parent.index()].reach == Reach::Placed;
            let placed_by = if placed { self.parents(slot).find(is_placed) } else { None };
            let is_shared = self.adjacent[slot.index()].parent_count() > 1;
            if (self.nodes[slot].placed_by, self.nodes[slot].is_shared) != (placed_by, is_shared) {
                self.nodes
                    .update(slot, |node| (node.placed_by, node.is_shared) = (placed_by, is_shared));
            }
        }
    }

    fn set_reach(&mut self, slot: Slot, new: Reach) {
        let old = std::mem::replace(&mut self.adjacent[slot.index()].reach, new);
        if old != new {
            for index in 0..self.nodes[slot].children().len() {
                let child = self.nodes[slot].children()[index].child;
                let counts = &mut self.adjacent[child.index()].parent_counts;
                counts[old as usize] -= 1;
                counts[new as usize] += 1;
                self.mark_dirty(child);
            }
        }
    }

    fn set_root(&mut self, slot: Slot, is_root: bool) {
        match (self.adjacent[slot.index()].root_index, is_root) {
            (None, true) => {
                let roots = self.nodes.edit_roots();
                self.adjacent[slot.index()].root_index = Some(roots.len() as u32);
                roots.push(slot);
            }
            (Some(index), false) => {
                let roots = self.nodes.edit_roots();
                self.adjacent[roots[roots.len() - 1].index()].root_index = Some(index);
                self.adjacent[slot.index()].root_index = None;
                roots.swap_remove(index as usize);
            }
            _ => {}
        }
    }
}
