//! Traces a difference to its source: the nodes under the changed pixels, and the fields and
//! records in which two captures differ.

mod fields;
mod likeness;
mod matching;
mod records;
mod surfaces;

pub use fields::differing_fields;
pub use likeness::resembles;
pub use records::RecordDiff;
pub use surfaces::blame;
