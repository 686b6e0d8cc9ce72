//! Write MapReduce jobs in Rust.
//!
//! A program names its functions and calls [`Functions::main`]. A job file points at the program
//! with `executable`. It can use those names beside the built-in ones, which are written on this
//! same API.
//!
//! ```
//! use mapreduce::Functions;
//!
//! fn functions() -> Functions {
//!     Functions::new()
//!         .map_text("split", |text, out| {
//!             text.words().for_each(|word| out.emit(word, 1));
//!             Ok(())
//!         })
//!         .fold("add", |total: &mut i64, count| *total += count)
//! }
//!
//! // A real program's main is `functions().main()`. A unit test runs a step in memory:
//! let counts = functions().test().map("split").reduce("add").run("to be or not to be").unwrap();
//! assert_eq!(counts.lines, ["be\t2", "not\t1", "or\t1", "to\t2"]);
//! ```

// The modules come in layers. Each uses only those of its own layer and of the layers above it
// here.

// Basics: errors, numbers, progress, and records with their keys.
mod error;
mod filter;
mod keys;
mod progress;
mod record;

// Where emitted records go.
mod output;
mod records_file;
mod sample;
mod shuffle;
mod sink;
mod trial;

// Functions: their traits, their kinds, and the input that they are fed.
mod api;
mod builtin;
mod command;
mod fold;
mod functions;
mod input;
#[cfg(feature = "rows")]
mod table;

// What runs them. Start reading at `task`.
mod print;
mod slot;
mod task;
mod testing;

/// What the Python extension needs beside the public API. Any release may change it.
#[cfg(feature = "rows")]
#[doc(hidden)]
pub mod embedding {
    pub use crate::error::permanent;
    pub use crate::functions::interpreter::{
        AnyReducer, AttemptFacts, Audience, Emitting, Inspect, Interpreter, MapInput, Pulse,
        ReduceInput, Spelling,
    };
    pub use crate::input::json::with_whole_characters;
    pub use crate::keys::wrap_row;
    pub use crate::table::decoding::Decoding;
    pub use crate::table::row_decoder::{Pushed, RowDecoder};
}

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use api::args::Args;
pub use api::emitter::Emitter;
pub use api::programs::{Fold, Map, Reduce, Source};
pub use api::values::Values;
pub use functions::Functions;
pub use input::feed::{Feed, Reader};
pub use mapreduce_job::InputFormat;
pub use output::Writer;
#[doc(hidden)]
pub use print::print_part;
#[cfg(feature = "rows")]
#[doc(hidden)]
pub use print::{describe_columns, print_table};
pub use record::datum::{Datum, Value};
pub use record::sortable::{Sortable, SortableField};
pub use record::text::Text;
pub use record::{Batch, Record};
pub use shuffle::partition::Partitioner;
pub use testing::{Test, TestOutput};
#[cfg(feature = "rows")]
pub use {arrow_array, arrow_schema};
