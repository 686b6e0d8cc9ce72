//! The parts of a task that only a stage with rows has.

use mapreduce_job::{
    InputFormat, Source, Stage,
    table::{Operation, Selection},
};
use mapreduce_protocol::{
    Batch, BatchId, FoundSchemas, Inspection, Piece, Product, Purpose, Split,
};
use mapreduce_rows::flow::Resources;
use mapreduce_rows::group_name::name_of_key;
use mapreduce_rows::join::Lookup;
use mapreduce_rows::stage::{BoundInput, BoundOperation, BoundStage};
use mapreduce_rows::write::TableWriter;
use mapreduce_rows::{Schema, schema};
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::context::{Context, temporary_in};
use super::reading::Reading;
use super::split::SplitReader;
use crate::api::programs::{Map, Reduce};
use crate::error::{self, Result};
use crate::filter::Filter;
use crate::input::feed::Feed;
use crate::input::table::Wanted;
use crate::output::{PartFiles, PartWriter, RowsWriter};
use crate::shuffle::partition::Partitioning;
use crate::sink::Target;
use crate::table::decoding::Decoding;
use crate::table::grouped::GroupedMap;
use crate::table::inspect::Inspector;
use crate::table::operations::{RowsMap, RowsReduce};

// Shares of a slot's memory, in percent. A sorter, a merge or a part's writer has the rest.
const MAP_SHARE: usize = 35;
const REDUCE_SHARE: usize = 15;
const FOLDERS_SHARE: usize = 15;
const LOOKUP_SHARE: usize = 50;

thread_local! {
    /// The side of a join that every task of a batch reads. The slot's next task may use it again.
    static KEPT_LOOKUP: RefCell<Option<(BatchId, Rc<Lookup>)>> = const { RefCell::new(None) };
}

/// What a task knows of its stage's rows.
#[derive(Default)]
pub(crate) struct Rows {
    /// None while the schemas are not known, or if no input is read as rows.
    stage: Option<BoundStage>,
    lookup: OnceCell<Rc<Lookup>>,
}

impl Rows {
    pub fn bind(stage: &Stage, batch: &Batch) -> Result<Self> {
        KEPT_LOOKUP.with_borrow_mut(|kept| kept.take_if(|(id, _)| *id != batch.id));
        if batch.schemas.iter().all(Option::is_none) {
            return Ok(Self::default());
        }
        let bound = bind_stage(stage, batch).map_err(error::permanent)?;
        Ok(Self {
            stage: Some(bound),
            lookup: OnceCell::new(),
        })
    }
}

fn bind_stage(stage: &Stage, batch: &Batch) -> Result<BoundStage> {
    let mut bound = BoundStage::bind(stage, &batch.schemas)?;
    bound.fit_beside(stage, batch.kept_schema.as_deref())?;
    // The planner samples the keys of that shuffle, to see whether it is needed.
    if batch.reduces > 0 || batch.purpose == Purpose::Planning {
        bound.shuffle_by_folder(stage)?;
    }
    Ok(bound)
}

