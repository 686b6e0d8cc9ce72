//! A pod's volumes, and where our container mounts them.

use k8s_openapi::api::core::v1::{PodTemplateSpec, VolumeMount};
use mapreduce_crds::MapReduceJobSpec;
use mapreduce_crds::pod::{JOB_CREDENTIALS, SECRET_FOLDER};
use mapreduce_job::LocalityMode;
use mapreduce_protocol::tls::Credentials;
use serde_json::{Value, json};
use std::path::Path;

use super::recipe::PodRecipe;
use crate::cluster::Stored;
use crate::job::nodes::localities;

pub const SCRATCH_FOLDER: &str = "/mapreduce/scratch";
pub const CACHE_FOLDER: &str = "/mapreduce/cache";
/// Where the engine is copied to, in a worker whose image is the user's.
pub const ENGINE_FOLDER: &str = "/mapreduce/bin";

pub struct Volumes {
    pub volumes: Vec<Value>,
    pub mounts: Vec<VolumeMount>,
    /// Whether the output or a cache lies on one of the job's own volumes.
    pub writes_users_volume: bool,
}

impl Volumes {
    pub fn of(recipe: &PodRecipe, template: &PodTemplateSpec) -> Self {
        let mounts = users_mounts(recipe);
        let mut all = Self {
            writes_users_volume: mounts
                .iter()
                .any(|mount| is_written_by_us(&recipe.job.spec, mount)),
            volumes: users_volumes(&recipe.job.spec, &mounts, template),
            mounts,
        };
        if all.mounts.iter().all(|mount| mount.mount_path != "/tmp") {
            all.add(mount("mapreduce-tmp", "/tmp"), json!({"emptyDir": {}}));
        }
        if let Some(service) = recipe.service {
            let mut secret = json!({"secretName": service.epoch_name()});
            // A worker runs the user's code, so it sees only the credentials that it needs.
            if recipe.is_worker() {
                let files = Credentials::file_names(JOB_CREDENTIALS);
                secret["items"] = json!(files.map(|file| json!({"key": file, "path": file})));
            }
            let mut read_only = mount("mapreduce-job", SECRET_FOLDER);
            read_only.read_only = Some(true);
            all.add(read_only, json!({"secret": secret}));
        }
        if recipe.is_worker() {
            let scratch = json!({"emptyDir": {"sizeLimit": recipe.scratch_size()}});
            all.add(mount("mapreduce-scratch", SCRATCH_FOLDER), scratch);
        }
        if recipe.users_image().is_some() {
            all.add(engine_mount(), json!({"emptyDir": {}}));
        }
        all
    }

    fn add(&mut self, mount: VolumeMount, mut volume: Value) {
        volume["name"] = json!(mount.name);
        self.volumes.push(volume);
        self.mounts.push(mount);
    }
}

pub fn engine_mount() -> VolumeMount {
    mount("mapreduce-bin", ENGINE_FOLDER)
}

fn mount(volume: &str, path: &str) -> VolumeMount {
    VolumeMount {
        name: volume.into(),
        mount_path: path.into(),
        ..VolumeMount::default()
    }
}

/// The mounts of the job's own volumes.
fn users_mounts(recipe: &PodRecipe) -> Vec<VolumeMount> {
    let spec = &recipe.job.spec;
    let mut mounts = spec.volume_mounts.clone().unwrap_or_default();
    if !recipe.is_worker() {
        mounts.retain(|mount| !is_only_on_input_nodes(spec, mount));
        return mounts;
    }
    for cache in localities(spec).filter_map(|(_, locality)| locality.cache.as_ref()) {
        let mut cache_mount = mount(&cache.volume, &format!("{CACHE_FOLDER}/{}", cache.volume));
        // No namespace may read what another has cached.
        cache_mount.sub_path = Some(recipe.job.stored_namespace().into());
        if !mounts.contains(&cache_mount) {
            mounts.push(cache_mount);
        }
    }
    mounts
}

/// That a mount is writable says little, since an input is often mounted without `readOnly`.
fn is_written_by_us(spec: &MapReduceJobSpec, mount: &VolumeMount) -> bool {
    let holds_output = spec.mount_of(&spec.job.output.url) == Some(mount);
    let holds_cache = Path::new(&mount.mount_path).starts_with(CACHE_FOLDER);
    let mut reuse = spec.job.reuse.iter();
    let holds_stored_work = reuse.any(|reuse| spec.mount_of(&reuse.url) == Some(mount));
    holds_output || holds_cache || holds_stored_work
}

/// A master may run on any node, so it cannot have such a mount.
fn is_only_on_input_nodes(spec: &MapReduceJobSpec, mount: &VolumeMount) -> bool {
    let holds = |url: &String| spec.mount_of(url) == Some(mount);
    let holds_node_input = localities(spec).any(|(input, locality)| {
        locality.mode != LocalityMode::Cached && input.url.as_ref().is_some_and(holds)
    });
    holds_node_input && !holds(&spec.job.output.url)
}

/// The job's volumes that our container or one from the template mounts.
fn users_volumes(
    spec: &MapReduceJobSpec,
    our_mounts: &[VolumeMount],
    template: &PodTemplateSpec,
) -> Vec<Value> {
    let mut mounts: Vec<_> = our_mounts.iter().collect();
    if let Some(pod) = &template.spec {
        for container in pod
            .containers
            .iter()
            .chain(pod.init_containers.iter().flatten())
        {
            mounts.extend(container.volume_mounts.iter().flatten());
        }
    }
    spec.volumes
        .iter()
        .flatten()
        .filter(|volume| mounts.iter().any(|mount| mount.name == volume.name))
        .map(|volume| json!(volume))
        .collect()
}
