//! `groupBy` and `orderBy` for a step's own `reduce`, which gets each row as JSON.

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{Field, Schema};
use mapreduce_job::table::Grouping;

use crate::cells::ByteRows;
use crate::error::Result;
use crate::group_name::write_group_name;
use crate::groups::{Keys, Position};
use crate::shuffled::GroupFinder;
use crate::write::cells::{Cells, Members};

/// A grouping that knows its columns.
#[derive(Clone)]
pub struct Grouped {
    group: Keys,
    /// The group, and then the order.
    key: Keys,
}

/// The map side of a [`Grouped`].
pub struct GroupedRows {
    grouped: Grouped,
    position: Position,
    sort_keys: ByteRows,
}

/// A row on its way to the reducer.
pub struct GroupedRow<'a> {
    /// Its key in the shuffle.
    pub sort_key: &'a [u8],
    /// How many of those bytes all rows of its group share.
    pub group_length: usize,
    /// The reducer's key: one column's plain text, or a JSON array of several. Empty with none.
    pub group_name: &'a [u8],
    /// The whole row.
    pub json: &'a [u8],
}

impl Grouped {
    /// Fails if a column is missing, or cannot be ordered.
    pub fn bind(schema: &Schema, grouping: &Grouping) -> Result<Self> {
        Ok(Self {
            group: Keys::bind(schema, &grouping.columns, &[])?,
            key: Keys::bind(schema, &grouping.columns, &grouping.order)?,
        })
    }

    /// Whether there is no `groupBy`.
    pub fn is_one_group(&self) -> bool {
        self.group.is_empty()
    }

    /// Finds a sort key's group.
    pub fn group_of(&self) -> GroupFinder {
        self.group.finder()
    }

    /// The map of the task with this number.
    pub fn rows(&self, task: u32) -> GroupedRows {
        GroupedRows {
            grouped: self.clone(),
            position: Position::start_of(task),
            sort_keys: ByteRows::default(),
        }
    }
}

/// A batch's keys.
pub struct BatchKeys<'a> {
    /// The columns of `groupBy`.
    pub group: Vec<(&'a Field, ArrayRef)>,
    /// Each row's key in the shuffle.
    pub sort_keys: &'a ByteRows,
    group_keys: &'a Keys,
}

impl BatchKeys<'_> {
    /// How many of a sort key's bytes all rows of its group share.
    #[inline]
    pub fn group_length(&self, sort_key: &[u8]) -> usize {
        self.group_keys.codec.length(sort_key)
    }
}

impl GroupedRows {
    /// The keys of the task's next batch. Each column of `groupBy` first passes through
    /// `regroup`, which may make different values one group.
    pub fn keys(
        &mut self,
        batch: &RecordBatch,
        regroup: fn(&Field, &ArrayRef) -> Result<ArrayRef>,
    ) -> Result<BatchKeys<'_>> {
        let Grouped { group, key } = &self.grouped;
        let mut columns = key.columns(batch, self.position)?;
        for (field, column) in group.fields.iter().zip(&mut columns) {
            *column = regroup(field, column)?;
        }
        key.codec
            .encode(&columns, batch.num_rows(), &mut self.sort_keys)?;
        self.position.advance(batch);
        let fields = group.fields.iter().map(AsRef::as_ref);
        Ok(BatchKeys {
            group: fields.zip(columns).collect(),
            sort_keys: &self.sort_keys,
            group_keys: group,
        })
    }

    /// Hands over each row of the task's next batch.
    pub fn map(&mut self, batch: &RecordBatch, mut out: impl FnMut(GroupedRow)) -> Result<()> {
        let keys = self.keys(batch, |_, column| Ok(column.clone()))?;
        let group_columns = keys.group.iter();
        let group_columns = group_columns.map(|(field, column)| Cells::new(field, column));
        let group_columns: Vec<_> = group_columns.collect::<Result<_>>()?;
        let members = Members::new(batch.schema_ref().fields(), batch.columns())?;
        let mut group_name = Vec::new();
        let mut json = Vec::new();
        for (row, sort_key) in keys.sort_keys.iter().enumerate() {
            group_name.clear();
            write_group_name(&group_columns, row, &mut group_name);
            json.clear();
            members.write_object(row, &mut json);
            out(GroupedRow {
                sort_key,
                group_length: keys.group_length(sort_key),
                group_name: &group_name,
                json: &json,
            });
        }
        Ok(())
    }
}
