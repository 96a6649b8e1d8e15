//! Tests of bake.
