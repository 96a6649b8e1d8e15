//! The part of the public API that serves people with their own renderer. It only wraps the other modules.

mod compare;
mod diagnostics;
pub mod draws;
mod goldens;

pub use compare::Mismatch;
pub use diagnostics::DiagnosticCategory;
pub use goldens::BlessOptions;
