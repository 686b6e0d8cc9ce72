//! What users write against.

pub(crate) mod args;
pub(crate) mod datum;
pub(crate) mod emitter;
pub(crate) mod functions;
pub(crate) mod programs;
pub(crate) mod record;
pub(crate) mod sortable;
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod values;
