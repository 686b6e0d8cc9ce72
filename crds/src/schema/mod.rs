//! The CRDs, the editors' JSON Schema and the field reference, all made from the types.

mod crd;
mod job_file;
mod reference;
mod rules;

pub use crd::definitions;
pub use job_file::json_schema;
pub(crate) use job_file::of_file;
pub use reference::reference;
