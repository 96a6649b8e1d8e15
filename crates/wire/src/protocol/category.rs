//! Telling diagnostics apart without reading their text.

use crate::protocol::{Diagnostic, DiagnosticKind};

/// What a [`Diagnostic`] means for the pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DiagnosticCategory {
    /// Damaged or oversized data was skipped, as [`Player::keep_going`](crate::Player::keep_going) allows.
    Lost,
    /// The capture ends within a record. The frames before are whole.
    Cut,
    /// No view reaches any geometry, so the frames are empty.
    NothingDrawn,
    /// Records of this action were passed over, as the profile does not know it.
    UnknownAction(u32),
    /// Words that vary are read by no field of the profile.
    UnreadWords,
    /// An upload did not hold what its header announced.
    Upload,
    /// Anything else. The text says what.
    Other,
}

impl Diagnostic {
    /// Which sort of thing happened.
    pub fn category(&self) -> DiagnosticCategory {
        use DiagnosticKind as Kind;
        match self.kind {
            Kind::Lost(_) => DiagnosticCategory::Lost,
            Kind::Cut => DiagnosticCategory::Cut,
            Kind::NoView | Kind::ViewLeadsNowhere(_) => DiagnosticCategory::NothingDrawn,
            Kind::UnknownAction(action) => DiagnosticCategory::UnknownAction(action.0),
            Kind::ChangingWords(_) | Kind::UnreadWords(_) => DiagnosticCategory::UnreadWords,
            Kind::UnfinishedUpload
            | Kind::ShortUpload
            | Kind::ShortVertex(_)
            | Kind::SurplusWords => DiagnosticCategory::Upload,
            _ => DiagnosticCategory::Other,
        }
    }

    /// Where it first happened, in the decompressed bytes.
    pub fn offset(&self) -> u64 {
        self.first.0
    }
}
