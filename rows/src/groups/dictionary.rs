//! A column of short texts as its distinct values, and a number for each row.

use arrow_array::types::UInt32Type;
use arrow_array::{Array, DictionaryArray, StringArray, UInt32Array};
use arrow_select::take::take;

use super::short_index::ShortIndex;
use crate::cells::byte_rows::WORD;
use crate::cells::layout::{Cells, bytes_of};
use crate::error::Result;

/// None if a text is too long for a [`ShortIndex`].
pub(crate) fn short_texts_as_dictionary(
    texts: &StringArray,
) -> Result<Option<DictionaryArray<UInt32Type>>> {
    // `pack` would find a long text too, but only after going through all rows.
    if texts.offsets().lengths().any(|length| length >= WORD) {
        return Ok(None);
    }
    let nulls = texts.nulls().cloned();
    let mut index = ShortIndex::new();
    if !index.pack(&[Cells::new(bytes_of(texts), nulls.clone())], texts.len()) {
        return Ok(None);
    }
    let mut numbers = Vec::new();
    let first_rows = UInt32Array::from(index.assign(&mut numbers));
    let distinct = take(texts, &first_rows, None)?;
    let numbers = UInt32Array::new(numbers.into(), nulls);
    Ok(Some(DictionaryArray::try_new(numbers, distinct)?))
}
