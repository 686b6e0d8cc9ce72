//! What the map and the reduce of an arrangement agree on.

use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::SchemaRef;
use arrow_select::filter::filter_record_batch;
use mapreduce_job::table::Grouping;

use crate::cells::ByteRows;
use crate::error::Result;
use crate::groups::Keys;
use crate::packed::Packer;

pub(super) struct Plan {
    pub schema: SchemaRef,
    pub group: Keys,
    pub order: Keys,
    /// Both, one after the other.
    pub key: Keys,
    pub limit: Option<u64>,
    /// Where each column travels.
    pub places: Vec<Place>,
    pub packer: Packer,
    /// The positions of the columns that are packed.
    packed: Vec<usize>,
}

/// A position among the columns of a record's key, or of its value.
pub(super) enum Place {
    Key(usize),
    Value(usize),
}

impl Plan {
    pub fn new(schema: SchemaRef, grouping: &Grouping, limit: Option<u64>) -> Result<Self> {
        let key = Keys::bind(&schema, &grouping.columns, &grouping.order)?;
        let mut places = Vec::new();
        let mut packed = Vec::new();
        for (position, field) in schema.fields().iter().enumerate() {
            if let Some(place) = key.place_of(field) {
                places.push(Place::Key(place));
            } else {
                places.push(Place::Value(packed.len()));
                packed.push(position);
            }
        }
        Ok(Self {
            group: Keys::bind(&schema, &grouping.columns, &[])?,
            order: Keys::bind(&schema, &[], &grouping.order)?,
            key,
            limit,
            places,
            packer: Packer::new(schema.project(&packed)?.fields())?,
            packed,
            schema,
        })
    }

    /// Makes the values of a batch's records.
    pub fn pack(&self, batch: &RecordBatch, out: &mut ByteRows) -> Result<()> {
        let packed = batch.project(&self.packed)?;
        self.packer.encode(packed.columns(), packed.num_rows(), out)
    }

    /// Makes the values of only those rows that are kept.
    pub fn pack_kept(
        &self,
        batch: &RecordBatch,
        kept: &BooleanArray,
        out: &mut ByteRows,
    ) -> Result<()> {
        let packed = filter_record_batch(&batch.project(&self.packed)?, kept)?;
        self.packer.encode(packed.columns(), packed.num_rows(), out)
    }
}
