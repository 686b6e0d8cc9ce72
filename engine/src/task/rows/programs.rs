//! Makes the maps, the reducers and the writer of a stage with rows.

use mapreduce_job::{InputFormat, table::Operation};
use mapreduce_rows::flow::Resources;
use mapreduce_rows::group_name::name_of_key;
use mapreduce_rows::stage::{BoundInput, BoundOperation, BoundStage};
use mapreduce_rows::write::TableWriter;
use std::rc::Rc;

use crate::api::programs::{Map, Reduce};
use crate::error::Result;
use crate::input::feed::Feed;
use crate::input::table::Wanted;
use crate::output::{PartFiles, PartWriter, RowsWriter};
use crate::shuffle::partition::Partitioning;
use crate::table::decoding::Decoding;
use crate::table::grouped::GroupedMap;
use crate::table::operations::{RowsMap, RowsReduce};
use crate::task::context::{Context, temporary_in};

// Shares of a slot's memory, in percent. A sorter, a merge or a part's writer has the rest.
const MAP_SHARE: usize = 35;
const AGGREGATE_SHARE: usize = 70;
const REDUCE_SHARE: usize = 15;
const FOLDERS_SHARE: usize = 15;

impl Context<'_> {
    /// A writer of rows if the stage has some and its format takes them, or else one of records.
    pub(in crate::task) fn part_writer(&self, files: PartFiles) -> Result<PartWriter> {
        let stage = self.rows.stage.as_ref();
        let Some(layout) = stage.and_then(|stage| stage.layout.clone()) else {
            return self.records_writer(files);
        };
        Ok(PartWriter::Rows(RowsWriter {
            table: TableWriter::new(layout, self.resources(FOLDERS_SHARE)),
            files,
            // One file is enough to show the columns of a result with no rows.
            keeps_schema: self.task.index == 0,
            progress: self.progress.clone(),
        }))
    }

    /// The map of a row operation, if the stage has one.
    pub(in crate::task) fn rows_map(&self, input: usize) -> Result<Option<Box<dyn Map>>> {
        let (Some(stage), Some(bound)) = (&self.rows.stage, self.bound_input(input)) else {
            return Ok(None);
        };
        // It only seeds random orders and salts, so it may lose its upper bits.
        let seed = self.number() as u32;
        let map = if let Some(lookup) = self.rows.lookup.get() {
            RowsMap::Probe(Some(Box::new(lookup.probe(self.resources(REDUCE_SHARE)))))
        } else if let Some(operation) = stage.shuffled() {
            let share = if self.aggregates_rows() {
                AGGREGATE_SHARE
            } else {
                MAP_SHARE
            };
            RowsMap::Shuffle {
                map: operation.map(bound.side, seed, self.resources(share))?,
                may_stop: !bound.must_check_all_rows,
            }
        } else if let BoundOperation::Copy(_) = stage.operation {
            RowsMap::Copy
        } else if let BoundOperation::Reduce(grouped) = &stage.operation {
            let rows = grouped.rows(seed);
            if self.reduces_in_python() {
                return Ok(Some(self.interpreter()?.group_map(rows)));
            }
            return Ok(Some(Box::new(GroupedMap(rows))));
        } else {
            return Ok(None);
        };
        Ok(Some(Box::new(map)))
    }

    /// Puts a decoder before `map` if the input's records must become rows.
    pub(in crate::task) fn decoded(&self, input: usize, map: Box<dyn Map>) -> Result<Box<dyn Map>> {
        let settings = &self.stage.inputs[input].settings;
        match self.bound_input(input) {
            Some(bound) if self.reads_objects(input) => {
                Ok(self.interpreter()?.objects_as_rows(bound.clone(), map))
            }
            Some(bound) if settings.format() != InputFormat::Parquet => Ok(Box::new(
                Decoding::new(bound.clone(), settings.url.clone(), map)?,
            )),
            _ => Ok(map),
        }
    }

    /// The reducer of a row operation, if the stage has one.
    pub(in crate::task) fn rows_reduce(&self) -> Result<Option<Box<dyn Reduce>>> {
        let Some(operation) = self.rows.stage.as_ref().and_then(BoundStage::shuffled) else {
            return Ok(None);
        };
        Ok(Some(Box::new(RowsReduce(
            operation.reduce(self.resources(REDUCE_SHARE))?,
        ))))
    }

    /// How a row operation spreads its groups. None where parts are ranges, or the step decides.
    pub(in crate::task) fn rows_partitioning(&self) -> Option<Partitioning> {
        let parts = self.batch.reduces;
        if parts <= 1 {
            return None;
        }
        let group_of = self.rows.stage.as_ref()?.group_of()?;
        let by_group = move |key: &[u8], parts| Partitioning::hash(group_of(key), parts);
        Some(Partitioning::Custom(parts, Box::new(by_group)))
    }

    /// The name of the group that a shuffled key belongs to, if a row operation has made the key.
    pub(in crate::task) fn group_name(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let operation = self.rows.stage.as_ref().and_then(BoundStage::shuffled);
        let name = operation.map(|operation| name_of_key(operation.group_codec(), key));
        name.transpose()
    }

    /// Tells a feed to ask its readers for rows, if the input is read so.
    pub(in crate::task) fn ask_for_rows(&self, input: usize, feed: &mut Feed) {
        feed.table.keeps_blank_rows = self.maps_in_python(input);
        if let Some(bound) = self.bound_input(input) {
            feed.table.wanted = Wanted::Rows(bound.clone());
            let has_programs = self.stage.operation == Operation::Programs;
            feed.table.keeps_batches = !has_programs || self.maps_in_python(input);
            feed.table.converts_rows = self.stage.inputs[input].converts_rows();
            feed.table.input_url = self.stage.inputs[input].settings.url.clone();
        }
    }

    pub(super) fn bound_input(&self, input: usize) -> Option<&Rc<BoundInput>> {
        self.rows.stage.as_ref()?.inputs[input].as_ref()
    }

    pub(in crate::task) fn resources(&self, share: usize) -> Resources {
        let scratch = self.scratch.to_owned();
        let progress = self.progress.clone();
        Resources {
            memory: self.share(share),
            record_limit: self.record_limit(),
            temporary: Rc::new(move || temporary_in(&scratch)),
            tick: Rc::new(move || progress.tick()),
        }
    }
}
