//! What a pod runs.
//!
//! A job keeps its engine across an upgrade of the operator, so the program may be of an earlier
//! release. It refuses an argument that it does not know, but ignores an unknown variable.

use k8s_openapi::api::core::v1::ResourceRequirements;
use k8s_openapi::apimachinery::pkg::api::resource;
use mapreduce_crds::Workers;
use mapreduce_job::Quantity;
use mapreduce_protocol::transport::JOB_PORT;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::SocketAddr;

use super::recipe::PodRecipe;
use super::volumes::{CACHE_FOLDER, ENGINE_FOLDER, SCRATCH_FOLDER};
use crate::cluster::Stored;
use crate::job::view::{Role, ServiceView};

/// The engine's path in our image.
const ENGINE: &str = "/usr/local/bin/mapreduce";
/// What a slot plans for, if its worker has neither a request nor a limit of memory.
const DEFAULT_SLOT_BYTES: u64 = 512 << 20;

fn copied_engine() -> String {
    format!("{ENGINE_FOLDER}/mapreduce")
}

pub fn install_command(recipe: &PodRecipe) -> Vec<String> {
    let mut command = vec![ENGINE.into(), "install".into(), copied_engine()];
    if recipe.job.spec.job.needs_python() {
        command.push("--python".into());
    }
    command
}

pub fn command(recipe: &PodRecipe) -> Vec<String> {
    let engine = match recipe.users_image() {
        Some(_) => copied_engine(),
        None => ENGINE.into(),
    };
    vec![engine, recipe.place.role.name().into()]
}

/// `resources` are the container's own, after the template has had its say.
pub fn arguments(recipe: &PodRecipe, resources: &ResourceRequirements) -> Vec<String> {
    if let Some(service) = recipe.workers_service() {
        worker_arguments(&recipe.job.spec.workers, service, resources)
    } else if recipe.place.role == Role::Cleaner {
        vec![recipe.job.stored_uid().into()]
    } else if recipe.history.master_was_scheduled {
        vec!["--successor".into()]
    } else {
        Vec::new()
    }
}

fn worker_arguments(
    workers: &Workers,
    service: &ServiceView,
    resources: &ResourceRequirements,
) -> Vec<String> {
    let cores = amount(&resources.requests, "cpu").or(amount(&resources.limits, "cpu"));
    let whole_cores = cores.map_or(1, |cores| cores.ceil() as u32);
    let slots = workers.slots.unwrap_or(whole_cores.max(1));
    let memory_limit = amount(&resources.limits, "memory");
    let memory = match memory_limit.or(amount(&resources.requests, "memory")) {
        Some(bytes) => bytes as u64,
        None => u64::from(slots) * DEFAULT_SLOT_BYTES,
    };
    let mut arguments = vec![
        format!("--master={}", SocketAddr::new(service.ip, JOB_PORT)),
        format!("--slots={slots}"),
        format!("--memory={memory}"),
        format!("--scratch={SCRATCH_FOLDER}"),
        format!("--cache-root={CACHE_FOLDER}"),
    ];
    if let Some(bytes) = memory_limit {
        arguments.push(format!("--memory-limit={}", bytes as u64));
    }
    if let Some(Ok(bytes)) = workers.scratch_size.as_ref().map(Quantity::bytes) {
        arguments.push(format!("--scratch-limit={bytes}"));
    }
    arguments
}

fn amount(resources: &Option<BTreeMap<String, resource::Quantity>>, name: &str) -> Option<f64> {
    let quantity = resources.as_ref()?.get(name)?;
    Quantity::new(&quantity.0).amount()
}

/// Our variables, and then the user's.
pub fn environment(recipe: &PodRecipe) -> Vec<Value> {
    let spec = &recipe.job.spec;
    let from_field =
        |name, path| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
    let mut variables = vec![
        from_field("MAPREDUCE_POD_NAME", "metadata.name"),
        from_field("MAPREDUCE_NODE_NAME", "spec.nodeName"),
        from_field("MAPREDUCE_POD_IP", "status.podIP"),
    ];
    if recipe.place.role == Role::Cleaner {
        // The kubelet expands $(NAME) in a value, unless its dollar is doubled.
        let output = json!(spec.job.output).to_string().replace('$', "$$");
        variables.push(json!({"name": "MAPREDUCE_OUTPUT", "value": output}));
    }
    for variable in spec.env.iter().flatten() {
        variables.push(json!(variable));
    }
    variables
}
