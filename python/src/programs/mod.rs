//! The maps and reducers that call Python, and those that stand in for it in Rust.

pub mod batches;
pub mod calls;
pub mod folds;
pub mod lines;
pub mod map;
pub mod reduce;
pub mod spelling;
mod total;
mod values;
mod writer;
