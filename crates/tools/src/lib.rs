//! The work behind the commands that inspect, trim and export captures.

pub mod debug;
pub mod export;
pub mod inspect;
pub mod json;
pub mod table;
pub mod trim;
