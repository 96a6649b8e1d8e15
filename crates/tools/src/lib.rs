//! The work behind the commands that inspect, trim, export, time, report on and view captures.

pub mod bench;
pub mod debug;
pub mod export;
pub mod inspect;
pub mod json;
pub mod report;
pub mod table;
pub mod trim;
pub mod view;
