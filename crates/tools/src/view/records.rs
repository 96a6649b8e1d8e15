//! One frame's records, a page at a time.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::protocol::NodeName;
use vpxm_wire::scene::FrameNumber;

use super::index::SharedIndex;
use crate::inspect::{Description, Detail, nodes_named};

const PAGE_RECORDS: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RecordQuery {
    page: usize,
    /// Asks instead for whichever frame and page hold the record here.
    offset: Option<ByteOffset>,
}

#[derive(Serialize)]
pub struct RecordPage {
    frame: u64,
    page: usize,
    pages: usize,
    total: usize,
    records: Vec<ListedRecord>,
}

#[derive(Serialize)]
struct ListedRecord {
    #[serde(flatten)]
    description: Description,
    nodes: Vec<NodeName>,
}

pub fn page(index: &SharedIndex, frame: u64, query: RecordQuery) -> Result<RecordPage> {
    let (frame, page) = match query.offset {
        Some(offset) => locate(index, offset)?,
        None => (frame, query.page),
    };
    let start = index.lock().before_frame(frame)?;
    let mut player = start.player()?;
    while player.frame_count() < frame && player.advance()?.is_some() {}
    let (profile, mut records, mut total) = (player.profile().clone(), Vec::new(), 0);
    player.advance_watching(|record, decoded| {
        if total / PAGE_RECORDS == page {
            let frame = FrameNumber(frame);
            let description = Description::new(&profile, record, decoded, frame, Detail::Brief);
            let nodes = decoded.commands().flat_map(nodes_named).collect();
            records.push(ListedRecord { description, nodes });
        }
        total += 1;
    })?;
    Ok(RecordPage { frame, page, pages: total.div_ceil(PAGE_RECORDS), total, records })
}

fn locate(index: &SharedIndex, offset: ByteOffset) -> Result<(u64, usize)> {
    let start = index.lock().before_byte(offset)?;
    let mut player = start.player()?;
    loop {
        let mut before = 0;
        let commit =
            player.advance_watching(|record, _| before += usize::from(record.offset < offset))?;
        if commit.with_context(|| format!("no frame holds byte {offset}"))? >= offset {
            return Ok((player.frame_count() - 1, before / PAGE_RECORDS));
        }
    }
}
