//! What a comparison found, as values and in words. `check` and `diff` both end here.

mod advice;
mod model;
mod program_error;
mod progress;
mod recording;
mod shortlist;
mod wording;

pub use advice::{Invocation, Invocations};
pub use model::{
    Cause, Culprit, FieldChange, Finding, MaterialShare, PictureKind, Status, Traced, Verdict,
};
pub use program_error::ProgramError;
pub use progress::Progress;
pub use recording::{Basis, Hashes, Objection, Recording};
pub use shortlist::Shortlist;
