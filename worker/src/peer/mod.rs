//! What workers give each other: map output, and input that lies on their node.

mod remote_input;
mod send;
mod service;

pub(crate) use remote_input::read_from_holder;
pub(crate) use send::blamed_output;
pub(crate) use service::Service;
