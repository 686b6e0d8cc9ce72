//! Functions by name.

mod closures;
#[cfg_attr(not(feature = "rows"), allow(dead_code, reason = "Python needs rows"))]
pub(crate) mod interpreter;
mod registry;

use std::rc::Rc;

use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::api::programs::{Fold, Map, Reduce};
use crate::api::values::Values;
use crate::error::Result;
use crate::fold::Folding;
use crate::input::feed::Reader;
use crate::output::Writer;
use crate::record::Record;
use crate::record::datum::Value;
use crate::record::text::Text;
use crate::shuffle::partition::Partitioner;
use closures::{MergingFold, TextMap};
use interpreter::{Interpreter, Reducer};
use registry::Registry;

/// The functions that a job file may name: the built-in ones and those that are added here.
///
/// Each `_with` method takes a factory, which gets the [`Args`] at the start of each task.
pub struct Functions {
    pub(crate) maps: Registry<Box<dyn Map>>,
    pub(crate) reducers: Registry<Reducer>,
    pub(crate) partitioners: Registry<Box<dyn Partitioner>>,
    pub(crate) readers: Registry<Box<dyn Reader>>,
    pub(crate) writers: Registry<Box<dyn Writer>>,
    pub(crate) interpreter: Option<Box<dyn Interpreter>>,
}

impl Functions {
    pub(crate) fn none() -> Self {
        Self {
            maps: Registry::new("map function"),
            reducers: Registry::new("reduce function"),
            partitioners: Registry::new("partitioner"),
            readers: Registry::new("reader"),
            writers: Registry::new("writer"),
            interpreter: None,
        }
    }

    /// Lets the job's `python` programs run.
    #[doc(hidden)]
    pub fn with_interpreter(mut self, interpreter: impl Interpreter + 'static) -> Self {
        self.interpreter = Some(Box::new(interpreter));
        self
    }

    /// Adds a map over records.
    pub fn map(
        self,
        name: &str,
        map: impl FnMut(Record, &mut Emitter) -> Result<()> + Clone + 'static,
    ) -> Self {
        self.map_with(name, move |_| Ok(map.clone()))
    }

    /// Adds a map that takes many lines at a time, which is faster where line ends do not matter.
    /// A record from an earlier step comes as the line that `Lines` would hold.
    /// Of a `WholeFile`, a `Fixed` record or a custom reader's pair, it gets the value.
    pub fn map_text(
        self,
        name: &str,
        map: impl FnMut(Text, &mut Emitter) -> Result<()> + Clone + 'static,
    ) -> Self {
        self.map_with(name, move |args| Ok(TextMap::new(map.clone(), args)))
    }

    /// Adds a map over Arrow batches. [`Map::map_rows`] says which inputs give them.
    /// Any other input is an error.
    #[cfg(feature = "rows")]
    pub fn map_rows(
        self,
        name: &str,
        map: impl FnMut(&arrow_array::RecordBatch, &mut Emitter) -> Result<()> + Clone + 'static,
    ) -> Self {
        self.map_with(name, move |_| Ok(closures::BatchMap(map.clone())))
    }

    /// Adds a map that has arguments or state.
    pub fn map_with<M: Map + 'static>(
        mut self,
        name: &str,
        factory: impl Fn(&Args) -> Result<M> + 'static,
    ) -> Self {
        self.maps
            .add(name, move |args| Ok(Box::new(factory(args)?)));
        self
    }

    /// Adds a reducer, which may also serve as a combiner.
    pub fn reduce(
        self,
        name: &str,
        reduce: impl FnMut(&[u8], &mut Values, &mut Emitter) -> Result<()> + Clone + 'static,
    ) -> Self {
        self.reduce_with(name, move |_| Ok(reduce.clone()))
    }

    /// Adds a reducer that has arguments or state.
    pub fn reduce_with<R: Reduce + 'static>(
        mut self,
        name: &str,
        factory: impl Fn(&Args) -> Result<R> + 'static,
    ) -> Self {
        self.reducers.add(name, move |args| {
            Ok(Reducer::Plain(Box::new(factory(args)?)))
        });
        self
    }

    /// Adds a reducer that merges a key's values into one, by an associative operation.
    pub fn fold<T: Value>(self, name: &str, merge: impl Fn(&mut T, T) + Clone + 'static) -> Self {
        self.fold_with(name, move |_| Ok(MergingFold::new(merge.clone())))
    }

    /// Adds a [`Fold`], whose state may differ from its values.
    pub fn fold_with<F: Fold>(
        mut self,
        name: &str,
        factory: impl Fn(&Args) -> Result<F> + 'static,
    ) -> Self {
        self.reducers.add(name, move |args| {
            Ok(Reducer::Fold(Rc::new(Folding(factory(args)?))))
        });
        self
    }

    /// Adds a function for `partition.function`.
    pub fn partitioner_with<P: Partitioner + 'static>(
        mut self,
        name: &str,
        factory: impl Fn(&Args) -> Result<P> + 'static,
    ) -> Self {
        self.partitioners
            .add(name, move |args| Ok(Box::new(factory(args)?)));
        self
    }

    /// Adds a function for `inputs[].reader`.
    pub fn reader_with<R: Reader + 'static>(
        mut self,
        name: &str,
        factory: impl Fn(&Args) -> Result<R> + 'static,
    ) -> Self {
        self.readers
            .add(name, move |args| Ok(Box::new(factory(args)?)));
        self
    }

    /// Adds a function for `output.writer`.
    pub fn writer_with<W: Writer + 'static>(
        mut self,
        name: &str,
        factory: impl Fn(&Args) -> Result<W> + 'static,
    ) -> Self {
        self.writers
            .add(name, move |args| Ok(Box::new(factory(args)?)));
        self
    }
}
