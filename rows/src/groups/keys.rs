//! The columns that `groupBy` and `orderBy` name, and each row's key.

use anyhow::bail;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::{DataType, Field, FieldRef, Schema};
use mapreduce_job::table::OrderKey;
use std::{rc::Rc, sync::Arc};

use crate::cells::ByteRows;
use crate::column;
use crate::error::Result;
use crate::key::KeyCodec;
use crate::select::Path;
use crate::shuffled::GroupFinder;

/// A column that a step names, which may be a member of an object.
#[derive(Clone)]
pub(crate) struct Column {
    /// Under the name that the step uses.
    pub field: FieldRef,
    path: Rc<Path>,
}

impl Column {
    pub fn find(schema: &Schema, name: &str) -> Result<Self> {
        let path = Path::require(schema, name)?;
        let field = path.field.clone().with_name(name).with_nullable(true);
        Ok(Self {
            field: Arc::new(field),
            path: Rc::new(path),
        })
    }

    pub fn name(&self) -> &str {
        self.field.name()
    }

    pub fn read(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        self.path.follow(batch)
    }

    /// Fails if the user may expect another order than that of the column's text.
    pub fn check_order(&self, wanted_by: &str) -> Result<()> {
        let has_several_types =
            |field: &Field| column::is_mixed(field) && !column::is_number(field);
        let name = self.name();
        let reason = if column::is_untyped(&self.field) {
            "it has no type"
        } else if has_several_types(&self.field) {
            "its values are of several types"
        } else if crate::leaves::any(&self.field, has_several_types) {
            bail!(
                "{wanted_by} cannot order the column {name:?}, since it holds values of several \
                 types; give each of them a column of its own in a map"
            )
        } else {
            return Ok(());
        };
        bail!(
            "{wanted_by} cannot order the column {name:?}, since {reason}; give it one in the \
             input's types, such as types: {{{name:?}: Integer}}, or Float, Date or Text"
        )
    }
}

/// Where a batch begins in the stage's input.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    task: u32,
    row: u64,
}

impl Position {
    pub fn start_of(task: u32) -> Self {
        Self { task, row: 0 }
    }

    pub fn advance(&mut self, batch: &RecordBatch) {
        self.row += batch.num_rows() as u64;
    }

    /// A number for each row that looks random, and is the same in every attempt.
    fn draw(self, seed: u64, rows: usize) -> ArrayRef {
        let hash = |number: u64, seed| {
            twox_hash::XxHash3_64::oneshot_with_seed(seed, &number.to_le_bytes())
        };
        let task_seed = hash(self.task.into(), seed);
        let draws = (self.row..self.row + rows as u64).map(|row| hash(row, task_seed) as i64);
        Arc::new(Int64Array::from_iter_values(draws))
    }
}

#[derive(Clone)]
enum Source {
    Column(Column),
    Random(u64),
}

/// Makes each row's key.
#[derive(Clone, Default)]
pub(crate) struct Keys {
    pub codec: KeyCodec,
    pub fields: Vec<FieldRef>,
    sources: Vec<Source>,
}

impl Keys {
    /// The groups' columns, and then the order's.
    pub fn bind(schema: &Schema, group_by: &[String], order_by: &[OrderKey]) -> Result<Self> {
        let mut keys = Self::default();
        for name in group_by {
            keys.push(Source::Column(Column::find(schema, name)?), false)?;
        }
        for key in order_by {
            match key {
                OrderKey::Column { name, descending } => {
                    let column = Column::find(schema, name)?;
                    column.check_order("orderBy")?;
                    keys.push(Source::Column(column), *descending)?;
                }
                OrderKey::Random(seed) => keys.push(Source::Random(*seed), false)?,
            }
        }
        Ok(keys)
    }

    fn push(&mut self, source: Source, descending: bool) -> Result<()> {
        let field = match &source {
            Source::Column(column) => column.field.clone(),
            Source::Random(_) => Arc::new(Field::new("random", DataType::Int64, true)),
        };
        self.codec.push(&field, descending)?;
        self.fields.push(field);
        self.sources.push(source);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// Which of the key's columns gives this one back unchanged.
    pub fn place_of(&self, field: &Field) -> Option<usize> {
        self.sources.iter().position(|source| match source {
            Source::Column(column) => column.name() == field.name() && KeyCodec::keeps(field),
            Source::Random(_) => false,
        })
    }

    pub fn columns(&self, batch: &RecordBatch, position: Position) -> Result<Vec<ArrayRef>> {
        let read = |source: &Source| match source {
            Source::Column(column) => column.read(batch),
            Source::Random(seed) => Ok(position.draw(*seed, batch.num_rows())),
        };
        self.sources.iter().map(read).collect()
    }

    pub fn encode(
        &self,
        batch: &RecordBatch,
        position: Position,
        out: &mut ByteRows,
    ) -> Result<()> {
        let columns = self.columns(batch, position)?;
        self.codec.encode(&columns, batch.num_rows(), out)
    }

    /// Cuts off whatever follows one of these keys.
    pub fn finder(&self) -> GroupFinder {
        let codec = self.codec.clone();
        Box::new(move |key| &key[..codec.length(key)])
    }
}
