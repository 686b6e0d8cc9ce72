//! What a user's function implements, and what it is handed.

pub(crate) mod args;
pub(crate) mod emitter;
pub(crate) mod programs;
pub(crate) mod values;
