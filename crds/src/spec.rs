//! `MapReduceJob`.

use k8s_openapi::api::core::v1::{
    EnvFromSource, EnvVar, PodTemplateSpec, ResourceRequirements, Volume, VolumeMount,
};
use kube::CustomResource;
use mapreduce_job::{Job, Location, Problem, Quantity};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::parse_strictly;
use crate::status::MapReduceJobStatus;

pub(crate) const MOST_REPLICAS: u32 = 10_000;
pub(crate) const MOST_SLOTS: u32 = 1024;
const DEFAULT_START_DEADLINE_SECONDS: u32 = 600;

/// A MapReduce job: what it computes, and the pods that run it.
#[derive(Clone, Debug, Default, PartialEq, CustomResource, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "mapreduce.dev",
    version = "v1alpha1",
    kind = "MapReduceJob",
    namespaced,
    shortname = "mrj",
    status = "MapReduceJobStatus"
)]
#[kube(doc = "A MapReduce job. The operator runs it with one master pod and some worker pods.")]
#[kube(scale(
    spec_replicas_path = ".spec.workers.replicas",
    status_replicas_path = ".status.workers"
))]
#[kube(printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"))]
#[kube(printcolumn(name = "Maps", type_ = "string", json_path = ".status.summary.maps"))]
#[kube(printcolumn(
    name = "Reduces",
    type_ = "string",
    json_path = ".status.summary.reduces"
))]
#[kube(printcolumn(name = "Workers", type_ = "integer", json_path = ".status.workers"))]
#[kube(printcolumn(name = "Started", type_ = "date", json_path = ".status.startTime"))]
#[kube(printcolumn(
    name = "Duration",
    type_ = "string",
    json_path = ".status.summary.duration"
))]
#[kube(printcolumn(
    name = "Age",
    type_ = "date",
    json_path = ".metadata.creationTimestamp"
))]
#[kube(printcolumn(
    name = "Message",
    type_ = "string",
    json_path = ".status.summary.message",
    priority = 1
))]
#[serde(rename_all = "camelCase")]
pub struct MapReduceJobSpec {
    /// What to compute.
    #[serde(flatten)]
    pub job: Job,
    /// The workers' image: any Linux image, with nothing of ours. The default has sh and the usual
    /// text tools, or Python if the job needs that.
    pub image: Option<String>,
    /// Environment variables, as in a pod. A local run uses the literal values.
    pub env: Option<Vec<EnvVar>>,
    /// Secrets and ConfigMaps to take the environment from, as in a pod. S3 credentials come this
    /// way.
    pub env_from: Option<Vec<EnvFromSource>>,
    /// The pods' service account, for a cloud role. Its API token is not mounted.
    pub service_account_name: Option<String>,
    /// Volumes, as in a pod.
    pub volumes: Option<Vec<Volume>>,
    /// Mounts, as in a container. Every local path in the job must lie below one.
    pub volume_mounts: Option<Vec<VolumeMount>>,
    /// The worker pods.
    #[serde(default)]
    pub workers: Workers,
    /// The master pod.
    pub master: Option<Master>,
    /// Removes the pods until it is false again. Finished steps, parts and maps are kept. It may
    /// change after creation.
    pub suspend: Option<bool>,
    /// Fails the job this long after it started or was resumed.
    #[schemars(range(min = 1))]
    pub active_deadline_seconds: Option<u32>,
    /// Fails a job that cannot start, or has nothing running, for this long. Time in a queue does
    /// not count. Default 600.
    #[schemars(range(min = 1))]
    pub start_deadline_seconds: Option<u32>,
    /// Deletes the resource this long after it finished. The output stays. It may change after
    /// creation.
    pub ttl_seconds_after_finished: Option<u32>,
}

