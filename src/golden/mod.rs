//! The `golden` stage.
