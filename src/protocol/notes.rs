//! Records of our own, which other readers pass over as an unknown action.

use anyhow::{Context, Result};

use super::{Command, Decoder, Diagnostics, Profile};
use crate::capture::{Action, Capture, Payload};

/// Reads `vpxm` in a hex dump, and is far from any number that the board uses.
pub const NOTE_ACTION: Action = Action(u32::from_le_bytes(*b"vpxm"));

/// Marks a capture as generated: no board sent it.
pub const GENERATED_INIT: &str = "/generator~vpxm";
/// The init argument by which a capture asks for the `baked1` profile.
pub const BAKED1_INIT: &str = "/profile~baked1";

/// The same for `baked2`.
pub const BAKED2_INIT: &str = "/profile~baked2";

/// A capture names its profile within this many records of its start.
const OPENING_RECORDS: usize = 8;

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
}

impl<'a> Note<'a> {
    pub(super) fn decode(payload: Payload<'a>) -> Option<Self> {
        match payload.word(0)? {
            1 => Some(Self::Profile(payload.text(1))),
            2 => payload.word(1).map(Self::SourceFrame),
            3 => Some(Self::Remark(payload.text(1))),
            4 => Some(Self::SkipOversized),
            _ => None,
        }
    }

    /// The payload of a [`NOTE_ACTION`] record. Text is padded so that later records stay aligned.
    pub fn encode(self) -> Vec<u8> {
        let (kind, body): (u32, &[u8]) = match self {
            Self::Profile(text) => (1, text),
            Self::SourceFrame(number) => (2, &number.to_le_bytes()),
            Self::Remark(text) => (3, text),
            Self::SkipOversized => (4, &[]),
        };
        let mut payload = [&kind.to_le_bytes(), body].concat();
        payload.resize(payload.len().next_multiple_of(4), 0);
        payload
    }
}

/// The profile that a capture carries, or asks for in its init string.
pub fn profile_named_by(capture: &Capture) -> Result<Option<Profile>> {
    let mut reader = capture.preview(64 << 10)?;
    let mut decoder = Decoder::new(Profile::rel410());
    let mut named = None;
    for _ in 0..OPENING_RECORDS {
        // Damage is for replay to report.
        let Ok(Some(record)) = reader.next_record() else { break };
        match decoder.decode(record, &mut Diagnostics::default()).command {
            Command::Note(Note::Profile(text)) => {
                let place = || {
                    format!("{}: the profile at byte {}", capture.path().display(), record.offset)
                };
                return Profile::parse(&String::from_utf8_lossy(text))
                    .with_context(place)
                    .map(Some);
            }
            Command::Init(text) => {
                let asks_for = |init: &str| {
                    text.split(u8::is_ascii_whitespace).any(|word| word == init.as_bytes())
                };
                let baked1 = || asks_for(BAKED1_INIT).then(Profile::baked1);
                named = asks_for(BAKED2_INIT).then(Profile::baked2).or_else(baked1).or(named);
            }
            _ => {}
        }
    }
    Ok(named)
}
