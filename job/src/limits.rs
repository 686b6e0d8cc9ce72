//! Input beyond these is refused at once. `docs/guarantees.md` lists them for users.

/// Bytes in one record. A slot's memory may allow less.
pub const RECORD_BYTES: usize = 256 << 20;
/// Bytes in a job file; Kubernetes stores no larger Secret.
pub const JOB_FILE_BYTES: usize = 1 << 20;
/// Input files of one step.
pub const INPUT_FILES: usize = 2_000_000;
/// Map tasks of one step.
pub const SPLITS: usize = 1_000_000;
/// Parts of one step with a reduce; the sorter keeps a part's number in 16 bits.
pub const PARTS: u32 = 65_536;
/// Fields in a key.
pub const KEY_FIELDS: u32 = 256;
/// Bytes in the separator between fields.
pub const SEPARATOR_BYTES: usize = 64;
/// Steps of a job, each round counted.
pub const STAGES: u64 = 10_000;
/// Entries in a job's `inputs`, `steps` or `files`.
pub const LIST_ITEMS: usize = 256;
/// Distinct counters of a job.
pub const COUNTERS: usize = 1_000;
/// Bytes in a counter's name.
pub const COUNTER_NAME_BYTES: usize = 200;
