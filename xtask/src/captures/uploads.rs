//! One small capture for each rule of records and uploads. Each comment says what a right picture shows.

use anyhow::Result;
use vpxm_wire::capture::{Action, write_record};
use vpxm_wire::protocol::{Fields, NodeName, Role};

use super::Generator;
use super::board::*;

pub const ALL: &[(&str, Generator)] = &[
    ("any-order", any_order),
    ("packets", packets),
    ("second-create", second_create),
    ("unaligned-and-unknown", unaligned_and_unknown),
    ("upload-takes-effect-whole", upload_takes_effect_whole),
    ("vertex-headers", vertex_headers),
];

const SET_GEOM_VERTS: Action = Action(23);
const ONE: u32 = 1f32.to_bits();

/// The 9-word header, for three floats a vertex.
fn long_header(geometry: NodeName, count: u32, packets: u32) -> [u32; 9] {
    [geometry.0, 0, count, 3, packets, 1, 5, count, ONE]
}

/// A shape of one polygon, whose vertices are yet to come.
fn awaiting_vertices(board: &mut Board, colour: Colour, corners: u32) -> Result<NodeName> {
    let geometry = board.empty_shape(colour)?.geometry;
    board.encoder.polygons(geometry, corners, &Vec::from_iter(0..corners))?;
    Ok(geometry)
}

fn send<'a>(board: &mut Board, records: impl IntoIterator<Item = &'a [u32]>) -> Result<()> {
    Ok(records.into_iter().try_for_each(|words| board.encoder.record(SET_GEOM_VERTS, words))?)
}

fn words(points: &[[f32; 3]]) -> &[u32] {
    bytemuck::cast_slice(points)
}

/// A green square, sent backwards and with no `create`: the link, polygons, vertices, then flushes.
fn any_order() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    let [material, group, geometry] = [u32::MAX, 0x8000_0000, 77].map(NodeName);
    board.encoder.attach(group, geometry)?;
    board.encoder.polygons(geometry, 4, &[0, 1, 2, 3])?;
    board.encoder.vertices(geometry, 3, square(0.0, 0.0, 8.0).as_flattened())?;
    board.encoder.flush(group, Role::Geogroup, Fields::geogroup(material), "")?;
    board.paint(material, GREEN)?;
    board.finish()
}

/// Three like cogs, from packets of whole vertices, of split vertices, and with padding.
fn packets() -> Result<Vec<u8>> {
    const CORNERS: u32 = 64;
    let mut board = Board::small()?;
    for (colour, x, packet_words, padding) in
        [(RED, -6.4, 126, 0), (GREEN, 0.0, 50, 0), (BLUE, 6.4, 48, 2)]
    {
        let geometry = awaiting_vertices(&mut board, colour, CORNERS)?;
        let cog = ring(x, 0.0, CORNERS as usize, &[3.0, 3.0, 2.3, 2.3]);
        let packets = words(&cog).chunks(packet_words);
        send(&mut board, [&long_header(geometry, CORNERS, packets.len() as u32)[..]])?;
        for packet in packets {
            send(&mut board, [&[packet, &[0; 2][..padding]].concat()[..]])?;
        }
    }
    board.finish()
}

/// Three squares; then only the blue one, as the others' geometry and geogroup start afresh.
fn second_create() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    let red = board.polygon(RED, &square(-6.0, 0.0, 5.0))?;
    let Shape { group, material, .. } = board.polygon(GREEN, &square(0.0, 0.0, 5.0))?;
    board.polygon(BLUE, &square(6.0, 0.0, 5.0))?;
    board.commit()?;
    board.encoder.create(red.geometry, Role::Geometry)?;
    board.encoder.create(group, Role::Geogroup)?;
    board.encoder.flush(group, Role::Geogroup, Fields::geogroup(material), "")?;
    board.finish()
}

/// A green square whose records follow one of odd length and unknown action, and one with no action.
fn unaligned_and_unknown() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    let (profile, mut bytes) = (board.encoder.profile().clone(), board.encoder.into_inner());
    write_record(&mut bytes, Action(99), b"odd")?;
    bytes.extend(b"VPXM\x02\0\0\0..");
    board.encoder = vpxm_wire::protocol::Encoder::new(profile, bytes);
    board.polygon(GREEN, &square(0.0, 0.0, 8.0))?;
    board.finish()
}

/// On the left; still there while half of its new vertices are missing; then on the right.
fn upload_takes_effect_whole() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    let geometry = board.polygon(GREEN, &square(-4.0, 0.0, 6.0))?.geometry;
    board.commit()?;
    let moved = square(4.0, 0.0, 6.0);
    send(&mut board, [&long_header(geometry, 4, 2), words(&moved[..2])])?;
    board.commit()?;
    send(&mut board, [words(&moved[2..])])?;
    board.finish()
}

/// Three like squares, from the 9-word header, the 8-word one, and vertices of five floats.
fn vertex_headers() -> Result<Vec<u8>> {
    let mut board = Board::small()?;
    let long = awaiting_vertices(&mut board, RED, 4)?;
    send(&mut board, [&long_header(long, 4, 1), words(&square(-6.0, 0.0, 5.0))])?;
    let short = awaiting_vertices(&mut board, GREEN, 4)?;
    send(&mut board, [&[short.0, 4, 3, 1, 1, 5, 4, ONE], words(&square(0.0, 0.0, 5.0))])?;
    let wide = awaiting_vertices(&mut board, BLUE, 4)?;
    let vertices = square(6.0, 0.0, 5.0).map(|[x, y, z]| [x, y, z, 7.0, 7.0]);
    board.encoder.vertices(wide, 5, vertices.as_flattened())?;
    board.finish()
}
