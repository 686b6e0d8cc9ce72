//! Python as jobs need it: an interpreter that has our package, and the job's own packages.

pub mod cache;
mod install;
mod interpreter;
mod inventory;
mod packages;
mod sources;

pub use interpreter::Interpreter;
pub(crate) use packages::JobPackages;
