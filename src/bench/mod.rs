//! The `bench` stage.
