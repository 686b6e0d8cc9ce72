//! What the master and the tasks of a job with `reuse` must agree on.

mod digest;

pub mod layout;
mod number;

pub use digest::Digest;
pub use number::{path_below, steady_number};
