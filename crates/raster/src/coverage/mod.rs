//! Fills a tile's visibility buffer: coverage and the depth test.
//!
//! ```text
//! draw -> project -> classify -> tiny -----------------------------> fragments
//!   |                    '-----> fill -> small, large -> runs -> cutout --'
//! occlusion
//! ```
//!
//! Each step queues its output until it has whole vectors for the next, and owns the steps that follow it.
//! A mispredicted branch costs more than idle lanes do, so triangles are routed by size, and each route is
//! a flat loop over its queue.

pub mod classify;
pub mod clip;
mod cutout;
pub mod draw;
mod fill;
mod fragments;
mod grid;
mod large;
mod occlusion;
mod project;
mod rows;
mod runs;
mod scan;
mod setup;
mod small;
mod snapped;
mod table;
mod tiny;
