//! Compares pictures, and says what changed: which pixels, on which nodes, in which fields.

mod blame;
mod evidence;
mod fields;
mod records;
mod runs;
mod series;
mod shortlist;
mod sides;
mod verdict;
mod wording;

pub use evidence::{Evidence, Exhibit};
pub use runs::Runs;
pub use series::{Comparison, Source};
pub use shortlist::Shortlist;
pub use sides::{Side, compare_sides};
pub use verdict::{
    Cause, Culprit, FieldChange, Finding, MaterialShare, Status, Traced, Verdict, View,
};

/// Hears how many frames of the named capture are done, and what share of it that is, if known.
pub type Progress<'a> = &'a (dyn Fn(&str, u64, Option<f64>) + Sync);
