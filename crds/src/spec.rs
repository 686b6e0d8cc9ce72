//! `MapReduceJob`.

use k8s_openapi::api::core::v1::{
    EnvFromSource, EnvVar, PodTemplateSpec, ResourceRequirements, Volume, VolumeMount,
};
use kube::CustomResource;
use mapreduce_job::{Job, Location, Problem, Quantity};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::MapReduceJobStatus;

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
    /// The workers' image: any Linux image, with nothing of ours. The default has sh and the usual text tools.
    pub image: Option<String>,
    /// Environment variables, as in a pod. A local run uses the literal values.
    pub env: Option<Vec<EnvVar>>,
    /// Secrets and ConfigMaps to take the environment from, as in a pod. S3 credentials come this way.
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
    /// Removes the pods until it is false again. Finished steps and parts are kept. It may change after creation.
    pub suspend: Option<bool>,
    /// Fails the job this long after it started or was resumed.
    #[schemars(range(min = 1))]
    pub active_deadline_seconds: Option<u32>,
    /// Fails a job that cannot start, or has nothing running, for this long. Time in a queue does not count. Default 600.
    #[schemars(range(min = 1))]
    pub start_deadline_seconds: Option<u32>,
    /// Deletes the resource this long after it finished. The output stays. It may change after creation.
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
    /// Tasks that each runs at a time. The default is its CPU request, rounded up.
    #[schemars(range(min = 1, max = MOST_SLOTS))]
    pub slots: Option<u32>,
    /// As in a container. The default requests 500m of CPU and 512Mi of memory. Tasks plan for the
    /// memory limit, or else for the request.
    pub resources: Option<ResourceRequirements>,
    /// The size of the emptyDir for map output, such as 50Gi. It is also requested as ephemeral storage.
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

const MOST_REPLICAS: u32 = 10_000;
const MOST_SLOTS: u32 = 1024;

fn default_replicas() -> u32 {
    3
}

impl Default for Workers {
    fn default() -> Self {
        Self {
            replicas: default_replicas(),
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
        self.start_deadline_seconds.unwrap_or(600)
    }

    /// The pod template of the `master` or the `workers`.
    pub fn pod_template(&self, of_master: bool) -> Result<PodTemplateSpec, Problem> {
        let (path, template) = match of_master {
            true => (
                "master.podTemplate",
                self.master
                    .as_ref()
                    .and_then(|master| master.pod_template.as_ref()),
            ),
            false => ("workers.podTemplate", self.workers.pod_template.as_ref()),
        };
        template.map_or(Ok(PodTemplateSpec::default()), |template| {
            crate::file::from_value(template).map_err(|problem| problem.below(path))
        })
    }

    /// Finds the first mistake that would stop the job anywhere.
    pub fn validate(&self) -> Result<(), Problem> {
        self.job.validate()?;
        for (path, number, most) in [
            (
                "activeDeadlineSeconds",
                self.active_deadline_seconds,
                u32::MAX,
            ),
            (
                "startDeadlineSeconds",
                self.start_deadline_seconds,
                u32::MAX,
            ),
            (
                "faults.maxAttempts",
                self.job
                    .faults
                    .as_ref()
                    .and_then(|faults| faults.max_attempts),
                u32::MAX,
            ),
            (
                "workers.replicas",
                Some(self.workers.replicas),
                MOST_REPLICAS,
            ),
            ("workers.slots", self.workers.slots, MOST_SLOTS),
        ] {
            Problem::unless(number != Some(0), path, "must be at least 1")?;
            Problem::unless(
                number <= Some(most),
                path,
                format!("must be at most {most}"),
            )?;
        }
        self.workers
            .scratch_size
            .iter()
            .try_for_each(|size| size.bytes().map(drop))
            .map_err(|message| Problem::new("workers.scratchSize", message))?;
        [true, false]
            .into_iter()
            .try_for_each(|of_master| self.pod_template(of_master).map(drop))?;
        let has_volume = |name: &String| {
            self.volumes
                .iter()
                .flatten()
                .any(|volume| volume.name == *name)
        };
        for (i, mount) in self.volume_mounts.iter().flatten().enumerate() {
            Problem::unless(
                has_volume(&mount.name),
                &format!("volumeMounts[{i}].name"),
                "is not in volumes",
            )?;
        }
        let caches = self
            .job
            .all_inputs()
            .filter_map(|(path, input)| Some((path, input.locality.as_ref()?.cache.as_ref()?)));
        caches.into_iter().try_for_each(|(path, cache)| {
            Problem::unless(
                has_volume(&cache.volume),
                &format!("{path}.locality.cache.volume"),
                "is not in volumes",
            )
        })
    }

    /// The mount that a URL lies below.
    pub fn mount_of(&self, url: &str) -> Option<&VolumeMount> {
        let location = Location::parse(url)
            .ok()
            .filter(|location| !location.path.split('/').any(|name| name == ".."))?;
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

    /// Also finds the mistakes that only a cluster makes one: paths that pods would not share.
    pub fn validate_for_cluster(&self) -> Result<(), Problem> {
        self.validate()?;
        let inputs = self
            .job
            .all_inputs()
            .filter(|(_, input)| input.reader.is_none())
            .filter_map(|(path, input)| Some((path, input.url.as_ref()?)));
        let files = self
            .job
            .files()
            .iter()
            .enumerate()
            .filter_map(|(i, file)| Some((format!("files[{i}]"), file.url.as_ref()?)));
        for (path, url) in inputs
            .chain(files)
            .chain([("output".into(), &self.job.output.url)])
        {
            let reachable = url.starts_with("s3://")
                || url.starts_with("s3a://")
                || self.mount_of(url).is_some();
            let cure = if path.starts_with("files") {
                "s3://, content, or mapreduce submit"
            } else {
                "s3://"
            };
            Problem::unless(
                reachable,
                &format!("{path}.url"),
                format!(
                    "{url} is a local path outside volumeMounts, which pods cannot share; use {cure}"
                ),
            )?;
        }
        let volume = self.mount_of(&self.job.output.url).and_then(|mount| {
            self.volumes
                .iter()
                .flatten()
                .find(|volume| volume.name == mount.name)
        });
        let is_private =
            volume.is_some_and(|volume| volume.empty_dir.is_some() || volume.ephemeral.is_some());
        Problem::unless(
            !is_private,
            "output.url",
            "is on a volume that each pod has for itself, so the output would be lost",
        )
    }
}
