//! What an operation with a shuffle is to the engine: a map, a reduce, and how its records spread.

use arrow_array::RecordBatch;

use crate::error::Result;
use crate::flow::{Resources, RowSink};
use crate::key::KeyCodec;

/// Takes a key and a value for the shuffle, which sorts by the key's bytes.
/// Records with equal keys stay in input order.
pub type RecordSink<'a> = dyn FnMut(&[u8], &[u8]) + 'a;

/// Cuts a key down to the start that all records of its group share.
pub type GroupFinder = Box<dyn for<'k> Fn(&'k [u8]) -> &'k [u8]>;

/// The map side of an operation with a shuffle.
pub trait RowMap {
    /// Takes the next rows of the task's input.
    fn map(&mut self, batch: &RecordBatch, out: &mut RecordSink) -> Result<()>;

    /// Follows the last rows.
    fn finish(&mut self, out: &mut RecordSink) -> Result<()>;

    /// Whether no further row of this task could change the result.
    fn has_enough(&self) -> bool {
        false
    }
}

/// The reduce side of an operation with a shuffle.
pub trait RowReduce {
    /// Takes the next record of the task's part, in the order of the keys.
    fn reduce(&mut self, key: &[u8], value: &[u8], out: &mut RowSink) -> Result<()>;

    /// Follows the last record. Returns the number of groups.
    fn finish(&mut self, out: &mut RowSink) -> Result<u64>;
}

/// How an operation's records are spread over parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// By a hash of [`Shuffled::group_of`] each key.
    ByGroup,
    /// By sampled ranges of whole keys, so that the parts are one sorted whole.
    /// Equal keys may lie in neighbouring parts.
    ByRange,
    /// All go to one part.
    SinglePart,
}

/// An operation with a shuffle, bound to the schemas of its inputs.
/// Binding fails if the job asks for what the columns cannot do.
pub trait Shuffled {
    /// The schema of its result.
    fn schema(&self) -> arrow_schema::SchemaRef;

    /// How its records are spread.
    fn spread(&self) -> Spread;

    /// Finds the start of a key that all records of its group share.
    fn group_of(&self) -> GroupFinder;

    /// How that start holds the columns of the group.
    fn group_codec(&self) -> &KeyCodec;

    /// The map of the task numbered `task`, which reads the `side` of the operation.
    fn map(&self, side: Side, task: u32, resources: Resources) -> Result<Box<dyn RowMap>>;

    /// The reduce of one part.
    fn reduce(&self, resources: Resources) -> Result<Box<dyn RowReduce>>;
}

/// Which input of a join. Every other operation has only a left side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the two sides")]
pub enum Side {
    Left,
    Right,
}
