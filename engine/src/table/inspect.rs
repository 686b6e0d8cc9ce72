//! Finds the schemas of an input's files, for the planner.

use arrow_schema::Schema;
use mapreduce_job::table::Selection;
use mapreduce_protocol::{FileSchema, FoundSchemas, TaskError};
use mapreduce_rows::{json::Inference, schema};

use super::json_rows::{as_object, object_of};
use crate::api::emitter::Emitter;
use crate::api::programs::{Map, Source};
use crate::error::{self, Result};
use crate::record::Record;

/// Infers a schema from records.
pub(crate) struct Inspector {
    inference: Inference,
    /// Whether the records may be keys and values, as an earlier step's may.
    may_have_pairs: bool,
    /// Whether they are. The first record tells.
    has_pairs: Option<bool>,
    room: Vec<u8>,
    good_rows: u64,
    /// The file that is being read.
    url: String,
    /// It is reported only at the end, so it must know its own place.
    first_error: Option<TaskError>,
}

impl Inspector {
    pub fn new(selection: &Selection, may_have_pairs: bool) -> Self {
        Self {
            inference: Inference::new(selection),
            may_have_pairs,
            has_pairs: None,
            room: Vec::new(),
            good_rows: 0,
            url: String::new(),
            first_error: None,
        }
    }

    /// `stated` are the schemas that files have in their footers or headers, with their URLs.
    pub fn into_schemas(self, mut stated: Vec<(String, Schema)>) -> Result<FoundSchemas> {
        if let Some(error) = self.first_error
            && self.good_rows == 0
        {
            return Err(error.into());
        }
        if self.has_pairs.is_none() {
            stated.dedup_by(|later, earlier| later.1 == earlier.1);
            let encode = |(url, schema)| FileSchema {
                url,
                schema: schema::to_bytes(&schema),
            };
            return Ok(FoundSchemas::Stated(
                stated.into_iter().map(encode).collect(),
            ));
        }
        Ok(FoundSchemas::Inferred {
            schema: schema::to_bytes(&self.inference.finish()),
            has_pairs: self.has_pairs == Some(true),
        })
    }
}

impl Map for Inspector {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        // A blank line says nothing of what the others are.
        if self.has_pairs.is_none() && record.data.trim_ascii().is_empty() {
            return Ok(());
        }
        let looks_like_pair = || self.may_have_pairs && as_object(&record).is_none();
        let has_pairs = *self.has_pairs.get_or_insert_with(looks_like_pair);
        let object = object_of(&record, has_pairs, &mut self.room);
        // A bad row is for its map task to report, or to skip.
        match object.and_then(|object| self.inference.add(object)) {
            Ok(()) => self.good_rows += 1,
            Err(error) if self.first_error.is_none() => {
                self.first_error = Some(TaskError {
                    input: Some(self.url.clone()),
                    offset: out.position(),
                    ..error::classify(&error)
                });
            }
            Err(_) => {}
        }
        Ok(())
    }

    fn begin_file(&mut self, source: Source, _: &mut Emitter) -> Result<()> {
        source.url.clone_into(&mut self.url);
        Ok(())
    }
}
