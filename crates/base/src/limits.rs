//! The stated limits. Past one of these, input is refused rather than left to exhaust the machine.

pub const RECORD_BYTES: u32 = 16 << 20;
/// A drawing record that is sent in parts.
pub const JOINED_BYTES: u64 = 1 << 30;
/// Vertices, or polygons, in one geometry.
pub const GEOMETRY_ITEMS: u32 = 1 << 24;
pub const NODES: usize = 1 << 20;
pub const VIEWPORT_SIDE: u32 = 8192;
pub const TEXTURE_SIDE: u32 = 4096;
pub const POLYGON_CORNERS: u32 = 4096;
pub const GRAPH_DEPTH: u32 = 256;
/// Paths from a root to a leaf.
pub const GRAPH_PATHS: u64 = 1 << 22;
/// Nodes along all those paths, counting a shared beginning once.
pub const GRAPH_STEPS: u64 = 1 << 25;
/// Links in a scene that has chains of siblings, where a few records can make very many.
pub const CHAINED_LINKS: u64 = 1 << 22;
/// Triangles in one frame, once instances are counted.
pub const FRAME_TRIANGLES: u64 = 1 << 26;
pub const LIGHTS: usize = 256;

/// A quantity that is past its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("{found} {what} is past the limit of {limit}")]
pub struct PastLimit {
    pub what: &'static str,
    pub found: u64,
    pub limit: u64,
}

pub fn check(
    found: impl Into<u64>,
    limit: impl Into<u64>,
    what: &'static str,
) -> Result<(), PastLimit> {
    let (found, limit) = (found.into(), limit.into());
    if found > limit { Err(PastLimit { what, found, limit }) } else { Ok(()) }
}
