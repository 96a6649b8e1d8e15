//! Records of our own, which other readers pass over as an unknown action.

use super::DrawingKind;
use crate::capture::{Action, Payload};

/// Reads `vpxm` in a hex dump, and is far from any number that the board uses.
pub const NOTE_ACTION: Action = Action(u32::from_le_bytes(*b"vpxm"));

/// Marks a capture as generated: no board sent it.
pub const GENERATED_INIT: &str = "/generator~vpxm";
/// The init argument by which a capture asks for the `baked1` profile.
pub const BAKED1_INIT: &str = "/profile~baked1";

/// The same for `baked2`.
pub const BAKED2_INIT: &str = "/profile~baked2";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note<'a> {
    /// The TOML of the profile that the capture is to be read with.
    Profile(&'a [u8]),
    /// The number that the next commit had in the capture that this one was trimmed from.
    SourceFrame(u32),
    /// Text for people.
    Remark(&'a [u8]),
    /// From here on, what is past a limit is skipped, as `--keep-going` did when this was trimmed.
    SkipOversized,
    /// What a decoder says to draw, and its body.
    Drawing(DrawingKind, &'a [u8]),
}

impl<'a> Note<'a> {
    pub fn decode(payload: Payload<'a>) -> Option<Self> {
        match payload.word(0)? {
            1 => Some(Self::Profile(payload.text(1))),
            2 => payload.word(1).map(Self::SourceFrame),
            3 => Some(Self::Remark(payload.text(1))),
            4 => Some(Self::SkipOversized),
            kind => Some(Self::Drawing(DrawingKind::numbered(kind)?, &payload.0[4..])),
        }
    }

    /// The payload of a [`NOTE_ACTION`] record. Text is padded so that later records stay aligned.
    pub fn encode(self) -> Vec<u8> {
        let (kind, body): (u32, &[u8]) = match self {
            Self::Profile(text) => (1, text),
            Self::SourceFrame(number) => (2, &number.to_le_bytes()),
            Self::Remark(text) => (3, text),
            Self::SkipOversized => (4, &[]),
            Self::Drawing(kind, body) => return [&(kind as u32).to_le_bytes(), body].concat(),
        };
        let mut payload = [&kind.to_le_bytes(), body].concat();
        payload.resize(payload.len().next_multiple_of(4), 0);
        payload
    }
}
