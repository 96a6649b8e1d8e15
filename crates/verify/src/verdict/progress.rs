//! How far a comparison has come.

/// Receives a capture's name, the number of frames done and, if known, their share of the whole.
pub type Progress<'a> = &'a (dyn Fn(&str, u64, Option<f64>) + Sync);
