//! A pod, in three layers: our defaults, the user's template over them, and over that the few
//! fields that the job cannot work without.

use anyhow::Result;
use k8s_openapi::DeepMerge;
use k8s_openapi::api::core::v1::{EnvVar, Pod, PodSpec, PodTemplateSpec, VolumeMount};
use mapreduce_crds::pod::{
    GRACE_SECONDS_VARIABLE, OUTCOME_BYTES_VARIABLE, termination_message_bytes,
};
use mapreduce_crds::{PodKind, prune_nulls};
use mapreduce_protocol::transport::METRICS_PORT;
use serde_json::{Value, json};

use super::recipe::PodRecipe;
use super::volumes::{Volumes, engine_mount};
use super::{command, metadata, placement, security};
use crate::job::names::INSTALLER;
use crate::job::view::Role;

/// Kubernetes' default. The pod must know its own, so it is not left to the API server.
const GRACE_SECONDS: u32 = 30;

pub fn pod(recipe: &PodRecipe) -> Result<Pod> {
    let template = recipe.job.spec.pod_template(kind(recipe))?;
    let mut spec = defaults(recipe, &template)?;
    spec.merge_from(template.spec.unwrap_or_default());
    if let Some(written) = recipe.job.spec.pod_template_as_written(kind(recipe)) {
        security::unset_ids(spec.security_context.get_or_insert_default(), written);
    }
    set_essentials(recipe, &mut spec);

    let mut metadata = metadata::defaults_of_pod();
    metadata.merge_from(template.metadata.unwrap_or_default());
    metadata.merge_from(metadata::of_pod(recipe));
    Ok(Pod {
        metadata,
        spec: Some(spec),
        status: None,
    })
}

/// A cleaner is built as a master is, since it needs the same access to the output.
fn kind(recipe: &PodRecipe) -> PodKind {
    match recipe.place.role {
        Role::Master | Role::Cleaner => PodKind::Master,
        Role::Worker => PodKind::Worker,
    }
}

fn defaults(recipe: &PodRecipe, template: &PodTemplateSpec) -> Result<PodSpec> {
    let volumes = Volumes::of(recipe, template);
    let pull_secrets = recipe
        .settings
        .pull_secrets
        .iter()
        .map(|name| json!({"name": name}));
    let mut spec = json!({
        "serviceAccountName": recipe.job.spec.service_account_name,
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "terminationGracePeriodSeconds": GRACE_SECONDS,
        "imagePullSecrets": Value::from_iter(pull_secrets),
        "securityContext": security::of_pod(recipe, volumes.writes_users_volume),
        "tolerations": placement::tolerations(),
        "affinity": placement::affinity(recipe),
        "topologySpreadConstraints": placement::spread(recipe),
        "volumes": volumes.volumes,
        "containers": [container(recipe, &volumes.mounts)],
    });
    if recipe.users_image().is_some() {
        spec["initContainers"] = json!([installer(recipe)]);
    }
    prune_nulls(&mut spec);
    Ok(serde_json::from_value(spec)?)
}

fn container(recipe: &PodRecipe, mounts: &[VolumeMount]) -> Value {
    // The template's containers are merged with ours by this name.
    let name = match kind(recipe) {
        PodKind::Master => Role::Master.name(),
        PodKind::Worker => Role::Worker.name(),
    };
    let mut container = json!({
        "name": name,
        "env": command::environment(recipe),
        "envFrom": recipe.job.spec.env_from,
        "resources": resources(recipe),
        "securityContext": security::of_container(),
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": mounts,
    });
    if let Some(image) = recipe.users_image() {
        container["image"] = json!(image);
    } else {
        container["image"] = json!(recipe.history.engine_image);
        container["imagePullPolicy"] = json!(recipe.settings.pull_policy);
    }
    if recipe.place.role == Role::Master {
        container["ports"] = json!([{"name": "metrics", "containerPort": METRICS_PORT}]);
    }
    container
}

/// Copies the engine from our image to a volume, so that the user's image needs nothing of ours.
fn installer(recipe: &PodRecipe) -> Value {
    json!({
        "name": INSTALLER,
        "image": recipe.history.engine_image,
        "imagePullPolicy": recipe.settings.pull_policy,
        "command": command::install_command(recipe),
        "resources": resources(recipe),
        "securityContext": security::of_container(),
        "volumeMounts": [engine_mount()],
    })
}

fn resources(recipe: &PodRecipe) -> Value {
    let spec = &recipe.job.spec;
    let given = match kind(recipe) {
        PodKind::Master => spec
            .master
            .as_ref()
            .and_then(|master| master.resources.as_ref()),
        PodKind::Worker => spec.workers.resources.as_ref(),
    };
    let mut resources = match (given, kind(recipe)) {
        (Some(given), _) => json!(given),
        (None, PodKind::Master) => json!({"requests": {"cpu": "50m", "memory": "128Mi"}}),
        (None, PodKind::Worker) => json!({"requests": {"cpu": "500m", "memory": "512Mi"}}),
    };
    if let Some(size) = recipe.scratch_size() {
        let request = &mut resources["requests"]["ephemeral-storage"];
        if request.is_null() {
            *request = json!(size);
        }
    }
    resources
}

/// Sets what no template may change.
fn set_essentials(recipe: &PodRecipe, spec: &mut PodSpec) {
    // A master's end must reach the operator, whereas a worker can simply start again.
    let restart_policy = if recipe.is_worker() {
        "OnFailure"
    } else {
        "Never"
    };
    spec.restart_policy = Some(restart_policy.into());
    let containers = spec.containers.len() + spec.init_containers.iter().flatten().count();
    // The template's other containers come after ours.
    let container = &mut spec.containers[0];
    let resources = container.resources.clone().unwrap_or_default();
    container.name = recipe.place.role.name().into();
    container.command = Some(command::command(recipe));
    container.args = Some(command::arguments(recipe, &resources));
    if let Some(seconds) = spec.termination_grace_period_seconds {
        container.env.get_or_insert_default().push(EnvVar {
            name: GRACE_SECONDS_VARIABLE.into(),
            value: Some(seconds.to_string()),
            ..EnvVar::default()
        });
    }
    if !recipe.is_worker() {
        container.env.get_or_insert_default().push(EnvVar {
            name: OUTCOME_BYTES_VARIABLE.into(),
            value: Some(termination_message_bytes(containers).to_string()),
            ..EnvVar::default()
        });
    }
}
