//! From bytes to frames: framing, damage, uploads, the scene's rules, and the commands that replay them.

mod cameras;
mod cli;
mod damage;
mod doubts;
mod drawing;
mod grammar;
mod placed;
mod replay;
mod restart;
mod rules;
mod siblings;
mod uploads;

use vpxm::{Capture, Image, Player, Profile};
use vpxm_wire::protocol::DiagnosticKind;

use crate::support::{Builder, PLAIN, render};

/// The colour in the middle of each frame.
fn middles(builder: &Builder) -> Vec<[u8; 3]> {
    builder
        .pictures()
        .iter()
        .map(|picture: &Image| picture.pixel(picture.width() / 2, picture.height() / 2))
        .collect()
}

/// The pictures and the warnings of a capture, under `baked2` with these lines added.
fn replayed(bytes: &[u8], lines: &str) -> (Vec<Image>, Vec<String>) {
    let profile = Profile::parse(&format!("extends = 'baked2'\n{lines}")).unwrap();
    let mut player = Player::with_profile(&Capture::from_bytes(bytes), profile).unwrap();
    let pictures = player.by_ref().map(|frame| render(&frame.unwrap(), &PLAIN)).collect();
    (pictures, player.diagnostics().doubts())
}

/// Most captures here have no camera, which `cameras` tests.
fn diagnostic_kinds(builder: &Builder) -> Vec<(DiagnosticKind, u64)> {
    let mut player = builder.player();
    player.by_ref().for_each(|frame| _ = frame.unwrap());
    player
        .diagnostics()
        .list()
        .into_iter()
        .map(|diagnostic| (diagnostic.kind, diagnostic.count))
        .filter(|(kind, _)| *kind != DiagnosticKind::NoCamera)
        .collect()
}

/// Covers the middle of the view.
const SQUARE: [[f32; 3]; 4] =
    [[-9.0, -9.0, -64.0], [9.0, -9.0, -64.0], [9.0, 9.0, -64.0], [-9.0, 9.0, -64.0]];
const SEEN_RED: [u8; 3] = [255, 0, 0];
const SEEN_GREEN: [u8; 3] = [0, 255, 0];
const SEEN_BLUE: [u8; 3] = [0, 0, 255];
const NOTHING: [u8; 3] = [0; 3];
