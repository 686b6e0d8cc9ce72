//! Write MapReduce jobs in Rust.
//!
//! A program names its functions and calls [`Functions::main`]. A job file points at the program
//! with `executable` and uses those names beside the built-in ones, which are written on this same API.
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

mod api;
mod builtin;
mod command;
mod error;
mod filter;
mod input;
mod keys;
mod memory;
mod number;
mod output;
mod print;
mod progress;
mod records_file;
mod sample;
mod shuffle;
mod sink;
mod slot;
mod task;
mod trial;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use api::args::Args;
pub use api::datum::{Datum, Value};
pub use api::emitter::Emitter;
pub use api::functions::Functions;
pub use api::programs::{Fold, Map, Partitioner, Reader, Reduce, Source, Writer};
pub use api::record::{Batch, Record};
pub use api::sortable::{Sortable, SortableField};
pub use api::testing::{Test, TestOutput};
pub use api::text::Text;
pub use api::values::Values;
pub use input::feed::Feed;
pub use mapreduce_job::InputFormat;
#[doc(hidden)]
pub use print::print_part;
