//! The little that the operator keeps of a job's pods and Service.

mod pod;
mod report;
mod service;

pub use pod::{Place, PodPhase, PodView, Role, State};
pub use report::Report;
pub use service::ServiceView;
