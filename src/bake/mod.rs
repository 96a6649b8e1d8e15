//! The `bake` stage.
