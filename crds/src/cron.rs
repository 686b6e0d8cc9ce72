//! `CronMapReduceJob`.

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

use crate::spec::MapReduceJobSpec;

/// When to make jobs, and from what. The fields mean what they do in a CronJob.
#[derive(Clone, Debug, Default, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "mapreduce.dev",
    version = "v1alpha1",
    kind = "CronMapReduceJob",
    namespaced,
    shortname = "cmrj",
    status = "CronMapReduceJobStatus"
)]
#[kube(doc = "Makes a MapReduceJob on a schedule.")]
#[kube(printcolumn(name = "Schedule", type_ = "string", json_path = ".spec.schedule"))]
#[kube(printcolumn(name = "Timezone", type_ = "string", json_path = ".spec.timeZone"))]
#[kube(printcolumn(name = "Suspend", type_ = "boolean", json_path = ".spec.suspend"))]
#[kube(printcolumn(
    name = "Last schedule",
    type_ = "date",
    json_path = ".status.lastScheduleTime"
))]
#[kube(printcolumn(
    name = "Age",
    type_ = "date",
    json_path = ".metadata.creationTimestamp"
))]
#[serde(rename_all = "camelCase")]
pub struct CronMapReduceJobSpec {
    /// Five cron fields, or a name such as @daily.
    pub schedule: String,
    /// The IANA time zone of the schedule and of `${scheduledTime}`. Default UTC.
    pub time_zone: Option<String>,
    /// A run that cannot start within this time is left out.
    pub starting_deadline_seconds: Option<u32>,
    /// What to do when the run before has not finished: Allow (the default), Forbid or Replace.
    pub concurrency_policy: Option<ConcurrencyPolicy>,
    /// Makes no new jobs. Those that run go on.
    pub suspend: Option<bool>,
    /// How many complete jobs to keep. Default 3.
    pub successful_jobs_history_limit: Option<u32>,
    /// How many failed jobs to keep. Default 1.
    pub failed_jobs_history_limit: Option<u32>,
    /// The job. In its URLs and parameters, `${scheduledTime:%Y/%m/%d}` is the run's time, and
    /// `${scheduledTime-1d:%Y/%m/%d}` a day before.
    pub job_template: JobTemplate,
}

/// What to do when the run before has not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ConcurrencyPolicy {
    /// Run both.
    Allow,
    /// Wait for it.
    Forbid,
    /// Delete it.
    Replace,
}

/// The job that each run makes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobTemplate {
    /// Labels and annotations for the job.
    pub metadata: Option<TemplateMetadata>,
    /// The job's spec.
    pub spec: MapReduceJobSpec,
}

/// Labels and annotations for a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TemplateMetadata {
    /// The job's labels.
    pub labels: Option<BTreeMap<String, String>>,
    /// The job's annotations.
    pub annotations: Option<BTreeMap<String, String>>,
}

/// What the schedule has done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct CronMapReduceJobStatus {
    /// The jobs that have not finished.
    pub active: Vec<ObjectReference>,
    /// The scheduled time of the last job that was made.
    pub last_schedule_time: Option<Time>,
    /// When a job last completed.
    pub last_successful_time: Option<Time>,
    /// Stalled is true, with the cause, while no job can be made.
    pub conditions: Vec<Condition>,
    /// The generation of the spec that this status is about.
    pub observed_generation: Option<i64>,
}
