//! A stage, bound to the schemas of its inputs. The master binds it to find the mistakes in a job
//! before any task runs, and each task binds it again to run it.

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use mapreduce_job::Stage;
use mapreduce_job::table::{Grouping, InputSchema, Operation, Selection};
use std::{rc::Rc, sync::Arc};

use crate::error::Result;
use crate::folders::FolderValues;
use crate::grouped::Grouped;
use crate::join::Join;
use crate::select::{NoSuchColumn, Selector};
use crate::shuffled::{GroupFinder, Shuffled, Side, Spread};
use crate::write::Layout;
use crate::{aggregate, arrange, column, schema};

/// A stage that knows its columns.
pub struct BoundStage {
    /// One for each of the stage's inputs. An input that is not read as rows has none.
    pub inputs: Vec<Option<Rc<BoundInput>>>,
    /// What the stage does.
    pub operation: BoundOperation,
    /// How its rows are written. None if its programs or its output's format have only records.
    pub layout: Option<Layout>,
}

/// An input that is read as rows.
pub struct BoundInput {
    /// Which rows and columns the stage gets.
    pub selection: Selection,
    /// What readers give.
    pub file_schema: SchemaRef,
    /// Whether its records are keys and values, and not JSON objects.
    pub has_pairs: bool,
    /// Whether every row must be read, even if the result is settled, to check the schema.
    pub must_check_all_rows: bool,
    /// Which side of the operation it belongs to.
    pub side: Side,
    selector: Selector,
    /// The columns of all inputs of that side.
    side_schema: SchemaRef,
}

/// An [`Operation`] that knows its columns.
pub enum BoundOperation {
    /// The step's programs get each row as a line of JSON.
    Programs,
    /// Rows of this schema pass on as they are.
    Copy(SchemaRef),
    /// Rows pass on as they are, but sorted by the folder that they are written to.
    ByFolder(Box<dyn Shuffled>),
    /// Aggregates, sorts and limits.
    Shuffled(Box<dyn Shuffled>),
    /// A join, which may do without a shuffle.
    Join(Join),
    /// The step's reducer gets groups of rows.
    Reduce(Grouped),
}

impl BoundInput {
    /// Makes what a reader gave into what the operation takes.
    pub fn select(&self, batch: RecordBatch, folders: &FolderValues) -> Result<RecordBatch> {
        schema::conform(self.selector.apply(batch, folders)?, &self.side_schema)
    }
}

impl BoundStage {
    /// `schemas` has an entry for each input of the stage that has a selection.
    pub fn bind(stage: &Stage, schemas: &[Option<InputSchema>]) -> Result<Self> {
        let mut inputs = Vec::new();
        for (index, input) in stage.inputs.iter().enumerate() {
            let is_last = index + 1 == stage.inputs.len();
            let side = match stage.operation {
                Operation::Join(..) if is_last => Side::Right,
                _ => Side::Left,
            };
            inputs.push(match (&input.selection, &schemas[index]) {
                (Some(selection), Some(found)) => Some(bind_input(selection, found, side)?),
                _ => None,
            });
        }
        let operation = bind_operation(stage, &mut inputs)?;
        let inputs = inputs.into_iter().map(|input| input.map(Rc::new)).collect();
        let mut bound = Self {
            inputs,
            operation,
            layout: None,
        };
        if let Some(result) = bound.result_schema() {
            bound.layout = Layout::bind(stage, &result, &Schema::empty())?;
        }
        Ok(bound)
    }

    /// Lets the result fit beside the output's earlier folders, whose encoded schema is `kept`.
    pub fn fit_beside(&mut self, stage: &Stage, kept: Option<&[u8]>) -> Result<()> {
        if let (Some(result), Some(kept)) = (self.result_schema(), kept) {
            self.layout = Layout::bind(stage, &result, &schema::from_bytes(kept)?)?;
        }
        Ok(())
    }

    /// If the stage copies rows to folders, it now does so through a shuffle.
    pub fn shuffle_by_folder(&mut self, stage: &Stage) -> Result<()> {
        if let BoundOperation::Copy(schema) = &self.operation
            && let Some(columns) = stage.output.partition_by.clone()
        {
            let grouping = Grouping {
                columns,
                order: Vec::new(),
            };
            self.operation =
                BoundOperation::ByFolder(arrange::bind(schema.clone(), &grouping, None)?);
        }
        Ok(())
    }

    /// The schema of the rows that the stage writes, unless its programs write records.
    pub fn result_schema(&self) -> Option<SchemaRef> {
        match &self.operation {
            BoundOperation::Programs | BoundOperation::Reduce(..) => None,
            BoundOperation::Copy(schema) => Some(schema.clone()),
            BoundOperation::Shuffled(operation) | BoundOperation::ByFolder(operation) => {
                Some(operation.schema())
            }
            BoundOperation::Join(join) => Some(join.schema()),
        }
    }

