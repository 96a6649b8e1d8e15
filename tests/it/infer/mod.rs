//! Inference, and the errors in a profile.

mod cases;
mod errors;
mod layout;
mod property;
mod scene;
