//! The records that the decoder keeps, for a profile whose fields lie in other records than their own.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;

use crate::capture::{ByteOffset, Payload, Record};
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
    /// The nodes whose records have changed while others read them.
    changed: BTreeSet<NodeName>,
}

#[derive(Clone, Default)]
struct KeptNode {
    is_created: bool,
    records: [Option<KeptRecord>; 4],
    /// The nodes whose records its flush reads.
    sources: Vec<NodeName>,
}

#[derive(Clone)]
pub struct KeptRecord {
    pub subject: Subject,
    pub offset: ByteOffset,
    bytes: Arc<[u8]>,
}

impl KeptRecord {
    pub fn payload(&self) -> Payload<'_> {
        Payload(&self.bytes)
    }
}

impl KeptRecords {
    pub fn get(&self, node: NodeName, kind: RecordKind) -> Option<&KeptRecord> {
        self.nodes.get(&node)?.records[kind as usize].as_ref()
    }

    pub fn keep(&mut self, node: NodeName, kind: RecordKind, subject: Subject, record: Record<'_>) {
        let Record { offset, payload: Payload(bytes), .. } = record;
        match &mut self.nodes.entry(node).or_default().records[kind as usize] {
            Some(kept) if *kept.bytes == *bytes => kept.offset = offset,
            kept => {
                *kept = Some(KeptRecord { subject, offset, bytes: bytes.into() });
                self.note_change(node);
            }
        }
    }

    /// A second create starts the node afresh, as it does in the scene.
    pub fn create(&mut self, node: NodeName) {
        if self.nodes.get(&node).is_some_and(|kept| kept.is_created) {
            self.delete(node);
        }
        self.nodes.entry(node).or_default().is_created = true;
    }

    pub fn delete(&mut self, node: NodeName) {
        self.set_sources(node, &[]);
        self.nodes.remove(&node);
        self.note_change(node);
    }

    pub fn forget_before(&mut self, init: ByteOffset) {
        let is_older = |kept: &KeptNode| kept.records.iter().flatten().all(|it| it.offset < init);
        let older: Vec<_> = self.nodes.iter().filter(|it| is_older(it.1)).map(|it| *it.0).collect();
        older.into_iter().for_each(|node| self.delete(node));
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

    /// The nodes whose flushes read a record that has changed since the last call.
    pub fn take_stale_readers(&mut self) -> BTreeSet<NodeName> {
        let changed = std::mem::take(&mut self.changed);
        changed.into_iter().flat_map(|source| self.readers_of(source)).collect()
    }

    fn note_change(&mut self, node: NodeName) {
        if self.readers_of(node).next().is_some() {
            self.changed.insert(node);
        }
    }

    fn readers_of(&self, source: NodeName) -> impl Iterator<Item = NodeName> {
        let pairs = self.readers.range((source, NodeName(0))..=(source, NodeName(u32::MAX)));
        pairs.map(|&(_, reader)| reader)
    }
}