    /// Finds a key's group, if a hash of that chooses the part.
    pub fn group_of(&self) -> Option<GroupFinder> {
        if let BoundOperation::Reduce(grouped) = &self.operation {
            return Some(grouped.group_of());
        }
        // Folders are spread by ranges, so that a large one can be shared among parts.
        if let BoundOperation::ByFolder(_) = self.operation {
            return None;
        }
        let operation = self.shuffled()?;
        (operation.spread() == Spread::ByGroup).then(|| operation.group_of())
    }

    /// The operation, if both ends of its shuffle are built in.
    pub fn shuffled(&self) -> Option<&dyn Shuffled> {
        match &self.operation {
            BoundOperation::Shuffled(operation) | BoundOperation::ByFolder(operation) => {
                Some(operation.as_ref())
            }
            BoundOperation::Join(join) => Some(join),
            BoundOperation::Programs | BoundOperation::Copy(_) | BoundOperation::Reduce(..) => None,
        }
    }
}

/// Binds one input by itself.
pub fn bind_input(selection: &Selection, found: &InputSchema, side: Side) -> Result<BoundInput> {
    let file_schema = Arc::new(schema::from_bytes(&found.files)?);
    let selector = bind_selector(selection.clone(), &file_schema, &found.folder_columns)?;
    Ok(BoundInput {
        selection: selection.clone(),
        file_schema,
        has_pairs: found.has_pairs,
        must_check_all_rows: found.is_from_first_rows,
        side,
        side_schema: selector.schema(),
        selector,
    })
}

/// Does without the optional columns that the input lacks.
fn bind_selector(
    mut selection: Selection,
    file_schema: &SchemaRef,
    folder_columns: &[String],
) -> Result<Selector> {
    loop {
        let error = match Selector::bind(&selection, file_schema, folder_columns) {
            Ok(selector) => return Ok(selector),
            Err(error) => error,
        };
        let missing = error
            .downcast_ref::<NoSuchColumn>()
            .map(|missing| &missing.name);
        let Some(position) = selection
            .optional
            .iter()
            .position(|name| Some(name) == missing)
        else {
            return Err(error);
        };
        let name = selection.optional.remove(position);
        if let Some(used) = &mut selection.used {
            used.retain(|column| *column != name);
        }
    }
}

fn bind_operation(stage: &Stage, inputs: &mut [Option<BoundInput>]) -> Result<BoundOperation> {
    let mut unite = |side| unite_side(stage, inputs, side);
    Ok(match &stage.operation {
        Operation::Programs => {
            hide_unknown_columns(inputs);
            BoundOperation::Programs
        }
        Operation::Copy => BoundOperation::Copy(unite(Side::Left)?),
        Operation::Aggregate(grouping, aggregates) => {
            BoundOperation::Shuffled(aggregate::bind(unite(Side::Left)?, grouping, aggregates)?)
        }
        Operation::Arrange(grouping, limit) => {
            BoundOperation::Shuffled(arrange::bind(unite(Side::Left)?, grouping, *limit)?)
        }
        Operation::Reduce(grouping) => {
            BoundOperation::Reduce(Grouped::bind(&*unite(Side::Left)?, grouping)?)
        }
        Operation::Join(keys, kind) => {
            let left = unite(Side::Left)?;
            BoundOperation::Join(Join::bind(left, unite(Side::Right)?, keys, *kind)?)
        }
    })
}

fn hide_unknown_columns(inputs: &mut [Option<BoundInput>]) {
    for input in inputs.iter_mut().flatten() {
        input.side_schema = Arc::new(Schema::new(column::known(input.side_schema.fields())));
    }
}

/// Gives all inputs of one side the same columns, matched by name.
fn unite_side(stage: &Stage, inputs: &mut [Option<BoundInput>], side: Side) -> Result<SchemaRef> {
    let mut schemas = Vec::new();
    for (bound, input) in inputs.iter().zip(&stage.inputs) {
        if let Some(bound) = bound.as_ref().filter(|bound| bound.side == side) {
            let name = input.settings.url.as_deref().unwrap_or("an earlier step");
            schemas.push((name.to_owned(), Schema::clone(&bound.side_schema)));
        }
    }
    let united = Arc::new(schema::unify(schemas)?);
    for input in inputs
        .iter_mut()
        .flatten()
        .filter(|input| input.side == side)
    {
        input.side_schema = united.clone();
    }
    Ok(united)
}
