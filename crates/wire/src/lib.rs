//! Bytes to frames: reads a capture, decodes its records as a profile says, and keeps the scene.

pub mod capture;
pub mod draws;
pub mod protocol;
pub mod scene;
