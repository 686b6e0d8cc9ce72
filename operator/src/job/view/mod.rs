//! The little that the operator keeps of a job's pods and Service.

mod pod;
mod service;

pub use pod::{Place, PodPhase, PodView, Role, State};
pub use service::ServiceView;
