//! The records that the decoder keeps, for a profile whose fields lie in other records than their own.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;

use crate::capture::Payload;
use crate::protocol::{NodeName, Subject};

/// One of a node's records: its latest flush, or the header of its latest upload of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordKind {
    Flush,
    Vertices,
    Polygons,
    Texels,
}

#[derive(Clone, Default)]
pub struct KeptRecords {
    nodes: HashMap<NodeName, KeptNode>,
    /// Each node whose records are read, with a node whose flush reads them.
    readers: BTreeSet<(NodeName, NodeName)>,
}

#[derive(Clone, Default)]
struct KeptNode {
    is_created: bool,
    records: [Option<(Subject, Arc<[u8]>)>; 4],
    /// The nodes whose records its flush reads.
    sources: Vec<NodeName>,
}

impl KeptRecords {
    pub fn get(&self, node: NodeName, kind: RecordKind) -> Option<(Subject, Payload<'_>)> {
        let (subject, bytes) = self.nodes.get(&node)?.records[kind as usize].as_ref()?;
        Some((*subject, Payload(bytes)))
    }

    /// Returns whether the record differs from the one that it replaces.
    pub fn keep(
        &mut self,
        node: NodeName,
        kind: RecordKind,
        subject: Subject,
        payload: Payload<'_>,
    ) -> bool {
        let record = &mut self.nodes.entry(node).or_default().records[kind as usize];
        let differs = record.as_ref().is_none_or(|(_, bytes)| **bytes != *payload.0);
        if differs {
            *record = Some((subject, payload.0.into()));
        }
        differs
    }

    /// A second create starts the node afresh, as it does in the scene. Returns whether this one did.
    pub fn create(&mut self, node: NodeName) -> bool {
        let is_second =
            self.nodes.get(&node).is_some_and(|kept| kept.is_created) && self.delete(node);
        self.nodes.entry(node).or_default().is_created = true;
        is_second
    }

    /// Returns whether there was such a node.
    pub fn delete(&mut self, node: NodeName) -> bool {
        self.set_sources(node, &[]);
        self.nodes.remove(&node).is_some()
    }

    /// Notes whose records a node's flush reads.
    pub fn set_sources(&mut self, node: NodeName, sources: &[NodeName]) {
        let Some(kept) = self.nodes.get_mut(&node) else { return };
        let mut sources = sources.to_vec();
        sources.dedup();
        for source in std::mem::replace(&mut kept.sources, sources) {
            self.readers.remove(&(source, node));
        }
        self.readers.extend(kept.sources.iter().map(|&source| (source, node)));
    }

    /// The nodes whose flushes read a record of this one.
    pub fn readers(&self, source: NodeName) -> Vec<NodeName> {
        let pairs = self.readers.range((source, NodeName(0))..=(source, NodeName(u32::MAX)));
        pairs.map(|&(_, reader)| reader).collect()
    }
}
