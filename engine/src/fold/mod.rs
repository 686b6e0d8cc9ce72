//! Aggregates a fold inside the map, so that only each key's state is sorted and shuffled.

mod entries;
mod index;

use crate::api::emitter::Emitter;
use crate::api::programs::{Fold, Reduce};
use crate::api::values::Values;
use crate::error::Result;
use crate::shuffle::table::Table;
use entries::Entries;

/// A [`Fold`] whose type is erased, so that all folds can be kept by name.
pub(crate) trait AnyFold {
    /// The map side.
    fn table(&self, memory: usize) -> Box<dyn Table>;
    /// The reduce side. Its values are saved states if `merges`.
    fn reducer(&self, merges: bool) -> Box<dyn Reduce>;
    /// Adds a value to an empty state, to see whether that fails.
    fn add_alone(&self, value: &[u8]) -> Result<()>;
    /// See [`Fold::SAVES_VALUES`].
    fn saves_values(&self) -> bool;
    /// See [`Fold::IS_EXACT`].
    fn is_exact(&self) -> bool;
}

/// Makes a [`Fold`] an [`AnyFold`].
pub(crate) struct Folding<F>(pub F);

impl<F: Fold> AnyFold for Folding<F> {
    fn table(&self, memory: usize) -> Box<dyn Table> {
        Box::new(Entries::new(self.0.clone(), memory))
    }

    fn reducer(&self, merges: bool) -> Box<dyn Reduce> {
        let fold = self.0.clone();
        Box::new(move |key: &[u8], values: &mut Values, out: &mut Emitter| {
            let mut state = F::State::default();
            while let Some(record) = values.next() {
                if merges {
                    fold.merge(&mut state, record.value())?;
                } else {
                    fold.add(&mut state, record.value())?;
                }
            }
            fold.finish(key, state, out)
        })
    }

    fn add_alone(&self, value: &[u8]) -> Result<()> {
        self.0.add(&mut F::State::default(), value)
    }

    fn saves_values(&self) -> bool {
        F::SAVES_VALUES
    }

    fn is_exact(&self) -> bool {
        F::IS_EXACT
    }
}