impl Context<'_> {
    /// A writer of rows if the stage has some and its format takes them, or else one of records.
    pub(super) fn part_writer(&self, files: PartFiles) -> Result<PartWriter> {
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
    pub(super) fn rows_map(&self, input: usize) -> Result<Option<Box<dyn Map>>> {
        let (Some(stage), Some(bound)) = (&self.rows.stage, self.bound_input(input)) else {
            return Ok(None);
        };
        // It only seeds random orders and salts, so it may lose its upper bits.
        let seed = self.number() as u32;
        let map = if let Some(lookup) = self.rows.lookup.get() {
            RowsMap::Probe(Some(Box::new(lookup.probe(self.resources(REDUCE_SHARE)))))
        } else if let Some(operation) = stage.shuffled() {
            RowsMap::Shuffle {
                map: operation.map(bound.side, seed, self.resources(MAP_SHARE))?,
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
    pub(super) fn decoded(&self, input: usize, map: Box<dyn Map>) -> Result<Box<dyn Map>> {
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
    pub(super) fn rows_reduce(&self) -> Result<Option<Box<dyn Reduce>>> {
        let Some(operation) = self.rows.stage.as_ref().and_then(BoundStage::shuffled) else {
            return Ok(None);
        };
        Ok(Some(Box::new(RowsReduce(
            operation.reduce(self.resources(REDUCE_SHARE))?,
        ))))
    }

    /// How a row operation spreads its groups. None where parts are ranges, or the step decides.
    pub(super) fn rows_partitioning(&self) -> Option<Partitioning> {
        let parts = self.batch.reduces;
        if parts <= 1 {
            return None;
        }
        let group_of = self.rows.stage.as_ref()?.group_of()?;
        let by_group = move |key: &[u8], parts| Partitioning::hash(group_of(key), parts);
        Some(Partitioning::Custom(parts, Box::new(by_group)))
    }

    /// The name of the group that a shuffled key belongs to, if a row operation has made the key.
    pub(super) fn group_name(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let operation = self.rows.stage.as_ref().and_then(BoundStage::shuffled);
        let name = operation.map(|operation| name_of_key(operation.group_codec(), key));
        name.transpose()
    }

    /// Tells a feed to ask its readers for rows, if the input is read so.
    pub(super) fn ask_for_rows(&self, input: usize, feed: &mut Feed) {
        feed.table.keeps_blank_rows = self.maps_in_python(input);
        if let Some(bound) = self.bound_input(input) {
            feed.table.wanted = Wanted::Rows(bound.clone());
            let has_programs = self.stage.operation == Operation::Programs;
            feed.table.keeps_batches = !has_programs || self.maps_in_python(input);
            feed.table.converts_rows = self.stage.inputs[input].converts_rows();
            feed.table.input_url = self.stage.inputs[input].settings.url.clone();
        }
    }

    fn bound_input(&self, input: usize) -> Option<&Rc<BoundInput>> {
        self.rows.stage.as_ref()?.inputs[input].as_ref()
    }

    pub(super) fn resources(&self, share: usize) -> Resources {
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

impl<'a> SplitReader<'a> {
    /// Finds the schemas of some pieces of the input.
    pub fn inspect(
        &self,
        pieces: &'a [Piece],
        inspection: Inspection,
        reading: &mut Reading,
    ) -> Result<Product> {
        let input = &self.context.stage.inputs[self.input];
        let mut selection = input.selection.clone().expect("only rows have a schema");
        if inspection == Inspection::AllColumns {
            selection = Selection {
                types: selection.types,
                ..Selection::default()
            };
        }
        if self.context.reads_objects(self.input) {
            let mut inspector = self.context.interpreter()?.inspector(&selection);
            self.feed_inspector(&mut *inspector, selection, pieces, inspection, reading)?;
            return Ok(Product::Schemas(match inspector.schema() {
                Some(found) => FoundSchemas::Inferred {
                    schema: schema::to_bytes(&found),
                    has_pairs: false,
                },
                None => FoundSchemas::Stated(Vec::new()),
            }));
        }
        let mut inspector = Inspector::new(&selection, matches!(input.source, Source::Stage(_)));
        let stated = self.feed_inspector(&mut inspector, selection, pieces, inspection, reading)?;
        Ok(Product::Schemas(inspector.into_schemas(stated)?))
    }

    /// Returns the schemas that files have stated, with their URLs.
    fn feed_inspector(
        &self,
        inspector: &mut dyn Map,
        selection: Selection,
        pieces: &'a [Piece],
        inspection: Inspection,
        reading: &mut Reading,
    ) -> Result<Vec<(String, Schema)>> {
        let mut sink = self
            .context
            .sink(Target::Lines(Vec::new()), self.context.keys());
        let mut filter = Filter::default();
        let mut feed = Feed::new(inspector, &mut sink, &mut filter);
        feed.table.wanted = Wanted::Schema(Rc::new(selection));
        if inspection != Inspection::AllRows {
            feed.limit_to_samples();
        }
        self.read(pieces, &mut feed, reading)?;
        Ok(feed.table.schemas)
    }

    /// Reads the side of a join that every task needs, unless this slot has it from its last task.
    pub fn load_broadcast(&self, split: &'a Split, reading: &mut Reading) -> Result<()> {
        let context = self.context;
        let lookup = match KEPT_LOOKUP.with_borrow(Clone::clone) {
            Some((_, lookup)) => lookup,
            None => Rc::new(self.build_lookup(split, reading)?),
        };
        KEPT_LOOKUP.set(Some((context.batch.id, lookup.clone())));
        context.rows.lookup.get_or_init(|| lookup);
        Ok(())
    }

    fn build_lookup(&self, split: &'a Split, reading: &mut Reading) -> Result<Lookup> {
        let context = self.context;
        let operation = context.rows.stage.as_ref().map(|stage| &stage.operation);
        let (Some(BoundOperation::Join(join)), Some(input)) =
            (operation, context.bound_input(self.input))
        else {
            unreachable!("only a join has a side for every task")
        };
        let build = join.build(input.side, context.resources(LOOKUP_SHARE))?;
        let build = Rc::new(RefCell::new(build));
        let mut map = context.decoded(self.input, Box::new(RowsMap::Build(build.clone())))?;
        let mut sink = context.sink(Target::Lines(Vec::new()), context.keys());
        let mut filter = Filter::default();
        let mut feed = Feed::new(&mut *map, &mut sink, &mut filter);
        context.ask_for_rows(self.input, &mut feed);
        self.read(&split.pieces, &mut feed, reading)?;
        drop(map);
        let build = Rc::into_inner(build).expect("the map that shared it is gone");
        build.into_inner().finish().map_err(error::permanent)
    }
}
