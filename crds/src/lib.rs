//! The Kubernetes resources: a job plus its pods and its status, and the job file that holds one.

#![expect(
    clippy::duplicated_attributes,
    reason = "each printer column is an attribute of its own"
)]

mod cron;
pub mod file;
mod json;
pub mod pod;
mod reuse;
mod schema;
mod spec;
mod status;
mod validate;

pub use cron::{
    ConcurrencyPolicy, CronMapReduceJob, CronMapReduceJobSpec, CronMapReduceJobStatus, JobTemplate,
    TemplateMetadata,
};
pub use json::prune_nulls;
pub use reuse::ReuseContext;
pub use schema::{definitions, json_schema, reference};
pub use spec::{MapReduceJob, MapReduceJobSpec, Master, PodKind, Workers};
pub use status::{MapReduceJobStatus, Phase, Pods, Summary, set_condition};
