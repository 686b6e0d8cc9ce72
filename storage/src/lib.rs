//! Files and S3 behind one blocking interface: listing, ranged reads and staged writes.
//!
//! Only this crate knows what kind of store a URL names. Call nothing here from an async task.

pub mod cache;
mod environment;
mod error;
mod folder;
pub mod input;
mod local;
pub mod output;
mod retries;
pub mod reuse;
mod s3;
mod store;
mod stores;

pub use environment::Environment;
pub use error::{Error, Kind, Result};
pub use folder::{Folder, locate};
pub use local::LocalReader;
pub use retries::Retries;
pub use store::{
    Claiming, Committing, Condition, Connect, Entry, FENCE_LIFETIME, Fence, Lock, Object, Reading,
    Staging, Store, Upload,
};
pub use stores::Stores;
