//! Why drawing passes a node over.

use std::collections::BTreeSet;

use super::Frame;
use super::node::Slot;
use crate::protocol::{DrawRule, Fields};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Hidden,
    /// A lod that is not its parent's first in range.
    OtherLod,
    /// The rest are for a geogroup that the walk does not come to.
    NotPlaced,
    OutOfReach,
    Detached,
}

impl Frame {
    /// The nodes that are left out, each with all below it, on at least one path. Searches the whole table.
    #[doc(hidden)]
    pub fn skips(&self) -> BTreeSet<(Slot, Skip)> {
        let (mut skips, mut met, rule) = (BTreeSet::new(), BTreeSet::new(), self.rules.draw);
        self.placer().walk(
            self.walk_roots(),
            |visit| met.extend(visit.path.last().copied()),
            |slot, why| _ = skips.insert((slot, why)),
        );
        let mut below: Vec<Slot> = skips.iter().map(|&(slot, _)| slot).collect();
        while let Some(slot) = below.pop() {
            if met.insert(slot) {
                below.extend(self.nodes[slot].children().iter().map(|link| link.child));
            }
        }
        for (slot, node) in self.nodes.iter() {
            let is_group = matches!(node.fields, Fields::Geogroup { .. });
            // A hidden geometry, or what would otherwise be drawn where it lies, is on no walk.
            if node.hidden && (rule != DrawRule::Geogroups || is_group || node.mesh.is_some()) {
                skips.insert((slot, Skip::Hidden));
            }
            let why = match (rule, node.placed_by) {
                (DrawRule::Reached, _) => Skip::OutOfReach,
                (DrawRule::Placed, None) => Skip::NotPlaced,
                (DrawRule::Geogroups, _) | (_, None) => continue,
                (_, Some(_)) => Skip::Detached,
            };
            skips.extend((is_group && !met.contains(&slot)).then_some((slot, why)));
        }
        skips
    }
}
