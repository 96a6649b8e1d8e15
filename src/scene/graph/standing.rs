//! Keeps the list of roots up to date, so that no frame has to search the table for them.
//!
//! Each node counts its parents by their standing. A change spreads downwards only as far as it alters one.

use super::{Graph, Standing};
use crate::protocol::{DrawRule, Fields, Role};
use crate::scene::Slot;

impl Graph {
    /// Call this when a node's role, the kind of its fields or its `hidden` flag changes.
    #[inline]
    pub fn rerank(&mut self, slot: Slot) {
        self.revision += 1;
        if !std::mem::replace(&mut self.ties[slot.index()].is_unranked, true) {
            self.unranked.push_back(slot);
        }
    }

    /// The lists of children must hold no dead links.
    pub(super) fn rank(&mut self) {
        while let Some(slot) = self.unranked.pop_front() {
            let (node, ties) = (&self.nodes[slot], &mut self.ties[slot.index()]);
            ties.is_unranked = false;
            let [loose, off, placed] = ties.parent_counts.map(|count| count > 0);
            let is_dcs = node.role == Some(Role::Dcs);
            let standing = match () {
                _ if is_dcs || placed => Standing::Placed,
                _ if node.hidden || (off && !loose) => Standing::Off,
                _ => Standing::Loose,
            };
            let is_root = match (self.rule, &node.fields) {
                (_, Fields::View(_)) => true,
                (DrawRule::Reached, _) => false,
                (DrawRule::Geogroups, Fields::Geogroup { .. } | Fields::Light(_)) => !node.hidden,
                (DrawRule::Geogroups, _) => false,
                (DrawRule::PlacedAndUnplaced, Fields::Geogroup { .. }) | (_, Fields::Light(_)) => {
                    standing == Standing::Loose
                }
                _ => is_dcs && !placed && (loose || !ties.has_had_parent),
            };
            self.set_standing(slot, standing);
            self.set_root(slot, is_root);
            let is_placed = |parent: &Slot| self.ties[parent.index()].standing == Standing::Placed;
            let placed_by = if placed { self.parents(slot).find(is_placed) } else { None };
            let is_shared = self.ties[slot.index()].parent_count() > 1;
            if (self.nodes[slot].placed_by, self.nodes[slot].is_shared) != (placed_by, is_shared) {
                let node = self.nodes.edit_values(slot);
                (node.placed_by, node.is_shared) = (placed_by, is_shared);
            }
        }
    }

    fn set_standing(&mut self, slot: Slot, new: Standing) {
        let old = std::mem::replace(&mut self.ties[slot.index()].standing, new);
        if old != new {
            for index in 0..self.nodes[slot].children().len() {
                let child = self.nodes[slot].children()[index].child;
                let counts = &mut self.ties[child.index()].parent_counts;
                counts[old as usize] -= 1;
                counts[new as usize] += 1;
                self.rerank(child);
            }
        }
    }

    fn set_root(&mut self, slot: Slot, is_root: bool) {
        match (self.ties[slot.index()].root_index, is_root) {
            (None, true) => {
                let roots = self.nodes.edit_roots();
                self.ties[slot.index()].root_index = Some(roots.len() as u32);
                roots.push(slot);
            }
            (Some(index), false) => {
                let roots = self.nodes.edit_roots();
                self.ties[roots[roots.len() - 1].index()].root_index = Some(index);
                self.ties[slot.index()].root_index = None;
                roots.swap_remove(index as usize);
            }
            _ => {}
        }
    }
}
