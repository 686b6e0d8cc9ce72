//! Where rows come from and go to.
//!
//! A result must not depend on the memory, nor on where one batch ends and the next begins.

use arrow_array::RecordBatch;
use bytes::Bytes;
use std::{fs::File, ops::Range, rc::Rc};

use crate::error::Result;

/// A batch has at most this many rows.
pub const BATCH_ROWS: usize = 8192;
/// A batch ends early once it has about this many bytes.
pub const BATCH_BYTES: usize = 2 << 20;

/// Takes rows.
pub type RowSink<'a> = dyn FnMut(RecordBatch) -> Result<()> + 'a;

/// What one part of a task may use.
#[derive(Clone)]
pub struct Resources {
    /// Bytes of memory.
    pub memory: usize,
    /// The most bytes of one record, and so of one row.
    pub record_limit: usize,
    /// Makes a file that goes away when it is closed.
    pub temporary: Rc<dyn Fn() -> Result<File>>,
    /// Shows that the task is alive, during long work that neither takes nor gives rows.
    pub tick: Rc<dyn Fn()>,
}

/// A file that can be read at any offset.
pub trait RangeRead {
    /// Its bytes.
    fn size(&self) -> u64;

    /// The bytes of each range. They are fetched side by side.
    fn read(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>>;
}
