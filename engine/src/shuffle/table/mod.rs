//! What a hash table is to the sink that fills it. The tables themselves are in `fold`.

pub(crate) mod key;
pub(crate) mod pending;

use crate::error::{Error, Result};
use pending::Pending;

/// Takes a key and its saved state.
pub(crate) type Drain<'a> = dyn FnMut(&[u8], &[u8]) -> Result<()> + 'a;

/// A hash table for a fold of any type.
pub(crate) trait Table {
    /// Folds the pending records in, and returns whether the table must be drained now.
    /// An error comes with its record's offset in the input, if that is known.
    fn absorb(&mut self, pending: &Pending) -> Result<bool, (Error, Option<u64>)>;
    /// Hands over each key and its saved state, and empties the table.
    fn drain(&mut self, take: &mut Drain) -> Result<()>;
}
