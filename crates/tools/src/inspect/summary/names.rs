//! Every node name in a capture: which appear, and which are only ever referred to.

use foldhash::HashMap;
use serde::Serialize;
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::{Command, NodeName, NodeType};

use crate::inspect::nodes_named;

const MAX_LISTED: usize = 100;

#[derive(Clone, Debug, Default, Serialize)]
pub struct MissingNodes {
    pub count: usize,
    /// The earliest of them.
    pub first: Vec<MissingNode>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct MissingNode {
    pub name: NodeName,
    /// The first record that refers to it.
    pub offset: ByteOffset,
}

#[derive(Clone, Copy)]
enum Standing {
    ReferredTo(ByteOffset),
    Appeared(Option<NodeType>),
}

#[derive(Default)]
pub(super) struct Names(HashMap<NodeName, Standing>);

impl Names {
    #[inline]
    pub fn add(&mut self, offset: ByteOffset, command: &Command<'_>) {
        match command {
            Command::UploadData { .. } | Command::Commit | Command::Ignored => {}
            Command::Create { node, kind } => self.appear(*node, Some(*kind)),
            Command::UploadHeader(header) => self.appear(header.node, None),
            Command::Refused { node, .. } => self.appear(*node, None),
            Command::Flush(flush) => {
                self.appear(flush.node, Some(flush.kind));
                self.refer(&nodes_named(command)[1..], offset);
            }
            _ => self.refer(&nodes_named(command), offset),
        }
    }

    fn appear(&mut self, name: NodeName, kind: Option<NodeType>) {
        match self.0.get_mut(&name) {
            Some(Standing::Appeared(old)) => *old = kind.or(*old),
            _ => _ = self.0.insert(name, Standing::Appeared(kind)),
        }
    }

    fn refer(&mut self, names: &[NodeName], offset: ByteOffset) {
        for &name in names {
            self.0.entry(name).or_insert(Standing::ReferredTo(offset));
        }
    }

    /// `None` if no node ever has this name; `Some(None)` if one does, but without a type.
    pub fn kind(&self, name: NodeName) -> Option<Option<NodeType>> {
        match *self.0.get(&name)? {
            Standing::Appeared(kind) => Some(kind),
            Standing::ReferredTo(_) => None,
        }
    }

    /// The last type of each name, in no order.
    pub fn kinds(&self) -> impl Iterator<Item = NodeType> {
        self.0.keys().filter_map(|&name| self.kind(name)?)
    }

    pub fn missing(&self) -> MissingNodes {
        let missing = self.0.iter().filter_map(|(&name, &standing)| match standing {
            Standing::ReferredTo(offset) => Some(MissingNode { name, offset }),
            Standing::Appeared(_) => None,
        });
        let mut first: Vec<_> = missing.collect();
        first.sort_by_key(|node| (node.offset, node.name));
        let count = first.len();
        first.truncate(MAX_LISTED);
        MissingNodes { count, first }
    }
}
