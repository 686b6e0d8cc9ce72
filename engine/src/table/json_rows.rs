//! Reads records as JSON objects, which become rows.

use arrow_array::RecordBatch;
use mapreduce_rows::json::{self, Decoder};
use mapreduce_rows::stage::BoundInput;

use super::row_decoder::{Pushed, RowDecoder};
use crate::error::Result;
use crate::record::{Record, Shape};

/// The text of a record, if it is meant as a JSON object.
pub(super) fn as_object<'a>(record: &Record<'a>) -> Option<&'a [u8]> {
    let text = match record.shape {
        Shape::PAIR if record.key().is_empty() => record.value(),
        Shape::PAIR => return None,
        _ => record.data,
    };
    let trimmed = text.trim_ascii();
    let is_object = trimmed.starts_with(b"{") && trimmed.ends_with(b"}");
    if is_object { Some(text) } else { None }
}

/// The JSON object that stands for a record. `room` holds it where it has to be made.
#[inline(always)]
pub(super) fn object_of<'a>(
    record: &Record<'a>,
    has_pairs: bool,
    room: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    if !has_pairs {
        // Where it is no object, the parser will say so.
        return Ok(match record.shape {
            Shape::PAIR if record.key().is_empty() => record.value(),
            _ => record.data,
        });
    }
    let value = match record.shape {
        Shape::BARE | Shape::KEY => None,
        _ => Some(record.value()),
    };
    room.clear();
    json::pair_as_object(record.key(), value, room)?;
    Ok(room)
}

/// Gathers JSON objects, or keys and values, into a batch.
pub(crate) struct JsonRows {
    decoder: Decoder,
    has_pairs: bool,
    room: Vec<u8>,
}

impl JsonRows {
    pub fn new(input: &BoundInput) -> Result<Self> {
        let schema = input.file_schema.clone();
        let decoder = if input.has_pairs {
            Decoder::for_pairs(schema, &input.selection)?
        } else {
            Decoder::new(schema, &input.selection)?
        };
        Ok(Self {
            decoder,
            has_pairs: input.has_pairs,
            room: Vec::new(),
        })
    }
}

impl RowDecoder for JsonRows {
    #[inline(always)]
    fn push(&mut self, record: Record) -> Result<Pushed> {
        let object = object_of(&record, self.has_pairs, &mut self.room)?;
        self.decoder.push(object)?;
        if self.decoder.is_full() {
            return Ok(Pushed::Full);
        }
        Ok(Pushed::HasRoom)
    }

    fn take(&mut self) -> Result<RecordBatch> {
        self.decoder.take()
    }
}
