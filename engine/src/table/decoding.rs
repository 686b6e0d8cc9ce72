//! Turns records into rows, for an input that is read as rows but is not stored in columns.

use arrow_array::RecordBatch;
use mapreduce_rows::folders::{self, FolderValues};
use mapreduce_rows::json::{self, Decoder};
use mapreduce_rows::stage::BoundInput;
use std::rc::Rc;

use crate::api::emitter::Emitter;
use crate::api::programs::{Map, Source};
use crate::error::{self, Result};
use crate::input::feed::Enough;
use crate::record::text::Text;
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

/// Gathers records into batches of rows for another map.
pub(crate) struct Decoding {
    input: Rc<BoundInput>,
    /// The URL in the job, below which folders give columns.
    input_url: Option<String>,
    folders: FolderValues,
    decoder: Decoder,
    room: Vec<u8>,
    map: Box<dyn Map>,
}

impl Decoding {
    pub fn new(
        input: Rc<BoundInput>,
        input_url: Option<String>,
        map: Box<dyn Map>,
    ) -> Result<Self> {
        let schema = input.file_schema.clone();
        let decoder = if input.has_pairs {
            Decoder::for_pairs(schema, &input.selection)?
        } else {
            Decoder::new(schema, &input.selection)?
        };
        Ok(Self {
            decoder,
            input,
            input_url,
            folders: FolderValues::new(),
            room: Vec::new(),
            map,
        })
    }

    #[inline(never)]
    fn flush(&mut self, out: &mut Emitter) -> Result<()> {
        let batch = self.decoder.take()?;
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let batch = self
            .input
            .select(batch, &self.folders)
            .map_err(error::permanent)?;
        self.map.map_rows(&batch, out)
    }
}

impl Map for Decoding {
    #[inline(always)]
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        self.decoder
            .push(object_of(&record, self.input.has_pairs, &mut self.room)?)?;
        if self.decoder.is_full() {
            self.flush(out)?;
        }
        Ok(())
    }

    /// An object needs no cut into key and value.
    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        let is_bare = !self.input.has_pairs;
        for line in text.lines() {
            let record = out.enter_line(line, is_bare);
            self.map(record, out)?;
        }
        Ok(())
    }

    /// A reader that makes batches by itself has had them selected by the feed.
    fn map_rows(&mut self, rows: &RecordBatch, out: &mut Emitter) -> Result<()> {
        self.map.map_rows(rows, out)
    }

    fn begin_file(&mut self, source: Source, out: &mut Emitter) -> Result<()> {
        if let Some(url) = &self.input_url {
            self.folders = folders::values_of(url, source.url);
        }
        self.map.begin_file(source, out)
    }

    fn end_file(&mut self, out: &mut Emitter) -> Result<()> {
        match self.flush(out) {
            Err(error) if !error.is::<Enough>() => Err(error),
            _ => self.map.end_file(out),
        }
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        self.map.finish(out)
    }
}
