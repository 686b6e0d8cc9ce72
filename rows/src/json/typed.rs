//! A column that `types` names.

use arrow_array::{ArrayRef, BooleanArray};
use arrow_select::filter::filter;
use mapreduce_job::table::ColumnType;

use crate::cast::Builder;
use crate::error::Result;

/// A [`Builder`] that can take values back.
pub struct Typed {
    builder: Builder,
    /// How many values the builder has.
    count: usize,
    /// The positions of those that were taken back.
    dropped: Vec<usize>,
}

impl Typed {
    pub fn new(path: &str, column_type: ColumnType) -> Self {
        Self {
            builder: Builder::new(path, column_type),
            count: 0,
            dropped: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, text: &[u8]) -> Result<()> {
        self.builder.push_text(text)?;
        self.count += 1;
        Ok(())
    }

    /// Adds nulls up to `length` values, or takes back the last one.
    pub fn resize(&mut self, length: usize) {
        if self.count - self.dropped.len() > length {
            self.dropped.push(self.count - 1);
        }
        while self.count - self.dropped.len() < length {
            self.builder.push_null();
            self.count += 1;
        }
    }

    pub fn finish(&mut self) -> Result<ArrayRef> {
        let array = self.builder.finish();
        let count = std::mem::take(&mut self.count);
        if self.dropped.is_empty() {
            return Ok(array);
        }
        let mut is_kept = vec![true; count];
        for position in self.dropped.drain(..) {
            is_kept[position] = false;
        }
        Ok(filter(&array, &BooleanArray::from(is_kept))?)
    }
}
