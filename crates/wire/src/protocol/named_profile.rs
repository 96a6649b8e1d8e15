//! The profile that a capture names in its first records.

use anyhow::{Context, Result};

use super::{BAKED1_INIT, BAKED2_INIT, Command, Decoder, Diagnostics, Note, Profile};
use crate::capture::Capture;

/// A capture names its profile within this many records of its start.
const OPENING_RECORDS: usize = 8;

/// The profile that a capture carries, or asks for in its init string.
pub fn profile_named_by(capture: &Capture) -> Result<Option<Profile>> {
    let mut reader = capture.preview(64 << 10)?;
    let mut decoder = Decoder::default();
    let mut named = None;
    for _ in 0..OPENING_RECORDS {
        // Damage is for replay to report.
        let Ok(Some(record)) = reader.next_record() else { break };
        match decoder.decode(record, &mut Diagnostics::default()).command {
            Command::Note(Note::Profile(text)) => {
                let (path, offset) = (capture.path().display(), record.offset);
                let profile = Profile::parse(&String::from_utf8_lossy(text)).map(Some);
                return profile.with_context(|| format!("{path}: the profile at byte {offset}"));
            }
            // Drawing records leave nothing to infer.
            Command::Note(Note::Drawing(..)) => return Ok(Some(Profile::rel410())),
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
