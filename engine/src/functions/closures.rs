//! Adapters that make a [`Map`] or a [`Fold`] of a user's closure.

use mapreduce_job::InputFormat;
use std::marker::PhantomData;

use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::api::programs::{Fold, Map};
use crate::error::Result;
use crate::record::Record;
use crate::record::Shape;
use crate::record::datum::Value;
use crate::record::text::Text;

/// A map over many lines at a time. A single record reaches it as a text of its own.
pub(super) struct TextMap<F> {
    map: F,
    /// Whether each record of the input stands for one line.
    reads_lines: bool,
    line: Vec<u8>,
}

impl<F> TextMap<F> {
    pub fn new(map: F, args: &Args) -> Self {
        let format = args.input_format();
        Self {
            map,
            reads_lines: matches!(format, Some(InputFormat::Lines | InputFormat::Records)),
            line: Vec::new(),
        }
    }
}

impl<F: FnMut(Text, &mut Emitter) -> Result<()>> Map for TextMap<F> {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        let is_pair = record.shape == Shape::PAIR;
        if !self.reads_lines {
            let text = if is_pair { record.value() } else { record.data };
            return (self.map)(Text(text), out);
        }
        self.line.clear();
        if is_pair {
            self.line.extend_from_slice(record.key());
            self.line.push(b'\t');
            self.line.extend_from_slice(record.value());
        } else {
            self.line.extend_from_slice(record.data);
        }
        // A CR of the record's own must not be taken for part of the ending.
        if self.line.ends_with(b"\r") {
            self.line.push(b'\r');
        }
        self.line.push(b'\n');
        (self.map)(Text(&self.line), out)
    }

    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        (self.map)(text, out)
    }

    fn is_stateless(&self) -> bool {
        size_of::<F>() == 0
    }
}

/// A map over Arrow batches.
#[cfg(feature = "rows")]
pub(super) struct BatchMap<F>(pub F);

#[cfg(feature = "rows")]
impl<F: FnMut(&arrow_array::RecordBatch, &mut Emitter) -> Result<()>> Map for BatchMap<F> {
    fn map(&mut self, _: Record, _: &mut Emitter) -> Result<()> {
        Err(crate::error::permanent(anyhow::anyhow!(
            "this map takes batches of rows, but its input gives single records; \
             give a Json or Csv input, or an earlier step's lines, `columns` or `types`, \
             and leave out withSource and faults.skipBadRecords"
        )))
    }

    fn map_rows(&mut self, rows: &arrow_array::RecordBatch, out: &mut Emitter) -> Result<()> {
        (self.0)(rows, out)
    }
}

/// A fold whose state is one value, into which `merge` takes each further value.
pub(super) struct MergingFold<T, F> {
    merge: F,
    value_type: PhantomData<fn(T)>,
}

// A derived `Clone` would demand that the values can be cloned too.
impl<T, F: Clone> Clone for MergingFold<T, F> {
    fn clone(&self) -> Self {
        Self {
            merge: self.merge.clone(),
            value_type: PhantomData,
        }
    }
}

impl<T, F: Fn(&mut T, T)> MergingFold<T, F> {
    pub fn new(merge: F) -> Self {
        Self {
            merge,
            value_type: PhantomData,
        }
    }

    #[inline]
    fn add_value(&self, state: &mut Option<T>, value: T) {
        match state {
            Some(state) => (self.merge)(state, value),
            None => *state = Some(value),
        }
    }
}

impl<T: Value, F: Fn(&mut T, T) + Clone + 'static> Fold for MergingFold<T, F> {
    type State = Option<T>;
    const SAVES_VALUES: bool = true;
    const IS_EXACT: bool = T::IS_EXACT;

    fn add(&self, state: &mut Option<T>, value: &[u8]) -> Result<()> {
        self.add_value(state, T::from_bytes(value)?);
        Ok(())
    }

    #[inline]
    fn add_int(&self, state: &mut Option<T>, value: i64) -> Result<()> {
        self.add_value(state, T::from_int(value)?);
        Ok(())
    }

    fn save(&self, state: &Option<T>, out: &mut Vec<u8>) {
        let Some(value) = state else { return };
        value.with_bytes(|bytes| {
            if let Some(bytes) = bytes {
                out.extend_from_slice(bytes);
            }
        });
    }

    fn finish(&self, key: &[u8], state: Option<T>, out: &mut Emitter) -> Result<()> {
        if let Some(value) = state {
            out.emit(key, value);
        }
        Ok(())
    }

    #[inline]
    fn heap_bytes(&self, state: &Option<T>) -> usize {
        state.as_ref().map_or(0, T::heap_bytes)
    }
}
