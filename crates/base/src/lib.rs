//! What every layer shares: limits, typed errors, wording, quoting and safe writes.

pub mod error;
pub mod files;
pub mod limits;
pub mod shell;
pub mod text;
