//! What users write against.

pub(crate) mod args;
mod closures;
pub(crate) mod datum;
pub(crate) mod emitter;
pub(crate) mod functions;
pub(crate) mod programs;
pub(crate) mod record;
mod registry;
pub(crate) mod sortable;
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod values;
mod words;
