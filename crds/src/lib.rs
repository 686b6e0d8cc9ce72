//! The Kubernetes resources: a job plus its pods and its status, and the job file that holds one.

#![expect(
    clippy::duplicated_attributes,
    reason = "each printer column is an attribute of its own"
)]

mod cron;
pub mod file;
pub mod pod;
mod schema;
mod spec;
mod status;

pub use cron::{
    ConcurrencyPolicy, CronMapReduceJob, CronMapReduceJobSpec, CronMapReduceJobStatus, JobTemplate,
    TemplateMetadata,
};
pub use schema::{definitions, json_schema, reference};
pub use spec::{MapReduceJob, MapReduceJobSpec, Master, Workers};
pub use status::{MapReduceJobStatus, Phase, Pods, Summary, set_condition};

/// Removes the nulls that stand for fields that are not set.
pub fn prune_nulls(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::Object(members) => members.retain(|_, member| {
            prune_nulls(member);
            !member.is_null()
        }),
        serde_json::Value::Array(items) => items.iter_mut().for_each(prune_nulls),
        _ => {}
    }
}
