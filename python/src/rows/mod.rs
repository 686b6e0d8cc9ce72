//! Arrow's batches: to and from packed values, and to and from Python's libraries.

pub mod build;
pub mod capsule;
pub mod cells;
pub mod decode;
mod equal;
pub mod group;
mod import;
pub mod infer;
