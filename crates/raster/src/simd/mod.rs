//! Vector helpers that all stages share.
//!
//! Each kernel is written once over `fearless_simd`, and the instruction set is chosen at run time. Kernels
//! are short loops joined by queues, because a long chain of dependent operations, or a branch that waits
//! on one, costs more than a store and a load.

pub mod lanes;
pub mod level;
pub mod native;
pub mod queue;
