//! Turns records into rows, for an input that is read as rows but is not stored in columns.

use arrow_array::RecordBatch;
use mapreduce_rows::folders::{self, FolderValues};
use mapreduce_rows::stage::BoundInput;
use std::rc::Rc;

use super::json_rows::JsonRows;
use super::row_decoder::{Pushed, RowDecoder};
use crate::api::emitter::Emitter;
use crate::api::programs::{Map, Source};
use crate::error::{self, Result};
use crate::input::feed::Enough;
use crate::record::Record;
use crate::record::text::Text;

/// Hands a decoder's batches to another map, with the rows and columns that the input selects.
pub struct Decoding<D> {
    input: Rc<BoundInput>,
    /// The URL in the job, below which folders give columns.
    input_url: Option<String>,
    folders: FolderValues,
    decoder: D,
    map: Box<dyn Map>,
}

impl Decoding<JsonRows> {
    pub(crate) fn new(
        input: Rc<BoundInput>,
        input_url: Option<String>,
        map: Box<dyn Map>,
    ) -> Result<Self> {
        let decoder = JsonRows::new(&input)?;
        Ok(Self {
            input_url,
            ..Self::with_decoder(decoder, input, map)
        })
    }
}

impl<D: RowDecoder> Decoding<D> {
    /// For an input whose folders give no columns.
    pub fn with_decoder(decoder: D, input: Rc<BoundInput>, map: Box<dyn Map>) -> Self {
        Self {
            input,
            input_url: None,
            folders: FolderValues::new(),
            decoder,
            map,
        }
    }

    #[inline(never)]
    fn flush(&mut self, out: &mut Emitter) -> Result<()> {
        let batch = self.decoder.take()?;
        self.pass_on(batch, out)
    }

    fn pass_on(&mut self, batch: RecordBatch, out: &mut Emitter) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let selected = self.input.select(batch, &self.folders);
        self.map.map_rows(&selected.map_err(error::permanent)?, out)
    }
}

impl<D: RowDecoder> Map for Decoding<D> {
    #[inline(always)]
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        match self.decoder.push(record)? {
            Pushed::HasRoom => Ok(()),
            Pushed::Full => self.flush(out),
            Pushed::Batch(batch) => {
                self.flush(out)?;
                self.pass_on(batch, out)
            }
        }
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
