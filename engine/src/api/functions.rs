//! Functions by name.

use mapreduce_job::{Arg, InputFormat, Job, Problem};
use std::{collections::BTreeMap, process::ExitCode, rc::Rc};

use crate::api::args::Setting;
use crate::api::record::Shape;
use crate::shuffle::table::{AnyFold, Folding};
use crate::{
    Args, Context, Emitter, Fold, Map, Partitioner, Reader, Record, Reduce, Result, Test, Text,
    Value, Values, Writer,
};

type Factory<T> = Box<dyn Fn(&Args) -> Result<T>>;

/// The functions of one kind.
pub(crate) struct Named<T> {
    kind: &'static str,
    factories: BTreeMap<String, Factory<T>>,
}

impl<T> Named<T> {
    fn new(kind: &'static str) -> Self {
        Self {
            kind,
            factories: BTreeMap::new(),
        }
    }

    fn add(&mut self, name: &str, factory: impl Fn(&Args) -> Result<T> + 'static) {
        self.factories.insert(name.into(), Box::new(factory));
    }

    pub fn has(&self, name: &str) -> bool {
        self.factories.contains_key(name)
    }

    pub fn make(
        &self,
        name: &str,
        args: Option<&BTreeMap<String, Arg>>,
        setting: Setting,
    ) -> Result<T> {
        let factory = self.factories.get(name).with_context(|| {
            match self
                .factories
                .keys()
                .map(String::as_str)
                .collect::<Vec<_>>()
            {
                known if known.is_empty() => {
                    format!(
                        "there is no {} {name:?}; it must come from spec.executable",
                        self.kind
                    )
                }
                known => format!(
                    "there is no {} {name:?}; there are {}",
                    self.kind,
                    known.join(", ")
                ),
            }
        })?;
        let args = Args::new(args, setting);
        factory(&args)
            .and_then(|made| args.refuse_unknown().map(|()| made))
            .with_context(|| format!("the {} {name}", self.kind))
    }
}

/// What a name in `reduce` or `combine` stands for.
pub(crate) enum Reducer {
    Plain(Box<dyn Reduce>),
    Fold(Rc<dyn AnyFold>),
}

/// The functions that a job file may name: the built-in ones and those that are added here.
///
/// Each `_with` method takes a factory, which is called at the start of each task with its [`Args`].
pub struct Functions {
    pub(crate) maps: Named<Box<dyn Map>>,
    pub(crate) reducers: Named<Reducer>,
    pub(crate) partitioners: Named<Box<dyn Partitioner>>,
    pub(crate) readers: Named<Box<dyn Reader>>,
    pub(crate) writers: Named<Box<dyn Writer>>,
}

impl Default for Functions {
    fn default() -> Self {
        Self::new()
    }
}

impl Functions {
    /// The built-in functions.
    pub fn new() -> Self {
        crate::builtin::register(Self {
            maps: Named::new("map function"),
            reducers: Named::new("reduce function"),
            partitioners: Named::new("partitioner"),
            readers: Named::new("reader"),
            writers: Named::new("writer"),
        })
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
        self.fold_with(name, move |_| {
            Ok(Merging(merge.clone(), std::marker::PhantomData))
        })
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

    /// Starts a unit test of one step.
    pub fn test(self) -> Test {
        Test::new(self)
    }

    /// Checks that a job names only functions that are here, with arguments that they take.
    pub fn check(&self, job: &Job) -> Result<(), Problem> {
        crate::task::programs::describe(self, job).map(drop)
    }

    /// Runs the tasks that a worker sends. Return this from `main`.
    pub fn main(self) -> ExitCode {
        crate::slot::main(&self)
    }
}

struct TextMap<F> {
    map: F,
    /// Whether each record of the input stands for one line.
    reads_lines: bool,
    line: Vec<u8>,
}

impl<F> TextMap<F> {
    fn new(map: F, args: &Args) -> Self {
        let format = args.input_format();
        Self {
            map,
            reads_lines: matches!(format, Some(InputFormat::Lines | InputFormat::Records)),
            line: Vec::new(),
        }
    }
}

impl<F: FnMut(Text, &mut Emitter) -> Result<()>> Map for TextMap<F> {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        let is_pair = record.shape == Shape::PAIR;
        if !self.reads_lines {
            let text = if is_pair { record.value() } else { record.data };
            return (self.map)(Text(text), out);
        }
        self.line.clear();
        if is_pair {
            self.line.extend_from_slice(record.key());
            self.line.push(b'\t');
            self.line.extend_from_slice(record.value());
        } else {
            self.line.extend_from_slice(record.data);
        }
        // A CR of the record's own must not be taken for part of the ending.
        if self.line.ends_with(b"\r") {
            self.line.push(b'\r');
        }
        self.line.push(b'\n');
        (self.map)(Text(&self.line), out)
    }

    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        (self.map)(text, out)
    }
}

struct Merging<T, F>(F, std::marker::PhantomData<fn(T)>);

impl<T, F: Clone> Clone for Merging<T, F> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

impl<T, F: Fn(&mut T, T)> Merging<T, F> {
    #[inline]
    fn put(&self, state: &mut Option<T>, value: T) {
        match state {
            Some(state) => self.0(state, value),
            None => *state = Some(value),
        }
    }
}

impl<T: Value, F: Fn(&mut T, T) + Clone + 'static> Fold for Merging<T, F> {
    type State = Option<T>;
    const SAVES_VALUES: bool = true;

    fn add(&self, state: &mut Option<T>, value: &[u8]) -> Result<()> {
        T::from_bytes(value).map(|value| self.put(state, value))
    }

    #[inline]
    fn add_int(&self, state: &mut Option<T>, value: i64) -> Result<()> {
        T::from_int(value).map(|value| self.put(state, value))
    }

    fn save(&self, state: &Option<T>, out: &mut Vec<u8>) {
        state.iter().for_each(|value| {
            value.with_bytes(|bytes| out.extend_from_slice(bytes.unwrap_or_default()))
        });
    }

    fn finish(&self, key: &[u8], state: Option<T>, out: &mut Emitter) -> Result<()> {
        state.into_iter().for_each(|value| out.emit(key, value));
        Ok(())
    }

    #[inline]
    fn heap_bytes(&self, state: &Option<T>) -> usize {
        state.as_ref().map_or(0, T::heap_bytes)
    }
}
