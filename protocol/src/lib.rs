//! The messages between a job's processes, and the transport that carries them.
//!
//! The messages are plain Rust types. Only [`wire`] and `grpc` know how they are encoded.

mod batch;
mod error;
#[cfg(feature = "grpc")]
pub mod grpc;
mod hot_key;
mod id;
mod packages;
mod result;
mod reuse;
mod session;
mod shuffle;
pub mod slot;
mod split;
mod task;
#[cfg(feature = "grpc")]
pub mod tls;
#[cfg(feature = "grpc")]
pub mod transport;
pub mod wire;

pub use batch::{Batch, BatchId, Boundary, JobInfo, Purpose};
pub use error::{Fault, TaskError};
pub use hot_key::HotKey;
pub use id::{AttemptId, Phase, TaskId, numbered_label, parse_numbered_label};
pub use packages::Packages;
pub use result::{
    BadRecord, FileSchema, FoundSchemas, Outcome, Part, Product, Skipped, Staged, StepTraits,
    Success, Totals, add_counters,
};
pub use reuse::{Copying, PartCopy};
pub use session::{
    FetchFailed, FromWorker, Hello, Holdings, Running, StoreOutcome, StoreRequest, ToWorker,
};
pub use shuffle::{MapOutput, Pack, RunIndex, Segment, StoredOutput, digest_share};
pub use split::{FileRange, InputFile, Piece, Placement, ReadRequest, Split};
pub use task::{Inspection, SampleWindow, Task, Work};
