//! Which nodes a job's pods go to, and how long they stay on one that fails.

use mapreduce_crds::pod::ROLE_LABEL;
use mapreduce_job::{Input, LocalityMode, Node};
use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use super::recipe::PodRecipe;
use crate::cluster::Stored;
use crate::job::names::{PINNED_LABEL, UID_LABEL};
use crate::job::nodes::{localities, pinned};
use crate::job::view::Role;

const HOSTNAME_LABEL: &str = "kubernetes.io/hostname";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const HIGHEST_WEIGHT: u32 = 100;
/// How long a pod stays on a failed node. Kubernetes' default is five minutes.
const FAILED_NODE_SECONDS: u32 = 30;

pub fn tolerations() -> [Value; 2] {
    [
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/unreachable",
    ]
    .map(|taint| {
        json!({
            "key": taint,
            "operator": "Exists",
            "effect": "NoExecute",
            "tolerationSeconds": FAILED_NODE_SECONDS,
        })
    })
}

/// Spreads workers over the nodes, where there is a choice.
pub fn spread(recipe: &PodRecipe) -> Option<Value> {
    if !recipe.is_worker() {
        return None;
    }
    Some(json!([{
        "maxSkew": 1,
        "topologyKey": HOSTNAME_LABEL,
        "whenUnsatisfiable": "ScheduleAnyway",
        "labelSelector": {"matchLabels": worker_labels(recipe)},
    }]))
}

/// Puts workers where the input is.
///
/// Kueue allows a group only a few shapes of pod, so no worker names a node of its own. Pinned
/// workers may each go to any node with input, but no two of them to the same.
pub fn affinity(recipe: &PodRecipe) -> Option<Value> {
    let nodes = &recipe.workers_service()?.nodes;
    let mut affinity = json!({});
    let allowed = allowed_nodes(recipe, nodes);
    if !allowed.is_empty() {
        let terms: Vec<_> = allowed.into_iter().map(node_term).collect();
        affinity["nodeAffinity"][REQUIRED] = json!({"nodeSelectorTerms": terms});
    }
    let cached =
        localities(&recipe.job.spec).find(|(_, locality)| locality.mode == LocalityMode::Cached);
    if recipe.is_pinned() {
        let pinned_workers = json!({UID_LABEL: recipe.job.stored_uid(), PINNED_LABEL: "true"});
        affinity["podAntiAffinity"][REQUIRED] = json!([same_node_as(pinned_workers)]);
    } else if let Some((input, _)) = cached {
        let prefer = |node| json!({"weight": HIGHEST_WEIGHT, "preference": node_term(node)});
        affinity["nodeAffinity"][PREFERRED] = cache_nodes(recipe, input, nodes)
            .into_iter()
            .map(prefer)
            .collect();
        let other_workers = same_node_as(worker_labels(recipe));
        affinity["podAntiAffinity"][PREFERRED] =
            json!([{"weight": HIGHEST_WEIGHT, "podAffinityTerm": other_workers}]);
    }
    Some(affinity)
}

/// The only nodes that a worker may run on, or none if it may run anywhere.
fn allowed_nodes<'a>(recipe: &PodRecipe, nodes: &'a [Node]) -> Vec<&'a Node> {
    let spec = &recipe.job.spec;
    let with_input = pinned(spec, nodes);
    let has_selector = localities(spec).any(|(_, locality)| locality.node_selector.is_some());
    if with_input.is_empty() && has_selector {
        nodes.iter().collect()
    } else {
        with_input
    }
}

/// The nodes whose caches an input should use. They are chosen by rendezvous hashing, so the same
/// input prefers the same nodes, whichever others come and go.
fn cache_nodes<'a>(recipe: &PodRecipe, input: &Input, nodes: &'a [Node]) -> Vec<&'a Node> {
    let namespace = recipe.job.stored_namespace();
    let mut ranked: Vec<_> = nodes.iter().filter(|node| node.ready).collect();
    ranked.sort_by_key(|node| {
        let pair = format!("{namespace} {:?} {}", input.url, node.name);
        XxHash3_64::oneshot(pair.as_bytes())
    });
    ranked.truncate(recipe.job.spec.workers.replicas as usize);
    ranked
}

fn worker_labels(recipe: &PodRecipe) -> Value {
    json!({UID_LABEL: recipe.job.stored_uid(), ROLE_LABEL: Role::Worker.name()})
}

fn node_term(node: &Node) -> Value {
    json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node.name]}]})
}

fn same_node_as(pod_labels: Value) -> Value {
    json!({"topologyKey": HOSTNAME_LABEL, "labelSelector": {"matchLabels": pod_labels}})
}
