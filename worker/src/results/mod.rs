//! The attempts that have succeeded on this worker, and the maps' output among them.
//!
//! `kept` has the results, and `log` carries them across a restart. `index` finds a part's
//! segments in the outputs, and `part` reads them.

mod index;
mod kept;
mod log;
mod part;

pub(crate) use kept::Results;
pub(crate) use part::{HeldPart, Located, Unreadable};
