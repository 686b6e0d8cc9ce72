//! What the engine asks of the Python extension, which runs a job's `python` programs.
//!
//! Between Python programs, records travel as packed objects, so that they keep their types. Only
//! the extension can read those. The engine decides where they are used, and tells each program.

use mapreduce_job::{InputFormat, Program};
use std::{rc::Rc, sync::Arc};

use crate::api::programs::{Fold, Map, Reduce};
use crate::error::Result;
use crate::fold::{AnyFold, Folding};
use crate::progress::Progress;
use crate::record::Record;

/// What a name in `reduce` or `combine` stands for.
pub(crate) enum Reducer {
    Plain(Box<dyn Reduce>),
    Fold(Rc<dyn AnyFold>),
}

/// A [`Reduce`] or a [`Fold`].
pub struct AnyReducer(pub(crate) Reducer);

impl AnyReducer {
    /// One that gets each key's values.
    pub fn plain(reduce: impl Reduce + 'static) -> Self {
        Self(Reducer::Plain(Box::new(reduce)))
    }

    /// One that aggregates inside the map.
    pub fn fold(fold: impl Fold) -> Self {
        Self(Reducer::Fold(Rc::new(Folding(fold))))
    }
}

/// What a map's records are. Batches of rows say so themselves.
#[derive(Clone, Copy, PartialEq)]
pub enum MapInput {
    /// Packed objects from an earlier stage.
    Objects,
    /// Whatever the format gives.
    Records {
        /// The input's format.
        format: InputFormat,
        /// Whether a URL and a tab come first.
        with_source: bool,
    },
}

/// What a reducer's keys and values are.
#[derive(Clone, Copy, PartialEq)]
pub enum ReduceInput {
    /// The text that some other kind of program has emitted.
    Text,
    /// What [`Audience::Shuffle`] gets.
    Objects,
    /// What [`Interpreter::group_map`] has made of rows.
    Groups,
}

/// Who reads what a program emits.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// The job's output, a command or a built-in function.
    Text,
    /// A Python reducer of the same stage.
    Shuffle,
    /// Later stages, which get packed objects.
    LaterStages,
}

/// How a program is to emit.
#[derive(Clone)]
pub struct Emitting {
    /// For whom.
    pub audience: Audience,
    /// The text between fields.
    pub separator: String,
    /// Whether a later stage may have to skip single records.
    pub may_skip_records: bool,
    /// Whether the program is the `combine` of a reducer other than itself.
    pub combines_for_another: bool,
}

/// Shows that an attempt is alive, from wherever users' code calls back.
#[derive(Clone)]
pub struct Pulse(pub(crate) Arc<Progress>);

impl Pulse {
    /// Notes a sign of life.
    pub fn tick(&self) {
        self.0.tick();
    }
}

/// An attempt that is about to run.
pub struct AttemptFacts {
    /// What a command would find in its environment.
    pub variables: Vec<(String, String)>,
    /// Whether a user has asked for just this task, and is watching.
    pub is_replay: bool,
    /// Its signs of life.
    pub pulse: Pulse,
}

/// Turns packed records into text for people.
#[derive(Clone, Copy)]
pub struct Spelling {
    /// One of [`MapInput::Objects`].
    pub stored: fn(Record) -> Vec<u8>,
    /// One of [`ReduceInput::Objects`].
    pub shuffled: fn(Record) -> Vec<u8>,
    /// One of [`ReduceInput::Groups`].
    pub grouped: fn(Record) -> Vec<u8>,
    /// A key of [`ReduceInput::Objects`].
    pub key: fn(&[u8]) -> Vec<u8>,
}

/// Infers a schema from packed objects.
#[cfg(feature = "rows")]
pub trait Inspect: Map {
    /// None if there was no record.
    fn schema(&self) -> Option<arrow_schema::Schema>;
}

/// Runs `python` programs.
pub trait Interpreter {
    /// Comes before all else in an attempt.
    fn begin_attempt(&self, facts: AttemptFacts) -> Result<()>;

    /// Comes after all else, also if the attempt has failed.
    fn end_attempt(&self);

    /// The map that `program` names. With none, records pass as they are.
    fn map(
        &self,
        program: Option<&Program>,
        input: MapInput,
        emitting: Emitting,
    ) -> Result<Box<dyn Map>>;

    /// The reducer or combiner that `program` names.
    fn reducer(
        &self,
        program: &Program,
        input: ReduceInput,
        emitting: Emitting,
    ) -> Result<AnyReducer>;

    /// How its packed records are shown.
    fn spelling(&self) -> Spelling;

    /// Hands packed objects to `map` as lines.
    fn objects_as_lines(&self, map: Box<dyn Map>) -> Box<dyn Map>;

    /// Hands packed objects to `map` as batches of rows.
    #[cfg(feature = "rows")]
    fn objects_as_rows(
        &self,
        input: Rc<mapreduce_rows::stage::BoundInput>,
        map: Box<dyn Map>,
    ) -> Box<dyn Map>;

    /// Finds the schema for [`Self::objects_as_rows`].
    #[cfg(feature = "rows")]
    fn inspector(&self, selection: &mapreduce_job::table::Selection) -> Box<dyn Inspect>;

    /// The map of a stage whose Python reducer gets groups of rows.
    #[cfg(feature = "rows")]
    fn group_map(&self, rows: mapreduce_rows::grouped::GroupedRows) -> Box<dyn Map>;
}