/// The worker pods.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workers {
    /// How many. Default 3. It may change while the job runs, also by `kubectl scale`.
    #[serde(default = "default_replicas")]
    #[schemars(range(min = 1, max = MOST_REPLICAS))]
    pub replicas: u32,
    /// The job grows from `replicas` up to this many while tasks wait, and shrinks again. A job
    /// that Kueue admits stays at `replicas`.
    #[schemars(range(min = 1, max = MOST_REPLICAS))]
    pub max_replicas: Option<u32>,
    /// Tasks that each runs at a time. The default is its CPU request, rounded up.
    #[schemars(range(min = 1, max = MOST_SLOTS))]
    pub slots: Option<u32>,
    /// As in a container. The default requests 500m of CPU and 512Mi of memory. Tasks plan for the
    /// memory limit, or else for the request.
    pub resources: Option<ResourceRequirements>,
    /// The size of the emptyDir for map output, such as 50Gi. It is also requested as ephemeral
    /// storage.
    pub scratch_size: Option<Quantity>,
    /// Merged over the pod that the operator makes. Its container is called `worker`.
    #[serde(default)]
    #[schemars(schema_with = "any_object")]
    pub pod_template: Option<Value>,
}

/// The master pod.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Master {
    /// As in a container. The default requests 50m of CPU and 128Mi of memory.
    pub resources: Option<ResourceRequirements>,
    /// Merged over the pod that the operator makes. Its container is called `master`.
    #[serde(default)]
    #[schemars(schema_with = "any_object")]
    pub pod_template: Option<Value>,
}

/// Which of a spec's two descriptions of a pod is meant.
#[derive(Clone, Copy, Debug)]
pub enum PodKind {
    /// The field `master`.
    Master,
    /// The field `workers`.
    Worker,
}

fn default_replicas() -> u32 {
    3
}

impl Default for Workers {
    fn default() -> Self {
        Self {
            replicas: default_replicas(),
            max_replicas: None,
            slots: None,
            resources: None,
            scratch_size: None,
            pod_template: None,
        }
    }
}

/// A pod template's own schema would put the CRD past what `kubectl apply` can store.
fn any_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

impl MapReduceJobSpec {
    /// How long the job may wait to start.
    pub fn start_deadline(&self) -> u32 {
        self.start_deadline_seconds
            .unwrap_or(DEFAULT_START_DEADLINE_SECONDS)
    }

    /// The pod template of the master or the workers. It is empty if the job gives none.
    pub fn pod_template(&self, kind: PodKind) -> Result<PodTemplateSpec, Problem> {
        let Some(template) = self.pod_template_as_written(kind) else {
            return Ok(PodTemplateSpec::default());
        };
        let path = match kind {
            PodKind::Master => "master.podTemplate",
            PodKind::Worker => "workers.podTemplate",
        };
        parse_strictly(template).map_err(|problem| problem.below(path))
    }

    /// The same template, with the nulls that its type cannot hold.
    pub fn pod_template_as_written(&self, kind: PodKind) -> Option<&Value> {
        match kind {
            PodKind::Master => self.master.as_ref()?.pod_template.as_ref(),
            PodKind::Worker => self.workers.pod_template.as_ref(),
        }
    }

    pub(crate) fn volume(&self, name: &str) -> Option<&Volume> {
        self.volumes
            .iter()
            .flatten()
            .find(|volume| volume.name == name)
    }

    /// The innermost mount that a URL lies below.
    pub fn mount_of(&self, url: &str) -> Option<&VolumeMount> {
        let location = Location::parse(url).ok()?;
        let may_leave_its_folder = location.path.split('/').any(|name| name == "..");
        if may_leave_its_folder {
            return None;
        }
        let holds = |mount: &&VolumeMount| {
            Location::parse(&mount.mount_path)
                .is_ok_and(|folder| folder.relative(&location).is_some())
        };
        self.volume_mounts
            .iter()
            .flatten()
            .filter(holds)
            .max_by_key(|mount| mount.mount_path.len())
    }
}
